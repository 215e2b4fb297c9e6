//! The calls of a finished run, as material for playing it again.

use std::sync::Arc;

use candor_core::MODEL;
use candor_core::history::Standing;
use serde_json::Value;

use crate::runtime::run::history_for;
use crate::{AnyWorkflow, CallResult, Error, Store};

#[derive(Debug)]
pub(crate) struct RecordedCall {
    pub id: u32,
    pub tool: String,
    pub subject: Option<String>,
    pub arguments: Value,
    pub result: CallResult,
}

impl RecordedCall {
    pub fn is_model(&self) -> bool {
        self.tool == MODEL
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.tool == other.tool && self.arguments == other.arguments
    }
}

#[derive(Debug)]
pub(crate) struct Recording {
    pub input: Value,
    pub config: Value,
    /// Those that were sent, in order.
    pub calls: Vec<RecordedCall>,
}

impl Recording {
    pub async fn load(store: &Store, agent: &dyn AnyWorkflow, id: &str) -> Result<Arc<Self>, Error> {
        if store.result(id).await?.is_none() {
            return Err(Error::unusable(id, "it has not ended; resume it first"));
        }
        let history = history_for(agent, id, &store.entries(id, 0).await?)?;
        let sent = history.calls.into_iter().filter(|(_, call)| call.attempts > 0);
        let calls: Vec<RecordedCall> = sent
            .filter_map(|(id, call)| {
                let Standing::Ended(result) = call.standing else { return None };
                let subject = call.asked.get("subject").and_then(Value::as_str).map(str::to_owned);
                Some(RecordedCall {
                    id,
                    tool: call.tool,
                    subject,
                    arguments: call.asked.get("arguments")?.clone(),
                    result,
                })
            })
            .collect();
        // No case could be silent, and a drill that cannot fail proves nothing.
        if !calls.iter().any(|call| !call.is_model() && call.result.is_ok()) {
            return Err(Error::unusable(
                id,
                "it has no successful tool call to take away; drill a run that went well",
            ));
        }
        Ok(Arc::new(Self { input: history.input, config: history.config, calls }))
    }
}
