//! A list in pages that many runs need, read once. No run sees any of it until it has been read to its end.

use std::sync::Arc;
use std::time::Duration;

use candor::{Cause, Class, Fault};
use tokio::sync::Mutex;

use super::paging::{After, Paging};

/// An item of such a list.
pub(super) trait Listed: Sized {
    /// The whole list, in a form from which a run takes its share at once.
    type Whole;

    fn id(&self) -> &str;

    fn whole(items: Vec<Self>) -> Self::Whole;
}

enum Reading<T: Listed> {
    Partly(Paging, Vec<T>),
    Whole(Arc<T::Whole>),
    Endless(String),
}

pub(super) struct SharedList<T: Listed> {
    reading: Mutex<Reading<T>>,
    page_size: usize,
    page_timeout: Duration,
}

impl<T: Listed> SharedList<T> {
    pub fn new(page_size: usize, page_timeout: Duration) -> Self {
        Self { reading: Mutex::new(Reading::Partly(Paging::default(), Vec::new())), page_size, page_timeout }
    }

    /// `fetch` gives the page at an offset. A failure goes to its own caller alone, and the next one goes on
    /// from that page.
    pub async fn read<F>(&self, fetch: impl Fn(usize) -> F) -> Result<Arc<T::Whole>, Fault>
    where
        F: Future<Output = Result<Vec<T>, Fault>>,
    {
        let late = |_| Fault::new(Cause::Timeout, format!("no whole reply within {:.1?}", self.page_timeout));
        let mut seen = 0;
        loop {
            let step = tokio::time::timeout(self.page_timeout, self.advance(&mut seen, &fetch));
            if let Some(whole) = step.await.map_err(late)?? {
                return Ok(whole);
            }
        }
    }

    /// Moves `seen` on by a page or more. It fetches only if nobody else has got further, so that no caller
    /// waits for more than one page within one deadline.
    async fn advance<F>(
        &self,
        seen: &mut usize,
        fetch: impl Fn(usize) -> F,
    ) -> Result<Option<Arc<T::Whole>>, Fault>
    where
        F: Future<Output = Result<Vec<T>, Fault>>,
    {
        let mut reading = self.reading.lock().await;
        if let Reading::Partly(paging, items) = &mut *reading {
            let mut after = After::More;
            if paging.offset() == *seen {
                let page = fetch(paging.offset()).await?;
                after = paging.add(self.page_size, page.iter().map(T::id));
                items.extend(page);
            }
            *seen = paging.offset();
            match after {
                After::More => {}
                After::End => *reading = Reading::Whole(Arc::new(T::whole(std::mem::take(items)))),
                After::Endless(detail) => *reading = Reading::Endless(detail),
            }
        }
        match &*reading {
            Reading::Partly(..) => Ok(None),
            Reading::Whole(whole) => Ok(Some(whole.clone())),
            Reading::Endless(detail) => {
                Err(Fault::new(Cause::Stated, detail.clone()).with_class(Class::Limit))
            }
        }
    }
}
