//! The meaning that a tool's configuration gives to HTTP statuses.

use std::collections::BTreeMap;

use candor_core::failure::{Class, Fault};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Stored with a run, so that a drill treats a status as the tool would.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Statuses {
    pub empty: Vec<u16>,
    pub classes: BTreeMap<u16, Class>,
}

impl Statuses {
    /// `None` if the status has its usual meaning.
    pub fn meaning(&self, status: u16, fault: impl FnOnce() -> Fault) -> Option<Result<Value, Fault>> {
        if self.empty.contains(&status) {
            return Some(Ok(Value::Array(Vec::new())));
        }
        self.classes.get(&status).map(|class| Err(fault().with_class(*class)))
    }
}
