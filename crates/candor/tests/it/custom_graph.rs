//! The runtime holds its promises against an agent whose own code does not.

use std::sync::Arc;

use candor::{
    Allowance, Call, Class, Context, Contract, Draft, Effect, Error, Graph, GraphError, Halt, Next, Outcome,
    Tool, Workflow,
};
use serde_json::json;

use crate::support::*;

/// Calls its tool ten times a step, ignores what comes of it, and always wants to go round again.
struct Careless {
    graph: Graph<&'static str>,
    tools: Vec<Arc<dyn Tool>>,
    answers_at: &'static str,
}

fn careless(effect: Effect, answers_at: &'static str) -> Careless {
    let nodes = Graph::builder("work").node("work", Allowance::new(2, 0)).node("end", Allowance::NONE);
    let graph = nodes.bounded_edge("work", "work", "again", 3, "end").build().unwrap();
    Careless { graph, tools: vec![Arc::new(Endpoint::new("tool", effect))], answers_at }
}

impl Workflow for Careless {
    type Node = &'static str;
    type Input = ();
    type State = u32;

    fn name(&self) -> &str {
        "careless"
    }

    fn graph(&self) -> &Graph<&'static str> {
        &self.graph
    }

    fn contract(&self, _: &u32) -> Contract {
        Contract::any_tool()
    }

    fn tools(&self) -> &[Arc<dyn Tool>] {
        &self.tools
    }

    fn start(&self, (): ()) -> u32 {
        0
    }

    async fn step(
        &self,
        node: &'static str,
        id: &mut u32,
        context: &mut Context<'_>,
    ) -> Result<Next<&'static str>, Halt> {
        for _ in 0..10 {
            *id += 1;
            let _ignored = context.call(Call::new(&*self.tools[0], json!({"id": id}))).await;
        }
        Ok(if node == self.answers_at {
            Next::Answer(Draft::rendered("All is well."))
        } else {
            Next::Go("work")
        })
    }
}

#[tokio::test]
async fn it_cannot_pass_its_worst_case_or_hide_that_it_tried() {
    let (runtime, network) = on(&memory().await, |_| (200, None));
    let agent = careless(Effect::Read, "end");
    let result = runtime.run(&agent, ()).await.unwrap();
    assert_eq!((network.paths().len(), agent.worst_case().tool_calls), (8, 8));
    assert_eq!((result.outcome, result.gaps[0].class), (Outcome::Partial, Class::Limit));
}

#[tokio::test]
async fn it_cannot_answer_without_evidence() {
    let (runtime, network) = on(&memory().await, |_| (401, None));
    let result = runtime.run(&careless(Effect::Read, "end"), ()).await.unwrap();
    assert_eq!((result.outcome, result.answer(), network.paths().len()), (Outcome::Refused, None, 1));
}

#[tokio::test]
async fn it_cannot_go_on_after_an_ambiguous_write() {
    let (runtime, network) = on(&memory().await, |_| (500, None));
    let result = runtime.run(&careless(Effect::Write, "end"), ()).await.unwrap();
    assert_eq!((result.outcome, network.paths().len()), (Outcome::NeedsHuman, 1));
}

#[tokio::test]
async fn it_cannot_leave_its_graph() {
    let (runtime, _) = on(&memory().await, |_| (200, None));
    let error = async |answers_at| runtime.run(&careless(Effect::Read, answers_at), ()).await.unwrap_err();
    assert!(matches!(error("work").await, Error::Graph(GraphError::NotAnEnd(_))));
    assert!(matches!(error("nowhere").await, Error::Graph(GraphError::NoSuchEdge(..))));
}

#[tokio::test]
async fn it_cannot_run_with_a_subject_that_its_tool_lacks() {
    let (runtime, network) = on(&memory().await, |_| (200, None));
    let schema = json!({"type": "object", "properties": {"id": {}}});
    let mut spec = candor::ToolSpec::new("tool", "", Effect::Read).with_parameters(schema).unwrap();
    spec.subject = Some("typo".to_owned());
    let agent = Careless { tools: vec![Arc::new(Endpoint(spec))], ..careless(Effect::Read, "end") };
    assert!(matches!(runtime.run(&agent, ()).await, Err(Error::Config(why)) if why.contains("`typo`")));
    assert_eq!(network.paths().len(), 0);
}
