//! A cited paper must have been retrieved, and a quotation must stand in it.

use crate::facts::Facts;
use crate::finding::{Kind, Unsupported};
use crate::lex::{Form, Token};
use crate::text::plain;

/// Checks that the paper was retrieved and that `quote` stands in its title or abstract. Letter case and
/// punctuation may differ, and an ellipsis may stand for words left out.
pub fn check_quote(pmid: &str, quote: &str, facts: &Facts) -> Result<(), Unsupported> {
    let pmid = pmid.trim().trim_start_matches(|c: char| "PMIDpmid: ".contains(c));
    let mut rest = facts.papers.get(pmid).ok_or_else(|| unretrieved(pmid))?.as_str();
    let refuse = || {
        let reason = format!("These words are not in the abstract of PMID {pmid}; copy a passage exactly.");
        Unsupported::new(Kind::Citation, quote, reason)
    };
    let pieces = quote.split('…').flat_map(|piece| piece.split("...")).map(plain);
    let pieces: Vec<String> = pieces.filter(|piece| piece != " ").collect();
    // Single words picked from here and there could be made to say anything.
    if pieces.is_empty() || (pieces.len() > 1 && pieces.iter().any(|piece| !piece.trim().contains(' '))) {
        return Err(refuse());
    }
    for piece in &pieces {
        rest = rest.find(piece).and_then(|at| rest.get(at + piece.len() - 1..)).ok_or_else(refuse)?;
    }
    Ok(())
}

fn unretrieved(pmid: &str) -> Unsupported {
    Unsupported::new(Kind::Citation, pmid, "This paper was not retrieved; cite only papers in the evidence.")
}

/// The PMIDs among `tokens`, each with its offset.
pub fn cited<'a>(tokens: &[Token<'a>]) -> Vec<(usize, &'a str)> {
    let mut found = Vec::new();
    let mut expected = false;
    for token in tokens {
        let is_id = |id: &&str| id.len() > 4 && id.bytes().all(|byte| byte.is_ascii_digit());
        let id = match token.form {
            Form::Link if token.word.contains("pubmed") => {
                token.word.trim_end_matches('/').rsplit('/').next()
            }
            Form::Code => token.word.strip_prefix("pmid").map(|id| id.trim_start_matches(['-', '_'])),
            Form::Number(_) if expected => Some(token.word),
            _ => None,
        };
        let id = id.filter(is_id);
        found.extend(id.map(|id| (token.start, id)));
        let continues = id.is_some() || matches!(token.word, ":" | "," | ";" | "and" | "id" | "[" | "#");
        expected = matches!(token.word, "pmid" | "pmids" | "pubmed") || (expected && continues);
    }
    found
}

/// Checks one line's citations, and its quotations if it cites anything.
pub fn check_line(line: &str, pmids: &[(usize, &str)], facts: &Facts) -> Vec<Unsupported> {
    let is_known = |pmid: &str| {
        facts.papers.contains_key(pmid)
            || facts.evidence.holds_code(pmid)
            || pmid.parse().is_ok_and(|id| facts.evidence.between(id, id).next().is_some())
    };
    let mut found: Vec<_> =
        pmids.iter().filter(|(_, pmid)| !is_known(pmid)).map(|(_, pmid)| unretrieved(pmid)).collect();
    let papers: Vec<&str> =
        pmids.iter().map(|(_, pmid)| *pmid).filter(|pmid| facts.papers.contains_key(*pmid)).take(8).collect();
    // A few words in quotation marks are a term, not a quotation.
    for quote in line.split(['"', '“', '”']).skip(1).step_by(2).filter(|quote| quote.split(' ').count() > 3)
    {
        let errors: Option<Vec<_>> =
            papers.iter().map(|pmid| check_quote(pmid, quote, facts).err()).collect();
        found.extend(errors.into_iter().flatten().next());
    }
    found
}
