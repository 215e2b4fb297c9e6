//! What a client of the Python BioAgent relies on.

use serde_json::json;

use super::{ANALYSE, RUNS, Service};
use crate::world::{Reply, Source, World, ending};

#[test]
fn a_bad_body_is_a_422_and_starts_nothing() {
    let world = World::healthy();
    let server = Service::start(&world, &["serve"]);
    for body in [
        json!({}),
        json!("DIP"),
        json!({"sample_id": 2}),
        json!({"sample_id": " "}),
        json!({"sample_id": "../DIP"}),
        json!({"sample_id": "DIP", "task": "everything"}),
    ] {
        for route in [ANALYSE, RUNS] {
            let (status, reply) = server.post(route, &body);
            assert_eq!((status, reply["detail"].is_string()), (422, true), "{route} {body}");
        }
    }
    assert_eq!((server.json("/api/v1/agent/jobs"), world.everything_asked().len()), (json!([]), 0));
    assert_eq!(server.get("/api/v1/agent/jobs?before=none").status(), 422);
    let unknown = server.get("/api/v1/agent/results/none");
    assert_eq!(unknown.status(), 404);
    assert!(unknown.text().unwrap().starts_with("{\"detail\":"));
}

#[test]
fn a_refused_job_is_degraded_and_can_be_polled() {
    let world = World::new(|asked| (asked.source == Source::Runs).then(|| Reply::text(401, "")));
    let server = Service::start(&world, &["serve"]);
    let job = server.ended(&server.submit("DIP"));
    assert_eq!((ending(&job), &job["status"]), (("refused", None), &json!("degraded")));
    assert_eq!((&job["pubmed_citations"], world.calls(Source::Runs)), (&json!([]), 1));
}

#[test]
fn a_job_waits_in_the_queue_and_outlives_its_server() {
    // The variables of the Python BioAgent's `.env`.
    let world = World::healthy();
    let variables = "AGENT_MODEL=claude-sonnet-4-6\nANTHROPIC_API_KEY=sk-ant-synthetic\nAGENT_MAX_TOKENS=4096\n\
        AGENT_MAX_PUBMED_RETRIES=2\nAGENT_MAX_FETCH_RETRIES=1\nMAX_RUNS_PER_SESSION=20\n";
    std::fs::write(world.path(".env"), variables).unwrap();
    let front = Service::start(&world, &["serve", "--concurrency", "0"]);
    let (status, reply) =
        front.post(ANALYSE, &json!({"sample_id": "DIP", "task": "concordance_only", "by": "cron"}));
    assert_eq!((status, &reply["status"]), (202, &json!("queued")));
    let (id, second) = (reply["job_id"].as_str().unwrap(), front.submit("STEADY"));
    let job = front.job(id);
    assert_eq!(
        json!([job["status"], job["sample_id"], job["report"], job["duration_seconds"], job["tools_called"]]),
        json!(["queued", "DIP", null, null, []])
    );
    drop(front);

    let server = Service::start(&world, &["serve"]);
    let job = server.ended(id);
    assert_eq!(
        json!([job["status"], job["task"], job["writer"], job["job_id"], job["id"]]),
        json!(["complete", "concordance_only", "model", id, id])
    );
    server.ended(&second);
    assert_eq!(
        server.json("/api/v1/agent/jobs"),
        json!([
            {"job_id": id, "sample_id": "DIP", "status": "complete"},
            {"job_id": second, "sample_id": "STEADY", "status": "complete"},
        ])
    );
    assert_eq!(world.calls(Source::Prose), 2);
    assert!(world.asked(Source::Prose)[0].body.contains("\"max_tokens\":4096"));
}

#[test]
fn every_route_but_health_asks_for_the_key() {
    let world = World::healthy().with("CANDOR_API_KEY", "a-synthetic-server-key");
    let server = Service::start(&world, &["serve"]);
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(server.json("/health"), json!({"status": "ok", "service": "bioagent", "version": version}));
    assert_eq!(server.post(ANALYSE, &json!({"sample_id": "DIP"})).0, 401);
    for (path, with_key) in [
        ("/api/v1/agent/jobs", 200),
        ("/api/v1/agent/results/none", 404),
        ("/api/v1/reports/none/fragment", 404),
        ("/api/v1/reports/none/md", 404),
    ] {
        let keyed = server.getting(path).header("x-api-key", "a-synthetic-server-key").send().unwrap();
        assert_eq!((server.get(path).status().as_u16(), keyed.status().as_u16()), (401, with_key), "{path}");
    }
}
