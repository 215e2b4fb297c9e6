//! Internal to Candor: the model APIs' messages as types. No stable API.
//!
//! This crate does no I/O and holds no policy. For Anthropic Messages, OpenAI Chat Completions and
//! OpenAI Responses, it serves three callers:
//!
//! - a client, which writes requests ([`encode`]) and reads replies ([`decode`], [`decode_error`]);
//! - an auditor, who reads what another agent sent ([`conversation`]);
//! - a gateway, which holds a reply back ([`Buffered`]) or refuses it ([`encode_error`]).

mod api;
mod buffered;
mod call;
pub mod conversation;
mod decode;
mod encode;
mod error;
mod json;
mod message;
mod price;

pub use api::Api;
pub use buffered::Buffered;
pub use decode::{Decoded, Malformed, Tokens, Unusable, decode};
pub use encode::{Request, encode};
pub use error::{ApiError, decode_error, encode_error};
pub use message::{Arguments, Message, Reply, ToolCall, ToolDefinition, ToolResult};
pub use price::{Price, price};
