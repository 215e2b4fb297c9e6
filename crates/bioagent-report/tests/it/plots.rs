//! What the plots say. `tests/browser/report.test.js` measures how they look.

use bioagent_report::Report;

use crate::fixtures::*;

fn page(names: &[String]) -> String {
    let runs = names.iter().zip(0..).map(|(name, at)| run(name, 97_000 + at));
    Report::from(analyse(&evidence(runs.collect()))).html()
}

fn labels(names: &[&str]) -> Vec<String> {
    let page = page(&names.iter().map(ToString::to_string).collect::<Vec<_>>());
    assert_says(&page, names);
    let texts = page.split("<text class=\"name\"").skip(1).take(names.len());
    texts.map(|text| text.split(['>', '<']).nth(1).unwrap().to_owned()).collect()
}

#[test]
fn names_are_cut_to_what_tells_them_apart() {
    assert_eq!(labels(&["HG002_run1", "HG002_run2"]), ["HG002_run1", "HG002_run2"]);
    assert_eq!(
        labels(&["260104_A00123_0404_BHXY4Z7DSX5_HG002", "260111_A00123_0405_AHXY4Z8DSX5_HG002"]),
        ["260104…0404…", "260111…0405…"]
    );
    assert_eq!(
        labels(&["260104_A00123_0404_BHXY4Z7DSX5_HG002_L1", "260104_A00123_0404_BHXY4Z7DSX5_HG002_L2"]),
        ["…L1", "…L2"]
    );
}

#[test]
fn no_two_names_get_one_label() {
    let long = "x".repeat(30);
    for names in [
        [format!("{long}1{long}"), format!("{long}2{long}"), format!("{long}3{long}")],
        [format!("{long}_a_b"), format!("{long}_b_a"), format!("{long}_a-b")],
        [long.clone(), format!("{long}_{long}"), "漢".repeat(30)],
    ] {
        let mut labels = labels(&names.each_ref().map(String::as_str));
        labels.sort();
        labels.dedup();
        assert_eq!(labels.len(), 3, "{labels:?}");
    }
}

#[test]
fn an_outlier_is_pinned_with_its_value() {
    let found =
        |outlier| (0..40).map(|at| if at == 6 { outlier } else { 99_400 + at % 2 * 20 }).collect::<Vec<_>>();
    let chart = |outlier| {
        let page = Report::from(of_indels(&found(outlier))).html();
        let charts = page.split_once("Levey-Jennings").unwrap().1;
        charts.split_once("Indel recall").unwrap().1.split_once("</div>").unwrap().0.to_owned()
    };
    assert_says(
        &chart(93_000),
        &["mark bad pinned", ">HG002_run007</text>", ">0.9300, ", "Mean 0.9941", "SD 0.0001"],
    );
    assert!(!chart(99_410).contains("pinned"));
}
