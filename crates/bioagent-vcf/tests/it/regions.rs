use bioagent_vcf::{Comparison, Regions};

use crate::fixture::*;

fn within(bed: impl AsRef<[u8]>) -> Result<Comparison, String> {
    let (folder, records) = (Folder::new(), snvs(100, usual_call));
    Regions::read(&folder.write("panel.bed", bed))
        .and_then(|regions| folder.compare(&[vcf(&records), twin(&records)], Some(&regions)))
        .map_err(|error| folder.message(error))
}

#[test]
fn a_bed_file_is_read_as_people_save_it() {
    let clean = "1\t10\t20\n1\t50\t55\n";
    let expected = within(clean).unwrap().overall;
    assert_eq!(expected.n_variants, 15);
    for bed in [
        "browser position chr1:1-9\ntrack name=\"my panel\"\n# note\nchr1\t10\t20\tBRCA1, exon 2\nchr1\t50\t55",
        "\u{feff}My panel\r\n\r\nChrom\tStart\tEnd\r\nCHR1\t10\t20\r\n\t\t\r\nChr1\t50\t55\r\n",
        "  1   50 55 \n1 15 20\n1 10 17\n1 11 12\n2 0 100\n",
        "chrom,start,end\n\"1\",\"10\",\"20\"\n,,\n1, 50, 55\n",
        "1\t1e+01\t20.0\n1\t50\t5.5e+01\n",
        "1 ,10 ,20\n1\u{a0};50;55\n",
        "1;10;20\n1;50;55\n",
    ] {
        assert_eq!(within(bed).unwrap().overall, expected, "{bed}");
    }
    for bed in [gzip(clean), bgzf(clean, 5)] {
        assert_eq!(within(bed).unwrap().overall, expected);
    }
}

#[test]
fn overlaps_count_once() {
    let regions =
        Regions::read(&Folder::new().write("panel.bed", "1 0 10\nchr1 5 12\n1 12 13\n2 0 1\n")).unwrap();
    assert_eq!((regions.count(), regions.bases()), (2, 14));
}

#[test]
fn a_start_is_outside_and_an_end_inside() {
    assert_eq!(within("1 0 1").unwrap().overall.n_homozygous, 1);
    assert_eq!(within("1 99 200").unwrap().overall.n_variants, 1);
    assert!(
        within("1 100 200")
            .unwrap_err()
            .starts_with("panel.bed: no allele of any replicate lies in these regions")
    );
}

#[test]
fn a_bad_bed_file_is_refused() {
    for (bed, start) in [
        ("track name=empty\n", "panel.bed: holds no regions"),
        ("1\t20\t10\n", "panel.bed, line 1: the region ends at 10, which is not after its start at 20"),
        ("1\t10\t10\n", "panel.bed, line 1: the region ends at 10"),
        ("1\t1.23E+08\t1.24E+08\n", "panel.bed, line 1: 1.23E+08 may have lost digits in a spreadsheet"),
        ("1\t5\t900.000\n", "panel.bed, line 1: 900.000 could be a position with a decimal point or"),
        ("1,1,200,9,500\n", "panel.bed, line 1: what parts the columns may also set thousands apart"),
        ("1 900 9 000\n", "panel.bed, line 1: what parts the columns may also set thousands apart"),
        ("1\t5\t9,5\n", "panel.bed, line 1: is not a BED line"),
        ("1\t5\t90,00,0\n", "panel.bed, line 1: is not a BED line"),
        ("chrX\t5\n1\t5\t9\n", "panel.bed, line 1: is not a BED line"),
        ("APC,chr1,5,9\n1,5,9\n", "panel.bed, line 1: is not a BED line"),
        ("chr1\0\t5\t9\n1\t5\t9\n", "panel.bed, line 1: the contig's name is not valid"),
        ("PK\x03\x04", "panel.bed: is a workbook"),
        ("1\t-1\t9\n1\t5\t9\n", "panel.bed, line 1: is not a BED line"),
        ("chr1:10-20\n1\t5\t9\n", "panel.bed, line 1: is not a BED line"),
        ("@HD\tVN:1.6\n1\t5\t9\n", "panel.bed, line 1: is not a BED line"),
        ("1\t5\t9\n1\t12\n", "panel.bed, line 2: is not a BED line"),
        ("1\t5\t9\nBRCA1\n", "panel.bed, line 2: is not a BED line"),
        ("1\t5\t9\r1\t20\t30\r", "panel.bed, line 1: its lines end in a bare carriage return"),
    ] {
        let message = within(bed).unwrap_err();
        assert!(message.starts_with(start), "{bed:?}: {message}");
    }
    assert!(within(bgzf_block(b"1\t5\t9\n")).unwrap_err().contains("cut off"));
    assert!(within(&gzip("1\t5\t9\n")[..20]).unwrap_err().contains("cut off"));
}

#[test]
fn positions_are_read_as_a_spreadsheet_shows_them() {
    for bed in [
        "chr1\t900\t1,209,000",
        "chr1\t900.0\t1209000.00",
        "chr1\t900\t1 209 000\t5\" UTR",
        "chr1 900 1,209,000",
        "chr1;900,00;1.209.000,00",
        "chr1\t9.00E+02\t1.209000E+06",
        "\u{feff}\"Panel 2, from 2026\",,\r\nExported 2026-01-04\r\n\"chr1\",900,\"1,209,000\",\"a, b\"\r\n",
        "chr1,900,1209000,100,200",
    ] {
        let regions = Regions::read(&Folder::new().write("panel.bed", bed)).unwrap();
        assert_eq!((regions.count(), regions.bases()), (1, 1_208_100), "{bed}");
    }
}
