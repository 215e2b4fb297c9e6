use bioagent_report::{Refusal, Report};
use candor_core::failure::{Cause, Class, Fault};
use candor_core::gap::Gap;

use crate::fixtures::*;

const RUNS: &str = "get_pipeline_runs";

#[test]
fn each_cause_has_its_own_advice_and_no_metric() {
    let body = r#"{"f1": 0.9921}"#;
    let cases = [
        (gap(RUNS, Fault::http(401, body)), "PIPELINE_API_KEY"),
        (gap(RUNS, Fault::http(403, body)), "read access"),
        (gap(RUNS, Fault::http(404, body)), "no such route"),
        (gap(RUNS, Fault::http(429, body)), "Wait a few minutes"),
        (gap(RUNS, Fault::http(503, body)), "check its database"),
        (gap(RUNS, Fault::new(Cause::Unreadable, body)), "login page"),
        (gap(RUNS, Fault::new(Cause::Timeout, body)), "AGENT_TOOL_TIMEOUT"),
        (gap(RUNS, Fault::new(Cause::Interrupted, body)), "still cut off"),
        (gap(RUNS, Fault::new(Cause::NotConnected, body)), "start the server"),
        (Gap::new(RUNS, Class::Missing, "the pipeline has no run of HG002"), "spelling"),
        (Gap::new("get_concordance_results", Class::Missing, "no rows"), "no results for it yet"),
    ];
    for (gap, own) in &cases {
        let report = Report::from(refusal(gap.clone()));
        for text in [report.markdown(), report.html_fragment()] {
            assert_says(&text, &[&gap.reason(), "REFUSED", "What Failed"]);
            assert!(!text.contains("0.99"));
            for (_, advice) in &cases {
                assert_eq!(text.contains(advice), advice == own, "{advice} in {text}");
            }
        }
    }
}

#[test]
fn the_start_command_is_the_labs_own_and_the_address_shows_no_secret() {
    let down = refusal(gap(RUNS, Fault::new(Cause::NotConnected, "")));
    let address = Some("https://ann:hunter2@lab.example/qc?key=hunter2".into());
    let text = markdown(Refusal { start_command: Some("systemctl start pipeline".into()), address, ..down });
    assert_says(&text, &["systemctl start pipeline", "`https://lab.example/qc`"]);
    assert!(!text.contains("uvicorn") && !text.contains("hunter2"));
}
