//! Synthetic sequencing: people drawn from a population, reads drawn from them, and a plain genotyper.

use fastrand::Rng;

use crate::fixture::vcf;

/// One run of the first of two unrelated people, who are the same for the same `people` seed.
#[derive(Clone, Copy)]
pub struct Run {
    pub people: u64,
    /// About half of them are variants in the first person.
    pub sites: usize,
    pub depth: u32,
    /// Every site has exactly `depth` reads, as when a caller downsamples.
    pub is_capped: bool,
    /// The share of reads from the second person.
    pub mix: f64,
    /// The share of reads that show the wrong allele.
    pub error: f64,
}

/// REF and ALT reads at each site.
pub type Pileup = Vec<(u32, u32)>;

/// A plain loop over a linear congruential generator, which is quick even when not optimised.
fn binomial(random: &mut Rng, mut trials: u32, chance: f64) -> u32 {
    let (mut state, limit, mut hits) = (random.u64(..), (chance * u64::MAX as f64) as u64, 0);
    while trials > 0 {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        hits += (state < limit) as u32;
        trials -= 1;
    }
    hits
}

impl Run {
    pub const USUAL: Self =
        Self { people: 0, sites: 600, depth: 30, is_capped: false, mix: 0.0, error: 0.004 };

    pub fn reads(self, seed: u64) -> Pileup {
        let (mut people, mut random) =
            (Rng::with_seed(self.people), Rng::with_seed(self.people << 8 | 128 | seed));
        let site = |_| {
            let frequency = 0.02 + 0.96 * people.f64().powi(2);
            let [own, other] = [(); 2].map(|()| f64::from(binomial(&mut people, 2, frequency)) / 2.0);
            let fraction = (1.0 - self.mix) * own + self.mix * other;
            let depth = if self.is_capped { self.depth } else { binomial(&mut random, 4 * self.depth, 0.25) };
            let alt = binomial(&mut random, depth, fraction + self.error * (1.0 - 2.0 * fraction));
            (depth - alt, alt)
        };
        (0..self.sites).map(site).collect()
    }

    pub fn vcf(self, seed: u64) -> String {
        vcf(&called(&self.reads(seed)))
    }
}

pub fn called(reads: &Pileup) -> Vec<String> {
    let record = |(index, &(reference, alt)): (usize, &(u32, u32))| {
        let is_seen = |reads: u32| reads >= 2 && f64::from(reads) >= 0.15 * f64::from(reference + alt);
        let genotype = if is_seen(reference) { "0/1" } else { "1/1" };
        is_seen(alt).then(|| format!("1 {} A G PASS GT:AD {genotype}:{reference},{alt}", index + 1))
    };
    reads.iter().enumerate().filter_map(record).collect()
}

/// The reads that a stricter caller would use: it drops each with this chance.
pub fn thinned(reads: &Pileup, chance: f64, seed: u64) -> Pileup {
    let mut random = Rng::with_seed(seed);
    let mut kept = |reads| binomial(&mut random, reads, 1.0 - chance);
    reads.iter().map(|&(reference, alt)| (kept(reference), kept(alt))).collect()
}
