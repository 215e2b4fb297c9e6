//! A runtime for AI agents that fail honestly.
