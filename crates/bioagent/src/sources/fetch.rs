//! Fetching one sample from the pipeline API: all routes at once, a page of each per round.

use std::collections::BTreeSet;
use std::sync::Arc;

use bioagent_qc::pipeline::Replies;
use bioagent_qc::{SampleId, Source, Task};
use candor::{Call, CallResult, Class, Context, Failure, Gap, Halt};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::pipeline::{Arguments, PipelineTool, Route};

pub(crate) const MAX_PAGES: u32 = 200;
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
    offset: usize,
    seen: BTreeSet<String>,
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
            let (pages, seen) = (Vec::new(), BTreeSet::new());
            wanted.then_some(Progress { route, required, standing: Standing::Open, pages, offset: 0, seen })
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
            let mut open: Vec<&mut Progress> =
                self.0.iter_mut().filter(|progress| matches!(progress.standing, Standing::Open)).collect();
            if open.is_empty() {
                break;
            }
            let calls = open.iter().map(|progress| progress.next_call(sample, tools));
            let results = context.call_all(calls.collect::<Result<_, _>>()?).await?;
            for (progress, result) in open.iter_mut().zip(results) {
                progress.take(result);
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
        self.of(Route::Runs).is_some_and(|runs| matches!(runs.standing, Standing::Done) && runs.offset == 0)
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
            alerts: self.list(Route::Alerts)?,
        })
    }

    fn list<T: DeserializeOwned>(&self, route: Route) -> Result<Source<Vec<T>>, Halt> {
        let Some(progress) = self.of(route) else { return Ok(Source::NotAsked) };
        if !matches!(progress.standing, Standing::Done) {
            return Ok(Source::Unavailable);
        }
        let items = progress.pages.iter().filter_map(|page| page.as_array()).flatten();
        Ok(Source::Available(items.map(T::deserialize).collect::<Result<_, _>>()?))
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

    fn next_call<'t>(&self, sample: &SampleId, tools: &'t [Arc<PipelineTool>]) -> Result<Call<'t>, Halt> {
        let tool = tools.iter().find(|tool| tool.route == self.route);
        let tool = tool.ok_or_else(|| Halt::error(format!("there is no tool {}", self.route.tool())))?;
        let offset = self.route.page_size().map(|_| self.offset);
        let call = Call::new(&**tool, serde_json::to_value(Arguments { sample_id: sample.clone(), offset })?);
        // Each page has its own subject, so that one page's success cannot clear another's failure.
        Ok(match (self.pages.len(), self.route) {
            (0, Route::Alerts) => call,
            (0, _) => call.about(sample.as_str()),
            (read, Route::Alerts) => call.about(format!("page {}", read + 1)),
            (read, _) => call.about(format!("{sample}, page {}", read + 1)),
        })
    }

    fn take(&mut self, result: CallResult) {
        self.standing = match result {
            Ok(page) => self.add(page),
            Err(failure) => Standing::Failed(failure),
        };
    }

    fn add(&mut self, page: Arc<Value>) -> Standing {
        self.pages.push(page.clone());
        let (Some(size), Some(items)) = (self.route.page_size(), page.as_array()) else {
            return Standing::Done;
        };
        self.offset += items.len();
        if items.len() < size {
            return Standing::Done;
        }
        let known = self.seen.len();
        self.seen.extend(items.iter().filter_map(|item| item.get("id")?.as_str()).map(str::to_owned));
        if self.seen.len() == known {
            Standing::Endless("the server ignores `offset`, so the list cannot be read to its end".to_owned())
        } else if self.pages.len() >= MAX_PAGES as usize {
            Standing::Endless(format!("the list does not end within the limit of {MAX_PAGES} pages"))
        } else {
            Standing::Open
        }
    }
}
