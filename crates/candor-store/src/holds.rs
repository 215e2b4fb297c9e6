//! Which run last wrote to a subject through the gateway. That run's state says whether another may.

use super::write::{Statement, Write};
use super::{Store, StoreError, signed, unsigned};

/// No run lasts longer, so nothing older can still count as a repeat.
const KEPT_MS: u64 = 7 * 24 * 3_600_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hold {
    /// A digest of the agent, tool and subject.
    pub name: String,
    /// A digest of the call's arguments.
    pub arguments: String,
    pub run: String,
    pub at: u64,
}

impl Store {
    pub async fn hold(&self, name: &str) -> Result<Option<Hold>, StoreError> {
        let row: Option<(String, String, i64)> = on_pool!(&self.0.reader, pool => {
            sqlx::query_as("SELECT arguments, run_id, at FROM holds WHERE name = $1").bind(name).fetch_optional(pool).await?
        });
        row.map(|(arguments, run, at)| Ok(Hold { name: name.to_owned(), arguments, run, at: unsigned(at)? }))
            .transpose()
    }

    /// Says whether it was taken: it is not if anyone but the run `from` has it by now.
    pub async fn take_hold(&self, hold: &Hold, from: Option<&str>) -> Result<bool, StoreError> {
        let sql = "INSERT INTO holds VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO UPDATE
            SET arguments = excluded.arguments, run_id = excluded.run_id, at = excluded.at WHERE holds.run_id = $5";
        let Hold { name, arguments, run, at } = hold;
        let values = [
            name.as_str().into(),
            arguments.as_str().into(),
            run.as_str().into(),
            signed(*at).into(),
            from.into(),
        ];
        Ok(self.0.write(Write { durable: true, ..Write::of(Statement::new(sql, values)) }).await?.passed)
    }

    pub async fn drop_hold(&self, run: &str) -> Result<(), StoreError> {
        self.0
            .write(Write::of(Statement::new("DELETE FROM holds WHERE run_id = $1", [run.into()])))
            .await
            .map(drop)
    }

    pub async fn renew_hold(&self, run: &str, now: u64) -> Result<(), StoreError> {
        let renew =
            Statement::new("UPDATE holds SET at = $2 WHERE run_id = $1", [run.into(), signed(now).into()]);
        self.0.write(Write::of(renew)).await.map(drop)
    }

    /// One whose write is still in doubt is never dropped.
    pub async fn drop_old_holds(&self, now: u64) -> Result<(), StoreError> {
        let sql = "DELETE FROM holds WHERE at < $1 AND NOT EXISTS
            (SELECT 1 FROM runs WHERE runs.id = holds.run_id AND (outcome IS NULL OR outcome = 'needs_human'))";
        self.0
            .write(Write::of(Statement::new(sql, [signed(now.saturating_sub(KEPT_MS)).into()])))
            .await
            .map(drop)
    }
}
