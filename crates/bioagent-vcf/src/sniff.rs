//! Recognises a file by its first lines and its last bytes.

use std::path::Path;

use crate::error::{Cause, Error, Fault};
use crate::header::Header;
use crate::input::{Compression, Input, Lines};

/// A gVCF shows a reference block or a symbolic "any other allele" this early.
const RECORDS_TO_SEE: usize = 200;
const BYTES_TO_SEE: u64 = 1 << 20;

/// What a file is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Vcf,
    Gvcf,
    /// hap.py's annotated output, whose samples are TRUTH and QUERY.
    HappyVcf,
    /// A tabix, CSI or Tribble index.
    Index,
    /// Anything else, an empty file included.
    Other,
}

/// Says what a file is, from its content, whether plain, gzip or BGZF.
///
/// A VCF whose header or end is damaged is an error, and so is BCF. Damage further in, or at the end of
/// a gzip file that is not BGZF, is found by [`compare`](crate::compare).
pub fn sniff(path: &Path) -> Result<Kind, Error> {
    kind(path).map_err(|fault| fault.in_file(path))
}

fn kind(path: &Path) -> Result<Kind, Fault> {
    let input = Input::open(path)?;
    let mut lines = input.lines()?;
    let start = lines.peek()?;
    if [b"TBI\x01", b"CSI\x01", b"TIDX"].iter().any(|magic| start.starts_with(*magic)) {
        return Ok(Kind::Index);
    }
    let header = match Header::read(&mut lines) {
        Err(Fault::Content { cause: Cause::NotVcf | Cause::Empty, .. }) => return Ok(Kind::Other),
        header => header?,
    };
    if header.is_happy_output() {
        return Ok(Kind::HappyVcf);
    }
    let kind = if has_gvcf_record(&mut lines)? { Kind::Gvcf } else { Kind::Vcf };
    input.check_bgzf_end()?;
    if input.compression == Compression::None && !input.ends_with(b"\n")? {
        return Err(Cause::CutOffLine.into());
    }
    Ok(kind)
}

/// The header is no guide: a VCF genotyped from a gVCF keeps its lines.
fn has_gvcf_record(lines: &mut Lines) -> Result<bool, Fault> {
    let last_byte = lines.bytes + BYTES_TO_SEE;
    for _ in 0..RECORDS_TO_SEE {
        let Some(line) = lines.next()? else { break };
        let mut columns = line.split(|&byte| byte == b'\t');
        if let (Some(alt), Some(info)) = (columns.nth(4), columns.nth(2)) {
            let is_block =
                alt == b"." && info.split(|&byte| byte == b';').any(|key| key.starts_with(b"END="));
            if is_block || alt.ends_with(b"<NON_REF>") || alt.ends_with(b"<*>") {
                return Ok(true);
            }
        }
        if lines.bytes > last_byte {
            break;
        }
    }
    Ok(false)
}
