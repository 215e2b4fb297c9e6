//! What a batch is asked for.

use bioagent_qc::SampleId;

use crate::Request;

/// One row of a sheet, or one ID of a list.
pub type Wanted = Result<Sample, BadRow>;

#[derive(Debug)]
pub struct Sample {
    pub request: Request,
    /// An Illumina sheet's `Sample_Name`, for results that are not named by the ID.
    pub also_named: Option<SampleId>,
}

#[derive(Debug)]
pub struct BadRow {
    /// What stood in the place of the sample's ID.
    pub text: String,
    pub also_named: Option<String>,
    pub reason: String,
}
