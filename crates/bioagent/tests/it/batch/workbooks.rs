//! Workbooks as sample sheets. All are synthetic.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::each;
use super::sheets::run;

fn zipped(parts: &[(String, String)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each worksheet is its attributes and its cells as CSV. A number may end in a style: `@1` for a date, `@2`
/// for six digits, `@3` for an exponent. A cell that starts with `<` is XML.
fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |text: &str| match text.split_once('@').unwrap_or((text, "0")) {
        _ if text.starts_with('<') => text.to_owned(),
        (number, style) if number.parse::<f64>().is_ok() => format!("<c s=\"{style}\"><v>{number}</v></c>"),
        _ => format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>"),
    };
    let row = |(line, n): (&str, usize)| {
        format!("<row r=\"{n}\">{}</row>", line.split(',').map(cell).collect::<String>())
    };
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut parts, mut listed, mut links) = (Vec::new(), String::new(), String::new());
    for ((attributes, csv), n) in sheets.iter().zip(1..) {
        let rows: String = csv.lines().zip(1..).map(row).collect();
        parts.push((
            format!("xl/worksheets/sheet{n}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
        listed += &format!("<sheet {attributes} sheetId=\"{n}\" r:id=\"r{n}\"/>");
        links += &format!(
            "<Relationship Id=\"r{n}\" Type=\"{kinds}/worksheet\" Target=\"worksheets/sheet{n}.xml\"/>"
        );
    }
    let styles = "<styleSheet><numFmts><numFmt numFmtId=\"164\" formatCode=\"000000\"/></numFmts><cellXfs>\
        <xf numFmtId=\"0\"/><xf numFmtId=\"16\"/><xf numFmtId=\"164\"/><xf numFmtId=\"11\"/></cellXfs></styleSheet>";
    let root =
        format!("<Relationship Id=\"r1\" Type=\"{kinds}/officeDocument\" Target=\"xl/workbook.xml\"/>");
    let others = [
        ("_rels/.rels", format!("<Relationships>{root}</Relationships>")),
        ("xl/workbook.xml", format!("<workbook xmlns:r=\"{kinds}\"><sheets>{listed}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml", styles.to_owned()),
    ];
    parts.extend(others.map(|(name, text)| (name.to_owned(), text)));
    zipped(&parts)
}

/// One column. Each row is its attributes, and those of its cell.
fn ods(rows: &[(&str, &str)]) -> Vec<u8> {
    let row = |(row, cell): &(&str, &str)| {
        format!("<table:table-row {row}><table:table-cell {cell}/></table:table-row>")
    };
    let rows: String = rows.iter().map(row).collect();
    let parts = [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet".to_owned()),
        ("META-INF/manifest.xml", "<manifest:manifest/>".to_owned()),
        (
            "content.xml",
            format!(
                "<office:spreadsheet><table:table table:name=\"A\">{rows}</table:table></office:spreadsheet>"
            ),
        ),
    ];
    zipped(&parts.map(|(name, text)| (name.to_owned(), text)))
}

#[test]
fn each_kind_of_workbook_is_read_and_a_cell_turned_into_a_date_costs_its_row() {
    let text = |text| format!("office:value-type=\"string\" office:string-value=\"{text}\"");
    let workbooks = [
        include_bytes!("synthetic.xls").to_vec(),
        xlsx(&[
            ("name=\"Notes\"", "Synthetic,made for a test"),
            ("name=\"Week 11\" state=\"hidden\"", "sample\nOLD"),
            ("name=\"Week 12\"", ",Controls\n\n,Sample ID,Date\n,STEADY,46082@1\n,260412\n,46082@1\n,DIP"),
        ]),
        ods(&[
            ("", &text("Controls")),
            ("", ""),
            ("", &text("Sample ID")),
            ("", &text("STEADY")),
            ("", "office:value-type=\"float\" office:value=\"260412\""),
            ("", "office:value-type=\"date\" office:date-value=\"2026-03-01\""),
            ("", &text("DIP")),
            ("table:number-rows-repeated=\"1048000\"", "table:number-columns-repeated=\"1024\""),
        ]),
    ];
    for workbook in workbooks {
        let finished = run(workbook);
        assert_eq!(each(&finished, "sample_id"), json!(["STEADY", "260412", "2026-03-01", "DIP"]));
        assert_eq!(each(&finished, "exit_code"), json!([0, 3, 2, 1]));
        let error = each(&finished, "error")[2].to_string();
        assert!(error.contains("sheet.csv:6: ") && error.contains("turned it into a date"), "{error}");
    }
}

#[test]
fn a_workbook_gives_what_its_csv_gives() {
    for csv in [
        "STEADY\nDIP",
        "[Header],\nID,7\n\n[Data],\nSample_ID,Sample_Name\n1,STEADY\n2,DIP\n[Other],\nx,y",
        "Samples\n# checked\nsample,task\nSTEADY,concordance only\n,\nDIP,everything\n12.5,\nDIP,",
    ] {
        let [text, workbook] = [run(csv), run(xlsx(&[("name=\"A\"", csv)]))];
        assert_eq!(each(&text, "verdict")[0], "pass");
        for field in ["sample_id", "task", "verdict", "error"] {
            assert_eq!(each(&workbook, field), each(&text, field), "{csv}");
        }
    }
}

#[test]
fn a_number_keeps_the_zeros_that_it_is_shown_with_and_one_that_lost_its_form_is_refused() {
    let finished = run(xlsx(&[("name=\"A\"", "sample\n412@2\n1200000@3\n1234567890123450000")]));
    assert_eq!(
        (&each(&finished, "sample_id")[0], each(&finished, "exit_code")),
        (&json!("000412"), json!([3, 2, 2]))
    );
}

#[test]
fn a_formula_counts_by_its_saved_value_and_one_without_is_not_dropped() {
    let formula = |value| format!("<c t=\"str\"><f>B1</f><v>{value}</v></c>");
    let rows = format!("sample\n{}\n{}\n<c><f>B2</f><v/></c>", formula("STEADY"), formula(""));
    let finished = run(xlsx(&[("name=\"A\"", &rows)]));
    assert_eq!(each(&finished, "exit_code"), json!([0, 2]));
    assert!(finished.stdout.contains("a formula whose value was not saved"), "{finished:?}");
}

#[test]
fn an_ambiguous_damaged_or_huge_workbook_is_refused_with_its_cause() {
    let plain = xlsx(&[("name=\"A\"", "sample\nDIP")]);
    let repeated = "office:value-type=\"float\" office:value=\"1\" table:number-columns-repeated=\"90\"";
    let bomb = xlsx(&[("name=\"A\"", &" ".repeat(33 << 20))]);
    let size = ZipArchive::new(Cursor::new(&bomb)).unwrap().by_index(0).unwrap().size();
    let (stated, mut understated) = (u32::try_from(size).unwrap().to_le_bytes(), bomb.clone());
    for at in (0..bomb.len() - 4).filter(|at| bomb[*at..at + 4] == stated) {
        understated[at..at + 4].copy_from_slice(&100_u32.to_le_bytes());
    }
    for (workbook, cause) in [
        (
            xlsx(&[("name=\"A\"", "sample\nDIP"), ("name=\"B\"", "sample\nSTEADY")]),
            "the worksheets \"A\", \"B\"",
        ),
        (xlsx(&[("name=\"A\"", "sample")]), "lists no sample"),
        (plain[..plain.len() / 2].to_vec(), "it is damaged"),
        (include_bytes!("synthetic.xls")[..1000].to_vec(), "it is damaged"),
        (bomb, "unpacks to more than 32 MiB"),
        (understated, "larger than its declared"),
        (xlsx(&[("name=\"A\"", "sample\n<c r=\"CA1000000\"><v>1</v></c>")]), "more than 2000000 cells"),
        (ods(&[("table:number-rows-repeated=\"1000000\"", repeated)]), "more than 2000000 cells"),
    ] {
        let finished = run(workbook);
        assert!(finished.code == 2 && finished.stderr.contains(cause), "{cause}: {finished:?}");
    }
}
