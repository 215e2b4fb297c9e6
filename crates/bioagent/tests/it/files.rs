//! Result files, and which of them a request may name.

use std::fs;
use std::path::PathBuf;

use bioagent::{FileAccess, Request};
use serde_json::{Value, json};

use crate::world::{World, ending, examples, gaps, report, request, run, runtime};

async fn analyse(world: &World, access: FileAccess, sample: &str, paths: &[PathBuf]) -> Value {
    let analyst = world.analyst(|settings| (settings.files, settings.offline) = (access, true));
    let request = Request { paths: paths.to_vec(), ..request(sample) };
    serde_json::to_value(run(&runtime().await, &analyst, request).await).unwrap()
}

#[tokio::test]
async fn a_results_folder_takes_the_pipelines_place() {
    let world = World::healthy();
    let result = analyse(&world, FileAccess::Within(examples()), "DEMO2", &[]).await;
    assert_eq!(
        (ending(&result), &result["tools_called"]),
        (("complete", Some("fail")), &json!(["read_results"]))
    );
    assert_eq!((&result["alerts_found"], world.everything_asked().len()), (&json!(null), 0));
}

#[tokio::test]
async fn a_request_reads_no_file_that_it_may_not() {
    let world = World::healthy();
    let (root, outside) = (world.path("root"), world.path("DEMO.summary.csv"));
    fs::create_dir(&root).unwrap();
    fs::copy(examples().join("DEMO_run01.summary.csv"), &outside).unwrap();
    for (access, path, outcome) in [
        (FileAccess::Anywhere, outside.clone(), "complete"),
        (FileAccess::Denied, outside.clone(), "refused"),
        (FileAccess::Within(root.clone()), outside, "refused"),
        (FileAccess::Within(root), "../DEMO.summary.csv".into(), "refused"),
    ] {
        assert_eq!(ending(&analyse(&world, access, "DEMO", &[path]).await).0, outcome);
    }
}

#[tokio::test]
async fn one_bad_file_refuses_the_run_by_name() {
    let world = World::healthy();
    let good = examples().join("DEMO_run01.summary.csv");
    let text = fs::read_to_string(&good).unwrap();
    fs::write(world.path("cut.summary.csv"), &text[..text.len() - 40]).unwrap();
    fs::write(world.path("empty.summary.csv"), "").unwrap();
    for (name, advice) in [
        ("cut.summary.csv", "Copy the file"),
        ("empty.summary.csv", "Copy the file"),
        ("absent.csv", "Check the path"),
    ] {
        let result = analyse(&world, FileAccess::Anywhere, "DEMO", &[good.clone(), world.path(name)]).await;
        assert_eq!(
            (ending(&result), gaps(&result)),
            (("refused", None), vec!["read_results permanent".to_owned()])
        );
        assert!(report(&result).contains(name) && report(&result).contains(advice), "{}", report(&result));
        assert!(!report(&result).contains("0.99"));
    }
}

#[tokio::test]
async fn a_folder_without_the_sample_lists_what_is_there() {
    let result = analyse(&World::healthy(), FileAccess::Anywhere, "DEM", &[examples()]).await;
    assert_eq!(
        (ending(&result), gaps(&result)),
        (("refused", None), vec!["read_results missing".to_owned()])
    );
    assert!(report(&result).contains("run01.summary.csv"));
}

#[test]
fn a_copied_replicate_and_unknown_regions_give_no_pass() {
    let world = World::healthy();
    let columns = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS1\n";
    let record = |n| format!("chr1\t{n}00\t.\tA\tG\t50\tPASS\t.\tGT:AD\t0/1:20,{}\n", 10 * n);
    let records: String = (1..6).map(record).collect();
    for name in ["a.vcf", "b.vcf"] {
        let text = format!("##fileformat=VCFv4.2\n##source=synthetic {name}\n{columns}{records}");
        std::fs::write(world.path(name), text).unwrap();
    }
    std::fs::write(world.path("panel.bed"), "chr1\t0\t1000\nNC_000002.12\t0\t1000\n").unwrap();
    let result =
        world.bioagent(&["analyse", "S1", "a.vcf", "b.vcf", "--regions", "panel.bed", "--json"]).json();
    assert_eq!(
        result["warnings"],
        serde_json::json!(["Runs have identical results", "Some regions were not compared"])
    );
    assert_eq!(result["verdict"], "incomplete");
    for said in ["One is a copy", "NC_000002.12", "2 regions (2,000 bases)"] {
        assert!(crate::world::report(&result).contains(said), "{said}: {result}");
    }
}
