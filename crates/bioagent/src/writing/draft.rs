//! Reading the model's reply, and deciding what of it may be shown.

use bioagent_report::{Citation, Prose};
use candor::{Class, Draft, Facts, Gap, MODEL, check_quote};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

/// More than this would bury the model in corrections.
const FAULTS_TOLD: usize = 12;

#[derive(Deserialize)]
struct Written {
    summary: String,
    interpretation: String,
    /// Leaving it out cites nothing, which claims nothing.
    #[serde(default)]
    literature: Vec<Quoted>,
    recommendations: Vec<String>,
}

#[derive(Deserialize)]
struct Quoted {
    #[serde(deserialize_with = "pmid")]
    pmid: String,
    quote: String,
    relevance: String,
}

fn pmid<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a PMID")]
    enum Spelling {
        Text(String),
        Number(u64),
    }
    Ok(match Spelling::deserialize(deserializer)? {
        Spelling::Text(text) => {
            text.trim().trim_start_matches("PMID").trim_start_matches([':', ' ']).to_owned()
        }
        Spelling::Number(number) => number.to_string(),
    })
}

/// The JSON object in a reply, with or without a code fence or a remark around it.
pub(crate) fn read_object<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    let object = reply.find('{').and_then(|start| reply.get(start..)).ok_or("it holds no JSON object")?;
    T::deserialize(&mut serde_json::Deserializer::from_str(object)).map_err(|error| error.to_string())
}

/// What the check made of one reply.
pub(crate) struct Review {
    /// The part that passed and can stand without the rest.
    pub kept: Option<Prose>,
    pub rejection: Option<Rejection>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Rejection {
    text: String,
    is_readable: bool,
    faults: Vec<String>,
}

/// The summary, interpretation and recommendations lean on each other, so they stand or fall together.
/// A citation can fall alone, unless they mention its paper.
pub(crate) fn review(reply: String, facts: &Facts) -> Review {
    let readable = read_object::<Written>(&reply).and_then(|written| {
        let is_blank = written.summary.trim().is_empty();
        if is_blank { Err("its summary is empty".to_owned()) } else { Ok(written) }
    });
    let mut written = match readable {
        Ok(written) => written,
        Err(reason) => {
            let faults = vec![format!("The reply is not the JSON object that was asked for: {reason}")];
            return Review {
                kept: None,
                rejection: Some(Rejection { text: reply, is_readable: false, faults }),
            };
        }
    };
    written.recommendations.retain(|text| !text.trim().is_empty());
    let faults_in = |text: &String| -> Vec<String> {
        Draft::check(text, facts).unsupported().iter().map(ToString::to_string).collect()
    };
    let narrative: Vec<&String> =
        [&written.summary, &written.interpretation].into_iter().chain(&written.recommendations).collect();
    let mut faults: Vec<String> = narrative.iter().copied().flat_map(faults_in).collect();
    let mut stands = faults.is_empty();
    let mut cited = Vec::new();
    for Quoted { pmid, quote, relevance } in written.literature {
        let citation = Citation { pmid, quote, relevance };
        let mut own = faults_in(&citation.relevance);
        own.extend(check_quote(&citation.pmid, &citation.quote, facts).err().map(|fault| fault.to_string()));
        if own.is_empty() {
            cited.push(citation);
        } else if narrative.iter().any(|text| text.contains(&citation.pmid)) {
            stands = false;
        }
        faults.extend(own);
    }
    let Written { summary, interpretation, recommendations, .. } = written;
    Review {
        kept: stands.then_some(Prose { summary, interpretation, literature: cited, recommendations }),
        rejection: (!faults.is_empty()).then_some(Rejection { text: reply, is_readable: true, faults }),
    }
}

impl Rejection {
    pub fn repair_request(&self) -> String {
        let faults: String =
            self.faults.iter().take(FAULTS_TOLD).map(|fault| format!("\n- {fault}")).collect();
        format!(
            "Your earlier reply was:\n{}\n\nIt was rejected:{faults}\n\n\
             Write the whole JSON object again, from the evidence alone. Leave out what you cannot support.",
            self.text
        )
    }

    /// It counts the faults and quotes none: rejected text belongs in the trace alone.
    pub fn gap(&self, drafts: u32) -> Gap {
        let (class, what) = match (self.is_readable, self.faults.len()) {
            (false, _) => {
                (Class::Permanent, "its reply was not the JSON object that was asked for".to_owned())
            }
            (true, 1) => (
                Class::Unsupported,
                "its text held 1 statement that the evidence does not support".to_owned(),
            ),
            (true, count) => (
                Class::Unsupported,
                format!("its text held {count} statements that the evidence does not support"),
            ),
        };
        let mut gap = Gap::new(MODEL, class, format!("{what}, so built-in text stands in its place"));
        gap.attempts = drafts;
        gap
    }
}
