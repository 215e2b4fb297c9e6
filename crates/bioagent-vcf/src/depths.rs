//! A record's read depths, by each caller's convention.

use crate::convention::DepthConvention;
use crate::error::Cause;
use crate::fields::{fraction, info_value, items, number, place, subfield};

/// The INFO fields that count the reads of this sample, and not genotypes or other samples' reads.
#[derive(Debug, Default, Clone, Copy)]
pub struct InfoDepths {
    pub af: bool,
    pub dp4: bool,
}

/// What depths are read from.
pub struct Site<'a> {
    pub reference: &'a [u8],
    pub alts: &'a [u8],
    pub alt_count: usize,
    pub info: &'a [u8],
    pub sample: &'a [u8],
    /// The genotype's allele numbers, if there is one.
    pub called: Option<&'a [usize]>,
}

impl Site<'_> {
    pub fn may_carry(&self, allele: usize) -> bool {
        self.called.is_none_or(|called| called.contains(&allele))
    }

    fn field(&self, index: usize) -> &[u8] {
        subfield(self.sample, index)
    }
}

/// Where a convention's fields stand in one FORMAT.
#[derive(Debug, Clone, Copy)]
pub enum Fields {
    EachAllele(usize),
    AltsAndReference(usize, usize),
    AltsAndTotal(usize, usize),
    /// The depths, and the ALTs that they are of.
    Local(usize, usize),
    /// For A, C, G and T.
    BaseTiers([usize; 4]),
    /// For ALT and REF.
    IndelTiers(usize, usize),
    FractionsAndTotal(usize, usize),
    InfoFractions,
    InfoStrands,
}

impl Fields {
    pub fn find(convention: DepthConvention, format: &[u8], info: InfoDepths) -> Option<Self> {
        let at = |key| place(format, key);
        Some(match convention {
            DepthConvention::FroFao => Self::AltsAndReference(at("FAO")?, at("FRO")?),
            DepthConvention::RdAd => Self::AltsAndReference(at("AD")?, at("RD")?),
            DepthConvention::Ad => Self::EachAllele(at("AD")?),
            DepthConvention::LaaLad => Self::Local(at("LAD")?, at("LAA")?),
            DepthConvention::RoAo => Self::AltsAndReference(at("AO")?, at("RO")?),
            DepthConvention::AoDp => Self::AltsAndTotal(at("AO")?, at("DP")?),
            DepthConvention::AdDp => Self::AltsAndTotal(at("AD")?, at("DP")?),
            DepthConvention::DvDp => Self::AltsAndTotal(at("DV")?, at("DP")?),
            DepthConvention::Tiers => match at("TIR") {
                Some(alt) => Self::IndelTiers(alt, at("TAR")?),
                None => Self::BaseTiers([at("AU")?, at("CU")?, at("GU")?, at("TU")?]),
            },
            DepthConvention::AfDp => Self::FractionsAndTotal(at("AF").or(at("VAF"))?, at("DP")?),
            DepthConvention::InfoAfDp => info.af.then_some(Self::InfoFractions)?,
            DepthConvention::InfoDp4 => info.dp4.then_some(Self::InfoStrands)?,
        })
    }

    /// Fills `counts` with the depth of each ALT, and gives the site's total. `None` if a depth is
    /// missing or the depths do not fit the record's alleles.
    pub fn read(self, site: &Site, counts: &mut Vec<u32>) -> Result<Option<u32>, Cause> {
        counts.clear();
        match self.total(site, counts) {
            Ok(total) => {
                let fits = counts.len() == site.alt_count && counts.iter().all(|&count| count <= total);
                Ok(fits.then_some(total))
            }
            Err(Unread::Missing) => Ok(None),
            Err(Unread::Invalid(cause)) => Err(cause),
        }
    }

    fn total(self, site: &Site, counts: &mut Vec<u32>) -> Result<u32, Unread> {
        let info = |key| info_value(site.info, key).ok_or(Unread::Missing);
        let reference = match self {
            Self::EachAllele(at) => {
                let mut depths = items(site.field(at));
                let reference = allele_depth(depths.next().ok_or(Unread::Missing)?, 0, site)?;
                alt_depths(depths, site, counts)?;
                reference
            }
            Self::AltsAndReference(alts, reference) => {
                alt_depths(items(site.field(alts)), site, counts)?;
                // Beside an AD of every allele, as VarDict writes it, RD is something else.
                if counts.len() != site.alt_count {
                    return Err(Unread::Missing);
                }
                depth(site.field(reference))?
            }
            Self::AltsAndTotal(alts, total) => {
                alt_depths(items(site.field(alts)), site, counts)?;
                return depth(site.field(total));
            }
            Self::Local(depths, alleles) => local(site.field(depths), site.field(alleles), site, counts)?,
            Self::BaseTiers(places) => {
                let of = |base: &[u8]| {
                    let named = |(name, _): &(&u8, usize)| base.eq_ignore_ascii_case(&[**name]);
                    first(site.field(b"ACGT".iter().zip(places).find(named).ok_or(Unread::Missing)?.1))
                };
                for alt in items(site.alts) {
                    counts.push(of(alt)?);
                }
                of(site.reference)?
            }
            Self::IndelTiers(alt, reference) => {
                counts.push(first(site.field(alt))?);
                first(site.field(reference))?
            }
            Self::FractionsAndTotal(fractions, total) => {
                return shares(site.field(fractions), site.field(total), counts);
            }
            Self::InfoFractions => return shares(info("AF")?, info("DP")?, counts),
            Self::InfoStrands => {
                let strands = items(info("DP4")?).map(depth).collect::<Result<Vec<_>, _>>()?;
                let (reference, alt) = strands.split_at_checked(2).ok_or(Unread::Missing)?;
                counts.extend((alt.len() == 2).then_some(sum(0, alt)?));
                sum(0, reference)?
            }
        };
        sum(reference, counts)
    }
}

enum Unread {
    Missing,
    Invalid(Cause),
}

fn depth(text: &[u8]) -> Result<u32, Unread> {
    match text {
        b"." | b"" => Err(Unread::Missing),
        _ => number(text).ok_or_else(|| Unread::Invalid(Cause::field("a depth", text))),
    }
}

/// Octopus counts reads only for the alleles that it calls.
fn allele_depth(text: &[u8], allele: usize, site: &Site) -> Result<u32, Unread> {
    if text == b"." && !site.may_carry(allele) { Ok(0) } else { depth(text) }
}

fn alt_depths<'a>(
    depths: impl Iterator<Item = &'a [u8]>,
    site: &Site,
    counts: &mut Vec<u32>,
) -> Result<(), Unread> {
    for (index, text) in depths.enumerate() {
        counts.push(allele_depth(text, index + 1, site)?);
    }
    Ok(())
}

/// Gives REF's depth. An ALT that LAA leaves out has no reads to speak of.
fn local(depths: &[u8], alleles: &[u8], site: &Site, counts: &mut Vec<u32>) -> Result<u32, Unread> {
    let alleles: Option<Vec<usize>> = items(alleles).map(|text| number(text).map(|n| n as usize)).collect();
    let alleles =
        alleles.filter(|alleles| items(depths).count() == alleles.len() + 1).ok_or(Unread::Missing)?;
    if site.called.unwrap_or_default().iter().any(|called| *called > 0 && !alleles.contains(called)) {
        return Err(Unread::Missing);
    }
    counts.resize(site.alt_count, 0);
    for (allele, text) in alleles.iter().zip(items(depths).skip(1)) {
        *allele.checked_sub(1).and_then(|index| counts.get_mut(index)).ok_or(Unread::Missing)? = depth(text)?;
    }
    first(depths)
}

/// The first of a list of depths. Strelka's second counts poorer reads too.
fn first(depths: &[u8]) -> Result<u32, Unread> {
    depth(items(depths).next().unwrap_or_default())
}

/// Gives the total, of which each ALT has its fraction, to the nearest read.
fn shares(fractions: &[u8], total: &[u8], counts: &mut Vec<u32>) -> Result<u32, Unread> {
    let total = depth(total)?;
    for text in items(fractions) {
        counts.push((fraction(text).ok_or(Unread::Missing)? * f64::from(total)).round() as u32);
    }
    Ok(total)
}

fn sum(start: u32, counts: &[u32]) -> Result<u32, Unread> {
    counts.iter().try_fold(start, |sum, count| {
        sum.checked_add(*count)
            .ok_or_else(|| Unread::Invalid(Cause::field("a depth", sum.to_string().as_bytes())))
    })
}
