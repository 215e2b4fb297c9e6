//! Flags, variables and `.env`. Mistakes are caught before the first call.

use serde_json::json;

use crate::support::*;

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
    std::fs::write(lab.path("typo.toml"), AGENT.replace("instructions =", "instruction =")).unwrap();
    let cases: [(&[&str], &str); 7] = [
        (&["run", "typo.toml", "Why?", "--json"], "error: typo.toml:2: unknown field"),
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
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""), "{ran:?}");
        assert!(ran.stderr.contains(message) && !ran.stderr.contains("hush"), "{ran:?}");
    }
    assert_eq!(lab.counts(), (0, 0));
}

#[test]
fn the_flag_beats_the_variable_and_can_choose_the_responses_api() {
    let lab = Lab::with_model(AGENT, |_, earlier| {
        let output = match earlier {
            0 => {
                json!({"type": "function_call", "call_id": "a", "name": "get_invoices", "arguments": "{\"customer\": \"Globex\"}"})
            }
            _ => {
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Globex owes $875.25."}]})
            }
        };
        Reply::json(json!({"status": "completed", "output": [output]}))
    });

    let result = Ran::of(
        lab.asking().env("AGENT_MODEL", "anthropic:other").args(["--model", "openai-responses:local"]),
    )
    .ended("complete");

    assert_eq!(result["usage"]["estimated"], true);
    assert_eq!(
        lab.model.requests().iter().map(|request| request.target.as_str()).collect::<Vec<_>>(),
        ["/v1/responses"; 2]
    );
}
