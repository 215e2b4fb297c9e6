//! A graph of one's own that asks a model.

use std::sync::Arc;

use candor::journal::Event;
use candor::testing::{Turn, runtime, scripted_model};
use candor::{
    Allowance, Context, Contract, Decision, Environment, Error, Facts, Fault, Graph, Halt, Model, Next,
    Outcome, Policy, Prompt, Repair, Review, Tool, Workflow,
};

struct Writer(Graph<&'static str>, Option<Model>);

fn writer(model: Option<Model>) -> Writer {
    let nodes = Graph::builder("write").node("write", Allowance::new(0, 1)).node("end", Allowance::NONE);
    let edges = nodes.bounded_edge("write", "write", "repair", 1, "end").edge("write", "end", "");
    Writer(edges.build().unwrap(), model)
}

impl Workflow for Writer {
    type Node = &'static str;
    type Input = ();
    type State = (Option<candor::Draft>, Option<Repair>);

    fn name(&self) -> &str {
        "writer"
    }

    fn graph(&self) -> &Graph<&'static str> {
        &self.0
    }

    fn contract(&self, _: &Self::State) -> Contract {
        Contract::claims_only()
    }

    fn tools(&self) -> &[Arc<dyn Tool>] {
        &[]
    }

    fn model(&self) -> Option<&Model> {
        self.1.as_ref()
    }

    fn start(&self, (): ()) -> Self::State {
        (None, None)
    }

    async fn step(
        &self,
        node: &'static str,
        state: &mut Self::State,
        context: &mut Context<'_>,
    ) -> Result<Next<&'static str>, Halt> {
        if node == "end" {
            return Ok(Next::Answer(state.0.take().unwrap()));
        }
        let (mut facts, given) = (Facts::new(), "ACME owes $40.");
        facts.given(given);
        let text = context.ask(Prompt::new("a reminder", "", given).repairing(state.1.as_ref())).await?;
        let Review { decision, draft, .. } =
            context.review(text, &self.contract(state), Policy::new(&facts).with_repair("Again."))?;
        state.0 = Some(draft);
        let Decision::Repair(repair) = decision else { return Ok(Next::Go("end")) };
        state.1 = Some(repair);
        Ok(Next::Go("write"))
    }
}

#[tokio::test]
async fn a_false_text_is_repaired_once_and_each_rejection_is_in_the_trace() {
    for (second, answer, rejected) in [("Pay $40.", Some("Pay $40."), 1), ("Pay $77.", None, 2)] {
        let runtime = runtime().await.unwrap();
        let model = scripted_model([Turn::say("Pay $77."), Turn::say(second)]);
        let result = runtime.run(&writer(Some(model)), ()).await.unwrap();
        let entries = runtime.store().entries(&result.id, 0).await.unwrap();
        let notes = entries.iter().filter(|entry| matches!(entry.event, Event::Note { .. }));
        let notes = notes.filter(|note| note.payload.as_ref().unwrap()["text"] == "Pay $77.");
        assert_eq!((result.answer(), notes.count()), (answer, rejected));
    }
}

#[tokio::test]
async fn a_models_failure_that_is_passed_up_is_a_refusal_and_a_missing_model_is_an_error() {
    let (runtime, down) = (runtime().await.unwrap(), scripted_model([Turn::fail(Fault::http(401, ""))]));
    let result = runtime.run(&writer(Some(down)), ()).await.unwrap();
    let gaps: Vec<_> = result.gaps.iter().map(|gap| (gap.status, gap.attempts)).collect();
    assert_eq!((result.outcome, gaps), (Outcome::Refused, vec![(Some(401), 1)]));
    assert!(matches!(runtime.run(&writer(None), ()).await, Err(Error::Workflow(_))));
}

#[test]
fn a_real_model_needs_a_name_and_a_key() {
    let keys = Environment::from_iter([("ANTHROPIC_API_KEY", "synthetic"), ("OPENAI_API_KEY", "synthetic")]);
    let constructors = [Model::anthropic, Model::openai, Model::openai_responses];
    for (model, spec) in
        constructors.into_iter().zip(["anthropic:m:8b", "openai:m:8b", "openai-responses:m:8b"])
    {
        assert!(model("m", &Environment::default()).is_err() && model("", &keys).is_err());
        assert_eq!(model("m:8b", &keys).unwrap().spec(), spec);
    }
    assert!(Model::from_spec("none", &keys).is_err());
}
