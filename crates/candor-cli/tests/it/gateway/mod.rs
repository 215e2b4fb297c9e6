//! `candor gateway`, with the lab's model server as its upstream.

mod answers;
mod passing;
mod python;
mod shared_data;
mod tools;

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::support::*;

const CHAT: &str = "/v1/chat/completions";
const TABLE: &str = "\n[gateway]\nopenai = \"${OPENAI_BASE_URL}\"\nanthropic = \"${ANTHROPIC_BASE_URL}\"\n";
const ACME: &str = r#"[{"id": "INV-1001", "amount_due": 1240}]"#;

/// A file with only a name and the upstreams; `keys` follow those.
fn minimal(keys: &str) -> String {
    format!("name = \"invoices\"{TABLE}{keys}")
}

fn with_tools() -> String {
    without_require() + TABLE
}

struct Gateway {
    lab: Lab,
    process: Child,
    address: String,
}

#[derive(Debug)]
struct Got {
    status: u16,
    headers: BTreeMap<String, String>,
    body: String,
}

impl Gateway {
    fn start(lab: Lab, flags: &[&str]) -> Self {
        let (process, address) = launch(&lab, flags);
        Self { lab, process, address }
    }

    /// The upstream says whatever a request has in `reply`, so one gateway serves many cases.
    fn echoing(file: &str, flags: &[&str]) -> Self {
        let model = Server::start(|request, _| match request.json()["reply"].take() {
            Value::String(events) => Reply::text(200, &events).header("content-type", "text/event-stream"),
            reply => Reply::json(reply),
        });
        Self::start(Lab::with_servers(file, Server::start(|request, _| invoices(request)), model), flags)
    }

    /// Kills it as a power cut would, and starts another on the same store.
    fn crash_and_restart(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
        (self.process, self.address) = launch(&self.lab, &[]);
    }

    fn begin(&self, line: &str, headers: &str, body: &str) -> TcpStream {
        let (mut stream, length) = (TcpStream::connect(&self.address).unwrap(), body.len());
        let head =
            format!("host: {}\r\ncontent-type: application/json\r\ncontent-length: {length}", self.address);
        stream.write_all(format!("{line} HTTP/1.0\r\n{head}\r\n{headers}\r\n{body}").as_bytes()).unwrap();
        stream
    }

    fn send(&self, line: &str, headers: &str, body: &str) -> Got {
        let mut text = String::new();
        self.begin(line, headers, body).read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Got { status: head.split(' ').nth(1).unwrap().parse().unwrap(), headers, body: body.to_owned() }
    }

    fn post(&self, path: &str, body: &Value) -> Got {
        self.send(
            &format!("POST {path}"),
            &format!("authorization: Bearer {MODEL_KEY}\r\n"),
            &body.to_string(),
        )
    }

    /// A Chat Completions request, to which an [`echoing`](Self::echoing) upstream replies with `choice`.
    fn chat(&self, messages: &[Value], choice: Value) -> Got {
        let reply = json!({"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 50}});
        self.post(CHAT, &json!({"model": "scripted", "messages": messages, "reply": reply}))
    }

    /// The stored runs, newest first, once there are so many.
    fn runs(&self, count: usize) -> Vec<Value> {
        let list = || self.lab.candor(&["runs", "list", "--json"]).json().as_array().unwrap().clone();
        wait_until("the runs to be stored", || list().len() >= count);
        let runs = list();
        assert_eq!(runs.len(), count, "{runs:?}");
        runs
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.lab.path("log")).unwrap()
    }
}

fn launch(lab: &Lab, flags: &[&str]) -> (Child, String) {
    let mut command = lab.command(&["gateway", "agent.toml", "--listen", "127.0.0.1:0"]);
    let mut process =
        command.args(flags).stderr(std::fs::File::create(lab.path("log")).unwrap()).spawn().unwrap();
    let log = || std::fs::read_to_string(lab.path("log")).unwrap();
    let address = || Some(log().split_once("listening on http://")?.1.split_once('\n')?.0.to_owned());
    wait_until("the gateway to listen", || {
        assert!(process.try_wait().unwrap().is_none(), "{}", log());
        address().is_some()
    });
    (process, address().unwrap())
}

impl Drop for Gateway {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}

impl Got {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The status, and `Candor-Outcome` or "".
    fn verdict(&self) -> (u16, &str) {
        (self.status, self.headers.get("candor-outcome").map_or("", String::as_str))
    }
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

/// A question, and then each call with its result.
fn conversation(rounds: &[(Value, &str)]) -> Vec<Value> {
    let round = |(choice, result): &(Value, &str)| {
        [choice["message"].clone(), json!({"role": "tool", "tool_call_id": "call_0", "content": result})]
    };
    [user("What do our customers owe?")].into_iter().chain(rounds.iter().flat_map(round)).collect()
}

fn acme_then(result: &str) -> Vec<Value> {
    conversation(&[(look_up(&["ACME"]), ACME), (look_up(&["Globex"]), result)])
}

/// A streamed Chat Completions answer, a word to an event.
fn events(text: &str) -> String {
    let chunk = |delta: Value, reason: Value| {
        format!("data: {}\n\n", json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}))
    };
    let words: String =
        text.split_inclusive(' ').map(|word| chunk(json!({"content": word}), Value::Null)).collect();
    format!("{words}{}data: [DONE]\n\n", chunk(json!({}), "stop".into()))
}
