//! Lists of runs.

use candor_core::outcome::Outcome;
use jiff::Timestamp;
use serde::Serialize;
use sqlx::Row;

use super::{Store, StoreError, signed, storable, unsigned};

/// The label of a run that was ended without its agent's code, because that kept failing.
pub const SET_ASIDE: &str = "set_aside";

/// Where a run stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// It waits for a worker.
    Queued,
    Running,
    /// Its process is gone, and it is no job: only a resume continues it.
    Interrupted,
    Ended,
    /// It was set aside, and its result lacks the agent's own fields.
    Error,
}

/// One line of a list of runs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunSummary {
    pub id: String,
    /// `None` while unfinished.
    pub outcome: Option<Outcome>,
    pub state: RunState,
    pub agent: String,
    /// Which program can resume it.
    pub kind: String,
    /// The question or sample; `None` once the payloads are erased.
    pub title: Option<String>,
    /// The agent's own word for the result, such as a verdict.
    pub label: Option<String>,
    pub started_at: Timestamp,
    pub duration_seconds: f64,
    pub succeeded_calls: u32,
    pub failed_calls: u32,
    pub retries: u32,
    pub tokens: u64,
    pub cost_usd: Option<f64>,
    pub conversation: Option<String>,
}

/// Which runs to list. Every field that is set must match.
#[derive(Debug, Clone, Default)]
pub struct RunFilter {
    pub id: Option<String>,
    pub agent: Option<String>,
    pub kind: Option<String>,
    pub conversation: Option<String>,
    /// `Some(None)` asks for unfinished runs.
    pub outcome: Option<Option<Outcome>>,
    /// Started at or after this time, in milliseconds since the Unix epoch.
    pub since: Option<u64>,
    /// Started before this time.
    pub until: Option<u64>,
    /// Ended with no successful tool call.
    pub no_success: bool,
    pub retried: bool,
    /// Had a failed call of this tool, with this status or with none.
    pub failure: Option<(String, Option<u16>)>,
    /// Older than this run: the cursor of a paged list.
    pub before: Option<String>,
}

enum Bound<'a> {
    Text(&'a str),
    Number(i64),
}

impl RunFilter {
    /// Only fixed text goes into the condition; every value is bound.
    fn condition(&self) -> (String, Vec<Bound<'_>>) {
        let failure =
            |status: &str| format!("id IN (SELECT run_id FROM failures WHERE tool = ? AND status {status})");
        let mut parts = vec!["1 = 1".to_owned()];
        let mut values = Vec::new();
        let mut add = |part: &str, bound: Vec<_>| {
            parts.push(part.to_owned());
            values.extend(bound);
        };
        let cursor = "(started_at, id) < (SELECT started_at, id FROM runs WHERE id = ?)";
        for (part, value) in [
            ("id = ?", &self.id),
            ("agent = ?", &self.agent),
            ("kind = ?", &self.kind),
            ("conversation = ?", &self.conversation),
            (cursor, &self.before),
        ] {
            value.iter().for_each(|value| add(part, vec![Bound::Text(value)]));
        }
        for (part, time) in [("started_at >= ?", self.since), ("started_at < ?", self.until)] {
            time.iter().for_each(|time| add(part, vec![Bound::Number(signed(*time))]));
        }
        match self.outcome {
            Some(Some(outcome)) => add("outcome = ?", vec![Bound::Text(outcome.as_str())]),
            Some(None) => add("outcome IS NULL", vec![]),
            None => {}
        }
        match &self.failure {
            Some((tool, Some(status))) => {
                add(&failure("= ?"), vec![Bound::Text(tool), Bound::Number((*status).into())])
            }
            Some((tool, None)) => add(&failure("IS NULL"), vec![Bound::Text(tool)]),
            None => {}
        }
        if self.no_success {
            add("succeeded = 0 AND outcome IS NOT NULL", vec![]);
        }
        if self.retried {
            add("retries > 0", vec![]);
        }
        let numbered =
            (1..=values.len()).fold(parts.join(" AND "), |sql, n| sql.replacen('?', &format!("${n}"), 1));
        (numbered, values)
    }
}

impl Store {
    /// Up to `limit` runs, newest first.
    pub async fn runs(&self, filter: &RunFilter, limit: u32) -> Result<Vec<RunSummary>, StoreError> {
        let (condition, values) = filter.condition();
        let held = self.0.reader.held();
        let sql = format!(
            "SELECT *, {held} AS held FROM runs WHERE {condition} ORDER BY started_at DESC, id DESC LIMIT {limit}"
        );
        on_pool!(&self.0.reader, pool => {
            let query = values.iter().fold(sqlx::query(sqlx::AssertSqlSafe(sql)), |query, value| match value {
                Bound::Text(text) => query.bind(storable(text)),
                Bound::Number(number) => query.bind(*number),
            });
            query.fetch_all(pool).await?.iter().map(|row| {
                let outcome: Option<String> = row.try_get("outcome")?;
                let label: Option<String> = row.try_get("label")?;
                let state = match &outcome {
                    Some(_) if label.as_deref() == Some(SET_ASIDE) => RunState::Error,
                    Some(_) => RunState::Ended,
                    None if row.try_get("held")? => RunState::Running,
                    None if row.try_get::<Option<i64>, _>("takes")?.is_some() => RunState::Queued,
                    None => RunState::Interrupted,
                };
                Ok(RunSummary {
                    state,
                    conversation: row.try_get("conversation")?,
                    id: row.try_get("id")?,
                    outcome: outcome.map(|name| name.parse()).transpose().map_err(StoreError::unreadable)?,
                    agent: row.try_get("agent")?,
                    kind: row.try_get("kind")?,
                    title: row.try_get("title")?,
                    label,
                    started_at: timestamp(row.try_get("started_at")?)?,
                    duration_seconds: row.try_get::<i64, _>("elapsed")? as f64 / 1000.0,
                    succeeded_calls: unsigned(row.try_get("succeeded")?)?,
                    failed_calls: unsigned(row.try_get("failed")?)?,
                    retries: unsigned(row.try_get("retries")?)?,
                    tokens: unsigned(row.try_get("tokens")?)?,
                    cost_usd: row.try_get("cost_usd")?,
                })
            }).collect()
        })
    }

    /// One run's line, if the run exists.
    pub async fn run(&self, id: &str) -> Result<Option<RunSummary>, StoreError> {
        Ok(self.runs(&RunFilter { id: Some(id.to_owned()), ..RunFilter::default() }, 1).await?.pop())
    }
}

pub(super) fn timestamp(milliseconds: i64) -> Result<Timestamp, StoreError> {
    Timestamp::from_millisecond(milliseconds).map_err(StoreError::unreadable)
}
