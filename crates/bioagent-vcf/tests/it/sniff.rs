use bioagent_vcf::{Kind, sniff};

use crate::fixture::*;

fn kind(bytes: impl AsRef<[u8]>) -> Result<Kind, String> {
    let folder = Folder::new();
    sniff(&folder.write("file", bytes)).map(|found| found.kind).map_err(|error| folder.message(error))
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
        (vcf_of("source=synthetic", "TRUTH QUERY", &["1 5 A G . GT 0/1 0/1"]), Kind::Benchmarked),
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
    assert_eq!(kind(bgzf("BCF\x02\x02", 99)).unwrap_err(), "file: is cut off: the BCF data ends early");
}

/// A file that declares keys such as "INFO/END", with records of "REF ALT INFO [FORMAT SAMPLE]".
fn declaring(keys: &str, records: &[&str]) -> String {
    let mut text = "##fileformat=VCFv4.2\n".to_owned();
    for (section, key) in keys.split(' ').filter_map(|key| key.split_once('/')) {
        text += &format!("##{section}=<ID={key},Number=1,Type=String,Description=\"Synthetic\">\n");
    }
    let has_sample = records.first().map_or(keys.contains("FORMAT"), |record| record.split(' ').count() > 3);
    text += &format!("{COLUMNS}{}\n", if has_sample { "\tFORMAT\tS" } else { "" });
    for (index, record) in records.iter().enumerate() {
        let fields: Vec<_> = record.split(' ').collect();
        text += &format!(
            "1\t{}\t.\t{}\t50\tPASS\t{}\n",
            index + 1,
            fields[..2].join("\t"),
            fields[2..].join("\t")
        );
    }
    text
}

#[test]
fn structural_calls_are_told_from_small_variants() {
    let insertion = format!("A A{} . GT 0/1", "C".repeat(50));
    let (deletion, snv) = ("N <DEL> END=900;SVTYPE=DEL GT 0/1", "A G . GT:AD 0/1:9,9");
    for (what, keys, records, expected) in [
        ("copy number", "", &["N . END=90;REFLEN=89 GT:SM:CN ./.:1:2", deletion][..], Kind::Structural),
        ("normal ploidy", "", &["N . END=9000 DC:NDC 30:1"], Kind::Structural),
        ("repeats", "", &["C . END=9;REPID=HTT GT 0/0", "C <STR9> END=9 GT 0/1"], Kind::Structural),
        ("spelt-out repeats", "", &["CAG CAGCAG TRID=HTT;END=9 GT 0/1"], Kind::Structural),
        ("Manta", "", &["A A]2:5] SVTYPE=BND GT 0/1", "ACCCCCCCCC A SVTYPE=DEL GT 0/1"], Kind::Structural),
        ("spelt-out insertion", "", &[&insertion], Kind::Structural),
        ("no sample", "", &["N <DUP> END=900"], Kind::Structural),
        ("no structural call", "INFO/SVTYPE FORMAT/GT", &[], Kind::Structural),
        ("no repeat call", "INFO/REPID FORMAT/GT", &[], Kind::Structural),
        ("no small call", "FORMAT/GT FORMAT/AD", &[], Kind::Vcf),
        ("no call of VarDict's", "INFO/SVTYPE INFO/TYPE FORMAT/GT", &[], Kind::Vcf),
        ("both", "INFO/SVTYPE", &[deletion, &insertion, snv], Kind::Vcf),
        ("a typed SNV", "INFO/SVTYPE", &["A G SVTYPE=SNV GT 0/1"], Kind::Vcf),
        ("blocks", "INFO/SVTYPE", &["A . END=9 GT:DP 0/0:30", deletion], Kind::Gvcf),
    ] {
        assert_eq!(kind(declaring(keys, records)), Ok(expected), "{what}");
    }
}

#[test]
fn truth_sets_site_lists_and_benchmarkers_output_are_no_calls_of_a_run() {
    for (keys, record, expected) in [
        ("", "A G platforms=4;callsets=6 GT:PS:DP:ADALL:AD:GQ 0/1:.:600:99,99:150,150:400", Kind::TruthSet),
        ("", "A G . GT:ADALL:AD 0/1:99,99:150,150", Kind::TruthSet),
        ("", "A G MTD=bwa_gatk;KM=9.1;KFP=0;KFF=0 GT 0|1", Kind::TruthSet),
        ("INFO/platforms FORMAT/ADALL", "A G platforms=4;callsets=6 GT:AD:DP 0/1:9,9:18", Kind::Vcf),
        ("", "A G platforms=4;callsets=6 GT:AD:PL:ADALL 0/1:9,9:90,0,90:99,99", Kind::Vcf),
        ("INFO/platforms INFO/callsets", "A G . GT 0/1", Kind::Vcf),
        ("", "A G .", Kind::SitesOnly),
        ("", "A G AC=1;AF=0.5;AN=2;DP=30", Kind::SitesOnly),
        ("", "A G DP=100;AF=0.1;SB=0;DP4=45,45,5,5", Kind::Vcf),
        ("FORMAT/BD FORMAT/EA", "A G . GT:BD:EA 0/1:TP:1", Kind::Benchmarked),
        ("INFO/SYNC INFO/CALL", "A G SYNC=1;CALL=TP GT 0/1", Kind::Benchmarked),
        ("INFO/TruScore", "N <DEL> TruScore=99 GT 0/1", Kind::Benchmarked),
    ] {
        assert_eq!(kind(declaring(keys, &[record])), Ok(expected), "{record}");
    }
}

#[test]
fn the_columns_are_named_and_never_altered() {
    let text = vcf_of("source=synthetic", "Zoë PT-2", &["1 5 A G . GT 0/1 0/1"]);
    assert_eq!(sniff(&Folder::new().write("file", &text)).unwrap().columns, ["Zoë", "PT-2"]);
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    assert!(kind(latin1).unwrap_err().starts_with("file, line 3: a sample's name is not UTF-8"));
}
