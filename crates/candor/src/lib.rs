//! A runtime for AI agents that fail honestly: an agent may say only what its evidence supports, and
//! must say so when it could not get that evidence.
//!
//! Build an [`Agent`] from tools and a [`Model`], or implement [`Workflow`] for a graph of your own, and
//! run it on a [`Runtime`]. Here the credential has expired, and the model answers all the same:
//!
//! ```
//! use candor::testing::{Turn, scripted_model};
//! use candor::{Agent, Effect, Fault, FnTool, Outcome, Runtime, Store};
//! use serde_json::json;
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Lookup {
//!     customer: String,
//! }
//!
//! async fn balance(lookup: Lookup) -> Result<f64, Fault> {
//!     if lookup.customer == "ACME" { Ok(1240.0) } else { Err(Fault::http(401, "token expired")) }
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let model = scripted_model([
//!     Turn::call([("balance", json!({"customer": "ACME"})), ("balance", json!({"customer": "Globex"}))]),
//!     Turn::say("ACME owes $1,240 and Globex owes $800."),
//! ]);
//! let agent = Agent::builder("invoices", model)
//!     .tool(FnTool::new("balance", "What a customer owes.", Effect::Read, balance)?.subject("customer"))
//!     .require("balance")
//!     .build()?;
//!
//! let runtime = Runtime::new(Store::open("memory").await?);
//! let result = runtime.run(&agent, "What do ACME and Globex owe?".into()).await?;
//!
//! assert_eq!(result.outcome, Outcome::Refused);
//! assert_eq!(result.answer(), None);
//! assert_eq!(result.gaps[0].status, Some(401));
//! # Ok(())
//! # }
//! ```
#![warn(missing_docs)]

mod agent;
mod clock;
mod config;
mod drill;
mod driver;
mod environment;
mod error;
mod gateway;
mod job;
mod model;
mod result;
mod runtime;
mod secret;
mod store;
pub mod testing;
mod tool;
mod transport;
mod workflow;

/// For implementing [`Tool`], [`Clock`] and [`Transport`].
pub use async_trait::async_trait;
/// The body of an HTTP request or response.
pub use bytes::Bytes;
pub use candor_claims::{Facts, Kind as ClaimKind, Unsupported, check_quote};
pub use candor_core::MODEL;
pub use candor_core::contract::{Claims, Contract, Draft};
pub use candor_core::failure::{Cause, Class, Effect, Failure, Fault};
pub use candor_core::gap::Gap;
pub use candor_core::graph::{Allowance, Graph, GraphBuilder, GraphError, Node};
pub use candor_core::ledger::{Calls, Ledger, Record};
pub use candor_core::limits::{Limits, Usage, WorstCase};
pub use candor_core::outcome::{Ending, Outcome};
pub use http;

pub use crate::agent::{Agent, AgentBuilder, Question};
pub use crate::clock::Clock;
pub use crate::driver::{Call, CallResult, Context, Halt, Prompt};
pub use crate::environment::Environment;
pub use crate::error::Error;
pub use crate::model::Model;
pub use crate::result::RunResult;
pub use crate::runtime::{Replay, Runtime};
pub use crate::secret::Secret;
pub use crate::store::{Store, StoreError};
pub use crate::tool::mcp::McpServer;
pub use crate::tool::{Attempt, FnTool, Tool, ToolSpec, read_json};
pub use crate::transport::Transport;
pub use crate::workflow::{AnyWorkflow, Next, Presentation, Workflow};

/// For Candor's own commands and servers. Neither this nor anything else hidden from the docs is stable.
#[doc(hidden)]
pub mod internal {
    pub use candor_core::history::History;
    pub use candor_core::journal::{Entry, Event};
    pub use candor_core::text::{counted, excerpt};

    pub use crate::agent::AGENT_KIND;
    pub use crate::clock::SystemClock;
    pub use crate::config::{AgentFile, Toolbox};
    pub use crate::drill::{Simulation, simulate};
    pub use crate::gateway::{GATEWAY_KIND, Witnessed, WriteState};
    pub use crate::job::{Interrupt, Interruption};
    pub use crate::secret::Redactor;
    pub use crate::store::{Admission, Backlog, Hold, Period, Pick, RunState, SET_ASIDE, Submitted, Taken};
    pub use crate::store::{FailureCount, Pool, Prune, Pruned, RunFilter, RunSummary, Stats};
    pub use crate::transport::{Network, unanswered};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Guide;
