//! Named values on one horizontal scale.

use std::ops::RangeInclusive;

use maud::{Markup, html};

use super::pen::{LINE_HEIGHT, WIDTH, axis, extent, label, line, mark, width, within};
use super::scale::Scale;
use crate::plot::Row;
use crate::render::markup::{class, each};

const ROW_HEIGHT: f64 = 28.0;
const MARGIN: f64 = 4.0;

pub fn draw(rows: &[Row], range: &RangeInclusive<f64>) -> (f64, Markup) {
    let values = rows.iter().flat_map(|row| extent(&row.point).chain(row.threshold));
    let x = Scale::around(values, MARGIN, WIDTH - MARGIN);
    let body = html! {
        @for (Row { point, threshold }, place) in rows.iter().zip(0u32..) {
            @let top = f64::from(place) * ROW_HEIGHT;
            @let (baseline, y) = (top + 11.0, top + 20.0);
            @let room = x.to - x.from - width(&point.value_text) - 2.0 * MARGIN;
            (label("name", "start", x.from, baseline, &within(&point.label, room)))
            (label(point.tone.map_or("name", class), "end", x.to, baseline, &point.value_text))
            (line("track", (x.from, y), (x.to, y)))
            @if let Some(limit) = *threshold { (line("limit", (x.at(limit), y - 6.0), (x.at(limit), y + 7.0))) }
            @if let Some(span) = point.interval { (line("whisker", (x.at(span.lower), y), (x.at(span.upper), y))) }
            @if let Some(value) = point.value { (mark(point, x.at(value), y, 3.5)) }
        }
    };
    let bottom = rows.len() as f64 * ROW_HEIGHT + 1.0;
    let has_scale = rows.iter().any(|row| row.point.value.is_some());
    let ticks = x.ticks(range).into_iter().filter(|_| has_scale).map(|(value, text)| (x.at(value), text));
    (bottom + LINE_HEIGHT + 6.0, each([body, axis(x.from, x.to, bottom, ticks)]))
}
