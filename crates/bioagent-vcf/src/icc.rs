//! ICC(A,1) and its interval, after McGraw and Wong (1996), Psychological Methods 1:30.

use statrs::function::beta::checked_beta_reg;

/// A mean square below this is rounding error.
const NO_VARIANCE: f64 = 1e-12;
/// The standard normal quantile of 0.975.
const Z: f64 = 1.959_963_984_540_054;
/// Above this the beta function's continued fraction converges too slowly, and an approximation is better.
const MANY_DEGREES: f64 = 5_000.0;

/// A two-way analysis of variance of `n` alleles (rows) by `k` replicates (columns), as mean squares.
pub struct Anova {
    pub n: f64,
    pub k: f64,
    pub rows: f64,
    pub columns: f64,
    pub error: f64,
}

impl Anova {
    pub fn icc(&self) -> Option<f64> {
        let Self { n, k, rows, columns, error } = *self;
        let total = rows + (k - 1.0) * error + k * (columns - error) / n;
        (total > NO_VARIANCE).then(|| (rows - error) / total)
    }

    pub fn interval(&self) -> Option<[f64; 2]> {
        let Self { n, k, rows, columns, error } = *self;
        let icc = self.icc()?;
        if columns == 0.0 && error == 0.0 {
            return Some([1.0, 1.0]);
        }
        let of_columns = k * icc * columns;
        let of_error = (n * (1.0 + (k - 1.0) * icc) - k * icc) * error;
        let degrees = (k - 1.0) * (n - 1.0) * (of_columns + of_error).powi(2)
            / ((n - 1.0) * of_columns.powi(2) + of_error.powi(2));
        let (f_lower, f_upper) = (f_975(n - 1.0, degrees)?, f_975(degrees, n - 1.0)?);
        let noise = k * columns + (k * n - k - n) * error;
        let lower = n * (rows - f_lower * error) / (f_lower * noise + n * rows);
        let upper = n * (f_upper * rows - error) / (noise + n * f_upper * rows);
        (lower.is_finite() && upper.is_finite()).then_some([lower, upper])
    }
}

/// The 0.975 quantile of the F distribution.
fn f_975(d1: f64, d2: f64) -> Option<f64> {
    if !(d1 > NO_VARIANCE && d2 > NO_VARIANCE) {
        return None;
    }
    if d1.min(d2) > MANY_DEGREES {
        // Paulson (1942): the cube root of F is close to a ratio of normals.
        let (a, b) = (2.0 / (9.0 * d1), 2.0 / (9.0 * d2));
        let spread = Z * (a * (1.0 - b).powi(2) + b * (1.0 - a).powi(2) - a * b * Z * Z).sqrt();
        return Some((((1.0 - a) * (1.0 - b) + spread) / ((1.0 - b).powi(2) - b * Z * Z)).powi(3));
    }
    // Bisects the logarithm, since few degrees of freedom give a huge quantile.
    let (mut low, mut high) = (-200.0f64, 200.0f64);
    for _ in 0..64 {
        let middle = low.midpoint(high);
        let above = checked_beta_reg(d2 / 2.0, d1 / 2.0, d2 / (d2 + d1 * middle.exp())).ok()?;
        if above > 0.025 { low = middle } else { high = middle }
    }
    Some(low.exp())
}

#[cfg(test)]
mod tests {
    use super::f_975;

    /// From `scipy.stats.f.ppf(0.975, d1, d2)` in SciPy 1.17.1.
    #[test]
    fn f_quantiles_match_scipy_from_panels_to_genomes() {
        for (d1, d2, expected) in [
            (1.0, 1.0, 647.789_011_477),
            (5.0, 4.785, 7.498_880_528),
            (247.0, 0.3, 11_367_298_968.26),
            (4999.0, 4999.0, 1.057_014_073),
            (5001.0, 5001.0, 1.057_002_350),
            (4999.0, 1e7, 1.039_591_138),
            (1e7, 4999.0, 1.040_400_984),
            (5e6, 2.5, 21.075_182_010),
            (2.5, 5e6, 3.356_920_756),
            (5001.0, 1e7, 1.039_583_149),
            (5e6, 1e7, 1.001_519_140),
        ] {
            let found = f_975(d1, d2).unwrap();
            assert!((found / expected - 1.0).abs() < 1e-6, "F({d1}, {d2}) = {found}, not {expected}");
        }
    }
}
