#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]

mod criteria;
mod findings;
mod fixtures;
mod folders;
mod formats;
mod history;
mod pipeline;
mod shared_data;
mod trees;
mod verdicts;
