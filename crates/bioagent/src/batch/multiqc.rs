//! MultiQC custom content: columns for its general statistics, and a section of BioAgent's own.
//!
//! The files are TSV because MultiQC trims the sample names in JSON: there `A.sorted` overwrites `A`.

use bioagent_qc::{Check, Measure, Metric};
use serde_json::{Map, Value, json};

use super::summary::column_name;
use super::{Done, Output, Summary};

pub(super) const SECTION_FILE: &str = "bioagent_mqc.tsv";
pub(super) const GENERAL_FILE: &str = "bioagent_general_mqc.tsv";

pub(super) fn write(summary: &Summary, output: &Output) -> anyhow::Result<()> {
    let is_known = |metric: &Metric| {
        summary
            .samples
            .iter()
            .filter_map(|done| done.figures.as_ref())
            .any(|it| it.worst.contains_key(metric))
    };
    let metrics: Vec<Metric> = Metric::all().filter(is_known).collect();
    let is_headline = |metric: &&Metric| matches!(metric, Metric::Accuracy(_, Measure::F1) | Metric::Icc);
    let verdict = (
        "verdict".to_owned(),
        verdict_header("Verdict", "Of all checks in scope; none if it could not judge"),
    );

    let general = [verdict.clone()].into_iter().chain(metrics.iter().filter(is_headline).map(metric_header));
    let general = content(
        summary,
        general.collect(),
        json!({"id": "bioagent_general", "namespace": "BioAgent", "plot_type": "generalstats"}),
    );
    output.write(GENERAL_FILE, general.as_bytes())?;

    let count = |title: &str| json!({"title": title, "format": "{:,.0f}", "scale": false});
    let before = [
        ("latest_verdict", verdict_header("Latest run", "The verdict of the newest run alone")),
        ("outcome", json!({"title": "Outcome", "description": "Whether the evidence was complete"})),
        ("runs", count("Runs")),
        ("runs_failed", count("Failed runs")),
    ];
    let headers = ([verdict].into_iter().chain(before.map(|(name, header)| (name.to_owned(), header))))
        .chain(metrics.iter().map(metric_header));
    let section = json!({
        "id": "bioagent",
        "section_name": "BioAgent",
        "description": description(summary),
        "plot_type": "table",
        "pconfig": {"id": "bioagent_table", "title": "BioAgent: verdicts", "col1_header": "Sample", "no_violin": true},
    });
    output.write(SECTION_FILE, content(summary, headers.collect(), section).as_bytes())
}

/// MultiQC shows this as HTML.
fn description(summary: &Summary) -> String {
    let problem = |done: &Done| {
        let problems = Some(done.problems()).filter(|problems| !problems.is_empty())?;
        let name = done.name.as_ref().unwrap_or(&done.sample_id);
        Some(format!("<li><b>{}</b>: {}</li>", escape(name), escape(&problems)))
    };
    let problems: String = summary.samples.iter().filter_map(problem).collect();
    let problems =
        if problems.is_empty() { problems } else { format!("Gaps and warnings:<ul>{problems}</ul>") };
    format!("{problems}Each figure is the worst of the sample's runs in scope. An empty cell is unknown.")
}

/// Text that stays text in YAML, Markdown, HTML and a spreadsheet.
fn escape(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " .:/".contains(c);
    text.chars().map(|c| if is_plain(c) { c.to_string() } else { format!("&#{};", u32::from(c)) }).collect()
}

/// `settings` and `headers` in a comment, then a row for each sample. An unknown cell is empty.
fn content(summary: &Summary, headers: Map<String, Value>, mut settings: Value) -> String {
    let row = |done: &Done| {
        let known: Map<String, Value> = cells(done).collect();
        let cell = |name| match known.get(name) {
            Some(Value::String(word)) => format!("\t{word}"),
            Some(Value::Number(number)) => format!("\t{number}"),
            _ => "\t".to_owned(),
        };
        Some(format!("{}{}\n", done.name.as_ref()?, headers.keys().map(cell).collect::<String>()))
    };
    let rows: String = summary.samples.iter().filter_map(row).collect();
    let names = headers.keys().cloned().collect::<Vec<_>>().join("\t");
    if let Value::Object(fields) = &mut settings {
        fields.insert("headers".to_owned(), headers.into());
    }
    format!("# {settings}\nSample\t{names}\n{rows}")
}

fn cells(done: &Done) -> impl Iterator<Item = (String, Value)> {
    let figures = done.figures.as_ref();
    let runs = figures.and_then(|figures| figures.runs);
    let named = [
        ("verdict", json!(figures.map_or("no verdict", |figures| figures.verdict.name()))),
        ("latest_verdict", json!(figures.and_then(|figures| figures.latest_verdict))),
        ("outcome", json!(done.outcome())),
        ("runs", json!(runs.map(|(judged, _)| judged))),
        ("runs_failed", json!(runs.map(|(_, failed)| failed))),
    ];
    let figure = |(metric, check): (&Metric, &Check)| (column_name(*metric), json!(check.value));
    let worst = figures.into_iter().flat_map(|figures| &figures.worst).map(figure);
    named.map(|(name, value)| (name.to_owned(), value)).into_iter().chain(worst)
}

fn verdict_header(title: &str, description: &str) -> Value {
    let rules = json!({
        "pass": [{"s_eq": "pass"}],
        "warn": [{"s_eq": "incomplete"}, {"s_eq": "no verdict"}],
        "fail": [{"s_eq": "fail"}],
    });
    json!({"title": title, "description": description, "cond_formatting_rules": rules})
}

fn metric_header(metric: &Metric) -> (String, Value) {
    let (title, description) = (metric.title(), format!("The worst {} in scope", metric.title()));
    let header = if metric.higher_is_better() {
        json!({"title": title, "description": description, "format": "{:.4f}", "max": 1, "scale": "Blues"})
    } else {
        json!({"title": title, "description": description, "format": "{:.2f}", "suffix": "%", "scale": "Oranges"})
    };
    (column_name(*metric), header)
}
