//! The store's files and its writer. What needs PostgreSQL is tested through the commands. All data is synthetic.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

mod erasing;
mod mounts;
mod opening;
mod support;
mod writing;
