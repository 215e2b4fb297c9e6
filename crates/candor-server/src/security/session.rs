//! The key, and the cookie that a browser gets for it.
//!
//! The cookie is an expiry time signed with the key, so any process with that key can check it, and
//! changing the key signs everyone out.

use std::sync::Arc;

use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::post;
use axum::{Form, Router};
use candor::{Error, Secret};
use cookie::time::Duration;
use cookie::{Cookie, CookieJar, SameSite};
use jiff::Timestamp;
use serde::Deserialize;
use sha2::{Digest, Sha512};

use super::{Security, text, wants_page};
use crate::Problem;

const SESSION: Duration = Duration::hours(12);

pub(super) struct Key {
    signer: cookie::Key,
    header: Option<HeaderName>,
    /// Cookies are shared by all ports of a host, so servers with different keys name theirs differently.
    cookie: String,
}

impl Key {
    pub fn new(secret: &Secret, header: Option<HeaderName>) -> Result<Self, Error> {
        if !secret.expose().trim().chars().all(|c| c.is_ascii() && !c.is_control()) {
            return Err(Error::Config("CANDOR_API_KEY must be printable ASCII, to fit a header".into()));
        }
        let signer = signer(secret.expose());
        let cookie = format!("candor_session_{:.4}", hex::encode(Sha512::digest(signer.master())));
        Ok(Self { signer, header, cookie })
    }

    pub fn admits(&self, headers: &HeaderMap) -> bool {
        let bearer = || {
            let (scheme, token) = text(headers, "authorization")?.split_once(' ')?;
            scheme.eq_ignore_ascii_case("bearer").then_some(token)
        };
        let offered = match &self.header {
            Some(name) => [text(headers, name.as_str()), None],
            None => [text(headers, "x-api-key"), bearer()],
        };
        let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
        offered.into_iter().flatten().any(|key| self.is(key))
            || lines.flat_map(Cookie::split_parse).flatten().any(|cookie| self.is_session(cookie))
    }

    pub fn demand(&self) -> Response {
        let place = self.header.as_ref().map_or("X-API-Key or Authorization: Bearer", HeaderName::as_str);
        let problem = Problem::new(
            StatusCode::UNAUTHORIZED,
            format!("the server's key is missing or wrong; send it in {place}"),
        );
        ([(header::WWW_AUTHENTICATE, "Bearer")], problem).into_response()
    }

    /// In constant time, and without giving away the length.
    fn is(&self, offered: &str) -> bool {
        signer(offered) == self.signer
    }

    fn is_session(&self, cookie: Cookie<'_>) -> bool {
        let verified = CookieJar::new().signed(&self.signer).verify(cookie.into_owned());
        let expires = verified.and_then(|cookie| cookie.value().parse::<i64>().ok());
        expires.is_some_and(|expires| expires > Timestamp::now().as_second())
    }

    /// `Lax`, so that a link in an alert opens signed in. Nothing is changed by a GET.
    fn set_cookie(&self, life: Duration, request: &HeaderMap) -> AppendHeaders<Vec<(HeaderName, String)>> {
        let https = text(request, "origin").is_some_and(|origin| origin.starts_with("https:"));
        let expires = Timestamp::now().as_second() + life.whole_seconds();
        let cookie = Cookie::build((self.cookie.clone(), expires.to_string())).path("/").max_age(life);
        let mut jar = CookieJar::new();
        jar.signed_mut(&self.signer).add(cookie.http_only(true).same_site(SameSite::Lax).secure(https));
        AppendHeaders(jar.delta().map(|cookie| (header::SET_COOKIE, cookie.to_string())).collect())
    }
}

fn signer(key: &str) -> cookie::Key {
    cookie::Key::from(&Sha512::digest(key.trim()))
}

pub(super) fn routes(security: Arc<Security>) -> Router {
    Router::new().route("/sign-in", post(sign_in)).route("/sign-out", post(sign_out)).with_state(security)
}

pub(super) fn to_sign_in(next: &str, failed: bool) -> Response {
    let next: String = url::form_urlencoded::byte_serialize(next.as_bytes()).collect();
    Redirect::to(&format!("/sign-in?next={next}{}", if failed { "&failed=1" } else { "" })).into_response()
}

#[derive(Deserialize)]
struct SignIn {
    key: String,
    next: Option<String>,
}

async fn sign_in(
    State(security): State<Arc<Security>>,
    headers: HeaderMap,
    form: Result<Form<SignIn>, FormRejection>,
) -> Result<Response, Problem> {
    let Form(form) =
        form.map_err(|rejection| Problem::new(rejection.status(), "send a form with the field `key`"))?;
    let next = form.next.as_deref().filter(|next| is_local(next)).unwrap_or("/");
    Ok(match &security.key {
        None => Redirect::to(next).into_response(),
        Some(key) if key.is(&form.key) => {
            (key.set_cookie(SESSION, &headers), Redirect::to(next)).into_response()
        }
        Some(_) if wants_page(&headers) => to_sign_in(next, true),
        Some(key) => key.demand(),
    })
}

async fn sign_out(State(security): State<Arc<Security>>, headers: HeaderMap) -> impl IntoResponse {
    (security.key.as_ref().map(|key| key.set_cookie(Duration::ZERO, &headers)), Redirect::to("/"))
}

/// Browsers read `//host` and `/\host` as another site.
fn is_local(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.chars().all(|c| c.is_ascii_graphic() && c != '\\')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_is_good_until_it_expires_and_only_under_its_key() {
        let key = |text| Key::new(&Secret::new(text), None).unwrap();
        let session = |text, seconds| {
            let AppendHeaders(set) = key(text).set_cookie(Duration::seconds(seconds), &HeaderMap::new());
            Cookie::parse(set[0].1.clone()).unwrap()
        };
        let mut extended = session("one", -1);
        extended.set_value(format!("{}0", extended.value()));
        let offers = [session("one", 600), session("one", 0), session("two", 600), extended];
        assert_eq!(offers.map(|cookie| key("one").is_session(cookie)), [true, false, false, false]);
    }
}
