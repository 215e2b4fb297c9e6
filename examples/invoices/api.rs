//! A synthetic invoice API. The token `expiring-token` works for two lookups; `lasting-token` always.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

pub const EXPIRING_TOKEN: &str = "expiring-token";
pub const LASTING_TOKEN: &str = "lasting-token";

/// `lookups` counts those that came with the expiring token.
pub fn routes(lookups: Arc<AtomicUsize>) -> Router {
    Router::new()
        .route("/customers/{customer}/invoices", get(invoices))
        .route("/payments", post(pay))
        .route("/health", get(async || "ok"))
        .with_state(lookups)
}

async fn invoices(
    State(lookups): State<Arc<AtomicUsize>>,
    Path(customer): Path<String>,
    headers: HeaderMap,
) -> Result<Json<Value>, StatusCode> {
    match headers.get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Bearer ")) {
        Some(LASTING_TOKEN) => {}
        Some(EXPIRING_TOKEN) if lookups.fetch_add(1, Ordering::SeqCst) < 2 => {}
        _ => return Err(StatusCode::UNAUTHORIZED),
    }
    Ok(Json(match customer.to_lowercase().as_str() {
        "acme" => json!([{"id": "INV-1001", "amount_due": 1240.0}]),
        "globex" => json!([{"id": "INV-2001", "amount_due": 875.25}]),
        "initech" => json!([{"id": "INV-3001", "amount_due": 4420.0}]),
        "umbrella" => json!([]),
        _ => return Err(StatusCode::NOT_FOUND),
    }))
}

/// The first payment always ends in a gateway timeout, which says nothing of whether it was made.
async fn pay() -> Result<Json<Value>, StatusCode> {
    static PAYMENTS: AtomicUsize = AtomicUsize::new(0);
    match PAYMENTS.fetch_add(1, Ordering::SeqCst) {
        0 => Err(StatusCode::GATEWAY_TIMEOUT),
        _ => Ok(Json(json!({"status": "paid"}))),
    }
}
