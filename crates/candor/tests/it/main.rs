//! The library, on virtual time and a scripted network. All data is synthetic.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic)]

mod custom_graph;
mod journal;
mod simulation;
mod support;
mod waiting;
