//! Turns a tool's JSON into facts: which field names a record, which lists there are, and what each is a list of.

use serde_json::{Map, Value};

use crate::date::Date;
use crate::evidence::{Collection, Evidence, Field, Origin, is_capital_code};
use crate::labels::{Label, LabelKind, Role};
use crate::lex::{self, Form, has_digit};
use crate::measure::Measure;
use crate::words::{fingerprint, is_settled, name_parts, stem};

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
    const ENDINGS: [&str; 20] = [
        "name", "number", "sku", "customer", "client", "account", "company", "vendor", "supplier", "user",
        "owner", "invoice", "order", "product", "sample", "city", "ticker", "payee", "merchant", "host",
    ];
    is_id_key(key) || ENDINGS.iter().any(|ending| ends_with(key, ending))
}

/// A table's first column usually says what each row is about.
fn is_row_name(key: &str, name: &str) -> bool {
    name.starts_with(char::is_uppercase)
        && name.contains(char::is_lowercase)
        && name.split(' ').count() <= 3
        && !matches!(key, "status" | "state" | "type" | "message" | "result")
}

/// What the short text fields hold whose keys have one of these words.
fn moments(fields: &Map<String, Value>, words: &[&str]) -> impl Iterator<Item = Form> {
    let fields = fields.iter().filter(|(key, _)| words.iter().any(|word| key.contains(word)));
    fields.filter_map(|(_, value)| as_name(value)).flat_map(|text| {
        lex::tokens(text, &text.to_ascii_lowercase()).iter().map(|token| token.form).collect::<Vec<_>>()
    })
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
    walk.value(result, Place { scope, parent: "", key: "", depth: 0, may_be_cents: false });
    evidence.close_scope(scope, Vec::new());
}

#[derive(Clone, Copy)]
struct Place<'a> {
    scope: usize,
    parent: &'a str,
    key: &'a str,
    depth: usize,
    /// Beside a currency in lower case, as payment services write it, a whole amount is usually in cents.
    may_be_cents: bool,
}

impl Place<'_> {
    fn field(self) -> Field {
        let snake_case = self.key.contains(char::is_uppercase).then(|| name_parts(self.key).join("_"));
        let words = || snake_case.as_deref().unwrap_or(self.key).rsplit('_');
        let is_generic = |word: &&str| {
            matches!(*word, "amount" | "total" | "value" | "number" | "count" | "cents" | "cent" | "")
        };

        let column = fingerprint(self.parent).rotate_left(17) ^ fingerprint(self.key);
        Field {
            name: words().find(|word| !is_generic(word)).map_or(0, fingerprint),
            column: if is_id_key(self.key) { 0 } else { column },
            measure: words().next().filter(|word| *word != "min").and_then(Measure::named),
        }
    }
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

    fn number(&mut self, number: &serde_json::Number, place: Place) {
        let Some(value) = number.as_f64() else { return };
        if value.abs() >= 1e15 {
            self.evidence.read(&number.to_string(), place.scope, Origin::Result);
        }
        let field = place.field();
        self.evidence.add_value(value, place.scope, Origin::Result, field);
        if place.may_be_cents && !field.is_cents() && !number.is_f64() {
            self.evidence.add_number(value / 100.0, place.scope, Origin::Result, field.in_whole_units());
        }
        if let Some((date, minutes)) = Date::of_timestamp(value) {
            self.evidence.add_date(date, place.scope, Origin::Result);
            self.evidence.add_time(minutes, place.scope, Origin::Result);
        }
    }

    fn text(&mut self, text: &str, place: Place) {
        if let Some(value) = crate::embedded::records(text) {
            let key = if matches!(place.key, "text" | "content") { "" } else { place.key };
            return self.value(&value, Place { key, ..place });
        }
        self.evidence.read_field(text, place.scope, Origin::Result, place.field());
    }

    /// A price times its quantity, as a field of its own, so that an order's lines can be added up.
    fn line_total(&mut self, fields: &Map<String, Value>, place: Place) -> Option<()> {
        let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
        let quantity = number(fields.get("quantity").or_else(|| fields.get("qty"))?)?;
        let (key, price) = fields.iter().find(|(key, _)| key.contains("price") || key.contains("Price"))?;
        let field = Place { parent: "line total", key, ..place }.field();
        self.evidence.add_value(
            quantity * number(price)?,
            place.scope,
            Origin::Result,
            Field { name: 0, ..field },
        );
        Some(())
    }

    /// The minutes from a record's start to its end.
    fn duration(&mut self, fields: &Map<String, Value>, scope: usize) -> Option<()> {
        let minutes = |words: [&str; 2]| {
            moments(fields, &words).find_map(|form| {
                if let Form::Time(time) = form { Some(f64::from(time.minutes)) } else { None }
            })
        };
        let (start, end) = (minutes(["start", "departure"])?, minutes(["end", "arrival"])?);
        let field = Field { measure: Measure::named("minute"), ..Field::default() };
        self.evidence.add_number((end - start).rem_euclid(1440.0), scope, Origin::Result, field);
        Some(())
    }

    fn is_past_due(&self, fields: &Map<String, Value>) -> bool {
        self.evidence.today.is_some_and(|today| {
            moments(fields, &["due"]).any(
                |form| matches!(form, Form::Date(due) if !due.ambiguous && today.days_since(due) > Some(0)),
            )
        })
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
        if let Some((key, value)) = fields.iter().next().filter(|(key, _)| !is_naming_key(key))
            && let Some(name) = as_name(value).filter(|name| is_row_name(key, name))
        {
            labels.push(self.evidence.labels.add(self.kind(key, place), name, Role::Record));
        }
        for (key, value) in fields {
            if value.as_u64().is_some_and(|id| id >= 1000) && matches!(key.as_str(), "id" | "number") {
                labels.push(self.evidence.labels.add(
                    self.kind(key, place),
                    &value.to_string(),
                    Role::Record,
                ));
            }
            match as_name(value) {
                Some(name) if is_naming_key(key) && labels.len() < 2 * MOST_LABELS => {
                    labels.push(self.evidence.labels.add(self.kind(key, place), name, Role::Record));
                }
                Some(word) if traits.len() < 16 && !has_digit(word) => traits.push(stem(word)),
                None if traits.len() < 16 && value.as_bool() == Some(true) => {
                    traits.push(stem(key.strip_prefix("is_").unwrap_or(key)));
                }
                _ => {}
            }
        }
        if self.is_past_due(fields) && !is_settled(&traits) && !traits.contains(&stem("overdue")) {
            traits.push(stem("overdue"));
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
            let currency = fields.get("currency").and_then(Value::as_str);
            let may_be_cents =
                currency.map_or(place.may_be_cents, |code| code.starts_with(char::is_lowercase));
            for (key, value) in fields {
                self.evidence.read(key, scope, Origin::Result);
                self.value(value, Place { scope, parent: place.key, key, may_be_cents, ..place });
            }
            self.line_total(fields, Place { scope, ..place });
            self.duration(fields, scope);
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
            is_partial: !unnamed && !parts.is_empty(),
        });
    }
}
