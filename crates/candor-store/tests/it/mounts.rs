//! On file systems that the tests mount. ramfs is of no kind known to be local, so it stands for NFS.

use std::process::Command;
use std::time::Duration;

use candor_store::{Prune, Store, StoreError};

use crate::support::*;

struct Mounted(tempfile::TempDir);

impl Mounted {
    fn new(kind: &str, options: &str) -> Self {
        let mounted = Self(tempfile::tempdir().unwrap());
        mounted.mount(&["-t", kind, "-o", options, kind]);
        mounted
    }

    fn mount(&self, arguments: &[&str]) {
        assert!(Command::new("mount").args(arguments).arg(self.0.path()).status().unwrap().success());
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        drop(Command::new("umount").arg("--lazy").arg(self.0.path()).status());
    }
}

#[tokio::test]
#[ignore = "mounts a file system"]
async fn only_a_disk_known_to_be_local_gets_a_write_ahead_log() {
    for (kind, mode) in [("tmpfs", "wal"), ("ramfs", "delete")] {
        let disk = Mounted::new(kind, "rw");
        let mut processes = tokio::task::JoinSet::new();
        for n in 0..8 {
            let file = file_in(&disk.0);
            processes.spawn(async move { add_run(&Store::open(&file).await?, &n.to_string(), "").await });
        }
        processes.join_all().await.into_iter().for_each(Result::unwrap);
        assert_eq!(journal_mode(&file_in(&disk.0)), mode);
    }
}

#[tokio::test]
#[ignore = "mounts a file system"]
async fn a_store_with_a_log_is_converted_whole_once_nobody_else_has_it_open() {
    let (local, network) = (Mounted::new("tmpfs", "rw"), Mounted::new("ramfs", "rw"));
    let (store, file) = (Store::open(&file_in(&local.0)).await.unwrap(), file_in(&network.0));
    add_run(&store, "only in the log", "").await.unwrap();
    for end in ["", "-wal"] {
        std::fs::copy(file_in(&local.0) + end, file.clone() + end).unwrap();
    }
    let earlier_release = connect(&file, "SELECT COUNT(*) FROM runs");
    earlier_release
        .set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
        .unwrap();
    let mut opening = std::pin::pin!(Store::open_existing(&file));
    assert!(tokio::time::timeout(Duration::from_millis(500), &mut opening).await.is_err());
    drop(earlier_release);
    assert!(opening.await.unwrap().run("only in the log").await.unwrap().is_some());
    assert_eq!(journal_mode(&file), "delete");
}

#[tokio::test]
#[ignore = "mounts a file system"]
async fn another_programs_file_on_a_network_disk_keeps_its_log() {
    let disk = Mounted::new("ramfs", "rw");
    drop(connect(&file_in(&disk.0), "PRAGMA journal_mode = WAL; CREATE TABLE samples (id)"));
    let before = files(&disk.0);
    assert!(Store::open(&file_in(&disk.0)).await.unwrap_err().to_string().contains("another program's"));
    assert!(files(&disk.0) == before);
}

#[tokio::test]
#[ignore = "mounts a file system"]
async fn on_a_tight_disk_every_prune_fails_until_one_has_erased() {
    for payloads_only in [true, false] {
        let disk = Mounted::new("tmpfs", "size=3m");
        let store = Store::open(&file_in(&disk.0)).await.unwrap();
        add_run(&store, "a", &SECRET.repeat(1000)).await.unwrap();
        add_run(&store, "newest", &"kept".repeat(150_000)).await.unwrap();
        store.close().await;
        std::fs::write(disk.0.path().join("filler"), vec![1; 1_400_000]).unwrap();
        let store = Store::open(&file_in(&disk.0)).await.unwrap();
        let prune = Prune { keep: Some(1), payloads_only, ..ALL };
        for _ in 0..2 {
            let error = store.prune(prune, 0).await.unwrap_err();
            assert!(
                matches!(error, StoreError::Unerased(_)) && error.to_string().contains("full"),
                "{error}"
            );
        }
        std::fs::remove_file(disk.0.path().join("filler")).unwrap();
        store.prune(prune, 0).await.unwrap();
        assert!(!holds_secret(&disk.0));
        assert_eq!(store.entries("newest", 0).await.unwrap().len(), 2);
    }
}

#[tokio::test]
#[ignore = "mounts a file system"]
async fn a_store_that_cannot_be_written_is_not_opened_for_a_run() {
    let disk = Mounted::new("tmpfs", "rw");
    Store::open(&file_in(&disk.0)).await.unwrap().close().await;
    disk.mount(&["-o", "remount,ro"]);
    assert!(Store::open(&file_in(&disk.0)).await.unwrap_err().to_string().ends_with("cannot be written"));
}
