//! Running a program with none of this process's variables.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

/// `program` in `folder`, with no variable and no input, and with its output captured.
pub fn command(program: impl AsRef<OsStr>, folder: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        Self::after(command.spawn().unwrap())
    }

    pub fn after(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Asserts the outcome that `candor` printed and its exit code, and gives the result.
    #[track_caller]
    pub fn ended(&self, outcome: &str) -> Value {
        let result = self.json();
        let codes = [("complete", 0), ("refused", 3), ("needs_human", 4), ("partial", 5)];
        assert_eq!(
            (result["outcome"].as_str().unwrap(), self.code),
            *codes.iter().find(|(name, _)| *name == outcome).unwrap(),
            "{self:?}"
        );
        result
    }
}
