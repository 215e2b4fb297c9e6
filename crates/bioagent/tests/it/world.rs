//! One loopback server that plays the pipeline API, PubMed and a model, and records what it is asked.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};

use bioagent::cli::{ConfigFile, Options};
use bioagent::{Analyst, Request, Settings};
use candor::{Environment, RunResult, Runtime};
use pipeline_api::Pipeline;
use serde_json::{Value, json};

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
}

impl Asked {
    pub fn parameter(&self, name: &str) -> Option<String> {
        let query = self.target.split_once('?')?.1;
        url::form_urlencoded::parse(query.as_bytes())
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into())
    }

    /// The model's reply, in the form of the API that was called.
    pub fn say(&self, text: impl ToString) -> Reply {
        let text = text.to_string();
        Reply::json(match self.target.as_str() {
            "/v1/messages" => json!({
                "content": [{"type": "text", "text": text}], "stop_reason": "end_turn",
                "usage": {"input_tokens": 100, "output_tokens": 10},
            }),
            "/v1/responses" => json!({
                "status": "completed", "usage": {"input_tokens": 100, "output_tokens": 10},
                "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}],
            }),
            _ => json!({
                "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 100, "completion_tokens": 10},
            }),
        })
    }
}

#[derive(Debug, Clone)]
pub enum Reply {
    Http(u16, String),
    Hang,
    Drop,
    /// Half of the usual body, under the length of the whole.
    CutOff,
    /// Half of the usual body, under its own length, as a proxy passes it on.
    Shortened,
}

impl Reply {
    pub fn json(body: Value) -> Self {
        Self::Http(200, body.to_string())
    }

    pub fn hits(pmids: &[&str]) -> Self {
        Self::json(json!({"esearchresult": {"count": pmids.len().to_string(), "idlist": pmids}}))
    }

    pub fn articles(articles: &[String]) -> Self {
        Self::Http(
            200,
            format!("<?xml version=\"1.0\"?><PubmedArticleSet>{}</PubmedArticleSet>", articles.concat()),
        )
    }
}

/// A made-up paper. `more` goes inside its `Article`.
pub fn article(pmid: &str, abstract_xml: &str, more: &str) -> String {
    format!(
        "<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><ArticleTitle>A synthetic paper</ArticleTitle>\
         <Abstract><AbstractText>{abstract_xml}</AbstractText></Abstract>{more}</Article></MedlineCitation></PubmedArticle>"
    )
}

/// Prose with no figure or verdict in it, which fits any sample.
pub fn prose(summary: &str) -> Value {
    json!({
        "summary": summary, "interpretation": "Library preparation is a possible cause.",
        "literature": [], "recommendations": ["Review the library preparation records."],
    })
}

type Interfere = dyn Fn(&Asked) -> Option<Reply> + Send + Sync;

struct Server {
    pipeline: Pipeline,
    interfere: Box<Interfere>,
    asked: Mutex<Vec<Asked>>,
}

pub struct World {
    server: Arc<Server>,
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
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let server = Arc::new(Server { pipeline, interfere: Box::new(interfere), asked: Mutex::default() });
        let shared = server.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = shared.clone();
                std::thread::spawn(move || server.answer(stream));
            }
        });
        let world = Self {
            server,
            variables: Vec::new(),
            address: address.clone(),
            folder: tempfile::tempdir().unwrap(),
        };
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
        self.server.asked.lock().unwrap().clone()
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
        let mut command = Command::new(env!("CARGO_BIN_EXE_bioagent"));
        command.args(arguments).env_clear().envs(self.variables.clone()).current_dir(self.folder.path());
        command
    }

    pub fn bioagent(&self, arguments: &[&str]) -> Finished {
        self.command(arguments).output().unwrap().into()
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

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Finished {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

impl Server {
    fn answer(&self, mut stream: TcpStream) -> Option<()> {
        let asked = self.receive(&stream)?;
        let usual = || match self.usual(&asked) {
            Reply::Http(status, body) => (status, body),
            other => panic!("{other:?} is no usual reply"),
        };
        let (status, body, length) = match (self.interfere)(&asked) {
            Some(Reply::Drop) => return None,
            Some(Reply::Hang) => return stream.read(&mut [0]).ok().map(drop),
            Some(Reply::Http(status, body)) => (status, body, None),
            Some(how @ (Reply::CutOff | Reply::Shortened)) => {
                let (status, body) = usual();
                (
                    status,
                    body[..body.len() / 2].to_owned(),
                    matches!(how, Reply::CutOff).then_some(body.len()),
                )
            }
            None => {
                let (status, body) = usual();
                (status, body, None)
            }
        };
        let length = length.unwrap_or(body.len());
        let reply =
            format!("HTTP/1.1 {status} \r\ncontent-length: {length}\r\nconnection: close\r\n\r\n{body}");
        stream.write_all(reply.as_bytes()).ok()
    }

    fn receive(&self, stream: &TcpStream) -> Option<Asked> {
        let mut reader = BufReader::new(stream);
        let lines: Vec<String> =
            (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let target = lines.first()?.split(' ').nth(1)?.to_owned();
        let length = lines.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = String::new();
        reader.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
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
        let mut log = self.asked.lock().unwrap();
        let earlier = log.iter().filter(|asked| asked.source == source).count();
        log.push(Asked { source, earlier, target, headers: lines.join("\n"), body });
        log.last().cloned()
    }

    fn usual(&self, asked: &Asked) -> Reply {
        match asked.source {
            Source::Search => Reply::hits(&[PMID]),
            Source::Abstracts => Reply::articles(&[article(PMID, &format!("We find that {QUOTE}."), "")]),
            Source::Query => asked.say(json!({"query": MODEL_QUERY})),
            Source::Prose => asked.say(prose("The tables hold the details.")),
            _ => {
                let (status, body) = self.pipeline.answer(&asked.target);
                Reply::Http(status, body.to_string())
            }
        }
    }
}
