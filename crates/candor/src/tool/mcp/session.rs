//! The connection to one MCP server, made again when it is lost. A call is never sent again from here.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use candor_core::failure::{Cause, Class, Effect, Fault};
use candor_core::retry::next_wait;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ErrorData, Implementation,
    PaginatedRequestParams, ProtocolVersion, Tool,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::Mutex;

use super::child::{Child, Program};
use super::http::{Endpoint, Http, too_large};
use crate::clock::{Clock, SystemClock};
use crate::secret::Redactor;

/// A program may have to be fetched or compiled before it answers.
const PROGRAM_START: Duration = Duration::from_secs(30);
const MAX_PAGES: usize = 100;
const MAX_TOOLS: usize = 1_000;
/// A page of tools may be longer than any result that the user wants.
const LIST_BYTES: usize = 4 << 20;

pub(super) enum Address {
    Program(Program),
    Endpoint(Arc<Endpoint>),
}

pub(super) struct Session {
    address: Address,
    redactor: Redactor,
    timeout: Duration,
    max_bytes: usize,
    connection: Mutex<Option<Connection>>,
}

struct Connection {
    service: RunningService<RoleClient, ClientConfig>,
    tools: Vec<Tool>,
    expired: Arc<AtomicBool>,
    _child: Option<Child>,
}

impl Connection {
    fn is_alive(&self) -> bool {
        !self.service.is_transport_closed() && !self.expired.load(Ordering::Relaxed)
    }
}

impl Session {
    pub fn new(address: Address, redactor: Redactor, timeout: Duration, max_bytes: usize) -> Self {
        // A result often stands twice in its message: as data, and as escaped text.
        let max_bytes = max_bytes.saturating_mul(3).max(LIST_BYTES);
        Self { address, redactor, timeout, max_bytes, connection: Mutex::new(None) }
    }

    /// Makes the first connection. A failure comes with the number of attempts.
    pub async fn list_tools(&self) -> Result<Vec<Tool>, (Fault, u32)> {
        let mut attempts = 0;
        let connection = loop {
            attempts += 1;
            let fault = match self.open().await {
                Ok(connection) => break connection,
                Err(fault) => fault,
            };
            let now = SystemClock.now();
            let failure = fault.clone().classify(Effect::Read, now).diagnosis();
            match (&self.address, next_wait(failure, attempts, now, self.timeout, fastrand::u64(..))) {
                (Address::Endpoint(_), Some(wait)) => tokio::time::sleep(wait).await,
                _ => return Err((fault, attempts)),
            }
        };
        Ok(self.connection.lock().await.insert(connection).tools.clone())
    }

    pub async fn call(self: &Arc<Self>, request: CallToolRequestParams) -> Result<CallToolResponse, Fault> {
        // Giving up before the attempt's deadline keeps a write that was never sent from being ambiguous.
        // The task goes on, so that a slow start serves the next attempt.
        let peer = match tokio::time::timeout(self.timeout / 2, tokio::spawn(self.clone().peer())).await {
            Ok(Ok(peer)) => peer?,
            _ => return Err(Fault::new(Cause::NotConnected, "the server is still starting")),
        };
        // Unlike `call_tool`, this does not answer `input_required` by calling again.
        peer.call_tool_once(request).await.map_err(service_fault)
    }

    async fn peer(self: Arc<Self>) -> Result<Peer<RoleClient>, Fault> {
        let mut slot = self.connection.lock().await;
        if let Some(connection) = slot.as_ref().filter(|connection| connection.is_alive()) {
            return Ok(connection.service.peer().clone());
        }
        *slot = None;
        // Whatever went wrong, the call itself was not sent: it is classed as if it were a read.
        let connection = self.open().await.map_err(|fault| {
            let class = fault.clone().classify(Effect::Read, 0).class();
            fault.with_class(if class == Class::Transient { class } else { Class::Permanent })
        })?;
        Ok(slot.insert(connection).service.peer().clone())
    }

    async fn open(&self) -> Result<Connection, Fault> {
        let deadline = match self.address {
            Address::Program(_) => self.timeout.max(PROGRAM_START),
            Address::Endpoint(_) => self.timeout,
        };
        let late = |_| Fault::new(Cause::Timeout, format!("it did not list its tools within {deadline:.1?}"));
        tokio::time::timeout(deadline, Box::pin(self.handshake())).await.map_err(late)?
    }

    async fn handshake(&self) -> Result<Connection, Fault> {
        let us = Implementation::new("candor", env!("CARGO_PKG_VERSION"));
        let us = ClientConfig::new(ClientCapabilities::default(), us);
        let revisions = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let (expired, redactor) = (Arc::new(AtomicBool::new(false)), self.redactor.clone());
        let (service, child) = match &self.address {
            Address::Program(program) => {
                let (child, output, input) = program.start(redactor)?;
                let pipes = AsyncRwTransport::new_client(output, input).with_max_line_length(self.max_bytes);
                match serve_client_with_lifecycle(us, pipes, revisions).await {
                    Ok(service) => (service, Some(child)),
                    Err(error) => {
                        let ended = child.obituary().await.map(|why| Fault::new(Cause::NotConnected, why));
                        return Err(ended.unwrap_or_else(|| handshake_fault(error)));
                    }
                }
            }
            Address::Endpoint(endpoint) => {
                // The address stays with `Http`, since it may hold a key.
                let mut config = StreamableHttpClientTransportConfig::with_uri("");
                // Otherwise the library sends a call again when it meets an expired session.
                config.reinit_on_expired_session = false;
                config.max_concurrent_requests = 1_024;
                let (endpoint, expired) = (endpoint.clone(), expired.clone());
                let http = Http { endpoint, redactor, max_bytes: self.max_bytes, expired };
                let transport = StreamableHttpClientTransport::with_client(http, config);
                (serve_client_with_lifecycle(us, transport, revisions).await.map_err(handshake_fault)?, None)
            }
        };
        // Also on a later connection: the library learns from the list which arguments go in headers.
        let tools = list(service.peer()).await?;
        Ok(Connection { service, tools, expired, _child: child })
    }
}

async fn list(peer: &Peer<RoleClient>) -> Result<Vec<Tool>, Fault> {
    let (mut tools, mut cursor) = (Vec::new(), None);
    for _ in 0..MAX_PAGES {
        let request = PaginatedRequestParams::default().with_cursor(cursor);
        let page = peer.list_tools(Some(request)).await.map_err(service_fault)?;
        tools.extend(page.tools);
        cursor = page.next_cursor;
        if tools.len() > MAX_TOOLS {
            break;
        } else if cursor.is_none() {
            return Ok(tools);
        }
    }
    Err(Fault::new(Cause::TooLarge, format!("it lists more than {MAX_TOOLS} tools or {MAX_PAGES} pages")))
}

fn service_fault(error: ServiceError) -> Fault {
    match error {
        ServiceError::McpError(error) => rpc_fault(&error),
        ServiceError::TransportSend(error) => transport_fault(&error),
        ServiceError::TransportClosed => Fault::new(Cause::Interrupted, "the server ended before it replied"),
        ServiceError::Cancelled { .. } => Fault::new(Cause::Interrupted, error.to_string()),
        ServiceError::ResponseTooLarge { max_line_length } => too_large(max_line_length),
        error => Fault::new(Cause::Unreadable, error.to_string()),
    }
}

fn handshake_fault(error: ClientInitializeError) -> Fault {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => handshake_fault(*fallback),
        ClientInitializeError::TransportError { error, .. } => transport_fault(&error),
        ClientInitializeError::ConnectionClosed(_) => Fault::new(Cause::NotConnected, error.to_string()),
        error => Fault::new(Cause::Unreadable, error.to_string()),
    }
}

fn transport_fault(error: &DynamicTransportError) -> Fault {
    match error.error.downcast_ref::<StreamableHttpError<Fault>>() {
        Some(StreamableHttpError::Client(fault)) => fault.clone(),
        _ => Fault::new(Cause::Interrupted, error.error.to_string()),
    }
}

fn rpc_fault(error: &ErrorData) -> Fault {
    let detail = format!("MCP error {}: {}", error.code.0, error.message);
    match error.code.0 {
        -32602 => Fault::new(Cause::BadArguments, detail),
        // The request was turned away at the door: not parsed, not valid, or not for this revision.
        -32700 | -32601 | -32600 | -32022..=-32020 => {
            Fault::new(Cause::Reported, detail).with_class(Class::Permanent)
        }
        _ => Fault::new(Cause::Reported, detail),
    }
}
