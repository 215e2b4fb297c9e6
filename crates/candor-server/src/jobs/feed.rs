//! Tells event streams at once of what this process has stored. Other processes' events are polled for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use crate::lock;

#[derive(Clone, Default)]
pub(crate) struct Feed(Arc<Mutex<HashMap<String, watch::Sender<()>>>>);

impl Feed {
    pub fn announce(&self, run: &str) {
        if let Some(watchers) = lock(&self.0).get(run) {
            watchers.send_replace(());
        }
    }

    pub fn subscribe(&self, run: &str) -> watch::Receiver<()> {
        let mut runs = lock(&self.0);
        runs.retain(|_, watchers| !watchers.is_closed());
        runs.entry(run.to_owned()).or_default().subscribe()
    }
}
