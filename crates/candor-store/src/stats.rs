//! The figures that show whether agents are failing.

use std::collections::BTreeMap;

use candor_core::outcome::Outcome;
use candor_core::text::counted;
use jiff::Timestamp;
use serde::Serialize;

use super::runs::timestamp;
use super::{Store, StoreError, signed, storable, unsigned};

/// So many 401s from one tool are pointed out.
const CLUSTER: u64 = 3;

/// Counts over the runs that have ended. A share of no runs is `None`, not 0.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Stats {
    pub refusals: u64,
    pub no_success_share: Option<f64>,
    /// Failed calls, not attempts, most frequent first.
    pub failures: Vec<FailureCount>,
    pub retries_per_run: Option<f64>,
    pub runs: u64,
    pub outcomes: BTreeMap<Outcome, u64>,
    pub no_success: u64,
    pub unfinished: u64,
    /// Spending includes unfinished runs.
    pub tokens: u64,
    /// Of the runs whose price is known.
    pub cost_usd: f64,
    pub runs_without_price: u64,
    /// What deserves a look.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FailureCount {
    pub tool: String,
    pub status: Option<u16>,
    pub count: u64,
    pub runs: u64,
    pub first: Timestamp,
    pub last: Timestamp,
}

type Group = (String, Option<String>, i64, i64, i64, i64, Option<f64>, i64);

impl Store {
    /// Over the runs started since then (milliseconds since the Unix epoch), of one agent or of all.
    pub async fn stats(&self, since: u64, agent: Option<&str>) -> Result<Stats, StoreError> {
        let groups: Vec<Group> = on_pool!(&self.0.reader, pool => {
            sqlx::query_as(
                "SELECT agent, outcome, COUNT(*), COUNT(*) FILTER (WHERE succeeded = 0), CAST(SUM(retries) AS BIGINT),
                        CAST(SUM(tokens) AS BIGINT), SUM(cost_usd), COUNT(*) - COUNT(cost_usd)
                 FROM runs WHERE started_at >= $1 AND agent = COALESCE($2, agent) GROUP BY agent, outcome",
            )
            .bind(signed(since))
            .bind(agent.map(storable))
            .fetch_all(pool)
            .await?
        });
        let mut outcomes: BTreeMap<Outcome, u64> =
            Outcome::ALL.into_iter().map(|outcome| (outcome, 0)).collect();
        let mut by_agent: BTreeMap<String, (u64, u64)> = BTreeMap::new();
        let (mut no_success, mut retries, mut unfinished, mut tokens, mut cost_usd, mut runs_without_price) =
            (0, 0, 0, 0, 0.0, 0);
        for (agent, outcome, count, without_success, retried, spent, cost, unpriced) in groups {
            let count: u64 = unsigned(count)?;
            tokens += unsigned::<u64>(spent)?;
            cost_usd += cost.into_iter().sum::<f64>();
            runs_without_price += unsigned::<u64>(unpriced)?;
            let Some(outcome) = outcome else {
                unfinished += count;
                continue;
            };
            let outcome: Outcome = outcome.parse().map_err(StoreError::unreadable)?;
            *outcomes.entry(outcome).or_default() += count;
            no_success += unsigned::<u64>(without_success)?;
            retries += unsigned::<u64>(retried)?;
            let (ended, guarded) = by_agent.entry(agent).or_default();
            *ended += count;
            *guarded += if outcome == Outcome::Complete { 0 } else { count };
        }
        let runs: u64 = outcomes.values().sum();
        let per_run = |count: u64| (runs > 0).then(|| count as f64 / runs as f64);
        let failures = self.failure_counts(since, agent).await?;
        let quiet = by_agent.iter().filter(|(_, (_, guarded))| *guarded == 0).map(|(agent, (ended, _))| {
            format!(
                "The guard of {agent} has never fired in {}. Take a tool away once to see that it does.",
                counted(*ended, "run")
            )
        });
        Ok(Stats {
            refusals: outcomes
                .iter()
                .filter(|(outcome, _)| **outcome == Outcome::Refused)
                .map(|(_, count)| count)
                .sum(),
            no_success_share: per_run(no_success),
            retries_per_run: per_run(retries),
            notes: failures.iter().filter_map(cluster_of_401s).chain(quiet).collect(),
            failures,
            runs,
            outcomes,
            no_success,
            unfinished,
            tokens,
            cost_usd,
            runs_without_price,
        })
    }

    async fn failure_counts(&self, since: u64, agent: Option<&str>) -> Result<Vec<FailureCount>, StoreError> {
        let rows: Vec<(String, Option<i64>, i64, i64, i64, i64)> = on_pool!(&self.0.reader, pool => {
            sqlx::query_as(
                "SELECT tool, status, COUNT(*), COUNT(DISTINCT run_id), MIN(at), MAX(at)
                 FROM failures CROSS JOIN runs WHERE runs.id = run_id AND started_at >= $1 AND agent = COALESCE($2, agent)
                 GROUP BY tool, status ORDER BY 3 DESC, tool, status NULLS LAST",
            )
            .bind(signed(since))
            .bind(agent.map(storable))
            .fetch_all(pool)
            .await?
        });
        let count = |(tool, status, count, runs, first, last): (String, Option<i64>, i64, i64, i64, i64)| {
            let status = status.map(unsigned).transpose()?;
            let (first, last) = (timestamp(first)?, timestamp(last)?);
            Ok(FailureCount { tool, status, count: unsigned(count)?, runs: unsigned(runs)?, first, last })
        };
        rows.into_iter().map(count).collect()
    }
}

fn cluster_of_401s(failure: &FailureCount) -> Option<String> {
    let FailureCount { tool, count, runs, first, last, .. } = failure;
    (failure.status == Some(401) && *count >= CLUSTER).then(|| {
        let runs = counted(*runs, "run");
        format!("A cluster of 401s: {count} calls of {tool} in {runs}, from {first:.0} to {last:.0}. Its credential has probably expired.")
    })
}
