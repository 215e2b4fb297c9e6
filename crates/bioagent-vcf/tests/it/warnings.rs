use bioagent_vcf::{Warning, giab_sample};

use crate::fixture::*;
use crate::simulate::{Run, called};

fn warnings(files: &[String]) -> Vec<Warning> {
    compared(files).warnings
}

/// The calls of one synthetic person's run.
fn calls(run: u64) -> Vec<String> {
    called(&Run::USUAL.reads(run))
}

fn beside_clean(other: String) -> Vec<Warning> {
    warnings(&[vcf_of("contig=<ID=chr1,length=248956422>", "NA12878", &calls(1)), other])
}

#[test]
fn a_copy_or_an_extract_is_named_however_it_is_stored() {
    let (calls, all) = (calls(1), calls(1).len());
    let same = |alleles| [Warning::SameCalls { a: "a".into(), b: "b".into(), alleles: alleles as u64 }];
    assert_eq!(compared(&[vcf(&calls).into_bytes(), gzip(vcf(&calls))]).warnings, same(all));
    assert_eq!(beside_clean(vcf(&calls)), same(all));
    assert_eq!(beside_clean(vcf(&calls[7..])), same(all - 7));
    let found = warnings(&[vcf(&calls[..all - 7]), vcf(&calls[7..])]);
    assert!(matches!(found[..], [Warning::SameReads { sites, equal, .. }] if sites == equal), "{found:?}");
}

#[test]
fn without_depths_or_with_few_sites_independence_is_unknown() {
    let unknown = |sites| [Warning::IndependenceUnknown { a: "a".into(), b: "b".into(), sites }];
    assert_eq!(beside_clean(vcf(&calls(2)).replace("GT:AD", "GT:XX")), unknown(0));
    let few = |shift| vcf(&snvs(6, |index| usual_call(index + shift)));
    assert_eq!(warnings(&[few(0), few(3)]), unknown(4));

    let many = snvs(1_000, usual_call);
    let found = warnings(&[vcf(&many), twin(&many)].map(|text| text.replace("GT:AD", "GT:XX")));
    assert!(matches!(found[..], [Warning::SameCalls { alleles: 1_000, .. }]));
}

#[test]
fn clean_replicates_raise_none() {
    assert_eq!(beside_clean(vcf(&calls(2))), []);
    // A somatic caller writes 0/1 whatever the fraction.
    assert_eq!(beside_clean(vcf(&calls(2)).replace("1/1", "0/1")), []);
}

#[test]
fn another_persons_genotypes_are_a_swap_with_or_without_depths() {
    let other = Run { mix: 1.0, ..Run::USUAL }.vcf(2);
    let found = beside_clean(other.replace("GT:AD", "GT:XX"));
    assert!(matches!(found[..], [Warning::SampleSwap { .. }, Warning::IndependenceUnknown { .. }]));
    assert!(matches!(beside_clean(other)[..], [Warning::SampleSwap { .. }]));
}

#[test]
fn unrelated_columns_need_enough_agreeing_genotypes() {
    let is_doubted = |columns: [&str; 2], count| {
        let files =
            [1, 2].map(|run| vcf_of("source=synthetic", columns[run - 1], &calls(run as u64)[..count]));
        warnings(&files).iter().any(|warning| matches!(warning, Warning::UnrelatedColumns { .. }))
    };
    assert!(is_doubted(["PT1", "PT12"], 15));
    assert!(!is_doubted(["PT1", "PT12"], 60));
    assert!(!is_doubted(["HG001_a", "NA12878"], 15));
}

#[test]
fn a_mixture_is_only_held_in_long_reads_and_not_sought_in_a_tumour() {
    let mixed = called(&Run { mix: 0.1, ..Run::USUAL }.reads(2));
    let found = |meta| beside_clean(vcf_of(meta, "HG001", &mixed));
    assert!(matches!(found("source=synthetic")[..], [Warning::OtherReads { is_certain: true, .. }]));
    assert!(matches!(found("source=Clair3")[..], [Warning::OtherReads { is_certain: false, .. }]));
    assert_eq!(found("INFO=<ID=TLOD,Number=A>"), []);
}

#[test]
fn a_callers_contamination_filter_is_named_only_when_on() {
    let called = |share| {
        let meta = format!("GATKCommandLine=<CommandLine=\"x --contamination-fraction-to-filter {share}\">");
        beside_clean(vcf_of(&meta, "HG001", &calls(2)))
    };
    assert_eq!(called("0.0"), []);
    assert_eq!(called("0.15"), [Warning::ContaminationRemoved { replicate: "b".into(), share: 0.15 }]);
}

#[test]
fn another_build_shows_in_the_header_or_the_positions() {
    let (a, b) = (String::from("a"), String::from("b"));
    assert_eq!(
        beside_clean(vcf_of("contig=<ID=1,length=249250621,assembly=b37>", "HG001", &calls(2))),
        [Warning::GenomeBuild {
            a: a.clone(),
            b: b.clone(),
            contig: "1".into(),
            a_length: 248956422,
            b_length: 249250621
        }]
    );
    assert_eq!(
        beside_clean(vcf(&calls(2)[..200]).replace("\n1\t", "\n1\t900")),
        [
            Warning::AlmostNothingShared { a: a.clone(), b: b.clone(), shared: 0, alleles: 200 },
            Warning::IndependenceUnknown { a, b, sites: 0 }
        ]
    );
}

#[test]
fn another_genome_in_a_bottle_sample_is_named() {
    let warnings = beside_clean(vcf_of("source=synthetic", "na24385_rep2", &calls(2)));
    let warnings: Vec<_> = warnings.iter().map(Warning::to_string).collect();
    assert_eq!(warnings, ["The sample column of b is na24385_rep2, which names HG002, not HG001."]);
    assert_eq!(giab_sample("HG001_GRCh38_NA12878.vcf"), Some("HG001"));
    assert_eq!(["HG00100", "HG002_vs_HG003", "TUMOR"].map(giab_sample), [None; 3]);
}

#[test]
fn the_blind_spots_are_named() {
    let warnings = |call: &str| {
        let records = snvs(30, |index| if index < 3 { usual_call(index) } else { call.into() });
        warnings(&[vcf(&records), twin(&records)]).pop()
    };
    assert_eq!(warnings("0/1:20,20"), Some(Warning::MostlyHeterozygous { heterozygous: 29, n_variants: 30 }));
    assert_eq!(warnings("1/1:0,40"), Some(Warning::MostlyHomozygous { homozygous: 28, n_variants: 30 }));
}
