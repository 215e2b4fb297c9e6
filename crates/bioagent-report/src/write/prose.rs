//! What a model wrote, under a label that says so.

use crate::document::Block;
use crate::report::Analysis;

pub fn model_block(analysis: &Analysis, blocks: Vec<Block>) -> Option<Block> {
    let name = analysis.provenance.model.as_ref().map_or_else(String::new, |name| format!(" ({name})"));
    let label = format!("Model-written{name}");
    (!blocks.is_empty()).then_some(Block::Model { label, blocks })
}

pub fn paragraphs(prose: &str) -> Vec<Block> {
    let parts = prose.split("\n\n").map(str::trim).filter(|part| !part.is_empty());
    parts.map(|part| Block::Paragraph(part.into())).collect()
}
