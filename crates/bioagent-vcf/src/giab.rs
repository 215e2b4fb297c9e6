//! The names of the Genome in a Bottle samples.

/// NIST's name, and the number of the Coriell cell line.
const SAMPLES: [(&str, &str); 7] = [
    ("HG001", "12878"),
    ("HG002", "24385"),
    ("HG003", "24149"),
    ("HG004", "24143"),
    ("HG005", "24631"),
    ("HG006", "24694"),
    ("HG007", "24695"),
];

/// The one Genome in a Bottle sample that `text` names: `HG001` for `na12878_rep2`, none for `HG00100`.
pub fn giab_sample(text: &str) -> Option<&'static str> {
    let text = text.to_ascii_uppercase();
    let names = |name: &str| {
        text.match_indices(name)
            .any(|(at, _)| !text.as_bytes().get(at + name.len()).is_some_and(u8::is_ascii_digit))
    };
    let mut named = SAMPLES
        .iter()
        .filter(|(nist, line)| names(nist) || names(&format!("NA{line}")) || names(&format!("GM{line}")));
    match (named.next(), named.next()) {
        (Some((nist, _)), None) => Some(nist),
        _ => None,
    }
}

/// NIST's name for the sample of which `name` is, as a whole, one of the names.
pub(crate) fn giab_alias(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_uppercase();
    let number = name.strip_prefix("NA").or(name.strip_prefix("GM"));
    SAMPLES.iter().find(|&&(nist, line)| name == nist || number == Some(line)).map(|&(nist, _)| nist)
}
