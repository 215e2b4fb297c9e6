//! Finds the call that a result answers. Ids repeat within real runs and are sometimes left out, so
//! position counts too: the latest round of calls comes first, and within it the earliest unanswered one.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Joiner {
    by_id: BTreeMap<String, SameId>,
    /// The latest round's unanswered calls, as indexes of turns.
    waiting: BTreeSet<usize>,
    round: usize,
    round_is_over: bool,
}

#[derive(Default)]
struct SameId {
    round: usize,
    calls: Vec<usize>,
    answered: usize,
}

impl Joiner {
    pub(super) fn call(&mut self, id: &str, turn: usize) {
        if std::mem::take(&mut self.round_is_over) {
            self.round += 1;
            self.waiting.clear();
        }
        let same_id = self.by_id.entry(id.to_owned()).or_default();
        if same_id.round != self.round {
            *same_id = SameId { round: self.round, ..SameId::default() };
        }
        same_id.calls.push(turn);
        self.waiting.insert(turn);
    }

    /// The next call opens a new round.
    pub(super) fn end_round(&mut self) {
        self.round_is_over = true;
    }

    pub(super) fn answer(&mut self, id: Option<&str>) -> Option<usize> {
        self.end_round();
        let Some(id) = id.filter(|id| !id.is_empty()) else { return self.waiting.pop_first() };
        // An unknown id may answer a call that had none, but never one with another id: that would
        // give one subject's data to another.
        let known = self.by_id.contains_key(id);
        let same_id = self.by_id.get_mut(if known { id } else { "" })?;
        // A call that runs for long may be answered more than once.
        let turn = *same_id.calls.get(same_id.answered).or(same_id.calls.last().filter(|_| known))?;
        same_id.answered += 1;
        self.waiting.remove(&turn);
        Some(turn)
    }

    /// Answers every call that is waiting.
    pub(super) fn answer_all(&mut self) -> BTreeSet<usize> {
        self.end_round();
        std::mem::take(&mut self.waiting)
    }
}
