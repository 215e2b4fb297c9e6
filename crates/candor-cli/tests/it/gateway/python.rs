//! Real LangChain, Pydantic AI and openai-agents programs, with and without the gateway.

#[test]
#[ignore = "needs CANDOR_TEST_PYTHON"]
fn no_framework_gets_an_invented_answer_or_pays_twice() {
    let python = std::env::var("CANDOR_TEST_PYTHON").expect("CANDOR_TEST_PYTHON names an interpreter");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frameworks/compare.py");
    let mut command = std::process::Command::new(python);
    assert!(
        command.env_clear().args(["-B", script, env!("CARGO_BIN_EXE_candor")]).status().unwrap().success()
    );
}
