//! `drill`: would this run have failed honestly?

use crate::{Program, Purpose, RunId, Session, output};

/// The exit code when a case is silent.
const SILENT: u8 = 1;

#[derive(Debug, clap::Args)]
pub struct DrillArguments {
    #[command(flatten)]
    run: RunId,
    /// Print {cases, silent, rows}
    #[arg(long)]
    json: bool,
}

impl DrillArguments {
    pub(crate) async fn execute(self, program: &impl Program, session: &Session) -> anyhow::Result<u8> {
        let store = session.open_store().await?;
        let (id, history) = self.run.history(&store).await?;
        let agent = program.rebuild(&history, Purpose::Replay, &session.environment).await?;
        let drill = candor::testing::drill(&store, &*agent, &id).await?;
        if self.json { output::print_json(&drill) } else { output::print(&drill.to_string()) }?;
        Ok(if drill.silent == 0 { 0 } else { SILENT })
    }
}
