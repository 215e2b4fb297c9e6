//! Bland-Altman: the difference of two allele fractions against their mean.

use std::ops::RangeInclusive;

use bioagent_vcf::{Cell, Density};
use maud::{Markup, html};

use super::frame::Frame;
use super::pen::{LINE_HEIGHT, axis, label, tenths};
use super::scale::Scale;
use crate::plot::Rule;
use crate::render::markup::each;

const TOP: f64 = 8.0;
const BOTTOM: f64 = 150.0;

pub fn draw(cells: &[Cell], rules: &[Rule], range: &RangeInclusive<f64>) -> (f64, Markup) {
    let differences = cells.iter().map(|cell| cell.difference).chain(rules.iter().map(|rule| rule.value));
    let reach = differences.map(f64::abs).fold(0.1, f64::max);
    let y = Scale::around([-reach, reach].into_iter(), BOTTOM, TOP);
    let frame = Frame::new(&y, &y.ticks(range), rules);
    let x = Scale { low: -Density::STEP, high: 1.0 + Density::STEP, from: frame.left, to: frame.right };
    let (width, height) = (x.at(Density::STEP) - x.at(0.0), y.at(0.0) - y.at(Density::STEP));
    let most = cells.iter().map(|cell| cell.count).fold(2, u64::max) as f64;
    let squares = html! {
        @for cell in cells {
            rect.cell x=(tenths(x.at(cell.mean) - width / 2.0)) y=(tenths(y.at(cell.difference) - height / 2.0))
                width=(tenths(width)) height=(tenths(height))
                opacity=(format!("{:.2}", 0.3 + 0.7 * (cell.count.max(1) as f64).log(most))) {}
        }
    };
    let ticks = [0.0, 0.25, 0.5, 0.75, 1.0].map(|value| (x.at(value), value.to_string()));
    let baseline = BOTTOM + 2.0 * LINE_HEIGHT + 2.0;
    let title = label("tick", "middle", x.at(0.5), baseline, "Mean allele fraction");
    (baseline + 5.0, each([frame.grid, squares, frame.rules, axis(x.from, x.to, BOTTOM, ticks), title]))
}
