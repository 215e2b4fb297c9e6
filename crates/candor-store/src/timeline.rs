//! Outcomes and spending over time.

use std::num::NonZeroU64;

use jiff::Timestamp;
use serde::Serialize;

use super::runs::timestamp;
use super::{Store, StoreError, signed, storable, unsigned};

/// The runs that started in one stretch of time.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Period {
    pub start: Timestamp,
    pub complete: u64,
    pub partial: u64,
    pub refused: u64,
    pub needs_human: u64,
    /// Of the runs whose price is known; `None` if there is none.
    pub cost_usd: Option<f64>,
}

type Columns = (i64, i64, i64, i64, i64, Option<f64>);

impl Store {
    /// The periods of `width` milliseconds since then in which a run started, oldest first.
    pub async fn timeline(
        &self,
        since: u64,
        width: NonZeroU64,
        agent: Option<&str>,
    ) -> Result<Vec<Period>, StoreError> {
        let rows: Vec<Columns> = on_pool!(&self.0.reader, pool => {
            sqlx::query_as(
                "SELECT started_at / $2 * $2, COUNT(*) FILTER (WHERE outcome = 'complete'),
                        COUNT(*) FILTER (WHERE outcome = 'partial'), COUNT(*) FILTER (WHERE outcome = 'refused'),
                        COUNT(*) FILTER (WHERE outcome = 'needs_human'), SUM(cost_usd)
                 FROM runs WHERE started_at >= $1 AND agent = COALESCE($3, agent) GROUP BY 1 ORDER BY 1",
            )
            .bind(signed(since))
            .bind(signed(width.get()))
            .bind(agent.map(storable))
            .fetch_all(pool)
            .await?
        });
        let period = |(start, complete, partial, refused, needs_human, cost_usd): Columns| {
            Ok(Period {
                start: timestamp(start)?,
                complete: unsigned(complete)?,
                partial: unsigned(partial)?,
                refused: unsigned(refused)?,
                needs_human: unsigned(needs_human)?,
                cost_usd,
            })
        };
        rows.into_iter().map(period).collect()
    }
}
