//! One result counts once, however many files hold it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;

use super::group::{Group, folder, label};
use crate::evidence::{Accuracy, Filter, Format, Results, Skipped};
use crate::metric::{Measure, VariantType};
use crate::read::by_products::is_log;
use crate::read::formats::{self, Content};
use crate::read::names::natural_key;
use crate::text;

/// With fewer missed, false and unassessed calls than this, separate runs may get the very same counts.
const FEWEST_TO_TELL: u64 = 100;

/// A table shows its format within this many bytes.
const START_BYTES: u64 = 16 << 10;

/// A run, and the others that hold its result under names of their own.
pub(super) struct Original {
    pub group: Group,
    pub copies: Vec<Group>,
}

/// A result's totals, which are the same however it was saved.
type Totals = BTreeMap<(VariantType, Option<Filter>), [Option<u64>; 4]>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Totals(Totals),
    Bytes(String),
}

fn totals(results: &Results) -> Totals {
    let figures = |accuracy: &Accuracy| {
        let bits = |measure| accuracy.value(measure).map(f64::to_bits);
        [accuracy.truth_total, accuracy.query_total, bits(Measure::Precision), bits(Measure::Recall)]
    };
    let rows = results.rows.iter().filter(|row| row.stratum.is_none());
    rows.map(|row| ((row.variant_type, row.filter), figures(&row.accuracy))).collect()
}

fn is_beyond_chance(results: &Results) -> bool {
    let varying = |accuracy: &Accuracy| {
        let wrong = match (accuracy.counts, accuracy.truth_total.zip(accuracy.recall)) {
            (Some(counts), _) => counts.fp + counts.fn_,
            (None, Some((truth, recall))) => (truth as f64 * (1.0 - recall.get())).round() as u64,
            (None, None) => 0,
        };
        wrong + accuracy.unassessed.unwrap_or_default()
    };
    [Filter::Pass, Filter::All].into_iter().any(|filter| {
        let rows = results.rows_for(filter).filter(|row| row.stratum.is_none());
        rows.map(|row| varying(&row.accuracy)).sum::<u64>() >= FEWEST_TO_TELL
    })
}

/// The same for any file that holds this result. Where chance could give the same totals, the text must agree.
pub(in crate::read) fn fingerprint(path: &Path, max_bytes: u64) -> Option<String> {
    let prefix = path.to_str()?.strip_suffix("extended.csv");
    let has_summary = prefix.is_some_and(|prefix| Path::new(&format!("{prefix}summary.csv")).exists());
    if has_summary || !path.is_file() {
        return None;
    }
    if !is_log(path) && !formats::is_recognised(&text::decode(&text::read_start(path, START_BYTES).ok()?)) {
        return None;
    }
    let bytes = text::read_limited(path, max_bytes).ok()?;
    let content = text::decode(&bytes);
    let (_, Content::Results(results)) = formats::parse(&content).ok()? else { return None };
    let plain = match is_beyond_chance(&results) {
        true => format!("{:?}", totals(&results)),
        false => content.split_whitespace().collect::<Vec<_>>().join(" "),
    };
    Some(text::sha256(plain.as_bytes()))
}

/// The groups that share a key, with the one to keep first. A group without a key is alone.
fn sets<K: Ord>(mut groups: Vec<Group>, key: impl Fn(&Group) -> Option<K>) -> Vec<Vec<Group>> {
    groups.sort_by_cached_key(|group| {
        let (file, rows) = (&group.first.file, group.main_table().map(|(_, results)| results.rows.len()));
        let name = natural_key(&file.path.to_string_lossy());
        (is_staged(group), is_printed(group), Reverse((group.rest.len(), rows)), file.argument, name)
    });
    let (mut alone, mut alike) = (Vec::new(), BTreeMap::<K, Vec<Group>>::new());
    for group in groups {
        match key(&group) {
            Some(key) => alike.entry(key).or_default().push(group),
            None => alone.push(vec![group]),
        }
    }
    alone.into_iter().chain(alike.into_values()).collect()
}

fn is_printed(group: &Group) -> bool {
    group.first.format == Format::HappyPrinted
}

fn folders(group: &Group) -> Vec<String> {
    let below = group.first.file.below.as_deref().and_then(Path::parent);
    below.into_iter().flatten().map(|name| name.to_string_lossy().to_lowercase()).collect()
}

/// Whether it lies where a workflow keeps or gathers the files that it also publishes.
fn is_staged(group: &Group) -> bool {
    folders(group).iter().any(|name| name == "work" || name.starts_with("multiqc"))
}

/// Nextflow runs each task in `work/`, two hexadecimal digits, and thirty more.
fn is_in_task_folder(group: &Group) -> bool {
    let is_hash = |name: &String| name.len() == 30 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_staged(group) && folders(group).iter().any(is_hash)
}

/// Whether `other`, which has the same totals, is plainly the same run and claims to be no other.
fn repeats(kept: &Group, other: &Group) -> bool {
    let is_other_table = || {
        other.files().all(|parsed| kept.get(parsed.format).is_none())
            && folder(&kept.first.file.path) == folder(&other.first.file.path)
            && kept.main_table().is_some_and(|(_, results)| is_beyond_chance(results))
    };
    is_printed(other) && !is_printed(kept)
        || is_staged(other) && !is_staged(kept)
        || is_in_task_folder(other)
        || is_other_table()
}

/// Folds into each run the files that merely repeat it: printed, saved again, or published twice.
pub(super) fn fold_repeats(groups: Vec<Group>, skipped: &mut Vec<Skipped>) -> Vec<Group> {
    let mut runs = Vec::new();
    for set in sets(groups, |group| group.main_table().map(|(_, results)| totals(results))) {
        let mut set = set.into_iter();
        let Some(mut kept) = set.next() else { continue };
        let mut labels = BTreeSet::from([label(&kept.first.file.path)]);
        for other in set {
            if !repeats(&kept, &other) && labels.insert(label(&other.first.file.path)) {
                runs.push(other);
                continue;
            }
            // Where chance could make two runs alike, this one's date and strata may not be the kept one's.
            let is_surely_kept = kept.main_table().is_some_and(|(_, results)| is_beyond_chance(results));
            for parsed in other.into_files() {
                if is_surely_kept
                    && parsed.format != Format::HappyPrinted
                    && kept.get(parsed.format).is_none()
                {
                    kept.rest.push(parsed);
                } else {
                    skipped.push(parsed.skipped(format!("repeats {}", kept.first.file.path.display())));
                }
            }
        }
        runs.push(kept);
    }
    runs
}

fn date(group: &Group) -> Option<Timestamp> {
    group.files().find_map(|parsed| match parsed.content {
        Content::RunInfo(_, date) => Some(date),
        Content::Results(_) => None,
    })
}

fn likeness(group: &Group) -> Option<Likeness> {
    let (table, results) = group.main_table()?;
    Some(if is_beyond_chance(results) {
        Likeness::Totals(totals(results))
    } else {
        Likeness::Bytes(table.sha256.clone())
    })
}

/// Sets apart the copies that pose as separate runs. A small panel's runs may be alike to the byte,
/// so those are separate if hap.py recorded another time for each.
pub(super) fn originals(groups: Vec<Group>) -> Vec<Original> {
    let mut originals = Vec::new();
    for set in sets(groups, likeness) {
        let mut dates = BTreeSet::new();
        let mut set = set.into_iter().map(|group| {
            let is_own_run = date(&group).is_some_and(|date| dates.insert(date))
                && matches!(likeness(&group), Some(Likeness::Bytes(_)));
            (group, is_own_run)
        });
        let Some((group, _)) = set.next() else { continue };
        let mut first = Original { group, copies: Vec::new() };
        for (group, is_own_run) in set {
            if is_own_run {
                originals.push(Original { group, copies: Vec::new() });
            } else {
                first.copies.push(group);
            }
        }
        originals.push(first);
    }
    originals
}
