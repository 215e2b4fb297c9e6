use bioagent_qc::*;

use crate::fixtures::*;

const LEGACY: &str = ",TRUTH.TOTAL,QUERY.TOTAL,METRIC.Recall,METRIC.Precision,METRIC.Frac_NA\n\
    Locations.INDEL,0.0,0.0,0.0,0.0,0.0\nLocations.SNP,1000.0,1200.0,0.99,0.98,0.1\n\
    Locations.SNP.het,600.0,700.0,0.5,0.5,0.1\nhap.py-v0.2.8 truth.vcf query.vcf,,,,,\n";
const VCFEVAL: &str = "\
Threshold  True-pos-baseline  True-pos-call  False-pos  False-neg  Precision  Sensitivity  F-measure
----------------------------------------------------------------------------------------------------
    9.000                880            885          5        120     0.9944       0.8800     0.9337
     None                900            905         95        100     0.9050       0.9000     0.9025
";
const TRUVARI: &str = "{\n\"TP-base\": 90,\n\"TP-comp\": 80,\n\"FP\": 20,\n\"FN\": 10,\n\"precision\": 0.8,\n\"recall\": 0.9\n}";
const AARDVARK: &str = "\
comparison\tregion_label\tvariant_type\ttruth_total\ttruth_tp\ttruth_fn\tquery_total\tquery_tp\tquery_fp\tmetric_recall
GT\tALL\tSnv\t100\t99\t1\t100\t98\t2\t0.99
GT\tALL\tIndel\t2\t1\t1\t1\t1\t0\t0.5
GT\tALL\tJointIndel\t50\t45\t5\t48\t44\t4\t0.9
BASEPAIR\tALL\tSnv\t200\t200\t0\t200\t200\t0\t1.0
BASEPAIR\tALL\tJointIndel\t90\t90\t0\t90\t90\t0\t1.0
";
pub const SOMPY: &str = "\
,type,total.truth,total.query,tp,fp,fn,unk,ambi,recall,precision,sompycmd
0,indels,400,455,392,3,8,50,10,0.98,0.992405,\"som.py t.vcf q.vcf -l chr1,chr2\"
1,SNVs,5000,5280,4960,20,40,300,0,0.992,0.995984,som.py
5,records,5400,5735,5352,23,48,350,10,0.991111,0.995721,som.py
0,SNVs.0.000000-0.100000,50,60,20,20,30,20,0,0.4,0.5,som.py
";
/// [`summary`], as hap.py prints it.
pub const PRINTED: &str = "\
Benchmarking Summary:
 Type Filter  TRUTH.TOTAL  TRUTH.TP  TRUTH.FN  QUERY.TOTAL  QUERY.FP  QUERY.UNK  METRIC.Recall  METRIC.Precision
INDEL    ALL        10000      9700       300        10410       200        500          0.970          0.979818
INDEL   PASS        10000      9700       300        10410       200        500          0.970          0.979818
  SNP    ALL        50000     49700       300        50310       100        500          0.994          0.997992
  SNP   PASS        50000     49700       300        50310       100        500          0.994          0.997992
";

fn total(text: &str, kind: VariantType) -> Accuracy {
    read_text(text).unwrap().runs[0].total(kind, Filter::Pass).unwrap().clone()
}

fn counts(text: &str, kind: VariantType) -> [u64; 4] {
    let Counts { tp, query_tp, fp, fn_ } = total(text, kind).counts.unwrap();
    [tp, query_tp, fp, fn_]
}

#[test]
fn each_format_gives_the_row_that_counts() {
    assert_eq!(counts(&summary(), VariantType::Indel), [9700, 9710, 200, 300]);
    assert_eq!(counts(&extended(), VariantType::Indel), [9700, 9710, 200, 300]);
    assert_eq!(counts(VCFEVAL, VariantType::All), [900, 905, 95, 100]);
    assert_eq!(counts(TRUVARI, VariantType::Sv), [90, 80, 20, 10]);
    assert_eq!(counts(&TRUVARI.replace("TP-comp", "TP-call"), VariantType::Sv), [90, 80, 20, 10]);
    assert_eq!(counts(AARDVARK, VariantType::Indel), [45, 44, 4, 5]);
    assert_eq!(total(&summary(), VariantType::Indel).value(Measure::Precision), Some(9710.0 / 9910.0));
    assert_eq!(total(LEGACY, VariantType::Snv).value(Measure::Recall), Some(0.99));
}

#[test]
fn sompy_gives_its_two_types_and_unassessed_calls_are_not_false() {
    assert_eq!(counts(SOMPY, VariantType::Snv), [4960, 4960, 20, 40]);
    assert_eq!(counts(SOMPY, VariantType::Indel), [392, 392, 3, 8]);
    assert_eq!(total(SOMPY, VariantType::Indel).unassessed, Some(60));
    let filtered = "type,total.truth,tp,fp,fn,unk,ambi,tp.filtered,fp.filtered,unk.filtered,ambi.filtered\n\
                    SNVs,100,99,30,1,0,0,9.0,28.0,0.0,0.0\n";
    assert_eq!(counts(filtered, VariantType::Snv), [90, 90, 2, 10]);
    assert_says(read_text(&filtered.replace("28.0", "31.0")).unwrap_err(), "which is more than fp");
}

#[test]
fn the_printed_table_is_read_within_a_log() {
    let timed: String = PRINTED.lines().map(|line| format!("2026-03-02 08:00:00 {line}\n")).collect();
    for text in
        [PRINTED.to_owned(), timed, format!("[I] Total VCF records: 9\n{PRINTED}SNP calls done\nreal 3m\n")]
    {
        assert_eq!(counts(&text, VariantType::Indel), [9700, 9710, 200, 300]);
        assert_eq!(counts(&text, VariantType::Snv), [49_700, 49_710, 100, 300]);
    }
}

#[test]
fn zero_over_zero_is_undefined_however_it_is_printed() {
    for printed in ["0.0", "", ".", "nan"] {
        let text = format!("Type,Filter,{COLUMNS}\nSNP,PASS,50,0,50,0,0,0,0,0.0,{printed},{printed},,\n");
        let snv = total(&text, VariantType::Snv);
        assert_eq!((snv.precision, snv.recall, snv.f1), (None, Some(Ratio::ZERO), Some(Ratio::ZERO)));
    }
    let indel = total(LEGACY, VariantType::Indel);
    assert_eq!((indel.precision, indel.recall, indel.f1), (None, None, None));
    let sentence = read_text("0 total baseline variants, no summary statistics available\n").unwrap();
    assert_eq!(assess(&sentence).verdict, Verdict::Incomplete);
}

#[test]
fn a_spreadsheet_copy_gives_the_same_results() {
    let decimal_commas = |line: &str| {
        let cell =
            |cell: &str| if cell.parse::<f64>().is_ok() { cell.replace('.', ",") } else { cell.to_owned() };
        line.split(',').map(cell).collect::<Vec<_>>().join(";") + "\n"
    };
    for clean in [
        summary(),
        extended(),
        SOMPY.replace("\"", "").replace(",chr2", ""),
        LEGACY.to_owned(),
        AARDVARK.replace('\t', ","),
    ] {
        let expected = read_text(&clean).unwrap().runs;
        for copy in [
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace(',', "\t"),
            clean.replace(',', ", "),
            clean.lines().map(decimal_commas).collect(),
            clean.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect(),
            clean.replace("TRUTH", "truth").replace("SNP", "Snp").replace("PASS", "pass"),
            format!("Control run, \"March\n,,,\n\n{}", clean.replace('\n', ",,\n,,,\n\n")),
            clean.replace("49700", "\"49,700\""),
            clean.replace("TRUTH.", "Truth ").replace("truth_", "Truth "),
            clean.lines().map(|line| line.rsplit(',').collect::<Vec<_>>().join(",") + "\n").collect(),
            clean.trim_end().to_owned(),
        ] {
            assert_eq!(read_text(&copy).unwrap().runs, expected, "{copy}");
        }
    }
}

#[test]
fn empty_cells_may_be_trimmed_from_a_rows_end() {
    assert_eq!(counts(&summary().replace(",2.1,2.05", ""), VariantType::Snv), [49_700, 49_710, 100, 300]);
}

#[test]
fn no_prefix_of_a_file_passes_with_other_figures() {
    for whole in [summary().as_str(), LEGACY, VCFEVAL, TRUVARI, AARDVARK, SOMPY, PRINTED] {
        let expected = assess(&read_text(whole).unwrap());
        for end in 0..whole.len() {
            let Ok(evidence) = read_text(&whole[..end]) else { continue };
            let found = judge(&evidence, &Criteria::default()).unwrap();
            let is_same = found.runs[0].checks == expected.runs[0].checks;
            assert!(
                is_same || (found.verdict == Verdict::Incomplete && whole[..end].ends_with('\n')),
                "{}",
                &whole[..end]
            );
        }
    }
}

#[test]
fn damage_is_refused_with_its_place_and_cause() {
    let first_lines = |text: &str, count| text.split_inclusive('\n').take(count).collect::<String>();
    let good = summary();
    for (text, message) in [
        (String::new(), "result: the file is empty"),
        ("Type,Filter,TRU".to_owned(), "line 1: the file is cut off"),
        (first_lines(&good, 1), "line 1: the file is cut off: it has a header and no rows"),
        (first_lines(&good, 4), "line 4: the file is cut off: it ends here, without the PASS row"),
        (good[..good.len() - 14].to_owned(), "line 5, column 12: the file is cut off"),
        (first_lines(&extended(), 17), "without the SNP rows of one_gene"),
        (first_lines(LEGACY, 4), "without the command line"),
        (first_lines(VCFEVAL, 3), "without the None row"),
        (
            VCFEVAL[..VCFEVAL.len() - 2].to_owned(),
            "line 4, column 8: F-measure is \"0.902\", so the file is cut off",
        ),
        (first_lines(AARDVARK, 3), "without a JointIndel row"),
        (TRUVARI[..20].to_owned(), "its JSON ends early"),
        (
            good.replace("0.970000", "0.990000"),
            "line 2, column 10: METRIC.Recall is \"0.990000\", but the counts give 0.970000",
        ),
        (good.replace("0.970000", "97"), "which is not from 0 to 1"),
        (
            good.replace("\nSNP,ALL,50000", "\n\n\nSNP,ALL,50001"),
            "line 6, column 3: TRUTH.TOTAL is \"50001\", but its parts",
        ),
        (good.replace(",9700,", ",-9700,"), "line 2, column 4: TRUTH.TP is \"-9700\", which is not a count"),
        (good.replace(",9700,", ",,"), "which is not a count"),
        (good.replace(",10410,", ",600,"), "alone add up to 700"),
        (good.replace("QUERY.UNK", "other"), "the header has no QUERY.UNK column"),
        (good.replace("SNP,ALL", "SNP,PASS"), "line 5: this row's type and filter came before"),
        (good.repeat(2), "line 6: a second header"),
        (PRINTED.repeat(2), "line 8: a second table"),
        (PRINTED.replace("0.994 ", "0.999 "), "line 5, column 9: METRIC.Recall is \"0.999\", but the counts"),
        (SOMPY.replace("4960,20", "4960,90"), "line 3, column 11: precision is \"0.995984\", but the counts"),
        (SOMPY.replace("records", "SNVs"), "line 4: this row's type came before"),
        (TRUVARI.replace("0.8", "0.95"), "line 6: precision is 0.95, but the counts give 0.800000"),
        (TRUVARI.replace("\"FP\": 20,", ""), "it needs the counts"),
    ] {
        let error = read_text(&text).unwrap_err();
        assert!(matches!(error, ReadError::Damaged { .. }), "{error:?}");
        assert_says(error, message);
    }
}

#[test]
fn a_look_alike_is_refused_for_what_it_is() {
    for (text, what) in [
        ("<html>Sign in</html>", "a web page"),
        ("sample,coverage\nHG002,31\n", "without the columns"),
        ("{\"a\": 1}", "JSON without"),
    ] {
        let error = read_text(text).unwrap_err();
        assert!(matches!(error, ReadError::NotAResult { .. }), "{error:?}");
        assert_says(error, what);
    }
}

#[test]
fn the_environment_in_runinfo_goes_nowhere() {
    let info = runinfo("Tue Mar  3 14:00:00 2026", "HG002.vcf.gz");
    let evidence = Folder::with(&[("HG002.summary.csv", &summary()), ("HG002.runinfo.json", &info)])
        .read(&[""])
        .unwrap();
    assert_eq!(evidence.runs[0].date.unwrap().to_string(), "2026-03-03T14:00:00Z");
    assert_eq!(evidence.runs[0].info.as_ref().unwrap().version, None);
    assert!(!format!("{evidence:?}").contains("synthetic-secret"));
    let error = read_text(r#"{"timestamp": "", "final_args": "synthetic-secret"}"#).unwrap_err();
    assert!(!format!("{error:?}").contains("synthetic-secret"));
}
