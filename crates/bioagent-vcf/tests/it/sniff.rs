use bioagent_vcf::{Kind, sniff};

use crate::fixture::*;

fn kind(bytes: impl AsRef<[u8]>) -> Result<Kind, String> {
    let folder = Folder::new();
    sniff(&folder.write("file", bytes)).map_err(|error| folder.message(error))
}

#[test]
fn content_decides_however_it_is_compressed() {
    let block = |alt| vcf(&["1 1 A G . GT 0/1", &format!("1 5 A {alt} . GT 0/0")]);
    for (text, expected) in [
        (vcf_of("ALT=<ID=NON_REF>", "HG001", &snvs(300, usual_call)), Kind::Vcf),
        (block("."), Kind::Vcf),
        (block("<NON_REF>"), Kind::Gvcf),
        (block("G,<*>"), Kind::Gvcf),
        (block(".").replace(".\tGT\t0/0", "END=9\tGT\t0/0"), Kind::Gvcf),
        (vcf_of("source=synthetic", "TRUTH QUERY", &["1 5 A G . GT 0/1 0/1"]), Kind::HappyVcf),
        ("TBI\x01\0".into(), Kind::Index),
        ("CSI\x01\0".into(), Kind::Index),
        ("TIDX\x01\0".into(), Kind::Index),
        ("Type,Filter\nSNP,PASS".into(), Kind::Other),
        ("# Notes\nA VCF starts with ##fileformat=VCFv4.2\n".into(), Kind::Other),
        (String::new(), Kind::Other),
    ] {
        for file in [gzip(&text), bgzf(&text, 1_000), text.into_bytes()] {
            assert_eq!(kind(file), Ok(expected));
        }
    }
}

#[test]
fn a_damaged_vcf_is_an_error() {
    let text = vcf(&snvs(300, usual_call)).into_bytes();
    for cut in
        [&text[..25], &text[..text.len() - 1], &gzip(&text)[..15], &gzip(&text)[..300], &bgzf_block(&text)]
    {
        assert!(kind(cut).unwrap_err().contains("cut off"));
    }
    assert_eq!(kind(bgzf("BCF\x02\x02", 99)).unwrap_err(), "file: is BCF; convert it with bcftools view -Oz");
}
