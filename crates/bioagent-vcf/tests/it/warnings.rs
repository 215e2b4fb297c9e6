use bioagent_vcf::{Warning, giab_sample};

use crate::fixture::*;

/// Most of these tests change only a header, and so have the same calls.
fn warnings(files: &[String]) -> Vec<Warning> {
    let mut warnings = compared(files).warnings;
    warnings.retain(|warning| !matches!(warning, Warning::SameCalls { .. }));
    warnings
}

fn beside_clean(other: String) -> Vec<Warning> {
    warnings(&[vcf_of("contig=<ID=chr1,length=248956422>", "NA12878", &snvs(300, usual_call)), other])
}

#[test]
fn a_copy_under_another_header_is_named_and_one_other_depth_is_enough_to_differ() {
    let (calls, same) =
        (snvs(300, usual_call), Warning::SameCalls { a: "a".into(), b: "b".into(), alleles: 300 });
    assert_eq!(compared(&[vcf(&calls), vcf_of("source=copy", "NA12878", &calls)]).warnings, [same]);
    let other = snvs(300, |index| if index == 7 { "0/1:19,23".into() } else { usual_call(index) });
    assert_eq!(compared(&[vcf(&calls), vcf(&other)]).warnings, []);
}

#[test]
fn clean_replicates_raise_none() {
    assert_eq!(beside_clean(vcf(&snvs(290, |index| usual_call(index + 3)))), []);
    // A somatic caller writes 0/1 whatever the fraction.
    assert_eq!(beside_clean(vcf(&snvs(300, |index| usual_call(index).replace("1/1", "0/1")))), []);
}

#[test]
fn another_persons_genotypes_are_a_swap_with_or_without_depths() {
    let other = vcf(&snvs(300, |index| usual_call(index + 1)));
    let swap = [Warning::SampleSwap { a: "a".into(), b: "b".into(), conflicts: 200, snvs: 300 }];
    assert_eq!(beside_clean(other.replace("GT:AD", "GT:XX")), swap);
    assert_eq!(beside_clean(other), swap);
}

#[test]
fn other_reads_at_homozygous_sites_are_contamination() {
    let mixed = snvs(300, |index| if index % 6 == 0 { "1/1:4,36".into() } else { usual_call(index) });
    let warnings: Vec<_> = beside_clean(vcf(&mixed)).iter().map(Warning::to_string).collect();
    let expected = "Likely contamination: at its 100 homozygous SNVs, 5.0 % of the reads of b show another \
                    allele, against 0.0 % in a.";
    assert_eq!(warnings, [expected]);
    let one_odd_site = snvs(60, |index| if index == 0 { "1/1:15,25".into() } else { usual_call(index) });
    assert_eq!(beside_clean(vcf(&one_odd_site)), []);
}

#[test]
fn a_callers_contamination_filter_is_named_only_when_on() {
    let called = |share| {
        let meta = format!("GATKCommandLine=<CommandLine=\"x --contamination-fraction-to-filter {share}\">");
        beside_clean(vcf_of(&meta, "HG001", &snvs(300, usual_call)))
    };
    assert_eq!(called("0.0"), []);
    assert_eq!(called("0.15"), [Warning::ContaminationRemoved { replicate: "b".into(), share: 0.15 }]);
}

#[test]
fn another_build_shows_in_the_header_or_the_positions() {
    let (a, b) = (String::from("a"), String::from("b"));
    assert_eq!(
        beside_clean(vcf_of("contig=<ID=1,length=249250621,assembly=b37>", "HG001", &snvs(300, usual_call))),
        [Warning::GenomeBuild {
            a: a.clone(),
            b: b.clone(),
            contig: "1".into(),
            a_length: 248956422,
            b_length: 249250621
        }]
    );
    assert_eq!(
        beside_clean(vcf(&snvs(200, usual_call)).replace("\n1\t", "\n1\t900")),
        [Warning::AlmostNothingShared { a, b, shared: 0, alleles: 200 }]
    );
}

#[test]
fn another_genome_in_a_bottle_sample_is_named() {
    let warnings = beside_clean(vcf_of("source=synthetic", "na24385_rep2", &snvs(300, usual_call)));
    let warnings: Vec<_> = warnings.iter().map(Warning::to_string).collect();
    assert_eq!(warnings, ["The sample column of b is na24385_rep2, which names HG002, not HG001."]);
    assert_eq!(giab_sample("HG001_GRCh38_NA12878.vcf"), Some("HG001"));
    assert_eq!(["HG00100", "HG002_vs_HG003", "TUMOR"].map(giab_sample), [None; 3]);
}

#[test]
fn the_blind_spots_are_named() {
    let warnings = |call: &str| {
        let records = snvs(30, |index| if index < 3 { usual_call(index) } else { call.into() });
        warnings(&[vcf(&records), twin(&records)])
    };
    assert_eq!(warnings("0/1:20,20"), [Warning::MostlyHeterozygous { heterozygous: 29, n_variants: 30 }]);
    assert_eq!(warnings("1/1:0,40"), [Warning::MostlyHomozygous { homozygous: 28, n_variants: 30 }]);
}
