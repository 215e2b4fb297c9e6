//! A record's sample column: its genotype and depths.

use crate::DepthConvention;
use crate::columns::places;
use crate::error::Cause;

/// Where the fields that matter stand in one FORMAT.
#[derive(Debug, Default)]
pub struct Layout {
    pub format: Vec<u8>,
    genotype: Option<usize>,
    depths: Option<Depths>,
}

#[derive(Debug, Clone, Copy)]
struct Depths {
    convention: DepthConvention,
    /// AD, AO or DV.
    counts: usize,
    /// RD, RO or DP.
    other: Option<usize>,
}

impl Layout {
    pub fn new(format: &[u8]) -> Self {
        let find = |key: &[u8]| format.split(|&byte| byte == b':').position(|field| field == key);
        let pair = |convention, counts: &[u8], other: &[u8]| {
            Some(Depths { convention, counts: find(counts)?, other: Some(find(other)?) })
        };
        let depths = pair(DepthConvention::RdAd, b"AD", b"RD")
            .or_else(|| Some(Depths { convention: DepthConvention::Ad, counts: find(b"AD")?, other: None }))
            .or_else(|| pair(DepthConvention::RoAo, b"AO", b"RO"))
            .or_else(|| pair(DepthConvention::AoDp, b"AO", b"DP"))
            .or_else(|| pair(DepthConvention::DvDp, b"DV", b"DP"));
        Self { format: format.to_vec(), genotype: find(b"GT"), depths }
    }

    /// The ALT's copies, its depth and the total, if the column starts with a diploid GT that carries the
    /// first ALT and has an AD of two numbers. `text` starts with the column, which is `length` bytes long.
    #[inline(always)]
    pub fn usual_call(&self, length: usize, text: &[u8]) -> Option<(u8, u32, u32)> {
        let (Some(0), Some(Depths { convention: DepthConvention::Ad, counts: at, .. })) =
            (self.genotype, self.depths)
        else {
            return None;
        };
        let window = text.first_chunk::<32>()?;
        let [first, b'/' | b'|', second, b':', ..] = *window else { return None };
        if (first ^ b'0') | (second ^ b'0') != 1 {
            return None;
        }
        let start = match at {
            1 => 4,
            _ => {
                let colons = (1..at).fold(places(window, *b"::"), |bits, _| bits & bits.wrapping_sub(1));
                Some(colons.trailing_zeros() as usize + 1).filter(|_| colons != 0)?
            }
        };
        let (reference, comma) = leading_number(text, start)?;
        let (alt, end) = leading_number(text, comma + 1)?;
        let is_pair =
            text.get(comma) == Some(&b',') && (end == length || end < length && text.get(end) == Some(&b':'));
        (is_pair && reference + alt > 0).then_some(((first & 1) + (second & 1), alt, reference + alt))
    }

    /// Fills `called` with an allele number for each chromosome copy. An uncalled copy is 0, like REF.
    pub fn genotype(&self, column: &[u8], alts: usize, called: &mut Vec<usize>) -> Result<(), Cause> {
        let text = subfield(column, self.genotype.ok_or(Cause::NoGenotype)?);
        called.clear();
        // Since VCF 4.4 the first copy may have a phase mark too.
        let copies = text.strip_prefix(b"|").or(text.strip_prefix(b"/")).unwrap_or(text);
        for copy in copies.split(|&byte| byte == b'/' || byte == b'|') {
            let allele = if copy == b"." { Some(0) } else { number(copy).map(|n| n as usize) };
            match allele {
                Some(allele) if allele <= alts && called.len() < usize::from(u8::MAX) => called.push(allele),
                _ => return Err(Cause::field("GT", text)),
            }
        }
        Ok(())
    }

    /// Fills `counts` with the depth of each ALT, and gives the site's total. `None` if a depth is
    /// missing or the depths do not fit the record's alleles.
    pub fn depths(
        &self,
        column: &[u8],
        alts: usize,
        counts: &mut Vec<u32>,
    ) -> Result<Option<(u32, DepthConvention)>, Cause> {
        let Some(Depths { mut convention, counts: at, other }) = self.depths else { return Ok(None) };
        counts.clear();
        for text in subfield(column, at).split(|&byte| byte == b',') {
            let Some(count) = depth(text)? else { return Ok(None) };
            counts.push(count);
        }
        let sum = counts.iter().try_fold(0u32, |sum, &count| sum.checked_add(count));
        let Some(sum) = sum else { return Err(Cause::field("a depth", subfield(column, at))) };
        let is_ad = matches!(convention, DepthConvention::Ad | DepthConvention::RdAd);
        let total = if is_ad && counts.len() == alts + 1 {
            convention = DepthConvention::Ad;
            counts.remove(0);
            Some(sum)
        } else if let Some(other) = other.filter(|_| counts.len() == alts) {
            let other = depth(subfield(column, other))?;
            match convention {
                DepthConvention::AoDp | DepthConvention::DvDp => other,
                _ => other.and_then(|reference| reference.checked_add(sum)),
            }
        } else {
            None
        };
        let fits = |&total: &u32| total > 0 && counts.iter().all(|&count| count <= total);
        Ok(total.filter(fits).map(|total| (total, convention)))
    }
}

/// A writer may drop trailing fields, which are then missing.
fn subfield(column: &[u8], index: usize) -> &[u8] {
    column.split(|&byte| byte == b':').nth(index).unwrap_or(b".")
}

fn depth(text: &[u8]) -> Result<Option<u32>, Cause> {
    match text {
        b"." | b"" => Ok(None),
        _ => number(text).map(Some).ok_or_else(|| Cause::field("a depth", text)),
    }
}

#[inline]
pub fn number(text: &[u8]) -> Option<u32> {
    if text.is_empty() || text.len() > 10 {
        return None;
    }
    let push = |number: u64, byte: &u8| byte.is_ascii_digit().then(|| number * 10 + u64::from(byte - b'0'));
    text.iter().try_fold(0, push)?.try_into().ok()
}

/// The first one to four digits at `start`, and where they end. It has no branch on how many there are.
#[inline(always)]
fn leading_number(text: &[u8], start: usize) -> Option<(u32, usize)> {
    let bytes = u32::from_le_bytes(*text.get(start..)?.first_chunk()?) ^ 0x3030_3030;
    // Digits are now 0 to 9, and adding 118 sets the top bit of anything greater.
    let others = (bytes.wrapping_add(0x7676_7676) | bytes) & 0x8080_8080;
    let digits = others.trailing_zeros() / 8;
    let aligned = bytes.checked_shl(32 - 8 * digits)?;
    let pairs = (aligned * 10 + (aligned >> 8)) & 0x00ff_00ff;
    Some(((pairs & 0xff) * 100 + (pairs >> 16), start + digits as usize))
}
