//! Statistics, with outcomes over time.

use std::num::NonZeroU64;

use axum::Json;
use axum::extract::State;
use candor::runs::{Period, Stats};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Reader, moment};
use crate::{Params, Problem, now};

const MINUTE: NonZeroU64 = NonZeroU64::MIN.saturating_add(59_999);
const MOST_PERIODS: u64 = 100;
const MINUTES: [u64; 5] = [1, 5, 15, 60, 6 * 60];
const DAY: NonZeroU64 = NonZeroU64::MIN.saturating_add(86_399_999);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Scope {
    /// Such as 7d, 2026-12-01 or 2026-12-01T08:00:00Z.
    since: Option<String>,
    /// Of this agent.
    agent: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Stats)]
pub(super) struct Report {
    #[serde(flatten)]
    #[schema(inline)]
    totals: Stats,
    period_seconds: u64,
    /// The periods in which a run started.
    timeline: Vec<Period>,
}

/// Get statistics
#[utoipa::path(get, path = "/api/v1/stats", operation_id = "getStats", params(Scope),
    responses((status = 200, body = Report, description = "Counts over the runs that have ended.")))]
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
