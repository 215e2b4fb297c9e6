//! List prices as of December 2026. A cost worked out from them is an estimate, not a bill.

use crate::Tokens;

const CACHE_READ_RATE: f64 = 0.1;
const CACHE_WRITE_RATE: f64 = 1.25;

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

/// The base price of a model, without any surcharge for long prompts. A name that is not listed has no
/// price: a near match may cost ten times as much.
pub fn price(model: &str) -> Option<Price> {
    let (input, output) = match model {
        "claude-fable-5" | "claude-fable-5-1" => (10.0, 50.0),
        "claude-fable-5-2" | "gpt-6.2-astra" => (8.0, 40.0),
        "claude-opus-4-6" | "claude-opus-4-7" | "claude-opus-4-8" | "claude-opus-5" => (5.0, 25.0),
        "claude-opus-5-5" | "claude-opus-5-6" => (4.0, 20.0),
        "claude-sonnet-4-6" => (3.0, 15.0),
        "claude-sonnet-5" | "claude-sonnet-5-5" | "claude-sonnet-5-6" | "gpt-6.2-sol" => (2.0, 10.0),
        "claude-haiku-4-5" | "claude-haiku-4-5-20251001" | "gpt-6.1-terra" => (1.0, 5.0),
        "claude-haiku-5-5" | "gpt-6-luna" => (0.1, 0.5),
        _ => return None,
    };
    Some(Price { input, output })
}

impl Price {
    /// In US dollars. Cached input is charged at both providers' usual multiples; some models read it for less.
    pub fn cost(self, tokens: Tokens) -> f64 {
        let uncached = tokens.input.saturating_sub(tokens.cache_read).saturating_sub(tokens.cache_write);
        let input = uncached as f64
            + tokens.cache_read as f64 * CACHE_READ_RATE
            + tokens.cache_write as f64 * CACHE_WRITE_RATE;
        (input * self.input + tokens.output as f64 * self.output) / 1e6
    }
}
