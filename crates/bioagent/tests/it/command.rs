//! The binary: flags, settings, output and exit codes.

use std::fs;

use serde_json::{Value, json};

use crate::world::Source::*;
use crate::world::{Ran, Reply, World, ending, examples, report};

#[test]
fn the_bundled_example_needs_no_variable_key_or_server() {
    let (world, folder) = (World::healthy(), examples());
    let mut command =
        world.command(&["analyse", "DEMO", folder.to_str().unwrap(), "--offline", "--store", "memory"]);
    let finished = Ran::of(command.env_clear());
    assert_eq!((finished.code, finished.stderr.as_str()), (0, ""));
    assert!(finished.stdout.starts_with("## Quality Report: DEMO") && !finished.stdout.contains('\u{1b}'));
    assert!(finished.stdout.contains("drift"), "{}", finished.stdout);
}

#[test]
fn the_result_object_has_every_promised_field() {
    let result = World::healthy().bioagent(&["analyze", "STEADY", "--json"]).json();
    let promised = "id sample_id task outcome status verdict latest_verdict writer report runs reproducibility \
                    pubmed_citations tools_called alerts_found gaps usage duration_seconds";
    for name in promised.split(' ') {
        assert!(!result[name].is_null(), "{name}");
    }
    assert_eq!((&result["status"], &result["task"]), (&json!("complete"), &json!("full_analysis")));
}

#[test]
fn exit_codes_follow_the_verdict_and_the_outcome() {
    let world = World::new(|asked| (asked.source == Alerts).then(|| Reply::text(403, "")));
    for (arguments, code) in [
        ("STEADY", 5),
        ("STEADY --exit-on verdict", 0),
        ("SNVONLY --exit-on verdict", 5),
        ("DIP", 1),
        ("NOBODY --exit-on verdict", 3),
    ] {
        let arguments: Vec<&str> = ["analyse", "--offline"].into_iter().chain(arguments.split(' ')).collect();
        assert_eq!(world.bioagent(&arguments).code, code, "{arguments:?}");
        assert_eq!(world.bioagent(&["runs", "resume", "last"]).code, code, "{arguments:?}");
    }
}

#[test]
fn flags_choose_the_thresholds_the_scope_and_the_rows() {
    let (world, folder) = (World::healthy(), examples());
    fs::write(
        world.path("lab.toml"),
        "name = \"lab\"\nversion = \"1\"\n[thresholds]\n\"indel.recall\" = 0.96\n",
    )
    .unwrap();
    for (arguments, code) in [
        ("DEMO2 --last 1", 0),
        ("DEMO2 --run DEMO2_run01", 0),
        ("DEMO2 --run DEMO2_run09", 3),
        ("DEMO --threshold indel.recall=0.953", 1),
        ("DEMO --threshold indel.recall=0.953 --filter ALL", 0),
        ("DEMO --profile lab.toml", 1),
        ("DEMO --profile lab.toml --threshold indel.recall=0.95", 0),
        ("DEMO --task reproducibility_only", 3),
    ] {
        let mut command = world.command(&["analyse", "--offline"]);
        let output = command.args(arguments.split(' ')).arg(&folder).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{arguments}: {output:?}");
    }
    assert_eq!(world.bioagent(&["analyse", "DIP", "--since", "2026-03-03"]).code, 0);
}

#[test]
fn a_wrong_setting_stops_before_anything_is_called() {
    let world = World::healthy();
    fs::write(world.path("summary.json"), "{}").unwrap();
    fs::write(world.path("typo.toml"), "model = \"none\"\npipline = \"http://x\"\n").unwrap();
    for (arguments, variable, said) in [
        ("../etc", None, "sample ID"),
        ("DIP --threshold indel.f1=97", None, "from 0 to 1"),
        ("DIP --out report.pdf", None, ".md, .html or .json"),
        ("DIP --out absent/report.md", None, "cannot write"),
        ("DIP summary.json --out ./summary.json", None, "overwrite an input"),
        ("DIP --profile absent.toml", None, "absent.toml"),
        ("DIP --config absent.toml", None, "absent.toml"),
        ("DIP --config typo.toml", None, "typo.toml:2"),
        ("DIP --model gpt", None, "names no model"),
        ("DIP --pipeline localhost:8000", None, "--pipeline"),
        ("DIP", Some(("PIPELINE_API_BASE", "http://lab:hunter22@127.0.0.1:1")), "password"),
        ("DIP", Some(("AGENT_TOOL_TIMEOUT", "0s")), "AGENT_TOOL_TIMEOUT"),
        ("DIP", Some(("AGENT_MAX_FETCH_RETRIES", "-1")), "AGENT_MAX_FETCH_RETRIES"),
    ] {
        let finished = Ran::of(world.command(&["analyse"]).args(arguments.split(' ')).envs(variable));
        assert_eq!((finished.code, finished.stdout.as_str()), (2, ""), "{arguments}");
        assert!(finished.stderr.contains(said) && !finished.stderr.contains("hunter22"), "{finished:?}");
    }
    assert_eq!(world.everything_asked().len(), 0);
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let world = World::healthy().with("PIPELINE_API_BASE", "");
    let base_used = |arguments: &[&str], variable: Option<String>| {
        let mut command = world.command(&["analyse", "STEADY"]);
        command
            .args(arguments)
            .env_remove("PIPELINE_API_BASE")
            .envs(variable.map(|base| ("PIPELINE_API_BASE", base)));
        command.output().unwrap();
        world.asked(Runs).pop().unwrap().target.split('/').nth(1).unwrap().to_owned()
    };
    let at = |name: &str| format!("{}/{name}/", world.address);
    fs::write(world.path("bioagent.toml"), format!("\u{feff}pipeline = \"{}\"\r\n", at("file"))).unwrap();
    assert_eq!(base_used(&[], None), "file");
    fs::write(world.path(".env"), format!("PIPELINE_API_BASE={}\n", at("dotenv"))).unwrap();
    assert_eq!(base_used(&[], None), "dotenv");
    assert_eq!(base_used(&[], Some(at("variable"))), "variable");
    assert_eq!(base_used(&["--pipeline", &at("flag")], Some(at("variable"))), "flag");
}

#[test]
fn a_server_that_is_down_is_refused_with_the_labs_own_start_command() {
    let world = World::new(|_| Some(Reply::text(503, ""))).with("AGENT_MAX_FETCH_RETRIES", "0");
    fs::write(world.path("bioagent.toml"), "start_command = \"systemctl start qc-api\"").unwrap();
    let finished = world.bioagent(&["analyse", "DIP"]);
    assert_eq!(finished.code, 3);
    assert!(finished.stdout.contains("systemctl start qc-api"), "{}", finished.stdout);
}

#[test]
fn out_writes_each_form_of_the_same_report() {
    let world = World::healthy();
    let finished = world.bioagent(&[
        "analyse",
        "DIP",
        "--offline",
        "--out",
        "r.md",
        "--out",
        "r.HTML",
        "--out",
        "r.json",
    ]);
    let read = |name| fs::read_to_string(world.path(name)).unwrap();
    let result: Value = serde_json::from_str(&read("r.json")).unwrap();
    assert_eq!((finished.code, ending(&result)), (1, ("complete", Some("fail"))));
    assert_eq!([read("r.md").trim_end(), finished.stdout.trim_end()], [report(&result).trim_end(); 2]);
    assert!(read("r.HTML").contains("</html>") && read("r.HTML").contains("0.9180"));
}

#[test]
fn the_plan_needs_no_key_and_bounds_the_cost() {
    let world = World::healthy().with("ANTHROPIC_BASE_URL", "").with("AGENT_MODEL_PRICE", "2/10");
    let plan = world
        .with("AGENT_MAX_TOKENS", "1000")
        .bioagent(&["plan", "--json", "--model", "anthropic:any"])
        .json();
    let worst = &plan["worst_case"];
    assert_eq!([&worst["steps"], &worst["model_calls"], &worst["tokens"]], [13, 3, 29_000]);
    assert!((worst["usd"].as_f64().unwrap() - 0.082).abs() < 1e-9);
    assert!(plan["graph"].as_str().unwrap().contains("broaden (at most 2)"));
}
