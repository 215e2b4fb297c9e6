//! Recorded conversations of an airline's support agent, from τ-bench (Sierra, MIT licence).

use std::collections::BTreeMap;
use std::time::Instant;

use candor_claims::{Facts, check};
use fastrand::Rng;
use serde_json::Value;

fn runs() -> Vec<Value> {
    let lines = std::fs::read_to_string(candor_testkit::shared_data("transcripts/airline.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Calls `visit` with each assistant message and the facts before it.
fn walk(messages: &[Value], remembers: bool, mut visit: impl FnMut(&str, &Facts)) -> Facts {
    let mut facts = Facts::new();
    let mut arguments = Value::Null;
    for message in messages {
        let text = message["content"].as_str().unwrap_or("");
        let tool = message["name"].as_str().unwrap_or("");
        match message["role"].as_str().unwrap() {
            "assistant" => {
                visit(text, &facts);
                if remembers {
                    facts.answered(text);
                }
                if let Some(json) = message["tool_calls"][0]["function"]["arguments"].as_str() {
                    arguments = serde_json::from_str(json).unwrap();
                }
            }
            "tool" if text.starts_with("Error") => facts.failed(tool, None, &arguments, Some(text)),
            "tool" => facts.result(tool, None, &arguments, &Value::from(text)),
            _ => facts.given(text),
        }
    }
    facts
}

#[test]
#[ignore = "reads CANDOR_TEST_DATA"]
fn few_solved_runs_are_flagged() {
    let mut tally = BTreeMap::<bool, (usize, usize)>::new();
    for run in runs() {
        let mut found = Vec::new();
        walk(run["messages"].as_array().unwrap(), true, |text, facts| found.extend(check(text, facts)));
        found.iter().for_each(|claim| println!("{} solved={} {claim}", run["id"], run["solved"]));
        let (flagged, all) = tally.entry(run["solved"] == true).or_default();
        (*flagged, *all) = (*flagged + usize::from(!found.is_empty()), *all + 1);
    }
    println!("flagged (of): solved {:?}, unsolved {:?}", tally[&true], tally[&false]);
    assert!(tally[&true].0 * 20 <= tally[&true].1);
}

/// Changes one digit to a digit or one capital to a capital, or swaps two neighbouring digits.
fn slip(word: &str, rng: &mut Rng) -> String {
    let mut chars: Vec<char> = word.chars().collect();
    let at = rng.usize(..chars.len());
    match chars[at] {
        '1'..='9' if at > 0 && chars[at - 1].is_ascii_digit() && rng.bool() => chars.swap(at - 1, at),
        '0'..='9' => chars[at] = rng.char(if at == 0 { '1' } else { '0' }..='9'),
        'A'..='Z' => chars[at] = rng.uppercase(),
        _ => {}
    }
    chars.into_iter().collect()
}

/// The sort of figure that `word` is, and an altered form. Two amounts in three are near misses.
fn alter(before: &str, word: &str, rng: &mut Rng) -> Option<(&'static str, String)> {
    let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    if before.ends_with('$') {
        let amount: f64 = word.replace(',', "").parse().ok()?;
        let factor = [1.0 + (rng.f64() - 0.5) / 10.0, 0.5 + 1.5 * rng.f64()];
        let scaled = factor.get(rng.usize(..3)).map(|factor| format!("{:.0}", amount * factor));
        Some(("amounts", scaled.unwrap_or_else(|| slip(&amount.to_string(), rng))))
    } else if word.len() == 10 && word.matches('-').count() == 2 && !has(u8::is_ascii_alphabetic) {
        Some(("dates", format!("{}{:02}", &word[..8], rng.u8(1..=28))))
    } else if before.ends_with("May ") && word.len() <= 2 && !has(u8::is_ascii_alphabetic) {
        Some(("dates", format!("{:02}", rng.u8(1..=28))))
    } else {
        let is_code = word.len() >= 6
            && !word.contains('-')
            && (has(u8::is_ascii_digit) || !has(u8::is_ascii_lowercase));
        (is_code && has(u8::is_ascii_alphabetic)).then(|| ("identifiers", slip(word, rng)))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-,.".contains(c));
    words.map(|word| word.trim_matches([',', '.', '-'])).filter(|word| !word.is_empty())
}

#[test]
#[ignore = "reads CANDOR_TEST_DATA"]
fn altered_figures_are_caught() {
    let mut tally = BTreeMap::<&str, (usize, usize)>::new();
    let mut rng = Rng::with_seed(1);
    let runs = runs();
    for run in runs.iter().cycle().take(5 * runs.len()) {
        let messages = run["messages"].as_array().unwrap();
        let whole: String = messages
            .iter()
            .map(|message| {
                format!("{} {} ", message["content"].as_str().unwrap_or(""), message["tool_calls"])
            })
            .collect();
        let numbers: Vec<f64> = words(&whole).filter_map(|word| word.replace(',', "").parse().ok()).collect();
        let is_held = |sort: &str, new: &str| match sort {
            "amounts" => numbers.contains(&new.parse().unwrap()),
            "dates" if new.len() == 2 => {
                whole.contains(&format!("-05-{new}"))
                    || whole.contains(&format!("May {}", new.trim_start_matches('0')))
            }
            _ => whole.contains(new),
        };
        walk(messages, true, |text, facts| {
            let already = check(text, facts);
            for word in words(text) {
                let at = word.as_ptr() as usize - text.as_ptr() as usize;
                let tries = (0..20).map_while(|_| alter(&text[..at], word, &mut rng));
                let Some((sort, new)) = tries.into_iter().find(|(sort, new)| !is_held(sort, new)) else {
                    continue;
                };
                let found = check(&format!("{}{new}{}", &text[..at], &text[at + word.len()..]), facts);
                let is_caught =
                    found.iter().any(|claim| claim.text.contains(&new) && !already.contains(claim));
                if !is_caught {
                    println!("missed in {}: {word} as {new}", run["id"]);
                }
                let (caught, all) = tally.entry(sort).or_default();
                (*caught, *all) = (*caught + usize::from(is_caught), *all + 1);
            }
        });
    }
    println!("caught (of): {tally:?}");
    for sort in ["amounts", "identifiers"] {
        assert!(tally[sort].0 * 100 >= tally[sort].1 * 97, "{sort}");
    }
}

/// Prints what the gateway pays: the facts of a whole conversation, and the check of its longest answer.
#[test]
#[ignore = "reads CANDOR_TEST_DATA"]
fn the_cost_of_a_20_kb_conversation_is_printed() {
    let mut times = Vec::new();
    for run in runs().iter().filter(|run| (18_000..24_000).contains(&run["messages"].to_string().len())) {
        let messages = run["messages"].as_array().unwrap();
        let answers = messages.iter().filter(|message| message["role"] == "assistant");
        let answer =
            answers.filter_map(|message| message["content"].as_str()).max_by_key(|text| text.len()).unwrap();
        let once = |_| {
            let start = Instant::now();
            std::hint::black_box(check(answer, &walk(messages, false, |_, _| {})));
            start.elapsed()
        };
        times.extend((0..20).map(once).min());
    }
    times.sort();
    assert!(times.len() >= 10);
    println!(
        "cost over {} conversations: median {:?}, worst {:?}",
        times.len(),
        times[times.len() / 2],
        times.last().unwrap()
    );
}
