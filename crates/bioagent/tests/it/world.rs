//! One loopback server that plays the pipeline API, PubMed and a model, and records what it is asked.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use bioagent::cli::{ConfigFile, Options};
use bioagent::{Analyst, Request, Settings};
use candor::{Environment, RunResult, Runtime};
pub use candor_testkit::pubmed::article;
use candor_testkit::pubmed::{articles, hits};
pub use candor_testkit::{Ran, Reply};
use candor_testkit::{Server, answer, command};
use pipeline_api::Pipeline;
use serde_json::{Value, json};

pub const BIOAGENT: &str = env!("CARGO_BIN_EXE_bioagent");
pub const PMID: &str = "90000001";
pub const QUOTE: &str = "indel errors gather in homopolymer tracts";
pub const MODEL_QUERY: &str = "indel calling accuracy homopolymer";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Runs,
    Summary,
    Concordance,
    Reproducibility,
    Alerts,
    Search,
    Abstracts,
    /// The model, asked for a search query.
    Query,
    /// The model, asked for the report.
    Prose,
}

#[derive(Debug, Clone)]
pub struct Asked {
    pub source: Source,
    /// How often this source was asked before.
    pub earlier: usize,
    pub target: String,
    pub headers: String,
    pub body: String,
    /// The reply when nothing interferes.
    pub usual: Reply,
}

impl Asked {
    fn note(request: &candor_testkit::Request, pipeline: &Pipeline, log: &mut Vec<Self>) -> Self {
        let (target, body) = (request.target.clone(), request.body.clone());
        let routes = [
            ("/runs", Source::Runs),
            ("/summary/", Source::Summary),
            ("/concordance", Source::Concordance),
            ("/reproducibility/", Source::Reproducibility),
            ("/alerts", Source::Alerts),
            ("/esearch.fcgi", Source::Search),
            ("/efetch.fcgi", Source::Abstracts),
        ];
        let of_model = if body.contains("recommendations") { Source::Prose } else { Source::Query };
        let source =
            routes.iter().find(|(part, _)| target.contains(part)).map_or(of_model, |(_, source)| *source);
        let usual = match source {
            Source::Search => hits(&[PMID]),
            Source::Abstracts => articles(&[article(PMID, &format!("We find that {QUOTE}."), "")]),
            Source::Query => answer(&target, &json!({"query": MODEL_QUERY}).to_string()),
            Source::Prose => answer(&target, &prose("The tables hold the details.").to_string()),
            _ => {
                let (status, body) = pipeline.answer(&target);
                Reply::text(status, body.to_string())
            }
        };
        let lines = request.headers.iter().map(|(name, value)| format!("\n{name}: {value}"));
        let headers = format!("{} {target}{}", request.method, lines.collect::<String>());
        let earlier = log.iter().filter(|asked| asked.source == source).count();
        let asked = Self { source, earlier, target, headers, body, usual };
        log.push(asked.clone());
        asked
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        let query = self.target.split_once('?')?.1;
        url::form_urlencoded::parse(query.as_bytes())
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into())
    }

    /// The model's reply, in the form of the API that was called.
    pub fn say(&self, text: impl ToString) -> Reply {
        answer(&self.target, &text.to_string())
    }
}

/// Prose with no figure or verdict in it, which fits any sample.
pub fn prose(summary: &str) -> Value {
    json!({
        "summary": summary, "interpretation": "Library preparation is a possible cause.",
        "literature": [], "recommendations": ["Review the library preparation records."],
    })
}

pub struct World {
    asked: Arc<Mutex<Vec<Asked>>>,
    variables: Vec<(String, String)>,
    pub address: String,
    pub folder: tempfile::TempDir,
}

impl World {
    pub fn healthy() -> Self {
        Self::new(|_| None)
    }

    /// Where `interfere` gives no reply, the usual one is sent.
    pub fn new(interfere: impl Fn(&Asked) -> Option<Reply> + Send + Sync + 'static) -> Self {
        Self::serving(Pipeline::synthetic(), interfere)
    }

    pub fn serving(
        pipeline: Pipeline,
        interfere: impl Fn(&Asked) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        let log = Arc::<Mutex<Vec<Asked>>>::default();
        let asked = log.clone();
        let server = Server::start(move |request, _| {
            let asked = Asked::note(request, &pipeline, &mut log.lock().unwrap());
            interfere(&asked).unwrap_or(asked.usual)
        });
        let (address, folder) = (server.url, tempfile::tempdir().unwrap());
        let world = Self { asked, variables: Vec::new(), address: address.clone(), folder };
        let store = world.path("runs.db");
        world
            .with("PIPELINE_API_BASE", &address)
            .with("PUBMED_BASE_URL", &format!("{address}/eutils"))
            .with("ANTHROPIC_BASE_URL", &address)
            .with("OPENAI_BASE_URL", &format!("{address}/v1"))
            .with("CANDOR_STORE", store.to_str().unwrap())
    }

    /// An empty value unsets the variable.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn with_model(self) -> Self {
        self.with("AGENT_MODEL", "openai:mock")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn asked(&self, source: Source) -> Vec<Asked> {
        self.everything_asked().into_iter().filter(|asked| asked.source == source).collect()
    }

    pub fn everything_asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }

    pub fn calls(&self, source: Source) -> usize {
        self.asked(source).len()
    }

    pub fn terms(&self) -> Vec<String> {
        self.asked(Source::Search).iter().map(|asked| asked.parameter("term").unwrap()).collect()
    }

    pub fn analyst(&self, adjust: impl FnOnce(&mut Settings)) -> Analyst {
        let environment: Environment = self.variables.iter().cloned().collect();
        let mut settings = Options::default().settings(&ConfigFile::default(), &environment).unwrap();
        adjust(&mut settings);
        Analyst::new(settings, &environment).unwrap()
    }

    /// Through the library, on a virtual clock.
    pub async fn analyse(&self, sample: &str) -> Value {
        self.analyse_with(sample, |_| {}).await
    }

    pub async fn analyse_with(&self, sample: &str, adjust: impl FnOnce(&mut Settings)) -> Value {
        serde_json::to_value(run(&runtime().await, &self.analyst(adjust), request(sample)).await).unwrap()
    }

    /// The real binary, in this world's folder and with only its variables.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(BIOAGENT, self.folder.path());
        command.args(arguments).envs(self.variables.clone());
        command
    }

    pub fn bioagent(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }
}

pub async fn runtime() -> Runtime {
    candor::testing::runtime().await.unwrap()
}

/// Every run of every test must also replay to the same result, with no key and no call.
pub async fn run(runtime: &Runtime, analyst: &Analyst, request: Request) -> RunResult {
    let result = runtime.run(analyst, request).await.unwrap();
    let replay =
        runtime.replay(&Analyst::without_keys(analyst.settings().clone()).unwrap(), &result.id).await;
    assert_eq!(replay.unwrap().differences, [""; 0]);
    result
}

pub fn request(sample: &str) -> Request {
    Request::from(sample.parse::<bioagent_qc::SampleId>().unwrap())
}

pub fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/results").canonicalize().unwrap()
}

/// Each gap as `tool class`.
pub fn gaps(result: &Value) -> Vec<String> {
    let name = |gap: &Value| format!("{} {}", gap["tool"].as_str().unwrap(), gap["class"].as_str().unwrap());
    result["gaps"].as_array().unwrap().iter().map(name).collect()
}

pub fn report(result: &Value) -> &str {
    result["report"].as_str().unwrap()
}

/// The outcome and the verdict.
pub fn ending(result: &Value) -> (&str, Option<&str>) {
    (result["outcome"].as_str().unwrap(), result["verdict"].as_str())
}
