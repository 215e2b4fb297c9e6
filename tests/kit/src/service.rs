//! A client of the routes that both commands serve, and a serving process.

use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::Value;

use crate::invoices::question;
use crate::waiting::{eventually, wait_until};

pub struct Client {
    pub url: String,
    http: reqwest::blocking::Client,
}

impl Client {
    pub fn new(url: String) -> Self {
        let http = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]);
        let http = http.redirect(reqwest::redirect::Policy::none()).timeout(Duration::from_secs(120));
        Self { url, http: http.build().unwrap() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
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
        assert_eq!(status, 202, "{body}");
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
        let runs = page["runs"].as_array().unwrap_or_else(|| panic!("{page}"));
        runs.iter().map(|run| run["id"].as_str().unwrap().to_owned()).collect()
    }
}

pub fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().unwrap();
    (response.status().as_u16(), response.json().unwrap())
}

/// A program that has said where it listens. It is killed with SIGKILL when dropped.
pub struct Process {
    child: Child,
    log: Arc<Mutex<String>>,
    client: Client,
}

impl Process {
    /// `command` must capture standard error, as [`command`](crate::command) does.
    pub fn start(command: &mut Command) -> Self {
        let (mut child, log) = (command.spawn().unwrap(), Arc::<Mutex<String>>::default());
        let (lines, written) = (BufReader::new(child.stderr.take().unwrap()).lines(), log.clone());
        let reader = std::thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| *written.lock().unwrap() += &(line + "\n"))
        });
        let mut process = Self { child, log, client: Client::new(String::new()) };
        wait_until("a server to listen", || reader.is_finished() || process.log().contains("listening on "));
        let log = process.log();
        process.client.url =
            log.split_once("listening on ").expect(&log).1.lines().next().unwrap().to_owned();
        process
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn signal(&self, name: &str) {
        let sent = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.child.id())).status();
        assert!(sent.unwrap().success());
    }

    pub fn kill(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }

    pub fn exit_code(mut self) -> Option<i32> {
        eventually("a process to end", || self.child.try_wait().unwrap()).code()
    }
}

impl Deref for Process {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}
