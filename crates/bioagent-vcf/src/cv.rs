//! Quantiles of the alleles' CVs, at four bytes an allele and without sorting.

/// Positive floats order as their bits do, so their top bits sort them into buckets.
const BUCKET_SHIFT: u32 = 17;
const BUCKETS: usize = 1 << (31 - BUCKET_SHIFT);

pub struct Cvs {
    values: Vec<f32>,
    buckets: Vec<u64>,
}

impl Default for Cvs {
    fn default() -> Self {
        Self { values: Vec::new(), buckets: vec![0; BUCKETS] }
    }
}

impl Cvs {
    /// `cv` must be finite and not negative.
    pub fn add(&mut self, cv: f32) {
        self.values.push(cv);
        if let Some(count) = self.buckets.get_mut(bucket(cv)) {
            *count += 1;
        }
    }
}

fn bucket(cv: f32) -> usize {
    (cv.to_bits() >> BUCKET_SHIFT) as usize
}

/// A quantile of all the parts together, interpolated between ranks as R and NumPy do by default.
pub fn quantile(parts: &[&Cvs], share: f64) -> Option<f64> {
    let count: usize = parts.iter().map(|part| part.values.len()).sum();
    let rank = count.checked_sub(1)? as f64 * share;
    let (low_bucket, below) = find_bucket(parts, rank.floor() as u64)?;
    let (high_bucket, _) = find_bucket(parts, rank.ceil() as u64)?;
    if high_bucket == 0 {
        // A CV of whole-number depths is either 0 or far above this bucket.
        return Some(0.0);
    }
    let mut near = Vec::new();
    for part in parts {
        near.extend(part.values.iter().filter(|&&cv| (low_bucket..=high_bucket).contains(&bucket(cv))));
    }
    let mut at = |rank: f64| {
        let index = (rank as u64 - below) as usize;
        (index < near.len()).then(|| f64::from(*near.select_nth_unstable_by(index, f32::total_cmp).1))
    };
    let (low, high) = (at(rank.floor())?, at(rank.ceil())?);
    Some(low + (high - low) * rank.fract())
}

/// The bucket that holds this rank, and how many values lie below that bucket.
fn find_bucket(parts: &[&Cvs], rank: u64) -> Option<(usize, u64)> {
    let mut below = 0;
    (0..BUCKETS).find_map(|bucket| {
        let count: u64 = parts.iter().filter_map(|part| part.buckets.get(bucket)).sum();
        below += count;
        (rank < below).then(|| (bucket, below - count))
    })
}
