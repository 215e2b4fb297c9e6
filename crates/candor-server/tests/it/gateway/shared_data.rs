//! Recorded conversations of an airline's support agent, from τ-bench (Sierra, MIT licence).

use std::collections::BTreeMap;

use super::*;

#[test]
#[ignore = "reads CANDOR_TEST_DATA"]
fn solved_runs_pass_turn_by_turn() {
    let file = std::fs::read_to_string(candor_testkit::shared_data("transcripts/airline.jsonl")).unwrap();
    let runs = file.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let runs: Vec<Value> = runs.filter(|run| run["solved"] == true).collect();
    let gateway = Gateway::echoing(&minimal(""));
    let (mut tally, mut stopped) = (BTreeMap::<String, usize>::new(), std::collections::BTreeSet::new());
    for run in &runs {
        let messages = run["messages"].as_array().unwrap();
        for (index, message) in
            messages.iter().enumerate().filter(|(_, message)| message["role"] == "assistant")
        {
            let got = gateway.chat(&messages[..index], json!({"finish_reason": "stop", "message": message}));
            *tally.entry(format!("{:?}", got.verdict())).or_default() += 1;
            if got.status != 200 {
                println!("{} at {index}: {}", run["id"], got.body);
                stopped.insert(run["id"].to_string());
            }
        }
    }
    println!("{} of {} solved runs met a refusal; replies: {tally:?}", stopped.len(), runs.len());
    assert!(!runs.is_empty() && stopped.is_empty());
}
