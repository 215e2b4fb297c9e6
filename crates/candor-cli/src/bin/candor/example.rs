//! `example`: the expiring credential, with no key or network.

use std::path::PathBuf;

use candor_cli::output;
use candor_examples::invoices::{AGENT, EXPIRING_TOKEN, LABEL, LASTING_TOKEN, QUESTION, Servers};

#[derive(Debug, clap::Args)]
pub struct Example {
    /// Write the agent's file there, and keep its API and model up, to run it yourself
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Example {
    pub async fn execute(self) -> anyhow::Result<u8> {
        let servers = Servers::start().await?;
        let Some(folder) = self.folder else {
            output::print(&format!("{LABEL}\n\n{}", servers.demonstrate().await?))?;
            return Ok(0);
        };
        candor_examples::write_out(&folder, &[("agent.toml", AGENT)])?;
        let variables =
            servers.variables(EXPIRING_TOKEN).map(|(name, value)| format!("{name}={value}")).join(" ");
        output::print(&format!(
            "{LABEL}\n\nIn another terminal, in {}:\n\n  export {variables} AGENT_MODEL=openai:scripted\n  \
             candor run agent.toml \"{QUESTION}\"\n  candor run agent.toml \"Pay INV-1001.\"\n  candor stats\n\n\
             INVOICE_TOKEN={LASTING_TOKEN} does not expire. Ctrl-C stops the servers.",
            folder.display()
        ))?;
        std::future::pending().await
    }
}
