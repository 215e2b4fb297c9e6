use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use candor_core::journal::{Entry, Event, Tally};
use candor_core::outcome::Outcome;
use candor_store::{Commit, Prune, Store, StoreError};
use rusqlite::Connection;
use serde_json::json;

pub const SECRET: &str = "synthetic-patient-4471";
pub const ALL: Prune = Prune { before: u64::MAX, keep: None, payloads_only: true };

pub fn file_in(folder: impl AsRef<Path>) -> String {
    folder.as_ref().join("runs.db").display().to_string()
}

/// Stores a finished run that holds `text`.
pub async fn add_run(store: &Store, id: &str, text: &str) -> Result<(), StoreError> {
    let started =
        Event::Started { format: 1, version: "0".into(), agent: "test".into(), kind: "test".into() };
    let events = [started, Event::Finished { outcome: Outcome::Complete, label: None }];
    let payload = Some(Arc::new(json!({"title": text})));
    let entry = |(seq, event)| Entry { seq, at: 1, elapsed: 0, event, payload: payload.clone() };
    let entries: Vec<Entry> = (1..).zip(events).map(entry).collect();
    store.lease_new(id).append(&entries, &Tally::of(&entries), Commit { durable: false, last: true }).await
}

pub fn files(folder: impl AsRef<Path>) -> BTreeMap<String, Vec<u8>> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.display().to_string(), std::fs::read(path).unwrap())).collect()
}

pub fn holds_secret(folder: impl AsRef<Path>) -> bool {
    files(folder).values().any(|bytes| String::from_utf8_lossy(bytes).contains(SECRET))
}

pub fn connect(file: &str, sql: &str) -> Connection {
    let connection = Connection::open(file).unwrap();
    connection.execute_batch(sql).unwrap();
    connection
}

pub fn journal_mode(file: &str) -> String {
    connect(file, "").query_row("PRAGMA journal_mode", [], |row| row.get(0)).unwrap()
}
