//! Puts a notice before an answer. It joins the text that is there, rather than adding a block or an
//! event, so ids, indexes and sequence numbers stay valid and a client that reads one block still sees it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::sse::{self, Data};
use crate::json::Fields;
use crate::{Api, Malformed};

pub(super) fn add_to_whole(api: Api, mut reply: Value, prefix: &str) -> Vec<u8> {
    match api {
        Api::Anthropic => prepend_to_parts(&mut reply, prefix),
        Api::ChatCompletions => reply.pointer_mut("/choices/0/message").and_then(|message| {
            prepend(message, "content", prefix).or_else(|| prepend_to_parts(message, prefix))
        }),
        Api::Responses => prepend_to_response(&mut reply, prefix),
    };
    reply.to_string().into_bytes()
}

/// Events that need no change keep their bytes.
pub(super) fn add_to_stream(
    api: Api,
    stream: &[u8],
    whole: &Value,
    prefix: &str,
) -> Result<Vec<u8>, Malformed> {
    let answer = answer_position(whole).and_then(|position| whole.field("output")?.get(position));
    let answer_id = answer.and_then(|item| item.text("id"));
    let mut body = String::with_capacity(stream.len() + prefix.len());
    // Responses repeats the text in several kinds of event, and the first of each kind needs the notice.
    let mut done = BTreeSet::new();
    for event in &sse::events(stream)? {
        let kind = if api == Api::Responses { event.kind() } else { "" };
        let changed = match &event.data {
            Data::Json(data) if !done.contains(kind) => {
                let mut data = data.clone();
                let prepended = match api {
                    Api::Anthropic => anthropic_event(&mut data, prefix),
                    Api::ChatCompletions => chat_chunk(&mut data, prefix),
                    Api::Responses => responses_event(kind, &mut data, answer_id, prefix),
                };
                prepended.map(|()| data)
            }
            _ => None,
        };
        match changed {
            Some(data) => {
                // Every annotation moves, not only the first.
                if kind != ANNOTATION_ADDED {
                    done.insert(kind.to_owned());
                }
                body.push_str(&event.rewritten(&data));
            }
            None => body.push_str(event.raw),
        }
    }
    Ok(body.into_bytes())
}

const ANNOTATION_ADDED: &str = "response.output_text.annotation.added";

fn anthropic_event(event: &mut Value, prefix: &str) -> Option<()> {
    let holder = ["delta", "content_block"].into_iter().find(|name| event.field(name).is_some())?;
    prepend(event.get_mut(holder)?, "text", prefix)
}

fn chat_chunk(chunk: &mut Value, prefix: &str) -> Option<()> {
    prepend(chunk.pointer_mut("/choices/0/delta")?, "content", prefix)
}

fn responses_event(kind: &str, event: &mut Value, answer_id: Option<&str>, prefix: &str) -> Option<()> {
    let item_id = event.text("item_id").or_else(|| event.field("item")?.text("id"));
    if item_id.zip(answer_id).is_some_and(|(item, answer)| item != answer) {
        return None;
    }
    match kind {
        "response.output_text.delta" => prepend(event, "delta", prefix),
        "response.output_text.done" => prepend(event, "text", prefix),
        "response.content_part.done" => prepend_to_part(event.get_mut("part")?, prefix),
        "response.output_item.done" => prepend_to_parts(event.get_mut("item")?, prefix),
        "response.completed" => prepend_to_response(event.get_mut("response")?, prefix),
        ANNOTATION_ADDED if event.count("content_index") == Some(0) => {
            event.get_mut("annotation").map(|annotation| shift(annotation, prefix))
        }
        _ => None,
    }
}

/// The first message that is not the model's commentary on its work, or else the first.
fn answer_position(response: &Value) -> Option<usize> {
    let items = response.field("output")?.as_array()?.iter().enumerate();
    let messages = items.filter(|(_, item)| item.text("type") == Some("message"));
    messages.min_by_key(|(_, item)| item.text("phase") == Some("commentary")).map(|(position, _)| position)
}

fn prepend_to_response(response: &mut Value, prefix: &str) -> Option<()> {
    let position = answer_position(response)?;
    prepend_to_parts(response.get_mut("output")?.get_mut(position)?, prefix)
}

fn prepend_to_parts(message: &mut Value, prefix: &str) -> Option<()> {
    message.get_mut("content")?.as_array_mut()?.iter_mut().find_map(|part| prepend_to_part(part, prefix))
}

fn prepend_to_part(part: &mut Value, prefix: &str) -> Option<()> {
    matches!(part.text("type")?, "text" | "output_text").then(|| prepend(part, "text", prefix))?
}

/// `None`, and no change, unless the field holds text.
fn prepend(holder: &mut Value, name: &str, prefix: &str) -> Option<()> {
    match holder.get_mut(name)? {
        Value::String(text) if !text.is_empty() => text.insert_str(0, prefix),
        _ => return None,
    }
    let annotations = holder.get_mut("annotations").and_then(Value::as_array_mut);
    annotations.into_iter().flatten().for_each(|annotation| shift(annotation, prefix));
    Some(())
}

/// OpenAI's citations point into the text, by character.
fn shift(annotation: &mut Value, prefix: &str) {
    let distance = prefix.chars().count() as u64;
    for path in ["/start_index", "/end_index", "/url_citation/start_index", "/url_citation/end_index"] {
        if let Some(position) = annotation.pointer_mut(path)
            && let Some(index) = position.as_u64()
        {
            *position = index.saturating_add(distance).into();
        }
    }
}
