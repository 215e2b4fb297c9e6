//! A job runs with the settings that it was accepted under, or not at all.
//!
//! A worker does not adopt a job's settings: it would send its own keys to addresses that others chose.

use std::sync::Arc;

use candor::internal::Redactor;
use candor::{
    AnyWorkflow, Context, Contract, Ending, Graph, Halt, Limits, Model, Next, Presentation, Store, Tool,
    Workflow,
};
use serde_json::Value;

/// A workflow that sets a job aside, before any call, if it was stored with other settings.
pub(super) struct AsAccepted<W> {
    workflow: W,
    /// With secrets masked, as a job's are.
    settings: Value,
    store: Store,
}

impl<W: Workflow> AsAccepted<W> {
    pub fn new(workflow: W, store: Store) -> Self {
        let settings = Redactor::new(workflow.identity().secrets).value(workflow.config());
        Self { workflow, settings, store }
    }

    async fn compare(&self, run: &str) -> Result<(), Halt> {
        let entries = self.store.entries(run, 0).await.map_err(|error| {
            tracing::error!(run, %error, "a job's settings cannot be read");
            Halt::error("its settings could not be read from the store; submit it again")
        })?;
        let accepted = entries.first().and_then(|entry| entry.payload.as_ref()?.get("config")?.as_object());
        let differs = |(name, value): &(&String, &Value)| self.settings.get(name) != Some(value);
        let names: Vec<&str> =
            accepted.into_iter().flatten().filter(differs).map(|(name, _)| &**name).collect();
        if names.is_empty() {
            return Ok(());
        }
        Err(Halt::error(format!(
            "it was accepted under other settings than its worker has ({}); start every server and worker alike, and submit it again",
            names.join(", ")
        )))
    }
}

impl<W: Workflow> Workflow for AsAccepted<W> {
    type Node = W::Node;
    type Input = W::Input;
    /// With whether the settings have been compared.
    type State = (W::State, bool);

    fn start(&self, input: W::Input) -> Self::State {
        (self.workflow.start(input), false)
    }

    async fn step(
        &self,
        node: W::Node,
        (state, compared): &mut Self::State,
        context: &mut Context<'_>,
    ) -> Result<Next<W::Node>, Halt> {
        if !std::mem::replace(compared, true) {
            self.compare(context.id()).await?;
        }
        self.workflow.step(node, state, context).await
    }

    fn present(
        &self,
        (state, _): &Self::State,
        ending: &Ending,
        context: &Context<'_>,
    ) -> Result<Presentation, Halt> {
        self.workflow.present(state, ending, context)
    }

    fn name(&self) -> &str {
        self.workflow.name()
    }

    fn kind(&self) -> &str {
        self.workflow.kind()
    }

    fn graph(&self) -> &Graph<W::Node> {
        self.workflow.graph()
    }

    fn contract(&self, (state, _): &Self::State) -> Contract {
        self.workflow.contract(state)
    }

    fn tools(&self) -> &[Arc<dyn Tool>] {
        self.workflow.tools()
    }

    fn model(&self) -> Option<&Model> {
        self.workflow.model()
    }

    fn limits(&self) -> Limits {
        self.workflow.limits()
    }

    fn config(&self) -> Value {
        self.workflow.config()
    }

    fn title(&self, input: &W::Input) -> String {
        self.workflow.title(input)
    }
}
