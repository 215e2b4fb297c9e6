//! A scratch folder with an agent's file, its invoice API, a scripted model and the real command.

mod server;

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
pub use server::{Reply, Request, Server};

pub const TOKEN: &str = "synthetic-token-5f1c/9+";
pub const MODEL_KEY: &str = "synthetic-model-key-77ab";

pub const AGENT: &str = r#"name = "invoices"
instructions = "Answer questions about customer invoices."
model = "openai:scripted"

[guard]
require = ["get_invoices"]

[[tool]]
name = "get_invoices"
description = "List one customer's invoices."
method = "GET"
url = "${INVOICE_API}/customers/{customer}/invoices"
headers = { Authorization = "Bearer ${INVOICE_TOKEN}" }
subject = "customer"
parameters = { type = "object", properties = { customer = { type = "string" } }, required = ["customer"] }

[[tool]]
name = "pay_invoice"
description = "Pay one invoice."
method = "POST"
url = "${INVOICE_API}/payments"
subject = "invoice"
parameters = { type = "object", properties = { invoice = { type = "string" } }, required = ["invoice"] }
"#;

/// [`AGENT`] with no required tool.
pub fn without_require() -> String {
    AGENT.replace("require = [\"get_invoices\"]", "")
}

/// [`AGENT`] with more keys for `get_invoices`.
pub fn with_lookup_keys(keys: &str) -> String {
    AGENT.replace("method = \"GET\"", &format!("method = \"GET\"\n{keys}"))
}

/// The invoice API when all is well.
pub fn invoices(request: &Request) -> Reply {
    let invoice = |id: &str, amount: f64, due: &str| json!({"id": id, "amount_due": amount, "due_date": due});
    match request.target.to_lowercase().split('/').nth(2) {
        _ if request.method == "POST" => Reply::json(json!({"status": "paid"})),
        Some("acme") => Reply::json(json!([
            invoice("INV-1001", 1240.0, "2026-03-14"),
            invoice("INV-1002", 310.5, "2026-04-02")
        ])),
        Some("globex") => Reply::json(json!([invoice("INV-2001", 875.25, "2026-03-30")])),
        Some("initech") => Reply::json(json!([invoice("INV-3001", 4420.0, "2026-02-11")])),
        Some("umbrella") => Reply::json(json!([])),
        _ => Reply::text(404, "no such customer"),
    }
}

pub fn say(text: &str) -> Value {
    json!({"finish_reason": "stop", "message": {"role": "assistant", "content": text}})
}

/// A string for `arguments` is sent as it is, so that it can be broken JSON.
pub fn call(calls: &[(&str, Value)]) -> Value {
    let call = |(index, (name, arguments)): (usize, &(&str, Value))| {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        json!({"id": format!("call_{index}"), "type": "function", "function": {"name": name, "arguments": arguments}})
    };
    let calls: Vec<Value> = calls.iter().enumerate().map(call).collect();
    json!({"finish_reason": "tool_calls", "message": {"role": "assistant", "content": null, "tool_calls": calls}})
}

pub fn look_up(customers: &[&str]) -> Value {
    call(
        &customers.iter().map(|customer| ("get_invoices", json!({"customer": customer}))).collect::<Vec<_>>(),
    )
}

pub fn pay(invoice: &str) -> Value {
    call(&[("pay_invoice", json!({"invoice": invoice}))])
}

/// The script's next turn as a Chat Completions reply. The last turn repeats.
pub fn scripted_reply(script: &[Value], request: &Request) -> Reply {
    let taken = request.json()["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|message| message["role"] == "assistant")
        .count();
    let choice = script.get(taken).or(script.last());
    Reply::json(json!({"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 50}}))
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("gave up waiting for {what}");
}

pub struct Lab {
    folder: tempfile::TempDir,
    pub api: Server,
    pub model: Server,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Lab {
    pub fn new(
        agent: &str,
        api: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static,
        script: Vec<Value>,
    ) -> Self {
        Self::with_servers(
            agent,
            Server::start(api),
            Server::start(move |request, _| scripted_reply(&script, request)),
        )
    }

    /// With an invoice API that works.
    pub fn healthy(agent: &str, script: Vec<Value>) -> Self {
        Self::new(agent, |request, _| invoices(request), script)
    }

    pub fn with_servers(agent: &str, api: Server, model: Server) -> Self {
        let lab = Self { folder: tempfile::tempdir().unwrap(), api, model };
        std::fs::write(lab.path("agent.toml"), agent).unwrap();
        lab
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The command with a store, and no other variable.
    pub fn bare_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_candor"));
        command
            .args(arguments)
            .current_dir(self.folder.path())
            .env_clear()
            .env("CANDOR_STORE", self.path("runs.db"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.bare_command(arguments);
        command.env("INVOICE_API", &self.api.url).env("INVOICE_TOKEN", TOKEN);
        command.env("OPENAI_BASE_URL", format!("{}/v1", self.model.url)).env("OPENAI_API_KEY", MODEL_KEY);
        command.env("ANTHROPIC_BASE_URL", &self.model.url).env("ANTHROPIC_API_KEY", MODEL_KEY);
        command
    }

    pub fn candor(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn asking(&self) -> Command {
        self.command(&["run", "agent.toml", "What do our customers owe?", "--json"])
    }

    pub fn ask(&self) -> Ran {
        Ran::of(&mut self.asking())
    }

    /// The requests that reached the API and the model.
    pub fn counts(&self) -> (usize, usize) {
        (self.api.count(), self.model.count())
    }

    /// The tool results in the model's last request.
    pub fn told(&self) -> Vec<String> {
        let last = self.model.requests().pop().unwrap().json();
        let results = last["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool");
        results.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
    }

    /// The bytes of the store's files.
    pub fn stored(&self) -> String {
        let files =
            ["runs.db", "runs.db-wal"].into_iter().filter_map(|name| std::fs::read(self.path(name)).ok());
        files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
    }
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

    /// Asserts the outcome and its exit code, and gives the result.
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

/// Each gap as `[tool, class, status, attempts]`.
pub fn gaps(result: &Value) -> Value {
    let brief = |gap: &Value| json!([gap["tool"], gap["class"], gap["status"], gap["attempts"]]);
    result["gaps"].as_array().unwrap().iter().map(brief).collect()
}
