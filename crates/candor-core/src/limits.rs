//! What a run may spend, what it has spent, and the most that it could.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::graph::{Allowance, Bounds};
use crate::retry::MAX_ATTEMPTS;

/// A run's budgets. None can be switched off, and each is checked before it is spent.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// Model calls; a repair counts as one.
    pub turns: u32,
    /// Tokens, input and output together.
    pub tokens: u64,
    /// Tool calls, sent or not.
    pub tool_calls: u32,
    /// Running time. Time spent crashed or waiting for a person does not count.
    pub time: Duration,
    /// US dollars, on top of `tokens`. It needs a model whose price is known.
    pub usd: Option<f64>,
    /// How often a call that failed for a transient reason, after its retries, may be asked for again.
    pub repeats: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            turns: 16,
            tokens: 400_000,
            tool_calls: 64,
            time: Duration::from_secs(300),
            usd: None,
            repeats: 1,
        }
    }
}

/// The dearest that a model's tokens can be, in US dollars each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TokenPrice {
    pub input: f64,
    pub output: f64,
}

/// Tokens and money spent on a model.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Usage {
    /// Tokens read, cached ones included.
    pub input_tokens: u64,
    /// Tokens written, reasoning included.
    pub output_tokens: u64,
    /// `None` if the model's price is not known.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub cost_usd: Option<f64>,
    /// A server reported no usage, so some tokens were estimated from the text's length.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl Usage {
    /// Nothing spent.
    pub const NONE: Self = Self { input_tokens: 0, output_tokens: 0, cost_usd: Some(0.0), estimated: false };

    /// What one call spent; its cost is `None` if the price is not known.
    pub fn new(input_tokens: u64, output_tokens: u64, cost_usd: Option<f64>, estimated: bool) -> Self {
        Self { input_tokens, output_tokens, cost_usd, estimated }
    }

    /// Input and output together.
    pub fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// The sum. An unknown cost makes the whole cost unknown.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cost_usd: self.cost_usd.zip(other.cost_usd).map(|(a, b)| a + b),
            estimated: self.estimated || other.estimated,
        }
    }
}

/// Counts a run's spending against its limits and the current step's allowance.
#[derive(Debug, Clone)]
pub struct Budget {
    limits: Limits,
    step: Allowance,
    turns: u32,
    tool_calls: u32,
    usage: Usage,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, step: Allowance::NONE, turns: 0, tool_calls: 0, usage: Usage::NONE }
    }

    /// The budget of a run that no graph drives, once it has taken `turns` that cost `usage`.
    pub fn after(limits: Limits, turns: u32, usage: Usage) -> Self {
        Self { limits, step: Allowance::new(u32::MAX, u32::MAX), turns, tool_calls: 0, usage }
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    pub fn enter_step(&mut self, allowance: Allowance) {
        self.step = allowance;
    }

    pub fn charge(&mut self, usage: Usage) {
        self.usage = self.usage.plus(usage);
    }

    pub fn out_of_time(&self) -> Failure {
        Failure::limit(&format!("the limit on time ({:?}) was reached", self.limits.time))
    }

    pub fn take_tool_call(&mut self) -> Result<(), Failure> {
        take(&mut self.tool_calls, self.limits.tool_calls, &mut self.step.tool_calls, "tool_calls")
    }

    /// Takes a turn, and says how long the reply may be for the call to fit what is left.
    pub fn take_turn(
        &mut self,
        prompt_tokens: u64,
        reply_tokens: u32,
        price: Option<TokenPrice>,
    ) -> Result<u32, Failure> {
        take(&mut self.turns, self.limits.turns, &mut self.step.model_calls, "turns")?;
        let mut room = self.limits.tokens.saturating_sub(self.usage.tokens()).saturating_sub(prompt_tokens);
        if room == 0 {
            return Err(Failure::limit(&format!("the limit on tokens ({}) was reached", self.limits.tokens)));
        }
        if let Some(usd) = self.limits.usd {
            let (Some(price), Some(spent)) = (price, self.usage.cost_usd) else {
                return Err(Failure::limit(
                    "the limit on usd cannot be kept, as the model's price is not known",
                ));
            };
            let left = usd - spent - prompt_tokens as f64 * price.input;
            // The cast saturates, and takes a negative or NaN amount to 0.
            room = room.min((left / price.output) as u64);
            if room == 0 {
                return Err(Failure::limit(&format!("the limit on usd ({usd}) was reached")));
            }
        }
        Ok(u32::try_from(room).map_or(reply_tokens, |room| room.min(reply_tokens)))
    }
}

fn take(spent: &mut u32, limit: u32, left_in_step: &mut u32, name: &str) -> Result<(), Failure> {
    if *spent >= limit {
        return Err(Failure::limit(&format!("the limit on {name} ({limit}) was reached")));
    }
    *left_in_step = left_in_step
        .checked_sub(1)
        .ok_or_else(|| Failure::limit(&format!("this step's allowance of {name} was reached")))?;
    *spent += 1;
    Ok(())
}

/// The most that a run can spend, known before it starts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WorstCase {
    /// Steps of the graph.
    pub steps: u64,
    /// Tool calls.
    pub tool_calls: u64,
    /// Model calls.
    pub model_calls: u64,
    /// Attempts at all those calls, retries included.
    pub attempts: u64,
    /// Tokens, input and output together.
    pub tokens: u64,
    /// US dollars; `None` if the model's price is not known.
    pub usd: Option<f64>,
    /// Running time in seconds.
    pub seconds: f64,
}

/// `model` is the longest reply in tokens and the price, or `None` where no model is used.
pub fn worst_case(graph: Bounds, limits: &Limits, model: Option<(u32, Option<TokenPrice>)>) -> WorstCase {
    let tool_calls = graph.tool_calls.min(limits.tool_calls.into());
    let model_calls = model.map_or(0, |_| graph.model_calls.min(limits.turns.into()));
    let (tokens, usd) = match model {
        Some((reply_tokens, price)) if model_calls > 0 => {
            let output = limits.tokens.min(model_calls * u64::from(reply_tokens));
            let cost = price.map(|price| {
                output as f64 * price.output.max(price.input) + (limits.tokens - output) as f64 * price.input
            });
            (limits.tokens, cost.map(|cost| limits.usd.map_or(cost, |usd| cost.min(usd))))
        }
        _ => (0, Some(0.0)),
    };
    let attempts = (tool_calls + model_calls) * u64::from(MAX_ATTEMPTS);
    WorstCase {
        steps: graph.steps,
        tool_calls,
        model_calls,
        attempts,
        tokens,
        usd,
        seconds: limits.time.as_secs_f64(),
    }
}

impl fmt::Display for WorstCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "steps        {}", self.steps)?;
        writeln!(f, "tool calls   {}", self.tool_calls)?;
        writeln!(f, "model calls  {}", self.model_calls)?;
        writeln!(f, "attempts     {} (retries included)", self.attempts)?;
        writeln!(f, "tokens       {}", self.tokens)?;
        match self.usd {
            Some(usd) => writeln!(f, "cost         ${usd:.2}")?,
            None => writeln!(f, "cost         unknown (no price for this model)")?,
        }
        write!(f, "time         {} s", self.seconds)
    }
}
