//! Which samples the pipeline API has, from every page of its runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use bioagent_qc::pipeline::{PipelineRun, RUNS_PAGE};
use candor::{
    Allowance, Attempt, Call, Class, Context, Contract, Draft, Effect, Environment, Fault, Gap, Graph, Halt,
    Next, Runtime, Secret, Store, Tool, ToolSpec, Workflow, async_trait, read_json,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::paging::{After, MAX_PAGES, Paging};
use super::{RUNS, from_arguments, get, to_evidence};
use crate::settings::{Address, Settings};

const STEP: &str = "list";

/// How many runs each sample has, or why the list is not whole. The run goes to a store of its own.
pub(crate) async fn fetch(
    settings: &Settings,
    environment: &Environment,
) -> anyhow::Result<Result<BTreeMap<String, usize>, Vec<Gap>>> {
    let key = environment.get("PIPELINE_API_KEY").map(Secret::new);
    let mut spec = ToolSpec::new(RUNS, "A page of every sample's runs.", Effect::Read);
    spec.timeout = settings.tool_timeout;
    spec.service = settings.pipeline.to_string();
    spec.secrets.extend(key.clone());
    let listing = Listing {
        graph: Graph::builder(STEP).node(STEP, Allowance::new(MAX_PAGES, 0)).build()?,
        page: Arc::new(Page { spec, base: settings.pipeline.clone(), key }),
    };
    let result = Runtime::new(Store::open("memory").await?).run(&listing, ()).await?;
    Ok(match result.answer() {
        Some(counts) if result.gaps.is_empty() => Ok(serde_json::from_str(counts)?),
        _ => Err(result.gaps),
    })
}

struct Page {
    spec: ToolSpec,
    base: Address,
    key: Option<Secret>,
}

#[async_trait]
impl Tool for Page {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn attempt(&self, arguments: &Value, attempt: &Attempt<'_>) -> Result<Value, Fault> {
        #[derive(Deserialize)]
        struct Arguments {
            offset: usize,
        }
        let Arguments { offset } = from_arguments(arguments)?;
        let mut url = self.base.join(["api", "v1", "runs"]);
        url.query_pairs_mut()
            .extend_pairs([("limit", RUNS_PAGE.to_string()), ("offset", offset.to_string())]);
        let runs: Vec<PipelineRun> = read_json(&attempt.send(get(&url, self.key.as_ref())?).await?)?;
        to_evidence(runs.into_iter().map(|run| (run.id, run.sample_id)).collect::<Vec<_>>())
    }
}

struct Listing {
    graph: Graph<&'static str>,
    page: Arc<dyn Tool>,
}

impl Workflow for Listing {
    type Node = &'static str;
    type Input = ();
    type State = ();

    fn name(&self) -> &str {
        "samples"
    }

    fn graph(&self) -> &Graph<&'static str> {
        &self.graph
    }

    fn contract(&self, (): &()) -> Contract {
        Contract::require([RUNS])
    }

    fn tools(&self) -> &[Arc<dyn Tool>] {
        std::slice::from_ref(&self.page)
    }

    fn limits(&self) -> candor::Limits {
        let mut limits = candor::Limits::default();
        limits.tool_calls = MAX_PAGES;
        limits
    }

    fn start(&self, (): ()) {}

    async fn step(
        &self,
        _: &'static str,
        (): &mut (),
        context: &mut Context<'_>,
    ) -> Result<Next<&'static str>, Halt> {
        // By the run's ID, since a run that shifts between pages comes twice.
        let (mut samples, mut paging) = (BTreeMap::new(), Paging::default());
        loop {
            let offset = paging.offset();
            let call =
                Call::new(&*self.page, json!({"offset": offset})).about(format!("from run {}", offset + 1));
            let Ok(page) = context.call(call).await? else { return Ok(Next::Refuse(Vec::new())) };
            let page = Vec::<(String, String)>::deserialize(&*page)?;
            let after = paging.add(RUNS_PAGE, page.iter().map(|(run, _)| run.as_str()));
            samples.extend(page);
            match after {
                After::More => {}
                After::End => break,
                After::Endless(detail) => {
                    return Ok(Next::Refuse(vec![Gap::new(RUNS, Class::Limit, detail)]));
                }
            }
        }
        let mut counts = BTreeMap::<String, usize>::new();
        samples.into_values().for_each(|sample| *counts.entry(sample).or_default() += 1);
        Ok(Next::Answer(Draft::rendered(serde_json::to_string(&counts)?)))
    }
}
