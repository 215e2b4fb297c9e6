//! Metrics and spans.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use serde_json::json;

use super::site::*;
use crate::support::*;

/// The model invents a tool, and the real one is first busy and then rejects the credential.
fn troubled() -> Site {
    let api = |_: &Request, earlier| Reply::text(if earlier == 0 { 503 } else { 401 }, "no");
    let calls = call(&[("made_up", json!({})), ("get_invoices", json!({"customer": "Globex"}))]);
    Site::new(Backend::Sqlite, Lab::new(AGENT, api, vec![calls, say(ANSWER)]))
}

fn metrics_after_a_refusal() -> String {
    let site = troubled();
    let server = Process::start(site.serving(&[]).env("AGENT_MODEL_PRICE", "500/0"));
    server.ended(&server.submit(), "refused");
    wait_until("its count", || {
        server.text("/metrics").contains("candor_run_duration_seconds_count{agent=\"invoices\"} 1")
    });
    server.text("/metrics")
}

#[test]
fn metrics_count_what_happened_under_bounded_labels() {
    let metrics = metrics_after_a_refusal();
    for line in [
        r#"candor_runs_total{agent="invoices",outcome="refused"} 1"#,
        r#"candor_runs_total{agent="invoices",outcome="complete"} 0"#,
        r#"candor_call_failures_total{agent="invoices",tool="get_invoices",class="permanent",status="401"} 1"#,
        r#"candor_call_retries_total{agent="invoices",tool="get_invoices"} 1"#,
        r#"candor_calls_total{agent="invoices",tool="(unknown)"} 1"#,
        r#"candor_tokens_total{agent="invoices",direction="input"} 2000"#,
        r#"candor_spent_today_usd{agent="invoices"} 1"#,
    ] {
        assert!(metrics.lines().any(|found| found.trim_end_matches(".0") == line), "{line}\n{metrics}");
    }
    assert!(!metrics.contains("made_up"));
    let rules = include_str!("../../../../../deploy/alerts.yml");
    for name in
        rules.split(|c: char| !c.is_ascii_lowercase() && c != '_').filter(|word| word.starts_with("candor_"))
    {
        assert!(metrics.lines().any(|line| line.split(['{', ' ']).next() == Some(name)), "no metric {name}");
    }
}

mod promtool {
    use super::*;

    #[test]
    #[ignore = "needs promtool, from Debian's prometheus"]
    fn the_metrics_and_the_alert_rules_pass() {
        let mut check =
            Command::new("promtool").args(["check", "metrics"]).stdin(Stdio::piped()).spawn().unwrap();
        check.stdin.take().unwrap().write_all(metrics_after_a_refusal().as_bytes()).unwrap();
        assert!(check.wait().unwrap().success());
        let rules = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/alerts.yml");
        assert!(Command::new("promtool").args(["check", "rules", rules]).status().unwrap().success());
    }
}

/// Takes OTLP requests until it has the span of a whole run.
fn collect(collector: &TcpListener) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    while !spans.iter().any(|span| span.parent_span_id.is_empty()) {
        let mut stream = BufReader::new(collector.accept().unwrap().0);
        let head: Vec<String> =
            stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert_eq!(head[0], "POST /v1/traces HTTP/1.1");
        let mut body =
            vec![
                0;
                head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap()
            ];
        stream.read_exact(&mut body).unwrap();
        stream
            .get_mut()
            .write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 0\r\n\r\n")
            .unwrap();
        assert!(
            ["Globex", "made_up", TOKEN]
                .iter()
                .all(|private| !String::from_utf8_lossy(&body).contains(private))
        );
        let resources = ExportTraceServiceRequest::decode(&*body).unwrap().resource_spans;
        spans.extend(
            resources.into_iter().flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans),
        );
    }
    spans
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
    let (site, collector) = (troubled(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = format!("http://{}/", collector.local_addr().unwrap());
    let collecting = std::thread::spawn(move || collect(&collector));
    let server = Process::start(site.serving(&[]).env("OTEL_EXPORTER_OTLP_ENDPOINT", address));
    let id = server.submit();
    server.ended(&id, "refused");
    server.signal("TERM");
    assert_eq!(server.exit_code(), Some(0));
    wait_until("the spans", || collecting.is_finished());
    let spans = collecting.join().unwrap();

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
