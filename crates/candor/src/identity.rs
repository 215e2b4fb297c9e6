//! What is known of an agent before its first step.

use std::sync::Arc;

use candor_core::limits::Limits;

use crate::model::Model;
use crate::secret::Redactor;
use crate::tool::Tool;

/// What is known of an agent before its first step.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Identity<'a> {
    /// The name under which its runs are stored.
    pub name: &'a str,
    /// Which program can rebuild it.
    pub kind: &'a str,
    /// The budgets of one run.
    pub limits: Limits,
    /// Its model, if it has one.
    pub model: Option<&'a Model>,
    /// Every tool that it may call.
    pub tools: &'a [Arc<dyn Tool>],
}

impl Identity<'_> {
    pub(crate) fn redactor(&self) -> Redactor {
        let of_tools = self.tools.iter().flat_map(|tool| tool.spec().secrets.iter().cloned());
        Redactor::new(of_tools.chain(self.model.and_then(Model::secret)))
    }
}
