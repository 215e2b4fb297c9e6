//! The store itself, on both databases.

use std::process::Child;

use serde_json::json;

use super::site::*;
use crate::support::*;

on_both_stores!(
    processes_that_start_together_make_one_schema,
    a_newer_schema_is_refused,
    a_live_workers_run_cannot_be_resumed_beside_it,
    a_run_from_the_command_line_is_resolved_over_http,
    pruning_keeps_what_is_queued,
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
    site.database.sql("INSERT INTO migrations VALUES (1000)").unwrap();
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

mod postgres_connections {
    use super::*;

    #[test]
    #[ignore = "needs PostgreSQL: run it under .ci/postgres"]
    fn a_server_outlives_its_connections() {
        let site = Site::healthy(Backend::Postgres);
        let server = site.serve(&[]);
        server.ended(&server.submit(), "complete");
        site.database
            .sql(
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
             WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()",
            )
            .unwrap();
        server.ended(&server.submit(), "complete");
        assert_eq!(site.lab.counts(), (2, 4));
    }
}
