//! Another agent's conversation, in any of the three APIs' forms, as one list of turns.
//!
//! ```
//! use candor_wire::conversation::{Content, Conversation};
//!
//! let request = serde_json::json!({"messages": [
//!     {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "get_invoices"}}]},
//!     {"role": "tool", "tool_call_id": "a", "content": "Error: 401"},
//! ]});
//! let conversation = Conversation::read(&request, |_| false)?;
//! let Content::Result(result) = &conversation.turns()[1].content else { unreachable!() };
//! assert!(result.failed);
//! assert_eq!(conversation.call_of(result).unwrap().name, "get_invoices");
//! # Ok::<(), candor_wire::conversation::Unreadable>(())
//! ```

mod failure;
mod join;
mod reader;
mod smolagents;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::Fields;
use crate::{Malformed, Reply, ToolCall};
use reader::Reader;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    turns: Vec<Turn>,
    has_unseen_parts: bool,
    has_unread_parts: bool,
}

/// One thing said or done. A message may hold several.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The index in its request's `messages` or `input`. `None` for top-level instructions and for a
    /// reply added by [`Conversation::push_reply`].
    pub message: Option<usize>,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Instructions(String),
    User(String),
    Assistant(String),
    Call(ToolCall),
    Result(CallResult),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CallResult {
    /// The index of its call among the turns. `None` if the call is not there, as in a trimmed history.
    pub call: Option<usize>,
    pub text: String,
    pub failed: bool,
}

/// Names the message at fault, counting from 0, and never quotes it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{} could not be read: {cause}", .message.map_or("the conversation".to_owned(), |index| format!("message {index}")))]
pub struct Unreadable {
    pub message: Option<usize>,
    pub cause: String,
}

impl Conversation {
    /// Reads a request body or stored record that has `messages` or `input`, or a bare list of messages.
    ///
    /// `also_failed` sees the text of each tool result that is not already known to be a failure.
    pub fn read(request: &Value, also_failed: impl Fn(&str) -> bool) -> Result<Self, Unreadable> {
        Self::default().continued(request, also_failed)
    }

    /// Adds a request that carries on from this conversation, as with `previous_response_id`. Its
    /// results are joined to the calls made here.
    pub fn continued(self, request: &Value, also_failed: impl Fn(&str) -> bool) -> Result<Self, Unreadable> {
        let at = |message| move |Malformed(cause)| Unreadable { message, cause };
        let mut reader = Reader::new(self, &also_failed);
        reader.preamble(request).map_err(at(None))?;
        if let Some(text) = request.text("input").filter(|_| request.field("messages").is_none()) {
            reader.lone_question(text);
            return Ok(reader.finish());
        }
        for (index, message) in messages(request).map_err(at(None))?.iter().enumerate() {
            reader.message(index, message).map_err(at(Some(index)))?;
        }
        Ok(reader.finish())
    }

    /// Adds the model's reply, which a request that names it by id will not repeat.
    pub fn push_reply(&mut self, reply: &Reply) {
        let text = (!reply.text.is_empty()).then(|| Content::Assistant(reply.text.clone()));
        let calls = reply.tool_calls.iter().cloned().map(Content::Call);
        self.turns.extend(text.into_iter().chain(calls).map(|content| Turn { message: None, content }));
    }

    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    pub fn call_of(&self, result: &CallResult) -> Option<&ToolCall> {
        match &self.turns.get(result.call?)?.content {
            Content::Call(call) => Some(call),
            _ => None,
        }
    }

    /// Whether the model also reads history that only the provider can: a stored `conversation` or
    /// `prompt`, an `item_reference` or a `compaction` item. `previous_response_id` is left to the caller,
    /// who may have recorded that reply.
    pub fn has_unseen_parts(&self) -> bool {
        self.has_unseen_parts
    }

    /// Whether the model was shown something that is not text here: an image, a sound, a file, or the
    /// results of a search that the provider ran.
    pub fn has_unread_parts(&self) -> bool {
        self.has_unread_parts
    }
}

/// Whether a part of a reply comes from a tool that the provider ran, or quotes a source that it holds.
pub fn is_providers_evidence(part: &Value) -> bool {
    let is_its_call = |kind: &str| kind.ends_with("_call") && part.field("call_id").is_none();
    part.text("type").is_some_and(|kind| is_its_call(kind) || kind.ends_with("_tool_result"))
        || part.field("citations").is_some()
}

fn messages(request: &Value) -> Result<&[Value], Malformed> {
    let has = |name| request.field(name).is_some();
    match request {
        Value::Array(messages) => Ok(messages),
        _ if !has("messages") && ["input", "previous_response_id"].into_iter().any(has) => {
            request.optional_list("input")
        }
        _ if !has("messages") && reader::names_stored_history(request) => Ok(&[]),
        _ => request.required_list("messages"),
    }
}
