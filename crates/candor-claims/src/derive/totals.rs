//! Figures worked out from the results without showing the parts: totals, means, shares and differences.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Work;
use crate::evidence::{Evidence, Fact, MOST_CANDIDATES};
use crate::labels::Label;
use crate::number::Unit;
use crate::words::*;

/// How many values and totals are tried as operands for one figure.
const MOST_OPERANDS: usize = 48;
/// The greatest chance that a wrong figure happens to equal a combination that the answer does not name.
const COINCIDENCE: f64 = 0.02;

/// The sum of one field over some records. A single value is a sum of one.
#[derive(Clone, Copy)]
struct Total {
    value: f64,
    count: usize,
    column: u64,
    /// `None` for the sum over every result of a tool.
    scope: Option<usize>,
    filter: Filter,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Filter {
    All,
    With(u64),
    Unsettled,
    /// Money in, or money out.
    Negative(bool),
}

pub struct Totals {
    all: Vec<Total>,
    by_value: BTreeSet<(u64, usize)>,
}

fn sums<'a>(
    evidence: &Evidence,
    facts: impl Iterator<Item = &'a Fact>,
    scope: Option<usize>,
) -> impl Iterator<Item = Total> {
    let mut sums = BTreeMap::new();
    for fact in facts.filter(|fact| fact.field.column != 0) {
        let (traits, column) = (&evidence.scope(fact.scope).traits, fact.field.column);
        let unsettled = (!is_settled(traits)).then_some(Filter::Unsettled);
        let sign = evidence.signed.contains(&column).then_some(Filter::Negative(fact.value < 0.0));
        for filter in
            traits.iter().map(|word| Filter::With(*word)).chain(unsettled).chain(sign).chain([Filter::All])
        {
            let total =
                sums.entry((column, filter)).or_insert(Total { value: 0.0, count: 0, column, scope, filter });
            total.value += fact.value;
            total.count += 1;
        }
    }
    sums.into_values()
}

impl Totals {
    pub fn of(evidence: &Evidence) -> Self {
        let mut all = Vec::new();
        for list in evidence.collections.iter().filter(|list| list.items.len() > 1) {
            all.extend(sums(
                evidence,
                list.items.iter().flat_map(|item| evidence.facts_in(*item)),
                Some(list.scope),
            ));
        }
        let mut by_tool = BTreeMap::<u64, Vec<usize>>::new();
        for (scope, tool) in &evidence.results {
            by_tool.entry(*tool).or_default().push(*scope);
            // The amounts in a text reply.
            let own = evidence.facts_in(*scope).filter(|fact| fact.scope == *scope);
            all.extend(sums(evidence, own, Some(*scope)).filter(|total| total.count > 1));
        }
        // Only the last call for each subject counts, since a lookup may have been repeated.
        for scopes in by_tool.values().filter(|scopes| scopes.len() > 1) {
            let mut seen = HashSet::new();
            let latest = scopes.iter().rev().filter(|scope| {
                let labels = &evidence.scope(**scope).labels;
                labels.is_empty() || seen.insert(labels)
            });
            all.extend(sums(evidence, latest.flat_map(|scope| evidence.facts_in(*scope)), None));
        }
        let by_value =
            all.iter().enumerate().map(|(index, total)| (total.value.abs().to_bits(), index)).collect();
        Self { all, by_value }
    }

    fn between(&self, (low, high): (f64, f64)) -> impl Iterator<Item = &Total> {
        let found = self
            .by_value
            .range((low.abs().to_bits(), 0)..)
            .take_while(move |(value, _)| *value <= high.to_bits());
        found.take(MOST_CANDIDATES).filter_map(|(_, index)| self.all.get(*index))
    }

    fn recent(&self) -> impl Iterator<Item = &Total> {
        self.all.iter().rev().take(MOST_CANDIDATES)
    }
}

impl Work<'_> {
    pub fn follows_from_results(&self, totals: &Totals) -> bool {
        let words = self.figure.sentence.stems();
        self.is_total(totals, &words)
            || self.is_total_of_named()
            || if self.figure.number.is_share() {
                self.is_share(totals, &words)
            } else {
                self.is_combination(totals, &words)
            }
    }

    fn labels_of(&self, total: &Total) -> &[Label] {
        &self.facts.evidence.scope(total.scope.unwrap_or(0)).labels
    }

    /// The sum or mean of a list in a result.
    fn is_total(&self, totals: &Totals, words: &[u64]) -> bool {
        let (figure, sentence, at) = (self.figure, self.figure.sentence, self.figure.at());
        let owner = crate::things::owner(sentence, at, self.facts);
        let subjects = self.subject.named().find(|bound| !bound.inherited || !figure.is_near(EVERY | TOTAL));
        let subjects = subjects.or(owner.named().find(|bound| !bound.inherited));
        // In "ACME has 68 % of the $9,000" the amount is everyone's.
        let is_whole = matches!(sentence.before(at, 1), "the" | "a") && sentence.before(at, 2) == "of"
            || sentence.before(at, 2) == "out";
        // "The overdue balance is …" is not the sum of them all.
        let qualifiers: Vec<u64> = (at.saturating_sub(3).max(sentence.clause(at).start)..at)
            .filter(|&at| {
                !sentence.is(at, OPEN) && !sentence.has(NEGATION) && sentence.word(at + 1) == "balance"
            })
            .map(|at| stem(sentence.word(at)))
            .collect();
        let is_narrowed = |total: &Total| {
            !qualifiers.is_empty()
                && totals.recent().any(|part| {
                    (part.scope, part.column) == (total.scope, total.column)
                        && matches!(part.filter, Filter::With(word) if qualifiers.contains(&word))
                })
        };
        let applies = |total: &Total| match total.filter {
            Filter::With(word) => words.contains(&word),
            _ => {
                (self.says(TOTAL | AMOUNT | AVERAGE)
                    || subjects.is_some()
                    || sentence.setting.column.is_some())
                    && !is_narrowed(total)
            }
        };
        let is_about_it = |total: &Total| match (total.scope, self.labels_of(total)) {
            (Some(_), labels) => {
                self.subject.admits(labels) && (!labels.is_empty() || subjects.is_none() || is_whole)
            }
            (None, _) => is_whole || subjects.is_none_or(|bound| bound.labels.len() > 1),
        };
        let sums = figure.ranges(self.facts).flat_map(|range| totals.between(range));
        let means = totals
            .recent()
            .take_while(|_| self.says(AVERAGE))
            .filter(|total| self.is(total.value / total.count as f64));
        sums.chain(means).any(|total| applies(total) && is_about_it(total))
    }

    /// The sum over the subjects or records that are named, wherever in the results they are.
    fn is_total_of_named(&self) -> bool {
        let evidence = &self.facts.evidence;
        let mut named = self
            .figure
            .binding
            .named()
            .filter(|bound| self.says(TOTAL | AMOUNT | AVERAGE) || bound.labels.len() > 1);
        named.any(|bound| {
            let is_named = |fact: &&Fact| {
                evidence.scope(fact.scope).labels.iter().any(|label| bound.labels.contains(label))
            };
            let facts = evidence.facts.iter().rev().take(MOST_CANDIDATES).filter(is_named);
            sums(evidence, facts, None)
                .filter(|total| total.count > 1 && !matches!(total.filter, Filter::With(_)))
                .any(|total| {
                    let is_records = bound.labels.len() > 1 || !self.subject.0.contains(bound);
                    (self.is(total.value)
                        && (is_records || self.figure.sentence.before(self.figure.at(), 2) != "balance"))
                        || (self.says(AVERAGE) && self.is(total.value / total.count as f64))
                })
        })
    }

    /// The values and totals that the sentence may have in mind, the latest first.
    fn operands(&self, totals: &Totals, words: &[u64]) -> Vec<Total> {
        let evidence = &self.facts.evidence;
        let mut topic = self.figure.sentence.topic();
        topic.inherit(&self.figure.binding);
        let values =
            evidence.facts.iter().rev().take(MOST_CANDIDATES).filter(|fact| fact.field.column != 0).map(
                |fact| Total {
                    value: fact.value,
                    count: 1,
                    column: fact.field.column,
                    scope: Some(fact.scope),
                    filter: Filter::All,
                },
            );
        let sums = totals.recent().filter(|total| match total.filter {
            Filter::With(word) => words.contains(&word),
            _ => total.count > 1,
        });
        let admits = |total: &Total| topic.admits(self.labels_of(total));
        let sums = sums.copied().filter(admits).take(MOST_OPERANDS);
        values.filter(admits).take(MOST_OPERANDS).chain(sums).collect()
    }

    /// "68 % of the total": a part that is named or stated, over the sum of its field or a field beside it.
    fn is_share(&self, totals: &Totals, words: &[u64]) -> bool {
        let (figure, evidence) = (self.figure, &self.facts.evidence);
        let is_part = |at| {
            figure.sentence.word(at + 1) == "of"
                && figure.sentence.number(at).is_some_and(|number| number.is_share())
        };
        if !(0..=figure.at()).any(is_part) && !self.says(SHARE) {
            return false;
        }
        let (operands, named, near) = (self.operands(totals, words), figure.binding.labels(), self.near());
        let is_stated = |total: &Total| {
            near.iter().any(|other| other.place.0 == figure.place.0 && other.number.prints(total.value))
        };
        let is_meant = |total: &Total| {
            matches!(total.filter, Filter::With(_))
                || is_stated(total)
                || self.labels_of(total).last().is_some_and(|label| named.contains(label))
                || (figure.binding.admits(self.labels_of(total))
                    && near.iter().take(1).any(|other| other.number.prints(total.value)))
                || evidence.scope(total.scope.unwrap_or(0)).traits.iter().any(|word| words.contains(word))
        };
        operands.iter().any(|part| {
            operands.iter().any(|whole| {
                let is_beside = whole.scope == part.scope && whole.count == 1 && part.count == 1;
                let is_pair = if is_beside {
                    is_meant(whole)
                } else {
                    whole.column == part.column && whole.count > part.count && is_meant(part)
                };
                is_pair && part.value.abs() < whole.value.abs() && self.is(100.0 * part.value / whole.value)
            })
        })
    }

    /// A difference of like values or between a stated figure and a value, or a ratio or product within a record.
    fn is_combination(&self, totals: &Totals, words: &[u64]) -> bool {
        let (figure, number) = (self.figure, self.figure.number);
        let compares = words.contains(&stem("than"));
        let subtracts = compares || figure.is_near(DIFFERENCE | RESULTING);
        let scales = self.says(AVERAGE | MULTIPLE) || words.contains(&stem("weighted"));
        if !subtracts && !scales {
            return false;
        }
        let operands = self.operands(totals, words);
        let named = figure.sentence.topic().labels();
        let name_of =
            |total: &Total| self.labels_of(total).iter().rev().find(|label| named.contains(label)).copied();
        let stated: Vec<f64> = self.near().iter().take(2).map(|other| other.number.value).collect();
        let mut candidates = Vec::new();
        for (index, a) in operands.iter().enumerate() {
            for b in operands
                .iter()
                .skip(index + 1)
                .filter(|b| a.column == b.column || (a.scope == b.scope && a.count + b.count == 2))
            {
                let are_named =
                    || name_of(a).zip(name_of(b)).is_some_and(|(a, b)| a != b && a.kind == b.kind);
                if compares && a.column == b.column && self.is(a.value - b.value) && are_named() {
                    return true;
                }
                // A total less one of its parts is often just another part.
                candidates.extend(
                    (subtracts && (a.count == 1) == (b.count == 1)).then_some(a.value.abs() - b.value.abs()),
                );
                if scales && a.column != b.column {
                    candidates.extend([a.value / b.value, b.value / a.value, a.value * b.value]);
                }
            }
            for stated in stated.iter().filter(|_| subtracts) {
                candidates.push(a.value.abs() - stated);
                candidates.extend(figure.is_near(RESULTING).then_some(a.value.abs() + stated));
            }
        }
        // Among many candidates, only a figure with many digits is not there by chance.
        let rivals: BTreeSet<u64> = candidates
            .iter()
            .filter(|value| (value.abs() / number.value - 1.0).abs() < 0.25)
            .map(|value| (value.abs() / number.step).round() as u64)
            .collect();
        let chance = rivals.len() as f64 * number.step / (0.5 * number.value);
        matches!(number.unit, Unit::Money | Unit::Plain)
            && chance <= COINCIDENCE
            && candidates.iter().any(|value| self.is(*value))
    }
}
