//! The day of the spending cap, which turns at midnight UTC.

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::Offset;

/// In milliseconds since the Unix epoch.
pub(crate) fn start() -> u64 {
    let now = Timestamp::now();
    (now - Offset::UTC.to_datetime(now).time().duration_since(Time::MIN)).as_millisecond().unsigned_abs()
}

/// Rounded up.
pub(crate) fn seconds_left() -> u64 {
    Offset::UTC.to_datetime(Timestamp::now()).time().duration_until(Time::MAX).as_secs().unsigned_abs() + 1
}
