//! What a server turns away, and what it takes only once.

use reqwest::Method;
use serde_json::{Value, json};

use super::site::*;
use crate::support::*;

on_both_stores!(
    an_idempotency_key_makes_one_run_on_any_server,
    a_full_queue_is_a_429_until_there_is_room,
    a_conversation_has_a_limit_and_a_cost,
    the_daily_cap_stops_queued_and_new_runs,
);

fn keyed(server: &Process, key: &str, body: &Value) -> (u16, Value) {
    send(server.request(Method::POST, "/api/v1/runs").header("idempotency-key", key).json(body))
}

/// Twelve requests at once, to two servers.
fn at_once(servers: &[Process; 2], request: impl Fn(&Process) -> (u16, Value) + Sync) -> Vec<(u16, Value)> {
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            servers.iter().cycle().take(12).map(|server| scope.spawn(|| request(server))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn an_idempotency_key_makes_one_run_on_any_server(backend: Backend) {
    let site = Site::healthy(backend);
    let servers = [site.serve(&[]), site.serve(&[])];
    let replies = at_once(&servers, |server| keyed(server, "nightly-1", &question()));
    let id = replies[0].1["id"].as_str().unwrap();
    assert_eq!(replies, vec![(202, json!({"id": id})); 12]);
    servers[0].ended(id, "complete");

    assert_eq!(keyed(&servers[1], "\"nightly-1\"", &question()), replies[0]);
    assert_eq!(keyed(&servers[1], "nightly-1", &json!({"question": "And ACME?"})).0, 422);
    assert_eq!(keyed(&servers[1], &"k".repeat(256), &question()).0, 422);
    assert_eq!(servers[0].listed(""), [id]);
    assert_eq!(site.lab.counts(), (1, 2));
}

fn a_full_queue_is_a_429_until_there_is_room(backend: Backend) {
    let site = Site::healthy(backend);
    let front = site.serve(&["--concurrency", "0", "--max-queue", "2"]);
    let (first, second) = (keyed(&front, "first", &question()), front.submit());
    let full = front.request(Method::POST, "/api/v1/runs").json(&question()).send().unwrap();
    assert_eq!((full.status().as_u16(), full.headers()["retry-after"].to_str().unwrap()), (429, "5"));
    assert_eq!(keyed(&front, "first", &question()), first);
    assert_eq!(front.listed("").len(), 2);

    let _worker = site.worker(&[]);
    front.ended(&second, "complete");
    front.submit();
}

fn priced(site: &Site, flags: &[&str]) -> Process {
    Process::start(site.serving(flags).env("AGENT_MODEL_PRICE", "500/0").env("MAX_RUNS_PER_SESSION", "3"))
}

fn a_conversation_has_a_limit_and_a_cost(backend: Backend) {
    let site = Site::healthy(backend);
    let servers = [priced(&site, &[]), priced(&site, &[])];
    let ask = |server: &Process, conversation: &str| {
        server.post("/api/v1/runs", &json!({"question": "Globex?", "conversation": conversation}))
    };
    let (accepted, refused): (Vec<_>, Vec<_>) =
        at_once(&servers, |server| ask(server, "one")).into_iter().partition(|reply| reply.0 == 202);
    let full = json!({"detail": "this conversation has reached its limit of runs (3); start a new one"});
    assert_eq!(refused, vec![(429, full); 9]);
    accepted.iter().for_each(|(_, run)| drop(servers[0].ended(run["id"].as_str().unwrap(), "complete")));
    assert_eq!([ask(&servers[0], "two").0, ask(&servers[0], "a b").0], [202, 422]);

    let (_, one) = servers[1].get("/api/v1/conversations/one");
    assert_eq!(json!([one["tokens"], one["cost_usd"], one["limit"]]), json!([6300, 3.0, 3]));
    assert_eq!(servers[1].listed("conversation=one").len(), 3);
}

fn the_daily_cap_stops_queued_and_new_runs(backend: Backend) {
    let site = Site::healthy(backend);
    // Each run costs a dollar.
    let server = priced(&site, &[]);
    let first = keyed(&server, "first", &question());
    server.ended(first.1["id"].as_str().unwrap(), "complete");
    drop(server);
    let queued = site.front().submit();

    let capped = priced(&site, &["--daily-usd", "1"]);
    let result = capped.ended(&queued, "refused");
    assert_eq!(result["gaps"][0]["detail"], "the daily spending cap was reached");
    assert_eq!(capped.post("/api/v1/runs", &question()).0, 429);
    assert_eq!(keyed(&capped, "first", &question()), first);
    assert_eq!(site.lab.counts(), (1, 2));

    site.database.sql("UPDATE runs SET started_at = started_at - 86400000").unwrap();
    capped.submit();
}

#[test]
fn a_cap_that_could_not_be_kept_is_an_error() {
    let site = Site::healthy(Backend::Sqlite);
    for (cap, advice) in [("5", "AGENT_MODEL_PRICE"), ("NaN", "above 0"), ("0", "above 0")] {
        let ran = Ran::of(&mut site.serving(&["--daily-usd", cap]));
        assert!(ran.code == 2 && ran.stderr.contains(advice), "{ran:?}");
    }
}

#[test]
fn a_server_that_would_refuse_every_job_does_not_start() {
    let agent = format!("{AGENT}\n[[mcp]]\nname = \"crm\"\nurl = \"${{INVOICE_API}}/mcp\"");
    let site = Site::new(Backend::Sqlite, Lab::new(&agent, |_, _| Reply::text(401, "expired"), globex()));
    let ran = Ran::of(&mut site.serving(&[]));
    assert!(ran.code == 2 && ran.stderr.contains("cannot start without crm"), "{ran:?}");
}
