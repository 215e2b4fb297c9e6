//! What the command carries for a newcomer.

use std::io::{BufRead, BufReader};

use crate::support::*;

#[test]
fn the_example_shows_the_refusal_with_no_key_file_or_store() {
    let lab = Lab::healthy("", vec![]);
    let ran = Ran::of(&mut lab.bare_command(&["example"]));
    assert_eq!(ran.code, 0, "{ran:?}");
    for expected in
        ["the model is a script", "5 lookups, and 3 reached the API. The outcome is `refused`", "`complete`"]
    {
        assert!(ran.stdout.contains(expected), "{expected} in {ran:?}");
    }
    assert!(!lab.path("runs.db").exists());
}

#[test]
fn the_written_example_runs_as_its_instructions_say_and_overwrites_nothing() {
    let lab = Lab::healthy("mine", vec![]);
    assert_eq!(Ran::of(&mut lab.bare_command(&["example", "."])).code, 2);
    assert_eq!(std::fs::read_to_string(lab.path("agent.toml")).unwrap(), "mine");

    let mut servers = lab.bare_command(&["example", "demo"]).spawn().unwrap();
    let mut lines = BufReader::new(servers.stdout.take().unwrap()).lines().map(Result::unwrap);
    let export = lines.find(|line| line.contains("export")).unwrap();
    let ask = |question| {
        let mut command = lab.bare_command(&["run", "demo/agent.toml", question, "--json"]);
        Ran::of(command.envs(export.split(' ').filter_map(|pair| pair.split_once('='))))
    };
    let (lookups, payment) = (ask("What do they owe?"), ask("Pay INV-1001."));
    servers.kill().unwrap();
    servers.wait().unwrap();
    lookups.ended("refused");
    payment.ended("needs_human");
}

#[test]
fn the_example_still_runs_beside_an_edited_file_and_keeps_it() {
    let lab = Lab::healthy("", vec![]);
    let example = || Ran::of(&mut lab.bare_command(&["example"]));
    for _ in 0..2 {
        assert!(example().stdout.contains("cd candor-example"));
    }
    std::fs::write(lab.path("candor-example/.env"), "mine").unwrap();
    let ran = example();
    assert!(ran.code == 0 && ran.stderr.contains("nothing was written"), "{ran:?}");
    assert_eq!(std::fs::read_to_string(lab.path("candor-example/.env")).unwrap(), "mine");
}

#[test]
fn completions_know_the_subcommands_and_flags() {
    let lab = Lab::healthy("", vec![]);
    for shell in ["bash", "zsh", "fish"] {
        let script = lab.candor(&["completions", shell]).stdout;
        assert!(script.contains("gateway") && script.contains("not-applied"), "{shell}");
    }
}
