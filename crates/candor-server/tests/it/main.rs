//! What programs build from this crate. The routes themselves are tested through the `candor` command.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic)]

mod hosting;
