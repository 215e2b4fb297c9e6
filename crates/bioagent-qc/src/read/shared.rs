//! The files of a sample whose result or calls are also another sample's.

use std::path::Path;

use super::ReadOptions;
use super::catalog::Finding;
use super::owner::Id;
use super::walk::{Found, columns};
use crate::evidence::{Format, Input, SharedFile};
use crate::value::SampleId;

/// One for each such file, however many samples have it.
pub(super) fn shared_files(
    sample: &SampleId,
    inputs: &[Input],
    found: &Found,
    options: &ReadOptions,
) -> Vec<SharedFile> {
    let (id, catalog) = (Id::of(sample.as_str()), &found.catalog);
    let shared = |input: &Input| {
        let path = Path::new(&input.path);
        let other_owner = |twin: &Path, finding: &Finding| match finding {
            Finding::NamedFor(other) => Some(other.clone()),
            Finding::Below(_) if found.own.contains(twin) => None,
            Finding::Below(below) => {
                let other = found.foreign.get(twin).cloned().or_else(|| catalog.named_in(below, options))?;
                let other_id = Id::of(other.as_str());
                // `kept/first.csv` is nobody's, and a file that was named goes by the name that it was given.
                let is_like_an_id =
                    other_id.looks_like_id() || !id.looks_like_id() || options.pattern.is_some();
                let is_a_sample =
                    catalog.declared.contains(other_id.key()) || (is_like_an_id && found.own.contains(path));
                is_a_sample.then_some(other)
            }
        };
        let (other_sample, other_path) =
            catalog.twins(path, input.format, options).find_map(|(twin, finding)| {
                let other =
                    other_owner(twin, finding).filter(|other| Id::of(other.as_str()).key() != id.key())?;
                Some((other, twin.display().to_string()))
            })?;
        Some(SharedFile {
            path: input.path.clone(),
            run: input.run.clone(),
            other_sample: other_sample.to_string(),
            other_path,
        })
    };
    let is_joint = |input: &Input| {
        let columns = if input.format == Format::Vcf { columns(Path::new(&input.path)) } else { Vec::new() };
        options.column.is_none()
            && columns.len() > 1
            && columns.iter().any(|name| Id::of(name).key() == id.key())
    };
    let results = inputs.iter().filter(|input| !matches!(input.format, Format::Bed | Format::HappyRunInfo));
    results.filter(|input| !is_joint(input)).filter_map(shared).collect()
}
