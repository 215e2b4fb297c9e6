//! Internal to Candor: the claim check. No stable API.
