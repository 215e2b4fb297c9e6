//! Runs along a time axis. Points are named in lanes above and below the data, where nothing else is.

use std::ops::RangeInclusive;

use maud::{Markup, html};

use super::frame::Frame;
use super::pen::{LINE_HEIGHT, WIDTH, axis, extent, label, line, mark, pin, width, within};
use super::scale::Scale;
use crate::plot::{CALLOUTS, Point, Series};
use crate::render::markup::class;

const CONTROL_HEIGHT: f64 = 112.0;
const FREE_HEIGHT: f64 = 84.0;
const MARGIN: f64 = 8.0;
/// Two lines of text, and the leaders to them.
const LANE: f64 = 2.0 * LINE_HEIGHT + 12.0;
const SLOT: f64 = WIDTH / CALLOUTS as f64;

pub fn draw(series: &Series, range: &RangeInclusive<f64>) -> (f64, Markup) {
    let Series { points, rules, window, callouts } = series;
    let values = points.iter().flat_map(extent).chain(rules.iter().map(|rule| rule.value));
    let mut y = match window {
        Some(own) => Scale { low: *own.span.start(), high: *own.span.end(), from: CONTROL_HEIGHT, to: 0.0 },
        None => Scale::around(values, FREE_HEIGHT, 0.0),
    };
    let named = callouts.iter().filter_map(|&place| Some((place, points.get(place)?)));
    let middle = f64::midpoint(y.low, y.high);
    let (above, below): (Vec<_>, Vec<_>) = named.partition(|(_, point)| point.value > Some(middle));
    let top = if above.is_empty() { MARGIN } else { LANE };
    (y.from, y.to) = (y.from + top, top);
    let bottom = y.from + if below.is_empty() { MARGIN } else { LANE + 2.0 };

    let ticks = window.as_ref().map_or_else(|| y.ticks(range), |own| own.ticks.clone());
    let frame = Frame::new(&y, &ticks, rules);
    let x = Scale { low: -1.0, high: points.len() as f64, from: frame.left, to: frame.right };
    let height = |value: f64| y.at(value.max(y.low).min(y.high));
    let placed = || points.iter().enumerate().map(|(place, point)| (point, x.at(place as f64)));

    let mut is_joined = false;
    let stroke = |(point, x): (&Point, f64)| {
        let pen = if std::mem::replace(&mut is_joined, point.value.is_some()) { 'L' } else { 'M' };
        point.value.map(|value| format!("{pen}{x:.1} {:.1}", height(value)))
    };
    let trace: String = placed().filter_map(stroke).collect();
    let radius = if points.len() > 30 { 2.0 } else { 3.0 };
    let name_all = |named: &[(usize, &Point)], baseline: f64, edge: f64| {
        let spots: Vec<_> = named.iter().map(|&(place, point)| (x.at(place as f64), point)).collect();
        html! {
            @for (&(x, point), centre) in spots.iter().zip(spread(&spots)) {
                @let tone = point.tone.map_or("name", class);
                @if let Some(value) = point.value { (line("leader", (x, height(value)), (centre, edge))) }
                (label(tone, "middle", centre, baseline, &fitted(&point.label)))
                (label(tone, "middle", centre, baseline + LINE_HEIGHT, &fitted(&point.value_text)))
            }
        }
    };
    let times = times(points).into_iter().map(|(place, text)| (x.at(place as f64), text));
    let body = html! {
        (frame.grid) (frame.rules) path.trace d=(trace) {}
        (name_all(&above, 11.0, 2.0 * LINE_HEIGHT + 2.0)) (name_all(&below, y.from + 21.0, y.from + 10.0))
        @for (point, x) in placed() {
            @if let Some(span) = point.interval { (line("whisker thin", (x, height(span.lower)), (x, height(span.upper)))) }
            @if let Some(value) = point.value {
                @if (y.low..=y.high).contains(&value) { (mark(point, x, height(value), radius)) }
                @else { (pin(point, x, height(value), value < y.low)) }
            }
        }
        (axis(x.from, x.to, bottom, times))
    };
    (bottom + LINE_HEIGHT + 6.0, body)
}

fn fitted(text: &str) -> String {
    within(text, SLOT - MARGIN)
}

/// The centres of the points' names: as near to the points as they can be without touching.
fn spread(spots: &[(f64, &Point)]) -> Vec<f64> {
    let half =
        |point: &Point| (width(&fitted(&point.label)).max(width(&fitted(&point.value_text))) + MARGIN) / 2.0;
    let mut centres = Vec::new();
    let mut edge = 0.0;
    for (x, point) in spots {
        let centre = x.max(edge + half(point));
        edge = centre + half(point);
        centres.push(centre);
    }
    edge = WIDTH;
    for (centre, (_, point)) in centres.iter_mut().zip(spots).rev() {
        *centre = centre.min(edge - half(point));
        edge = *centre - half(point);
    }
    centres
}

/// The dates of a few evenly spaced runs; without dates, the names of the first and the last.
fn times(points: &[Point]) -> Vec<(usize, String)> {
    let dated: Vec<_> =
        points.iter().enumerate().filter_map(|(at, point)| Some((at, point.day.clone()?))).collect();
    let (known, spans) = match dated.len() {
        0 | 1 => (points.iter().map(|point| point.label.clone()).enumerate().collect(), 1),
        _ => (dated, 3),
    };
    (0..=spans).filter_map(|step| known.get(known.len().saturating_sub(1) * step / spans).cloned()).collect()
}
