//! For `bench/overhead`: asks an agent one question many times in one process.

use anyhow::{Context, ensure};
use candor::{Agent, Environment, Outcome, Runtime, Store};

/// With the threads and allocator of `candor run`.
fn main() -> std::process::ExitCode {
    candor_cli::main(candor_cli::Threads::One, repeat())
}

async fn repeat() -> anyhow::Result<u8> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, question, runs] = arguments.as_slice() else {
        anyhow::bail!("usage: repeat AGENT.toml QUESTION RUNS")
    };
    let environment = Environment::of_process();
    let agent = Agent::from_file(file, &environment).await?;
    let runtime =
        Runtime::new(Store::open(environment.get("CANDOR_STORE").context("set CANDOR_STORE")?).await?);
    let mut answer = None;
    for _ in 0..runs.parse::<u32>()? {
        let result = runtime.run(&agent, question.into()).await?;
        ensure!(result.outcome == Outcome::Complete, "a run ended {}", result.outcome);
        answer = result.answer().map(str::to_owned);
    }
    println!("{}", answer.context("no run was made")?);
    Ok(0)
}
