//! Internal to Candor: graphs, failure classes, evidence and journal events. No stable API.
