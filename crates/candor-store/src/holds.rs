//! Which run last wrote to a subject through the gateway. That run's state says whether another may.

use crate::statement::{Row, sql};
use crate::{Result, Store};

/// No run lasts longer, so nothing older can still count as a repeat.
const KEPT_MS: u64 = 7 * 24 * 3_600_000;

/// The latest write to one subject.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hold {
    /// A digest of the agent, tool and subject.
    pub name: String,
    /// A digest of the call's arguments.
    pub arguments: String,
    /// The run that made it.
    pub run: String,
    /// When, in milliseconds since the Unix epoch.
    pub at: u64,
}

impl Store {
    /// The hold of this name.
    pub async fn hold(&self, name: &str) -> Result<Option<Hold>> {
        let hold = |row: &mut Row| {
            Ok(Hold { name: row.take()?, arguments: row.take()?, run: row.take()?, at: row.take()? })
        };
        Ok(self
            .read(sql!("SELECT name, arguments, run_id, at FROM holds WHERE name = $1", name), hold)
            .await?
            .pop())
    }

    /// Says whether it was taken: it is not if anyone but the run `from` has it by now.
    pub async fn take_hold(&self, hold: &Hold, from: Option<&str>) -> Result<bool> {
        let sql = "INSERT INTO holds VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO UPDATE
            SET arguments = excluded.arguments, run_id = excluded.run_id, at = excluded.at WHERE holds.run_id = $5";
        Ok(self
            .write(sql!(sql, &hold.name, &hold.arguments, &hold.run, hold.at, from).durable())
            .await?
            .passed)
    }

    /// Frees what this run holds.
    pub async fn drop_hold(&self, run: &str) -> Result<()> {
        self.write(sql!("DELETE FROM holds WHERE run_id = $1", run)).await.map(drop)
    }

    /// Dates this run's hold anew.
    pub async fn renew_hold(&self, run: &str, now: u64) -> Result<()> {
        self.write(sql!("UPDATE holds SET at = $2 WHERE run_id = $1", run, now)).await.map(drop)
    }

    /// Drops holds after a week, but never one whose write is still in doubt.
    pub async fn drop_old_holds(&self, now: u64) -> Result<()> {
        let sql = "DELETE FROM holds WHERE at < $1 AND NOT EXISTS
            (SELECT 1 FROM runs WHERE runs.id = holds.run_id AND (outcome IS NULL OR outcome = 'needs_human'))";
        self.write(sql!(sql, now.saturating_sub(KEPT_MS))).await.map(drop)
    }
}
