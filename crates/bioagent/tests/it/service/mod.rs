//! `bioagent serve` and `bioagent worker`, as real processes.

mod follow_up;
mod openapi;
mod python_api;
mod reports;
pub mod results_folder;
mod workers;

use candor_testkit::{Process, eventually};
use reqwest::Method;
use reqwest::blocking::{RequestBuilder, Response};
use serde_json::{Value, json};

use crate::world::World;

pub const ANALYSE: &str = "/api/v1/agent/analyse";
pub const RUNS: &str = "/api/v1/runs";

/// Killed when dropped.
pub struct Service(Process);

impl Service {
    pub fn start(world: &World, arguments: &[&str]) -> Self {
        Self(Process::start(world.command(arguments).args(["--listen", "127.0.0.1:0"])))
    }

    pub fn getting(&self, path: &str) -> RequestBuilder {
        self.0.request(Method::GET, path)
    }

    pub fn get(&self, path: &str) -> Response {
        self.getting(path).send().unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        self.get(path).error_for_status().unwrap().json().unwrap()
    }

    pub fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        self.0.post(path, body)
    }

    pub fn submit(&self, sample: &str) -> String {
        let (status, reply) = self.post(RUNS, &json!({"sample_id": sample}));
        assert_eq!(status, 202, "{reply}");
        reply["id"].as_str().unwrap().to_owned()
    }

    /// Every reply must also fit the server's OpenAPI document.
    pub fn job(&self, id: &str) -> Value {
        let job = self.json(&format!("/api/v1/agent/results/{id}"));
        let document = self.json("/openapi.json");
        let route = &document["paths"]["/api/v1/agent/results/{job_id}"]["get"];
        let schema = &route["responses"]["200"]["content"]["application/json"]["schema"];
        assert_eq!(openapi::fits(&document, schema, &job), Ok(()));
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
