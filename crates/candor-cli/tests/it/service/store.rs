//! The store itself, on both databases.

use std::process::Child;
use std::sync::Arc;
use std::time::Duration;

use candor::testing::{Turn, VirtualClock, scripted_model};
use candor::{Agent, Attempt, Clock, Effect, Fault, Outcome, Runtime, Store, Tool, ToolSpec, async_trait};
use serde_json::{Value, json};

use super::site::*;
use crate::support::*;

on_both_stores!(
    processes_that_start_together_make_one_schema,
    a_newer_schema_is_refused,
    a_live_workers_run_cannot_be_resumed_beside_it,
    a_run_from_the_command_line_is_resolved_over_http,
    pruning_keeps_what_is_queued,
    pace_and_cache_are_shared,
);

fn asking(site: &Site) -> Child {
    site.command(&["run", "agent.toml", "Globex?", "--json"]).spawn().unwrap()
}

fn processes_that_start_together_make_one_schema(backend: Backend) {
    let site = Site::healthy(backend);
    [(); 6].map(|()| asking(&site)).into_iter().for_each(|child| drop(Ran::after(child).ended("complete")));
    assert_eq!(Ran::of(&mut site.command(&["stats", "--json"])).json()["runs"], 6);
}

fn a_newer_schema_is_refused(backend: Backend) {
    let site = Site::healthy(backend);
    drop(site.front());
    site.sql("INSERT INTO migrations VALUES (1000)").unwrap();
    let ran = Ran::of(&mut site.serving(&[]));
    assert!(
        ran.code == 2 && ran.stderr.contains("upgrade") && !ran.stderr.contains("postgres://"),
        "{ran:?}"
    );
}

fn a_live_workers_run_cannot_be_resumed_beside_it(backend: Backend) {
    let site = Site::new(backend, with_hanging_model(globex(), |_| true));
    let server = site.serve(&[]);
    let id = server.submit();
    site.lab.model.wait_for(1);
    let ran = Ran::of(&mut site.command(&["runs", "resume", &id]));
    assert!(ran.code == 2 && ran.stderr.contains("being run by another process"), "{ran:?}");
    assert_eq!(site.lab.counts(), (0, 1));
}

fn a_run_from_the_command_line_is_resolved_over_http(backend: Backend) {
    let api = |request: &Request, earlier| if earlier == 0 { Reply::Drop } else { invoices(request) };
    let site = Site::new(backend, Lab::new(&without_require(), api, vec![pay("INV-1001"), say("Done.")]));
    let stopped = Ran::after(asking(&site)).ended("needs_human");
    let (server, id) = (site.serve(&[]), stopped["id"].as_str().unwrap());
    assert_eq!(server.act(id, "resolve", &json!({"applied": false})), 202);
    server.ended(id, "complete");
    assert_eq!(site.lab.counts(), (2, 2));
}

fn pruning_keeps_what_is_queued(backend: Backend) {
    let site = Site::healthy(backend);
    Ran::after(asking(&site)).ended("complete");
    let front = site.front();
    let queued = front.submit();
    assert_eq!(Ran::of(&mut site.command(&["runs", "prune", "--keep", "0"])).stdout, "Deleted 1 run.\n");
    assert_eq!(front.listed(""), [&*queued]);
    site.serve(&[]).ended(&queued, "complete");
}

/// Answers with the time at which it was called.
struct Paced(ToolSpec, Arc<VirtualClock>);

#[async_trait]
impl Tool for Paced {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    async fn attempt(&self, _: &Value, _: &Attempt<'_>) -> Result<Value, Fault> {
        Ok(json!(self.1.now()))
    }
}

fn pace_and_cache_are_shared(backend: Backend) {
    let (site, clock) = (Site::healthy(backend), Arc::new(VirtualClock::default()));
    let mut spec = ToolSpec::new("paced", "Is paced.", Effect::Read);
    (spec.pace, spec.cache_for) = (Some(Duration::from_millis(400)), Some(Duration::from_secs(60)));
    let waits = ["a", "b", "a"].map(|argument| {
        let model = scripted_model([Turn::call([("paced", json!({"of": argument}))]), Turn::say("Done.")]);
        let agent = Agent::builder("paced", model).tool(Paced(spec.clone(), clock.clone())).build().unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let runtime = Runtime::new(Store::open(&site.store).await.unwrap()).with_clock(clock.clone());
            let result = runtime.run(&agent, "When?".into()).await.unwrap();
            assert_eq!(result.outcome, Outcome::Complete);
            result.duration_seconds
        })
    });
    assert_eq!(waits, [0.0, 0.4, 0.0]);
}

mod postgres_connections {
    use super::*;

    #[test]
    #[ignore = "needs PostgreSQL: run it under .ci/postgres"]
    fn a_server_outlives_its_connections() {
        let site = Site::healthy(Backend::Postgres);
        let server = site.serve(&[]);
        server.ended(&server.submit(), "complete");
        site.sql(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
             WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()",
        )
        .unwrap();
        server.ended(&server.submit(), "complete");
        assert_eq!(site.lab.counts(), (2, 4));
    }
}
