//! What earlier releases stored must open, whole.

use bioagent::Stored;

use crate::world::World;

#[tokio::test]
async fn a_store_of_format_1_is_replayed_rendered_and_asked_about() {
    let world = World::healthy();
    let file = world.path("format-1.db").display().to_string();
    std::fs::write(&file, include_bytes!("../../../../tests/stores/format-1.db")).unwrap();
    let bioagent = |arguments: &[&str]| world.bioagent(&[arguments, &["--store", &file]].concat());
    let listed = |agent| bioagent(&["runs", "list", "--json", "--agent", agent]).json();
    let (analyses, questions) = (listed("bioagent"), listed("bioagent-ask"));
    let ids = analyses.as_array().into_iter().chain(questions.as_array()).flatten();
    let ids: Vec<&str> = ids.map(|run| run["id"].as_str().unwrap()).collect();
    let [pending, snv_only, from_files, _question] = ids[..] else { panic!("{ids:?}") };

    for id in &ids {
        let finished = bioagent(&["runs", "replay", id]);
        assert_eq!(finished.code, 0, "{finished:?}");
    }
    let store = candor::Store::open(&file).await.unwrap();
    for (id, shown) in [(pending, "was not assessed"), (snv_only, "INCOMPLETE"), (from_files, "0.9275")] {
        let report = Stored::load(&store, id).await.unwrap().report().unwrap().unwrap();
        assert!(report.html().contains(shown), "{}", report.markdown());
    }
    let answer = bioagent(&["ask", from_files, "Which runs failed?"]);
    assert!(answer.code == 5 && answer.out.contains("DEMO2_run02"), "{answer:?}");
    assert!(world.everything_asked().is_empty());
}
