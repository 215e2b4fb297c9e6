//! Mistakes are caught before the first call, with their place.

use crate::support::*;

#[test]
fn each_mistake_names_its_file_and_line() {
    let mistakes = [
        ("instructions =", "instruction =", 2, "unknown field `instruction`"),
        ("openai:scripted", "gpt", 3, "names no model"),
        ("model = \"openai:scripted\"", "", 1, "needs a model"),
        ("[guard]", "[limits]\nturns = 0\n[guard]", 6, "nonzero"),
        ("[guard]", "[limits]\ntime = \"soon\"\n[guard]", 6, "not a time"),
        ("[guard]", "[limits]\nusd = inf\n[guard]", 6, "positive amount"),
        ("[guard]", "[limits]\nusd = 1\n[guard]", 6, "needs the price"),
        ("[guard]", "[guard]\nclaims = \"maybe\"", 6, "expected one of `enforce`"),
        (
            "[\"get_invoices\"]",
            "[\"get_bills\"]",
            6,
            "`get_bills` does not exist; there are: get_invoices, pay_invoice",
        ),
        ("\"GET\"", "\"FETCH\"", 11, "is not GET"),
        ("\"GET\"", "\"GET\"\nempty_statuses = [503]", 12, "never \"nothing found\""),
        ("\"GET\"", "\"GET\"\nclassify = { 500 = \"ambiguous\" }", 12, "only a write"),
        ("\"GET\"", "\"GET\"\nreturns = { type = \"list\" }", 12, "not a valid JSON Schema"),
        ("${INVOICE_API}/customers", "${BILLING_API}/customers", 12, "BILLING_API is not set"),
        ("${INVOICE_API}/customers/{customer}", "http://{customer}.invalid", 12, "host or port"),
        ("${INVOICE_API}/customers/{customer}", "file:///{customer}", 12, "not an http or https address"),
        ("{customer}/", "{client}/", 12, "`client` is not one of the tool's `parameters`"),
        ("{customer}/", "{customer/", 12, "never closed"),
        ("${INVOICE_TOKEN}", "${BILLING_TOKEN}", 13, "BILLING_TOKEN is not set"),
        ("subject = \"customer\"", "subject = \"client\"", 14, "`client` is not one of"),
        ("name = \"pay_invoice\"", "name = \"get_invoices\"", 18, "two tools named"),
        ("name = \"pay_invoice\"", "name = \"cannot_complete\"", 18, "reserved"),
        ("name = \"pay_invoice\"", "name = \"pay invoice\"", 18, "letters, digits"),
    ];
    for (right, wrong, line, message) in mistakes {
        let lab = Lab::healthy(&AGENT.replace(right, wrong), vec![]);
        let ran = lab.ask();
        assert_eq!((ran.code, ran.stdout.as_str(), lab.counts()), (2, "", (0, 0)), "{wrong}");
        assert!(
            ran.stderr.starts_with(&format!("error: agent.toml:{line}: ")) && ran.stderr.contains(message),
            "{wrong}: {}",
            ran.stderr
        );
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let agent = format!("\u{feff}{}", AGENT.replace('\n', "\r\n").replace("GET", "get"));
    Lab::healthy(&agent, vec![look_up(&["Globex"]), say("Globex owes $875.25.")]).ask().ended("complete");
}

#[test]
fn dot_env_fills_in_variables_and_its_mistakes_quote_no_value() {
    let lab = Lab::healthy(AGENT, vec![look_up(&["Globex"]), say("Done.")]);
    std::fs::write(lab.path(".env"), "\u{feff}INVOICE_TOKEN=from$the-file\r\nINVOICE_API=ignored\r\n")
        .unwrap();
    Ran::of(lab.asking().env_remove("INVOICE_TOKEN")).ended("complete");
    assert_eq!(lab.api.requests()[0].headers["authorization"], "Bearer from$the-file");
    std::fs::write(lab.path(".env"), r"INVOICE_TOKEN=kept\${as}\$written").unwrap();
    Ran::of(lab.asking().env_remove("INVOICE_TOKEN")).ended("complete");
    assert_eq!(lab.api.requests()[1].headers["authorization"], "Bearer kept${as}$written");

    std::fs::write(lab.path(".env"), "A=1\nINVOICE_TOKEN=hush hush\n").unwrap();
    let ran = lab.ask();
    assert_eq!(ran.code, 2);
    assert!(ran.stderr.starts_with("error: .env:2: ") && !ran.stderr.contains("hush"), "{ran:?}");
}

#[test]
fn usage_errors_exit_with_2_and_call_nothing() {
    let lab = Lab::healthy(AGENT, vec![]);
    std::fs::write(
        lab.path("notes.txt"),
        "This is not a database, though it is long enough to be taken for one.",
    )
    .unwrap();
    let cases: [(&[&str], &str); 6] = [
        (&["run", "missing.toml", "Why?"], "cannot read missing.toml"),
        (&["run", "agent.toml", " "], "the question is empty"),
        (&["run", "agent.toml", "Why?", "--store", "notes.txt"], "cannot open the store notes.txt"),
        (
            &["run", "agent.toml", "Why?", "--store", "mysql://user:hush@127.0.0.1/x"],
            "a store is a file's path",
        ),
        (&["runs", "show", "nothing"], "there is no run nothing"),
        (&["runs", "prune"], "--older-than"),
    ];
    for (arguments, message) in cases {
        let ran = lab.candor(arguments);
        assert_eq!(ran.code, 2, "{ran:?}");
        assert!(ran.stderr.contains(message) && !ran.stderr.contains("hush"), "{ran:?}");
    }
    assert_eq!(lab.counts(), (0, 0));
}

#[test]
fn plan_prints_the_graph_and_the_worst_case() {
    let lab = Lab::healthy(AGENT, vec![]);
    let plan = lab.candor(&["plan", "agent.toml", "--model", "claude-sonnet-5-6"]).stdout;
    for expected in [
        "flowchart TD",
        "repair (at most 1)",
        "pay_invoice   write",
        "tool calls   64",
        "model calls  16",
        "$1.85",
    ] {
        assert!(plan.contains(expected), "{expected} in {plan}");
    }
}
