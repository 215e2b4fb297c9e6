//! The weakest regions of a run.

use bioagent_qc::{Measure, Metric, RunAssessment, StratumScore, VariantType};

use super::cells::UNKNOWN;
use super::figures::{range, row};
use super::labels::Labels;
use super::sources::source;
use super::words::{self, thousands};
use crate::document::{Block, Cell, Column, Table};
use crate::plot::{Figure, Kind, Plot, Point, Row};
use crate::report::Analysis;
use crate::text::Text;
use crate::tone::Tone;

const STRATA_SHOWN: usize = 8;
const STRATA_DRAWN: usize = 10;
const STRATUM_CHARS: usize = 46;

pub fn blocks(analysis: &Analysis, run: &RunAssessment) -> Vec<Block> {
    let table = |scores: &[StratumScore]| {
        let row = |score: &StratumScore| {
            let size = score.accuracy.truth_total.map_or(UNKNOWN.to_owned(), thousands);
            let size =
                if score.tiny { Text::toned(Tone::Doubtful, format!("{size} (tiny)")) } else { size.into() };
            let [precision, recall, f1] = Measure::ALL.map(|measure| stratum_value(run, score, measure));
            let f1 = Cell { text: f1.into(), bar: score.accuracy.value(Measure::F1) };
            vec![
                score.stratum.title().into(),
                score.variant_type.title().into(),
                size.into(),
                precision.into(),
                recall.into(),
                f1,
            ]
        };
        let columns = ["Stratum", "Type"].map(Column::words).into_iter();
        let columns = columns.chain(["Truth variants", "Precision", "Recall", "F1"].map(Column::numbers));
        Block::Table(Table { columns: columns.collect(), rows: scores.iter().map(row).collect() })
    };
    let (weakest, rest) = run.strata.split_at(run.strata.len().min(STRATA_SHOWN));
    let tiny = run.strata.iter().filter(|score| score.tiny).count();
    let tiny = if tiny == 0 {
        String::new()
    } else {
        format!("; {} too small to rank", words::plural(tiny, "is", "are"))
    };
    let note = format!(
        "{} of {} strata, weakest first by F1{tiny}. Strata overlap, and move the verdict only where a profile sets a threshold.",
        weakest.len(),
        run.strata.len(),
    );
    let mut blocks = vec![
        Block::Heading(format!("Weakest strata in {}", run.name)),
        table(weakest),
        Block::Note(note.into()),
    ];
    blocks.extend((!rest.is_empty()).then(|| Block::Folded {
        title: format!("The other strata ({})", rest.len()),
        blocks: vec![table(rest)],
    }));
    blocks.push(Block::Figure(figure(analysis, run)));
    blocks
}

/// A stratum's figure, with the digits to stay on the true side of any threshold in the report.
fn stratum_value(run: &RunAssessment, score: &StratumScore, measure: Measure) -> String {
    let metric = Metric::Accuracy(score.variant_type, measure);
    let checks = run.checks.iter().filter(|check| check.metric == metric);
    let limits: Vec<f64> = checks.filter_map(|check| Some(check.threshold?.value)).collect();
    score.accuracy.value(measure).map_or(UNKNOWN.to_owned(), |value| metric.format_against(value, &limits))
}

fn figure(analysis: &Analysis, run: &RunAssessment) -> Figure {
    let plot = |kind: VariantType| {
        let metric = Metric::Accuracy(kind, Measure::F1);
        let scores = run.strata.iter().filter(|score| score.variant_type == kind && !score.tiny);
        let scores: Vec<(String, &StratumScore)> =
            scores.take(STRATA_DRAWN).map(|score| (score.stratum.title(), score)).collect();
        let labels = Labels::new(scores.iter().map(|(name, _)| name.as_str()), STRATUM_CHARS);
        let of_score = |(name, score): &(String, &StratumScore)| {
            let own = run
                .checks
                .iter()
                .find(|check| check.metric == metric && check.stratum.as_ref() == Some(&score.stratum));
            let point = Point {
                name: name.clone(),
                label: labels.of(name),
                day: None,
                value: score.accuracy.value(Measure::F1),
                value_text: stratum_value(run, score, Measure::F1),
                interval: score.accuracy.interval(Measure::F1),
                tone: own.map(|check| check.status.into()),
            };
            Row { point, threshold: own.and_then(|check| Some(check.threshold?.value)) }
        };
        let rows = scores.iter().map(of_score).chain([row("Whole run", Some(run.check(metric)?))]);
        Some(Plot {
            title: metric.title(),
            note: None,
            range: range(metric),
            kind: Kind::Rows(rows.collect()),
        })
    };
    Figure {
        title: format!("F1 by stratum in {}", run.name),
        key: "Weakest first, with 95% intervals; ○ is not judged. Tiny strata are left out.".into(),
        source: source(analysis, Some(&run.name)),
        plots: VariantType::ALL.into_iter().filter_map(plot).collect(),
    }
}
