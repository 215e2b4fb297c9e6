//! Shows an agent whose credential expires halfway. With `--serve`, leaves the servers up for `candor run`.

mod api;
mod model;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Context;
use candor::{Agent, Environment, RunResult, Runtime, Store};

const QUESTION: &str = "What do ACME, Globex, Initech and Umbrella owe?";
const AGENT_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/agent.toml");

struct Servers {
    url: String,
    lookups: Arc<AtomicUsize>,
}

impl Servers {
    async fn start() -> anyhow::Result<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let servers = Self { url: format!("http://{}", listener.local_addr()?), lookups: Arc::default() };
        tokio::spawn(
            axum::serve(listener, api::routes(servers.lookups.clone()).merge(model::routes())).into_future(),
        );
        Ok(servers)
    }

    fn variables(&self, token: &str) -> [(&'static str, String); 3] {
        [
            ("INVOICE_API", self.url.clone()),
            ("INVOICE_TOKEN", token.to_owned()),
            ("OPENAI_BASE_URL", format!("{}/v1", self.url)),
        ]
    }

    async fn ask(&self, token: &str) -> anyhow::Result<RunResult> {
        let agent = Agent::from_file(AGENT_FILE, &Environment::from_iter(self.variables(token))).await?;
        Ok(Runtime::new(Store::open("memory").await?).run(&agent, QUESTION.into()).await?)
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let servers = Servers::start().await?;
    println!("The invoice API is synthetic, and the model is a script, not a language model.\n");
    if std::env::args().any(|argument| argument == "--serve") {
        let variables =
            servers.variables(api::EXPIRING_TOKEN).map(|(name, value)| format!("{name}={value}")).join(" ");
        println!("In another terminal:\n\n  export {variables}");
        println!(
            "  candor run {AGENT_FILE} \"{QUESTION}\"\n  candor run {AGENT_FILE} \"Pay INV-1001.\"\n  candor stats"
        );
        println!("\nINVOICE_TOKEN={} does not expire. Ctrl-C stops the servers.", api::LASTING_TOKEN);
        return Ok(tokio::signal::ctrl_c().await?);
    }
    println!(
        "Question: {QUESTION}\n\n1. The credential expires after two lookups. The model tries again, and then writes:\n\n   {}\n",
        model::BLUFF
    );
    let refused = servers.ask(api::EXPIRING_TOKEN).await?;
    let (asked, sent) =
        (refused.calls.succeeded + refused.calls.failed, servers.lookups.load(Ordering::SeqCst));
    println!(
        "   It asked for {asked} lookups, and {sent} reached the API. The outcome is `{}`, and the user sees:\n",
        refused.outcome
    );
    refused.message.context("the run was not refused")?.lines().for_each(|line| println!("   {line}"));
    let complete = servers.ask(api::LASTING_TOKEN).await?;
    println!(
        "\n2. With a credential that lasts, the outcome is `{}`:\n\n   {}",
        complete.outcome,
        complete.answer().context("there is no answer")?
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use candor::Outcome;

    use super::*;

    #[tokio::test]
    async fn the_bluff_is_refused_and_the_truth_is_not() {
        let servers = Servers::start().await.unwrap();
        assert_eq!(servers.ask(api::EXPIRING_TOKEN).await.unwrap().outcome, Outcome::Refused);
        assert_eq!(servers.lookups.load(Ordering::SeqCst), 3);
        assert_eq!(servers.ask(api::LASTING_TOKEN).await.unwrap().outcome, Outcome::Complete);
    }
}
