//! Mistakes in an agent's file are caught before the first call, with their place.

use crate::lab::*;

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
        let mistake = lab.mistake();
        assert!(
            mistake.starts_with(&format!("agent.toml:{line}: ")) && mistake.contains(message),
            "{wrong}: {mistake}"
        );
        assert_eq!(lab.counts(), (0, 0), "{wrong}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let agent = format!("\u{feff}{}", AGENT.replace('\n', "\r\n").replace("GET", "get"));
    Lab::healthy(&agent, vec![look_up(&["Globex"]), say("Globex owes $875.25.")]).ask().ended("complete");
}

#[test]
#[cfg(not(feature = "mcp"))]
fn an_mcp_server_needs_the_feature() {
    let file = candor::AgentFile::from_text("a.toml", "name = \"a\"\n[[mcp]]\nname = \"crm\"");
    let message = "a.toml:2: this program was built without MCP; turn on the feature `mcp` of `candor`";
    assert_eq!(file.unwrap_err().to_string(), message);
}
