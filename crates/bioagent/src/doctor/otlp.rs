//! The OpenTelemetry collector.

use std::time::Duration;

use candor::http::Request;
use candor::{Bytes, Environment, Network, Transport};
use candor_server::Traces;
use percent_encoding::percent_decode_str;

use super::{Check, Finding, Status};

const TIMEOUT: Duration = Duration::from_secs(10);
const REPLY_BYTES: usize = 64 << 10;
const FIX: &str = "Set OTEL_EXPORTER_OTLP_ENDPOINT to a collector's OTLP/HTTP port, as in http://localhost:4318, \
    with any key in OTEL_EXPORTER_OTLP_HEADERS.";

/// Exports a batch without spans. The address may hold a password, so it is not shown.
pub(crate) async fn otlp(environment: &Environment) -> Finding {
    let check = Check("otlp");
    // With this, `serve` does not start.
    if let Err(error) = Traces::from_environment(environment) {
        return check.failed(error, FIX);
    }
    let setting = |name| environment.get(&format!("OTEL_EXPORTER_OTLP_{name}"));
    let under = |base: &str| format!("{}/v1/traces", base.trim_end_matches('/'));
    let Some(address) = setting("TRACES_ENDPOINT").map(str::to_owned).or(setting("ENDPOINT").map(under))
    else {
        return check.skipped("no address is set");
    };
    let mut request = Request::post(address).header("content-type", "application/x-protobuf");
    let headers = setting("TRACES_HEADERS").or(setting("HEADERS")).unwrap_or_default();
    for (name, value) in headers.split(',').filter_map(|header| header.split_once('=')) {
        request = request.header(name.trim(), percent_decode_str(value.trim()).collect::<Vec<u8>>());
    }
    let Ok(request) = request.body(Bytes::new()) else {
        return check.failed("the address or a header cannot be sent", FIX);
    };
    let problem = match tokio::time::timeout(TIMEOUT, Network::default().send(request, REPLY_BYTES)).await {
        Ok(Ok(reply)) if reply.status().is_success() => return check.ok("the collector takes spans"),
        Ok(Ok(reply)) => format!("the collector answers HTTP {}", reply.status().as_u16()),
        Ok(Err(_)) => "the collector cannot be reached".to_owned(),
        Err(_) => "the collector did not answer in time".to_owned(),
    };
    Finding { status: Status::Warning, ..check.failed(format!("{problem}, so spans will be lost"), FIX) }
}
