use bioagent_qc::{Run, RunStatus, Source, VariantType};
use bioagent_report::{Analysis, Citation, Literature, Paper, Prose, Report};
use candor_core::failure::{Cause, Fault};

use crate::fixtures::*;

#[test]
fn a_wide_miss_is_not_called_marginal() {
    assert_says(
        &markdown(of_indels(&[80_000])),
        &["0.1500 below its threshold of 0.95. This is not marginal"],
    );
}

#[test]
fn a_shown_value_never_contradicts_its_verdict() {
    for found in 94_994..=95_006 {
        let text = markdown(of_indels(&[found]));
        let row = text.lines().find(|line| line.starts_with("| Indel recall |")).unwrap();
        let cells: Vec<&str> = row.split('|').collect();
        let shown: f64 = cells[2].trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
        assert_eq!(shown < 0.95, found < 95_000, "{row}");
        assert_eq!(cells[5].contains("fail"), found < 95_000, "{row}");
    }
    assert_says(&markdown(of_indels(&[94_999])), &["is 0.94999, 0.00001 below its threshold of 0.95"]);
    assert_says(&markdown(of_indels(&[95_001])), &["> - **An interval reaches below its threshold.**"]);
}

#[test]
fn many_runs_stay_short() {
    let mut analysis = declining();
    let (path, sha256) = ("synthetic data".to_owned(), "0".repeat(64));
    analysis.provenance.inputs =
        vec![bioagent_qc::Input { path, format: bioagent_qc::Format::HappySummary, sha256, run: None }];
    let report = Report::from(analysis);
    check_and_keep("synthetic", &report);
    let text = report.markdown();
    assert_says(&text, &["to HG002_run064)", "**Downward drift.**", "earlier passing runs are left out"]);
    assert!(text.lines().count() < 140 && !text.contains("HG002_run010"), "{text}");
    assert_says(&report.html(), &[">HG002_run010</td>", "Levey-Jennings", "Sign-off"]);
}

#[test]
fn none_is_said_when_the_source_answered() {
    let literature = Literature::NothingFound { queries: vec!["indel slippage".into(), "indel".into()] };
    let text = markdown(Analysis {
        alerts: Source::Available(Vec::new().into()),
        literature,
        ..of_indels(&[91_000])
    });
    assert_says(&text, &["no unresolved alerts", "found nothing for `indel slippage`, then `indel`."]);
    assert!(!text.contains("Unavailable"));
}

#[test]
fn missing_rows_are_grouped_and_never_zero() {
    let mut runs: Vec<Run> = (1..=20).map(|number| run(&format!("r{number}"), 97_000)).collect();
    for run in &mut runs {
        run.results.as_mut().unwrap().rows.retain(|row| row.variant_type == VariantType::Snv);
    }
    runs.push(Run { status: RunStatus::Running, ..Run::new("r21", None) });
    let text = markdown(analyse(&evidence(runs)));
    assert_says(
        &text,
        &["(and 20 more)", "**Not checked** in r1 to r20: Indel has no results.", "r21 (running)", "| n/a |"],
    );
    assert!(!text.contains("0.0000"));
}

#[test]
fn model_text_is_marked_and_keeps_the_causes() {
    let paper = Paper {
        pmid: "1".into(),
        title: "A synthetic paper.".into(),
        journal: None,
        year: None,
        abstract_text: "Indels slip.".into(),
        expression_of_concern: None,
    };
    let prose = Prose {
        summary: "Model summary.".into(),
        interpretation: String::new(),
        literature: vec![Citation {
            pmid: "1".into(),
            quote: "Indels slip".into(),
            relevance: "Model relevance.".into(),
        }],
        recommendations: vec!["Model step.".into()],
    };
    let literature = Literature::Found { queries: vec!["indel".into()], papers: vec![paper] };
    let report = Report::from(Analysis { prose: Some(prose), literature, ..of_indels(&[91_000]) });
    check_and_keep("model", &report);
    assert_says(
        &report.markdown(),
        &[
            "> **Model-written:**\n>\n> Model summary.",
            "> **Model-written:**\n>\n> Model relevance.",
            "> **Model-written:**\n>\n> - Model step.",
            "> “Indels slip”",
            "**Indels fail while SNVs pass.**",
        ],
    );
}

#[test]
fn a_lost_model_leaves_the_built_in_text() {
    let mut analysis = of_indels(&[97_000]);
    analysis.gaps.push(gap("model", Fault::new(Cause::Timeout, "rejected words")));
    analysis.provenance.model = Some("openai:small".into());
    let text = markdown(analysis);
    assert_says(
        &text,
        &["partial. Model: no reply came in time", "no text by openai:small is in this report"],
    );
    assert!(!text.contains("rejected words"));
}
