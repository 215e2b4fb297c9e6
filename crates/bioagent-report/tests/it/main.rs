#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic)]

mod fixtures;
mod formats;
mod refusals;
mod shared_data;
mod wording;
