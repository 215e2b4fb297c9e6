use std::sync::Mutex;

use bioagent_vcf::{DepthConvention, Measure, Undefined, compare};

use crate::fixture::*;

/// Three copies of a record of "REF ALT FILTER FORMAT SAMPLE".
fn thrice(record: &str) -> Vec<String> {
    (1..=3).map(|n| format!("1 {n}0 {record}")).collect()
}

#[test]
fn each_callers_depths_give_the_same_fraction() {
    use DepthConvention::*;
    let half = twin(&thrice("A G PASS GT:AD 0/1:20,20"));
    for (caller, record, convention) in [
        ("GATK", "A G . GT:AD:DP:GQ:PL 0/1:30,10:44:99:300,0,900", Ad),
        ("GATK gVCF", "A G,<NON_REF> . GT:AD:DP 0|1:28,10,2:44", Ad),
        ("DeepVariant", "A G,<*> PASS GT:GQ:DP:AD:VAF 0/1:50:44:30,10,0:0.25,0", Ad),
        ("GLnexus", "A G . GT:DP:AD:GQ 1/0:44:30,10:50", Ad),
        ("a deep panel", "A G PASS GT:AD 0/1:30000,10000", Ad),
        ("Mutect2", "A T,G PASS GT:AD:AF 0/2:25,5,10:0.1,0.2", Ad),
        ("VarScan", "A G PASS GT:GQ:SDP:DP:RD:AD:FREQ 0/1:50:44:44:30:10:25%", RdAd),
        ("FreeBayes", "A T,G . GT:AO:DP:RO 0/2:2,10:44:28", RoAo),
        ("FreeBayes without RO", "A G . GT:DP:AO 0/1:40:10", AoDp),
        ("bcftools", "A G . GT:PL:DP:DV 0/1:167,0,96:40:10", DvDp),
        ("VarDict", "A G PASS GT:DP:AD:RD 0/1:44:30,10:15,15", Ad),
        ("Octopus", "A T,G PASS GT:DP:AD 0|2:44:30,.,10", Ad),
        ("Ion Torrent", "A G PASS GT:DP:RO:FRO:AO:FAO:AF 0/1:44:44:30:0:10:0.9", FroFao),
        ("Ion Torrent, not weighed", "A G PASS GT:RO:FRO:AO:FAO 0/1:30:.:10:.", RoAo),
        ("the ALT's depth", "A G PASS GT:DP:AD:VAF 0/1:40:10:0.9", AdDp),
        ("AF", "A T,G PASS GT:AF:DP 0/2:0,0.249:40", AfDp),
        ("VAF", "A G PASS GT:DP:VAF 0/1:40:2.5e-1", AfDp),
        ("local alleles", "A C,T,G PASS GT:LAA:LAD 0/3:1,3:28,2,10", LaaLad),
    ] {
        let comparison = compared(&[&half, &vcf(&thrice(record))]);
        let pair = &comparison.overall.pairs[0];
        assert_eq!(comparison.replicates[1].depth_convention, Some(convention), "{caller}");
        assert_eq!((pair.shared, pair.only_b, pair.same_genotype), (3, 0, 3), "{caller}");
        assert_eq!(pair.bland_altman.value().unwrap().bias, 0.25, "{caller}");
    }
}

#[test]
fn without_usable_depths_only_the_fraction_statistics_are_undefined() {
    for record in [
        "A G . GT:DP 0/1:40",
        "A G . GT:AD 0/1",
        "A G . GT:AD 0/1:.,10",
        "A G . GT:AD 0/1:0,0",
        "A G . GT:AD 0/1:10",
        "A G . GT:AD 0/1:10,10,10",
        "A G . GT:AO:DP 0/1:50:40",
        "A G,T . GT:DP:DV 0/1:40:10",
        "A G,T . GT:AD:DP 0/1:30,10:40",
        "A G . GT:AD:DP 1/1:.:40",
        "A G . GT:AF:DP 0/1:25:40",
        "A G . GT:AF:DP 0/1:nan:40",
        "A G . GT:AF 0/1:0.25",
        "A G,T . GT:LAA:LAD 0/1:2:30,10",
        "A G . GT:LAA:LAD 0/1:1,2:30,10,5",
    ] {
        let comparison = compared(&[twin(&thrice("A G PASS GT:AD 0/1:20,20")), vcf(&thrice(record))]);
        let (file, overall) = (&comparison.replicates[1], &comparison.overall);
        assert_eq!((file.depth_convention, file.alleles_without_depth), (None, 3), "{record}");
        assert_eq!(
            [overall.icc, overall.median_cv],
            [Measure::Undefined(Undefined::NoDepths); 2],
            "{record}"
        );
        assert_eq!(overall.pairs[0].overlap, Measure::Value(1.0), "{record}");
    }
}

#[test]
fn spellings_of_one_allele_match_and_the_rest_is_skipped() {
    let plain = vcf(&[
        "1 11 C T PASS GT 0/1",
        "1 12 G A PASS GT 0/1",
        "1 20 CA C PASS GT 0/1",
        "1 20 C CA PASS GT 0/1",
        "1 30 AC GT PASS GT 1",
        "X 5 A G PASS GT 1/1",
    ]);
    let padded = twin(&[
        "chrX 5 a g . GT |1|1",
        "chr1 1 A <NON_REF> . GT 0/0",
        "chr1 10 ACGT ACAT PASS GT ./1",
        "chr1 11 C T PASS GT 1|0",
        "chr1 11 C T PASS GT 1|1",
        "chr1 20 CAA CA,CAAA,C PASS GT 1/2",
        "chr1 21 A *,<DEL> PASS GT 1/2",
        "chr1 22 A A]2:5] PASS GT 0/1",
        "chr1 23 A G LowQual GT 0/1",
        "chr1 24 A G PASS GT ./.",
        "chr1 30 ACA GTA PASS GT 1",
    ]);
    let comparison = compared(&[plain, padded]);
    let pair = &comparison.overall.pairs[0];
    assert_eq!((pair.shared, pair.only_a, pair.only_b, pair.same_genotype), (6, 0, 0, 6));
    assert_eq!((comparison.snv.pairs[0].shared, comparison.indel.pairs[0].shared), (3, 2));
    assert_eq!(comparison.replicates[1].duplicates, 1);
}

#[test]
fn a_joint_file_gives_the_named_column_and_a_single_one_its_only_column() {
    let joint =
        vcf_of("source=synthetic", "HG0011 HG001 HG002", &thrice("A G . GT:AD 1/1:0,9 0/1:30,10 0/0:9,0"));
    let single = vcf_of("source=synthetic", "TUMOR", &thrice("A G . GT:AD 0/1:10,30"));
    let comparison = compared(&[joint, single]);
    assert_eq!([&comparison.replicates[0].column, &comparison.replicates[1].column], ["HG001", "TUMOR"]);
    assert_eq!(comparison.overall.pairs[0].bland_altman.value().unwrap().bias, -0.5);
}

#[test]
fn a_file_saved_another_way_gives_the_same_figures() {
    let other = twin(&snvs(40, |index| usual_call(index + 6)));
    let text = vcf(&snvs(40, usual_call));
    let expected = compared(&[&other, &text]).overall;
    for file in [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\t \n\n").into_bytes(),
        format!("\u{feff}{text}\t\t\t\t\t\t\t\t\t\n").into_bytes(),
        format!("\n# a title\n{text}").into_bytes(),
        text.replace("\n1\t", "\nChr1\t").replace("PASS", "pass").into_bytes(),
        [gzip(&text.as_bytes()[..500]), gzip(&text.as_bytes()[500..])].concat(),
        bgzf(&text, 7),
    ] {
        assert_eq!(compared(&[other.as_bytes(), &file]).overall, expected);
    }
}

#[test]
fn progress_rises_to_the_total_and_the_hash_is_of_the_bytes_on_disk() {
    let folder = Folder::new();
    let (text, other) = (vcf(&snvs(40_000, usual_call)), twin(&snvs(9, usual_call)));
    let files = [bgzf(&text, 65_000), gzip(other), vcf(&snvs(1, usual_call)).into_bytes()];
    let replicates: Vec<_> = ["a", "b", "c"]
        .iter()
        .zip(&files)
        .map(|(name, bytes)| (name.to_string(), folder.write(name, bytes)))
        .collect();
    let seen = Mutex::new(Vec::new());
    let comparison = compare("HG001", &replicates, Default::default(), &|done, total| {
        seen.lock().unwrap().push((done, total))
    })
    .unwrap();

    let (seen, total) = (seen.into_inner().unwrap(), files.iter().map(|file| file.len() as u64).sum());
    assert!(seen.is_sorted() && seen.len() > files.len());
    assert_eq!(seen.last(), Some(&(total, total)));
    for (replicate, file) in comparison.replicates.iter().zip(&files) {
        let digest = <sha2::Sha256 as sha2::Digest>::digest(file);
        assert_eq!(replicate.sha256, hex::encode(digest));
    }
}

#[test]
fn a_call_counts_only_if_the_samples_own_filter_passes_too() {
    let calls = ["0/1:9,9:PASS", "0/1:9,9:.", "0/1:9,9", "0/1:9,9:LowGQ", "1/1:0,9:LowGQ;LowDP"];
    let records: Vec<_> =
        (1..).zip(calls).map(|(n, call)| format!("1 {n} A G PASS GT:AD:FT 0/1:9,9:No {call}")).collect();
    let comparison =
        compared(&[vcf(&snvs(5, usual_call)), vcf_of("source=synthetic", "other HG001", &records)]);
    assert_eq!(comparison.overall.pairs[0].overlap, Measure::Value(0.6));
}

#[test]
fn a_haploid_call_agrees_with_a_homozygous_one_only() {
    for (other, agreement) in [("1/1", 1.0), ("1|1", 1.0), ("1", 1.0), ("0/1", 0.0), ("./1", 0.0)] {
        let comparison = compared(&[vcf(&["X 5 A G . GT 1"]), twin(&[format!("X 5 A G . GT {other}")])]);
        assert_eq!(comparison.overall.pairs[0].genotype_concordance, Measure::Value(agreement), "{other}");
    }
}

#[test]
fn octopus_counts_no_reads_for_an_allele_that_it_does_not_call() {
    let comparison =
        compared(&[vcf(&thrice("A G . GT:AD 1|1:.,40")), twin(&thrice("A G . GT:AD 1/1:10,30"))]);
    assert_eq!(comparison.overall.pairs[0].bland_altman.value().unwrap().bias, 0.25);
}

#[test]
fn info_gives_depths_only_where_it_counts_this_samples_reads() {
    use DepthConvention::*;
    let subset = "bcftools_viewCommand=view -s HG001 joint.vcf";
    for (meta, samples, info, calls, expected) in [
        ("source=x", "S", "DP=40;AF=0.25", "0/1", Some(InfoAfDp)),
        ("source=x", "S", "DP=44;AC=1;AN=2;DP4=15,15,4,6", "0/1", Some(InfoDp4)),
        ("source=x", "S", "AC=1;AF=0.25;AN=4;DP=40", "0/0/0/1", None),
        ("source=x", "S", "AF=0.500;DP=40", "0/1", None),
        ("source=x", "S", "AF=0.25;DP=40", "1/1", None),
        ("source=x", "HG001 S", "AF=0.25;DP=40;DP4=15,15,4,6", "0/1 0/1", None),
        (subset, "HG001", "DP4=15,15,4,6", "0/1", None),
    ] {
        let file = vcf_of(meta, samples, &thrice(&format!("A G . GT {calls}")));
        let file = file.replace(".\tGT", &format!("{info}\tGT"));
        let comparison = compared(&[twin(&thrice("A G . GT:AD 0/1:20,20")), file]);
        assert_eq!(comparison.replicates[1].depth_convention, expected, "{info}");
        assert!(!comparison.replicates[1].somatic);
        let bias = comparison.overall.pairs[0].bland_altman.value().map(|found| found.bias);
        assert_eq!(bias, expected.map(|_| 0.25), "{info}");
    }
}
