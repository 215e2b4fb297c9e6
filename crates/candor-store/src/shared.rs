//! What runs share through the store: cached replies, and the pace of rate-limited services.

use std::time::Duration;

use candor_core::retry::millis;
use serde_json::Value;

use crate::statement::{Row, sql};
use crate::{Result, Store};

/// A slot further ahead than this can only come from a clock that was set back.
const LONGEST_QUEUE_MS: u64 = 600_000;

impl Store {
    /// The reply kept under this name, unless it has expired.
    pub async fn cached(&self, name: &str, now: u64) -> Result<Option<Value>> {
        let query = sql!("SELECT value FROM cache WHERE name = $1 AND expires_at > $2", name, now);
        Ok(self.read(query, |row| Ok(serde_json::from_str(&row.take::<String>()?)?)).await?.pop())
    }

    /// Keeps a reply for any process to use.
    pub async fn cache(&self, name: &str, value: &Value, expires_at: u64) -> Result<()> {
        let sql = "INSERT INTO cache VALUES ($1, $2, $3)
                   ON CONFLICT (name) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at";
        self.write(sql!(sql, name, &value.to_string(), expires_at)).await.map(drop)
    }

    /// Books the service's next free slot, and says how long it is until then.
    pub async fn book_slot(&self, service: &str, interval: Duration, now: u64) -> Result<Duration> {
        let sql = "INSERT INTO pace VALUES ($1, $2 + $3) ON CONFLICT (service) DO UPDATE
                   SET next_at = $3 + CASE WHEN pace.next_at BETWEEN $2 AND $2 + $4 THEN pace.next_at ELSE $2 END
                   RETURNING next_at - $3 - $2";
        let booked = self.write(sql!(sql, service, now, millis(interval), LONGEST_QUEUE_MS)).await?;
        Row::only(booked.rows)?.take().map(Duration::from_millis)
    }
}
