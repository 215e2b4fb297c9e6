//! A lab with a store of either kind, and processes on it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

use crate::support::*;

pub const ANSWER: &str = "Globex owes $875.25.";

/// One lookup, and its answer.
pub fn globex() -> Vec<Value> {
    vec![look_up(&["Globex"]), say(ANSWER)]
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Backend {
    Sqlite,
    Postgres,
}

pub struct Site {
    pub lab: Lab,
    backend: Backend,
    pub store: String,
}

impl Site {
    pub fn new(backend: Backend, lab: Lab) -> Self {
        static SITES: AtomicUsize = AtomicUsize::new(0);
        let schema = format!("test_{}_{}", std::process::id(), SITES.fetch_add(1, Ordering::Relaxed));
        let store = match backend {
            Backend::Sqlite => lab.path("runs.db").display().to_string(),
            Backend::Postgres => {
                let address = std::env::var("CANDOR_TEST_POSTGRES").expect("CANDOR_TEST_POSTGRES");
                format!("{address}?options[search_path]={schema}&application_name={schema}")
            }
        };
        let site = Self { lab, backend, store };
        if backend == Backend::Postgres {
            site.sql(&format!("CREATE SCHEMA {schema}")).unwrap();
        }
        site
    }

    pub fn healthy(backend: Backend) -> Self {
        Self::new(backend, Lab::healthy(AGENT, globex()))
    }

    pub fn sql(&self, sql: &str) -> sqlx::Result<()> {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            if self.backend == Backend::Postgres {
                return sql.execute(&mut PgConnection::connect(&self.store).await?).await.map(drop);
            }
            let mut connection = SqliteConnection::connect(&self.store).await?;
            sql.execute(&mut connection).await?;
            connection.close().await
        })
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.lab.command(arguments);
        command.env("CANDOR_STORE", &self.store);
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
            let free = self.backend == Backend::Postgres || self.sql("BEGIN IMMEDIATE; COMMIT").is_ok();
            if !free {
                process.signal("CONT");
            }
            free
        });
    }

    /// `kill -9`, without the wait for its heartbeat to lapse.
    pub fn kill_and_forget(&self, process: Process) {
        drop(process);
        self.sql("DELETE FROM holders").unwrap();
    }
}

/// Killed with SIGKILL when dropped.
pub struct Process {
    child: Child,
    pub url: String,
    log: Arc<Mutex<String>>,
    client: Client,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let (lines, log) =
            (BufReader::new(child.stderr.take().unwrap()).lines(), Arc::<Mutex<String>>::default());
        let written = log.clone();
        let reader = std::thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| *written.lock().unwrap() += &(line + "\n"))
        });
        let client =
            Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
        let client = client.timeout(std::time::Duration::from_secs(120)).build().unwrap();
        let mut process = Self { child, url: String::new(), log, client };
        wait_until("a server to listen", || reader.is_finished() || process.log().contains("listening on "));
        let log = process.log();
        process.url = log.split_once("listening on ").expect(&log).1.lines().next().unwrap().to_owned();
        process
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn signal(&self, name: &str) {
        let sent = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.child.id())).status();
        assert!(sent.unwrap().success());
    }

    pub fn exit_code(mut self) -> Option<i32> {
        wait_until("a process to end", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn get(&self, path: &str) -> (u16, Value) {
        send(self.request(Method::GET, path))
    }

    pub fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        send(self.request(Method::POST, path).json(body))
    }

    pub fn text(&self, path: &str) -> String {
        self.request(Method::GET, path).send().unwrap().text().unwrap()
    }

    #[track_caller]
    pub fn submit(&self) -> String {
        let (status, body) = self.post("/api/v1/runs", &question());
        assert_eq!(status, 202, "{body}\n{}", self.log());
        body["id"].as_str().unwrap().to_owned()
    }

    pub fn act(&self, id: &str, action: &str, body: &Value) -> u16 {
        self.post(&format!("/api/v1/runs/{id}/{action}"), body).0
    }

    pub fn run(&self, id: &str) -> Value {
        self.get(&format!("/api/v1/runs/{id}")).1
    }

    /// Waits for the run to end, asserts how, and gives the result.
    #[track_caller]
    pub fn ended(&self, id: &str, outcome: &str) -> Value {
        wait_until("a run to end", || !self.run(id)["outcome"].is_null());
        let result = self.run(id);
        assert_eq!(result["outcome"], outcome, "{result}");
        result
    }

    pub fn listed(&self, query: &str) -> Vec<String> {
        let (_, page) = self.get(&format!("/api/v1/runs?{query}"));
        let runs = page["runs"].as_array().unwrap_or_else(|| panic!("{page}\n{}", self.log()));
        runs.iter().map(|run| run["id"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}

pub fn question() -> Value {
    json!({"question": "What does Globex owe?"})
}

pub fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().unwrap();
    (response.status().as_u16(), response.json().unwrap())
}

/// Holds a mock's reply back until it is opened.
#[derive(Clone, Default)]
pub struct Gate(Arc<AtomicBool>);

impl Gate {
    pub fn open(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn wait(&self) {
        wait_until("a gate to open", || self.0.load(Ordering::SeqCst));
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
