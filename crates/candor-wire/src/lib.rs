//! Internal to Candor: the model APIs' messages as types. No stable API.
//!
//! This crate does no I/O and holds no policy. It writes requests ([`encode`]) and reads replies
//! ([`decode`], [`decode_error`]) for Anthropic Messages, OpenAI Chat Completions and OpenAI Responses.

mod api;
mod decode;
mod encode;
mod error;
mod json;
mod message;
mod price;

pub use api::Api;
pub use decode::{Decoded, Malformed, Tokens, Unusable, decode};
pub use encode::{Request, encode};
pub use error::{ApiError, decode_error};
pub use message::{Arguments, Message, Reply, ToolCall, ToolDefinition, ToolResult};
pub use price::{Price, price};
