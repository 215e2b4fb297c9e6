//! What runtimes share through their store.

use std::sync::Arc;
use std::time::Duration;

use candor::testing::{Turn, VirtualClock, scripted_model};
use candor::{Agent, Attempt, Clock, Effect, Fault, Outcome, Runtime, Store, Tool, ToolSpec, async_trait};
use candor_testkit::{Backend, Database, on_both_stores};
use serde_json::{Value, json};

on_both_stores!(pace_and_cache_are_shared);

/// Answers with the time at which it was called.
struct Paced(ToolSpec, Arc<VirtualClock>);

#[async_trait]
impl Tool for Paced {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    async fn attempt(&self, _: &Value, _: &Attempt<'_>) -> Result<Value, Fault> {
        Ok(json!(self.1.now()))
    }
}

fn pace_and_cache_are_shared(backend: Backend) {
    let folder = tempfile::tempdir().unwrap();
    let (database, clock) =
        (Database::new(backend, &folder.path().join("runs.db")), Arc::new(VirtualClock::default()));
    let mut spec = ToolSpec::new("paced", "Is paced.", Effect::Read);
    (spec.pace, spec.cache_for) = (Some(Duration::from_millis(400)), Some(Duration::from_secs(60)));
    let waits = ["a", "b", "a"].map(|argument| {
        let model = scripted_model([Turn::call([("paced", json!({"of": argument}))]), Turn::say("Done.")]);
        let agent = Agent::builder("paced", model).tool(Paced(spec.clone(), clock.clone())).build().unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let runtime =
                Runtime::new(Store::open(&database.location).await.unwrap()).with_clock(clock.clone());
            let result = runtime.run(&agent, "When?".into()).await.unwrap();
            assert_eq!(result.outcome, Outcome::Complete);
            result.duration_seconds
        })
    });
    assert_eq!(waits, [0.0, 0.4, 0.0]);
}
