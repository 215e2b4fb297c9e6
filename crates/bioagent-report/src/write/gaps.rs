//! What could not be had, and why.

use bioagent_qc::{Missing, Tool};
use candor_core::failure::Class;
use candor_core::gap::Gap;

use super::gap_words::partial_notice;
use crate::document::Block;
use crate::report::Analysis;
use crate::text::Text;
use crate::tone::Tone;

pub fn notice(analysis: &Analysis) -> Option<String> {
    if !analysis.gaps.is_empty() {
        return Some(partial_notice(&analysis.gaps));
    }
    let gap = |lack: &Missing| Gap::new(lack.tool.name(), Class::Missing, &lack.detail);
    let lacks: Vec<Gap> = analysis.assessment.missing.iter().map(gap).collect();
    analysis.notice.clone().or_else(|| (!lacks.is_empty()).then(|| partial_notice(&lacks)))
}

/// Why `tool` gave nothing, as the end of a sentence.
pub fn because(analysis: &Analysis, tool: &str) -> String {
    let gap = analysis.gaps.iter().find(|gap| gap.tool == tool);
    gap.map_or_else(|| "the source failed".to_owned(), Gap::reason)
}

pub fn is_reproducibility_lost(analysis: &Analysis) -> bool {
    let assessment = &analysis.assessment;
    assessment.reproducibility.is_none()
        && (analysis.gaps.iter().any(|gap| gap.tool == Tool::GetReproducibility.name())
            || assessment.missing.iter().any(|lack| lack.tool == Tool::GetReproducibility))
}

pub fn unavailable(rest: String) -> Vec<Block> {
    vec![Block::Paragraph(Text::toned(Tone::Doubtful, "Unavailable.").and(rest))]
}
