//! Questions with a model, about runs that lack something, and from the command line.

use candor::Fault;
use candor::testing::{Turn, scripted_model};
use serde_json::{Value, json};

use crate::what_if::{Analysed, answer};
use crate::world::{Reply, Source, World, gaps, request};

const OPEN_QUESTION: &str = "Tell me about this sample's quality.";

fn with_model(analysed: Analysed, turns: impl IntoIterator<Item = Turn>) -> Analysed {
    Analysed { asker: analysed.asker.with_model(scripted_model(turns)), ..analysed }
}

/// Of the answers that a model gives after one call, those whose outcome is not `expected`.
async fn assert_outcomes(mut analysed: Analysed, call: (&str, Value), expected: &str, answers: &[&str]) {
    let mut wrong = Vec::new();
    for text in answers {
        analysed = with_model(analysed, [Turn::call([call.clone()]), Turn::say(text)]);
        let result = analysed.ask(OPEN_QUESTION).await;
        if result["outcome"] != expected || result.to_string().contains(text) == (expected == "refused") {
            let entries = analysed.runtime.store().entries(result["id"].as_str().unwrap(), 0).await.unwrap();
            let faults = entries.iter().find_map(|entry| entry.payload.as_ref()?.get("unsupported"));
            wrong.push(format!("{text} => {} {}", result["outcome"], faults.unwrap_or(&result["gaps"])));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

async fn without(lost: Source) -> Analysed {
    let world = World::new(move |asked| (asked.source == lost).then(|| Reply::text(403, "")));
    Analysed::new(&world, request("DIP")).await
}

#[tokio::test]
async fn true_answers_pass() {
    let answers = [
        "DIP failed because DIP_run002 has an indel F1 of 0.9180, below the minimum of 0.95.",
        "One of the three runs failed. Its indel recall was 90.5%. The latest run passes.",
        "SNV F1 meets its threshold in every run, and reproducibility passes with an ICC of 0.9473.",
        "DIP_run002 failed 3 checks: indel precision (0.9318), recall (0.9046) and F1 (0.9180).",
        "There is 1 active alert. I would repeat DIP_run002.",
    ];
    assert_outcomes(Analysed::of("DIP").await, ("get_failures", json!({})), "complete", &answers).await;
}

#[tokio::test]
async fn false_answers_are_refused_and_not_quoted() {
    let answers = [
        "DIP_run002 has an indel F1 of 0.8731.",
        "DIP_run002 has an indel F1 of 0.9936.",
        "DIP_run001 has an indel recall of 0.9046.",
        "All three runs pass.",
        "There are no active alerts.",
        "See PMID 12345678.",
        "With a lower threshold, the sample would pass.",
    ];
    assert_outcomes(Analysed::of("DIP").await, ("get_runs", json!({})), "refused", &answers).await;
}

#[tokio::test]
async fn true_answers_about_a_what_if_pass_though_its_verdicts_differ() {
    let stricter = ("what_if", json!({"thresholds": {"indel.f1": 0.97}}));
    let answers = [
        "If the minimum indel F1 were 0.97, the sample would fail.",
        "The verdict would change from pass to fail, and all three runs would fail.",
        "With a minimum of 0.97, STEADY_run003 fails: its indel F1 of 0.9676 is below the threshold.",
        "STEADY passes today. At 0.97, 3 of 3 runs fail, so the verdict is fail.",
        "No, it would not pass. Reproducibility would still pass.",
        "The minimum indel F1 is 0.95, and STEADY_run001 passes it with 0.9683. At 0.97 it would be a fail.",
    ];
    assert_outcomes(Analysed::of("STEADY").await, stricter, "complete", &answers).await;
    let newest = ["The sample fails, but it would pass if only the last run were judged."];
    assert_outcomes(Analysed::of("DIP").await, ("what_if", json!({"last": 1})), "complete", &newest).await;
}

#[tokio::test]
async fn false_answers_about_a_what_if_are_refused() {
    let stricter = ("what_if", json!({"thresholds": {"indel.f1": 0.97}}));
    let answers = [
        "If the minimum indel F1 were 0.97, the sample would still pass.",
        "The verdict would be pass.",
        "STEADY_run002 would pass.",
        "Only one of the three runs would fail.",
        "At 0.97, STEADY_run003 would fail with an indel F1 of 0.9412.",
        "Reproducibility fails.",
    ];
    assert_outcomes(Analysed::of("STEADY").await, stricter, "refused", &answers).await;
}

#[tokio::test]
async fn a_what_if_that_code_understands_never_reaches_the_model() {
    let analysed = with_model(Analysed::of("STEADY").await, [Turn::fail(Fault::http(401, ""))]);
    let result = analysed.ask("What if the minimum indel F1 were 0.97?").await;
    assert_eq!((&result["outcome"], &result["writer"]), (&json!("complete"), &json!("builtin")));
}

#[tokio::test]
async fn code_stands_in_for_a_model_that_is_down_where_it_can() {
    let analysed = with_model(Analysed::of("DIP").await, [Turn::fail(Fault::http(401, ""))]);
    let (known, open) = (analysed.ask("Why did it fail?").await, analysed.ask(OPEN_QUESTION).await);
    assert_eq!((&known["outcome"], &open["outcome"]), (&json!("partial"), &json!("refused")));
    assert_eq!([gaps(&known), gaps(&open)], [["model permanent"], ["model permanent"]]);
}

#[tokio::test]
async fn a_model_that_never_stops_calling_is_stopped() {
    let analysed = with_model(Analysed::of("DIP").await, [Turn::call([("get_history", json!({}))])]);
    let result = analysed.ask(OPEN_QUESTION).await;
    assert_eq!((&result["outcome"], gaps(&result)), (&json!("refused"), vec!["model limit".to_owned()]));
    assert_eq!(result["calls"]["succeeded"], 11);
}

#[tokio::test]
async fn what_the_analysis_lacked_is_never_none() {
    let by_code = without(Source::Alerts).await.ask("Are there any alerts?").await;
    assert!(by_code["message"].as_str().unwrap().contains("could not retrieve the alerts"), "{by_code}");

    for (lost, tool, denials, admission) in [
        (
            Source::Alerts,
            "get_alerts",
            ["There are no alerts.", "0 active alerts."],
            "The alerts could not be retrieved.",
        ),
        (
            Source::Search,
            "get_literature",
            ["No papers were found.", "There is no literature on this."],
            "PubMed could not be searched.",
        ),
        (
            Source::Reproducibility,
            "get_reproducibility",
            ["Reproducibility passes.", "The ICC is 0.9473."],
            "Reproducibility is unknown.",
        ),
    ] {
        assert_outcomes(without(lost).await, (tool, json!({})), "refused", &denials).await;
        assert_outcomes(without(lost).await, (tool, json!({})), "partial", &[admission]).await;
    }
}

#[tokio::test]
async fn a_what_if_cannot_turn_lost_evidence_into_a_pass() {
    let result = without(Source::Reproducibility).await.ask("What if only the last run were judged?").await;
    assert_eq!(
        (&result["outcome"], &result["what_if"][0]["after"]),
        (&json!("partial"), &json!("incomplete"))
    );
    assert!(answer(&result).starts_with("Notice: this answer is partial. Reproducibility: "), "{result}");
}

#[tokio::test]
async fn a_run_with_nothing_to_ask_about_says_why() {
    let mut analysed = Analysed::of("UNKNOWN").await;
    let mut assert_refused = async |id: Option<String>, reason: &str| {
        analysed.id = id.unwrap_or(analysed.id.clone());
        let result = analysed.ask("why").await;
        assert!(result["message"].as_str().unwrap().contains(reason), "{result}");
        (result["id"].as_str().unwrap().to_owned(), analysed.runtime.clone())
    };
    let (question, runtime) = assert_refused(None, "the analysis was refused").await;
    assert_refused(Some(question), "is itself a question").await;
    assert_refused(Some("nothing".to_owned()), "no run with this ID").await;

    let other = candor::Agent::builder("invoices", scripted_model([Turn::say("Hello.")])).build().unwrap();
    assert_refused(Some(runtime.run(&other, "Hello".into()).await.unwrap().id), "the agent invoices").await;
}

#[test]
fn an_unfinished_analysis_says_how_to_finish_it() {
    let (reached, wait) = std::sync::mpsc::channel();
    let world = World::new(move |_| reached.send(()).ok().map(|()| Reply::Hang));
    let mut analysing = world.command(&["analyse", "DIP"]).spawn().unwrap();
    wait.recv().unwrap();
    analysing.kill().unwrap();
    analysing.wait().unwrap();
    let asked = world.bioagent(&["ask", "last", "why"]);
    assert!(asked.code == 3 && asked.stdout.contains("has not finished"), "{asked:?}");
}

#[test]
fn a_question_is_repaired_once_and_replays_and_drills_without_its_analysis() {
    let world = World::new(|asked| match (asked.source, asked.earlier) {
        (Source::Query, 0) => {
            Some(Reply::json(json!({"choices": [{"finish_reason": "tool_calls", "message": {
                "role": "assistant",
                "tool_calls": [{"id": "1", "type": "function", "function": {"name": "get_failures", "arguments": "{}"}}],
            }}]})))
        }
        (Source::Query, 1) => Some(asked.say("DIP_run002 has an indel F1 of 0.8731.")),
        (Source::Query, _) => Some(asked.say("DIP_run002 has an indel F1 of 0.9180.")),
        _ => None,
    });
    let analysis = world.bioagent(&["analyse", "DIP", "--offline", "--json"]).json();
    let analysis = analysis["id"].as_str().unwrap();
    let asked = world.bioagent(&["ask", analysis, OPEN_QUESTION, "--model", "openai:mock", "--json"]);
    assert_eq!((asked.code, answer(&asked.json())), (0, "DIP_run002 has an indel F1 of 0.9180."));
    assert!(world.asked(Source::Query)[1].body.contains("Indel recall is 0.9046"));
    assert!(world.asked(Source::Query)[2].body.contains("0.8731"));

    let question = asked.json()["id"].as_str().unwrap().to_owned();
    let pruned = world.bioagent(&["runs", "prune", "--keep", "1", "--payloads"]);
    assert_eq!(pruned.code, 0, "{pruned:?}");
    for command in [&["runs", "replay", &question][..], &["drill", &question]] {
        let finished = world.bioagent(command);
        assert_eq!(finished.code, 0, "{finished:?}");
    }
    assert_eq!(world.calls(Source::Query), 3);
    let erased = world.bioagent(&["ask", "last", "why"]);
    assert!(erased.code == 3 && erased.stdout.contains("evidence was erased"), "{erased:?}");
}

#[test]
fn an_interrupted_question_resumes() {
    let (reached, wait) = std::sync::mpsc::channel();
    let world = World::new(move |asked| match (asked.source, asked.earlier) {
        (Source::Query, 0) => reached.send(()).ok().map(|()| Reply::Hang),
        (Source::Query, _) => Some(asked.say("DIP_run002 failed.")),
        _ => None,
    });
    world.bioagent(&["analyse", "DIP", "--offline"]);
    let mut asking =
        world.command(&["ask", "last", OPEN_QUESTION, "--model", "openai:mock"]).spawn().unwrap();
    wait.recv().unwrap();
    asking.kill().unwrap();
    asking.wait().unwrap();
    let resumed = world.bioagent(&["runs", "resume", "last"]);
    assert_eq!(
        (resumed.code, resumed.stdout.trim(), world.calls(Source::Query)),
        (0, "DIP_run002 failed.", 2)
    );
}

#[test]
fn an_unknown_id_or_an_empty_question_is_a_usage_error() {
    let world = World::healthy();
    world.bioagent(&["analyse", "STEADY"]);
    for arguments in [["ask", "nothing", "why"], ["ask", "last", " "], ["ask", "last", &"why ".repeat(2_000)]]
    {
        let asked = world.bioagent(&arguments);
        assert_eq!((asked.code, asked.stdout.as_str()), (2, ""));
    }
}

#[tokio::test]
async fn a_question_about_one_variant_type_is_answered_for_that_type() {
    let analysed = Analysed::of("DIP").await;
    for (question, said) in [
        ("Which runs failed on SNVs?", "None of the checks that you name failed."),
        ("Which runs failed on indel recall?", "0.9046"),
        ("What if we dropped the last 2 runs?", "from fail to pass"),
    ] {
        let result = analysed.ask(question).await;
        assert!(answer(&result).contains(said) && !answer(&result).contains("0.9318"), "{result}");
    }
}
