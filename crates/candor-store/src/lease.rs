//! A run has one writer. The heartbeat decides when another may take over; the epoch makes that safe.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::write::{Statement, Write};
use super::{Inner, Store, StoreError, storable};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// A process that has been silent this long is taken for dead.
const SILENCE_MS: u64 = 4_000;
const POLL: Duration = Duration::from_millis(200);

/// This process, as the store knows it.
#[derive(Debug)]
pub(super) struct Holder {
    pub id: String,
    leases: AtomicUsize,
    beating: AtomicBool,
}

impl Holder {
    pub fn new() -> Self {
        let id = format!("{}-{:016x}", std::process::id(), fastrand::u64(..));
        Self { id, leases: AtomicUsize::new(0), beating: AtomicBool::new(false) }
    }

    pub fn leases(&self) -> usize {
        self.leases.load(Ordering::Relaxed)
    }
}

/// The right to append to one run.
#[derive(Debug)]
pub struct Lease {
    pub(super) store: Store,
    pub(super) run: String,
    pub(super) epoch: i64,
    /// Whether the store names us as the holder.
    pub(super) held: bool,
    /// Leave the run to the workers, if it is unfinished when the lease is given up with a commit.
    pub requeue: bool,
}

impl Store {
    /// The lease on a run that its first append will create.
    pub fn lease_new(&self, run: &str) -> Lease {
        self.lease(run, 1, false)
    }

    /// Takes a stored run's lease, waiting out a holder that has died but not one that is alive.
    pub async fn lease_stored(&self, run: &str) -> Result<Lease, StoreError> {
        let mut first_seen = None;
        loop {
            if let Some(epoch) = self.take_if_free(run).await? {
                return Ok(self.lease(run, epoch, true));
            }
            let holder: Option<(Option<i64>,)> = on_pool!(&self.0.reader, pool => {
                sqlx::query_as("SELECT alive_until FROM runs LEFT JOIN holders ON holders.id = holder WHERE runs.id = $1")
                    .bind(storable(run))
                    .fetch_optional(pool)
                    .await
            })
            .map_err(StoreError::from)?;
            let (alive_until,) = holder.ok_or_else(|| StoreError::NoSuchRun(run.to_owned()))?;
            if let Some(alive_until) = alive_until
                && alive_until > *first_seen.get_or_insert(alive_until)
            {
                return Err(StoreError::Busy(run.to_owned()));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn take_if_free(&self, run: &str) -> Result<Option<i64>, StoreError> {
        let held = self.0.writer.held();
        let sql = format!(
            "UPDATE runs SET holder = $2, epoch = epoch + 1 WHERE id = $1 AND NOT {held} RETURNING epoch"
        );
        self.0.beat().await?;
        let taken = self
            .0
            .write(Write::of(Statement::new(sql, [run.into(), self.0.holder.id.as_str().into()])))
            .await?;
        taken.rows.first().map(|row| row.integer(0)).transpose()
    }

    pub(super) fn lease(&self, run: &str, epoch: i64, held: bool) -> Lease {
        self.0.holder.leases.fetch_add(1, Ordering::Relaxed);
        if !self.0.holder.beating.swap(true, Ordering::Relaxed) {
            tokio::spawn(keep_alive(Arc::downgrade(&self.0)));
        }
        Lease { store: self.clone(), run: run.to_owned(), epoch, held, requeue: false }
    }
}

impl Inner {
    pub(super) fn heartbeat(&self) -> Statement {
        let sql = format!(
            "INSERT INTO holders VALUES ($1, {} + {SILENCE_MS})
             ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until",
            self.writer.now()
        );
        Statement::new(sql, [self.holder.id.as_str().into()])
    }

    async fn beat(&self) -> Result<(), StoreError> {
        self.write(Write::of(self.heartbeat())).await.map(drop)
    }

    async fn release(&self, run: &str, epoch: i64) -> Result<(), StoreError> {
        let sql = "UPDATE runs SET holder = NULL WHERE id = $1 AND epoch = $2";
        self.write(Write::of(Statement::new(sql, [run.into(), epoch.into()]))).await.map(drop)
    }
}

async fn keep_alive(store: Weak<Inner>) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let Some(store) = store.upgrade() else { return };
        if store.holder.leases() > 0
            && let Err(error) = store.beat().await
        {
            tracing::warn!(%error, "the heartbeat failed; another process may take over this one's runs");
        }
    }
}

impl Lease {
    pub async fn release(mut self) -> Result<(), StoreError> {
        self.held = false;
        self.store.0.release(&self.run, self.epoch).await
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.store.0.holder.leases.fetch_sub(1, Ordering::Relaxed);
        // A run that was dropped halfway is free at once. If the process is ending, its silence frees it.
        if self.held
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let (store, run, epoch) = (self.store.clone(), std::mem::take(&mut self.run), self.epoch);
            runtime.spawn(async move {
                // While this process lives its heartbeat holds the run, so giving up would strand it.
                while let Err(error) = store.0.release(&run, epoch).await
                    && !on_pool!(&store.0.writer, pool => pool.is_closed())
                {
                    tracing::debug!(run, %error, "the lease could not be released yet");
                    tokio::time::sleep(HEARTBEAT).await;
                }
            });
        }
    }
}
