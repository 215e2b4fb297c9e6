//! The replicates against each other.

use bioagent_qc::{Assessment, Check, Metric, ReproducibilityAssessment, Tool};
use bioagent_vcf::{Agreement, Comparison, Density, Measure, Pair, Replicate, Restriction};

use super::cells::{UNKNOWN, check_table};
use super::figures::NAME_CHARS;
use super::gaps::because;
use super::labels::Labels;
use super::words::{self, thousands};
use crate::document::{Block, Cell, Column, Table};
use crate::plot::{Figure, Kind, Plot, Rule, RuleKind};
use crate::report::Analysis;
use crate::text::Text;
use crate::tone::Tone;

/// A pair of longer names would crowd its figures out of a table.
const LONGEST_PAIRED_NAME: usize = 32;

pub fn section(analysis: &Analysis) -> Vec<Block> {
    let Some(judged) = &analysis.assessment.reproducibility else {
        return vec![Block::Paragraph(absence(analysis))];
    };
    let figures = &judged.figures;
    let names = if figures.replicates.is_empty() {
        "The replicates".to_owned()
    } else {
        words::list(&figures.replicates)
    };
    let lead = format!(
        "{names} were compared. The ICC and CV of allele fractions rest on {} alleles.",
        thousands(figures.n_variants)
    );
    let long = figures.replicates.iter().any(|name| name.chars().count() > LONGEST_PAIRED_NAME);
    let labels = Labels::new(figures.replicates.iter().map(String::as_str).filter(|_| long), NAME_CHARS);
    let labelled = |check: &Check| Check {
        pair: check.pair.clone().map(|pair| pair.map(|name| labels.of(&name))),
        ..check.clone()
    };
    let checks: Vec<Check> = judged.checks.iter().map(labelled).collect();
    let mut blocks = vec![Block::Paragraph(lead.into()), check_table(checks.iter())];
    if let Some(comparison) = &figures.comparison {
        let undefined = comparison.overall.icc.reason();
        blocks.extend(
            undefined.map(|why| Block::Paragraph(format!("The ICC is undefined, since {why}.").into())),
        );
        blocks.extend([by_type(judged, comparison), pairs(judged, comparison, &labels)]);
        let note = "Only the checks in the first table are judged. The ICC is ICC(A,1), over alleles in every replicate at a depth of 10 or more. Bias is the first replicate's allele fraction minus the second's.";
        blocks.push(Block::Note(note.into()));
        blocks.extend(bland_altman(comparison).map(Block::Figure));
        blocks.push(replicates(comparison));
    }
    blocks
}

pub fn restriction(assessment: &Assessment) -> Option<String> {
    let Restriction { regions, bases } =
        assessment.reproducibility.as_ref()?.figures.comparison.as_ref()?.regions?;
    let (regions, bases) = (words::plural(regions, "region", "regions"), thousands(bases));
    Some(format!("The replicates were compared only within the BED file's {regions} ({bases} bases)."))
}

fn absence(analysis: &Analysis) -> Text {
    let (assessment, tool) = (&analysis.assessment, Tool::GetReproducibility);
    if let Some(lack) = assessment.missing.iter().find(|lack| lack.tool == tool) {
        Text::toned(Tone::Doubtful, "No data.").and(format!(" {}, which is not a pass.", lack.detail))
    } else if let Some(why) = assessment.not_assessed.iter().find(|why| why.starts_with("Reproducibility")) {
        why.as_str().into()
    } else {
        let why = because(analysis, tool.name());
        Text::toned(Tone::Doubtful, "Unavailable.").and(format!(" Reproducibility is unknown, since {why}."))
    }
}

fn shown<T>(measure: Measure<T>, format: impl Fn(T) -> String) -> Cell {
    measure.value().map_or(UNKNOWN.into(), |value| format(value).into())
}

fn by_type(judged: &ReproducibilityAssessment, comparison: &Comparison) -> Block {
    let against = |metric: Metric, value| {
        let checks = judged.checks.iter().filter(|check| check.metric == metric);
        metric.format_against(
            value,
            &checks.filter_map(|check| Some(check.threshold?.value)).collect::<Vec<_>>(),
        )
    };
    let row = |(name, part): (&str, &Agreement)| {
        let cv = |measure| shown(measure, |value| against(Metric::MedianCv, value));
        let icc = shown(part.icc, |value| against(Metric::Icc, value));
        let overlaps = part.pairs.iter().filter_map(|pair| pair.overlap.value());
        let lowest = overlaps
            .min_by(f64::total_cmp)
            .map_or(UNKNOWN.to_owned(), |value| against(Metric::Overlap, value));
        let counted = thousands(part.n_variants);
        vec![
            name.into(),
            counted.into(),
            icc,
            cv(part.median_cv),
            cv(part.p90_cv),
            cv(part.heterozygous_median_cv),
            lowest.into(),
        ]
    };
    let titles =
        ["Alleles", "ICC", "Median CV", "90th centile CV", "Median CV, heterozygous", "Lowest overlap"];
    let parts = [("All", &comparison.overall), ("SNV", &comparison.snv), ("Indel", &comparison.indel)];
    let columns = [Column::words("Type")].into_iter().chain(titles.map(Column::numbers)).collect();
    Block::Table(Table { columns, rows: parts.map(row).into() })
}

fn pairs(judged: &ReproducibilityAssessment, comparison: &Comparison, labels: &Labels) -> Block {
    // Where it was judged, the table of checks has it.
    let genotypes = Some(Metric::GenotypeConcordance)
        .filter(|own| judged.checks.iter().all(|check| check.metric != *own));
    let row = |pair: &Pair| {
        let mut cells = vec![
            format!("{} and {}", labels.of(&pair.a), labels.of(&pair.b)).into(),
            thousands(pair.shared).into(),
            format!("{} / {}", thousands(pair.only_a), thousands(pair.only_b)).into(),
            shown(pair.bland_altman, |agreement| format!("{:+.4}", agreement.bias)),
            shown(pair.bland_altman, |bioagent_vcf::BlandAltman { limits: [low, high], .. }| {
                format!("{low:+.3} to {high:+.3}")
            }),
        ];
        cells.extend(genotypes.map(|metric| shown(pair.genotype_concordance, |value| metric.format(value))));
        cells
    };
    let mut columns = vec![Column::words("Pair")];
    columns.extend(["Shared", "In one only", "Bias", "Limits of agreement"].map(Column::numbers));
    columns.extend(genotypes.map(|metric| Column::numbers(metric.title())));
    Block::Table(Table { columns, rows: comparison.overall.pairs.iter().map(row).collect() })
}

fn replicates(comparison: &Comparison) -> Block {
    let row = |file: &Replicate| {
        let depths = file.depth_convention.map_or("none".to_owned(), |fields| fields.to_string());
        let cells = [
            file.name.clone(),
            if file.column.is_empty() { "none".to_owned() } else { file.column.clone() },
            depths,
            thousands(file.alleles),
            thousands(file.alleles_without_depth),
        ];
        cells.map(Cell::from).into()
    };
    let columns = ["Replicate", "Sample column", "Depths from"].map(Column::words).into_iter();
    let columns = columns.chain(["Alleles", "Without depth"].map(Column::numbers)).collect();
    Block::Table(Table { columns, rows: comparison.replicates.iter().map(row).collect() })
}

fn bland_altman(comparison: &Comparison) -> Option<Figure> {
    let labels = Labels::new(comparison.replicates.iter().map(|file| file.name.as_str()), NAME_CHARS);
    let plot = |density: &Density| {
        let pair = comparison.overall.pairs.iter().find(|pair| pair.a == density.a && pair.b == density.b)?;
        let agreement = pair.bland_altman.value()?;
        let rule = |value: f64, kind| Rule { value, label: format!("{value:+.3}"), kind };
        let mut rules = vec![rule(agreement.bias, RuleKind::Centre)];
        rules.extend(agreement.limits.map(|limit| rule(limit, RuleKind::Limit)));
        Some(Plot {
            title: format!("{} minus {}", labels.of(&pair.a), labels.of(&pair.b)),
            note: None,
            range: -1.0..=1.0,
            kind: Kind::Density { cells: density.cells.clone(), rules },
        })
    };
    let plots: Vec<Plot> = comparison.densities.iter().filter_map(plot).collect();
    (!plots.is_empty()).then(|| Figure {
        title: "Bland-Altman plots of allele fractions".into(),
        key: "The difference against the mean; darker cells hold more alleles. The solid line is the bias, and dashes are the limits of agreement (± 1.96 SD).".into(),
        source: words::list(comparison.replicates.iter().map(|file| file.path.display())),
        plots,
    })
}
