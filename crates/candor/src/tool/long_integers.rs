//! An integer beyond 64 bits, such as a SIM card's number, would be rounded when it is parsed.

use serde_json::Value;

/// The digits of the shortest integer that may not fit.
const LONG: usize = 19;

/// A valid JSON text with each such integer as a string, or `None` if it has none.
pub(super) fn kept_as_text(json: &[u8]) -> Option<Value> {
    json.split(|byte| !byte.is_ascii_digit()).find(|digits| digits.len() >= LONG)?;
    let mut rest = str::from_utf8(json).ok()?.trim_start_matches('\u{feff}');
    let mut quoted = String::with_capacity(rest.len());
    while let Some(start) = rest.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        let (before, from) = rest.split_at(start);
        let (token, after) = from.split_at(token_length(from)?);
        let is_integer = token.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        let is_long = is_integer && token.parse::<i64>().is_err() && token.parse::<u64>().is_err();
        let quote = if is_long { "\"" } else { "" };
        quoted.extend([before, quote, token, quote]);
        rest = after;
    }
    serde_json::from_str(&(quoted + rest)).ok()
}

fn token_length(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_integer_that_would_be_rounded_becomes_text() {
        let json =
            br#"{"a\" 99999999999999999999": [89014103211118510720, 18446744073709551615, -1.5e3, true]}"#;
        let kept = serde_json::json!({"a\" 99999999999999999999": ["89014103211118510720", u64::MAX, -1500.0, true]});
        assert_eq!((super::kept_as_text(json), super::kept_as_text(b"[1]")), (Some(kept), None));
    }
}
