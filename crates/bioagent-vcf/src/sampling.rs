//! Whether the replicates' allele fractions differ by more than drawing so few reads must make them.

/// Real libraries vary a little more than a binomial does.
const ALLOWANCE: f64 = 1.1;
const STANDARD_ERRORS: f64 = 3.0;

/// The variance between replicates, summed over alleles, beside that of binomial sampling.
#[derive(Debug, Default, Clone, Copy)]
pub struct Scatter {
    observed: f64,
    expected: f64,
    expected_squares: f64,
}

impl Scatter {
    #[inline(always)]
    pub fn add(&mut self, observed: f64, expected: f64) {
        self.observed += observed;
        self.expected += expected;
        self.expected_squares += expected * expected;
    }

    pub fn is_sampling(&self, replicates: usize) -> bool {
        let error = (2.0 * self.expected_squares / (replicates as f64 - 1.0)).sqrt();
        self.expected > 0.0 && self.observed <= ALLOWANCE * self.expected + STANDARD_ERRORS * error
    }
}
