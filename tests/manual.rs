//! Reads the README and docs, for the tests that execute their examples.

use std::path::{Path, PathBuf};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

pub fn pages() -> Vec<(PathBuf, String)> {
    let mut paths: Vec<PathBuf> =
        root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.sort();
    paths.insert(0, root().join("README.md"));
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The text of each code block in this language.
pub fn blocks(language: &str) -> Vec<String> {
    let of_page = |(_, text): (_, String)| {
        let blocks = text.split("\n```").filter_map(|part| part.strip_prefix(language)?.strip_prefix('\n'));
        blocks.map(str::to_owned).collect::<Vec<_>>()
    };
    pages().into_iter().flat_map(of_page).collect()
}

/// The arguments of each distinct call of `command`, directly or by `cargo run`.
pub fn calls(command: &str, package: &str) -> Vec<Vec<String>> {
    let prefixes = [format!("{command} "), format!("cargo run -p {package} -- ")];
    let arguments = |line: &str| {
        let words = shlex::split(prefixes.iter().find_map(|prefix| line.strip_prefix(prefix))?).unwrap();
        let words = words.into_iter().take_while(|word| !["&", ">", "|"].contains(&word.as_str()));
        Some(words.map(|word| if word == "ID" { "last".to_owned() } else { word }).collect())
    };
    let mut seen = std::collections::BTreeSet::new();
    let text = blocks("sh").join("\n").replace("\\\n", "");
    text.lines().filter_map(arguments).filter(|call: &Vec<String>| seen.insert(call.clone())).collect()
}
