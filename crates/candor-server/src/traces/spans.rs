//! A journal as spans, by OpenTelemetry's GenAI conventions of release 1.41. No payload goes into them.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use candor::journal::{Entry, Event};
use candor::runs::RunSummary;
use candor::{Cause, MODEL, Outcome, Usage};
use opentelemetry::trace::{self, SpanContext, SpanId, SpanKind, Status, TraceFlags, TraceId, TraceState};
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_sdk::trace::SpanData;
use sha2::{Digest, Sha256};

/// The spans since the run last stopped for a person, or else since its start. None if it is unfinished.
pub(super) fn of(run: &RunSummary, entries: &[Entry], model: Option<&str>) -> Vec<SpanData> {
    let stretch = entries.split_inclusive(|entry| matches!(entry.event, Event::Finished { .. })).next_back();
    let Some(stretch @ [first, .., last @ Entry { event: Event::Finished { outcome, .. }, .. }]) = stretch
    else {
        return Vec::new();
    };
    let mut root = span(run, first, SpanId::INVALID, "invoke_agent", &run.agent);
    root.attributes.extend([
        KeyValue::new("gen_ai.agent.name", run.agent.clone()),
        KeyValue::new("candor.run.id", run.id.clone()),
        KeyValue::new("candor.outcome", outcome.as_str()),
    ]);
    root.attributes.extend(model.into_iter().flat_map(describe_model));
    root.end_time = time(last);
    if matches!(outcome, Outcome::Refused | Outcome::NeedsHuman) {
        fail(&mut root, outcome.to_string());
    }

    let mut calls: BTreeMap<u32, Vec<&Entry>> = BTreeMap::new();
    for entry in stretch {
        if let Event::Call { call, .. }
        | Event::Attempt { call, .. }
        | Event::Retry { call, .. }
        | Event::Succeeded { call, .. }
        | Event::Failed { call, .. } = entry.event
        {
            calls.entry(call).or_default().push(entry);
        }
    }
    let parent = root.span_context.span_id();
    calls.values().filter_map(|entries| call(run, parent, entries, model)).chain([root]).collect()
}

fn call(run: &RunSummary, parent: SpanId, entries: &[&Entry], model: Option<&str>) -> Option<SpanData> {
    let (first, last) = (entries.first()?, entries.last()?);
    let (tool, attempts, failure) = match &last.event {
        Event::Succeeded { tool, attempts, .. } => (tool, attempts, None),
        Event::Failed { tool, attempts, failure, .. } => (tool, attempts, Some(failure)),
        _ => return None,
    };
    let mut span = if tool == MODEL {
        let mut chat = span(run, first, parent, "chat", model.map_or("", |spec| split(spec).1));
        chat.span_kind = SpanKind::Client;
        chat.attributes.extend(model.into_iter().flat_map(describe_model));
        chat
    } else {
        // A name that the model made up is its text, and may hold anything.
        let invented = failure.is_some_and(|failure| failure.cause == Cause::UnknownTool);
        let name = if invented { crate::metrics::UNKNOWN_TOOL } else { tool };
        let mut execute = span(run, first, parent, "execute_tool", name);
        execute.attributes.push(KeyValue::new("gen_ai.tool.name", name.to_owned()));
        execute
    };
    span.end_time = time(last);
    span.attributes.push(KeyValue::new("candor.attempts", i64::from(*attempts)));
    if let Some(failure) = failure {
        span.attributes.push(KeyValue::new("candor.failure.class", failure.class.to_string()));
        fail(
            &mut span,
            failure.status.map_or_else(|| failure.class.to_string(), |status| status.to_string()),
        );
    }
    let mut spent: Option<Usage> = None;
    for entry in entries {
        if let Event::Retry { failure, .. } = &entry.event {
            let status =
                failure.status.map(|status| KeyValue::new("http.response.status_code", i64::from(status)));
            span.events.events.push(trace::Event::new("retry", time(entry), status.into_iter().collect(), 0));
        }
        if let Event::Retry { usage: Some(usage), .. }
        | Event::Succeeded { usage: Some(usage), .. }
        | Event::Failed { usage: Some(usage), .. } = entry.event
        {
            spent = Some(spent.map_or(usage, |spent| spent.plus(usage)));
        }
    }
    if let Some(usage) = spent {
        let count = |name, tokens| KeyValue::new(name, i64::try_from(tokens).unwrap_or(i64::MAX));
        span.attributes.push(count("gen_ai.usage.input_tokens", usage.input_tokens));
        span.attributes.push(count("gen_ai.usage.output_tokens", usage.output_tokens));
    }
    Some(span)
}

/// The trace's ID is the run's, without its hyphens.
fn span(run: &RunSummary, first: &Entry, parent: SpanId, operation: &'static str, subject: &str) -> SpanData {
    let trace =
        TraceId::from_hex(&run.id.replace('-', "")).unwrap_or_else(|_| TraceId::from_bytes(hashed(&run.id)));
    let id = SpanId::from_bytes(hashed(&format!("{} {}", run.id, first.seq)));
    let conversation = run.conversation.clone().map(|id| KeyValue::new("gen_ai.conversation.id", id));
    SpanData {
        span_context: SpanContext::new(trace, id, TraceFlags::SAMPLED, false, TraceState::NONE),
        parent_span_id: parent,
        parent_span_is_remote: false,
        span_kind: SpanKind::Internal,
        name: format!("{operation} {subject}").trim_end().to_owned().into(),
        start_time: time(first),
        end_time: time(first),
        attributes: [KeyValue::new("gen_ai.operation.name", operation)]
            .into_iter()
            .chain(conversation)
            .collect(),
        dropped_attributes_count: 0,
        events: Default::default(),
        links: Default::default(),
        status: Status::Unset,
        instrumentation_scope: InstrumentationScope::builder("candor")
            .with_version(env!("CARGO_PKG_VERSION"))
            .build(),
    }
}

fn fail(span: &mut SpanData, kind: String) {
    span.attributes.push(KeyValue::new("error.type", kind.clone()));
    span.status = Status::error(kind);
}

fn describe_model(spec: &str) -> [KeyValue; 2] {
    let (provider, name) = split(spec);
    [
        KeyValue::new("gen_ai.provider.name", provider.to_owned()),
        KeyValue::new("gen_ai.request.model", name.to_owned()),
    ]
}

fn split(spec: &str) -> (&str, &str) {
    let (provider, name) = spec.split_once(':').unwrap_or((spec, spec));
    (provider.trim_end_matches("-responses"), name)
}

fn time(entry: &Entry) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(entry.at)
}

fn hashed<const BYTES: usize>(text: &str) -> [u8; BYTES] {
    let mut id = [0; BYTES];
    id.iter_mut().zip(Sha256::digest(text)).for_each(|(byte, from)| *byte = from);
    id
}
