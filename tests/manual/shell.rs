//! One `bash` in an empty folder, typed into a line at a time.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// Only a command that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Shell {
    bash: Child,
    exit_codes: Receiver<String>,
    folder: tempfile::TempDir,
    typed: usize,
    /// Where each server that the manual names really is.
    addresses: BTreeMap<String, String>,
    /// The process IDs of the servers in the background.
    servers: Vec<String>,
    /// Stands where PubMed, a pipeline or a paid model would be. Nothing may call it.
    outside: TcpListener,
}

impl Shell {
    pub fn new(program: &Path, stand_ins: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [bin, home, work] = ["bin", "home", "work"].map(|name| folder.path().join(name));
        [&bin, &home, &work].into_iter().try_for_each(fs::create_dir).unwrap();
        std::os::unix::fs::symlink(program, bin.join(program.file_name().unwrap())).unwrap();
        let outside = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", outside.local_addr().unwrap());
        let mut bash = Command::new("bash")
            .args(["--norc", "-o", "pipefail"])
            .env_clear()
            .env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()))
            .env("HOME", home)
            .envs(["PUBMED_BASE_URL", "PIPELINE_API_BASE", "ANTHROPIC_BASE_URL"].map(|name| (name, &url)))
            .current_dir(work)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (lines, (sender, exit_codes)) = (BufReader::new(bash.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let addresses = stand_ins.iter().map(|&(shown, real)| (shown.to_owned(), real.to_owned())).collect();
        Self { bash, exit_codes, folder, typed: 0, addresses, servers: Vec::new(), outside }
    }

    /// The command's exit code, and all that it printed.
    pub fn type_in(&mut self, command: &str) -> (i32, String) {
        self.typed += 1;
        let log = self.log();
        let mut keyboard = self.bash.stdin.as_ref().unwrap();
        writeln!(keyboard, "{{ {command}\n}} </dev/null >'{}' 2>&1; echo $?", log.display()).unwrap();
        let code = self.exit_codes.recv_timeout(PATIENCE).unwrap_or_else(|why| panic!("{command}: {why}"));
        (code.parse().unwrap(), fs::read_to_string(log).unwrap())
    }

    /// As `type_in`, with each server's real address.
    pub fn run(&mut self, command: &str) -> (i32, String) {
        let is_ours =
            |at: usize| self.addresses.keys().any(|shown| command.split_at(at).1.starts_with(shown));
        let mut hosts = ["127.0.0.1", "localhost"].into_iter().flat_map(|host| command.match_indices(host));
        assert!(hosts.all(|(at, _)| is_ours(at)), "no server of this page is at the address in: {command}");
        assert!(!command.ends_with('&'), "its comment must say what it serves: {command}");
        self.type_in(&self.moved(command))
    }

    /// Starts a server and sees it answer. One in the foreground is then stopped, as by Ctrl-C.
    pub fn serve(&mut self, line: &str, shown: &str) -> String {
        let command = line.trim_end_matches([' ', '&']);
        let on_free_port = if command.contains(shown) {
            command.replace(shown, "127.0.0.1:0")
        } else {
            let help = self.type_in(&format!("{command} --help")).1;
            assert!(help.contains(shown), "{shown} is not the default address of: {command}");
            format!("{command} --listen 127.0.0.1:0")
        };
        self.type_in(&format!("{on_free_port} &"));
        let (log, started) = (self.log(), Instant::now());
        let process = self.type_in("printf $!").1;
        let (real, output) = loop {
            let output = fs::read_to_string(&log).unwrap();
            let rest = output.split_once("listening on http://").map(|(_, rest)| rest);
            if let Some((address, _)) = rest.and_then(|rest| rest.split_once(char::is_whitespace)) {
                break (address.to_owned(), output);
            }
            let is_alive = self.type_in(&format!("kill -0 {process}")).0 == 0;
            assert!(
                is_alive && started.elapsed() < PATIENCE,
                "{line}\n{}",
                fs::read_to_string(&log).unwrap()
            );
            std::thread::sleep(Duration::from_millis(20));
        };
        assert_eq!(self.type_in(&format!("curl -f http://{real}/health")).0, 0, "{line}");
        if line == command {
            self.stop(&process);
            return output;
        }
        self.servers.push(process);
        assert_eq!(self.addresses.insert(shown.to_owned(), real), None, "{shown} is taken: {line}");
        let variables = Path::new(&self.type_in("printf %s \"$PWD\"").1).join(".env");
        if let Ok(text) = fs::read_to_string(&variables) {
            fs::write(variables, self.moved(&text)).unwrap();
        }
        output
    }

    pub fn finish(mut self) {
        while let Some(process) = self.servers.pop() {
            self.stop(&process);
        }
        self.outside.set_nonblocking(true).unwrap();
        assert!(self.outside.accept().is_err(), "a command in the manual needs the network");
    }

    fn stop(&mut self, process: &str) {
        // The page may have stopped it already.
        let (code, output) = self.type_in(&format!("kill $(jobs -rp | grep -x {process}); wait {process}"));
        assert_eq!(code, 0, "a server did not stop cleanly: {output}");
    }

    fn moved(&self, text: &str) -> String {
        self.addresses.iter().fold(text.to_owned(), |text, (shown, real)| text.replace(shown, real))
    }

    /// Where the last command's output goes.
    fn log(&self) -> PathBuf {
        self.folder.path().join(format!("{}.log", self.typed))
    }
}

impl Drop for Shell {
    /// After a failure, servers may be left.
    fn drop(&mut self) {
        let mut keyboard = self.bash.stdin.take().unwrap();
        let _ = writeln!(keyboard, "kill -9 $(jobs -rp) 2>/dev/null; exit");
        if self.exit_codes.recv_timeout(PATIENCE) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
            let _ = self.bash.kill();
        }
        let _ = self.bash.wait();
    }
}
