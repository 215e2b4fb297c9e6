//! One MCP tool, and what its results mean.

use std::sync::Arc;

use async_trait::async_trait;
use candor_core::failure::{Cause, Effect, Fault};
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Value, json};

use super::session::Session;
use crate::tool::{Attempt, Schema, Tool, ToolSpec};

pub(super) struct McpTool {
    pub spec: ToolSpec,
    pub server: String,
    pub remote_name: String,
    pub returns: Option<Schema>,
    pub errors_are_about_arguments: bool,
    pub session: Arc<Session>,
}

#[async_trait]
impl Tool for McpTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn describe(&self, arguments: &Value) -> String {
        format!("{} {arguments} on the MCP server {}", self.remote_name, self.server)
    }

    async fn attempt(&self, arguments: &Value, _: &Attempt<'_>) -> Result<Value, Fault> {
        let mut request = CallToolRequestParams::new(self.remote_name.clone());
        request.arguments = arguments.as_object().cloned();
        match self.session.call(request).await? {
            CallToolResponse::Complete(result) if result.is_error == Some(true) => {
                Err(self.reported(&result))
            }
            CallToolResponse::Complete(result) => self.evidence(result),
            CallToolResponse::InputRequired(_) => {
                Err(Fault::new(Cause::Reported, "the tool asks a person for more input, and nobody is there"))
            }
            _ => Err(Fault::new(Cause::Unreadable, "the tool began a task instead of giving a result")),
        }
    }
}

impl McpTool {
    /// `isError` covers both a bad value and a failed service. Taking the second for the first would show
    /// its text to the model, and let a success about another subject clear it.
    fn reported(&self, result: &CallToolResult) -> Fault {
        let texts: Vec<&str> = result.content.iter().filter_map(text_of).collect();
        let text = match &result.structured_content {
            Some(data) if texts.is_empty() => data.to_string(),
            _ => texts.join("\n"),
        };
        let about_arguments = self.errors_are_about_arguments
            || self.spec.effect == Effect::Read && is_input_validation(&text, &self.remote_name);
        Fault::new(if about_arguments { Cause::BadArguments } else { Cause::Reported }, text)
    }

    fn evidence(&self, result: CallToolResult) -> Result<Value, Fault> {
        let broken =
            |why: &str| Fault::new(Cause::Unreadable, format!("the result breaks `outputSchema`: {why}"));
        match (result.structured_content, &self.returns) {
            (Some(data), Some(schema)) => schema.validate(&data).map(|()| data).map_err(|why| broken(&why)),
            (None, Some(_)) => Err(broken("it has no `structuredContent`")),
            (Some(data), None) => Ok(data),
            (None, None) => Ok(match result.content.as_slice() {
                [only] => value_of(only),
                blocks => blocks.iter().map(value_of).collect(),
            }),
        }
    }
}

/// How the official SDKs open an error that they raise themselves, before the tool runs.
fn is_input_validation(text: &str, tool: &str) -> bool {
    let text = text.strip_prefix("MCP error -32602: ").unwrap_or(text);
    let python =
        text.strip_prefix(&format!("Error executing tool {tool}: ")).and_then(|rest| rest.lines().next());
    text.starts_with("Input validation error")
        || python.is_some_and(|line| line.contains(" validation error") && line.ends_with("Arguments"))
}

fn text_of(block: &ContentBlock) -> Option<&str> {
    match block {
        ContentBlock::Text(text) => Some(&text.text),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => Some(text),
            _ => None,
        },
        _ => None,
    }
}

fn value_of(block: &ContentBlock) -> Value {
    match (text_of(block), block) {
        // Data is read as data, so that its figures keep their labels. "007" stays text.
        (Some(text), _) if text.trim_start().starts_with(['{', '[']) => {
            serde_json::from_str(text).unwrap_or_else(|_| text.into())
        }
        (Some(text), _) => text.into(),
        (None, ContentBlock::ResourceLink(link)) => json!(link),
        (None, _) => "[Content that is not text was left out.]".into(),
    }
}
