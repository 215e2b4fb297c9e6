#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice
)]

mod chromium;
mod command;
mod faults;
mod files;
mod journal;
mod literature;
mod pipeline;
mod shared_data;
mod world;
mod writing;
