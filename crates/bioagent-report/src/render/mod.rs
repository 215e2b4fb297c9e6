//! A document in each format. All markup and all escaping is here.

mod html;
mod markdown;
mod markup;
mod svg;
mod table;
mod terminal;

pub use html::{STYLESHEET, fragment, page, whole_fragment};
pub use markdown::markdown;
pub use terminal::terminal;
