//! A JSON Schema, compiled once.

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
