//! The pipeline API lists every sample's concordance rows and alerts together, so a batch reads them once.
//!
//! This sits below the tools: each run still makes its own call, and so has the page in its own journal.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use bioagent_qc::pipeline::{Alert, ConcordanceRow};
use candor::http::{Request, Response};
use candor::{Bytes, Fault, Transport, async_trait, read_json};
use tokio::sync::OnceCell;

use crate::Address;

type Page = Arc<OnceCell<Response<Bytes>>>;
type IsSound = fn(&Response<Bytes>) -> bool;

pub(crate) struct SharedPages<T> {
    network: T,
    /// How the addresses of each list's pages begin.
    lists: [(String, IsSound); 2],
    pages: Mutex<HashMap<String, Page>>,
}

impl<T> SharedPages<T> {
    pub fn new(network: T, pipeline: &Address) -> Self {
        let start = |list| format!("{}?", pipeline.join(["api", "v1", list]));
        let lists: [(String, IsSound); 2] = [
            (start("concordance"), |page| read_json::<Vec<ConcordanceRow>>(page).is_ok()),
            (start("alerts"), |page| read_json::<Vec<Alert>>(page).is_ok()),
        ];
        Self { network, lists, pages: Mutex::default() }
    }
}

#[async_trait]
impl<T: Transport> Transport for SharedPages<T> {
    async fn send(&self, request: Request<Bytes>, max_bytes: usize) -> Result<Response<Bytes>, Fault> {
        let address = request.uri().to_string();
        let Some((_, is_sound)) = self.lists.iter().find(|(start, _)| address.starts_with(start)) else {
            return self.network.send(request, max_bytes).await;
        };
        let page =
            self.pages.lock().unwrap_or_else(PoisonError::into_inner).entry(address).or_default().clone();
        // A failure, be it a login page under status 200, goes to its own caller alone. The next in line tries anew.
        let fetch = || async {
            match self.network.send(request, max_bytes).await {
                Ok(response) if response.status().is_success() && is_sound(&response) => Ok(response),
                failed => Err(Box::new(failed)),
            }
        };
        page.get_or_try_init(fetch).await.cloned().or_else(|failed| *failed)
    }
}
