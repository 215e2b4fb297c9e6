//! How frameworks write a failed call. OpenAI's APIs have no flag for one, so only the text can tell.
//!
//! Each pattern is tied to the start or end of the text: data that mentions an error is still data.

use serde_json::Value;

use crate::json::Fields;

const OPENINGS: &[&str] = &[
    // Hand-written tools, smolagents, and LangChain's unknown tool.
    "Error:",
    // The Python MCP server and CrewAI.
    "Error executing tool",
    // LangChain's invalid arguments.
    "Error invoking tool",
    // openai-agents.
    "An error occurred while running the tool",
    "An error occurred while parsing tool arguments",
];

/// What follows `Tool 'NAME` in LangChain's retry middleware and in openai-agents' timeout.
const AFTER_TOOL_NAME: &[&str] = &[" failed after ", " timed out after "];

const PYDANTIC_RETRY: &str = "Fix the errors and try again.";

const RIG_SENTENCES: &[&str] = &[
    "the requested tool or resource was not found",
    "the tool could not reach its upstream service",
    "the tool denied the request",
    "the tool failed",
    "the tool provider failed",
    "the tool was rate limited; try again later",
    "tool arguments were invalid",
    "tool execution timed out",
    "tool execution was cancelled",
];

pub(super) fn is_failure(text: &str) -> bool {
    let text = text.trim();
    is_worded_failure(text) || is_json_failure(text)
}

fn is_worded_failure(text: &str) -> bool {
    let opens_with =
        |opening: &&str| text.get(..opening.len()).is_some_and(|start| start.eq_ignore_ascii_case(opening));
    let after_name = text.strip_prefix("Tool '").and_then(|rest| rest.split_once('\''));
    OPENINGS.iter().any(opens_with)
        || after_name.is_some_and(|(_, rest)| AFTER_TOOL_NAME.iter().any(|verb| rest.starts_with(verb)))
        || text.ends_with(PYDANTIC_RETRY)
        || RIG_SENTENCES.contains(&text)
}

/// Pydantic AI's `{"error": …}`, or an MCP text block that a client passed on as JSON.
fn is_json_failure(text: &str) -> bool {
    // Most results are data, and large. The first key spares parsing them.
    let first_key = text.trim_start_matches(|c: char| c == '[' || c == '{' || c.is_whitespace());
    if !first_key.starts_with("\"error\"") && !first_key.starts_with("\"type\"") {
        return false;
    }
    let Ok(value) = serde_json::from_str::<Value>(text) else { return false };
    let block = value.get(0).unwrap_or(&value);
    match (value.as_object(), value.field("error")) {
        (Some(fields), Some(error)) => fields.len() == 1 && *error != Value::Bool(false),
        _ => block.text("type") == Some("text") && block.text("text").is_some_and(is_worded_failure),
    }
}
