//! Serves the synthetic pipeline API on loopback.

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::Context;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use axum::{Json, Router};
use clap::Parser;
use pipeline_api::Pipeline;

/// A synthetic pipeline API with the samples STEADY, DIP, SNVONLY and PENDING.
#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value_t = 8000)]
    port: u16,
    /// Pull the plug: answer with this fault
    #[arg(long)]
    fault: Option<Fault>,
    /// Only where the path holds this text, such as `alerts`
    #[arg(long, value_name = "TEXT", requires = "fault")]
    on: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Fault {
    /// HTTP 401
    ExpiredKey,
    /// HTTP 503
    Unavailable,
    /// No reply
    Hang,
    /// A sign-in page, with HTTP 200
    LoginPage,
}

async fn respond(pipeline: &Pipeline, arguments: &Arguments, uri: Uri) -> Response {
    let applies = arguments.on.as_ref().is_none_or(|text| uri.path().contains(text));
    match arguments.fault.filter(|_| applies) {
        Some(Fault::ExpiredKey) => StatusCode::UNAUTHORIZED.into_response(),
        Some(Fault::Unavailable) => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::LoginPage) => Html("<h1>Please sign in</h1>").into_response(),
        None => {
            let (status, body) = pipeline.answer(&uri.to_string());
            (StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), Json(body))
                .into_response()
        }
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, arguments.port)).await;
    let listener = listener.with_context(|| format!("cannot listen on port {}", arguments.port))?;
    eprintln!("Synthetic pipeline API at http://{}; Ctrl-C pulls its plug.", listener.local_addr()?);
    let shared = Arc::new((Pipeline::synthetic(), arguments));
    let routes =
        Router::new().fallback(move |uri: Uri| async move { respond(&shared.0, &shared.1, uri).await });
    Ok(axum::serve(listener, routes).await?)
}
