//! Turns a tool's JSON into facts: which field names a record, which lists there are, and what each is a list of.

use serde_json::{Map, Value};

use crate::calendar::Date;
use crate::evidence::{Collection, Evidence, Origin, is_capital_code};
use crate::labels::{Label, LabelKind, Role};
use crate::lex::has_digit;
use crate::words::{fingerprint, name_parts};

/// The depth at which `serde_json` refuses to parse.
const DEEPEST: usize = 128;
const MOST_LABELS: usize = 12;

fn ends_with(key: &str, ending: &str) -> bool {
    key.get(key.len().saturating_sub(ending.len())..).is_some_and(|tail| tail.eq_ignore_ascii_case(ending))
}

fn is_id_key(key: &str) -> bool {
    key.eq_ignore_ascii_case("id") || ends_with(key, "_id") || key.ends_with("Id") || key.ends_with("ID")
}

fn is_naming_key(key: &str) -> bool {
    const ENDINGS: [&str; 17] = [
        "name", "number", "sku", "customer", "client", "account", "company", "vendor", "supplier", "user",
        "owner", "invoice", "order", "product", "sample", "city", "ticker",
    ];
    is_id_key(key) || ENDINGS.iter().any(|ending| ends_with(key, ending))
}

fn as_name(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|name| (2..=60).contains(&name.len()))
}

/// What a call was about: the declared subject, or else its only text argument, or else those that name something.
pub fn subjects(evidence: &mut Evidence, declared: Option<&str>, arguments: &Value) -> Vec<Label> {
    let fields = || arguments.as_object().into_iter().flatten();
    let mut add = |key: &str, name: &str| evidence.labels.add(LabelKind::named(key), name, Role::Subject);
    if let Some(subject) = declared.map(str::trim) {
        let is_subject = |value| as_name(value).is_some_and(|name| name.eq_ignore_ascii_case(subject));
        let key = fields().find(|(_, value)| is_subject(value)).map_or("subject", |(key, _)| key);
        return vec![add(key, subject)];
    }
    let texts: Vec<(&String, &str)> =
        fields().filter_map(|(key, value)| Some((key, as_name(value)?))).collect();
    let is_lone_name = |name: &str| {
        texts.len() == 1 && name.starts_with(char::is_alphabetic) && name.split(' ').count() <= 4
    };
    let named = texts.iter().filter(|(key, name)| is_naming_key(key) || is_lone_name(name));
    let mut labels: Vec<Label> = named.take(4).map(|(key, name)| add(key, name)).collect();
    for (key, value) in fields().filter(|(key, value)| value.is_u64() && is_naming_key(key)).take(4) {
        labels.push(add(key, &value.to_string()));
    }
    labels
}

pub fn add_arguments(evidence: &mut Evidence, arguments: &Value, scope: usize, origin: Origin) {
    let mut pending = vec![arguments];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => evidence.read(text, scope, origin),
            Value::Number(number) => evidence.read(&number.to_string(), scope, origin),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            Value::Null | Value::Bool(_) => {}
        }
    }
}

pub fn add_result(
    evidence: &mut Evidence,
    tool: &str,
    subjects: Vec<Label>,
    arguments: &Value,
    result: &Value,
) {
    evidence.answered.extend(&subjects);
    let asked = evidence.add_scope(subjects.clone());
    add_arguments(evidence, arguments, asked, Origin::Result);
    let scope = evidence.add_scope(subjects);
    evidence.results.push((scope, fingerprint(tool)));
    let mut walk = Walk { evidence, tool };
    walk.value(result, Place { scope, parent: "", key: "", depth: 0 });
    evidence.close_scope(scope, Vec::new());
}

#[derive(Clone, Copy)]
struct Place<'a> {
    scope: usize,
    parent: &'a str,
    key: &'a str,
    depth: usize,
}

struct Walk<'a> {
    evidence: &'a mut Evidence,
    tool: &'a str,
}

impl Walk<'_> {
    fn value(&mut self, value: &Value, place: Place) {
        let inner = Place { depth: place.depth + 1, ..place };
        match value {
            _ if place.depth > DEEPEST => {}
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => self.number(number, place),
            Value::String(text) => self.text(text, inner),
            Value::Object(fields) => {
                self.record(fields, inner, None);
            }
            Value::Array(items) => {
                let items = items.iter().map(|item| self.item(item, inner, None)).collect();
                self.collection(items, place);
            }
        }
    }

    fn field_and_column(&self, place: Place) -> (u64, u64) {
        let is_generic =
            |word: &&str| matches!(*word, "amount" | "total" | "value" | "number" | "count" | "cents" | "");
        let field = place.key.rsplit('_').find(|word| !is_generic(word)).map_or(0, fingerprint);
        let column = fingerprint(place.parent).rotate_left(17) ^ fingerprint(place.key);
        (field, if is_id_key(place.key) { 0 } else { column })
    }

    fn number(&mut self, number: &serde_json::Number, place: Place) {
        let Some(value) = number.as_f64() else { return };
        let (field, column) = self.field_and_column(place);
        if value.abs() >= 1e15 {
            self.evidence.read(&number.to_string(), place.scope, Origin::Result);
        }
        self.evidence.add_number(value, place.scope, Origin::Result, field, column);
        if ends_with(place.key, "cents") || ends_with(place.key, "minor") {
            self.evidence.add_number(value / 100.0, place.scope, Origin::Result, field, !column);
        }
        if let Some(date) = Date::of_timestamp(value) {
            self.evidence.add_date(date, place.scope, Origin::Result);
        }
    }

    fn text(&mut self, text: &str, place: Place) {
        // MCP servers and most frameworks hand JSON over as text.
        if text.trim_start().starts_with(['{', '['])
            && let Ok(value) = serde_json::from_str::<Value>(text)
        {
            let key = if matches!(place.key, "text" | "content") { "" } else { place.key };
            return self.value(&value, Place { key, ..place });
        }
        let (field, column) = self.field_and_column(place);
        self.evidence.read_field(text, place.scope, Origin::Result, field, column);
    }

    /// Adds one member of a list, or of a map by name, and returns its scope.
    fn item(&mut self, item: &Value, place: Place, label: Option<Label>) -> usize {
        if let Value::Object(fields) = item
            && place.depth <= DEEPEST
        {
            return self.record(fields, Place { depth: place.depth + 1, ..place }, label);
        }
        let labels = self.evidence.scope(place.scope).labels.iter().copied().take(MOST_LABELS).chain(label);
        let scope = self.evidence.add_scope(labels.collect());
        self.value(item, Place { scope, ..place });
        self.evidence.close_scope(scope, Vec::new());
        scope
    }

    fn record(&mut self, fields: &Map<String, Value>, place: Place, label: Option<Label>) -> usize {
        let mut labels = self.evidence.scope(place.scope).labels.clone();
        labels.truncate(MOST_LABELS);
        labels.extend(label);
        let mut traits = Vec::new();
        for (key, value) in fields {
            match as_name(value) {
                Some(name) if is_naming_key(key) && labels.len() < 2 * MOST_LABELS => {
                    labels.push(self.evidence.labels.add(self.kind(key, place), name, Role::Record));
                }
                Some(word) if traits.len() < 16 && !has_digit(word) => traits.push(fingerprint(word)),
                None if traits.len() < 16 && value.as_bool() == Some(true) => {
                    traits.push(fingerprint(key.strip_prefix("is_").unwrap_or(key)));
                }
                _ => {}
            }
        }
        let scope = self.evidence.add_scope(labels);
        // In {"ACME": …, "Globex": …} the keys are names, and the object is a list.
        let is_name = |(key, value): (&String, &Value)| {
            is_capital_code(key)
                || (has_digit(key) && value.is_object())
                || (key.starts_with(char::is_uppercase)
                    && (value.is_object() || value.is_array() || value.is_number()))
        };
        if fields.len() > 1 && fields.iter().all(is_name) {
            let kind = self.kind("id", place);
            let add = |(key, value): (&String, &Value)| {
                let label = self.evidence.labels.add(kind, key, Role::Record);
                self.evidence.read(key, scope, Origin::Result);
                self.item(value, Place { scope, ..place }, Some(label))
            };
            let items = fields.iter().map(add).collect();
            self.collection(items, Place { scope, ..place });
        } else {
            for (key, value) in fields {
                self.evidence.read(key, scope, Origin::Result);
                self.value(value, Place { scope, parent: place.key, key, depth: place.depth });
            }
        }
        self.evidence.close_scope(scope, traits);
        scope
    }

    /// A bare "id" or "name" means something different in each list.
    fn kind(&self, key: &str, place: Place) -> LabelKind {
        if matches!(key, "id" | "name" | "number") {
            LabelKind::named(&format!("{} {key}", if place.key.is_empty() { self.tool } else { place.key }))
        } else {
            LabelKind::named(key)
        }
    }

    fn collection(&mut self, items: Vec<usize>, place: Place) {
        let unnamed = matches!(place.key, "" | "data" | "items" | "results" | "result" | "records" | "rows");
        let mut parts = name_parts(if unnamed { self.tool } else { place.key });
        parts.truncate(parts.iter().position(|part| part == "by" || part == "for").unwrap_or(parts.len()));
        if let Some(noun) = parts.pop() {
            self.evidence.collections_by_noun.entry(noun).or_default().push(self.evidence.collections.len());
        }
        self.evidence.collections.push(Collection {
            scope: place.scope,
            items,
            tool: fingerprint(self.tool),
        });
    }
}
