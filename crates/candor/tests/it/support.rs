//! A tool whose network is a script, and which notes the virtual time of each request.

use std::sync::{Arc, Mutex};

use candor::testing::{Turn, VirtualClock, scripted_model};
use candor::{
    Agent, Attempt, Bytes, Clock, Effect, Fault, Runtime, Store, Tool, ToolSpec, Transport, async_trait,
    http, read_json,
};
use serde_json::{Value, json};

/// A status and, optionally, `Retry-After`.
pub type Answer = (u16, Option<&'static str>);

pub struct Network {
    clock: Arc<VirtualClock>,
    began: u64,
    answer: Box<dyn Fn(usize) -> Answer + Send + Sync>,
    requests: Mutex<Vec<(String, u64)>>,
}

impl Network {
    pub fn paths(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|(path, _)| path.clone()).collect()
    }

    /// In milliseconds from the start.
    pub fn times(&self) -> Vec<u64> {
        self.requests.lock().unwrap().iter().map(|(_, time)| *time).collect()
    }

    pub async fn pass(&self, seconds: u64) {
        self.clock.sleep(std::time::Duration::from_secs(seconds)).await;
    }
}

#[async_trait]
impl Transport for Network {
    async fn send(&self, request: http::Request<Bytes>, _: usize) -> Result<http::Response<Bytes>, Fault> {
        let mut requests = self.requests.lock().unwrap();
        let (status, retry_after) = (self.answer)(requests.len());
        requests.push((request.uri().path().to_owned(), self.clock.now() - self.began));
        let response = retry_after
            .into_iter()
            .fold(http::Response::builder(), |response, wait| response.header("retry-after", wait));
        Ok(response.status(status).body(Bytes::from_static(b"{\"amount\": 0.1}")).unwrap())
    }
}

/// `answer` is given the number of earlier requests.
pub fn on(
    store: &Store,
    answer: impl Fn(usize) -> Answer + Send + Sync + 'static,
) -> (Runtime, Arc<Network>) {
    let clock = Arc::new(VirtualClock::default());
    let network = Arc::new(Network {
        began: clock.now(),
        clock: clock.clone(),
        answer: Box::new(answer),
        requests: Mutex::default(),
    });
    (Runtime::new(store.clone()).with_clock(clock).with_transport(network.clone()), network)
}

pub async fn memory() -> Store {
    Store::open("memory").await.unwrap()
}

/// Requests `/NAME/ID`.
pub struct Endpoint(pub ToolSpec);

impl Endpoint {
    pub fn new(name: &str, effect: Effect) -> Self {
        Self(ToolSpec::new(name, "", effect))
    }
}

#[async_trait]
impl Tool for Endpoint {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    async fn attempt(&self, arguments: &Value, attempt: &Attempt<'_>) -> Result<Value, Fault> {
        let request = http::Request::get(format!("http://127.0.0.1/{}/{}", self.0.name, arguments["id"]));
        read_json(&attempt.send(request.body(Bytes::new()).unwrap()).await?)
    }
}

pub fn ask_for(tool: &str, ids: &[u32]) -> Turn {
    Turn::call(ids.iter().map(|id| (tool, json!({"id": id}))))
}

/// An agent with `tool`, whose model takes these turns and then answers.
pub fn agent_with(tool: Endpoint, turns: impl IntoIterator<Item = Turn>) -> Agent {
    Agent::builder("test", scripted_model(turns.into_iter().chain([Turn::say("Done.")])))
        .tool(tool)
        .build()
        .unwrap()
}
