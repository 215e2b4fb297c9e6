//! An agent whose credential expires halfway, with its API and a scripted model.

mod api;
mod model;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Context;
use candor::{AgentFile, Environment, RunResult, Runtime, Store};

pub use self::api::{EXPIRING_TOKEN, LASTING_TOKEN};

pub const AGENT: &str = include_str!("agent.toml");
/// What the manual's commands need: each file's name and text.
pub const FILES: &[(&str, &str)] = &[
    (".env", include_str!("example.env")),
    ("agent.toml", AGENT),
    ("conversations.jsonl", include_str!("conversations.jsonl")),
    ("gateway.toml", include_str!("gateway.toml")),
    ("lookup-failed.json", include_str!("lookup-failed.json")),
    ("lookup-worked.json", include_str!("lookup-worked.json")),
];
/// Where `.env` looks for the servers.
pub const ADDRESS: &str = "127.0.0.1:8003";
pub const QUESTION: &str = "What do ACME, Globex, Initech and Umbrella owe?";
pub const LABEL: &str = "The invoice API is synthetic, and the model is a script, not a language model.";

/// The API and the model, on loopback.
pub struct Servers {
    url: String,
    lookups: Arc<AtomicUsize>,
}

impl Servers {
    pub fn start(listener: tokio::net::TcpListener) -> anyhow::Result<Self> {
        let servers = Self { url: format!("http://{}", listener.local_addr()?), lookups: Arc::default() };
        let routes = api::routes(servers.lookups.clone()).merge(model::routes());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(servers)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The variables that point the agent at these servers.
    pub fn variables(&self, token: &str) -> [(&'static str, String); 3] {
        let model = format!("{}/v1", self.url);
        [("INVOICE_API", self.url.clone()), ("INVOICE_TOKEN", token.to_owned()), ("OPENAI_BASE_URL", model)]
    }

    /// Runs the agent with a credential that expires and with one that lasts, and tells what happened.
    pub async fn demonstrate(&self) -> anyhow::Result<String> {
        let refused = self.ask(EXPIRING_TOKEN).await?;
        let (asked, sent) =
            (refused.calls.succeeded + refused.calls.failed, self.lookups.load(Ordering::SeqCst));
        let message = refused.message.context("the run was not refused")?.replace('\n', "\n   ");
        let complete = self.ask(LASTING_TOKEN).await?;
        let answer = complete.answer().context("the run has no answer")?;
        let paragraphs = [
            format!("Question: {QUESTION}"),
            "1. The credential expires after two lookups. The model tries again, and then writes:".to_owned(),
            format!("   {}", model::bluff()),
            format!(
                "   It asked for {asked} lookups, and {sent} reached the API. The outcome is `{}`:",
                refused.outcome
            ),
            format!("   {message}"),
            format!("2. With a credential that lasts, the outcome is `{}`:", complete.outcome),
            format!("   {answer}"),
        ];
        Ok(paragraphs.join("\n\n"))
    }

    async fn ask(&self, token: &str) -> anyhow::Result<RunResult> {
        let environment = Environment::from_iter(self.variables(token));
        let agent = AgentFile::from_text("agent.toml", AGENT)?.into_agent(None, &environment).await?;
        Ok(Runtime::new(Store::open("memory").await?).run(&agent, QUESTION.into()).await?)
    }
}
