use serde::{Deserialize, Serialize};

const ANTHROPIC_VERSION: &str = "2026-10-21";

/// A model API's dialect, whoever serves it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Anthropic,
    ChatCompletions,
    Responses,
}

impl Api {
    /// What to append to the base address. OpenAI's base ends in `/v1`; Anthropic's does not.
    pub fn path(self) -> &'static str {
        match self {
            Self::Anthropic => "/v1/messages",
            Self::ChatCompletions => "/chat/completions",
            Self::Responses => "/responses",
        }
    }

    /// The credential and version headers. Compatible servers are written against the official
    /// SDKs, so every host gets what those send.
    pub fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let credential = key.map(|key| ("authorization", format!("Bearer {key}")));
        let version = (self == Self::Anthropic).then(|| ("anthropic-version", ANTHROPIC_VERSION.to_owned()));
        credential.into_iter().chain(version).collect()
    }
}
