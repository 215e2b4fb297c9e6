//! `${VARIABLE}` and `{argument}` in a tool's address and headers.

use std::collections::BTreeMap;

use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use url::Url;

use crate::environment::Environment;
use crate::secret::Secret;

const ALL_BUT_UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// A header, query parameter or variable whose name holds one of these carries a credential.
const CREDENTIAL_WORDS: [&str; 6] = ["auth", "key", "token", "secret", "password", "cookie"];

fn names_a_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
}

/// Expands variables, and collects those that are secrets.
pub(crate) struct Variables<'a> {
    environment: &'a Environment,
    pub secrets: Vec<Secret>,
}

impl<'a> Variables<'a> {
    pub fn new(environment: &'a Environment) -> Self {
        Self { environment, secrets: Vec::new() }
    }

    /// A variable is a secret if `secret` says so, or its name does.
    pub fn expand(&mut self, text: &str, secret: bool) -> Result<String, String> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            let (name, after) = after.split_once('}').ok_or("a `${` is never closed")?;
            let value = self
                .environment
                .get(name)
                .ok_or_else(|| format!("the environment variable {name} is not set"))?;
            if secret || names_a_credential(name) {
                self.secrets.push(Secret::new(value));
            }
            expanded.extend([before, value]);
            rest = after;
        }
        Ok(expanded + rest)
    }

    /// The value of a header, or of a program's variable.
    pub fn named(&mut self, name: &str, text: &str) -> Result<String, String> {
        if names_a_credential(name) && !text.contains("${") {
            self.secrets.push(Secret::new(text));
        }
        self.expand(text, true)
    }

    pub fn headers(&mut self, headers: &BTreeMap<String, String>) -> Result<HeaderMap, String> {
        let mut expanded = HeaderMap::new();
        for (name, text) in headers {
            let value = HeaderValue::try_from(self.named(name, text)?);
            let mut value =
                value.map_err(|_| format!("the value of `{name}` holds a character that a header cannot"))?;
            value.set_sensitive(true);
            let name = HeaderName::try_from(name).map_err(|_| format!("`{name}` is not a header's name"))?;
            expanded.try_insert(name, value).map_err(|_| "there are too many headers")?;
        }
        Ok(expanded)
    }
}

#[derive(Debug, Clone)]
enum Part {
    Fixed(String),
    Argument { name: String, in_path: bool },
}

/// An address in which arguments can fill in the path and query, and nothing else.
#[derive(Debug, Clone)]
pub(crate) struct UrlTemplate {
    parts: Vec<Part>,
    origin: String,
}

impl UrlTemplate {
    pub fn parse(text: &str, variables: &mut Variables<'_>) -> Result<Self, String> {
        let (mut parts, mut rest, mut in_path) = (Vec::new(), text, true);
        // Variables are expanded piece by piece, so that braces in their values stay text.
        while !rest.is_empty() {
            let (before, after) = rest.split_once('{').unwrap_or((rest, "}"));
            let (name, after) = after.split_once('}').ok_or("a `{` is never closed")?;
            let variable = before.strip_suffix('$');
            let fixed = variable.unwrap_or(before);
            in_path &= !fixed.contains('?');
            parts.push(Part::Fixed(fixed.to_owned()));
            if variable.is_some() {
                parts.push(Part::Fixed(variables.expand(&format!("${{{name}}}"), false)?));
            } else if before != rest {
                parts.push(Part::Argument { name: name.to_owned(), in_path });
            }
            rest = after;
        }
        let template = Self { parts, origin: String::new() };
        let probe = |value: &str| {
            template
                .fill(|_, _| Ok(value.to_owned()))
                .ok()
                .filter(|url| matches!(url.scheme(), "http" | "https"))
        };
        let (Some(one), Some(other)) = (probe("1"), probe("2")) else {
            return Err(
                "this is not an http or https address, with arguments in its path and query only".to_owned()
            );
        };
        if one.authority() != other.authority() {
            return Err("an argument must not be part of the host or port".to_owned());
        }
        let in_query = one
            .query_pairs()
            .filter(|(name, _)| names_a_credential(name))
            .map(|(_, value)| Secret::new(value));
        variables.secrets.extend(in_query.chain(one.password().map(Secret::new)));
        Ok(Self { origin: one.origin().ascii_serialization(), ..template })
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Argument { name, .. } => Some(name.as_str()),
            Part::Fixed(_) => None,
        })
    }

    pub fn render(&self, arguments: &Value) -> Result<Url, String> {
        self.fill(|name, in_path| {
            let text = match arguments.get(name) {
                None | Some(Value::Null) => return Err(format!("`{name}` is required")),
                Some(Value::Array(_) | Value::Object(_)) => {
                    return Err(format!("`{name}` must be a single value"));
                }
                Some(value) => plain(value),
            };
            // Encoding cannot hide dots, and some servers decode a slash before they resolve them.
            if in_path
                && (text.trim().is_empty()
                    || text.split(['/', '\\']).any(|piece| matches!(piece, "." | "..")))
            {
                return Err(format!("`{name}` must not be empty or hold `.` or `..` as a path segment"));
            }
            Ok(utf8_percent_encode(&text, ALL_BUT_UNRESERVED).to_string())
        })
    }

    fn fill(&self, argument: impl Fn(&str, bool) -> Result<String, String>) -> Result<Url, String> {
        let piece = |part: &Part| match part {
            Part::Fixed(text) => Ok(text.clone()),
            Part::Argument { name, in_path } => argument(name, *in_path),
        };
        Url::parse(&self.parts.iter().map(piece).collect::<Result<String, _>>()?)
            .map_err(|error| error.to_string())
    }
}

/// A string without its quotes; anything else as JSON.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
