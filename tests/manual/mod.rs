//! Runs the commands that the README and docs show, for the tests of both programs.
//!
//! Each page is typed line by line into one `bash`, in an empty folder with a clean environment.
//! - A command must exit with 0, or with N if its comment starts with `exits N`.
//! - A command whose comment starts with `serves http://ADDRESS` is a server. Only its port is changed, to a
//!   free one, there and wherever the page or `.env` names it.
//! - Each line of a `text` block must be in the output of the commands just before it.
//! - A block marked `sh not-run` is left out, and must be on the list in candor-cli's `docs.rs`.

mod shell;

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use self::shell::Shell;

const PROGRAMS: [&str; 2] = ["bioagent", "candor"];

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

pub fn pages() -> Vec<Page> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap();
    let mut paths: Vec<PathBuf> =
        root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.push(root.join("README.md"));
    paths.sort();
    paths.into_iter().map(|path| Page { text: std::fs::read_to_string(&path).unwrap(), path }).collect()
}

impl Page {
    /// Each code block's language and text.
    pub fn blocks(&self) -> Vec<(String, String)> {
        let (mut events, mut blocks) = (Parser::new(&self.text), Vec::new());
        while let Some(event) = events.next() {
            let language = match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => language.to_string(),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => String::new(),
                _ => continue,
            };
            let text = events.by_ref().map_while(|event| match event {
                Event::Text(text) => Some(text.to_string()),
                _ => None,
            });
            blocks.push((language, text.collect()));
        }
        blocks
    }
}

/// The text of each code block in this language.
pub fn blocks(language: &str) -> Vec<String> {
    let blocks = pages().into_iter().flat_map(|page| page.blocks());
    blocks.filter(|block| block.0 == language).map(|block| block.1).collect()
}

/// Runs each block that calls `program`, and those after it that call neither program.
/// `stand_ins` are servers of the test's own, by the address that the manual gives them.
/// Returns the number of commands.
pub fn run_commands(program: &Path, stand_ins: &[(&str, &str)]) -> usize {
    let mut commands = 0;
    for page in pages() {
        let (mut shell, mut owner, mut output) = (Shell::new(program, stand_ins), None, String::new());
        let place = page.path.display();
        for (language, text) in page.blocks() {
            if language == "sh" {
                let words = || text.lines().flat_map(|line| split_comment(line).0.split(' '));
                owner = words().find_map(|word| PROGRAMS.into_iter().find(|name| *name == word)).or(owner);
                assert!(owner.is_some(), "{place}: no test would run {text}");
            }
            match language.as_str() {
                _ if !owner.is_some_and(|owner| program.ends_with(owner)) => {}
                "sh" => {
                    output = text.lines().map(|line| run_line(&mut shell, line)).collect();
                    commands += text.lines().count();
                }
                "text" => {
                    for line in text.lines() {
                        assert!(output.contains(line), "{place}: `{line}` is not in:\n{output}");
                    }
                }
                _ => {}
            }
        }
        shell.finish();
    }
    commands
}

fn split_comment(line: &str) -> (&str, &str) {
    line.split_once(" # ").map_or((line, ""), |(command, comment)| (command.trim_end(), comment))
}

fn run_line(shell: &mut Shell, line: &str) -> String {
    let (command, comment) = split_comment(line);
    let after =
        |start| Some(comment.strip_prefix(start)?.split([' ', ',', ';']).next()?.trim_end_matches(':'));
    if let Some(address) = after("serves http://") {
        return shell.serve(command, address);
    }
    let (code, output) = shell.run(command);
    assert_eq!(code, after("exits ").map_or(0, |code| code.parse().unwrap()), "{line}\n{output}");
    output
}

/// A bad variable stops each command just after its arguments were accepted, before it does anything.
pub fn assert_released_commands_parse(program: &Path) {
    let mut shell = Shell::new(program, &[]);
    let is_ours = |line: &&str| line.split(' ').next().is_some_and(|name| program.ends_with(name));
    let commands: Vec<&str> = include_str!("released.txt").lines().filter(is_ours).collect();
    assert!(commands.len() > 10, "{commands:?}");
    for command in commands {
        let (code, output) = shell.type_in(&format!("CANDOR_LOG_FORMAT=parsed {command}"));
        assert!(code == 2 && output.contains("CANDOR_LOG_FORMAT=parsed"), "{command}\n{output}");
    }
    shell.finish();
}
