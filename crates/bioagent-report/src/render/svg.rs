//! Plots as inline SVG. A mark's shape says all that its colour does.

use bioagent_vcf::{Cell, Density};
use candor_core::text::excerpt;

use super::markup::{class, each, escape};
use crate::plot::{Kind, Plot, Point, Row, Rule, RuleKind};
use crate::tone::Tone;

const WIDTH: f64 = 300.0;
const ROW_HEIGHT: f64 = 31.0;
/// About as many characters as fit across a plot.
const LINE_CHARS: usize = 50;
const LINE_HEIGHT: f64 = 10.0;
/// The frame of a plot with two axes.
const LEFT: f64 = 42.0;
const RIGHT: f64 = 262.0;
const TOP: f64 = 6.0;
const BOTTOM: f64 = 140.0;
const HEIGHT: f64 = 160.0;

/// Maps data to a coordinate.
struct Scale {
    low: f64,
    high: f64,
    from: f64,
    to: f64,
}

impl Scale {
    /// Holds all of `values`, with a margin.
    fn around(values: impl Iterator<Item = f64>, from: f64, to: f64) -> Self {
        let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let margin = if high - low > 1e-9 { (high - low) * 0.08 } else { 0.01 };
        Self { low: low - margin, high: high + margin, from, to }
    }

    fn at(&self, value: f64) -> f64 {
        self.from + (value - self.low) / (self.high - self.low) * (self.to - self.from)
    }

    /// A few round values, with their labels. No fraction is past 1.
    fn ticks(&self) -> Vec<(f64, String)> {
        let rough = (self.high - self.low) / 5.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|times| times * power)
            .into_iter()
            .find(|&step| step >= rough)
            .unwrap_or(10.0 * power);
        let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let values = (0..6).map(|count| ((self.low / step).ceil() + f64::from(count)) * step);
        let values = values.filter(|&value| value <= self.high.min(1.0 + 1e-9));
        values.map(|value| (self.at(value), format!("{value:.decimals$}"))).collect()
    }
}

pub fn bar(share: f64) -> String {
    format!(
        "<svg class=\"bar\" viewBox=\"0 0 60 8\" aria-hidden=\"true\"><rect width=\"60\" height=\"8\"/>\
         <rect class=\"filled\" width=\"{:.1}\" height=\"8\"/></svg>",
        60.0 * share.clamp(0.0, 1.0)
    )
}

pub fn plot(plot: &Plot) -> String {
    let (height, body) = match &plot.kind {
        Kind::Rows(content) => (content.len() as f64 * ROW_HEIGHT + 18.0, rows(content)),
        Kind::Series { points, rules } => (HEIGHT, series(points, rules)),
        Kind::Density { cells, rules } => (HEIGHT + LINE_HEIGHT, density(cells, rules)),
    };
    format!(
        "<svg viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" aria-label=\"{}\">{body}</svg>",
        escape(&plot.title)
    )
}

fn line(class: &str, (x1, y1): (f64, f64), (x2, y2): (f64, f64)) -> String {
    format!("<path class=\"{class}\" d=\"M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}\"/>")
}

fn label(class: &str, anchor: &str, x: f64, y: f64, text: &str) -> String {
    format!(
        "<text class=\"{class}\" text-anchor=\"{anchor}\" x=\"{x:.1}\" y=\"{y:.1}\">{}</text>",
        escape(text)
    )
}

/// Names differ at their ends, so that is the part to keep.
fn tail(name: &str, chars: usize) -> String {
    excerpt(&name.chars().rev().collect::<String>(), chars).chars().rev().collect()
}

fn mark(point: &Point, x: f64, y: f64, r: f64) -> String {
    let d = 2.0 * r;
    let shape = match point.tone {
        Some(Tone::Bad) => format!("m-{r} -{r}l{d} {d}m0 -{d}l-{d} {d}"),
        Some(Tone::Doubtful) => format!("m0 -{r}l{r} {d}h-{d}z"),
        Some(Tone::Good) | None => format!("m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0 -{d} 0"),
    };
    format!(
        "<path class=\"mark {}\" d=\"M{x:.1} {y:.1}{shape}\"><title>{}: {}</title></path>",
        point.tone.map_or("open", class),
        escape(&point.label),
        escape(&point.value_text)
    )
}

fn extent(point: &Point) -> impl Iterator<Item = f64> {
    point
        .value
        .into_iter()
        .chain(point.interval.into_iter().flat_map(|interval| [interval.lower, interval.upper]))
}

fn rows(rows: &[Row]) -> String {
    let x =
        Scale::around(rows.iter().flat_map(|row| extent(&row.point).chain(row.threshold)), 8.0, WIDTH - 8.0);
    let body = each(rows.iter().zip(0u32..), |(Row { point, threshold }, place)| {
        let top = f64::from(place) * ROW_HEIGHT;
        let y = top + 21.0;
        let room = LINE_CHARS.saturating_sub(point.value_text.chars().count() + 2);
        let text = label("name", "start", x.from, top + 11.0, &tail(&point.label, room))
            + &label(point.tone.map_or("name", class), "end", x.to, top + 11.0, &point.value_text);
        let limit = each(*threshold, |limit| line("limit", (x.at(limit), y - 7.0), (x.at(limit), y + 8.0)));
        let whisker =
            each(point.interval, |span| line("whisker", (x.at(span.lower), y), (x.at(span.upper), y)));
        let mark = each(point.value, |value| mark(point, x.at(value), y, 3.5));
        text + &line("track", (x.from, y), (x.to, y)) + &limit + &whisker + &mark
    });
    let bottom = rows.len() as f64 * ROW_HEIGHT;
    let has_scale = rows.iter().any(|row| row.point.value.is_some());
    let ticks = x.ticks().into_iter().filter(|_| has_scale);
    let axis = each(ticks, |(at, text)| {
        line("axis", (at, bottom), (at, bottom + 4.0))
            + &label("tick", "middle", at.clamp(18.0, WIDTH - 18.0), bottom + 14.0, &text)
    });
    body + &line("axis", (x.from, bottom), (x.to, bottom)) + &axis
}

fn grid(y: &Scale) -> String {
    let ticks = each(y.ticks(), |(at, text)| {
        line("grid", (LEFT, at), (RIGHT, at)) + &label("tick", "end", LEFT - 4.0, at + 3.0, &text)
    });
    ticks + &line("axis", (LEFT, BOTTOM), (RIGHT, BOTTOM))
}

fn rules(rules: &[Rule], y: &Scale) -> String {
    let mut ranked: Vec<&Rule> = rules.iter().collect();
    ranked.sort_by_key(|rule| rule.kind == RuleKind::Warning);
    let mut taken: Vec<f64> = Vec::new();
    each(ranked, |rule| {
        let at = y.at(rule.value);
        let class = match rule.kind {
            RuleKind::Centre => "centre",
            RuleKind::Warning => "warning",
            RuleKind::Limit => "limit",
        };
        let mut svg = line(class, (LEFT, at), (RIGHT, at));
        if taken.iter().all(|other| (other - at).abs() >= LINE_HEIGHT) {
            taken.push(at);
            svg += &label("tick", "start", RIGHT + 3.0, at + 3.0, &rule.label);
        }
        svg
    })
}

fn series(points: &[Point], lines: &[Rule]) -> String {
    let y =
        Scale::around(points.iter().flat_map(extent).chain(lines.iter().map(|rule| rule.value)), BOTTOM, TOP);
    let x = Scale { low: -1.0, high: points.len() as f64, from: LEFT, to: RIGHT };
    let placed = || points.iter().zip(0u32..).map(|(point, place)| (point, x.at(place.into())));
    let mut is_joined = false;
    let trace = each(placed(), |(point, x)| {
        let pen = if std::mem::replace(&mut is_joined, point.value.is_some()) { 'L' } else { 'M' };
        each(point.value, |value| format!("{pen}{x:.1} {:.1}", y.at(value)))
    });
    let radius = if points.len() > 30 { 1.75 } else { 3.0 };
    let marks = each(placed(), |(point, x)| {
        each(point.interval, |span| line("whisker thin", (x, y.at(span.lower)), (x, y.at(span.upper))))
            + &each(point.value, |value| mark(point, x, y.at(value), radius))
    });
    let end = |point: Option<&Point>, anchor, x| {
        each(point, |point| label("tick", anchor, x, BOTTOM + 13.0, &tail(&point.label, 17)))
    };
    format!(
        "{}{}<path class=\"trace\" d=\"{trace}\"/>{marks}{}{}",
        grid(&y),
        rules(lines, &y),
        end(points.first(), "start", LEFT),
        end(points.last(), "end", RIGHT)
    )
}

fn density(cells: &[Cell], lines: &[Rule]) -> String {
    let differences = cells.iter().map(|cell| cell.difference).chain(lines.iter().map(|rule| rule.value));
    let reach = differences.map(f64::abs).fold(0.1, f64::max);
    let y = Scale::around([-reach, reach].into_iter(), BOTTOM, TOP);
    let x = Scale { low: -Density::STEP, high: 1.0 + Density::STEP, from: LEFT, to: RIGHT };
    let (width, height) = (x.at(Density::STEP) - x.at(0.0), y.at(0.0) - y.at(Density::STEP));
    let most = cells.iter().map(|cell| cell.count).fold(2, u64::max) as f64;
    let squares = each(cells, |cell| {
        format!(
            "<rect class=\"cell\" x=\"{:.1}\" y=\"{:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" opacity=\"{:.2}\"/>",
            x.at(cell.mean) - width / 2.0,
            y.at(cell.difference) - height / 2.0,
            0.3 + 0.7 * (cell.count.max(1) as f64).log(most)
        )
    });
    let ticks = each([0.0, 0.25, 0.5, 0.75, 1.0], |value| {
        label("tick", "middle", x.at(value), BOTTOM + 13.0, &value.to_string())
    });
    let title = label("tick", "middle", x.at(0.5), BOTTOM + 26.0, "Mean allele fraction");
    grid(&y) + &squares + &rules(lines, &y) + &ticks + &title
}
