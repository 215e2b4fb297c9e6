//! The real command, in a lab's folder.

use std::process::Command;

pub use candor_testkit::invoices::*;
pub use candor_testkit::*;

pub const CANDOR: &str = env!("CARGO_BIN_EXE_candor");

pub trait Commands {
    /// The command with a store, and no other variable.
    fn bare_command(&self, arguments: &[&str]) -> Command;

    fn command(&self, arguments: &[&str]) -> Command;

    fn candor(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    fn asking(&self) -> Command {
        self.command(&["run", "agent.toml", "What do our customers owe?", "--json"])
    }

    fn ask(&self) -> Ran {
        Ran::of(&mut self.asking())
    }
}

impl Commands for Lab {
    fn bare_command(&self, arguments: &[&str]) -> Command {
        let mut command = command(CANDOR, self.path(""));
        command.args(arguments).env("CANDOR_STORE", self.path("runs.db"));
        command
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.bare_command(arguments);
        command.envs(self.variables.clone());
        command
    }
}
