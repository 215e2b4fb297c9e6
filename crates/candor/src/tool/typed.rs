//! A Rust function as a tool.

use std::time::Duration;

use async_trait::async_trait;
use candor_core::failure::{Cause, Effect, Fault};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Attempt, Tool, ToolSpec};
use crate::error::Error;

type Erased = dyn Fn(&Value) -> Result<BoxFuture<'static, Result<Value, Fault>>, String> + Send + Sync;

/// An async function as a tool, with its schema derived from the type of its argument.
pub struct FnTool {
    spec: ToolSpec,
    function: Box<Erased>,
}

impl FnTool {
    /// Wraps `function`. Arguments that do not fit `A` never reach it.
    pub fn new<A, R, F>(
        name: &str,
        description: &str,
        effect: Effect,
        function: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Result<Self, Error>
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = Result<R, Fault>> + Send + 'static,
    {
        let settings =
            schemars::generate::SchemaSettings::draft2020_12().with(|settings| settings.meta_schema = None);
        let schema = settings.into_generator().into_root_schema_for::<A>().to_value();
        let function = move |arguments: &Value| -> Result<BoxFuture<'static, _>, String> {
            let running = function(A::deserialize(arguments).map_err(|error| error.to_string())?);
            Ok(Box::pin(async move {
                serde_json::to_value(running.await?)
                    .map_err(|error| Fault::new(Cause::Unreadable, error.to_string()))
            }))
        };
        Ok(Self {
            spec: ToolSpec::new(name, description, effect).with_parameters(schema)?,
            function: Box::new(function),
        })
    }

    /// Names the argument that says whom or what a call is about. If `A` has no such field, the agent
    /// neither builds nor runs.
    #[must_use]
    pub fn subject(mut self, argument: &str) -> Self {
        self.spec.subject = Some(argument.to_owned());
        self
    }

    /// Sets the deadline of one attempt; it is 10 s otherwise.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.spec.timeout = timeout;
        self
    }
}

#[async_trait]
impl Tool for FnTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn attempt(&self, arguments: &Value, _: &Attempt<'_>) -> Result<Value, Fault> {
        (self.function)(arguments).map_err(|reason| Fault::new(Cause::BadArguments, reason))?.await
    }
}
