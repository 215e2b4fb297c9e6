//! Which column is read, and calls that have no genotype.

use bioagent_vcf::{DepthConvention, Measure, Options, Undefined};

use crate::fixture::*;

/// The column that is read of a joint file, and whether it is somatic.
fn chosen(meta: &str, samples: &str, column: Option<&str>) -> Result<(String, bool), String> {
    let calls = " 0/1".repeat(samples.split(' ').count());
    let files = [vcf_of(meta, samples, &[format!("1 5 A G . GT{calls}")]), twin(&["1 5 A G . GT 0/1"])];
    let folder = Folder::new();
    let found = folder.compare_with(&files, Options { column, regions: None });
    let file = found.map_err(|error| folder.message(error))?.replicates.remove(0);
    Ok((file.column, file.somatic))
}

#[test]
fn the_option_comes_first_then_the_name_then_an_alias_then_the_tumour() {
    for (meta, samples, option, column, somatic) in [
        ("tumor_sample=T", "T HG001 other", Some("other"), "other", false),
        ("tumor_sample=T", "T NA12878 HG001", None, "HG001", false),
        ("tumor_sample=T", "T NA12878_b gm12878", None, "gm12878", false),
        ("tumor_sample=T", "NORMAL TUMOR T", None, "T", true),
        ("tumor_sample=HG001", "BLOOD HG001", None, "HG001", true),
        ("source=x", "NORMAL TUMOR", None, "TUMOR", true),
        ("tumor_sample=renamed", "tumour normal", None, "tumour", true),
        ("source=x", "TUMOR", None, "TUMOR", false),
        ("INFO=<ID=TLOD,Number=A,Type=Float>", "S", None, "S", true),
    ] {
        assert_eq!(chosen(meta, samples, option), Ok((column.into(), somatic)), "{samples}");
    }
}

#[test]
fn a_column_is_never_guessed() {
    for (meta, samples) in [
        ("source=x", "TUMOR RELAPSE"),
        ("source=x", "NA12878 GM12878"),
        ("source=x", "NA12878_a NA24385"),
        ("tumor_sample=A\n##tumor_sample=B", "A B"),
    ] {
        let names = samples.replace(' ', ", ");
        let message =
            format!("a.vcf: has no sample named HG001; its samples are {names}. Choose one with --column");
        assert_eq!(chosen(meta, samples, None), Err(message));
    }
    assert_eq!(
        chosen("source=x", "HG001 B", Some("C")).unwrap_err(),
        "a.vcf: has no column named C, which --column asks for; its samples are HG001, B"
    );
}

#[test]
fn calls_without_genotypes_have_every_figure_but_genotype_concordance() {
    let strelka = vcf_of(
        "source=strelka",
        "NORMAL TUMOR",
        &[
            "1 1 A G PASS DP:AU:CU:GU:TU 50:50,50:0,0:0,0:0,0 44:30,33:2,2:10,19:0,0",
            "1 2 CT C PASS DP:TAR:TIR 50:50,50:0,0 44:36,40:4,9",
            "1 3 A G LowEVS DP:AU:CU:GU:TU 50:50,50:0,0:0,0:0,0 44:30,33:2,2:10,19:0,0",
        ],
    );
    let lofreq = format!(
        "##fileformat=VCFv4.0\n{COLUMNS}\n\
         1\t1\t.\tA\tG\t90\tPASS\tDP=400;AF=0.250000;SB=0;DP4=140,140,50,50\n\
         1\t2\t.\tCT\tC\t90\tPASS\tDP=400;AF=0.100000;SB=0;DP4=170,170,20,20;INDEL\r\n"
    );
    let genotyped = vcf(&["1 1 A G . GT:AD 0/1:60,20", "1 2 CT C . GT:AD 0/1:72,8"]);
    let comparison = compared(&[strelka, lofreq, genotyped]);
    let files: Vec<_> = comparison
        .replicates
        .iter()
        .map(|file| (&*file.column, file.somatic, file.depth_convention.unwrap()))
        .collect();
    use DepthConvention::*;
    assert_eq!(files, [("TUMOR", true, Tiers), ("", true, InfoAfDp), ("HG001", false, Ad)]);
    assert_eq!((comparison.overall.n_variants, comparison.overall.n_heterozygous), (2, 0));
    for pair in &comparison.overall.pairs {
        assert_eq!(pair.overlap, Measure::Value(1.0));
        assert_eq!(pair.genotype_concordance, Measure::Undefined(Undefined::NoGenotypes));
        assert_eq!(pair.bland_altman.value().unwrap().limits, [0.0, 0.0]);
    }
}

#[test]
fn germline_calls_still_need_a_genotype() {
    for file in
        [vcf_of("source=x", "HG001 HG002", &["1 5 A G . AD 9,9 9,0"]), vcf(&["1 5 A G . LGT:LAD 0/0:9,0"])]
    {
        let folder = Folder::new();
        let error = folder.compare(&[file, twin(&["1 5 A G . GT 0/1"])], None).unwrap_err();
        assert!(folder.message(error).starts_with("a.vcf, line 4: FORMAT has no GT"));
    }
}
