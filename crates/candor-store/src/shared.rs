//! What runs share through the store: cached replies, and the pace of rate-limited services.

use std::time::Duration;

use candor_core::retry::millis;
use serde_json::Value;

use super::write::{Param, Statement, Write};
use super::{Store, StoreError, signed, unsigned};

/// A slot further ahead than this can only come from a clock that was set back.
const LONGEST_QUEUE_MS: i64 = 600_000;

impl Store {
    pub async fn cached(&self, name: &str, now: u64) -> Result<Option<Value>, StoreError> {
        let text: Option<String> = on_pool!(&self.0.reader, pool => {
            sqlx::query_scalar("SELECT value FROM cache WHERE name = $1 AND expires_at > $2")
                .bind(name)
                .bind(signed(now))
                .fetch_optional(pool)
                .await?
        });
        Ok(text.map(|text| serde_json::from_str(&text)).transpose()?)
    }

    pub async fn cache(&self, name: &str, value: &Value, expires_at: u64) -> Result<(), StoreError> {
        let sql = "INSERT INTO cache VALUES ($1, $2, $3)
                   ON CONFLICT (name) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at";
        let values = [name.into(), Param::Text(Some(value.to_string())), signed(expires_at).into()];
        self.0.write(Write::of(Statement::new(sql, values))).await.map(drop)
    }

    /// Books the service's next free slot, and says how long it is until then.
    pub async fn book_slot(
        &self,
        service: &str,
        interval: Duration,
        now: u64,
    ) -> Result<Duration, StoreError> {
        let sql = "INSERT INTO pace VALUES ($1, $2 + $3) ON CONFLICT (service) DO UPDATE
                   SET next_at = $3 + CASE WHEN pace.next_at BETWEEN $2 AND $2 + $4 THEN pace.next_at ELSE $2 END
                   RETURNING next_at - $3 - $2";
        let values =
            [service.into(), signed(now).into(), signed(millis(interval)).into(), LONGEST_QUEUE_MS.into()];
        let booked = self.0.write(Write::of(Statement::new(sql, values))).await?;
        let wait = booked.rows.first().ok_or_else(|| StoreError::from(sqlx::Error::RowNotFound))?;
        Ok(Duration::from_millis(unsigned(wait.integer(0)?)?))
    }
}
