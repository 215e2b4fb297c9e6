//! What each pattern in the evidence usually means, and how to find out.

use bioagent_qc::{Assessment, Check, Finding, Measure, Metric, Observation, Pattern, Signal, Verdict};

use super::words;
use crate::document::{Block, Step};
use crate::text::Text;

const OBSERVATIONS_SHOWN: usize = 2;

/// Whether an observation is about a run and variant type that failed, or about replicates that did.
fn concerns_failure(assessment: &Assessment, pattern: Pattern, observation: &Observation) -> bool {
    let only_loses_calls =
        matches!(pattern, Pattern::OverFiltering | Pattern::LowRecall | Pattern::SnvRecallBelowIndel);
    let could_explain = |check: &&Check| {
        !only_loses_calls || !matches!(check.metric, Metric::Accuracy(_, Measure::Precision))
    };
    let is_named = |name: &String| observation.runs.contains(name);
    let in_runs = assessment.runs.iter().filter(|run| is_named(&run.name)).any(|run| {
        let mut failed = run.checks.iter().filter(|check| check.failed()).filter(could_explain);
        failed
            .any(|check| observation.variant_type.is_none_or(|own| check.metric.variant_type() == Some(own)))
    });
    let in_replicates = assessment.reproducibility.as_ref().is_some_and(|judged| {
        judged.verdict == Verdict::Fail && judged.figures.replicates.iter().any(is_named)
    });
    in_runs || in_replicates && observation.variant_type.is_none()
}

pub fn is_cause(assessment: &Assessment, finding: &Finding) -> bool {
    use Pattern::*;
    match finding.pattern {
        NoCalls | EmptyTruth => assessment.verdict != Verdict::Pass,
        DownwardDrift if fails_on_drift(assessment) => true,
        UpwardDrift
        | ControlViolation
        | ControlWarning
        | SummaryDisagrees
        | IdenticalResults
        | RegionsNotCompared
        | StaleReproducibility
        | CvBlindSpot
        | OtherReplicateWarning => false,
        _ => finding
            .observations
            .iter()
            .any(|observation| concerns_failure(assessment, finding.pattern, observation)),
    }
}

fn fails_on_drift(assessment: &Assessment) -> bool {
    assessment.runs.iter().flat_map(|run| &run.history_failures).any(|why| why.signal == Signal::Drift)
}

pub fn blocks(assessment: &Assessment) -> Vec<Block> {
    let (causes, others): (Vec<&Finding>, Vec<&Finding>) =
        assessment.findings.iter().partition(|finding| is_cause(assessment, finding));
    let bullets = |findings: &[&Finding]| {
        Block::Bullets(findings.iter().map(|finding| describe(assessment, finding)).collect())
    };
    let mut blocks = Vec::new();
    if !causes.is_empty() {
        blocks.extend([Block::Heading("Likely causes".into()), bullets(&causes)]);
    } else if assessment.verdict == Verdict::Fail {
        blocks.push(Block::Paragraph("The figures match no known pattern, so no cause is suggested.".into()));
    }
    if !others.is_empty() {
        blocks.extend([Block::Heading("Also seen".into()), bullets(&others)]);
    }
    blocks
}

fn describe(assessment: &Assessment, finding: &Finding) -> Text {
    // The latest run leads, but control rules are listed gravest first.
    let mut ranked: Vec<&Observation> = finding.observations.iter().collect();
    if finding.pattern != Pattern::ControlViolation {
        ranked.reverse();
    }
    ranked.sort_by_cached_key(|observation| !concerns_failure(assessment, finding.pattern, observation));
    let count = if ranked.len() > OBSERVATIONS_SHOWN { 1 } else { OBSERVATIONS_SHOWN };
    let rest = ranked.split_off(count.min(ranked.len()));
    let mut text = Text::strong(format!("{}.", finding.pattern.title()));
    for observation in ranked.iter().rev() {
        // The title has said as much.
        let said = observation.text.strip_prefix("Likely sample swap: ").unwrap_or(&observation.text);
        text = text.and(format!(" {said}"));
    }
    if finding.pattern.is_from_history() || finding.pattern == Pattern::ControlWarning {
        text = text.and(if rest.is_empty() { "" } else { " The history table has the rest." });
    } else if rest.iter().all(|observation| observation.runs.len() == 1 && observation.variant_type.is_some())
    {
        let names = finding.runs();
        if !rest.is_empty() && names.len() > 1 {
            text = text.and(format!(" Seen in {} runs: {}.", names.len(), words::runs(assessment, &names)));
        }
    } else {
        text = rest
            .iter()
            .rev()
            .take(OBSERVATIONS_SHOWN)
            .fold(text, |text, more| text.and(format!(" {}", more.text)));
    }
    match meaning(finding.pattern) {
        Some(meaning) => text.and(" ").and(Text::ours(meaning)),
        None => text,
    }
}

fn meaning(pattern: Pattern) -> Option<&'static str> {
    use Pattern::*;
    Some(match pattern {
        WrongSample => "If the name is right, these figures compare two different people.",
        SampleSwap => "Replicates of one person almost never conflict.",
        BuildMismatch => "Positions on different builds cannot be compared.",
        Contamination => "Foreign DNA shifts allele fractions and adds false heterozygous calls.",
        NoCalls => "Usually the contig names differ (`chr1` against `1`), so nothing matches.",
        EmptyTruth => "The confident regions are empty, or miss the calls' contigs.",
        LowRecall => {
            "The calls are sound but few: low depth, or a panel compared without its target regions."
        }
        SnvRecallBelowIndel => "SNVs are normally the easier, which points to mapping, such as ALT contigs.",
        OverFiltering => "The caller found these variants, and a filter dropped them.",
        GenotypeErrors => "Right allele, wrong zygosity: typical of low depth or allele imbalance.",
        IndelLossInRepeats => "This is typical of polymerase slippage in a PCR library preparation.",
        IndelsOnly => "That points to library preparation or indel calling rather than to the sample.",
        TiTvShift => "A lower ratio suggests false calls; a higher one, calls confined to exons.",
        DownwardDrift => {
            "A steady decline suggests ageing reagents or instrument wear rather than one bad run."
        }
        SummaryDisagrees => "This report follows the runs.",
        TruthSetsDiffer => "Differences between these runs may come from the benchmark.",
        UpwardDrift
        | ControlViolation
        | ControlWarning
        | IdenticalResults
        | RegionsNotCompared
        | StaleReproducibility
        | IccBlindSpot
        | CvBlindSpot
        | OtherReplicateWarning => return None,
    })
}

pub fn stratify() -> &'static str {
    "hap.py TRUTH.vcf.gz CALLS.vcf.gz -f CONFIDENT.bed -r REF.fa --stratification STRATA.tsv -o RUN"
}

pub fn step(assessment: &Assessment, finding: &Finding) -> Option<Step> {
    use Pattern::*;
    let named = finding.runs();
    let are_runs = named.iter().all(|name| assessment.runs.iter().any(|run| run.name == *name));
    let names = if are_runs { words::runs(assessment, &named) } else { words::list(&named) };
    let has_strata = assessment.runs.iter().any(|run| !run.strata.is_empty());
    Some(match finding.pattern {
        WrongSample => Step::new(format!("Confirm which sample and truth set were used for {names}.")),
        SampleSwap => Step::run(
            format!(
                "Check the identity of {names} against the sample sheet and each other (both files need an index):"
            ),
            "bcftools gtcheck -g FIRST.vcf.gz SECOND.vcf.gz",
        ),
        BuildMismatch => Step::run(
            format!("Compare the references of {names}, and call both on one build:"),
            "bcftools view -h CALLS.vcf.gz | grep -E '^##(reference|contig)' | head",
        ),
        Contamination => Step::new(format!(
            "Measure contamination in the reads of {names} with VerifyBamID2. If it is confirmed, prepare a new library."
        )),
        NoCalls => Step::run(
            format!("Compare the contig names in the calls of {names} with the truth set's:"),
            "bcftools query -f '%CHROM\\n' CALLS.vcf.gz | uniq | head",
        ),
        EmptyTruth => Step::run(
            format!(
                "Check that the confident regions of {names} are not empty, and use the truth set's contig names:"
            ),
            "cut -f1 CONFIDENT.bed | uniq -c",
        ),
        LowRecall => Step::run(
            Text::from(format!("If {names} used a panel or exome, "))
                .and(Text::ours("benchmark again with hap.py's `-T TARGETS.bed`. If not, check the depth:")),
            "samtools coverage RUN.bam",
        ),
        SnvRecallBelowIndel => Step::run(
            format!("Check whether {names} met a reference with ALT contigs, but no ALT-aware mapping:"),
            "samtools view -H RUN.bam | grep -c _alt",
        ),
        OverFiltering => Step::run(
            format!("Find the filter that removes the most calls in {names}, and review its cut-off:"),
            "bcftools query -f '%FILTER\\n' CALLS.vcf.gz | sort | uniq -c | sort -rn",
        ),
        GenotypeErrors => Step::run(
            format!(
                "List the genotype errors of {names} from hap.py's VCF, and look at their depth and allele balance:"
            ),
            "bcftools view -H -i 'FMT/BK=\"am\"' RUN.vcf.gz",
        ),
        IndelLossInRepeats => Step::new(format!(
            "Check the PCR cycles used for {names}, and that the caller's indel model suits the library. A PCR-free preparation loses fewer."
        )),
        IndelsOnly if has_strata => Step::new(format!(
            "Review the library kit, PCR cycles and caller version of {names}, starting from the weakest indel strata."
        )),
        IndelsOnly => Step::run(
            format!(
                "Review the library kit, PCR cycles and caller version of {names}. Stratify to see whether the errors lie in repeats:"
            ),
            stratify(),
        ),
        TiTvShift => Step::run(
            format!("Check Ti/Tv of {names} within the confident regions alone:"),
            "bcftools stats -f PASS -T CONFIDENT.bed CALLS.vcf.gz | grep ^TSTV",
        ),
        DownwardDrift => Step::new(
            "Find the run where the decline starts, and check what changed then: reagent lots, instrument service or software versions.",
        ),
        ControlViolation => Step::new(format!(
            "Review {names} under the lab's procedure for an out-of-control result. Set a new baseline only after a deliberate change."
        )),
        SummaryDisagrees => Step::new(
            "Do not release on the pipeline's own summary, and tell its maintainer of the mismatch.",
        ),
        TruthSetsDiffer => {
            Step::new(format!("Benchmark {names} against one truth set and one set of regions."))
        }
        IdenticalResults => Step::new(format!("Check that {names} are separate runs, and remove any copy.")),
        RegionsNotCompared => Step::new("Correct the contig names in the BED file, and run this again."),
        StaleReproducibility => Step::new(format!("Run the reproducibility step again, to include {names}.")),
        UpwardDrift | ControlWarning | IccBlindSpot | CvBlindSpot | OtherReplicateWarning => return None,
    })
}
