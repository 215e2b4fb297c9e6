//! An MCP server that we start, and stop when we are done with it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use candor_core::failure::{Cause, Fault};
use candor_core::text::excerpt;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;

use crate::environment::Environment;
use crate::secret::Redactor;

/// All that a server gets of our environment. Our own keys are none of its business.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LC_ALL \
    APPDATA LOCALAPPDATA PATHEXT SYSTEMROOT TEMP USERPROFILE";
const LONGEST_LOG_LINE: u64 = 8 << 10;
const GRACE: Duration = Duration::from_millis(500);

pub(super) struct Program {
    server: String,
    path: PathBuf,
    arguments: Vec<String>,
    folder: Option<PathBuf>,
    env: BTreeMap<String, String>,
}

pub(super) struct Child {
    process: tokio::process::Child,
    last_words: JoinHandle<String>,
}

impl Program {
    pub fn find(
        server: &str,
        words: &[String],
        folder: Option<&Path>,
        mut env: BTreeMap<String, String>,
        ours: &Environment,
    ) -> Result<Self, String> {
        let (name, arguments) = words.split_first().ok_or("`command` is empty")?;
        for (variable, value) in INHERITED.split(' ').filter_map(|name| Some((name, ours.get(name)?))) {
            env.entry(variable.to_owned()).or_insert_with(|| value.to_owned());
        }
        let search = env.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin", String::as_str);
        let path = which::which_in(name, Some(search), folder.unwrap_or(Path::new("."))).map_err(|_| {
            let hint = if name.contains(' ') { "; write each argument as an item of its own" } else { "" };
            format!("there is no program `{name}` that can be run{hint}")
        })?;
        let (server, folder) = (server.to_owned(), folder.map(Path::to_owned));
        Ok(Self { server, path, arguments: arguments.to_vec(), folder, env })
    }

    pub fn start(&self, redactor: Redactor) -> Result<(Child, ChildStdout, ChildStdin), Fault> {
        let failed = |why: String| Fault::new(Cause::NotConnected, format!("it could not be started: {why}"));
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).env_clear().envs(&self.env).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        // Launchers such as `npx` run the real server as a child of their own.
        #[cfg(unix)]
        command.process_group(0);
        let mut process = command.spawn().map_err(|error| failed(error.to_string()))?;
        let (Some(output), Some(input), Some(errors)) =
            (process.stdout.take(), process.stdin.take(), process.stderr.take())
        else {
            return Err(failed("it has no pipes".to_owned()));
        };
        let last_words = tokio::spawn(log(self.server.clone(), errors, redactor));
        Ok((Child { process, last_words }, output, input))
    }
}

impl Child {
    /// How it ended and the last line that it wrote, if it has ended.
    pub async fn obituary(mut self) -> Option<String> {
        let ended = async { Some((self.process.wait().await.ok()?, (&mut self.last_words).await.ok()?)) };
        let (status, words) = tokio::time::timeout(GRACE, ended).await.ok()??;
        Some(if words.is_empty() {
            format!("it ended ({status})")
        } else {
            format!("it ended ({status}): {words}")
        })
    }
}

/// This blocks briefly, since it must also work while the async runtime shuts down.
#[cfg(unix)]
impl Drop for Child {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        const POLL: Duration = Duration::from_millis(5);
        let Some(group) = self.process.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) else { return };
        if kill_process_group(group, Signal::TERM).is_err() {
            return;
        }
        for _ in 0..GRACE.as_millis() / POLL.as_millis() {
            if !matches!(self.process.try_wait(), Ok(None)) {
                break;
            }
            std::thread::sleep(POLL);
        }
        // An error means that the group is already gone.
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// Passes the server's standard error to our log, masked, and gives its last line.
async fn log(server: String, errors: ChildStderr, redactor: Redactor) -> String {
    let (mut errors, mut last, mut line, mut overlong) =
        (BufReader::new(errors), String::new(), Vec::new(), false);
    while let Ok(1..) = (&mut errors).take(LONGEST_LOG_LINE).read_until(b'\n', &mut line).await {
        // A cut could fall inside a secret, so no part of a line that long is shown.
        let cut = line.len() as u64 == LONGEST_LOG_LINE && !line.ends_with(b"\n");
        if !std::mem::replace(&mut overlong, cut) && !cut && !line.trim_ascii().is_empty() {
            last = excerpt(&redactor.text(String::from_utf8_lossy(&line).into_owned()), 400);
            tracing::debug!(server, line = last, "an MCP server wrote to its standard error");
        }
        line.clear();
    }
    last
}
