#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic)]

mod banner;
mod fixtures;
mod formats;
mod plots;
mod refusals;
mod shared_data;
mod whole;
mod wording;
