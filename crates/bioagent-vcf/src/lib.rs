//! Internal to BioAgent: reproducibility of replicate VCFs. No stable API.
