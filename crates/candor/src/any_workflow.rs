//! A workflow with its types erased.

use candor_core::limits::WorstCase;
use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::driver::{self, Context};
use crate::error::Error;
use crate::identity::Identity;
use crate::result::RunResult;
use crate::workflow::Workflow;

/// A [`Workflow`] with its types erased, so that commands and servers can run any agent. Every
/// workflow has it, and it cannot be implemented otherwise.
#[expect(private_bounds, reason = "the trait is sealed, and only the runtime may drive an agent")]
pub trait AnyWorkflow: Driven + Send + Sync {
    /// Its name, limits, model and tools.
    fn identity(&self) -> Identity<'_>;

    /// Its [`config`](Workflow::config) as a run stores it, with secrets masked.
    fn stored_config(&self) -> Value;
}

impl<W: Workflow> AnyWorkflow for W {
    fn identity(&self) -> Identity<'_> {
        let (name, kind) = (self.name(), self.kind());
        Identity { name, kind, limits: self.limits(), model: self.model(), tools: self.tools() }
    }

    fn stored_config(&self) -> Value {
        self.identity().redactor().value(self.config())
    }
}

/// A run's result, and its label.
type Driving<'a> = BoxFuture<'a, Result<(RunResult, Option<String>), Error>>;

pub(crate) trait Driven {
    fn erased_worst_case(&self) -> WorstCase;

    /// Checks that `input` fits, and gives the run's title.
    fn title_of(&self, input: &Value) -> Result<String, Error>;

    fn drive<'a>(&'a self, input: Value, context: Context<'a>) -> Driving<'a>;
}

impl<W: Workflow> Driven for W {
    fn erased_worst_case(&self) -> WorstCase {
        self.worst_case()
    }

    fn title_of(&self, input: &Value) -> Result<String, Error> {
        Ok(self.title(&typed_input::<W>(input)?))
    }

    fn drive<'a>(&'a self, input: Value, context: Context<'a>) -> Driving<'a> {
        Box::pin(async move {
            let state = self.start(typed_input::<W>(&input)?);
            driver::drive(self, state, context).await
        })
    }
}

fn typed_input<W: Workflow>(input: &Value) -> Result<W::Input, Error> {
    serde::Deserialize::deserialize(input)
        .map_err(|error| Error::Config(format!("the input does not fit this agent: {error}")))
}
