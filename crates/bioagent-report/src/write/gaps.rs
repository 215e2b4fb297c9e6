//! What could not be had, and why.

use bioagent_qc::Tool;

use super::words::group_by;
use crate::document::Block;
use crate::report::Analysis;
use crate::text::Text;
use crate::tone::Tone;

/// With more gaps than this, the notice counts those of a tool after its first.
const GAPS_SPELT_OUT: usize = 6;

pub fn notice(analysis: &Analysis) -> Option<String> {
    if analysis.notice.is_some() && analysis.gaps.len() <= GAPS_SPELT_OUT {
        return analysis.notice.clone();
    }
    let mut gaps: Vec<(&str, String)> = analysis.gaps.iter().map(|gap| (&*gap.tool, gap.reason())).collect();
    if gaps.is_empty() {
        gaps.extend(analysis.assessment.missing.iter().map(|lack| (lack.tool.name(), lack.detail.clone())));
    }
    let is_long = gaps.len() > GAPS_SPELT_OUT;
    let by_tool = group_by(gaps, |(tool, reason)| (*tool, (!is_long).then(|| reason.clone())));
    let parts = by_tool.iter().filter_map(|gaps| {
        let ((tool, reason), rest) = gaps.split_first()?;
        let more = if rest.is_empty() { String::new() } else { format!(" (and {} more)", rest.len()) };
        Some(format!("{tool}: {reason}{more}"))
    });
    let parts: Vec<String> = parts.collect();
    analysis.is_partial().then(|| format!("Notice: this answer is partial. {}.", parts.join("; ")))
}

pub fn is_reproducibility_lost(analysis: &Analysis) -> bool {
    let assessment = &analysis.assessment;
    assessment.reproducibility.is_none()
        && (analysis.gaps.iter().any(|gap| gap.tool == Tool::GetReproducibility.name())
            || assessment.missing.iter().any(|lack| lack.tool == Tool::GetReproducibility))
}

/// Why `tool` gave nothing, as the end of a sentence.
pub fn because(analysis: &Analysis, tool: &str) -> String {
    let gap = analysis.gaps.iter().find(|gap| gap.tool == tool);
    gap.map_or_else(|| format!("{tool} failed"), |gap| format!("{tool} failed: {}", gap.reason()))
}

pub fn unavailable(rest: String) -> Vec<Block> {
    vec![Block::Paragraph(Text::toned(Tone::Doubtful, "Unavailable.").and(rest))]
}
