//! Results and events that another process wrote or erased.

use std::io::{BufRead, BufReader};

use reqwest::Method;
use serde_json::{Value, json};

use super::site::*;
use crate::support::*;

on_both_stores!(events_stream_live_from_another_process, an_erased_run_still_answers_and_counts,);

fn events(server: &Process, id: &str, after: &str) -> impl Iterator<Item = Value> + use<> {
    let request =
        server.request(Method::GET, &format!("/api/v1/runs/{id}/events")).header("last-event-id", after);
    let lines = BufReader::new(request.send().unwrap()).lines().map(Result::unwrap);
    lines.filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).unwrap())
}

fn events_stream_live_from_another_process(backend: Backend) {
    let script = vec![look_up(&["Globex"]), say("Globex owes $31,337."), say(ANSWER)];
    let site = Site::new(backend, Lab::healthy(AGENT, script));
    let front = site.front();
    let id = front.submit();
    let mut live = events(&front, &id, "0");
    assert_eq!(
        live.next().unwrap()["payload"],
        json!({"title": "What does Globex owe?", "input": question()})
    );

    let _worker = site.worker(&[]);
    let rest: Vec<Value> = live.collect();
    assert!(rest.iter().zip(2..).all(|(event, seq)| event["seq"] == seq));
    assert_eq!(rest.last().unwrap()["payload"], front.ended(&id, "complete"));
    let streamed = json!(rest).to_string();
    assert!(streamed.contains("INV-2001") && !streamed.contains("31,337"), "{streamed}");
    assert!(front.text(&format!("/api/v1/runs/{id}/trace")).contains("31,337"));

    assert_eq!(events(&front, &id, "5").collect::<Vec<_>>(), rest[4..]);
    let path = format!("/api/v1/runs/{id}/events");
    assert!(front.text(&path).contains("id: 2\n"));
    let after = |last: String| {
        front.request(Method::GET, &path).header("last-event-id", last).send().unwrap().status()
    };
    assert_eq!([after((rest.len() + 1).to_string()), after("x".to_owned())], [204, 422]);
}

fn an_erased_run_still_answers_and_counts(backend: Backend) {
    let site = Site::healthy(backend);
    let server = site.serve(&[]);
    let id = server.submit();
    let result = server.ended(&id, "complete");
    assert_eq!(Ran::of(&mut site.command(&["runs", "show", &id, "--json"])).json(), result);

    let pruned = Ran::of(&mut site.command(&["runs", "prune", "--older-than", "0s", "--payloads"]));
    assert_eq!(pruned.code, 0, "{pruned:?}");
    let erased = server.run(&id);
    assert_eq!(
        json!([erased["outcome"], erased["title"], erased["answer"]]),
        json!(["complete", null, null])
    );
    assert!(!server.text(&format!("/api/v1/runs/{id}/trace")).contains("Globex"));
    assert_eq!(server.get("/api/v1/stats").1["runs"], 1);
}
