//! Server-sent events, each kept with its own text so that a stream can be passed on as it came.

use serde_json::Value;

use crate::Malformed;
use crate::decode::parse;
use crate::json::Fields;

pub(super) struct Event<'a> {
    /// Every line of the event, with the blank one that ends it.
    pub raw: &'a str,
    name: Option<&'a str>,
    pub data: Data,
}

pub(super) enum Data {
    /// A comment or keep-alive.
    Nothing,
    /// OpenAI's `[DONE]`.
    Done,
    Json(Value),
}

pub(super) fn events(body: &[u8]) -> Result<Vec<Event<'_>>, Malformed> {
    let mut rest = std::str::from_utf8(body).map_err(|_| Malformed::new("it is not UTF-8"))?;
    let mut events = Vec::new();
    while !rest.is_empty() {
        let start = rest;
        let (mut name, mut data) = (None, Vec::new());
        while let Some(line) = take_line(&mut rest).filter(|line| !line.is_empty()) {
            match line.split_once(':') {
                Some(("event", value)) => name = Some(value.trim()),
                Some(("data", value)) => data.push(value),
                _ => {}
            }
        }
        let data = match data.join("\n").trim() {
            "" => Data::Nothing,
            "[DONE]" => Data::Done,
            json => Data::Json(parse(json.as_bytes())?),
        };
        events.push(Event { raw: start.get(..start.len() - rest.len()).unwrap_or(start), name, data });
    }
    Ok(events)
}

/// Lines end in LF, CRLF or CR.
fn take_line<'a>(rest: &mut &'a str) -> Option<&'a str> {
    if rest.is_empty() {
        return None;
    }
    let (line, ending) = rest.split_at_checked(rest.find(['\r', '\n']).unwrap_or(rest.len()))?;
    let after_cr = ending.strip_prefix('\r').unwrap_or(ending);
    *rest = after_cr.strip_prefix('\n').unwrap_or(after_cr);
    Some(line)
}

impl Event<'_> {
    pub(super) fn kind(&self) -> &str {
        let own = match &self.data {
            Data::Json(data) => data.text("type"),
            Data::Nothing | Data::Done => None,
        };
        own.or(self.name).unwrap_or("")
    }

    pub(super) fn is_error(&self) -> bool {
        self.name == Some("error")
            || self.kind() == "error"
            || matches!(&self.data, Data::Json(data) if data.field("error").is_some())
    }

    /// The event's text with other data, and every other line kept.
    pub(super) fn rewritten(&self, data: &Value) -> String {
        let (mut rest, mut text) = (self.raw, String::new());
        while let Some(line) = take_line(&mut rest) {
            if !line.is_empty() && !line.starts_with("data:") {
                text.extend([line, "\n"]);
            }
        }
        format!("{text}data: {data}\n\n")
    }
}
