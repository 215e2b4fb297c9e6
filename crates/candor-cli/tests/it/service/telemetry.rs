//! Spans, from the variables that ask for them to the signal that flushes them.

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use serde_json::json;

use super::site::*;
use crate::support::*;

fn spans(request: &Request) -> Vec<Span> {
    assert_eq!((request.method.as_str(), request.target.as_str()), ("POST", "/v1/traces"));
    assert!(["Globex", "made_up", TOKEN].iter().all(|private| !request.body.contains(private)));
    let resources = ExportTraceServiceRequest::decode(&*request.bytes).unwrap().resource_spans;
    resources.into_iter().flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans).collect()
}

fn attribute(span: &Span, name: &str) -> Option<String> {
    match span.attributes.iter().find(|attribute| attribute.key == name)?.value.clone()?.value? {
        any_value::Value::StringValue(text) => Some(text),
        any_value::Value::IntValue(number) => Some(number.to_string()),
        _ => None,
    }
}

#[test]
fn spans_reach_a_collector_before_the_server_ends() {
    let (site, collector) =
        (Site::new(Backend::Sqlite, troubled()), Server::start(|_, _| Reply::text(200, "")));
    let address = format!("{}/", collector.url);
    let server = Process::start(site.serving(&[]).env("OTEL_EXPORTER_OTLP_ENDPOINT", address));
    let id = server.submit();
    server.ended(&id, "refused");
    server.signal("TERM");
    assert_eq!(server.exit_code(), Some(0));
    let spans: Vec<Span> = collector.requests().iter().flat_map(spans).collect();

    let names = ["gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.usage.input_tokens", "error.type"];
    let brief = |span: &Span| json!([span.name, span.events.len(), names.map(|name| attribute(span, name))]);
    assert_eq!(
        spans.iter().map(brief).collect::<Vec<_>>(),
        [
            json!(["chat scripted", 0, ["chat", "openai", "1000", null]]),
            json!(["execute_tool (unknown)", 0, ["execute_tool", null, null, "arguments"]]),
            json!(["execute_tool get_invoices", 1, ["execute_tool", null, null, "401"]]),
            json!(["chat scripted", 0, ["chat", "openai", "1000", null]]),
            json!(["invoke_agent invoices", 0, ["invoke_agent", "openai", null, "refused"]]),
        ]
    );
    let (root, calls) = spans.split_last().unwrap();
    assert_eq!(hex::encode(&root.trace_id), id.replace('-', ""));
    assert!(calls.iter().all(|span| span.parent_span_id == root.span_id && span.trace_id == root.trace_id));
}

#[test]
fn a_collector_that_fails_is_logged_and_stops_no_run() {
    let (site, collector) = (Site::healthy(Backend::Sqlite), Server::start(|_, _| Reply::text(400, "no")));
    let mut command = site.serving(&[]);
    let server = Process::start(
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url).env("OTEL_BSP_SCHEDULE_DELAY", "50"),
    );
    server.ended(&server.submit(), "complete");
    wait_until("the warning", || server.log().contains("the OTLP collector did not take the spans"));
    assert_eq!(Ran::of(command.env("OTEL_EXPORTER_OTLP_ENDPOINT", "localhost:4318")).code, 2);
}
