//! Keeping the store in bounds.

use serde::Serialize;

use super::{Pool, Store, StoreError, signed};

/// Which runs to prune. Unfinished runs, and those that wait for a person, are always kept.
#[derive(Debug, Clone, Copy)]
pub struct Prune {
    /// Runs started before this time, in milliseconds since the Unix epoch.
    pub before: u64,
    /// But not this many of the newest.
    pub keep: Option<u32>,
    /// Erase only their payloads, so that they still count in statistics.
    pub payloads_only: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Pruned {
    pub runs: u64,
}

/// Short transactions let other processes' runs go on meanwhile.
const RUNS_PER_TRANSACTION: u32 = 500;

impl Store {
    pub async fn prune(&self, prune: Prune, now: u64) -> Result<Pruned, StoreError> {
        let chosen = format!(
            "SELECT id FROM runs WHERE outcome IS NOT NULL AND outcome <> 'needs_human' AND started_at < $1 {}
             AND id NOT IN (SELECT id FROM runs ORDER BY started_at DESC, id DESC LIMIT $2) LIMIT {RUNS_PER_TRANSACTION}",
            if prune.payloads_only { "AND title IS NOT NULL" } else { "" }
        );
        let statements: &[&str] = if prune.payloads_only {
            &[
                "UPDATE events SET payload = NULL WHERE run_id = $1",
                "UPDATE runs SET title = NULL WHERE id = $1",
            ]
        } else {
            &["DELETE FROM runs WHERE id = $1"]
        };
        let mut runs = 0;
        on_pool!(&self.0.writer, pool => {
            loop {
                let query = sqlx::query_scalar(sqlx::AssertSqlSafe(chosen.as_str()));
                let ids: Vec<String> = query.bind(signed(prune.before)).bind(prune.keep.map_or(0, i64::from)).fetch_all(pool).await?;
                if ids.is_empty() {
                    break;
                }
                let mut transaction = pool.begin().await?;
                for id in &ids {
                    for statement in statements {
                        sqlx::query(*statement).bind(id).execute(&mut *transaction).await?;
                    }
                    runs += 1;
                }
                transaction.commit().await?;
            }
            for expired in ["DELETE FROM cache WHERE expires_at < $1", "DELETE FROM holders WHERE alive_until < $1"] {
                sqlx::query(expired).bind(signed(now)).execute(pool).await?;
            }
        });
        // Gives the space back, and leaves no erased text behind in free pages.
        if let Pool::Sqlite(pool) = &self.0.writer
            && runs > 0
        {
            sqlx::raw_sql("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").execute(pool).await?;
        }
        Ok(Pruned { runs })
    }
}
