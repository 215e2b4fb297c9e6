//! Which names a tool may have.

use std::sync::Arc;

use candor_core::MODEL;

use super::Tool;

/// The tool by which a model gives up.
pub(crate) const CANNOT_COMPLETE: &str = "cannot_complete";

/// Model APIs take only such names, and each must mean one tool.
pub(crate) fn check_tool_name(name: &str, earlier: &[Arc<dyn Tool>]) -> Result<(), String> {
    if name.is_empty() || name.len() > 64 || !name.chars().all(is_name_character) {
        return Err(format!("the tool name `{name}` must be 1 to 64 letters, digits, `_` or `-`"));
    }
    if name == MODEL || name == CANNOT_COMPLETE {
        return Err(format!("the tool name `{name}` is reserved"));
    }
    if earlier.iter().any(|tool| tool.spec().name == name) {
        return Err(format!("there are two tools named `{name}`"));
    }
    Ok(())
}

pub(crate) fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}
