//! Request bodies. No sampling setting is sent: current models reject them.

use serde_json::{Value, json};

use crate::{Api, Arguments, Message, Reply, ToolDefinition};

const SCHEMA_NAME: &str = "reply";

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Request<'a> {
    pub model: &'a str,
    /// Left out if empty.
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolDefinition],
    pub max_tokens: u32,
    /// The form of the reply's text. It is sent as it is, so it must keep to what providers enforce:
    /// every object requires all its properties and allows no others, and nothing has bounds.
    pub schema: Option<&'a Value>,
    /// False for llama.cpp, Ollama, vLLM and the like.
    pub official_host: bool,
}

/// The JSON body of a request for one reply, not streamed.
pub fn encode(api: Api, request: &Request) -> Vec<u8> {
    let fields = match api {
        Api::Anthropic => anthropic(request),
        Api::ChatCompletions => chat(request),
        Api::Responses => responses(request),
    };
    let present = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
    Value::from_iter(present).to_string().into_bytes()
}

type Fields = Vec<(&'static str, Option<Value>)>;

impl Request<'_> {
    fn system(&self) -> Option<Value> {
        (!self.system.is_empty()).then(|| self.system.into())
    }

    /// `None` if there are no tools, since OpenAI rejects an empty list.
    fn tools(&self, define: fn(&ToolDefinition) -> Value) -> Option<Value> {
        (!self.tools.is_empty()).then(|| self.tools.iter().map(define).collect())
    }

    /// Compatible servers parse earlier arguments to fill their chat template, and fail the whole request
    /// over broken ones. Such a turn is rebuilt, so that the model can still be told of its mistake.
    fn can_resend(&self, reply: &Reply) -> bool {
        let intact = || reply.tool_calls.iter().all(|call| matches!(call.arguments, Arguments::Json(_)));
        !reply.native.is_null() && (self.official_host || intact())
    }
}

fn rebuilt(arguments: &Arguments) -> Value {
    match arguments {
        Arguments::Json(object @ Value::Object(_)) => object.clone(),
        Arguments::Json(_) | Arguments::Malformed(_) => json!({}),
    }
}

fn anthropic(request: &Request) -> Fields {
    let messages = request.messages.iter().map(|message| match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(reply) if request.can_resend(reply) => {
            json!({"role": "assistant", "content": reply.native})
        }
        Message::Assistant(reply) => {
            let text = (!reply.text.is_empty()).then(|| json!({"type": "text", "text": reply.text}));
            let calls = reply.tool_calls.iter().map(|call| {
                json!({"type": "tool_use", "id": call.id, "name": call.name, "input": rebuilt(&call.arguments)})
            });
            json!({"role": "assistant", "content": Value::from_iter(text.into_iter().chain(calls))})
        }
        Message::ToolResults(results) => {
            let blocks = results.iter().map(|result| {
                json!({
                    "type": "tool_result",
                    "tool_use_id": result.call_id,
                    "content": result.text,
                    "is_error": result.is_error,
                })
            });
            json!({"role": "user", "content": Value::from_iter(blocks)})
        }
    });
    let tools = request.tools(
        |tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}),
    );
    let format = request.schema.map(|schema| json!({"format": {"type": "json_schema", "schema": schema}}));
    vec![
        ("model", Some(request.model.into())),
        ("max_tokens", Some(request.max_tokens.into())),
        ("system", request.system()),
        ("messages", Some(messages.collect())),
        ("tools", tools),
        ("output_config", format),
    ]
}

fn chat(request: &Request) -> Fields {
    let mut messages =
        Vec::from_iter(request.system().map(|text| json!({"role": "system", "content": text})));
    for message in request.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) if request.can_resend(reply) => messages.push(reply.native.clone()),
            Message::Assistant(reply) => messages.push(chat_turn(reply)),
            Message::ToolResults(results) => messages.extend(results.iter().map(
                |result| json!({"role": "tool", "tool_call_id": result.call_id, "content": result.text}),
            )),
        }
    }
    let tools = request.tools(|tool| {
        let function =
            json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
        json!({"type": "function", "function": function})
    });
    let format = request.schema.map(|schema| {
        json!({"type": "json_schema", "json_schema": {"name": SCHEMA_NAME, "strict": true, "schema": schema}})
    });
    // OpenAI's reasoning models reject `max_tokens`, and Ollama reads nothing else.
    let cap = if request.official_host { "max_completion_tokens" } else { "max_tokens" };
    vec![
        ("model", Some(request.model.into())),
        (cap, Some(request.max_tokens.into())),
        ("messages", Some(messages.into())),
        ("tools", tools),
        ("response_format", format),
    ]
}

fn chat_turn(reply: &Reply) -> Value {
    if reply.tool_calls.is_empty() {
        return json!({"role": "assistant", "content": reply.text});
    }
    let calls = reply.tool_calls.iter().map(|call| {
        let function = json!({"name": call.name, "arguments": rebuilt(&call.arguments).to_string()});
        json!({"id": call.id, "type": "function", "function": function})
    });
    json!({"role": "assistant", "content": reply.text, "tool_calls": Value::from_iter(calls)})
}

fn responses(request: &Request) -> Fields {
    let mut input = Vec::new();
    for message in request.messages {
        match message {
            Message::User(text) => input.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => match &reply.native {
                Value::Array(items) if request.can_resend(reply) => input.extend_from_slice(items),
                _ => input.extend(responses_turn(reply)),
            },
            Message::ToolResults(results) => input.extend(results.iter().map(
                |result| json!({"type": "function_call_output", "call_id": result.call_id, "output": result.text}),
            )),
        }
    }
    // Strict mode would make every optional argument compulsory.
    let tools = request.tools(|tool| {
        json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "strict": false,
        })
    });
    let format = request.schema.map(
        |schema| json!({"format": {"type": "json_schema", "name": SCHEMA_NAME, "strict": true, "schema": schema}}),
    );
    vec![
        ("model", Some(request.model.into())),
        ("max_output_tokens", Some(request.max_tokens.into())),
        ("instructions", request.system()),
        ("input", Some(input.into())),
        ("tools", tools),
        ("text", format),
        // By default OpenAI keeps the conversation. Unkept, reasoning has to travel with it.
        ("store", Some(false.into())),
        ("include", request.official_host.then(|| json!(["reasoning.encrypted_content"]))),
    ]
}

fn responses_turn(reply: &Reply) -> impl Iterator<Item = Value> {
    let text = (!reply.text.is_empty()).then(|| json!({"role": "assistant", "content": reply.text}));
    let calls = reply.tool_calls.iter().map(|call| {
        let arguments = rebuilt(&call.arguments).to_string();
        json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
    });
    text.into_iter().chain(calls)
}
