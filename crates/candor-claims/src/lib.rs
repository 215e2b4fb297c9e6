//! Internal to Candor: the claim check. No stable API.
//!
//! [`Facts`] holds the evidence and [`check`] lists what an answer says beyond it. It needs no model, clock or I/O.
//!
//! ```
//! use candor_claims::{Facts, check};
//! use serde_json::json;
//!
//! let mut facts = Facts::new();
//! let invoices = json!([{"id": "INV-1001", "amount": 1200}, {"id": "INV-1002", "amount": 40}]);
//! facts.result("get_invoices", Some("ACME"), &json!({"customer": "ACME"}), &invoices);
//! assert!(check("ACME has two invoices totalling $1,240.", &facts).is_empty());
//! assert_eq!(check("ACME owes $1,420.", &facts)[0].text, "$1,420");
//! ```

mod absence;
mod calendar;
mod citation;
mod compare;
mod count;
mod date;
mod declared;
mod derive;
mod embedded;
mod evidence;
mod exact;
mod exempt;
mod facts;
mod figure;
mod finding;
mod judge;
mod labels;
mod layout;
mod lex;
mod measure;
mod number;
mod records;
mod sentence;
mod state;
mod text;
mod things;
mod token;
mod words;

use std::collections::HashSet;

pub use citation::check_quote;
pub use facts::Facts;
pub use finding::{Kind, Unsupported};

/// The claims in `text` that `facts` do not support, each once, in the order written.
pub fn check(text: &str, facts: &Facts) -> Vec<Unsupported> {
    review(text, facts).unsupported
}

struct Review {
    unsupported: Vec<Unsupported>,
    /// The values that the text worked out correctly, with what they are about.
    derived: Vec<(Vec<labels::Label>, f64)>,
}

fn review(text: &str, facts: &Facts) -> Review {
    let mut code = exempt::Code::default();
    let lower = text.to_ascii_lowercase();
    let mut layout = layout::Layout::default();
    let mut sentences = Vec::new();
    let mut found = Vec::new();
    let mut citations = HashSet::new();
    for (line, lower) in text.lines().zip(lower.lines()) {
        let mut tokens = layout::classified(line, lower);
        code.remove(lower, &mut tokens);
        let pmids = citation::cited(&tokens);
        found.extend(
            citation::check_line(line, &pmids, facts).into_iter().map(|claim| ((sentences.len(), 0), claim)),
        );
        citations.extend(pmids.into_iter().map(|(_, pmid)| pmid));
        sentences.extend(layout.read(line, &tokens, facts));
    }
    let mut figures = Vec::new();
    let mut moments = exact::Moments::default();
    for (index, sentence) in sentences.iter().enumerate() {
        let mut notes = finding::Notes::default();
        compare::check(sentence, facts, &mut notes);
        count::check(sentence, facts, &mut notes);
        absence::check(sentence, facts, &mut notes);
        state::check(sentence, facts, &mut notes);
        for (at, token) in sentence.tokens.iter().enumerate() {
            let is_citation = citations.contains(token.word) || token.word.starts_with("pmid");
            if is_citation || notes.settled.contains(&at) {
                continue;
            }
            notes.found.extend(exact::check(sentence, at, facts, &mut moments).map(|claim| (at, claim)));
            figures.extend(figure::read(sentence, (index, at), facts).filter(|figure| {
                figure.source.is_some()
                    || !(moments.span(figure, facts) || count::is_size_of_something(figure, facts))
            }));
        }
        found.extend(notes.found.into_iter().map(|(at, claim)| ((index, at), claim)));
    }
    let derived = derive::support(&mut figures, &sentences, facts);
    found.extend(
        figures
            .iter()
            .filter(|figure| figure.source.is_none())
            .map(|figure| (figure.place, figure.finding(facts))),
    );
    found.sort_by_key(|(place, _)| *place);
    let mut seen = HashSet::new();
    let claims = found.into_iter().map(|(_, claim)| claim);
    let unsupported =
        claims.filter(|claim| seen.insert((claim.text.clone(), claim.reason.clone()))).collect();
    Review { unsupported, derived }
}
