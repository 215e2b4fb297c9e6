//! The key, and the cookie that a browser gets for it.
//!
//! The cookie is an expiry time signed with the key, so any process with that key can check it, and
//! changing the key signs everyone out.

use std::sync::Arc;

use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::post;
use axum::{Form, Router};
use candor::{Error, Secret};
use hmac::digest::CtOutput;
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use sha2::Sha256;

use super::{Security, text, wants_page};
use crate::{Problem, now};

const SESSION_SECONDS: u64 = 12 * 60 * 60;

pub(super) struct Key {
    signer: Hmac<Sha256>,
    secret: Secret,
    header: Option<HeaderName>,
    /// Cookies are shared by all ports of a host, so servers with different keys name theirs differently.
    cookie: String,
}

impl Key {
    pub fn new(secret: &Secret, header: Option<HeaderName>) -> Result<Self, Error> {
        let secret = Secret::new(secret.expose().trim());
        let signer = Hmac::<Sha256>::new_from_slice(secret.expose().as_bytes());
        let signer = signer.ok().filter(|_| secret.expose().chars().all(|c| c.is_ascii() && !c.is_control()));
        let signer = signer
            .ok_or_else(|| Error::Config("CANDOR_API_KEY must be printable ASCII, to fit a header".into()))?;
        let tag = signer.clone().chain_update("cookie name").finalize().into_bytes();
        let cookie = format!("candor_session_{}", hex::encode(tag).chars().take(4).collect::<String>());
        Ok(Self { signer, secret, header, cookie })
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
        let cookies = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
        let mut cookies =
            cookies.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
        offered.into_iter().flatten().any(|key| self.is(key))
            || cookies.any(|(name, value)| name == self.cookie && self.is_session(value))
    }

    pub fn demand(&self) -> Response {
        let place = self.header.as_ref().map_or("X-API-Key or Authorization: Bearer", HeaderName::as_str);
        let problem = Problem::new(
            StatusCode::UNAUTHORIZED,
            format!("the server's key is missing or wrong; send it in {place}"),
        );
        ([(header::WWW_AUTHENTICATE, "Bearer")], problem).into_response()
    }

    fn is(&self, offered: &str) -> bool {
        self.same(offered.trim(), self.secret.expose())
    }

    /// In constant time, and without giving away the length.
    fn same(&self, a: &str, b: &str) -> bool {
        self.sign(a) == self.sign(b)
    }

    fn sign(&self, text: &str) -> CtOutput<Hmac<Sha256>> {
        self.signer.clone().chain_update(text).finalize()
    }

    fn session(&self, expires: u64) -> String {
        format!("{expires}.{}", hex::encode(self.sign(&format!("session until {expires}")).into_bytes()))
    }

    fn is_session(&self, value: &str) -> bool {
        let expires = value.split_once('.').and_then(|(expires, _)| expires.parse().ok());
        expires.is_some_and(|expires| expires > now() / 1000 && self.same(value, &self.session(expires)))
    }

    /// `Lax`, so that a link in an alert opens signed in. Nothing is changed by a GET.
    fn set_cookie(&self, value: &str, seconds: u64, request: &HeaderMap) -> [(HeaderName, String); 1] {
        let https = text(request, "origin").is_some_and(|origin| origin.starts_with("https:"));
        let secure = if https { "; Secure" } else { "" };
        [(
            header::SET_COOKIE,
            format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", self.cookie),
        )]
    }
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
            let session = key.session(now() / 1000 + SESSION_SECONDS);
            (key.set_cookie(&session, SESSION_SECONDS, &headers), Redirect::to(next)).into_response()
        }
        Some(_) if wants_page(&headers) => to_sign_in(next, true),
        Some(key) => key.demand(),
    })
}

async fn sign_out(State(security): State<Arc<Security>>, headers: HeaderMap) -> impl IntoResponse {
    (security.key.as_ref().map(|key| key.set_cookie("", 0, &headers)), Redirect::to("/"))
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
        let (ours, seconds) = (key("one"), now() / 1000);
        assert!(ours.is_session(&ours.session(seconds + 600)));
        assert!(!ours.is_session(&ours.session(seconds - 1)));
        assert!(!ours.is_session(&key("two").session(seconds + 600)));
        let extended =
            ours.session(seconds - 1).replacen(&(seconds - 1).to_string(), &(seconds + 600).to_string(), 1);
        assert!(!ours.is_session(&extended));
    }
}
