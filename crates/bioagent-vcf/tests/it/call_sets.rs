use bioagent_vcf::{Aside, Error, Offered, Options, Selection, Warning, select};

use crate::fixture::*;
use crate::simulate::{Run, called, thinned};

fn selected(files: &[(&str, String)]) -> Result<Selection, Error> {
    let folder = Folder::new();
    let found = |(name, text): &(&str, String)| Offered {
        name: (*name).to_owned(),
        path: folder.write(name, text),
        is_named: false,
        is_gvcf: name.ends_with(".g.vcf"),
    };
    select("HG001", &files.iter().map(found).collect::<Vec<_>>(), Options::default(), &|_, _| {})
}

fn kept<'a>(files: &[(&'a str, String)]) -> Vec<&'a str> {
    let asides = selected(files).unwrap().asides;
    files.iter().zip(asides).filter(|(_, aside)| aside.is_none()).map(|(file, _)| file.0).collect()
}

fn calls(seed: u64) -> Vec<String> {
    called(&Run::USUAL.reads(seed))
}

#[test]
fn each_run_is_one_replicate_with_the_figures_of_its_final_file() {
    let (one, two) = (calls(1), calls(2));
    let files = [
        ("one.g.vcf", vcf(&one[9..])),
        ("one.vcf", vcf(&one)),
        ("one.q100.vcf", vcf(&one[5..])),
        ("one.exon.vcf", vcf(&one[..20])),
        ("two.raw.vcf", vcf(&two)),
        ("two.filtered.vcf", twin(&two)),
        ("two.annotated.vcf", vcf(&two)),
    ];
    assert_eq!(kept(&files), ["one.q100.vcf", "two.filtered.vcf"]);
    let found = selected(&files).unwrap().comparison.unwrap();
    assert_eq!(found.warnings, []);
    assert_eq!(found.overall.icc, compared(&[vcf(&one[5..]), vcf(&two)]).overall.icc);
}

#[test]
fn a_callers_stages_are_one_call_set() {
    let reads = Run::USUAL.reads(1);
    let stage = |seed| called(&thinned(&reads, 0.05, seed));
    let files = [
        ("full_alignment.vcf", vcf(&stage(1)[..90])),
        ("merge_output.vcf", vcf(&stage(2))),
        ("pileup.vcf", vcf(&stage(3)[30..])),
    ];
    assert_eq!(kept(&files), ["merge_output.vcf"]);
    assert!(selected(&files).unwrap().comparison.is_none());
}

#[test]
fn an_empty_or_foreign_file_is_set_aside_unless_it_is_named_like_a_replicate() {
    let beside =
        |name, text| selected(&[("rep1.vcf", vcf(&calls(1))), ("rep2.vcf", vcf(&calls(2))), (name, text)]);
    let (empty, foreign) = (vcf(&[""; 0]), vcf(&["chrM 73 A G PASS GT:AD 1/1:0,900"]));
    assert_eq!(beside("repeats.vcf", empty).unwrap().asides, [None, None, Some(Aside::NoCalls)]);
    let found = beside("mito.vcf", foreign).unwrap();
    assert!(matches!(found.asides[..], [None, None, Some(Aside::OtherPart { is_large: false, .. })]));
    assert_eq!(found.comparison.unwrap().warnings, []);

    let indels = vcf(&calls(1)[..50]).replace("\tA\tG\t", "\tA\tAG\t");
    let warnings = beside("indels.vcf", indels).unwrap().comparison.unwrap().warnings;
    assert_eq!(warnings, [Warning::PartNotCompared { file: "indels.vcf".into() }]);
}
