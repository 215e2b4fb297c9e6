//! smolagents sends its history as plain text: calls within an assistant message, as a Python literal,
//! and what came of them within a user message.

use serde_json::Value;

use crate::ToolCall;
use crate::call::chat_call;
use crate::json::Fields;

const CALLS: &str = "Calling tools:\n";
const RETRY_ADVICE: &str = "\nNow let's retry:";

/// Parts an assistant's text into its own words and the calls listed after them.
pub(super) fn calls(text: &str) -> Option<(&str, Vec<ToolCall>)> {
    let (words, literal) = split_at_line(text, CALLS)?;
    let entries: Vec<Value> = serde_json::from_str(&python_to_json(literal)?).ok()?;
    let calls = entries.iter().map(|entry| chat_call(entry.text("id")?, entry).ok());
    Some((words, calls.collect::<Option<_>>()?))
}

/// What came of one step's calls.
pub(super) struct Step<'a> {
    pub text: &'a str,
    pub failed: bool,
    /// The user's next request, which is merged into the same message.
    pub new_task: Option<&'a str>,
}

/// A person may also paste a line `Error:`, so it counts only with another sign of smolagents: calls that
/// wait for an answer, a call's id, the fixed advice, or its opening a reply to the assistant.
pub(super) fn step(text: &str, calls_wait: bool, follows_assistant: bool) -> Option<Step<'_>> {
    let (text, new_task) = match split_at_line(text, "New task:\n") {
        Some((before, task)) => (before, Some(task)),
        None => (text, None),
    };
    let failed = split_at_line(text, "Error:\n").is_some_and(|(before, after)| {
        calls_wait
            || after.contains(RETRY_ADVICE)
            || before.lines().next_back().is_some_and(|line| line.starts_with("Call id: "))
            || (follows_assistant && before.is_empty())
    });
    if failed {
        return Some(Step { text, failed, new_task });
    }
    let text = text.strip_prefix("Observation:\n").filter(|_| calls_wait)?;
    Some(Step { text, failed, new_task })
}

/// The text before and after the first whole line that equals `line`.
fn split_at_line<'a>(text: &'a str, line: &str) -> Option<(&'a str, &'a str)> {
    text.match_indices(line).find_map(|(start, _)| {
        let (before, rest) = text.split_at_checked(start)?;
        let before = if before.is_empty() { before } else { before.strip_suffix('\n')? };
        Some((before, rest.strip_prefix(line)?))
    })
}

/// Respells Python's `repr` of JSON-like data. What is not such data fails to parse afterwards.
/// `py_literal` is no substitute: its time doubles with each level of nesting, and a model writes this text.
fn python_to_json(literal: &str) -> Option<String> {
    let mut json = String::with_capacity(literal.len());
    let keywords =
        |bare: &str| bare.replace("True", "true").replace("False", "false").replace("None", "null");
    let mut rest = literal;
    while let Some(start) = rest.find(['\'', '"']) {
        let (bare, quoted) = rest.split_at_checked(start)?;
        json.push_str(&keywords(bare));
        let mut chars = quoted.chars();
        json.push_str(&Value::String(python_string(&mut chars)?).to_string());
        rest = chars.as_str();
    }
    json.push_str(&keywords(rest));
    Some(json)
}

fn python_string(chars: &mut std::str::Chars) -> Option<String> {
    let quote = chars.next()?;
    let mut text = String::new();
    loop {
        text.push(match chars.next()? {
            c if c == quote => return Some(text),
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code_point(chars, 2)?,
                'u' => code_point(chars, 4)?,
                'U' => code_point(chars, 8)?,
                other => other,
            },
            c => c,
        });
    }
}

fn code_point(chars: &mut std::str::Chars, digits: usize) -> Option<char> {
    char::from_u32(u32::from_str_radix(&String::from_iter(chars.take(digits)), 16).ok()?)
}
