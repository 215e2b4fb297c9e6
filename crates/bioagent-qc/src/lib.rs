//! Internal to BioAgent: benchmark formats, thresholds and verdicts. No stable API.
