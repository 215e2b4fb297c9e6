//! Which runs are judged.

use super::error::JudgeError;
use crate::criteria::{Last, Scope, Since};
use crate::evidence::{Run, RunOrder};

/// Pairs each run with whether it is in scope. Of one or more runs, at least one is.
pub(super) fn select<'a>(
    runs: &'a [Run],
    order: RunOrder,
    scope: &Scope,
) -> Result<Vec<(&'a Run, bool)>, JudgeError> {
    if let Some(name) = scope.runs.iter().find(|&name| !runs.iter().any(|run| run.name == *name)) {
        let known = runs.iter().map(|run| run.name.clone()).collect();
        return Err(JudgeError::UnknownRun { name: name.clone(), known });
    }
    let mut marked: Vec<(&Run, bool)> =
        runs.iter().map(|run| (run, scope.runs.is_empty() || scope.runs.contains(&run.name))).collect();

    if let Some(since) = scope.since {
        let named = || marked.iter().filter(|(_, chosen)| *chosen).map(|&(run, _)| run);
        let undated: Vec<String> =
            named().filter(|run| run.date.is_none()).map(|run| run.name.clone()).collect();
        if !undated.is_empty() {
            return Err(JudgeError::Undated { runs: undated });
        }
        if let Some(newest) = named().filter_map(|run| run.date).max().filter(|&newest| newest < since.0) {
            return Err(JudgeError::NoneSince { since, newest: Since(newest) });
        }
        for (run, chosen) in &mut marked {
            *chosen &= run.date >= Some(since.0);
        }
    }
    if let Some(Last(count)) = scope.last {
        if order == RunOrder::Unclear && marked.iter().filter(|(_, chosen)| *chosen).count() > count.get() {
            return Err(JudgeError::Unordered { runs: runs.iter().map(|run| run.name.clone()).collect() });
        }
        for (_, chosen) in marked.iter_mut().rev().filter(|(_, chosen)| *chosen).skip(count.get()) {
            *chosen = false;
        }
    }
    Ok(marked)
}
