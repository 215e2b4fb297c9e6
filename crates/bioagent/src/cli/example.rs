//! `bioagent example`.

use std::path::PathBuf;

use candor_cli::output;

#[derive(Debug, clap::Args)]
pub(super) struct Example {
    /// Where to write them
    #[arg(value_name = "DIR", default_value = "bioagent-example")]
    folder: PathBuf,
}

impl Example {
    pub fn execute(self) -> anyhow::Result<u8> {
        candor_examples::write_out(&self.folder, candor_examples::RESULTS)?;
        output::print(&format!(
            "Wrote synthetic hap.py results and a profile. In {}, try:\n\n  \
             bioagent analyse DEMO results --offline\n  \
             bioagent analyse DEMO2 results --offline --profile profile.toml --out DEMO2.html",
            self.folder.display()
        ))?;
        Ok(0)
    }
}
