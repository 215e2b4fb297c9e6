//! When a list that comes in pages has ended, and when it never will.

use std::collections::BTreeSet;

pub(crate) const MAX_PAGES: u32 = 200;

/// What follows a page.
pub(crate) enum After {
    More,
    End,
    /// The list does not end, so what was read of it proves nothing.
    Endless(String),
}

#[derive(Default)]
pub(crate) struct Paging {
    offset: usize,
    pages: u32,
    seen: BTreeSet<String>,
}

impl Paging {
    /// Where the next page starts.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Takes the IDs of a page that was asked for with the limit `size`.
    pub fn add<'a>(&mut self, size: usize, ids: impl ExactSizeIterator<Item = &'a str>) -> After {
        self.offset += ids.len();
        self.pages += 1;
        if ids.len() < size {
            return After::End;
        }
        let known = self.seen.len();
        self.seen.extend(ids.map(str::to_owned));
        if self.seen.len() == known {
            After::Endless("the server ignores `offset`, so the list cannot be read to its end".to_owned())
        } else if self.pages >= MAX_PAGES {
            After::Endless(format!("the list does not end within the limit of {MAX_PAGES} pages"))
        } else {
            After::More
        }
    }
}
