//! Rules for every crate's source: nothing is hidden from the docs, and no files import each other in a
//! circle. A module and its own children may.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

/// A module or an item, from its crate's root.
type Name = Vec<String>;

/// Comments, strings and characters are single tokens, so nothing in them is read as code.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r##"(?s)//[^\n]*|r#".*?"#|\br"[^"]*"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|::|\w+|\S"##).unwrap()
});

/// What a file says of other files. Its unit tests are left out.
#[derive(Default)]
struct File {
    imports: Vec<Name>,
    exports: Vec<Name>,
    defines: BTreeSet<String>,
}

fn read(module: &[String], source: &str, is_module: impl Fn(&Name) -> bool) -> File {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let tokens: Vec<&str> =
        TOKEN.find_iter(code).map(|token| token.as_str()).filter(|token| !token.starts_with("//")).collect();
    let (mut file, mut rest) = (File::default(), &tokens[..]);
    while let [first, after @ ..] = rest {
        let starts_path = after.first() == Some(&"::")
            && (["crate", "super", "self"].contains(first)
                || is_module(&[module, &[first.to_string()]].concat()));
        match &tokens[..tokens.len() - rest.len()] {
            [.., "pub", "use"] | [.., "pub", "(", _, ")", "use"] if starts_path => {
                file.exports.extend(paths(&mut rest, module.to_vec()));
            }
            // `pub(in crate::a)` imports nothing.
            [.., "pub", "(", "in"] => rest = after,
            [.., last] if starts_path && *last != "::" => {
                file.imports.extend(paths(&mut rest, module.to_vec()))
            }
            before => {
                if let [.., "pub", "struct" | "enum" | "trait" | "type" | "const" | "fn"] = before {
                    file.defines.insert(first.to_string());
                }
                rest = after;
            }
        }
    }
    file
}

/// Takes one path, or a tree of them in braces, from the start of `tokens`.
fn paths(tokens: &mut &[&str], mut name: Name) -> Vec<Name> {
    match *tokens.split_off_first().unwrap() {
        "{" => {
            let mut found = Vec::new();
            loop {
                *tokens = match *tokens {
                    ["}", rest @ ..] => {
                        *tokens = rest;
                        return found;
                    }
                    [",", rest @ ..] | ["as", _, rest @ ..] => rest,
                    mut rest => {
                        found.extend(paths(&mut rest, name.clone()));
                        rest
                    }
                };
            }
        }
        "crate" => name.clear(),
        "super" => drop(name.pop()),
        "self" => {}
        part => name.push(part.to_owned()),
    }
    let Some(rest) = tokens.strip_prefix(&["::"]) else { return vec![name] };
    *tokens = rest;
    paths(tokens, name)
}

/// The file that defines `name`, past any that only pass it on.
fn home<'a>(files: &'a BTreeMap<Name, File>, name: &[String], hops: u32) -> &'a Name {
    let (module, file) = (0..=name.len()).rev().find_map(|end| files.get_key_value(&name[..end])).unwrap();
    let Some(item) = name.get(module.len()).filter(|item| hops < 8 && !file.defines.contains(*item)) else {
        return module;
    };
    let passed_on = file.exports.iter().chain(&file.imports).find_map(|path| {
        let (last, from) = path.split_last()?;
        let found = (last == item || last == "*")
            .then(|| home(files, &[from, &name[module.len()..]].concat(), hops + 1))?;
        (last == item || files[found].defines.contains(item)).then_some(found)
    });
    passed_on.unwrap_or(module)
}

/// The files of each circle, among sources that are named by their paths under `src`.
fn circles(sources: &[(impl AsRef<str>, impl AsRef<str>)]) -> BTreeSet<Vec<String>> {
    let module = |path: &str| -> Name {
        let parts = path.trim_end_matches(".rs").split('/');
        parts.filter(|part| !["mod", "lib", "main"].contains(part)).map(str::to_owned).collect()
    };
    let sources: BTreeMap<Name, &str> =
        sources.iter().map(|(path, text)| (module(path.as_ref()), text.as_ref())).collect();
    let files: BTreeMap<Name, File> = sources
        .iter()
        .map(|(name, text)| (name.clone(), read(name, text, |name| sources.contains_key(name))))
        .collect();
    let needs: BTreeMap<&Name, Vec<&Name>> = (files.iter())
        .map(|(name, file)| {
            let homes = file.imports.iter().map(|import| home(&files, import, 0));
            (
                name,
                homes
                    .filter(|home| *home != name && home[..] != name[..name.len().saturating_sub(1)])
                    .collect(),
            )
        })
        .collect();
    let reach = |from: &Name| {
        let (mut reached, mut next) = (BTreeSet::new(), needs[from].clone());
        while let Some(name) = next.pop() {
            if reached.insert(name) {
                next.extend(&needs[name]);
            }
        }
        reached
    };
    let reached: BTreeMap<&Name, BTreeSet<&Name>> = files.keys().map(|name| (name, reach(name))).collect();
    let circle = |name: &Name| -> Vec<String> {
        reached[name]
            .iter()
            .filter(|other| reached[*other].contains(name))
            .map(|other| other.join("/"))
            .collect()
    };
    files.keys().map(circle).filter(|circle| !circle.is_empty()).collect()
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let within = |path: PathBuf| if path.is_dir() { rust_files(&path) } else { vec![path] };
    let files = fs::read_dir(folder).unwrap().flat_map(|entry| within(entry.unwrap().path()));
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// Each library and program, with its sources.
fn targets() -> Vec<(PathBuf, Vec<(String, String)>)> {
    let files = rust_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let files: Vec<_> = files
        .iter()
        .filter(|path| path.iter().rev().take_while(|part| *part != "..").any(|part| part == "src"))
        .collect();
    let mut targets: BTreeMap<PathBuf, Vec<(String, String)>> = BTreeMap::new();
    for file in &files {
        let is_root = |folder: &&Path| ["lib.rs", "main.rs"].iter().any(|root| folder.join(root).exists());
        let root = file.ancestors().find(is_root).unwrap();
        // A program beside a library is a crate of its own, and of one file.
        if !(file.ends_with("main.rs") && root.join("lib.rs").exists()) {
            let path = file.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
            targets.entry(root.to_owned()).or_default().push((path, fs::read_to_string(file).unwrap()));
        }
    }
    assert!(targets.len() >= 10, "the crates were not found");
    targets.into_iter().collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let found = targets().into_iter().map(|(root, sources)| (root, circles(&sources)));
    let found: Vec<_> = found.filter(|(_, circles)| !circles.is_empty()).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn nothing_is_hidden_from_the_docs() {
    let hidden = Regex::new(r"doc\s*\(\s*hidden").unwrap();
    for (root, sources) in targets() {
        let found: Vec<_> =
            sources.iter().filter(|(_, text)| hidden.is_match(text)).map(|(path, _)| path).collect();
        assert!(found.is_empty(), "publish it or make it private: {found:?} in {}", root.display());
    }
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let root = ("lib.rs", "mod a; mod b; pub use a::A; pub use self::a::*;");
    let a = ("a.rs", "use crate::b::B; pub struct A; pub fn f() {}");
    for back in [
        "use crate::a::A;",
        "use super::{b, a::{self as c, A}};",
        "fn g() { crate::a::f() }",
        "use crate::A;",
        "use crate::f;",
    ] {
        let expected = BTreeSet::from([vec!["a".to_owned(), "b".to_owned()]]);
        assert_eq!(circles(&[root, a, ("b.rs", back)]), expected, "{back}");
    }
    for innocent in [
        "// crate::a::A",
        "const C: &str = \"crate::a::A\";",
        "use other::a::A;",
        "pub(in crate::a) fn g() {}",
    ] {
        assert_eq!(circles(&[root, a, ("b.rs", innocent)]), BTreeSet::new(), "{innocent}");
    }
}

#[test]
fn a_module_and_its_children_are_no_circle() {
    let family = [("lib.rs", "mod a;"), ("a/mod.rs", "mod b; use self::b::B;"), ("a/b.rs", "use super::A;")];
    assert_eq!(circles(&family), BTreeSet::new());
}
