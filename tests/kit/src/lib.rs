//! Mocks and helpers that the workspace's tests share. Every server is on loopback, and all data is synthetic.
//!
//! It depends on no other crate of the workspace, so it is not rebuilt with them and shares none of their mistakes.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

mod command;
pub mod crm;
#[cfg(feature = "service")]
mod database;
pub mod gateway;
pub mod invoices;
mod model;
mod outside;
pub mod pubmed;
mod server;
#[cfg(feature = "service")]
mod service;
mod waiting;

pub use crate::command::{Ran, command};
#[cfg(feature = "service")]
pub use crate::database::{Backend, Database};
pub use crate::model::{answer, call, completion, events, say, scripted_reply};
pub use crate::outside::{in_browser, python, seeds, shared_data};
pub use crate::server::{Reply, Request, Server};
#[cfg(feature = "service")]
pub use crate::service::{Client, Process, send};
pub use crate::waiting::{Gate, eventually, wait_until};
