//! `/metrics`, and the alert rules that read it.

use crate::support::*;

fn metrics_after_a_refusal() -> String {
    let server = Service::start(Backend::Sqlite, troubled().with("AGENT_MODEL_PRICE", "500/0"));
    server.ended(&server.submit(), "refused");
    wait_until("its count", || {
        server.text("/metrics").contains("candor_run_duration_seconds_count{agent=\"invoices\"} 1")
    });
    server.text("/metrics")
}

#[test]
fn metrics_count_what_happened_under_bounded_labels() {
    let metrics = metrics_after_a_refusal();
    for line in [
        r#"candor_runs_total{agent="invoices",outcome="refused"} 1"#,
        r#"candor_runs_total{agent="invoices",outcome="complete"} 0"#,
        r#"candor_call_failures_total{agent="invoices",tool="get_invoices",class="permanent",status="401"} 1"#,
        r#"candor_call_retries_total{agent="invoices",tool="get_invoices"} 1"#,
        r#"candor_calls_total{agent="invoices",tool="(unknown)"} 1"#,
        r#"candor_tokens_total{agent="invoices",direction="input"} 2000"#,
        r#"candor_spent_today_usd{agent="invoices"} 1"#,
    ] {
        assert!(metrics.lines().any(|found| found.trim_end_matches(".0") == line), "{line}\n{metrics}");
    }
    assert!(!metrics.contains("made_up"));
    let rules = include_str!("../../../../deploy/alerts.yml");
    for name in
        rules.split(|c: char| !c.is_ascii_lowercase() && c != '_').filter(|word| word.starts_with("candor_"))
    {
        assert!(metrics.lines().any(|line| line.split(['{', ' ']).next() == Some(name)), "no metric {name}");
    }
}

mod promtool {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    #[ignore = "needs promtool, from Debian's prometheus"]
    fn the_metrics_and_the_alert_rules_pass() {
        let mut check =
            Command::new("promtool").args(["check", "metrics"]).stdin(Stdio::piped()).spawn().unwrap();
        check.stdin.take().unwrap().write_all(metrics_after_a_refusal().as_bytes()).unwrap();
        assert!(check.wait().unwrap().success());
        let rules = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/alerts.yml");
        assert!(Command::new("promtool").args(["check", "rules", rules]).status().unwrap().success());
    }
}
