//! Random faults, crashes and model behaviour. `CANDOR_TEST_SEEDS` sets how many seeds are run.

use candor::testing::{Simulation, simulate};
use candor::testing::{Turn, runtime, scripted_model};
use candor::{Agent, Claims, Effect, FnTool, Outcome};
use serde_json::{Value, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Customer {
    customer: String,
}

async fn simulated(claims: Claims, seeds: u64) -> Simulation {
    let tool = |name, effect, reply: fn(&str) -> Value| {
        FnTool::new(name, "", effect, move |asked: Customer| async move { Ok(reply(&asked.customer)) })
            .unwrap()
            .subject("customer")
    };
    let about = |tool, customer| (tool, json!({"customer": customer}));
    let model = scripted_model([
        Turn::call([about("owed", "ACME"), about("owed", "Globex")]),
        Turn::call([about("remind", "ACME"), about("flag", "ACME"), about("owed", "Initech")]),
        Turn::say("ACME owes $1,244. Globex owes $1,866 and Initech owes $2,177."),
    ]);
    let agent = Agent::builder("simulated", model)
        .tool(tool("owed", Effect::Read, |customer| json!({"amount": customer.len() * 311})))
        .tool(tool("remind", Effect::Write, |_| json!({"sent": true})))
        .tool(tool("flag", Effect::Idempotent, |_| json!({"flagged": true})))
        .claims(claims)
        .build()
        .unwrap();
    let runtime = runtime().await.unwrap();
    let recorded = runtime.run(&agent, "Who owes what? Remind ACME.".into()).await.unwrap();
    assert_eq!(recorded.outcome, Outcome::Complete);
    simulate(runtime.store(), &agent, &recorded.id, 0..seeds).await.unwrap()
}

#[tokio::test]
async fn no_seed_breaks_an_invariant() {
    let seeds = candor_testkit::seeds(300);
    let simulation = simulated(Claims::Enforce, seeds).await;
    println!("{seeds} seeds: {:?}, {} crashes", simulation.outcomes, simulation.crashes);
    assert_eq!(simulation.violations, []);
    assert!(simulation.outcomes.len() == 4 && simulation.crashes > 0, "{simulation:?}");
}

#[tokio::test]
async fn the_simulator_catches_an_agent_without_the_claim_check() {
    let violations = simulated(Claims::Off, 100).await.violations;
    for kind in ["an invented figure", "without the result of owed"] {
        assert!(violations.iter().any(|(_, violation)| violation.contains(kind)), "{violations:?}");
    }
}
