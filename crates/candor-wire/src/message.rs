//! A model's reply, and the tools that it calls. Journals store these types, so their serialised form is fixed.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// `serde_json` reads 128 levels. Half is left for the journal event that wraps a reply.
pub(crate) const MAX_NESTING: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolDefinition {
    pub name: String,
    pub description: String,
    /// A JSON Schema for the arguments.
    pub parameters: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Arguments,
}

/// What the model passed. One broken call does not spoil the rest of its reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arguments {
    /// Valid JSON, not yet checked against the tool's schema.
    Json(Value),
    /// The text as the model wrote it.
    Malformed(String),
}

impl Arguments {
    /// Reads arguments sent as text. Servers spell "no arguments" as an empty string.
    pub fn parse(text: &str) -> Self {
        if text.trim().is_empty() {
            return Self::none();
        }
        match serde_json::from_str(text) {
            Ok(value) if nesting(&value) <= MAX_NESTING => Self::Json(value),
            _ => Self::Malformed(text.to_owned()),
        }
    }

    pub(crate) fn none() -> Self {
        Self::Json(Value::Object(serde_json::Map::new()))
    }
}

pub(crate) fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

/// A finished assistant turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    /// The turn as received. It goes back untouched, because providers verify thinking blocks and
    /// reasoning items. If null, the turn is built from `text` and `tool_calls`.
    pub native: Value,
}

impl Reply {
    /// A reply that no provider sent.
    pub fn new(text: impl Into<String>, tool_calls: Vec<ToolCall>) -> Self {
        Self { text: text.into(), tool_calls, native: Value::Null }
    }
}
