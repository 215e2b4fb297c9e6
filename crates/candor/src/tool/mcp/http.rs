//! The HTTP beneath the MCP client. The library's own loses statuses and resumes streams by itself;
//! this one sends each message once, and reports what happened as a [`Fault`].

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use candor_core::failure::{Cause, Fault};
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, TryStreamExt};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorData, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Posted,
};
use sse_stream::{Sse, SseStream};
use url::Url;

use crate::clock::{Clock, SystemClock};
use crate::secret::Redactor;
use crate::tool::attempt::fault_at;
use crate::tool::read_json;
use crate::transport::{Network, explain, read_response};

const SESSION: &str = "mcp-session-id";

type Headers = HashMap<HeaderName, HeaderValue>;
type Error = StreamableHttpError<Fault>;

pub(super) struct Endpoint {
    url: Url,
    headers: HeaderMap,
    network: Network,
}

impl Endpoint {
    pub fn new(url: Url, headers: HeaderMap) -> Self {
        Self { url, headers, network: Network::default() }
    }
}

#[derive(Clone)]
pub(super) struct Http {
    pub endpoint: Arc<Endpoint>,
    pub redactor: Redactor,
    pub max_bytes: usize,
    /// Set once the server has forgotten our session.
    pub expired: Arc<AtomicBool>,
}

impl Http {
    fn request(
        &self,
        method: Method,
        session: Option<&str>,
        headers: Headers,
    ) -> Result<reqwest::RequestBuilder, Fault> {
        let Endpoint { url, headers: configured, network } = &*self.endpoint;
        let request = network.client(url)?.request(method, url.clone()).headers(configured.clone());
        let request = request.headers(headers.into_iter().collect());
        Ok(session.into_iter().fold(request, |request, session| request.header(SESSION, session)))
    }

    async fn post(
        &self,
        message: ClientJsonRpcMessage,
        session: Option<&str>,
        headers: Headers,
    ) -> Result<Posted, Fault> {
        let request = self.request(Method::POST, session, headers)?;
        let sending = request.header(ACCEPT, "application/json, text/event-stream").json(&message).send();
        let response = sending.await.map_err(crate::transport::unanswered)?;
        let header = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let (status, new_session) = (response.status(), header(SESSION));
        let is_stream =
            header(CONTENT_TYPE.as_str()).is_some_and(|kind| kind.starts_with("text/event-stream"));
        let JsonRpcMessage::Request(request) = message else {
            return if status.is_success() {
                Ok(Posted::Accepted)
            } else {
                Err(Fault::http(status.as_u16(), ""))
            };
        };
        if status.is_success() && is_stream {
            return Ok(Posted::Json(reply_in(response.bytes_stream(), self.max_bytes).await?, new_session));
        }
        let response = read_response(response, self.max_bytes).await?;
        if status.is_success() {
            return Ok(Posted::Json(read_json(&response).and_then(only_a_reply)?, new_session));
        }
        let is_probe = matches!(request.request, ClientRequest::DiscoverRequest(_));
        let error = match (status.as_u16(), read_json::<ServerJsonRpcMessage>(&response)) {
            (404, _) if session.is_some() => {
                self.expired.store(true, Ordering::Relaxed);
                return Err(Fault::new(Cause::NotConnected, "the server has forgotten our session"));
            }
            (400 | 404, Ok(JsonRpcMessage::Error(reply))) => reply.error,
            // An older server rejects the probe in words of its own; the older handshake follows.
            (400 | 404..=406 | 415 | 422, _) if is_probe => {
                ErrorData::invalid_request(status.to_string(), None)
            }
            _ => return Err(fault_at(&response, SystemClock.now())),
        };
        Ok(Posted::Json(ServerJsonRpcMessage::error(error, Some(request.id)), None))
    }
}

pub(super) fn too_large(max_bytes: usize) -> Fault {
    Fault::new(Cause::TooLarge, format!("the server's message is larger than {max_bytes} bytes"))
}

fn only_a_reply(message: ServerJsonRpcMessage) -> Result<ServerJsonRpcMessage, Fault> {
    match message {
        JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => Ok(message),
        _ => Err(Fault::new(Cause::Unreadable, "the server sent a message that is no reply")),
    }
}

/// Reads events up to the reply, passing over progress and log messages.
async fn reply_in(
    body: impl Stream<Item = reqwest::Result<Bytes>>,
    max_bytes: usize,
) -> Result<ServerJsonRpcMessage, Fault> {
    let mut length = 0;
    let body = body.map_err(|error| Fault::new(Cause::Interrupted, explain(error))).map(move |chunk| {
        length += chunk.as_ref().map_or(0, Bytes::len);
        if length > max_bytes { Err(too_large(max_bytes)) } else { chunk }
    });
    let mut events = pin!(SseStream::from_bytes_stream(body));
    let unreadable = |why: String| Fault::new(Cause::Unreadable, format!("the reply is not MCP: {why}"));
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| match error {
            sse_stream::Error::Body(cause) => {
                cause.downcast::<Fault>().map_or_else(|cause| unreadable(cause.to_string()), |fault| *fault)
            }
            error => unreadable(error.to_string()),
        })?;
        let Some(data) = event.data.filter(|data| !data.trim().is_empty()) else { continue };
        let message = serde_json::from_str(&data).map_err(|error| unreadable(error.to_string()))?;
        if let Ok(reply) = only_a_reply(message) {
            return Ok(reply);
        }
    }
    Err(Fault::new(Cause::Interrupted, "the stream ended before the reply"))
}

impl StreamableHttpClient for Http {
    type Error = Fault;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Posted, Error> {
        // The library logs the errors that it is given.
        let masked = |fault: Fault| Error::Client(fault.map_detail(|detail| self.redactor.text(detail)));
        self.post(message, session.as_deref(), headers).await.map_err(masked)
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        let request = self.request(Method::DELETE, Some(&session), headers).map_err(Error::Client)?;
        request.send().await.map(drop).map_err(|error| Error::Client(crate::transport::unanswered(error)))
    }

    /// We want nothing that a server sends unasked.
    async fn get_stream(
        &self,
        _: Arc<str>,
        _: Option<Arc<str>>,
        _: Option<String>,
        _: Option<String>,
        _: Headers,
    ) -> Result<BoxStream<'static, Result<Sse, sse_stream::Error>>, Error> {
        Err(Error::ServerDoesNotSupportSse)
    }
}
