use bioagent_qc::pipeline::Alert;
use bioagent_qc::{Format, Input, ProfileId, Skipped, Source};
use bioagent_report::{Analysis, Citation, Literature, Paper, Prose, Refusal, Report, STYLESHEET};
use candor_core::failure::{Cause, Class, Fault};
use candor_core::gap::Gap;
use pulldown_cmark::{Event, Options, Parser};

use crate::fixtures::*;

const HOSTILE: [&str; 14] = [
    "<script>alert(1)</script>",
    "\"><img src=x onerror=y></style>",
    "[a](https://evil.example) ![b](c) www.evil.example",
    "**a** _b_ ~~c~~ `d` $e$ &amp;",
    "a | b \\| `c|d`",
    "a\n# b\n- c",
    "# a #",
    "1. a",
    "---",
    "> a",
    "a\\",
    "``` a",
    "\x1b[2J\x1b]8;;x\x07 \u{9b}1m \u{202e}a",
    "漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字",
];

fn with_everywhere(text: &str) -> [Report; 2] {
    let own = || text.to_owned();
    let mut source = evidence(vec![run(text, 91_000), run("second", 97_000)]);
    source.inputs =
        vec![Input { path: own(), format: Format::HappySummary, sha256: own(), run: Some(own()) }];
    source.skipped = vec![Skipped { path: own(), reason: own() }];
    let alert = Alert {
        id: own(),
        alert_type: own(),
        severity: own(),
        metric: None,
        variant_type: None,
        value: None,
        threshold: None,
        message: own(),
        resolved: false,
        created_at: provenance().time,
    };
    let paper = Paper {
        pmid: own(),
        title: own(),
        journal: Some(own()),
        year: None,
        abstract_text: own(),
        expression_of_concern: Some(true),
    };
    let literature = vec![Citation { pmid: own(), quote: own(), relevance: own() }];
    let mut analysis = Analysis {
        notice: Some(own()),
        alerts: Source::Available(vec![alert].into()),
        literature: Literature::Found { queries: vec![own()], papers: vec![paper] },
        prose: Some(Prose {
            summary: own(),
            interpretation: own(),
            literature,
            recommendations: vec![own()],
        }),
        ..analyse(&source)
    };
    analysis.assessment.applied.profile = Some(ProfileId { name: own(), version: own(), sha256: own() });
    let origin = &mut analysis.provenance;
    (origin.run_id, origin.model, origin.sources, origin.tools_called) =
        (own(), Some(own()), vec![own()], vec![own()]);
    let refused = Refusal {
        gaps: vec![Gap::new(text, Class::Missing, text), gap(text, Fault::new(Cause::NotConnected, text))],
        retrieved: vec![own()],
        address: Some(own()),
        start_command: Some(own()),
        advice: Some(own()),
        ..refusal(Gap::new(text, Class::Missing, text))
    };
    [analysis.into(), refused.into()]
}

/// The markup that a Markdown reader finds, and the words.
fn read(markdown: &str) -> (Vec<String>, String) {
    let (mut markup, mut words) = (Vec::new(), String::new());
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_MATH
        | Options::ENABLE_TASKLISTS;
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(text) | Event::Code(text) => words += &text,
            other => markup.push(format!("{other:?}")),
        }
    }
    (markup, words)
}

#[test]
fn hostile_text_stays_text() {
    for text in HOSTILE {
        for (report, plain) in with_everywhere(text).iter().zip(with_everywhere("NAME1")) {
            let markdown = report.markdown();
            let ((markup, words), (expected, plain_words)) = (read(&markdown), read(&plain.markdown()));
            assert!(markup == expected, "{markdown}");
            if !text.contains(char::is_control) {
                assert_eq!(words, plain_words.replace("NAME1", text));
            }
            check_and_keep("hostile", report);
            let coloured = report.terminal(80);
            for code in coloured.split('\x1b').skip(1) {
                let (parameters, _) = code.strip_prefix('[').unwrap().split_once('m').unwrap();
                assert!(parameters.chars().all(|c| c.is_ascii_digit() || c == ';'), "{code:?}");
            }
            assert!(!(coloured + &markdown + &report.html()).contains(['\x07', '\u{9b}', '\u{202e}']));
        }
    }
}

#[test]
fn an_address_is_code_so_that_no_viewer_links_it() {
    let [report, _] = with_everywhere("see www.evil.example or a@evil.example");
    assert_says(&report.markdown(), &["> see `www.evil.example` or `a@evil.example`"]);
}

#[test]
fn the_fragment_has_results_and_scoped_styles() {
    let fragment = Report::from(of_indels(&[91_000])).html_fragment();
    assert_says(&fragment, &["Verdict: FAIL", "<table>", "<svg", "Source: "]);
    assert!(!fragment.contains("Signature"));
    assert!(
        STYLESHEET
            .lines()
            .filter(|line| line.ends_with('{') && !line.starts_with('@'))
            .all(|line| line.trim().starts_with(".bioagent-report"))
    );
}

#[test]
fn the_terminal_colours_a_failure() {
    assert_says(&Report::from(of_indels(&[91_000])).terminal(100), &["\x1b[31m✗ 0.9100\x1b[0m"]);
}

#[test]
fn a_wide_table_is_split_with_its_names_whole() {
    let name = "HG002_NovaSeqX_lane3_repeat";
    let report = Report::from(analyse(&evidence(vec![run(name, 91_000), run("other", 97_000)])));
    let rows = |width| {
        report
            .terminal_without_colour(width)
            .lines()
            .filter(|line| line.starts_with(&format!("{name}  ")))
            .count()
    };
    assert_eq!((rows(80), rows(120)), (2, 1));
}
