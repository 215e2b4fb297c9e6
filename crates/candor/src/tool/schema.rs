//! A JSON Schema, compiled once.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

/// More than this would not fit the reason that a model is given.
const ERRORS_SHOWN: usize = 3;

#[derive(Debug, Clone)]
pub(crate) struct Schema {
    source: Value,
    validator: Option<Arc<jsonschema::Validator>>,
}

impl Schema {
    pub fn any_object() -> Self {
        Self { source: json!({"type": "object", "properties": {}}), validator: None }
    }

    /// A `$ref` to another document is an error: it is never fetched.
    pub fn new(source: Value) -> Result<Self, String> {
        let validator = jsonschema::validator_for(&source)
            .map_err(|error| format!("this is not a valid JSON Schema: {error}"))?;
        Ok(Self { source, validator: Some(Arc::new(validator)) })
    }

    pub fn source(&self) -> &Value {
        &self.source
    }

    /// Says so if a call cannot have this argument. A map, or a schema that says nothing, takes any.
    pub fn declares(&self, argument: &str) -> Result<(), String> {
        let (mut names, mut followed) = (BTreeSet::new(), BTreeSet::new());
        let (mut parts, mut is_map, mut is_typed) = (vec![&self.source], false, false);
        while let Some(part) = parts.pop() {
            let properties = part.get("properties").and_then(Value::as_object);
            names.extend(properties.into_iter().flatten().map(|(name, _)| name.as_str()));
            is_map |= part.get("additionalProperties").is_some_and(|others| *others != false);
            is_typed |= part.get("type").is_some() && self.validator.is_some();
            parts.extend(
                ["allOf", "anyOf", "oneOf"].iter().filter_map(|key| part.get(key)?.as_array()).flatten(),
            );
            let pointer = part.get("$ref").and_then(|target| target.as_str()?.strip_prefix('#'));
            parts
                .extend(pointer.filter(|new| followed.insert(*new)).and_then(|new| self.source.pointer(new)));
        }
        if names.contains(argument) || names.is_empty() && (is_map || !is_typed) {
            return Ok(());
        }
        let known = if names.is_empty() { "none".to_owned() } else { Vec::from_iter(names).join(", ") };
        Err(format!("`{argument}` is not one of the tool's `parameters`; it has: {known}"))
    }

    pub fn validate(&self, value: &Value) -> Result<(), String> {
        let errors =
            self.validator.iter().flat_map(|validator| validator.iter_errors(value)).take(ERRORS_SHOWN);
        let reasons: Vec<String> = errors
            .map(|error| match error.instance_path().as_str() {
                "" => error.masked().to_string(),
                path => format!("{path}: {}", error.masked()),
            })
            .collect();
        if reasons.is_empty() { Ok(()) } else { Err(reasons.join("; ")) }
    }
}
