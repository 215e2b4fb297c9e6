//! What a mistake in naming the store must not do.

use crate::support::*;

const READING: [&[&str]; 6] = [
    &["stats"],
    &["runs", "list"],
    &["runs", "prune", "--keep", "1"],
    &["runs", "show", "last"],
    &["runs", "resolve", "last", "--applied"],
    &["drill", "last"],
];

fn made_nothing(lab: &Lab) -> bool {
    std::fs::read_dir(lab.path("")).unwrap().count() == 1
}

#[test]
fn a_command_that_reads_makes_no_store() {
    let lab = Lab::healthy(AGENT, vec![]);
    for arguments in READING {
        let ran = Ran::of(lab.command(arguments).args(["--store", "typo/runz.db"]));
        assert!(ran.code == 2 && ran.stderr.contains("there is no store typo/runz.db"), "{ran:?}");
    }
    let at_home =
        |arguments| Ran::of(lab.command(arguments).env_remove("CANDOR_STORE").env("HOME", lab.path("")));
    assert_eq!(READING.map(|arguments| at_home(arguments).code), [0, 0, 0, 2, 2, 2]);
    assert_eq!(at_home(&["runs", "list"]).stdout, "No runs.\n");
    assert!(made_nothing(&lab));
}

#[test]
fn a_mistyped_address_makes_no_file_and_shows_no_password() {
    let lab = Lab::healthy(AGENT, vec![]);
    for address in [
        "postgres:/bob:hush@127.0.0.1",
        "postgres:bob:hush@127.0.0.1/db",
        "postgres//bob:hush@127.0.0.1/db",
        "Postgres://bob:hush@127.0.0.1/db",
        " postgres://bob:hush@127.0.0.1/db",
        "postgresql+psycopg://bob:hush@127.0.0.1/db",
        "postgres://bob:hush/hush@127.0.0.1/db",
        "//bob:hush@127.0.0.1/db",
        "bob:hush@127.0.0.1/db",
        "bob-smith:hush@127.0.0.1/db",
        "host=127.0.0.1 user=bob password=hush",
        "~/runs.db",
        "$DATABASE_URL",
    ] {
        for arguments in [&["stats"][..], &["run", "agent.toml", "Why?"]] {
            let ran = Ran::of(lab.command(arguments).args(["--store", address]));
            assert!(
                ran.code == 2 && ran.stderr.contains("cannot open the store at the given address"),
                "{ran:?}"
            );
            assert!(!ran.stderr.contains("hush") && made_nothing(&lab), "{ran:?}");
        }
    }
}

#[test]
fn a_home_that_cannot_be_written_is_told_what_to_pass() {
    let lab = Lab::healthy(AGENT, globex());
    // Not even root can make a folder inside a file.
    let ran = Ran::of(lab.asking().env_remove("CANDOR_STORE").env("HOME", lab.path("agent.toml")));
    assert!(ran.code == 2 && ran.stderr.contains("Pass --store"), "{ran:?}");
    assert_eq!(lab.counts(), (0, 0));
}
