//! Sample sheets as labs save them.

use std::fs;

use serde_json::json;

use super::{batch, each};
use crate::world::{Ran, World, examples};

pub fn run(sheet: impl AsRef<[u8]>) -> Ran {
    let world = World::healthy();
    fs::write(world.path("sheet.csv"), sheet).unwrap();
    batch(&world, &["sheet.csv", "--store", "memory"])
}

#[test]
fn every_form_of_a_sheet_gives_the_same_samples() {
    let utf16: Vec<u8> =
        "\u{feff}Sample\tNote\r\nSTEADY\té\r\nDIP\t\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [&[u8]; 11] = [
        b"Samples\nsample_id,note\nSTEADY,a\nDIP,b\n",
        b"Lane,Sample_ID\n#N/A,STEADY\n# checked\n1,DIP\n",
        b"STEADY\nDIP",
        b"# controls\r\rSTEADY,,\rDIP,,\r",
        b"\xef\xbb\xbfsample_id\r\nSTEADY\r\n\r\nDIP\r\n",
        b"Controls, week 12;;\n;;\nID;\"Sample ID\";Task\n1; STEADY ;Full analysis\n;;\n2;DIP;NA\n",
        b"#sample\tnote\nSTEADY\t\"two\nlines\"\n#OLD\t\n#sample\tnote\nDIP\tcaf\xe9\n",
        b"sep=,\nSample_Name,Sample_ID\nfirst,STEADY\nSample_Name,Sample_ID\nsecond,DIP\n",
        b"[Header],,\nID,run 7,\n[Reads],,\n151,,\n[Data],,\nLane,Sample_ID,index\n1,STEADY,AC\n1,DIP,GT\n2,STEADY,AC\n",
        b"[Header]\nFileFormatVersion,2\n[BCLConvert_Data]\nSample_ID,Index\nSTEADY,AC\nDIP,GT\n\n[Cloud_Data]\nSample_ID\nX\n",
        &utf16,
    ];
    for form in forms {
        let finished = run(form);
        let read = (each(&finished, "sample_id"), each(&finished, "verdict"));
        assert_eq!(
            read,
            (json!(["STEADY", "DIP"]), json!(["pass", "fail"])),
            "{}",
            String::from_utf8_lossy(form)
        );
    }
}

#[test]
fn an_ambiguous_sheet_is_refused_with_its_cause() {
    for (sheet, cause) in [
        ("", "lists no sample"),
        ("sample_id,task\n", "lists no sample"),
        ("STEADY,DIP\n", "line 1 has several columns"),
        ("name\ttask\nDIP\tfull_analysis\n", "no header names one sample_id"),
        ("sample,Sample\nDIP,STEADY\n", "the column sample twice"),
        ("sample,note\n\nDIP,\"open\nSTEADY,\n", "line 3 opens a quote"),
        ("[Header]\nID,7\n", "no [Data]"),
        ("PK\x03\x04\0\0", "save it as CSV"),
        (&"DIP\n".repeat(3 << 20), "larger than 8 MiB"),
    ] {
        let finished = run(sheet);
        assert!(finished.code == 2 && finished.stderr.contains(cause), "{finished:?}");
    }
}

#[test]
fn a_bad_row_names_its_line_and_stops_no_other() {
    let finished = run("Title\nsample,task\n,full_analysis\n\nDIP,everything\nDIP,,extra\nSTEADY,\n");
    let errors = each(&finished, "error");
    let causes = [
        "sheet.csv:3: the sample ID is empty",
        "sheet.csv:5: \"everything\" is not a task",
        "sheet.csv:6: the row has 3",
    ];
    for (error, cause) in errors.as_array().unwrap().iter().zip(causes) {
        assert!(error.as_str().unwrap().starts_with(cause), "{error}");
    }
    assert_eq!((finished.code, each(&finished, "verdict")), (2, json!([null, null, null, "pass"])));
}

#[test]
fn a_row_that_may_or_may_not_be_a_comment_is_not_dropped_silently() {
    let finished = run("No.,sample\n#1,DIP\n2,STEADY\n");
    assert_eq!(each(&finished, "exit_code"), json!([2, 0]));
    assert!(finished.stdout.contains("sheet.csv:2: the row starts with #"), "{finished:?}");
}

#[test]
fn paths_start_at_the_sheet_and_a_samples_rows_are_joined() {
    let world = World::healthy();
    fs::create_dir(world.path("lab")).unwrap();
    for run in 1..=3 {
        fs::copy(
            examples().join(format!("DEMO2_run0{run}.summary.csv")),
            world.path(&format!("lab/r{run}.csv")),
        )
        .unwrap();
    }
    fs::write(
        world.path("lab/sheet.csv"),
        "sample,paths\nX,r1.csv; r2.csv\nSTEADY,\nX,r3.csv\nY,absent.csv\n",
    )
    .unwrap();
    let finished = batch(&world, &["lab/sheet.csv"]);
    assert_eq!(each(&finished, "verdict"), json!(["fail", "pass", null]));
    assert_eq!(each(&finished, "runs")[0].as_array().unwrap().len(), 3);
}

/// `CTRLA` passes and `CTRLB` fails, in files named as bcl2fastq names them.
fn demultiplexed(sheet: &str) -> Ran {
    let world = World::healthy();
    fs::create_dir_all(world.path("in/run_1")).unwrap();
    for (from, to) in [("DEMO_run01", "CTRLA_S1"), ("DEMO2_run02", "CTRLB_S2")] {
        let [from, to] = [from, to].map(|name| format!("{name}.summary.csv"));
        fs::copy(examples().join(from), world.path("in/run_1").join(to)).unwrap();
    }
    fs::write(world.path("sheet.csv"), sheet).unwrap();
    batch(&world, &["sheet.csv", "--results", "in", "--store", "memory"])
}

#[test]
fn a_sample_goes_by_the_one_of_its_id_and_name_that_its_files_have() {
    for sheet in [
        "[Data]\nSample_ID,Sample_Name\n1,CTRLA\n2,CTRLB\n",
        "[Data]\nLane,Sample_ID,Sample_Name\n1,01,CTRLA\n1,02,CTRLB\n2,01,CTRLA\n",
        "[Data]\nSample_ID,Sample_Name\nLIB7,CTRLA\nLIB8,CTRLB\n",
        "[Data]\nSample_ID,Sample_Name\nS2,CTRLA\nS1,CTRLB\n",
        "Sample_ID,Sample_Name\n1,CTRLA\n2,CTRLB\n",
        "[Data]\nSample_ID,Sample_Name\nCTRLA,control\nCTRLB,control\n",
        "[Data]\nSample_ID,Sample_Name\nCTRLA,CTRLB\nCTRLB,CTRLA\n",
        "[Data]\nSample_ID,Sample_Name\nCTRLA,\nCTRLB,second control\n",
        "[BCLConvert_Data]\nSample_ID,Sample_Name\nCTRLA,first\nCTRLB,second\n",
    ] {
        let finished = demultiplexed(sheet);
        let read = (each(&finished, "sample_id"), each(&finished, "verdict"));
        assert_eq!(read, (json!(["CTRLA", "CTRLB"]), json!(["pass", "fail"])), "{sheet}");
    }
}

#[test]
fn rows_with_different_ids_and_one_name_never_share_a_verdict() {
    let finished = demultiplexed("[Data]\nSample_ID,Sample_Name\n1,CTRLA\n2,ctrla\n3,CTRLB\n");
    assert_eq!((finished.code, each(&finished, "verdict")), (2, json!([null, null, "fail"])));
    assert!(
        finished.stdout.contains("sheet.csv:3: the rows with the IDs 1 and 2 are both named CTRLA"),
        "{finished:?}"
    );

    let finished = demultiplexed("[Data]\nSample_ID,Sample_Name\nLIB7,CTRLA\nLIB8,CTRLA\n");
    assert_eq!(
        (each(&finished, "sample_id"), each(&finished, "exit_code")),
        (json!(["LIB7", "LIB8"]), json!([3, 3]))
    );
}

#[test]
fn an_id_or_path_that_cannot_be_decoded_is_refused_and_not_altered() {
    let finished = run(b"sample,path,note\nZo\xeb,,\nDIP,r\xe9sultats,\nZo\xef\xbf\xbd,,\nSTEADY,,caf\xe9\n");
    assert_eq!(each(&finished, "exit_code"), json!([2, 2, 2, 0]));
    for (error, what) in
        each(&finished, "error").as_array().unwrap().iter().zip(["sample ID", "path", "sample ID"])
    {
        let error = error.as_str().unwrap();
        assert!(error.contains(&format!("the {what} ")) && error.contains("could not be decoded"), "{error}");
    }
}
