//! The manual's examples, executed.

#[path = "../../../../tests/manual.rs"]
mod manual;

use std::fs;

use crate::world::{World, examples};

#[test]
fn every_command_in_the_manual_works() {
    let world = World::healthy();
    std::os::unix::fs::symlink(manual::root().join("examples"), world.path("examples")).unwrap();
    fs::create_dir(world.path("results")).unwrap();
    for run in ["run01", "run02"] {
        let result = examples().join(format!("DEMO_{run}.summary.csv"));
        fs::copy(result, world.path(&format!("results/HG002_{run}.summary.csv"))).unwrap();
    }
    fs::write(world.path("SampleSheet.csv"), "sample,path\nHG002,results\n").unwrap();

    let calls = manual::calls("bioagent", "bioagent");
    assert!(calls.len() > 20, "{calls:?}");
    for call in calls {
        let mut arguments: Vec<&str> = call.iter().map(String::as_str).collect();
        if let Some(at) = arguments.iter().position(|argument| *argument == "--pipeline") {
            (arguments[1], arguments[at + 1]) = ("STEADY", &world.address);
        }
        // These would not end, so only their flags are checked.
        if ["serve", "worker", "mcp"].contains(&arguments[0]) {
            arguments.push("--help");
        }
        let finished = world.bioagent(&arguments);
        assert!(
            [0, 1].contains(&finished.code) && !finished.stdout.is_empty(),
            "{arguments:?}: {finished:?}"
        );
    }
}

#[test]
fn the_written_example_works_as_it_says_and_is_never_overwritten() {
    let world = World::healthy();
    let said = world.bioagent(&["example", "."]).stdout;
    let commands = said.lines().filter_map(|line| line.trim().strip_prefix("bioagent "));
    let codes: Vec<i32> =
        commands.map(|line| world.bioagent(&line.split(' ').collect::<Vec<_>>()).code).collect();
    assert_eq!(codes, [0, 1]);

    let again = world.bioagent(&["example", "."]);
    assert!(again.code == 2 && again.stderr.contains("exists already"), "{again:?}");
}

#[test]
fn every_profile_in_the_manual_loads() {
    let profiles: Vec<String> =
        manual::blocks("toml").into_iter().filter(|block| block.contains("[thresholds]")).collect();
    assert!(!profiles.is_empty());
    for profile in profiles {
        bioagent_qc::Profile::parse("profile.toml", profile.as_bytes()).unwrap();
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', ',', '\'', ':'], "")
    };
    for (page, text) in manual::pages() {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(target.exists() && (section.is_empty() || has_section()), "{}: {link}", page.display());
        }
    }
}
