//! A synthetic pipeline API, PubMed and model, which answer at once unless the model is told to stall.
//!
//! The test kit's server, with a thread and a record for each request, would be what the benchmark measured.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::routing::{any, post};
use axum::{Json, Router};
use candor_testkit::{completion, pubmed, say};
use pipeline_api::Pipeline;
use serde_json::{Value, json};

const FINDING: &str = "We find that indel errors gather in homopolymer tracts.";

#[derive(Default)]
pub struct Model {
    pub stalls: AtomicBool,
    pub stalled: AtomicUsize,
}

/// Gives their address.
pub async fn start(model: Arc<Model>) -> anyhow::Result<String> {
    let pipeline = Arc::new(Pipeline::synthetic());
    let hits = async || Json(json!({"esearchresult": {"count": "1", "idlist": ["90000001"]}}));
    let abstracts =
        format!("<PubmedArticleSet>{}</PubmedArticleSet>", pubmed::article("90000001", FINDING, ""));
    let router = Router::new()
        .route("/v1/chat/completions", post(reply).with_state(model))
        .route("/eutils/esearch.fcgi", any(hits))
        .route("/eutils/efetch.fcgi", any(async move || abstracts))
        .fallback(async move |target: Uri| {
            let (status, body) = pipeline.answer(&target.to_string());
            (StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), Json(body))
        });
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let address = format!("http://{}", socket.local_addr()?);
    tokio::spawn(axum::serve(socket.listen(4096)?, router).into_future());
    Ok(address)
}

async fn reply(State(model): State<Arc<Model>>, request: String) -> Json<Value> {
    let text = if request.contains("recommendations") {
        // The report is a run's last call, so this is where it holds the most.
        if model.stalls.load(Ordering::Relaxed) {
            model.stalled.fetch_add(1, Ordering::Relaxed);
            std::future::pending::<()>().await;
        }
        json!({
            "summary": "The indel F1 of DIP_run002 is 0.918, which is below the threshold.",
            "interpretation": "Library preparation is a possible cause.",
            "literature": [{"pmid": "90000001", "quote": "indel errors gather in homopolymer tracts", "relevance": "It names a likely place."}],
            "recommendations": ["Review the library preparation records."],
        })
    } else {
        json!({"query": "indel calling accuracy homopolymer"})
    };
    Json(completion(&say(&text.to_string()), [1500, 200]))
}
