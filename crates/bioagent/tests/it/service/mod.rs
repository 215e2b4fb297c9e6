//! `bioagent serve` and `bioagent worker`, as real processes.

mod follow_up;
mod openapi;
mod python_api;
mod reports;
pub mod results_folder;
mod workers;

use std::fs::{self, File};
use std::process::Child;
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::world::World;

pub const ANALYSE: &str = "/api/v1/agent/analyse";
pub const RUNS: &str = "/api/v1/runs";

fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Killed when dropped.
pub struct Service {
    child: Child,
    base: String,
    client: Client,
}

impl Service {
    pub fn start(world: &World, arguments: &[&str]) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = world.command(arguments);
        let child =
            command.args(["--listen", "127.0.0.1:0"]).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let client = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let mut service = Self { child, base: String::new(), client };
        service.base = eventually("an address", || {
            let said = fs::read_to_string(&log).unwrap();
            assert!(service.child.try_wait().unwrap().is_none(), "{said}");
            Some(said.split_once("listening on ")?.1.split_once('\n')?.0.to_owned())
        });
        service
    }

    pub fn getting(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}{path}", self.base))
    }

    pub fn get(&self, path: &str) -> Response {
        self.getting(path).send().unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        self.get(path).error_for_status().unwrap().json().unwrap()
    }

    pub fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        let response = self.client.post(format!("{}{path}", self.base)).json(body).send().unwrap();
        (response.status().as_u16(), response.json().unwrap())
    }

    pub fn submit(&self, sample: &str) -> String {
        let (status, reply) = self.post(RUNS, &json!({"sample_id": sample}));
        assert_eq!(status, 202, "{reply}");
        reply["id"].as_str().unwrap().to_owned()
    }

    /// Every reply must also fit the server's OpenAPI document.
    pub fn job(&self, id: &str) -> Value {
        let job = self.json(&format!("/api/v1/agent/results/{id}"));
        let route = &self.json("/openapi.json")["paths"]["/api/v1/agent/results/{job_id}"];
        jsonschema::validate(
            &route["get"]["responses"]["200"]["content"]["application/json"]["schema"],
            &job,
        )
        .unwrap();
        job
    }

    pub fn ended(&self, id: &str) -> Value {
        eventually("a run to end", || Some(self.job(id)).filter(|job| !job["outcome"].is_null()))
    }

    pub fn report(&self, id: &str, form: &str) -> (u16, String) {
        let response = self.get(&format!("/api/v1/reports/{id}/{form}"));
        (response.status().as_u16(), response.text().unwrap())
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
