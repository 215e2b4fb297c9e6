//! Plots as inline SVG. A mark's shape says all that its colour does, and no two labels touch.

mod density;
mod frame;
mod pen;
mod rows;
mod scale;
mod series;

use self::pen::WIDTH;
use super::markup::escape;
use crate::plot::{Kind, Plot};

pub fn bar(share: f64) -> String {
    format!(
        "<svg class=\"bar\" viewBox=\"0 0 60 8\" aria-hidden=\"true\"><rect width=\"60\" height=\"8\"/>\
         <rect class=\"filled\" width=\"{:.1}\" height=\"8\"/></svg>",
        60.0 * share.clamp(0.0, 1.0)
    )
}

pub fn plot(plot: &Plot) -> String {
    let (height, body) = match &plot.kind {
        Kind::Rows(content) => rows::draw(content, &plot.range),
        Kind::Series(content) => series::draw(content, &plot.range),
        Kind::Density { cells, rules } => density::draw(cells, rules, &plot.range),
    };
    format!(
        "<svg viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" aria-label=\"{}\">{body}</svg>",
        escape(&plot.title)
    )
}
