//! Statistics, with outcomes over time.

use std::num::NonZeroU64;

use axum::Json;
use axum::extract::State;
use candor::runs::{Period, Stats};
use serde::{Deserialize, Serialize};

use super::{Reader, moment};
use crate::{Params, Problem, now};

const MINUTE: NonZeroU64 = NonZeroU64::MIN.saturating_add(59_999);
const MOST_PERIODS: u64 = 100;
const MINUTES: [u64; 5] = [1, 5, 15, 60, 6 * 60];
const DAY: NonZeroU64 = NonZeroU64::MIN.saturating_add(86_399_999);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scope {
    since: Option<String>,
    agent: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Report {
    #[serde(flatten)]
    totals: Stats,
    period_seconds: u64,
    timeline: Vec<Period>,
}

pub(super) async fn stats(
    State(reader): State<Reader>,
    Params(scope): Params<Scope>,
) -> Result<Json<Report>, Problem> {
    let since = scope.since.map_or(Ok(0), |text| moment("since", &text))?;
    let mut widths =
        MINUTES.into_iter().filter_map(NonZeroU64::new).map(|minutes| minutes.saturating_mul(MINUTE));
    let width = widths.find(|width| now().saturating_sub(since) / *width <= MOST_PERIODS).unwrap_or(DAY);
    let (store, agent) = (&reader.store, scope.agent.as_deref());
    let (totals, timeline) =
        tokio::try_join!(store.stats(since, agent), store.timeline(since, width, agent))?;
    Ok(Json(Report { totals, period_seconds: width.get() / 1000, timeline }))
}
