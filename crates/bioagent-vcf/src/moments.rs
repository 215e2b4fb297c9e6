//! A running mean and variance.

use std::ops::AddAssign;

/// Plain sums are precise enough, since every value lies between −1 and 1.
#[derive(Debug, Default, Clone, Copy)]
pub struct Moments {
    pub count: u64,
    sum: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        *self += Self { count: 1, sum: value, squares: value * value };
    }

    /// The mean and sample variance of two or more values.
    pub fn spread(&self) -> Option<(f64, f64)> {
        let n = self.count as f64;
        (self.count >= 2)
            .then(|| (self.sum / n, (self.squares - self.sum * self.sum / n).max(0.0) / (n - 1.0)))
    }
}

impl AddAssign for Moments {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.squares += other.squares;
    }
}
