//! What our tool side writes at the head of each result, so that the model side need not guess.
//!
//! It holds no quote or line break, and so survives however a framework wraps and escapes it.

use std::fmt;

use candor_core::failure::Diagnosis;
use serde::de::{DeserializeOwned, IntoDeserializer};

const OPENING: &str = "[candor:";
/// Room for a framework's own words. Further on, it is a tool's data that quotes a marker.
const LATEST_START: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub enum Marker {
    Succeeded,
    Failed { diagnosis: Diagnosis, attempts: u32, run: Option<String> },
}

impl Marker {
    pub fn find(text: &str) -> Option<Self> {
        let (marker, _) = split(text)?;
        if marker == "ok" {
            return Some(Self::Succeeded);
        }
        let fields = marker.strip_prefix("failed ")?;
        let field =
            |name: &str| fields.split(' ').find_map(|field| field.strip_prefix(name)?.strip_prefix('='));
        let diagnosis = Diagnosis {
            class: named(field("class")?)?,
            cause: named(field("cause")?)?,
            status: field("status").map(str::parse).transpose().ok()?,
            retry_at: None,
        };
        let is_id = |run: &&str| run.len() <= 36 && run.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        let run = field("run").filter(is_id).map(str::to_owned);
        Some(Self::Failed { diagnosis, attempts: field("attempts")?.parse::<u8>().ok()?.into(), run })
    }
}

/// The text that follows the marker.
pub fn after(text: &str) -> &str {
    split(text).map_or(text, |(_, rest)| rest)
}

fn split(text: &str) -> Option<(&str, &str)> {
    let start = text.get(..text.floor_char_boundary(LATEST_START))?.find(OPENING)?;
    text.get(start + OPENING.len()..)?.split_once(']')
}

fn named<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(name)).ok()
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Failed { diagnosis, attempts, run } = self else { return write!(f, "{OPENING}ok]") };
        write!(f, "{OPENING}failed class={} cause=", diagnosis.class)?;
        serde::Serialize::serialize(&diagnosis.cause, &mut *f)?;
        diagnosis.status.iter().try_for_each(|status| write!(f, " status={status}"))?;
        run.iter().try_for_each(|run| write!(f, " run={run}"))?;
        write!(f, " attempts={attempts}]")
    }
}

#[cfg(test)]
mod tests {
    use candor::{Effect, Fault};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_marker_survives_wrapping_but_not_inside_data() {
        let diagnosis = Fault::http(503, "").classify(Effect::Write, 0).diagnosis();
        let failed = Marker::Failed { diagnosis, attempts: 1, run: Some("019b-7f".to_owned()) };
        let wrapped =
            json!({"error": json!({"type": "text", "text": format!("{failed} Sorry.")}).to_string()});
        assert_eq!(Marker::find(&wrapped.to_string()), Some(failed.clone()));
        assert_eq!(Marker::find(&format!("{} {failed}", Marker::Succeeded)), Some(Marker::Succeeded));
        assert_eq!(Marker::find(&format!("{}{failed}", "é".repeat(200))), None);
    }
}
