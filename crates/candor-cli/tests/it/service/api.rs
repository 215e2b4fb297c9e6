//! Results, lists, statistics and event streams.

use std::io::{BufRead, BufReader};

use reqwest::Method;
use serde_json::{Value, json};

use super::site::*;
use crate::support::*;

on_both_stores!(
    events_stream_live_from_another_process,
    each_figure_of_the_statistics_leads_to_its_runs,
    bad_requests_get_a_detail_and_store_nothing,
    replies_fit_the_openapi_document,
    an_erased_run_still_answers_and_counts,
);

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

fn each_figure_of_the_statistics_leads_to_its_runs(backend: Backend) {
    let api = |request: &Request, earlier| match earlier {
        0 => Reply::text(401, "expired"),
        1 => Reply::text(503, "busy"),
        _ => invoices(request),
    };
    let site = Site::new(backend, Lab::new(AGENT, api, globex()));
    let server = site.serve(&[]);
    let [refused, retried, plain] = ["refused", "complete", "complete"]
        .map(|outcome| server.ended(&server.submit(), outcome)["id"].as_str().unwrap().to_owned());

    let (_, stats) = server.get("/api/v1/stats?since=1h");
    assert_eq!(
        json!([stats["runs"], stats["refusals"], stats["no_success"], stats["period_seconds"]]),
        json!([3, 1, 1, 60])
    );
    assert_eq!(
        json!([stats["failures"][0]["tool"], stats["failures"][0]["status"]]),
        json!(["get_invoices", 401])
    );
    let over_time = |outcome| {
        stats["timeline"]
            .as_array()
            .unwrap()
            .iter()
            .map(|period| period[outcome].as_u64().unwrap())
            .sum::<u64>()
    };
    assert_eq!([over_time("refused"), over_time("complete")], [1, 2]);
    assert_eq!(server.get("/api/v1/stats?agent=other").1["no_success_share"], Value::Null);

    for query in ["outcome=refused", "no_success=true", "failed_tool=get_invoices&failed_status=401"] {
        assert_eq!(server.listed(query), [&*refused], "{query}");
    }
    assert_eq!(server.listed("retried=true&since=2001-01-01&agent=invoices"), [&*retried]);
    for query in
        ["outcome=unfinished", "until=1h", "agent=other", "failed_tool=get_invoices", "agent=%00'%20OR%201=1"]
    {
        assert_eq!(server.listed(query), [""; 0], "{query}");
    }
    assert_eq!(server.listed("limit=2"), [plain, retried.clone()]);
    assert_eq!(server.get("/api/v1/runs?limit=2").1["next"], retried);
    assert_eq!(server.listed(&format!("limit=2&before={retried}")), [refused]);
    assert_eq!(server.get("/api/v1/runs?limit=3").1["next"], Value::Null);
}

fn bad_requests_get_a_detail_and_store_nothing(backend: Backend) {
    let site = Site::healthy(backend);
    let server = site.serve(&[]);
    let post = |body: &str| send(server.request(Method::POST, "/api/v1/runs").body(body.to_owned()));
    let bodies =
        ["", "{", "[]", "{}", r#"{"question": " "}"#, r#"{"question": 1}"#, r#"{"question": "x", "y": 1}"#];
    let mut replies: Vec<_> = bodies.iter().map(|body| (422, post(body))).collect();
    replies.push((422, post(&format!("{{\"question\": {}", "[".repeat(5000)))));
    replies.push((413, post(&" ".repeat((256 << 10) + 1))));
    for path in [
        "runs?outcome=fine",
        "runs?limit=0",
        "runs?outcom=refused",
        "runs?failed_status=401",
        "runs?before=none",
        "stats?since=x",
    ] {
        replies.push((422, server.get(&format!("/api/v1/{path}"))));
    }
    for path in ["runs/none", "runs/%00", "runs/%ff", "runs/none/events", "runs/none/trace", "nothing"] {
        replies.push((404, server.get(&format!("/api/v1/{path}"))));
    }
    replies.push((405, server.post("/api/v1/stats", &Value::Null)));
    for (expected, (status, body)) in replies {
        assert!(status == expected && body["detail"].is_string(), "{expected}: {status} {body}");
    }
    assert_eq!((server.listed("").len(), site.lab.counts()), (0, (0, 0)));

    let (_, odd) = server.post("/api/v1/runs", &json!({"question": "Globex\u{0}? 🧬 $1 '"}));
    server.ended(odd["id"].as_str().unwrap(), "complete");
    let (_, marked) = post(&format!("\u{feff}{}\r\n", question()));
    server.ended(marked["id"].as_str().unwrap(), "complete");
}

fn replies_fit_the_openapi_document(backend: Backend) {
    let site = Site::new(backend, Lab::new(AGENT, |_, _| Reply::text(401, "expired"), globex()));
    let server = site.serve(&[]);
    let id = server.submit();
    server.ended(&id, "refused");
    let (_, document) = server.get("/openapi.json");
    let mut checked = 0;
    for (path, operations) in document["paths"].as_object().unwrap() {
        let schema = &operations["get"]["responses"]["200"]["content"]["application/json"]["schema"];
        if !schema.is_null() {
            let (status, reply) = server.get(&path.replace("{id}", &id));
            let schema = json!({"allOf": [schema], "components": document["components"]});
            assert_eq!(
                (status, jsonschema::validate(&schema, &reply).map_err(|error| error.to_string())),
                (200, Ok(())),
                "{path}"
            );
            checked += 1;
        }
    }
    assert_eq!(checked, 7);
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
