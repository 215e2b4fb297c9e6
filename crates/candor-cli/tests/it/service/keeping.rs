//! What each kind of store keeps, erases and leaves alone.

use candor_testkit::gateway::{GatewayClient, with_tools};
use reqwest::Method;
use serde_json::{Value, json};

use super::site::*;
use crate::support::*;

on_both_stores!(
    stores_of_format_1_keep_their_jobs_and_waiting_writes,
    another_programs_tables_are_left_alone,
    reading_an_empty_database_makes_no_store,
    health_fails_while_the_store_cannot_be_written,
);

const PRUNE: &[&str] = &["runs", "prune", "--keep", "0", "--payloads"];

fn candor(site: &Site, arguments: &[&str]) -> Ran {
    Ran::of(&mut site.command(arguments))
}

fn stores_of_format_1_keep_their_jobs_and_waiting_writes(backend: Backend) {
    let site = Site::new(backend, Lab::healthy(&without_require(), globex()));
    if backend == Backend::Sqlite {
        std::fs::write(
            &site.database.location,
            include_bytes!("../../../../../tests/stores/format-1-jobs.db"),
        )
        .unwrap();
    } else {
        site.database.sql(include_str!("../../../../../tests/stores/format-1-jobs.sql")).unwrap();
    }
    let runs: [Value; 4] = serde_json::from_value(candor(&site, &["runs", "list", "--json"]).json()).unwrap();
    let [queued, waiting, done, at_gateway] = runs.each_ref().map(|run| run["id"].as_str().unwrap());
    assert_eq!(candor(&site, &["runs", "replay", done]).code, 0);

    let server = site.serve(&[]);
    server.ended(queued, "complete");
    let again = server.request(Method::POST, "/api/v1/runs").header("idempotency-key", "synthetic-key");
    assert_eq!(send(again.json(&question())).1["id"], queued);
    assert_eq!((server.run(waiting)["outcome"].take(), site.lab.counts()), (json!("needs_human"), (1, 2)));
    assert_eq!(server.act(waiting, "resolve", &json!({"applied": true})), 202);
    wait_until("the run to go on", || {
        site.lab.model.count() > 2 && !server.run(waiting)["outcome"].is_null()
    });
    assert_eq!((server.run(waiting)["outcome"] != "needs_human", site.lab.api.count()), (true, 1));

    std::fs::write(site.lab.path("gateway.toml"), with_tools()).unwrap();
    let gateway = Process::start(&mut site.command(&["gateway", "gateway.toml", "--listen", "127.0.0.1:0"]));
    let client = GatewayClient { address: gateway.url.replace("http://", "") };
    assert!(client.pay("INV-1002").contains(at_gateway) && site.lab.api.count() == 1);
    assert_eq!(candor(&site, &["runs", "resolve", at_gateway, "--not-applied"]).code, 0);
    assert!(client.pay("INV-1002").contains("candor:ok") && site.lab.api.count() == 2);
}

fn another_programs_tables_are_left_alone(backend: Backend) {
    for table in ["samples", "migrations", "runs"] {
        let site = Site::healthy(backend);
        site.database
            .sql(&format!("CREATE TABLE {table} (version BIGINT); INSERT INTO {table} VALUES (1)"))
            .unwrap();
        for arguments in [&["runs", "list"][..], &["run", "agent.toml", "Why?"]] {
            let ran = candor(&site, arguments);
            assert!(ran.code == 2 && ran.stderr.matches("another program's data").count() == 1, "{ran:?}");
        }
        assert!(site.database.sql("SELECT * FROM holders").is_err());
    }
}

fn reading_an_empty_database_makes_no_store(backend: Backend) {
    let site = Site::healthy(backend);
    site.database.sql("SELECT 1").unwrap();
    let ran = candor(&site, &["runs", "list"]);
    assert!(ran.code == 2 && ran.stderr.contains("not been made"), "{ran:?}");
    assert!(site.database.sql("SELECT * FROM migrations").is_err());
}

fn health_fails_while_the_store_cannot_be_written(backend: Backend) {
    let site = Site::healthy(backend);
    let server = site.front();
    assert_eq!(server.get("/health").0, 200);
    let lock =
        if backend == Backend::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN; LOCK holders IN SHARE MODE" };
    let lock = site.database.session(lock).unwrap();
    wait_until("the health to fail", || server.get("/health").0 == 503);
    assert_eq!(server.listed(""), [""; 0]);
    drop(lock);
    wait_until("the health to return", || server.get("/health").0 == 200);
}

/// Whether the files of this database's tables hold the question.
fn in_postgres_files(site: &Site) -> bool {
    let search = "DO $$ BEGIN ASSERT EXISTS (SELECT FROM pg_class WHERE relname IN ('runs', 'events')
        AND position('synthetic-patient' IN pg_read_binary_file(pg_relation_filepath(oid))) > 0), 'absent'; END $$";
    site.database.sql("CHECKPOINT").unwrap();
    site.database
        .sql(search)
        .inspect_err(|error| assert!(error.to_string().contains("absent"), "{error}"))
        .is_ok()
}

#[test]
#[ignore = "needs PgBouncer: run it under .ci/postgres"]
fn postgres_erases_its_tables_files_or_says_that_it_has_not() {
    let site = Site::healthy(Backend::PgBouncer);
    candor(&site, &["run", "agent.toml", "Globex, for synthetic-patient?", "--json"]).ended("complete");
    let older = site.database.session("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").unwrap();
    let ran = candor(&site, PRUNE);
    assert!(ran.code == 2 && ran.stderr.contains("not finished") && in_postgres_files(&site), "{ran:?}");
    drop(older);
    let ran = candor(&site, PRUNE);
    assert!(
        ran.code == 0 && ran.stderr.contains("backup or replica") && !in_postgres_files(&site),
        "{ran:?}"
    );
}

#[test]
#[ignore = "needs PostgreSQL: run it under .ci/postgres"]
fn postgres_does_not_get_to_quote_a_misplaced_password() {
    let site = Site::healthy(Backend::Postgres);
    for slip in ["&dbname=db password=hush", "&user=bob:hush", "&pasword=hush&dbname=none"] {
        let ran = candor(&site, &["stats", "--store", &(site.database.location.clone() + slip)]);
        assert!(ran.code == 2 && !ran.stderr.contains("hush"), "{ran:?}");
    }
}
