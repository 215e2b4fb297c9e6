//! Fetching one sample from the pipeline API: all routes at once, a page of each per round.
//! A list that a batch shares takes one call.

use std::collections::BTreeSet;
use std::sync::Arc;

use bioagent_qc::pipeline::{Alert, Alerts, Replies};
use bioagent_qc::{SampleId, Source, Task};
use candor::{Call, CallResult, Class, Context, Failure, Gap, Halt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::paging::{After, MAX_PAGES, Paging};
use super::pipeline::{Arguments, PipelineTool, Route};

/// Three lists and two single replies.
pub(crate) const MAX_CALLS: u32 = 3 * MAX_PAGES + 2;

/// How a pass over the routes ended.
pub(crate) enum Pass {
    Enough(Box<Replies>),
    /// Required evidence is missing for a reason that may pass.
    Again,
    Hopeless,
}

enum Standing {
    Open,
    Done,
    Failed(Failure),
    /// The list does not end, so what was read of it proves nothing.
    Endless(String),
}

struct Progress {
    route: Route,
    required: bool,
    standing: Standing,
    pages: Vec<Arc<Value>>,
    paging: Paging,
}

/// What has been fetched so far. A second pass goes on where the first one failed.
pub(crate) struct Fetch(Vec<Progress>);

impl Fetch {
    pub fn new(task: Task) -> Self {
        let progress = |route| {
            let (wanted, required) = match route {
                Route::Runs => (true, true),
                Route::Summary => (task.covers_concordance(), false),
                Route::Concordance => (task.covers_concordance(), true),
                Route::Reproducibility => (task.covers_reproducibility(), !task.covers_concordance()),
                Route::Alerts => (true, false),
            };
            let (pages, paging) = (Vec::new(), Paging::default());
            wanted.then_some(Progress { route, required, standing: Standing::Open, pages, paging })
        };
        Self(Route::ALL.into_iter().filter_map(progress).collect())
    }

    pub async fn pass(
        &mut self,
        sample: &SampleId,
        tools: &[Arc<PipelineTool>],
        context: &mut Context<'_>,
    ) -> Result<Pass, Halt> {
        for progress in self.0.iter_mut().filter(|progress| progress.may_recover()) {
            progress.standing = Standing::Open;
        }
        while self.lost().next().is_none() && !self.sample_is_unknown() {
            let runs = self.run_ids();
            let (mut asking, mut calls) = (Vec::new(), Vec::new());
            for progress in self.0.iter_mut().filter(|progress| matches!(progress.standing, Standing::Open)) {
                let tool = tools.iter().find(|tool| tool.route == progress.route);
                let tool =
                    tool.ok_or_else(|| Halt::error(format!("there is no tool {}", progress.route.tool())))?;
                if let Some(call) = progress.next_call(sample, runs.as_ref(), tool)? {
                    calls.push(call);
                    asking.push((progress, tool));
                }
            }
            if calls.is_empty() {
                break;
            }
            for ((progress, tool), result) in asking.into_iter().zip(context.call_all(calls).await?) {
                progress.take(result, tool);
            }
        }
        if self.sample_is_unknown() || self.lost().next().is_none() {
            return Ok(Pass::Enough(Box::new(self.replies()?)));
        }
        Ok(if self.lost().all(Progress::may_recover) { Pass::Again } else { Pass::Hopeless })
    }

    /// The gaps that no failed call accounts for.
    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        self.0.iter().filter_map(|progress| match &progress.standing {
            Standing::Endless(detail) => Some(Gap::new(progress.route.tool(), Class::Limit, detail)),
            Standing::Open | Standing::Done | Standing::Failed(_) => None,
        })
    }

    /// The tools without which this task has no report.
    pub fn required_tools(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().filter(|progress| progress.required).map(|progress| progress.route.tool())
    }

    /// The required tools that gave out.
    pub fn lost_tools(&self) -> impl Iterator<Item = &'static str> {
        self.lost().map(|progress| progress.route.tool())
    }

    fn lost(&self) -> impl Iterator<Item = &Progress> {
        let is_lost = |standing: &Standing| matches!(standing, Standing::Failed(_) | Standing::Endless(_));
        self.0.iter().filter(move |progress| progress.required && is_lost(&progress.standing))
    }

    fn sample_is_unknown(&self) -> bool {
        self.done(Route::Runs).is_some_and(|runs| runs.items().next().is_none())
    }

    /// `None` until all of the sample's runs are listed.
    fn run_ids(&self) -> Option<BTreeSet<String>> {
        Some(self.done(Route::Runs)?.items().filter_map(id).map(str::to_owned).collect())
    }

    fn done(&self, route: Route) -> Option<&Progress> {
        self.of(route).filter(|progress| matches!(progress.standing, Standing::Done))
    }

    fn of(&self, route: Route) -> Option<&Progress> {
        self.0.iter().find(|progress| progress.route == route)
    }

    fn replies(&self) -> Result<Replies, Halt> {
        let Source::Available(runs) = self.list(Route::Runs)? else {
            return Err(Halt::error("the replies were joined without the sample's runs"));
        };
        Ok(Replies {
            runs,
            concordance: self.list(Route::Concordance)?,
            summary: self.single(Route::Summary)?,
            reproducibility: self.single(Route::Reproducibility)?,
            alerts: self.alerts()?,
        })
    }

    fn list<T: DeserializeOwned>(&self, route: Route) -> Result<Source<Vec<T>>, Halt> {
        let Some(progress) = self.of(route) else { return Ok(Source::NotAsked) };
        if !matches!(progress.standing, Standing::Done) {
            return Ok(Source::Unavailable);
        }
        Ok(Source::Available(progress.items().map(T::deserialize).collect::<Result<_, _>>()?))
    }

    fn alerts(&self) -> Result<Source<Alerts>, Halt> {
        Ok(match self.done(Route::Alerts).and_then(|alerts| alerts.pages.first()) {
            Some(shared) if !shared.is_array() => Source::Available(Alerts::deserialize(&**shared)?),
            _ => self.list::<Alert>(Route::Alerts)?.map(Alerts::from),
        })
    }

    fn single<T: DeserializeOwned>(&self, route: Route) -> Result<Source<T>, Halt> {
        let Some(progress) = self.of(route) else { return Ok(Source::NotAsked) };
        Ok(match (&progress.standing, progress.pages.first()) {
            (Standing::Done, Some(reply)) => Source::Available(T::deserialize(&**reply)?),
            (Standing::Failed(failure), _) if failure.status() == Some(404) => Source::NoData,
            _ => Source::Unavailable,
        })
    }
}

impl Progress {
    fn may_recover(&self) -> bool {
        matches!(&self.standing, Standing::Failed(failure) if failure.class() == Class::Transient)
    }

    /// `None` while it must wait for the sample's runs.
    fn next_call<'t>(
        &self,
        sample: &SampleId,
        runs: Option<&BTreeSet<String>>,
        tool: &'t PipelineTool,
    ) -> Result<Option<Call<'t>>, Halt> {
        let runs = match runs {
            _ if !(tool.is_shared() && self.route == Route::Concordance) => BTreeSet::new(),
            Some(runs) => runs.clone(),
            None => return Ok(None),
        };
        let offset = page_size(tool).map(|_| self.paging.offset());
        let call =
            Call::new(tool, serde_json::to_value(Arguments { sample_id: sample.clone(), offset, runs })?);
        // Each page has its own subject, so that one page's success cannot clear another's failure.
        Ok(Some(match (self.pages.len(), self.route) {
            (0, Route::Alerts) => call,
            (0, _) => call.about(sample.as_str()),
            (read, Route::Alerts) => call.about(format!("page {}", read + 1)),
            (read, _) => call.about(format!("{sample}, page {}", read + 1)),
        }))
    }

    fn take(&mut self, result: CallResult, tool: &PipelineTool) {
        self.standing = match result {
            Ok(page) => self.add(page, page_size(tool)),
            Err(failure) => Standing::Failed(failure),
        };
    }

    fn add(&mut self, page: Arc<Value>, size: Option<usize>) -> Standing {
        self.pages.push(page.clone());
        let (Some(size), Some(items)) = (size, page.as_array()) else { return Standing::Done };
        match self.paging.add(size, items.iter().map(|item| id(item).unwrap_or_default())) {
            After::More => Standing::Open,
            After::End => Standing::Done,
            After::Endless(detail) => Standing::Endless(detail),
        }
    }

    fn items(&self) -> impl Iterator<Item = &Value> {
        self.pages.iter().filter_map(|page| page.as_array()).flatten()
    }
}

/// `None` if one call gives all.
fn page_size(tool: &PipelineTool) -> Option<usize> {
    tool.route.page_size().filter(|_| !tool.is_shared())
}

fn id(item: &Value) -> Option<&str> {
    item.get("id")?.as_str()
}
