//! Gaps in a reader's words. A tool's own name is for programs, and stays in JSON.

use candor_core::gap::Gap;

use super::words::{capitalised, group_by};

/// With more gaps than this, the notice counts those of a tool after its first.
const GAPS_SPELT_OUT: usize = 6;

/// What `tool` supplies, as the start of a sentence.
pub fn topic(tool: &str) -> String {
    let known = match tool {
        "get_pipeline_runs" => "List of runs",
        "get_active_alerts" => "Alerts",
        "read_results" => "Result files",
        "read_analysis" => "Stored analysis",
        "search_pubmed" => "PubMed",
        "what_if" => "What-if",
        // The others are named `get_` and what they get.
        _ if tool.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') => {
            return capitalised(&tool.trim_start_matches("get_").replace('_', " "));
        }
        _ => tool,
    };
    known.to_owned()
}

/// What `tools` supply, each once.
pub fn topics(tools: &[String]) -> String {
    let distinct = group_by(tools, |tool| *tool);
    let topics: Vec<String> = distinct.iter().filter_map(|same| Some(topic(same.first()?))).collect();
    if topics.is_empty() { "nothing".to_owned() } else { topics.join(", ") }
}

/// `Alerts: the service failed (HTTP 503, 3 attempts)`, without a full stop.
pub fn describe_gap(gap: &Gap) -> String {
    format!("{}: {}", topic(&gap.tool), gap.reason())
}

/// The first paragraph of a partial answer.
pub fn partial_notice(gaps: &[Gap]) -> String {
    let part = |same: &Vec<&Gap>| {
        let (first, rest) = same.split_first()?;
        let reasons = if gaps.len() > GAPS_SPELT_OUT && !rest.is_empty() {
            format!("{} (and {} more)", first.reason(), rest.len())
        } else {
            let mut reasons: Vec<String> = same.iter().map(|gap| gap.reason()).collect();
            reasons.dedup();
            reasons.join("; ")
        };
        Some(format!("{}: {reasons}.", topic(&first.tool)))
    };
    let parts: Vec<String> = group_by(gaps, |gap| &gap.tool).iter().filter_map(part).collect();
    format!("Notice: this answer is partial. {}", parts.join(" "))
}
