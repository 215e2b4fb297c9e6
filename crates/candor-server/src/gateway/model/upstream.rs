//! The provider: one request, to its configured address and no other.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use candor::unanswered;
use candor_wire::Api;
use futures_util::TryStreamExt;
use url::Url;

use super::{ModelSide, Rejection};
use crate::gateway::settings::KEY_HEADER;

/// 128,000 tokens, streamed one to an event.
pub const MAX_REPLY_BYTES: usize = 64 << 20;
/// An observer keeps none of the file's limits, but no call is without a deadline.
const OBSERVED_DEADLINE: Duration = Duration::from_secs(3600);
/// These concern one connection, and are set anew for the next.
const HOP_BY_HOP: [&str; 10] = [
    "connection",
    "content-length",
    "expect",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub(super) async fn send(
    side: &ModelSide,
    api: Api,
    head: &Parts,
    body: Bytes,
) -> Result<reqwest::Response, Rejection> {
    let (url, settings) = (address(side, api, head)?, &side.settings);
    let mut headers = end_to_end(head.headers.clone());
    // The cookie is our sign-in page's. A compressed reply could not be read.
    for ours in [header::HOST, header::COOKIE, header::ACCEPT_ENCODING, KEY_HEADER] {
        headers.remove(ours);
    }
    let client = side.network.client(&url).map_err(bad_gateway)?;
    let deadline =
        if settings.observe { OBSERVED_DEADLINE.max(settings.limits.time) } else { settings.limits.time };
    let request = client.request(head.method.clone(), url).headers(headers).body(body);
    request.timeout(deadline).send().await.map_err(broken)
}

fn address(side: &ModelSide, api: Api, head: &Parts) -> Result<Url, Rejection> {
    let path = head.uri.path();
    let (name, base, path) = match api {
        Api::Anthropic => ("anthropic", &side.settings.anthropic, path),
        Api::ChatCompletions | Api::Responses => {
            ("openai", &side.settings.openai, path.strip_prefix("/v1").unwrap_or(path))
        }
    };
    let unset = || Rejection(StatusCode::NOT_FOUND, format!("[gateway] has no `{name}` address"));
    let mut url = base.clone().ok_or_else(unset)?;
    url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
    let query = url.query().into_iter().chain(head.uri.query()).collect::<Vec<_>>().join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    Ok(url)
}

fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    HOP_BY_HOP.into_iter().for_each(|name| drop(headers.remove(name)));
    headers
}

pub(super) fn take_head(response: &mut reqwest::Response) -> (StatusCode, HeaderMap) {
    (response.status(), end_to_end(std::mem::take(response.headers_mut())))
}

/// Passes a response on as it arrives. If it breaks off, so does ours.
pub(super) fn relay(mut response: reqwest::Response) -> Response {
    let (status, headers) = take_head(&mut response);
    (status, headers, Body::from_stream(response.bytes_stream().map_err(unanswered))).into_response()
}

pub(super) async fn read(mut response: reqwest::Response) -> Result<Bytes, Rejection> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(bad_gateway("its reply is larger than 64 MiB"));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body.into())
}

fn broken(error: reqwest::Error) -> Rejection {
    let status = if error.is_timeout() { StatusCode::GATEWAY_TIMEOUT } else { StatusCode::BAD_GATEWAY };
    failed(status, &unanswered(error))
}

pub(super) fn bad_gateway(why: impl std::fmt::Display) -> Rejection {
    failed(StatusCode::BAD_GATEWAY, &why)
}

/// `why` is logged, so it must not be the provider's own words, which may echo the credential.
pub(super) fn failed(status: StatusCode, why: &dyn std::fmt::Display) -> Rejection {
    tracing::warn!(tool = candor::MODEL, status = status.as_u16(), detail = %why, "call failed");
    Rejection(status, format!("the model's server gave no whole reply: {why}"))
}
