//! Figures that follow from others. With enough operands any number can be reached, so each operation needs a word
//! that announces it, and takes its operands only from where a reader would look for them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::evidence::{MOST_CANDIDATES, Origin};
use crate::facts::Facts;
use crate::figure::Figure;
use crate::labels::{Binding, Label, Role};
use crate::number::Unit;
use crate::words::*;

const LONGEST_SUM: usize = 100;
const NEAREST: usize = 4;

/// Gives a source to each unsupported figure that follows from supported ones.
pub fn support(figures: &mut [Figure], facts: &Facts) {
    let totals = OnceCell::new();
    // Twice, since an operand may itself be derived further on.
    for index in (0..figures.len()).chain(0..figures.len()) {
        let Some((before, [figure, after @ ..])) = figures.split_at_mut_checked(index) else { continue };
        if figure.source.is_some() || figure.failed_subject(facts).is_some() {
            continue;
        }
        let subject =
            figure.binding.only(|bound| facts.evidence.labels.role(bound.kind) != Some(Role::Record));
        let work = Work { figure, before, after, subject, facts };
        if work.is_nothing_owed()
            || work.is_written_sum()
            || work.is_arithmetic()
            || work.follows_from_values()
            || work.is_total(totals.get_or_init(|| Totals::of(facts)))
        {
            figure.source = Some(figure.binding.labels());
        }
    }
}

/// The sum of one field over a list, or over its members with one trait or without it.
struct Total {
    value: f64,
    /// `None` for the sum over every result of a tool.
    scope: Option<usize>,
    filter: Filter,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Filter {
    All,
    With(u64),
    Unsettled,
}

struct Totals {
    all: Vec<Total>,
    by_value: BTreeSet<(u64, usize)>,
}

impl Totals {
    fn of(facts: &Facts) -> Self {
        let evidence = &facts.evidence;
        let sums = |scopes: &mut dyn Iterator<Item = usize>| {
            let mut sums = BTreeMap::new();
            for scope in scopes {
                for fact in evidence.facts_in(scope).filter(|fact| fact.column != 0) {
                    let traits = &evidence.scope(fact.scope).traits;
                    let unsettled = (!crate::absence::is_settled(traits)).then_some(Filter::Unsettled);
                    for filter in
                        traits.iter().map(|word| Filter::With(*word)).chain(unsettled).chain([Filter::All])
                    {
                        *sums.entry((fact.column, filter)).or_insert(0.0) += fact.value;
                    }
                }
            }
            sums
        };
        let mut all = Vec::new();
        let mut add = |scope, sums: BTreeMap<(u64, Filter), f64>| {
            all.extend(sums.into_iter().map(|((_, filter), value)| Total { value, scope, filter }));
        };
        for list in evidence.collections.iter().filter(|list| list.items.len() > 1) {
            add(Some(list.scope), sums(&mut list.items.iter().copied()));
        }
        // Only the last call for each subject counts, since a lookup may have been repeated.
        let mut by_tool = BTreeMap::<u64, Vec<usize>>::new();
        evidence.results.iter().for_each(|(scope, tool)| by_tool.entry(*tool).or_default().push(*scope));
        for scopes in by_tool.values().filter(|scopes| scopes.len() > 1) {
            let mut seen = HashSet::new();
            let is_latest = |scope: &usize| {
                let labels = &evidence.scope(*scope).labels;
                labels.is_empty() || seen.insert(labels)
            };
            add(None, sums(&mut scopes.iter().rev().copied().filter(is_latest)));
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
}

struct Work<'a> {
    figure: &'a Figure<'a>,
    before: &'a [Figure<'a>],
    after: &'a [Figure<'a>],
    /// The figure's binding, less the records: a total may stand beside one of the records that it adds up.
    subject: Binding,
    facts: &'a Facts,
}

impl Work<'_> {
    fn is(&self, value: f64) -> bool {
        self.figure.number.prints(value)
    }

    fn is_nothing_owed(&self) -> bool {
        let is_answered =
            self.subject.labels().iter().any(|label| self.facts.evidence.answered.contains(label));
        self.figure.number.value == 0.0
            && is_answered
            && crate::absence::has_debt(&self.subject, self.facts) == Some(false)
    }

    fn says(&self, class: Class) -> bool {
        self.figure.sentence.has(class)
    }

    fn is_operand(&self, other: &Figure) -> bool {
        let (unit, wanted) = (other.number.unit, self.figure.number.unit);
        let is_table = other.sentence.setting.column.is_some();
        other.source.is_some()
            && (unit == wanted || self.figure.number.is_share() || (is_table && unit == Unit::Plain))
    }

    fn is_about_subject(&self, other: &Figure) -> bool {
        let is_overall = self.figure.is_near(EVERY)
            || self
                .figure
                .sentence
                .tokens
                .iter()
                .any(|token| matches!(token.word, "overall" | "grand" | "combined" | "altogether"));
        let subject = self.subject.only(|bound| !(bound.inherited && is_overall));
        other.source.as_ref().is_some_and(|labels| subject.admits(labels))
    }

    /// A sum of a whole run of figures: a list, a column, a sentence, or all since the last total. Never a part of one.
    fn is_written_sum(&self) -> bool {
        let setting = &self.figure.sentence.setting;
        let is_total = |figure: &Figure| {
            figure.is_near(TOTAL)
                && figure
                    .sentence
                    .tokens
                    .iter()
                    .any(|token| token.word.contains("total") || token.word == "=")
        };
        let sums = |run: &mut dyn Iterator<Item = &Figure>, keep: &dyn Fn(&Figure) -> bool| {
            let run: Vec<&Figure> = run
                .take(LONGEST_SUM)
                .filter(|other| self.is_operand(other) && self.is_about_subject(other) && keep(other))
                .collect();
            let mut sum = 0.0;
            run.iter().enumerate().any(|(index, part)| {
                sum += part.number.value;
                let ends = run.get(index + 1).is_none_or(|next| {
                    let leaves_sentence = part.place.0 == self.figure.place.0 && next.place.0 != part.place.0;
                    is_total(next) != is_total(part)
                        || next.sentence.setting.block != part.sentence.setting.block
                        || leaves_sentence
                        || next.sentence.before(next.at(), 1) == "="
                });
                ends && index > 0 && self.is(sum)
            })
        };
        let in_column = |other: &Figure| other.sentence.setting.column == setting.column;
        let in_line = |other: &Figure| other.sentence.setting.line == setting.line;
        // Of "2 × $5 = $10", only the $10 goes into the total.
        let is_last = |other: &Figure| {
            (other.at() + 1..other.sentence.tokens.len()).all(|at| other.sentence.number(at).is_none())
        };
        let selections: [&dyn Fn(&Figure) -> bool; 6] =
            [&|_| true, &is_last, &in_column, &in_line, &is_total, &|other| !is_total(other)];
        self.says(TOTAL)
            && selections
                .iter()
                .any(|keep| sums(&mut self.before.iter().rev(), keep) || sums(&mut self.after.iter(), keep))
    }

    /// A difference, multiple or share of the figures nearest to this one.
    fn is_arithmetic(&self) -> bool {
        let (figure, sentence) = (self.figure, self.figure.sentence);
        let usable = |other: &&Figure| self.is_operand(other);
        let earlier = self.before.iter().rev().take(LONGEST_SUM).filter(usable).take(NEAREST);
        let later = self
            .after
            .iter()
            .take(NEAREST)
            .filter(usable)
            .filter(|other| other.sentence.setting.block == sentence.setting.block);
        let near: Vec<&Figure> = earlier.chain(later).collect();
        let pairs = || {
            near.iter().enumerate().flat_map(|(index, a)| near.iter().skip(index + 1).map(move |b| (*a, *b)))
        };
        let values = || {
            pairs()
                .filter(|(a, b)| self.is_about_subject(a) || self.is_about_subject(b))
                .map(|(a, b)| (a.number.beside(b.number.value), b.number.beside(a.number.value)))
        };
        if figure.number.is_share() {
            let is_share = |(a, b): (f64, f64)| {
                [a / b, b / a, (a - b) / a, (a - b) / b]
                    .into_iter()
                    .any(|share| self.is(100.0 * share) && share < 10.0)
            };
            let is_gap = self.says(DIFFERENCE) && values().any(|(a, b)| self.is(a - b));
            return is_gap || (self.facts.values.is_empty() && values().any(is_share));
        }
        // One of two parts that make up a stated whole, as when a payment is split.
        let is_neighbour = |other: &Figure| other.sentence.setting.line.abs_diff(sentence.setting.line) == 1;
        let is_remainder = |whole: &Figure, part: &Figure| {
            whole.is_near(TOTAL)
                && is_neighbour(part)
                && whole.number.value > part.number.value
                && self.is(whole.number.value - part.number.value)
        };
        let is_difference = self.says(DIFFERENCE)
            && (values().any(|(a, b)| self.is(a - b)) || self.is_left_of_named_record(&near));
        let counts = || {
            let stated = self
                .before
                .iter()
                .rev()
                .take(2 * NEAREST)
                .chain(self.after.iter().take(1))
                .filter_map(|other| other.number.count());
            let in_sentence = (0..sentence.tokens.len()).filter_map(|at| {
                sentence.count(at).or((matches!(sentence.word(at), "both" | "twice" | "double")).then_some(2))
            });
            in_sentence.chain(stated).filter(|count| (2..=100).contains(count)).map(|count| count as f64)
        };
        let is_multiple = |other: &&Figure| {
            let value = other.number.value;
            let scales = self.says(TOTAL | MULTIPLE) && counts().any(|count| self.is(value * count));
            self.is_about_subject(other)
                && (scales || (self.says(MULTIPLE | AVERAGE) && counts().any(|count| self.is(value / count))))
        };
        let rates = (0..sentence.tokens.len())
            .filter_map(|at| sentence.number(at))
            .filter(|rate| rate.unit == Unit::Percent);
        let is_rated = |rate: f64| {
            near.iter().any(|other| {
                [rate, 1.0 + rate, 1.0 - rate].into_iter().any(|factor| self.is(other.number.value * factor))
            })
        };
        is_difference
            || pairs().any(|(a, b)| is_remainder(a, b) || is_remainder(b, a))
            || near.iter().any(is_multiple)
            || rates.map(|rate| rate.value / 100.0).any(is_rated)
    }

    /// "After using your voucher you have $201 left": the voucher's value is in the evidence alone.
    fn is_left_of_named_record(&self, near: &[&Figure]) -> bool {
        let evidence = &self.facts.evidence;
        let words: Vec<u64> =
            self.figure.sentence.tokens.iter().map(|token| fingerprint(token.word)).collect();
        let named = self.figure.binding.labels();
        near.iter().take(2).any(|other| {
            let whole = other.number.value + self.figure.number.value;
            evidence.between(whole - 0.005, whole + 0.005).take(64).any(|fact| {
                let scope = evidence.scope(fact.scope);
                let is_named = scope.traits.iter().any(|word| words.contains(word))
                    || scope.labels.last().is_some_and(|label| named.contains(label));
                fact.origin == Origin::Result && is_named && self.subject.admits(&scope.labels)
            })
        })
    }

    /// The sum of a list in a result, whether or not the answer shows its parts.
    fn is_total(&self, totals: &Totals) -> bool {
        let (figure, evidence) = (self.figure, &self.facts.evidence);
        let words: Vec<u64> = figure.sentence.tokens.iter().map(|token| fingerprint(token.word)).collect();
        let subjects = self.subject.named().find(|bound| !bound.inherited || !figure.is_near(EVERY | TOTAL));
        let owner = crate::count::owner(figure.sentence, figure.at(), self.facts);
        let subjects = subjects.or(owner.named().find(|bound| !bound.inherited));
        let applies = |total: &Total| match total.filter {
            Filter::With(word) => words.contains(&word),
            Filter::All | Filter::Unsettled => {
                self.says(TOTAL) || subjects.is_some() || figure.sentence.setting.column.is_some()
            }
        };
        let is_about_it = |total: &Total| match total.scope {
            Some(scope) => {
                let labels = &evidence.scope(scope).labels;
                self.subject.admits(labels) && (!labels.is_empty() || subjects.is_none())
            }
            None => subjects.is_none_or(|bound| bound.labels.len() > 1),
        };
        let is_listed = figure
            .number
            .readings()
            .flat_map(|range| totals.between(range))
            .any(|total| applies(total) && is_about_it(total));
        is_listed || (self.says(TOTAL) && self.is_total_of_named())
    }

    /// The sum over the subjects or records that are named, wherever in the results they are.
    fn is_total_of_named(&self) -> bool {
        let evidence = &self.facts.evidence;
        self.figure.binding.named().any(|bound| {
            let is_named = |labels: &[Label]| labels.iter().any(|label| bound.labels.contains(label));
            let mut sums = BTreeMap::new();
            for fact in evidence.facts.iter().take(MOST_CANDIDATES).filter(|fact| fact.column != 0) {
                let scope = evidence.scope(fact.scope);
                if is_named(&scope.labels) {
                    let (all, unsettled) = sums.entry(fact.column).or_insert((0.0, 0.0));
                    *all += fact.value;
                    *unsettled += if crate::absence::is_settled(&scope.traits) { 0.0 } else { fact.value };
                }
            }
            sums.values().any(|(all, unsettled)| self.is(*all) || self.is(*unsettled))
        })
    }

    /// A distance from a limit or from a like value, a mean, or a ratio's complement, among declared values.
    fn follows_from_values(&self) -> bool {
        let (figure, facts) = (self.figure, self.facts);
        let named = facts.values.iter().filter(|(labels, _)| figure.binding.admits(labels));
        let named: Vec<&(Vec<Label>, f64)> = named.take(64).collect();
        let is_gap =
            |a: f64, b: f64| self.is(a - b) || (figure.number.unit == Unit::Percent && self.is((a - b) / b));
        let differ_in_one = |a: &[Label], b: &[Label]| {
            a.len() == b.len() && a.iter().zip(b).filter(|(a, b)| a != b).count() == 1
        };
        let mentioned = figure.sentence.topic();
        // Where two of a kind are named, the gap is between those; otherwise along the first label, as between runs.
        let is_peer = |a: &[Label], b: &[Label]| {
            differ_in_one(a, b)
                && (a.first() != b.first()
                    || b.iter().all(|label| a.contains(label) || mentioned.labels().contains(label)))
        };
        let is_to_limit = figure.is_near(LIMIT);
        let is_change = figure.is_near(DIFFERENCE)
            || figure.sentence.tokens.iter().any(|token| {
                matches!(token.word, "varies" | "varied" | "differ" | "differs" | "range" | "down" | "up")
            });
        let follows = |(labels, value): &&(Vec<Label>, f64)| {
            let to_limit =
                self.says(LIMIT) && facts.limit_for(labels).is_some_and(|limit| is_gap(*value, limit.value));
            let peers =
                || facts.values.iter().take(MOST_CANDIDATES).filter(|(other, _)| is_peer(labels, other));
            let series = || {
                peers()
                    .filter(|(other, _)| other.first() != labels.first())
                    .map(|(_, value)| *value)
                    .chain([*value])
            };
            (is_change && (to_limit || (!is_to_limit && peers().any(|(_, other)| is_gap(*value, *other)))))
                || (self.says(AVERAGE) && self.is(series().sum::<f64>() / series().count() as f64))
                || (self.says(COMPLEMENT)
                    && figure.number.is_share()
                    && *value <= 1.0
                    && self.is(1.0 - value))
        };
        named.iter().any(follows)
    }
}
