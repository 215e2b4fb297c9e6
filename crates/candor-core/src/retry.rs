//! Whether and when a failed attempt is tried again.

use std::time::{Duration, UNIX_EPOCH};

pub use crate::failure::millis;
use crate::failure::{Class, Diagnosis};

/// Attempts at one call, the first included.
pub const MAX_ATTEMPTS: u32 = 3;
/// A service that asks for a longer wait is given up on, and never called early.
pub const LONGEST_WAIT: Duration = Duration::from_secs(60);

const BASE_WAIT: Duration = Duration::from_millis(200);
const THROTTLED_BASE_WAIT: Duration = Duration::from_secs(1);

/// Reads a `Retry-After` value: seconds, or a date in any of HTTP's three forms.
pub fn parse_retry_after(value: &str, now: u64) -> Option<Duration> {
    let value = value.trim();
    if value.starts_with(|c: char| c.is_ascii_digit()) {
        let seconds = value.parse::<f64>().ok()?;
        return Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    }
    let date = httpdate::parse_http_date(value).ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(date.saturating_sub(Duration::from_millis(now)))
}

/// The wait until `retry_at`, or `None` if that is too long or would use up the time that is left.
pub fn wait_until(retry_at: u64, now: u64, time_left: Duration) -> Option<Duration> {
    let wait = Duration::from_millis(retry_at.saturating_sub(now));
    (wait <= LONGEST_WAIT && wait < time_left).then_some(wait)
}

/// The wait before the next attempt, or `None` to give up. `attempts` have been made so far.
pub fn next_wait(
    failure: Diagnosis,
    attempts: u32,
    now: u64,
    time_left: Duration,
    random: u64,
) -> Option<Duration> {
    if failure.class != Class::Transient || attempts >= MAX_ATTEMPTS {
        return None;
    }
    let retry_at = failure.retry_at.unwrap_or_else(|| {
        let base = if failure.status == Some(429) { THROTTLED_BASE_WAIT } else { BASE_WAIT };
        let ceiling = millis(base) << attempts.saturating_sub(1);
        now.saturating_add(random % (ceiling + 1))
    });
    wait_until(retry_at, now, time_left)
}
