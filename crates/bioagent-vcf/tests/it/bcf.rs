//! `synthetic.bcf` is what `bcftools view --no-version -Ob` 1.16 makes of `synthetic.vcf`.

use std::io::Read;

use bioagent_vcf::{Kind, sniff};

use crate::fixture::*;

const TEXT: &[u8] = include_bytes!("../data/synthetic.vcf");
const BCF: &[u8] = include_bytes!("../data/synthetic.bcf");

fn uncompressed() -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::MultiGzDecoder::new(BCF).read_to_end(&mut bytes).unwrap();
    bytes
}

/// The place after the header, and after each record.
fn record_ends(bytes: &[u8]) -> Vec<usize> {
    let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    let next = |&at: &usize| (at < bytes.len()).then(|| at + 8 + word(at) + word(at + 4));
    std::iter::successors(Some(9 + word(5)), next).collect()
}

#[test]
fn bcf_gives_the_figures_of_its_text() {
    let expected = compared(&[TEXT, &[TEXT, b"\n"].concat()]);
    assert_eq!((expected.replicates[0].alleles, expected.overall.n_variants), (7, 6));
    for file in [BCF.to_vec(), uncompressed(), bgzf(uncompressed(), 3)] {
        let found = compared(&[TEXT, &file]);
        assert_eq!(found.overall, expected.overall);
        let digest = <sha2::Sha256 as sha2::Digest>::digest(&file);
        assert_eq!(found.replicates[1].sha256, hex::encode(digest));
        let seen = sniff(&Folder::new().write("file", file)).unwrap();
        assert_eq!((seen.kind, seen.columns), (Kind::Vcf, vec!["other".into(), "HG001".into()]));
    }
}

#[test]
fn a_bcf_that_is_cut_off_is_refused() {
    let (folder, plain) = (Folder::new(), uncompressed());
    let ends = record_ends(&plain);
    let within_records =
        (4..plain.len()).filter(|length| !ends.contains(length)).map(|length| &plain[..length]);
    for cut in (2..BCF.len()).map(|length| &BCF[..length]).chain(within_records) {
        let message = folder.message(folder.compare(&[TEXT, cut], None).unwrap_err());
        assert!(message.starts_with("b.vcf") && message.contains("cut off"), "at {}: {message}", cut.len());
    }
}

#[test]
fn a_damaged_bcf_is_read_or_refused_by_name() {
    let (folder, plain) = (Folder::new(), uncompressed());
    let mut random = fastrand::Rng::with_seed(3);
    let mut refused = 0;
    for at in (4..9).chain(record_ends(&plain)[0]..plain.len()) {
        for byte in [0xf1, 0x81, random.u8(..)] {
            let mut file = plain.clone();
            file[at] = byte;
            if let Err(error) = folder.compare(&[TEXT, &file], None) {
                assert!(!error.is_io() && error.to_string().contains("b.vcf"), "{error}");
                refused += 1;
            }
        }
    }
    assert!(refused > 500, "{refused}");
}
