//! Which files of a folder are a sample's.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use bioagent_qc::*;

use crate::fixtures::*;

/// Each result has figures of its own.
fn result(number: usize) -> String {
    summary().replace(&figures(9700, 300, 200), &figures(9700, 300, 100 + number as u64))
}

fn results(paths: &[&str]) -> Folder {
    let texts: Vec<String> = (0..paths.len()).map(result).collect();
    Folder::with(&paths.iter().zip(&texts).map(|(path, text)| (*path, text.as_str())).collect::<Vec<_>>())
}

fn id(text: &str) -> SampleId {
    text.parse().unwrap()
}

fn read(folder: &Folder, sample: &str, options: &ReadOptions) -> Result<Evidence, ReadError> {
    read_results(&id(sample), &[folder.path("")], options, &|_, _| {})
}

fn alone(folder: &Folder, sample: &str) -> Result<Evidence, ReadError> {
    read(folder, sample, &ReadOptions::default())
}

fn batch_with(samples: &[(&str, PathBuf)]) -> ReadOptions {
    let samples: Vec<_> = samples.iter().map(|(sample, path)| (id(sample), [path.clone()])).collect();
    let catalog = Catalog::new(samples.iter().map(|(sample, paths)| (sample, paths.as_slice())));
    ReadOptions { catalog: Some(Arc::new(catalog)), ..ReadOptions::default() }
}

fn batch(folder: &Folder, samples: &[&str]) -> ReadOptions {
    batch_with(&samples.iter().map(|sample| (*sample, folder.path(""))).collect::<Vec<_>>())
}

fn by_pattern(pattern: &str) -> ReadOptions {
    ReadOptions { pattern: Some(pattern.parse().unwrap()), ..ReadOptions::default() }
}

fn listed(folder: &Folder, options: &ReadOptions) -> Vec<String> {
    let samples = survey(&[folder.path("")], options).unwrap().samples;
    samples.iter().map(|sample| format!("{} {}", sample.sample_id, sample.runs)).collect()
}

#[test]
fn ordinary_layouts_need_no_flag_and_are_listed() {
    for layout in [
        ["@_run01.summary.csv", "@_run02.summary.csv"],
        ["@_rep1.summary.csv", "@-rep_2.summary.csv"],
        ["@_runA.summary.csv", "@_run_B.summary.csv"],
        ["@/run1/summary.csv", "@/run2/out.summary.csv"],
        ["@/1/summary.csv", "@/2/summary.csv"],
        ["@/NS0042/summary.csv", "@/NS0043/summary.csv"],
        ["run_1/@_S2.summary.csv", "run_2/@_S7.summary.csv"],
        ["NS0042/@.summary.csv", "NS0043/@.summary.csv"],
        ["@_S1_L001.summary.csv", "@_S1_L002.summary.csv"],
        ["260104_A00123_0404_BHXY4Z7DSX5/@.summary.csv", "260111_A00123_0405_AHXY5Z7DSX5/@/summary.csv"],
        ["260104_A00123_0404_BHXY4Z7DSX5_@.summary.csv", "260111_M01234_0012_000000000-A1B2C_@.summary.csv"],
        ["@_260104_A00123_0404_BHXY4Z7DSX5.summary.csv", "@_20260111_LH00123_0005_A22F3KLLT3.summary.csv"],
        ["2026-01-04_@.summary.csv", "260111_@.summary.csv"],
        ["@_2026-01-04.summary.csv", "@_20260111.summary.csv"],
        ["@_20260104.summary.csv", "@_260111.summary.csv"],
        ["@_28-01-2026.summary.csv", "@_04-02-2026.summary.csv"],
        ["@_monday.summary.csv", "@_good_2.summary.csv"],
        ["@_WGS_30x.summary.csv", "@_NovaSeq6000.summary.csv"],
        ["gatk4_@.summary.csv", "deepvariant/@/@.deepvariant.summary.csv"],
    ] {
        for [sample, other] in [
            ["CTRL", "CTRL2"],
            ["PT-2", "PT-21"],
            ["26-0412", "26-0413"],
            ["S1", "S2"],
            ["WGS-001", "WGS-002"],
        ] {
            if sample == "S1" && layout.iter().any(|path| path.contains("NS004")) {
                continue;
            }
            let paths = [sample, other].map(|sample| layout.map(|path| path.replace('@', sample))).concat();
            let folder = results(&paths.iter().map(String::as_str).collect::<Vec<_>>());
            for options in [ReadOptions::default(), batch(&folder, &[sample, other])] {
                let evidence =
                    read(&folder, sample, &options).unwrap_or_else(|error| panic!("{paths:?}: {error}"));
                assert_eq!((evidence.runs.len(), evidence.shared.len()), (2, 0), "{paths:?}");
            }
            assert_eq!(
                listed(&folder, &ReadOptions::default()),
                [format!("{sample} 2"), format!("{other} 2")],
                "{paths:?}"
            );
        }
    }
}

#[test]
fn a_runs_folder_and_an_ordinary_word_before_the_id_need_no_flag() {
    for (sample, paths) in [
        ("CTRL", ["NS41/CTRL/summary.csv", "NS42/CTRL/happy/summary.csv"]),
        ("CTRL", ["sample_CTRL.summary.csv", "friday_CTRL.summary.csv"]),
        ("HG002", ["HG002/NS41.summary.csv", "HG002/NS42.summary.csv"]),
    ] {
        assert_eq!(alone(&results(&paths), sample).unwrap().runs.len(), 2, "{paths:?}");
    }
}

#[test]
fn kits_endings_and_ordinary_names_below_an_id_are_its_runs() {
    let folder = results(&["CTRL_kapa.csv", "CTRL_twist_2.csv", "CTRL/monday.csv", "CTRL.MyCaller2.csv"]);
    assert_eq!(alone(&folder, "CTRL").unwrap().runs.len(), 4);
}

#[test]
fn what_may_be_another_samples_is_refused_by_name() {
    for (sample, paths) in [
        ("PT-2", &["PT-2_T.summary.csv"][..]),
        ("PT-2", &["PT-2_T1_run1.summary.csv"]),
        ("PT-2", &["PT-2/PT-2_tumour.summary.csv"]),
        ("PT-2", &["PT-2.N/summary.csv"]),
        ("26-0412", &["26-0412-2.summary.csv", "26-0412.summary.csv"]),
        ("CTL", &["CTL-0412.summary.csv", "CTL-0413.summary.csv"]),
        ("0412", &["26-0412.summary.csv"]),
        ("CTRL", &["CTRL_ALPHA.summary.csv", "CTRL_BETA.summary.csv"]),
        ("liver", &["alice_liver.summary.csv", "bob_liver.summary.csv"]),
        ("liver", &["CTRLA/liver.summary.csv", "CTRLB/liver.summary.csv"]),
        ("CTL", &["CTL_neg.summary.csv", "CTL_pos.summary.csv"]),
        ("CTL", &["CTL/neg/summary.csv"]),
        ("CTL", &["CTL-POS_run1.summary.csv"]),
        ("CTL", &["CTL-260412.summary.csv"]),
        ("PT-2", &["PT-2_cfDNA.summary.csv"]),
        ("Smith", &["Smith_John.summary.csv", "Smith_Mary.summary.csv"]),
        ("PT-2", &["PT-2/PT-3_run1.summary.csv"]),
        ("HG002", &["HG002_validation/PT-77_run1.summary.csv"]),
        ("HG002", &["HG002_validation/PT-77/summary.csv"]),
        ("NS0042", &["NS0042/CTRLA.summary.csv", "NS0042/CTRLB.summary.csv"]),
        ("260104", &["260104_CTRLA.summary.csv", "260104_CTRLB.summary.csv"]),
        ("monday", &["monday/CTRLA/summary.csv", "monday/CTRLB/summary.csv"]),
    ] {
        let error = alone(&results(paths), sample).unwrap_err();
        assert!(matches!(error, ReadError::MayBeAnother { .. }), "{sample}: {error}");
        assert_says(error.advice(), "--pattern");
        assert_says(error, paths[0]);
        let samples = listed(&results(paths), &ReadOptions::default());
        assert!(samples.iter().all(|line| !line.starts_with(&format!("{sample} "))), "{samples:?}");
    }
}

#[test]
fn a_doubtful_file_that_is_no_result_refuses_nothing() {
    let text = summary();
    let folder = Folder::with(&[
        ("CTRL.summary.csv", &text),
        ("CTRL_1.fastq.gz", ""),
        ("CTRL-1_1_fastqc.html", "<html>\n"),
        ("CTRL_NOTES.md", "Rerun on Monday\n"),
    ]);
    assert_eq!(names(&alone(&folder, "CTRL").unwrap()), ["CTRL"]);
}

#[test]
fn a_run_or_format_word_is_no_id() {
    let run = "260104_A00123_0404_BHXY4Z7DSX5";
    let folder =
        results(&["run_1/CTRLA_S1.summary.csv", "run1/CTRLB_S2.summary.csv", &format!("{run}/CTRLC.csv")]);
    for word in ["run1", "run_1", "Summary", "csv", run] {
        assert_eq!(alone(&folder, word).unwrap_err(), ReadError::NoId { sample: id(word) });
    }
    for part in ["1", "S1", "A00123", "260104"] {
        assert!(matches!(alone(&folder, part), Err(ReadError::NothingForSample { .. })), "{part}");
    }
    assert_eq!(
        alone(&results(&["run1/a.csv"]), "run1").map(drop),
        Err(ReadError::NoId { sample: id("run1") })
    );
    assert_eq!(read(&results(&["run1/a.csv"]), "run1", &by_pattern("{sample}/{run}")).unwrap().runs.len(), 1);
}

#[test]
fn the_longest_id_of_a_batch_wins() {
    let folder =
        results(&["CTRL-2.csv", "ctrl_alpha_run1.csv", "PT.csv", "PT-1.csv", "HG002.csv", "HG002_a.csv"]);
    let options = batch(&folder, &["CTRL", "CTRL-2", "CTRL_ALPHA", "PT", "PT-1", "HG002", "HG002_a"]);
    assert_says(read(&folder, "CTRL", &options).unwrap_err(), "CTRL-2.csv (a file of CTRL-2)");
    for sample in ["CTRL-2", "PT", "PT-1", "HG002", "HG002_a"] {
        assert_eq!(names(&read(&folder, sample, &options).unwrap()), [sample]);
    }
}

#[test]
fn illuminas_names_and_a_vcfs_columns_make_longer_ids_known() {
    let folder = results(&["CTRL_S1_L001.csv", "CTRL-2_S2_L001.csv", "CTRL-2.csv"]);
    assert_eq!(names(&alone(&folder, "CTRL").unwrap()), ["CTRL_S1_L001"]);
    assert_eq!(listed(&folder, &ReadOptions::default()), ["CTRL 1", "CTRL-2 2"]);

    let with_column = |column| {
        Folder::with(&[
            ("pt.csv", &result(1)),
            ("pt_liver.csv", &result(2)),
            ("pt_liver.vcf", &vcf(column, 0)),
        ])
    };
    assert_eq!(names(&alone(&with_column("pt_liver"), "pt").unwrap()), ["pt"]);
    assert_says(alone(&with_column("pt_rep1"), "pt").unwrap_err(), "perhaps of pt_liver");
}

#[test]
fn genome_in_a_bottle_ids_take_any_suffix_and_their_aliases() {
    let folder =
        results(&["HG002_a.csv", "na24385-2.csv", "x_GM24385/b.csv", "HG0021.csv", "HG003_vs_HG002.csv"]);
    for sample in ["HG002", "NA24385", "gm24385"] {
        assert_eq!(names(&alone(&folder, sample).unwrap()), ["HG002_a", "na24385-2", "x_GM24385/b"]);
    }
    assert_eq!(listed(&folder, &ReadOptions::default()), ["HG002 3", "HG003 1", "HG0021 1"]);
}

#[test]
fn a_pattern_settles_whose_a_file_is_and_names_the_run() {
    let paths = [
        "PT-2_1.summary.csv",
        "PT-2_260104_A00123_0404_BHXY4Z7DSX5.csv",
        "PT-2_T_1.summary.csv",
        "old/PT-2_9.csv",
    ];
    let (folder, options) = (results(&paths[..3]), by_pattern("{sample}_{run}"));
    let folder_of = |sample| read(&folder, sample, &options).unwrap();
    assert_eq!(names(&folder_of("PT-2")), ["1", "260104_A00123_0404_BHXY4Z7DSX5"]);
    assert_eq!((names(&folder_of("pt-2_t")), folder_of("PT-2").skipped.len()), (vec!["1"], 1));
    assert_eq!(listed(&folder, &options), ["PT-2 2", "PT-2_T 1"]);
    let folder = results(&paths);
    assert_says(read(&folder, "PT-2", &options).unwrap_err(), "old/PT-2_9.csv is a result that holds the ID");
    assert_eq!(read(&folder, "PT-2", &by_pattern("**/{sample}_{run}")).unwrap().runs.len(), 3);

    let folder = results(&["CTRL/NS1.summary.csv", "CTRL/NS2/happy/summary.csv", "CTRL-2/NS1.csv"]);
    assert_eq!(names(&read(&folder, "CTRL", &by_pattern("{sample}/{run}")).unwrap()), ["NS1", "NS2"]);
    for bad in ["{run}", "{sample}{run}", "{Sample}", "/data/{sample}", "../{sample}", "{sample}_*_*_*_*", ""]
    {
        assert!(bad.parse::<PathPattern>().is_err(), "{bad}");
    }
}

#[test]
fn a_near_miss_is_suggested_and_never_taken() {
    let folder = results(&["CTRL-A7_run1.csv", "PATIENT9_run1.csv"]);
    for typed in ["CTRL_A7", "CTLR-A7", "ctrla7"] {
        assert_says(alone(&folder, typed).unwrap_err(), "did you mean CTRL-A7?");
    }
    assert!(!alone(&folder, "ZEBRA").unwrap_err().to_string().contains("did you mean"));
}

#[test]
fn what_analysis_would_refuse_is_not_listed() {
    let folder = results(&["PT-1.csv", "PT-1-2.csv", "run1/summary.csv"]);
    let Survey { samples, refused, unnamed } = survey(&[folder.path("")], &ReadOptions::default()).unwrap();
    assert_eq!(samples, [SampleRuns { sample_id: id("PT-1-2"), runs: 1 }]);
    assert_eq!((refused.len(), &refused[0].0, unnamed.len()), (1, &id("PT-1"), 1));
}

#[test]
fn the_same_bytes_are_noted_for_both_samples() {
    let (same, other) = (result(1), result(2));
    let folder = Folder::with(&[
        ("a/CTRLA.csv", &same),
        ("b/CTRLB.csv", &same),
        ("b/CTRLC.csv", &other),
        ("kept/first.csv", &other),
    ]);
    let sharers = |evidence: Result<Evidence, ReadError>| -> Vec<String> {
        evidence.unwrap().shared.into_iter().map(|file| file.other_sample).collect()
    };
    for options in [ReadOptions::default(), batch(&folder, &["CTRLA", "CTRLB", "CTRLC"])] {
        let found = ["CTRLA", "CTRLB", "CTRLC"].map(|sample| sharers(read(&folder, sample, &options)));
        assert_eq!(found, [vec!["CTRLB"], vec!["CTRLA"], vec![]]);
    }
    for rows in [
        [("CTRLA", "a"), ("CTRLB", "b")],
        [("X", "a/CTRLA.csv"), ("Y", "a/CTRLA.csv")],
        [("X", "a/CTRLA.csv"), ("CTRLB", "b")],
    ] {
        let options = batch_with(&rows.map(|(sample, path)| (sample, folder.path(path))));
        let found = rows.map(|(sample, path)| {
            sharers(read_results(&id(sample), &[folder.path(path)], &options, &|_, _| {}))
        });
        assert_eq!(found, [[rows[1].0], [rows[0].0]]);
    }
}

#[test]
fn a_joint_vcf_is_rightly_shared() {
    let joint = |seed| {
        let twice = |line: &str| match line.rsplit_once('\t') {
            Some((_, call)) if !line.starts_with('#') => format!("{line}\t{call}\n"),
            _ => format!("{line}\n"),
        };
        vcf("KID\tMUM", seed).lines().map(twice).collect::<String>()
    };
    let folder = Folder::with(&[("KID_MUM_run1.vcf", &joint(0)), ("KID_MUM_run2.vcf", &joint(1))]);
    let paths = ["KID_MUM_run1.vcf", "KID_MUM_run2.vcf"].map(|name| folder.path(name));
    let options = batch_with(&["KID", "MUM"].map(|sample| paths.clone().map(|path| (sample, path))).concat());
    let shared =
        |options: &ReadOptions| read_results(&id("MUM"), &paths, options, &|_, _| {}).unwrap().shared.len();
    assert_eq!(shared(&options), 0);
    assert_eq!(shared(&ReadOptions { column: Some("KID".to_owned()), ..options }), 2);
}

#[test]
fn what_is_kept_of_other_samples_does_not_grow_with_the_folder() {
    let stored = |count: usize| {
        let others: Vec<String> = (100..100 + count).map(|number| format!("CTL-{number}")).collect();
        let text = summary();
        let folder = Folder::with(&[("CTL.csv", &text)]);
        others.iter().for_each(|other| fs::write(folder.path(&format!("{other}.csv")), &text).unwrap());
        let options = batch(&folder, &others.iter().map(String::as_str).collect::<Vec<_>>());
        let (found, absent) =
            (read(&folder, "CTL", &options).unwrap(), read(&folder, "CTL-1", &options).unwrap_err());
        serde_json::to_string(&(found, absent)).unwrap().len()
    };
    assert_eq!(stored(30), stored(90));
}

#[test]
fn a_batch_lists_a_folder_once_and_a_lone_read_every_time() {
    let folder = results(&["CTRLA.csv"]);
    let (once, always) = (batch(&folder, &["CTRLA", "CTRLB"]), ReadOptions::default());
    assert_eq!([&once, &always].map(|options| read(&folder, "CTRLA", options).is_ok()), [true, true]);
    fs::write(folder.path("CTRLB.csv"), result(1)).unwrap();
    assert_eq!([&once, &always].map(|options| read(&folder, "CTRLB", options).is_ok()), [false, true]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_refuses_its_own_sample_alone() {
    use std::os::unix::ffi::OsStrExt;
    let folder = results(&["CTRL.csv", "PT.csv"]);
    let write = |name: &[u8]| {
        let path = folder.path("").join(std::ffi::OsStr::from_bytes(name));
        fs::write(&path, result(name.len())).map(|()| path).unwrap()
    };
    let named = write(b"CTRL\xe9.csv");
    write(b"PT_M\xfcller.csv");
    assert_eq!(names(&alone(&folder, "CTRL").unwrap()), ["CTRL"]);
    assert_says(alone(&folder, "PT").unwrap_err(), "PT_M\\xFCller.csv is not UTF-8");
    let error = read_results(&id("CTRL"), &[named], &ReadOptions::default(), &|_, _| {}).unwrap_err();
    assert_says(error, "CTRL\\xE9.csv is not UTF-8");
    assert_says("M\u{fffd}ller".parse::<SampleId>().unwrap_err(), "not UTF-8");
}
