//! What a framework's text for a failed call gives away. Text that gives nothing away is a reported
//! error, which on a write means that nobody knows whether it was applied.

use std::sync::LazyLock;

use candor::http::StatusCode;
use candor::{Cause, Fault};
use regex::Regex;

/// How LangChain and openai-agents say that they never ran the tool.
const REJECTED_ARGUMENTS: [&str; 2] =
    ["Error invoking tool", "An error occurred while parsing tool arguments"];
/// A status stands near the start; further on is the service's own body.
const HEAD_BYTES: usize = 400;

static STATUS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?i-u)(\b(?:http|http error|status|status[ _]?code|error code)[\\"':= ]+)?\b([345][0-9][0-9])\b"#,
    )
    .ok()
});

pub fn fault(text: &str) -> Fault {
    let head = text.get(..text.floor_char_boundary(HEAD_BYTES)).unwrap_or(text).trim_start();
    let pydantic = head.strip_prefix("{\"error\":").unwrap_or(head);
    let after_count = head.trim_start_matches(|c: char| c.is_ascii_digit());
    if REJECTED_ARGUMENTS.iter().any(|opening| head.starts_with(opening))
        || after_count.starts_with(" validation error")
        || pydantic.starts_with("[{\"type\":") && pydantic.contains("\"loc\":[")
    {
        return Fault::new(Cause::BadArguments, text);
    }
    if pydantic.trim_start_matches('"').starts_with("Unknown tool name")
        || head.contains(" is not a valid tool, try one of")
    {
        return Fault::new(Cause::UnknownTool, text);
    }
    match status(head) {
        Some(status) => Fault::http(status, "").map_detail(|_| text.to_owned()),
        None => Fault::new(Cause::Reported, text),
    }
}

/// A number is a status if it is called one, or has its reason phrase: "invoice 404 timed out" has none.
fn status(text: &str) -> Option<u16> {
    STATUS.as_ref()?.captures_iter(text).find_map(|found| {
        let digits = found.get(2)?;
        let status = StatusCode::from_bytes(digits.as_str().as_bytes()).ok()?;
        let rest = text.get(digits.end()..)?.trim_start_matches([' ', ':']);
        let is_explained = status.canonical_reason().is_some_and(|reason| rest.starts_with(reason));
        (found.get(1).is_some() || is_explained || rest.starts_with("Client Error"))
            .then_some(status.as_u16())
    })
}

#[cfg(test)]
mod tests {
    use candor::{Class, Effect};

    #[test]
    fn a_failed_write_is_ambiguous_unless_its_text_shows_that_it_was_turned_away() {
        for (text, class, status) in [
            ("Error: Client error '401 Unauthorized' for url 'http://x'", Class::Permanent, Some(401)),
            ("Error: HTTP Error 422: Unprocessable", Class::Arguments, Some(422)),
            (r#"{"error": "{\"status\": 403}"}"#, Class::Permanent, Some(403)),
            ("Error: Request failed with status code 503", Class::Ambiguous, Some(503)),
            ("Error: paying invoice 404 timed out at http://127.0.0.1:443", Class::Ambiguous, None),
            ("1 validation error: […] Fix the errors and try again.", Class::Arguments, None),
            (r#"{"error":[{"type":"missing","loc":["invoice"]}]}"#, Class::Arguments, None),
            (r#"{"error":"Unknown tool name: 'pay'."}"#, Class::Arguments, None),
            ("timed out. Fix the errors and try again.", Class::Ambiguous, None),
        ] {
            let failure = super::fault(text).classify(Effect::Write, 0);
            assert_eq!((failure.class(), failure.status()), (class, status), "{text}");
        }
    }
}
