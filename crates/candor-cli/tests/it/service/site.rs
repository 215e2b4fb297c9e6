//! A lab with a store of either kind, and processes on it.

use std::process::Command;

use serde_json::Value;

use crate::support::*;

pub struct Site {
    pub lab: Lab,
    pub database: Database,
}

impl Site {
    pub fn new(backend: Backend, lab: Lab) -> Self {
        Self { database: Database::new(backend, &lab.path("runs.db")), lab }
    }

    pub fn healthy(backend: Backend) -> Self {
        Self::new(backend, Lab::healthy(AGENT, globex()))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.lab.command(arguments);
        command.env("CANDOR_STORE", &self.database.location);
        command
    }

    pub fn serving(&self, flags: &[&str]) -> Command {
        self.command(&[&["serve", "agent.toml", "--listen", "127.0.0.1:0"], flags].concat())
    }

    pub fn serve(&self, flags: &[&str]) -> Process {
        Process::start(&mut self.serving(flags))
    }

    /// A server that runs no job itself.
    pub fn front(&self) -> Process {
        self.serve(&["--concurrency", "0"])
    }

    pub fn worker(&self, flags: &[&str]) -> Process {
        Process::start(
            &mut self.command(&[&["worker", "agent.toml", "--listen", "127.0.0.1:0"], flags].concat()),
        )
    }

    /// Stops a process where it holds no lock on a SQLite file, which would hold up all the others.
    pub fn pause(&self, process: &Process) {
        wait_until("a pause outside a transaction", || {
            process.signal("STOP");
            let free = self.database.backend != Backend::Sqlite
                || self.database.sql("BEGIN IMMEDIATE; COMMIT").is_ok();
            if !free {
                process.signal("CONT");
            }
            free
        });
    }

    /// `kill -9`, without the wait for its heartbeat to lapse.
    pub fn kill_and_forget(&self, process: Process) {
        drop(process);
        self.database.sql("DELETE FROM holders").unwrap();
    }
}

/// A lab whose model never answers the requests that `hangs` picks by their number.
pub fn with_hanging_model(script: Vec<Value>, hangs: fn(usize) -> bool) -> Lab {
    let model = move |request: &Request, earlier| {
        if hangs(earlier) { Reply::Hang } else { scripted_reply(&script, request) }
    };
    Lab::with_servers(&without_require(), Server::start(|request, _| invoices(request)), Server::start(model))
}

/// A lab whose model pays an invoice, and whose API answers once the gate opens.
pub fn with_slow_payment(gate: &Gate) -> Lab {
    let (gate, agent) =
        (gate.clone(), without_require().replace("method = \"POST\"", "method = \"POST\"\ntimeout = \"2m\""));
    let api = move |request: &Request, _| {
        gate.wait();
        invoices(request)
    };
    Lab::new(&agent, api, vec![pay("INV-1001"), say("Done.")])
}
