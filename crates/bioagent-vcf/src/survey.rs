//! What sort of calls a VCF's first records are. Its header is a poor guide, since tools copy and
//! keep the lines of the files that they read.

use crate::depths::InfoDepths;
use crate::error::Fault;
use crate::fields::{fraction, info_value, place};
use crate::header::Header;
use crate::input::Lines;

const RECORDS_TO_SEE: usize = 200;
const BYTES_TO_SEE: u64 = 1 << 20;
/// By convention, a change of this many bases is structural.
const STRUCTURAL_BASES: usize = 50;

/// INFO keys of a repeat locus: ExpansionHunter and DRAGEN, TRGT, HipSTR and GangSTR.
const REPEAT_INFO: [&str; 3] = ["REPID", "TRID", "PERIOD"];
/// FORMAT keys that count copies of a segment, a chromosome or a repeat unit.
const COPY_FORMAT: [&str; 4] = ["CN", "TCN", "NDC", "REPCN"];
/// Declared by the callers of small variants that can also write structural ones.
const SMALL_VARIANT_INFO: [&str; 4] = ["TYPE", "QD", "DP4", "TLOD"];
/// INFO keys that say which methods agreed on a call: Genome in a Bottle's, then Platinum Genomes'.
const CONSENSUS_INFO: [&str; 8] =
    ["platforms", "platformnames", "datasets", "callsets", "MTD", "KM", "KFP", "KFF"];
/// FORMAT keys that a truth set has. Any other is the evidence of one run's reads.
const CONSENSUS_FORMAT: [&str; 7] = ["GT", "PS", "DP", "GQ", "IGT", "IPS", "ADALL"];

/// How many of the first records are of each sort.
#[derive(Debug, Default)]
pub struct Survey {
    records: usize,
    small: usize,
    structural: usize,
    gvcf: usize,
    consensus: usize,
    genotyped: usize,
    /// Records that have INFO's AF with DP, or DP4.
    with_info_depths: usize,
    with_allele_counts: usize,
    /// Records whose INFO AF is no diploid genotype's frequency.
    with_uneven_af: usize,
    /// Homozygous calls whose INFO AF is under a half, as a population's frequency can be.
    against_af: usize,
}

impl Survey {
    /// `lines` stands after the header.
    pub fn read(lines: &mut Lines) -> Result<Self, Fault> {
        let mut survey = Self::default();
        let last_byte = lines.bytes + BYTES_TO_SEE;
        while survey.records < RECORDS_TO_SEE && lines.bytes <= last_byte {
            let Some(line) = lines.next()? else { break };
            if let Some(record) = Record::new(&String::from_utf8_lossy(line)) {
                survey.add(&record);
            }
        }
        Ok(survey)
    }

    fn add(&mut self, record: &Record) {
        let is_structural = record.is_structural();
        self.records += 1;
        self.structural += usize::from(is_structural);
        self.small += usize::from(!is_structural && record.alts != ".");
        self.gvcf += usize::from(!is_structural && record.is_gvcf());
        self.consensus += usize::from(record.is_consensus());
        self.genotyped += usize::from(record.has_format("GT") || record.has_format("LGT"));
        self.with_info_depths += usize::from(has_info_depths(|key| record.has_info(key)));
        self.with_allele_counts += usize::from(has_allele_counts(|key| record.has_info(key)));
        if let Some(af) = info_value(record.info.as_bytes(), "AF").and_then(fraction) {
            let is_homozygous = matches!(record.sample.split(':').next(), Some("1/1" | "1|1"));
            self.with_uneven_af += usize::from((af * 2.0).fract() != 0.0);
            self.against_af += usize::from(is_homozygous && af < 0.5);
        }
    }

    pub fn is_gvcf(&self) -> bool {
        self.gvcf > 0
    }

    /// One small variant is enough to say no, so that a poor replicate is never passed over.
    pub fn is_structural(&self, header: &Header) -> bool {
        if self.small > 0 || self.gvcf > 0 {
            return false;
        }
        let declares_structural =
            ["SVTYPE", "SVLEN"].iter().chain(&REPEAT_INFO).any(|key| header.has_info(key))
                || COPY_FORMAT.iter().any(|key| header.has_format(key));
        self.structural > 0
            || declares_structural && !SMALL_VARIANT_INFO.iter().any(|key| header.has_info(key))
    }

    /// Nearly all, since a truth set may take a region from another source.
    pub fn is_truth_set(&self) -> bool {
        self.consensus > 0 && self.consensus * 10 >= self.records * 9
    }

    /// No sample column, and no read fractions in INFO either, as LoFreq has.
    pub fn is_sites_only(&self, header: &Header) -> bool {
        let has_reads = match self.records {
            0 => has_info_depths(|key| header.has_info(key)),
            _ => self.with_info_depths > 0,
        };
        header.samples.is_empty() && (!has_reads || self.counts_alleles(header))
    }

    pub fn lacks_genotypes(&self) -> bool {
        self.genotyped == 0
    }

    /// AF is also the key for an allele's frequency among genotypes, and in a population.
    pub fn info_depths(&self, header: &Header) -> InfoDepths {
        let is_own = header.samples.len() <= 1 && !header.is_subset;
        let is_of_reads = self.lacks_genotypes() || self.with_uneven_af > 0 && self.against_af == 0;
        InfoDepths { af: is_own && is_of_reads && !self.counts_alleles(header), dp4: is_own }
    }

    fn counts_alleles(&self, header: &Header) -> bool {
        self.with_allele_counts > 0 || has_allele_counts(|key| header.has_info(key))
    }
}

fn has_info_depths(has: impl Fn(&str) -> bool) -> bool {
    has("DP4") || has("AF") && has("DP")
}

fn has_allele_counts(has: impl Fn(&str) -> bool) -> bool {
    has("AC") || has("AN")
}

struct Record<'a> {
    reference: &'a str,
    alts: &'a str,
    info: &'a str,
    format: &'a str,
    sample: &'a str,
}

impl<'a> Record<'a> {
    fn new(line: &'a str) -> Option<Self> {
        let mut columns = line.split('\t');
        columns.next().filter(|contig| !contig.starts_with('#'))?;
        let (reference, alts, info) = (columns.nth(2)?, columns.next()?, columns.nth(2)?);
        let (format, sample) = (columns.next().unwrap_or_default(), columns.next().unwrap_or_default());
        Some(Self { reference, alts, info, format, sample })
    }

    fn has_info(&self, key: &str) -> bool {
        info_value(self.info.as_bytes(), key).is_some()
    }

    fn has_format(&self, key: &str) -> bool {
        place(self.format.as_bytes(), key).is_some()
    }

    fn is_gvcf(&self) -> bool {
        self.alts == "." && self.has_info("END")
            || self.alts.ends_with("<NON_REF>")
            || self.alts.ends_with("<*>")
    }

    fn is_structural(&self) -> bool {
        if REPEAT_INFO.iter().any(|key| self.has_info(key)) && self.has_info("END") {
            return true;
        }
        let is_typed = self.has_info("SVTYPE");
        self.alts.split(',').all(|alt| match alt {
            "." => is_typed || COPY_FORMAT.iter().any(|key| self.has_format(key)),
            "<NON_REF>" | "<*>" | "*" => false,
            _ if alt.contains(['<', '[', ']', '.']) => true,
            _ if alt.len() == self.reference.len() => alt.len() >= STRUCTURAL_BASES,
            _ => is_typed || alt.len().abs_diff(self.reference.len()) >= STRUCTURAL_BASES,
        })
    }

    /// Calls that were annotated from a truth set have its INFO, but keep their own FORMAT.
    fn is_consensus(&self) -> bool {
        let pools_depths = self.has_format("ADALL");
        let is_marked = pools_depths || CONSENSUS_INFO.iter().filter(|key| self.has_info(key)).count() >= 2;
        let is_pooled = |key| CONSENSUS_FORMAT.contains(&key) || key == "AD" && pools_depths;
        is_marked && self.format.split_terminator(':').all(is_pooled)
    }
}
