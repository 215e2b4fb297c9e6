//! The built-in writer.

use bioagent_qc::Check;

use crate::document::{Block, Cell, Column, Document, Medium, Section, Table, Text};
use crate::report::Report;

pub fn document(report: &Report, _medium: Medium) -> Document {
    match report {
        Report::Refusal(refusal) => {
            let gaps = Block::Bullets(refusal.gaps.iter().map(|gap| gap.to_string().into()).collect());
            let sections = vec![Section { title: "What Failed", blocks: vec![gaps] }];
            Document { title: format!("No Quality Report: {}", refusal.sample), notice: None, sections }
        }
        Report::Analysis(analysis) => {
            let assessment = &analysis.assessment;
            let row = |(run, check): (Option<&str>, &Check)| -> Vec<Cell> {
                let value = check.value_text().unwrap_or_else(|| "no data".to_owned());
                vec![run.unwrap_or("replicates").into(), check.title().into(), value.into(), check.status.label().into()]
            };
            let columns = ["Run", "Check", "Value", "Result"].map(Column::words).into();
            let blocks = vec![
                Block::Paragraph(Text::strong(format!("Verdict: {}.", assessment.verdict.name().to_uppercase()))),
                Block::Table(Table { columns, rows: assessment.checks().map(row).collect() }),
            ];
            Document {
                title: format!("Quality Report: {}", assessment.sample),
                notice: analysis.notice.clone(),
                sections: vec![Section { title: "Executive Summary", blocks }],
            }
        }
    }
}
