//! Keeping credentials out of the journal, logs and prompts, even when a service echoes them.

use std::fmt;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

pub(crate) const MASK: &str = "[redacted]";
/// Masking anything shorter would mangle ordinary data.
const SHORTEST: usize = 6;

/// A credential. It has no `Display` or `Serialize`, and its `Debug` shows nothing.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// Wraps a credential.
    pub fn new(value: impl Into<String>) -> Self {
        Self(value.into())
    }

    /// The credential, for the one request that needs it.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// Masks every secret of an agent in whatever enters its run.
#[derive(Clone)]
pub struct Redactor(Vec<String>);

impl Redactor {
    /// Masks these, also as JSON and addresses spell them. One of under six bytes is left alone.
    pub fn new(secrets: impl IntoIterator<Item = Secret>) -> Self {
        let mut forms = Vec::new();
        for Secret(secret) in secrets {
            let in_json = Value::from(secret.as_str()).to_string();
            let in_json = in_json.trim_matches('"');
            // A variable may hold a whole header, of which a service echoes only the token.
            forms.extend(secret.split_once(' ').map(|(_scheme, token)| token.to_owned()));
            forms.extend([in_json.replace('/', "\\/"), in_json.to_owned()]);
            forms.push(url::form_urlencoded::byte_serialize(secret.as_bytes()).collect());
            forms.push(utf8_percent_encode(&secret, NON_ALPHANUMERIC).to_string());
            forms.push(secret);
        }
        forms.retain(|form| form.len() >= SHORTEST);
        // Longest first, or a secret inside another would leave the rest of that one showing.
        forms.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        forms.dedup();
        Self(forms)
    }

    /// The text, masked.
    pub fn text(&self, text: String) -> String {
        // An error's body is not parsed, and some servers write every `+` or `=` in it as an escape.
        let unescaped = text.contains("\\u00").then(|| without_ascii_escapes(&text));
        let text = unescaped.filter(|plain| self.0.iter().any(|form| plain.contains(form))).unwrap_or(text);
        self.0
            .iter()
            .fold(text, |text, form| if text.contains(form) { text.replace(form, MASK) } else { text })
    }

    /// The value, with every key and string masked.
    pub fn value(&self, value: Value) -> Value {
        match value {
            _ if self.0.is_empty() => value,
            Value::String(text) => Value::String(self.text(text)),
            Value::Array(items) => items.into_iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, field)| (self.text(key), self.value(field))).collect()
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => value,
        }
    }
}

fn without_ascii_escapes(text: &str) -> String {
    let mut parts = text.split("\\u00");
    let mut plain = String::from_iter(parts.next());
    for part in parts {
        let escape = part.split_at_checked(2);
        match escape.and_then(|(code, rest)| Some((u8::from_str_radix(code, 16).ok()?, rest))) {
            Some((byte, rest)) => plain.extend([char::from(byte)].into_iter().chain(rest.chars())),
            None => plain.extend(["\\u00", part]),
        }
    }
    plain
}
