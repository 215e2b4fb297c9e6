use std::error::Error;

use candor_store::{Store, StoreError, is_path};

use crate::support::*;

#[test]
fn paths_that_people_use_are_not_taken_for_addresses() {
    let paths = [
        "runs.db",
        "postgres",
        "postgres/runs.db",
        "runs-2026-03-01T10:30:00.db",
        "my runs.db",
        "../a:b@c/runs.db",
        "/home/bob@lab.org/runs.db",
        "out/sample=A/runs.db",
        "./host=x",
        "données/runs.db",
    ];
    assert_eq!(paths.iter().find(|path| !is_path(path)), None);
    let others = [
        "",
        "memory",
        ":memory:",
        "sqlite:runs.db",
        "db.lab.org:5432/runs",
        "bob@db/runs",
        "postgres//db/runs",
    ];
    assert_eq!(others.iter().find(|other| is_path(other)), None);
}

#[tokio::test]
async fn another_programs_file_is_not_changed_by_a_byte() {
    for sql in [
        "CREATE TABLE samples (id)",
        "CREATE TABLE migrations (version); INSERT INTO migrations VALUES (1); CREATE TABLE runs (id)",
        "CREATE TABLE migrations (version)",
        "PRAGMA application_id = 7",
        "PRAGMA journal_mode = WAL; CREATE TABLE runs (id)",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let file = file_in(&folder);
        drop(connect(&file, sql));
        let before = files(&folder);
        for opened in [Store::open(&file).await, Store::open_existing(&file).await] {
            assert!(opened.unwrap_err().to_string().contains("another program's data"), "{sql}");
        }
        assert!(files(&folder) == before, "{sql}");
    }
}

#[tokio::test]
async fn the_log_that_another_program_left_is_not_folded_into_its_file() {
    let [live, left] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let _open = connect(&file_in(&live), "PRAGMA journal_mode = WAL; CREATE TABLE samples (id)");
    let pair = |folder| ["", "-wal"].map(|end| std::fs::read(file_in(folder) + end).unwrap());
    for (end, bytes) in ["", "-wal"].into_iter().zip(pair(&live)) {
        std::fs::write(file_in(&left) + end, bytes).unwrap();
    }
    assert!(matches!(Store::open(&file_in(&left)).await, Err(StoreError::Open(..))));
    assert!(pair(&left) == pair(&live));
}

#[tokio::test]
async fn only_open_makes_a_store() {
    let folder = tempfile::tempdir().unwrap();
    let (deep, empty) = (file_in(folder.path().join("new folder")), file_in(&folder));
    std::fs::write(&empty, "").unwrap();
    let before = files(&folder);
    assert!(matches!(Store::open_existing(&deep).await, Err(StoreError::Missing(_))));
    assert!(matches!(Store::open_existing(&empty).await, Err(StoreError::Empty(_))));
    assert_eq!(files(&folder), before);
    for file in [deep, empty] {
        Store::open(&file).await.unwrap().close().await;
        Store::open_existing(&file).await.unwrap().probe().await.unwrap();
    }
}

#[tokio::test]
async fn a_rollback_journal_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let file = file_in(&folder);
    Store::open(&file).await.unwrap().close().await;
    drop(connect(&file, "PRAGMA journal_mode = DELETE"));
    add_run(&Store::open(&file).await.unwrap(), "a", "").await.unwrap();
    assert_eq!(journal_mode(&file), "delete");
}

#[tokio::test]
async fn an_error_keeps_its_source() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(file_in(&folder), "These are somebody's notes.").unwrap();
    let error = Store::open(&file_in(&folder)).await.unwrap_err();
    let source: &rusqlite::Error = error.source().unwrap().downcast_ref().unwrap();
    assert_eq!(source.sqlite_error_code(), Some(rusqlite::ErrorCode::NotADatabase));
}
