//! OpenTelemetry spans, sent over OTLP/HTTP.
//!
//! They are made from a run's journal once it ends, so a run that moved between workers is one whole trace.

mod spans;

use std::sync::Arc;

use candor::{Environment, Error, Store};
use opentelemetry_otlp::WithExportConfig;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{BatchSpanProcessor, SpanData, SpanExporter, SpanProcessor};

/// Sends spans in batches, from a thread of its own. If the collector is down they are dropped, and no run waits.
#[derive(Debug, Clone)]
pub struct Traces(Arc<BatchSpanProcessor>);

impl Traces {
    /// `None` unless an OTLP address is set.
    pub fn from_environment(environment: &Environment) -> Result<Option<Self>, Error> {
        let base = environment.get("OTEL_EXPORTER_OTLP_ENDPOINT");
        let whole = environment.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").map(str::to_owned);
        let Some(address) =
            whole.or_else(|| base.map(|base| format!("{}/v1/traces", base.trim_end_matches('/'))))
        else {
            return Ok(None);
        };
        // The address is not quoted, as it may hold a password.
        let unusable = || Error::Config("the OTLP address must be like http://localhost:4318".to_owned());
        if !url::Url::parse(&address).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            return Err(unusable());
        }
        if environment.get("OTEL_EXPORTER_OTLP_PROTOCOL").is_some_and(|protocol| protocol != "http/protobuf")
        {
            return Err(Error::Config("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf".to_owned()));
        }
        let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().with_endpoint(address).build();
        let mut processor = BatchSpanProcessor::builder(Logged(exporter.map_err(|_| unusable())?)).build();
        let service = environment.get("OTEL_SERVICE_NAME").unwrap_or("candor").to_owned();
        processor.set_resource(&Resource::builder().with_service_name(service).build());
        Ok(Some(Self(Arc::new(processor))))
    }

    /// Queues the spans of a run, if it has ended. `model` is as in `anthropic:NAME`.
    pub async fn export(&self, store: &Store, run: &str, model: Option<&str>) {
        match tokio::try_join!(store.run(run), store.entries(run, 0)) {
            Ok((Some(run), entries)) => {
                spans::of(&run, &entries, model).into_iter().for_each(|span| self.0.on_end(span))
            }
            Ok((None, _)) => {}
            Err(error) => tracing::warn!(run, %error, "a run's spans were lost"),
        }
    }

    /// Sends what is queued, before the process ends.
    pub async fn flush(self) {
        if !matches!(tokio::task::spawn_blocking(move || self.0.shutdown()).await, Ok(Ok(()))) {
            tracing::warn!("the last spans could not be sent");
        }
    }
}

/// The SDK would lose spans in silence.
#[derive(Debug)]
struct Logged(opentelemetry_otlp::SpanExporter);

impl SpanExporter for Logged {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let spans = batch.len();
        self.0
            .export(batch)
            .await
            .inspect_err(|_| tracing::warn!(spans, "the OTLP collector did not take the spans"))
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.0.set_resource(resource);
    }
}
