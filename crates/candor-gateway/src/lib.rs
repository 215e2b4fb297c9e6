//! Internal to Candor, with no stable API: the same guard around agents written in other frameworks,
//! for their live traffic and for their logs.

mod audit;
mod evidence;

pub use crate::audit::{Audit, Auditor};
