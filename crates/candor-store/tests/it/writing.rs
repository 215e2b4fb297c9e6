use candor_store::{Store, StoreError};

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_write_that_fails_does_not_fail_those_that_share_its_commit() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&file_in(&folder)).await.unwrap();
    let trap = "CREATE TRIGGER trap BEFORE INSERT ON events WHEN new.run_id = '7' BEGIN SELECT RAISE(ABORT, 'no'); END";
    let lock = connect(&file_in(&folder), &format!("{trap}; BEGIN IMMEDIATE"));
    let mut writes = tokio::task::JoinSet::new();
    for n in 0..200 {
        let store = store.clone();
        writes.spawn(async move { add_run(&store, &n.to_string(), "").await.err().map(|_| n) });
    }
    drop(lock);
    assert_eq!(writes.join_all().await.into_iter().flatten().collect::<Vec<_>>(), [7]);
    assert_eq!(store.stats(0, None).await.unwrap().runs, 199);
}

#[tokio::test]
async fn memory_and_a_file_behave_alike() {
    let folder = tempfile::tempdir().unwrap();
    for location in ["memory", &file_in(&folder)] {
        let store = Store::open(location).await.unwrap();
        add_run(&store, "a", "one\0two").await.unwrap();
        assert!(matches!(add_run(&store, "a", "").await, Err(StoreError::RunExists(_))));
        assert_eq!(store.last_entry("a").await.unwrap().payload.unwrap()["title"], "one\0two");
        assert!(matches!(store.lease_stored("b").await, Err(StoreError::NoSuchRun(_))));
        store.close().await;
        assert!(store.run("a").await.is_err() && !store.is_writable().await);
    }
    assert_eq!(files(&folder).len(), 1);
}

#[tokio::test]
async fn asking_for_health_often_writes_seldom() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&file_in(&folder)).await.unwrap();
    let counting = "CREATE TABLE probes (n); CREATE TRIGGER count BEFORE INSERT ON holders BEGIN INSERT INTO probes VALUES (1); END";
    let (connection, began) = (connect(&file_in(&folder), counting), std::time::Instant::now());
    for _ in 0..1000 {
        assert!(store.is_writable().await);
    }
    let probes: u32 = connection.query_row("SELECT COUNT(*) FROM probes", [], |row| row.get(0)).unwrap();
    assert!((1..=began.elapsed().as_secs() + 1).contains(&probes.into()), "{probes}");
}

#[tokio::test]
async fn a_store_whose_file_was_deleted_takes_nothing_that_must_last() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&file_in(&folder)).await.unwrap();
    store.probe().await.unwrap();
    std::fs::remove_file(file_in(&folder)).unwrap();
    assert!(store.probe().await.unwrap_err().to_string().contains("deleted or moved"));
}
