//! What a batch is asked for.

use std::path::PathBuf;
use std::sync::Arc;

use bioagent_qc::{Catalog, ReadOptions, SampleId, has_files};

use crate::Request;

/// One row of a sheet, or one ID of a list.
pub type Wanted = Result<Sample, BadRow>;

#[derive(Debug)]
pub struct Sample {
    pub request: Request,
    /// The other of an Illumina sheet's `Sample_ID` and `Sample_Name`.
    pub also_named: Option<SampleId>,
}

#[derive(Debug)]
pub struct BadRow {
    /// What stood in the place of the sample's ID.
    pub text: String,
    pub also_named: Option<String>,
    pub reason: String,
}

impl Sample {
    fn paths<'a>(&'a self, results: &'a [PathBuf]) -> &'a [PathBuf] {
        if self.request.paths.is_empty() { results } else { &self.request.paths }
    }
}

/// A sample whose files have its other name, and not its ID, goes by that name from here on.
pub(crate) fn name_as_their_files(rows: &mut [Wanted], results: &[PathBuf], options: ReadOptions) {
    let names = rows.iter().flatten().flat_map(|sample| {
        let both = std::iter::once(&sample.request.sample_id).chain(&sample.also_named);
        both.map(|name| (name, sample.paths(results)))
    });
    let options = ReadOptions { catalog: Some(Arc::new(Catalog::new(names))), ..options };
    for sample in rows.iter_mut().flatten() {
        let is_found = |name| has_files(name, sample.paths(results), &options);
        if sample
            .also_named
            .as_ref()
            .is_some_and(|name| !is_found(&sample.request.sample_id) && is_found(name))
            && let Some(name) = &mut sample.also_named
        {
            std::mem::swap(name, &mut sample.request.sample_id);
        }
    }
}
