//! Internal to BioAgent: the quality report as Markdown, terminal text and HTML. No stable API.
//!
//! Nothing here reads a clock or a file, so a stored [`Report`] always renders the same. `write`
//! turns it into a document that holds no markup, and `render` alone adds markup and escapes.

mod document;
mod render;
mod report;
mod write;

pub use report::{
    Analysis, Citation, Literature, NotSearched, Paper, Prose, Provenance, Refusal, Report, Version,
};

use document::Medium;

impl Report {
    /// A partial report opens with its notice, so nothing should be put before this text.
    pub fn markdown(&self) -> String {
        render::markdown(&write::document(self, Medium::Markdown))
    }
}
