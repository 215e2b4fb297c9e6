//! The store's queue as an apalis back end.
//!
//! apalis's own SQL back ends keep a second table with a second lease, which could disagree with the run's.

use std::task::{Context, Poll};

use apalis_core::backend::finalize::Ephemeral;
use apalis_core::backend::{Backend, BackendConfig};
use apalis_core::error::WorkerError;
use apalis_core::task::Task;
use apalis_core::task::builder::TaskBuilder;
use apalis_core::task::task_id::RandomId;
use apalis_core::worker::context::WorkerContext;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use tower_layer::Identity;

/// Jobs whose lease is already held. When they run out, the worker finishes those it has and stops.
pub(super) struct Leased<Job>(pub BoxStream<'static, Job>);

impl<Job> Backend for Leased<Job> {
    type Task = Task<Job>;
    type Error = WorkerError;

    fn poll_ready(&mut self, _: &mut Context<'_>, _: &WorkerContext) -> Poll<Result<(), WorkerError>> {
        Poll::Ready(Ok(()))
    }

    fn poll_next(
        &mut self,
        context: &mut Context<'_>,
        _: &WorkerContext,
    ) -> Poll<Option<Result<Task<Job>, WorkerError>>> {
        self.0.poll_next_unpin(context).map(|job| job.map(|job| Ok(TaskBuilder::new(job).build())))
    }

    /// Without this the worker would idle for ever once its jobs have run out.
    fn poll_close(&mut self, _: &mut Context<'_>, worker: &WorkerContext) -> Poll<Result<(), WorkerError>> {
        Poll::Ready(worker.stop())
    }
}

impl<Job> BackendConfig for Leased<Job> {
    type Args = Job;
    type Id = RandomId;
    /// To apalis this means only that jobs need no decoding.
    type Kind = Ephemeral;
    type Config = ();
    /// A run's last commit is its acknowledgement.
    type Layer = Identity;

    fn config(&self) -> &() {
        &()
    }

    fn middleware(&mut self, _: &mut WorkerContext) -> Identity {
        Identity::new()
    }
}
