//! One call, made as an analysis would make it, so that it is classified and its secrets are masked.

use std::sync::Arc;

use candor::{
    Allowance, Call, Context, Contract, Draft, Error, Gap, Graph, Halt, Model, Next, Prompt, Runtime, Store,
    Tool, Workflow,
};
use serde_json::Value;

pub(super) enum Target {
    Tool(Arc<dyn Tool>, Value),
    Model(Model),
}

struct Probe {
    graph: Graph<&'static str>,
    target: Target,
}

/// Why the call failed, if it did. The run goes to a store of its own, and so into no statistics.
pub(super) async fn probe(target: Target) -> Result<Option<Gap>, Error> {
    let graph = Graph::builder("call").node("call", Allowance::new(1, 1)).build()?;
    let runtime = Runtime::new(Store::open("memory").await?);
    Ok(runtime.run(&Probe { graph, target }, ()).await?.gaps.into_iter().next())
}

impl Workflow for Probe {
    type Node = &'static str;
    type Input = ();
    type State = ();

    fn name(&self) -> &str {
        "doctor"
    }

    fn graph(&self) -> &Graph<&'static str> {
        &self.graph
    }

    fn contract(&self, (): &()) -> Contract {
        Contract::claims_only()
    }

    fn tools(&self) -> &[Arc<dyn Tool>] {
        match &self.target {
            Target::Tool(tool, _) => std::slice::from_ref(tool),
            Target::Model(_) => &[],
        }
    }

    fn model(&self) -> Option<&Model> {
        match &self.target {
            Target::Model(model) => Some(model),
            Target::Tool(..) => None,
        }
    }

    fn start(&self, (): ()) {}

    async fn step(
        &self,
        _: &'static str,
        (): &mut (),
        context: &mut Context<'_>,
    ) -> Result<Next<&'static str>, Halt> {
        let answered = match &self.target {
            Target::Tool(tool, arguments) => {
                context.call(Call::new(&**tool, arguments.clone())).await?.is_ok()
            }
            Target::Model(_) => context.ask(Prompt::new("a check", "Say OK.", "OK?")).await.is_ok(),
        };
        Ok(if answered { Next::Answer(Draft::rendered("It answered.")) } else { Next::Refuse(Vec::new()) })
    }
}
