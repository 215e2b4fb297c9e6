//! `bioagent plan`.

use candor::Workflow;
use candor_cli::{Session, output};
use serde_json::json;

use super::{ConfigFile, Options};
use crate::Analyst;

#[derive(Debug, clap::Args)]
pub(super) struct Plan {
    /// Print {graph, worst_case}
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

impl Plan {
    pub fn execute(self, file: &ConfigFile, session: &Session) -> anyhow::Result<u8> {
        let analyst = Analyst::without_keys(self.options.settings(file, &session.environment)?)?;
        let (graph, worst_case) = (analyst.graph().mermaid(), analyst.worst_case());
        if self.json {
            output::print_json(&json!({"graph": graph, "worst_case": worst_case}))?;
        } else {
            let model = analyst.model().map_or("no model", |model| model.spec());
            output::print(&format!(
                "```mermaid\n{graph}```\n\nWorst case of one analysis, with {model}:\n{worst_case}"
            ))?;
        }
        Ok(0)
    }
}
