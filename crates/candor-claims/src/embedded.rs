//! Records that a tool hands over as text: JSON, a printed Python value, or a table.

use serde_json::Value;

use crate::lex::has_digit;

pub fn records(text: &str) -> Option<Value> {
    if text.trim_start().starts_with(['{', '[']) {
        serde_json::from_str(text).or_else(|_| serde_json::from_str(&python_as_json(text))).ok()
    } else if text.contains('\n') {
        ['|', '\t', ','].into_iter().find_map(|separator| table(text, separator))
    } else {
        None
    }
}

/// Python frameworks pass `str(result)` to the model.
fn python_as_json(text: &str) -> String {
    let mut json = String::with_capacity(text.len());
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(_), '\\') => json.extend(
                chars
                    .next()
                    .into_iter()
                    .flat_map(|next| (next != '\'').then_some('\\').into_iter().chain([next])),
            ),
            (Some('\''), '"') => json.push_str("\\\""),
            (_, '\'' | '"') if quote.is_none_or(|open| open == c) => {
                quote = quote.xor(Some(c));
                json.push('"');
            }
            (None, 'N') if chars.as_str().starts_with("one") => {
                chars.nth(2);
                json.push_str("null");
            }
            (None, _) => json.push(c.to_ascii_lowercase()),
            _ => json.push(c),
        }
    }
    json
}

/// A header and rows of as many cells.
fn table(text: &str, separator: char) -> Option<Value> {
    let is_rule = |line: &str| line.chars().all(|c| "|-:+ ".contains(c));
    let mut rows = text
        .lines()
        .filter(|line| !is_rule(line))
        .map(|line| line.trim_matches(['|', ' ']).split(separator).map(str::trim).collect::<Vec<_>>());
    let header = rows.next()?;
    let is_title = |cell: &&str| {
        cell.len() < 40
            && !cell.split(' ').any(|word| word.starts_with(|c: char| !c.is_alphabetic()) && has_digit(word))
    };
    let is_prose = separator == ',' && (text.contains(", ") || text.contains('"'));
    if header.len() < 2 || is_prose || !header.iter().all(is_title) {
        return None;
    }
    let record = |row: Vec<&str>| {
        let fields: serde_json::Map<_, _> = header
            .iter()
            .zip(&row)
            .map(|(key, cell)| (key.to_lowercase().replace(' ', "_"), Value::from(*cell)))
            .collect();
        (row.len() == header.len() && fields.len() == row.len()).then_some(Value::Object(fields))
    };
    rows.map(record).collect::<Option<Vec<_>>>().filter(|rows| !rows.is_empty()).map(Value::Array)
}
