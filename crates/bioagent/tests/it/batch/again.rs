//! Running again where reports already are: no earlier verdict may stand in for a new one.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::{batch, each, table};
use crate::world::{Ran, Reply, Source, World, examples};

const ALL_FORMATS: &str = "--format=html,md,json";

fn reports(world: &World) -> Vec<String> {
    let names = fs::read_dir(world.path("out/reports")).unwrap();
    let mut names: Vec<String> =
        names.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn contents(world: &World) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths =
        ["out", "out/reports"].into_iter().flat_map(|folder| fs::read_dir(world.path(folder)).unwrap());
    paths
        .map(|entry| entry.unwrap().path())
        .filter_map(|path| Some((path.clone(), fs::read(path).ok()?)))
        .collect()
}

fn summary(world: &World) -> Vec<String> {
    let row = |row: &BTreeMap<String, String>| {
        ["sample_id", "verdict", "outcome", "exit_code"].map(|name| &*row[name]).join(" ")
    };
    table(world.path("out/summary.tsv")).iter().map(row).collect()
}

fn wait_until(condition: impl Fn() -> bool) {
    assert!((0..6_000).any(|_| condition() || {
        std::thread::sleep(Duration::from_millis(20));
        false
    }));
}

/// After a batch of three, a second one that has finished `DIP` and hangs at `STEADY`.
fn hanging() -> (World, Child) {
    let world =
        World::new(|asked| (asked.source == Source::Runs && asked.earlier > 3).then_some(Reply::Hang));
    let world = world.with("AGENT_TOOL_TIMEOUT", "10m");
    assert_eq!(each(&batch(&world, &["DIP,STEADY,SNVONLY", ALL_FORMATS]), "verdict")[1], "pass");
    let mut command =
        world.command(&["batch", "DIP,STEADY,SNVONLY", "--json", "--offline", "--out", "out", "-j1"]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| world.calls(Source::Runs) == 5);
    (world, child)
}

fn assert_only_dip_is_judged(world: &World) {
    assert_eq!(reports(world), ["DIP.html"]);
    assert_eq!(
        summary(world),
        ["DIP fail complete 1", "STEADY NA not_analysed 2", "SNVONLY NA not_analysed 2"]
    );
    for file in ["out/bioagent_mqc.tsv", "out/bioagent_general_mqc.tsv"] {
        let text = fs::read_to_string(world.path(file)).unwrap();
        assert!(text.contains("\nDIP\tfail\t") && text.contains("\nSTEADY\tno verdict\t"), "{text}");
    }
}

#[test]
fn a_stopped_batch_says_what_it_finished_and_leaves_no_earlier_verdict() {
    for signal in ["-INT", "-TERM"] {
        let (world, child) = hanging();
        let sent = Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status();
        assert!(sent.unwrap().success());
        let finished = Ran::after(child);
        assert_eq!((finished.code, each(&finished, "verdict")), (2, json!(["fail", null, null])));
        assert!(finished.stderr.contains("2 of 3 not analysed"), "{finished:?}");
        assert_only_dip_is_judged(&world);
        assert_eq!(world.calls(Source::Runs), 5);
    }
}

#[test]
fn a_killed_batch_leaves_no_earlier_verdict_either() {
    let (world, mut child) = hanging();
    assert_eq!(
        (reports(&world), &*summary(&world)[1]),
        (vec!["DIP.html".to_owned()], "STEADY NA not_analysed 2")
    );
    wait_until(|| fs::read_to_string(world.path("out/bioagent_mqc.tsv")).unwrap().contains("\nDIP\tfail"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_only_dip_is_judged(&world);
}

#[test]
fn only_the_reports_of_this_batchs_samples_are_removed() {
    let world = World::healthy();
    let first = "sample,task\nSTEADY,\nSTEADY,concordance_only\nZoë,\nDIP,\nSNVONLY,\nUNKNOWN,\n";
    fs::write(world.path("s.csv"), first).unwrap();
    batch(&world, &["s.csv", ALL_FORMATS]);
    fs::write(world.path("out/reports/DIP.md"), "My own notes").unwrap();
    fs::copy(world.path("out/reports/STEADY.html"), world.path("out/reports/STEADY.signed.html")).unwrap();

    fs::write(world.path("s.csv"), b"sample,task\nSTEADY,everything\nZo\xeb,\nDIP,\nUNKNOWN,\n").unwrap();
    let finished = batch(&world, &["s.csv"]);
    let kept = [
        "DIP.html",
        "DIP.md",
        "SNVONLY.html",
        "SNVONLY.json",
        "SNVONLY.md",
        "STEADY.signed.html",
        "UNKNOWN.html",
    ];
    assert_eq!(reports(&world), kept);
    assert_eq!(fs::read_to_string(world.path("out/reports/DIP.md")).unwrap(), "My own notes");
    assert!(finished.stderr.contains("as they were: SNVONLY, STEADY.signed\n"), "{finished:?}");
}

#[test]
fn a_usage_error_changes_nothing_and_a_later_error_leaves_no_verdict() {
    let world = World::healthy();
    batch(&world, &["STEADY", ALL_FORMATS]);
    fs::write(world.path("bad.csv"), "STEADY,DIP\n").unwrap();
    let before = contents(&world);
    for wrong in ["bad.csv", "absent.csv", "-j0", "--results=absent", "--profile=absent", "--model=nobody:x"]
    {
        assert_eq!(
            (batch(&world, &["STEADY", wrong]).code, contents(&world) == before),
            (2, true),
            "{wrong}"
        );
    }
    assert_eq!(batch(&world, &["STEADY", "--store", "bad.csv"]).code, 2);
    assert_eq!((reports(&world), summary(&world)), (vec![], vec!["STEADY NA not_analysed 2".to_owned()]));
}

#[test]
fn a_report_keeps_its_permissions_and_a_link_stays_one() {
    let world = World::healthy();
    batch(&world, &["STEADY", ALL_FORMATS]);
    let [html, md, elsewhere] =
        ["out/reports/STEADY.html", "out/reports/STEADY.md", "kept.md"].map(|name| world.path(name));
    fs::set_permissions(&html, fs::Permissions::from_mode(0o600)).unwrap();
    fs::rename(&md, &elsewhere).unwrap();
    symlink(&elsewhere, &md).unwrap();
    batch(&world, &["STEADY", "--format=html,md"]);
    assert_eq!((fs::metadata(html).unwrap().permissions().mode() & 0o777, md.is_symlink()), (0o600, true));
    assert!(fs::read_to_string(elsewhere).unwrap().contains("PASS"));
}

#[test]
fn an_analysis_that_ends_in_an_error_leaves_no_earlier_report_in_its_files() {
    let (world, results) = (World::healthy(), examples());
    let analyse = |more: &[&str]| {
        let files = [
            "analyse",
            "DEMO",
            results.to_str().unwrap(),
            "--offline",
            "--out=r.html",
            "--out=r.md",
            "--out=r.json",
        ];
        let code = world.bioagent(&[&files, more].concat()).code;
        (code, ["r.html", "r.md", "r.json"].map(|name| world.path(name).exists()))
    };
    fs::write(world.path("mine.md"), "My own notes").unwrap();
    assert_eq!(analyse(&[]), (0, [true; 3]));
    assert_eq!(analyse(&["--profile=absent"]), (2, [true; 3]));
    assert_eq!(analyse(&["--store=mine.md", "--out=mine.md"]), (2, [false; 3]));
    assert_eq!(fs::read_to_string(world.path("mine.md")).unwrap(), "My own notes");
}
