//! `bioagent mcp`.

use candor::Runtime;
use candor_cli::Session;

use super::ConfigFile;
use super::serve::ServiceOptions;
use crate::Analyst;

#[derive(Debug, clap::Args)]
pub(super) struct Mcp {
    #[command(flatten)]
    options: ServiceOptions,
}

impl Mcp {
    pub async fn execute(self, file: &ConfigFile, session: &Session) -> anyhow::Result<u8> {
        let analyst = Analyst::new(self.options.settings(file, session)?, &session.environment)?;
        let store = session.open_store().await?;
        let served = crate::mcp::serve(analyst, Runtime::new(store.clone())).await;
        store.close().await;
        served.map(|()| 0)
    }
}
