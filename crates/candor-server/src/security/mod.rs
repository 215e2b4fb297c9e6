//! What every request passes first: Host, Origin, rate, key and size.

mod session;
mod site;

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::Router;
use axum::body::HttpBody;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use candor::{Error, Secret};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use self::session::Key;
use self::site::Hosts;
use crate::Problem;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const REPLY_HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // With `no-referrer`, browsers send our own forms with `Origin: null`.
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// How a server is protected.
#[derive(Debug, Clone)]
pub struct SecurityOptions {
    /// Required on any address but loopback.
    pub key: Option<Secret>,
    /// The only header that may carry the key. By default, `X-API-Key` or `Authorization: Bearer`.
    pub key_header: Option<HeaderName>,
    /// The names under which the server may be reached, besides `localhost` and IP addresses.
    pub hosts: Vec<String>,
    pub max_body_bytes: usize,
    pub requests_per_second: NonZeroU32,
}

impl SecurityOptions {
    pub const REQUESTS_PER_SECOND: NonZeroU32 = NonZeroU32::MIN.saturating_add(9_999);
}

impl Default for SecurityOptions {
    fn default() -> Self {
        Self {
            key: None,
            key_header: None,
            hosts: Vec::new(),
            max_body_bytes: 256 << 10,
            requests_per_second: Self::REQUESTS_PER_SECOND,
        }
    }
}

/// The checks in front of a server's routes.
pub struct Security {
    key: Option<Key>,
    hosts: Hosts,
    max_body_bytes: usize,
    admitted: DefaultDirectRateLimiter,
    /// Counted apart, so that those without the key cannot use up the rate of those with it.
    strangers: DefaultDirectRateLimiter,
}

impl Security {
    /// For a server on `address`.
    pub fn new(address: SocketAddr, options: SecurityOptions) -> Result<Self, Error> {
        let loopback = address.ip().to_canonical().is_loopback();
        let key = options.key.filter(|key| !key.expose().trim().is_empty());
        if key.is_none() && !loopback {
            return Err(Error::Config(format!(
                "{address} can be reached from other machines, so it needs a key: set CANDOR_API_KEY"
            )));
        }
        let limiter = || RateLimiter::direct(Quota::per_second(options.requests_per_second));
        Ok(Self {
            key: key.map(|key| Key::new(&key, options.key_header)).transpose()?,
            hosts: Hosts::new(&options.hosts, loopback)?,
            max_body_bytes: options.max_body_bytes,
            admitted: limiter(),
            strangers: limiter(),
        })
    }

    /// Puts all of `routes` behind the checks, and adds `POST /sign-in` and `POST /sign-out`.
    ///
    /// Only `/health`, `/sign-in` and what is below `/sign-in/` need no key.
    pub fn protect(self, routes: Router) -> Router {
        let (limit, security) = (DefaultBodyLimit::max(self.max_body_bytes), Arc::new(self));
        routes
            .merge(session::routes(security.clone()))
            .fallback(async || Problem::new(StatusCode::NOT_FOUND, "there is no such route"))
            .method_not_allowed_fallback(async || {
                Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method")
            })
            .layer(limit)
            .layer(middleware::from_fn_with_state(security, guard))
    }

    /// The reply to a request that may not pass.
    fn refusal(&self, request: &Request) -> Option<Response> {
        let path = request.uri().path();
        // A load balancer's probe may name no host, which a browser always does.
        let is_probe = path == "/health" && !request.headers().contains_key(header::HOST);
        if !is_probe && let Err(problem) = self.hosts.check(request) {
            return Some(problem.into_response());
        }
        let admitted = self.key.as_ref().is_none_or(|key| key.admits(request.headers()));
        let limiter = if admitted { &self.admitted } else { &self.strangers };
        // A busy server must not look dead to whatever would restart it.
        if path != "/health" && limiter.check().is_err() {
            return Some(Problem::too_many("too many requests a second", Some(1)).into_response());
        }
        let open = matches!(path, "/health" | "/sign-in") || path.starts_with("/sign-in/");
        if let Some(key) = self.key.as_ref().filter(|_| !admitted && !open) {
            return Some(if request.method() == Method::GET && wants_page(request.headers()) {
                session::to_sign_in(request.uri().path_and_query().map_or("/", |path| path.as_str()), false)
            } else {
                key.demand()
            });
        }
        (request.body().size_hint().lower() > self.max_body_bytes as u64).then(|| {
            let detail = format!("the body is larger than {} bytes", self.max_body_bytes);
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail).into_response()
        })
    }
}

async fn guard(State(security): State<Arc<Security>>, request: Request, next: Next) -> Response {
    let mut response = match security.refusal(&request) {
        // A connection with an unread body is closed, and a client must not queue its next request on it.
        Some(refusal) if !request.body().is_end_stream() => {
            ([(header::CONNECTION, "close")], refusal).into_response()
        }
        Some(refusal) => refusal,
        None => next.run(request).await,
    };
    for (name, value) in REPLY_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn wants_page(headers: &HeaderMap) -> bool {
    text(headers, "accept").is_some_and(|accept| accept.contains("text/html"))
}
