use candor_store::{Prune, Store, StoreError};

use crate::support::*;

#[tokio::test]
async fn pruned_text_is_in_no_file_while_the_store_is_still_open() {
    for (payloads_only, mode) in [(true, "WAL"), (false, "WAL"), (true, "DELETE"), (false, "DELETE")] {
        let folder = tempfile::tempdir().unwrap();
        Store::open(&file_in(&folder)).await.unwrap().close().await;
        drop(connect(&file_in(&folder), &format!("PRAGMA journal_mode = {mode}")));
        let store = Store::open(&file_in(&folder)).await.unwrap();
        for (id, text) in [("a", SECRET), ("b", &SECRET.repeat(1000)), ("newest", "kept")] {
            add_run(&store, id, text).await.unwrap();
        }
        store.cache("reply", &SECRET.into(), u64::MAX).await.unwrap();
        assert!(holds_secret(&folder));
        assert_eq!(store.prune(Prune { keep: Some(1), payloads_only, ..ALL }, 0).await.unwrap().runs, 2);
        assert!(!holds_secret(&folder));
        assert_eq!(store.run("a").await.unwrap().is_some(), payloads_only);
        assert_eq!(store.run("newest").await.unwrap().unwrap().title.unwrap(), "kept");
    }
}

#[tokio::test]
async fn what_an_earlier_prune_left_in_free_pages_is_erased() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&file_in(&folder)).await.unwrap();
    add_run(&store, "a", &SECRET.repeat(1000)).await.unwrap();
    store.close().await;
    drop(connect(&file_in(&folder), "UPDATE events SET payload = NULL; UPDATE runs SET title = NULL"));
    assert!(holds_secret(&folder));
    let store = Store::open(&file_in(&folder)).await.unwrap();
    assert_eq!(store.prune(ALL, 0).await.unwrap().runs, 0);
    assert!(!holds_secret(&folder));
}

#[tokio::test]
async fn a_reader_that_keeps_the_text_alive_fails_the_prune() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&file_in(&folder)).await.unwrap();
    add_run(&store, "a", SECRET).await.unwrap();
    let reader = connect(&file_in(&folder), "BEGIN; SELECT COUNT(*) FROM runs");
    assert!(matches!(store.prune(ALL, 0).await, Err(StoreError::Unerased(_))));
    drop(reader);
    store.prune(ALL, 0).await.unwrap();
    assert!(!holds_secret(&folder));
}
