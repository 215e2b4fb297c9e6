//! A synthetic pipeline API with the real server's quirks. Every figure in it is made up.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// Precision and recall.
pub type Score = (f64, f64);

pub const GOOD_SNV: Score = (0.9931, 0.9942);
pub const GOOD_INDEL: Score = (0.9712, 0.9654);

type Query = BTreeMap<String, String>;
/// A status and a body.
pub type Answer = (u16, Value);

/// The server's tables, each newest first.
#[derive(Debug, Clone, Default)]
pub struct Pipeline {
    pub runs: Vec<Value>,
    pub concordance: Vec<Value>,
    pub reproducibility: Vec<Value>,
    pub alerts: Vec<Value>,
}

impl Pipeline {
    /// `STEADY` passes, `DIP` has one failing run, `SNVONLY` lacks indel results, and `PENDING` has no
    /// results yet.
    pub fn synthetic() -> Self {
        let mut pipeline = Self::default();
        for indel in [GOOD_INDEL, (0.9725, 0.9661), (0.9703, 0.9649)] {
            pipeline.add_run("STEADY", &[("SNV", GOOD_SNV), ("INDEL", indel)]);
        }
        for indel in [GOOD_INDEL, (0.9318, 0.9046), (0.9688, 0.9631)] {
            pipeline.add_run("DIP", &[("SNV", GOOD_SNV), ("INDEL", indel)]);
        }
        for snv in [GOOD_SNV, (0.9927, 0.9938)] {
            pipeline.add_run("SNVONLY", &[("SNV", snv)]);
        }
        pipeline.add_run("PENDING", &[]);
        for (sample, icc, median_cv) in
            [("STEADY", 0.9812, 4.6), ("DIP", 0.9473, 8.1), ("SNVONLY", 0.9764, 5.2)]
        {
            pipeline.add_reproducibility(sample, icc, median_cv);
        }
        pipeline.add_alert("Synthetic: a flow cell had low cluster density", true);
        pipeline.add_alert("Synthetic: a new lot of library reagents awaits verification", false);
        pipeline
    }

    /// A run with no scores is still running.
    pub fn add_run(&mut self, sample: &str, scores: &[(&str, Score)]) {
        let (id, replicate) = (format!("run-{}", self.runs.len()), self.runs_of(sample).count() + 1);
        let created_at = format!("2026-03-{:02}T09:00:00Z", replicate.min(31));
        for (variant_type, (precision, recall)) in scores {
            let row = json!({
                "id": format!("row-{}", self.concordance.len()), "run_id": id, "variant_type": variant_type,
                "precision": precision, "recall": recall, "created_at": created_at,
                "f1_score": rounded(2.0 * precision * recall / (precision + recall)),
            });
            self.concordance.insert(0, row);
        }
        let run = json!({
            "id": id, "run_id": format!("{sample}_run{replicate:03}"), "sample_id": sample,
            "replicate": replicate, "created_at": created_at,
            "status": if scores.is_empty() { "running" } else { "completed" },
        });
        self.runs.insert(0, run);
    }

    pub fn add_reproducibility(&mut self, sample: &str, icc: f64, median_cv: f64) {
        let names: Vec<&str> = self.runs_of(sample).rev().filter_map(|run| run["run_id"].as_str()).collect();
        let figures = json!({
            "sample_id": sample, "run_ids": names.join(","), "n_variants": 41_870, "icc": icc,
            "icc_ci_lower": rounded(icc - 0.004), "icc_ci_upper": rounded(icc + 0.003), "median_cv": median_cv,
        });
        self.reproducibility.insert(0, figures);
    }

    pub fn add_alert(&mut self, message: &str, resolved: bool) {
        let alert = json!({
            "id": format!("alert-{}", self.alerts.len()), "alert_type": "process", "severity": "warning",
            "metric": null, "variant_type": null, "value": null, "threshold": null,
            "message": message, "resolved": resolved, "created_at": "2026-03-02T12:00:00Z",
        });
        self.alerts.insert(0, alert);
    }

    /// Answers a GET of `target`, a path with its query.
    pub fn answer(&self, target: &str) -> Answer {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query: Query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let parts: Vec<&str> = path.trim_start_matches('/').split('/').collect();
        match parts.as_slice() {
            ["health"] => (200, json!({"status": "ok", "synthetic": true})),
            ["api", "v1", "runs"] => match query.get("sample_id").filter(|sample| !sample.is_empty()) {
                Some(sample) => page(self.runs_of(sample), &query, 200),
                None => page(self.runs.iter(), &query, 200),
            },
            // Like the real server, it ignores `sample_id`.
            ["api", "v1", "concordance"] => page(self.concordance.iter(), &query, 500),
            ["api", "v1", "concordance", "summary", sample] => self.summary(sample),
            ["api", "v1", "reproducibility", sample, "latest"] => {
                let latest = self.reproducibility.iter().find(|figures| figures["sample_id"] == *sample);
                latest.map_or_else(not_found, |figures| (200, figures.clone()))
            }
            // Like the real server, it has no alerts unless asked for the resolved ones too.
            ["api", "v1", "alerts"] => {
                let everything = query.get("unresolved_only").is_some_and(|only| only == "false");
                page(self.alerts.iter().filter(|_| everything), &query, 500)
            }
            _ => not_found(),
        }
    }

    fn runs_of(&self, sample: &str) -> impl DoubleEndedIterator<Item = &Value> {
        self.runs.iter().filter(move |run| run["sample_id"] == sample)
    }

    /// Like the real one, it says that every run passes, and gives 0 for a type with no rows.
    fn summary(&self, sample: &str) -> Answer {
        let ids: Vec<&Value> = self.runs_of(sample).map(|run| &run["id"]).collect();
        let rows: Vec<&Value> = self.concordance.iter().filter(|row| ids.contains(&&row["run_id"])).collect();
        if rows.is_empty() {
            return not_found();
        }
        let mean = |variant_type: &str| {
            let of_type = rows.iter().filter(|row| row["variant_type"] == variant_type);
            let scores: Vec<f64> = of_type.filter_map(|row| row["f1_score"].as_f64()).collect();
            rounded(scores.iter().sum::<f64>() / scores.len().max(1) as f64)
        };
        let runs = ids.iter().filter(|id| rows.iter().any(|row| row["run_id"] == ***id)).count();
        let summary = json!({
            "sample_id": sample, "n_runs": runs, "snv_f1_mean": mean("SNV"), "indel_f1_mean": mean("INDEL"),
            "runs_passing": runs, "runs_failing": 0,
        });
        (200, summary)
    }
}

fn rounded(ratio: f64) -> f64 {
    (ratio * 1e4).round() / 1e4
}

fn not_found() -> Answer {
    (404, json!({"detail": "Not Found"}))
}

fn page<'a>(items: impl Iterator<Item = &'a Value>, query: &Query, largest: usize) -> Answer {
    let number = |name: &str, default: usize| query.get(name).map_or(Ok(default), |text| text.parse());
    match (number("offset", 0), number("limit", 50)) {
        (Ok(offset), Ok(limit)) if limit <= largest => {
            (200, items.skip(offset).take(limit).cloned().collect())
        }
        _ => (422, json!({"detail": format!("limit must be a number up to {largest}, and offset a number")})),
    }
}
