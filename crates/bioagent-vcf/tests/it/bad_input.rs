use bioagent_vcf::{compare, limits};

use crate::fixture::*;

fn good() -> String {
    twin(&snvs(30, usual_call))
}

/// The message for `bad` beside a good replicate.
fn refusal(bad: impl AsRef<[u8]>) -> String {
    let folder = Folder::new();
    folder.message(folder.compare(&[good().as_bytes(), bad.as_ref()], None).unwrap_err())
}

#[track_caller]
fn assert_refused(bad: impl AsRef<[u8]>, start: &str) {
    let message = refusal(bad);
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn a_compressed_file_cut_anywhere_is_refused() {
    let text = vcf(&snvs(12, usual_call));
    for whole in [gzip(&text), bgzf(&text, 200)] {
        assert_eq!(compared(&[good().as_bytes(), &whole]).overall.n_variants, 12);
        for length in 2..whole.len() {
            let message = refusal(&whole[..length]);
            assert!(message.starts_with("b.vcf") && message.contains("cut off"), "at {length}: {message}");
        }
    }
}

#[test]
fn bgzf_cut_between_blocks_and_lines_is_refused() {
    let block = bgzf_block(vcf(&snvs(12, usual_call)).as_bytes());
    assert_eq!(refusal(block), "b.vcf: is cut off: the BGZF end-of-file marker is missing");
}

#[test]
fn text_cut_within_a_line_is_refused_however_it_is_compressed() {
    let text = vcf(&snvs(2, usual_call)).into_bytes();
    let cut = &text[..text.len() - 2];
    for file in [cut.to_vec(), gzip(cut), bgzf(cut, 100)] {
        assert_refused(file, "b.vcf, line 5: seems cut off: the last line has no line end");
    }
    assert_refused(&text[..30], "b.vcf, line 2: the header is cut off");
}

#[test]
fn a_wrong_checksum_is_refused() {
    let text = vcf(&snvs(3_000, usual_call));
    for (mut file, from_end) in [(gzip(&text), 8), (bgzf(&text, 20_000), 28 + 8)] {
        let at = file.len() - from_end;
        file[at] ^= 1;
        assert_refused(file, "b.vcf: the compressed data is damaged");
    }
}

#[test]
fn each_bad_record_is_named_with_its_line() {
    for (record, cause) in [
        ("1 4 A G LowQual GT 0/0", "is not sorted: position 4 follows 5"),
        ("1 x A G PASS GT 0/1", "POS is not valid: \"x\""),
        ("1 4294967296 A G PASS GT 0/1", "POS is not valid"),
        ("1 4294967295 AC AG PASS GT 0/1", "POS is not valid"),
        ("1 6 A G PASS GT:AD 0/2:5,5", "GT is not valid: \"0/2\""),
        ("1 6 A G PASS GT:AD 0/1:5,5x", "a depth is not valid: \"5x\""),
        ("1 6 A G PASS GT:AD 0/1:4294967295,5", "a depth is not valid"),
        ("1 6 A G PASS AD 5,5", "FORMAT has no GT"),
        ("1 6 - G PASS GT:AD 0/1:5,5", "REF is not valid: \"-\""),
        ("1 6 A - PASS GT:AD 0/1:5,5", "ALT is not valid: \"-\""),
        ("1 6 A G PASS GT", "has 9 tab-separated columns where the header has 10"),
        ("1 6 A G PASS GT 0/1 0/1", "has 11 tab-separated columns where the header has 10"),
    ] {
        let records = ["1 5 A G PASS GT 0/1", record, "2 7 A G PASS GT 0/1", "2 8 A G PASS GT 0/1"];
        assert_refused(vcf(&records), &format!("b.vcf, line 5: {cause}"));
    }
    let resumed = ["chr1 5 A G PASS GT 0/1", "chr2 5 A G PASS GT 0/1", "chr1 9 A G PASS GT 0/1"];
    assert_refused(vcf(&resumed), "b.vcf, line 6: is not sorted: contig chr1 resumes");
}

#[test]
fn disorder_is_found_on_either_side_of_a_chunk_boundary() {
    let records: Vec<_> = (0..600).map(|n| format!("1 {} A G PASS GT:X 0/1:{n:01000}", 1000 + n)).collect();
    let text = vcf(&records);
    let boundary = text.as_bytes()[..512 << 10].iter().filter(|&&byte| byte == b'\n').count() + 1;
    for line in boundary - 1..=boundary + 2 {
        let position = 1000 + line - 4;
        let unsorted = text.replace(&format!("\t{position}\t"), "\t0001\t");
        assert_refused(
            unsorted,
            &format!("b.vcf, line {line}: is not sorted: position 1 follows {}", position - 1),
        );
    }
}

#[test]
fn files_that_cannot_be_replicates_are_refused() {
    let none: [&str; 0] = [];
    let joint = |samples| vcf_of("source=synthetic", samples, &["1 5 A G PASS GT 0/1 0/1"]);
    for (file, message) in [
        (String::new(), "b.vcf: is empty"),
        ("Type,Filter\n".into(), "b.vcf: is not a VCF"),
        (format!("##fileformat=VCFv4.2\n{COLUMNS}\n1\t5\t.\tA\tG\t.\t.\t.\n"), "b.vcf: is a sites-only VCF"),
        (good().replace('\t', " "), "b.vcf, line 3: the #CHROM line does not have the VCF columns"),
        (good() + &good(), "b.vcf, line 36: a second #CHROM line"),
        (vcf(&none), "b.vcf: has a header but no records"),
        (vcf(&["1 5 A G LowQual GT 0/1", "1 6 A G PASS GT 0/0"]), "b.vcf: has no record that passes"),
        (joint("HG002 HG003"), "b.vcf: has no sample named HG001; its samples are HG002, HG003"),
        (joint("HG001 HG001"), "b.vcf: has more than one sample named HG001"),
        (joint("TRUTH QUERY"), "b.vcf: is a benchmarker's annotated output"),
        (
            vcf(&["NC_000001.11 5 A G PASS GT 0/1"]),
            "a.vcf (1) and b.vcf (NC_000001.11) have no contig in common",
        ),
    ] {
        assert_refused(file, message);
    }
}

#[test]
fn a_missing_file_or_a_folder_is_an_io_error() {
    let folder = Folder::new();
    let path = folder.write("a.vcf", good());
    for other in [path.with_file_name("gone.vcf"), path.parent().unwrap().to_owned()] {
        let replicates = [("a".into(), path.clone()), ("b".into(), other.clone())];
        let error = compare("HG001", &replicates, Default::default(), &|_, _| {}).unwrap_err();
        assert!(error.is_io() && error.to_string().starts_with(other.to_str().unwrap()), "{error}");
    }
}

#[test]
fn the_first_bad_file_is_named_even_if_another_fails_sooner() {
    let folder = Folder::new();
    let late = vcf(&snvs(40_000, usual_call)) + "cut";
    let error = folder.compare(&[late, vcf(&["1 x A G PASS GT 0/1"])], None).unwrap_err();
    assert!(folder.message(error).starts_with("a.vcf, line 40004: seems cut off"));
}

#[test]
fn limits_are_stated() {
    let endless = "A".repeat(limits::LINE_BYTES + 1);
    assert_eq!(refusal(good() + &endless), "b.vcf, line 34: the line is longer than the limit of 16 MiB");
    assert_refused(format!("##fileformat=VCFv4.2\n##{endless}"), "b.vcf, line 2: the line is longer");

    let comment = format!("#{}\n", "x".repeat(60_000));
    let filler = bgzf_block(comment.as_bytes()).repeat(2_000);
    let bomb = [bgzf_block(good().as_bytes()), filler.clone(), bgzf_block(b"")].concat();
    assert_eq!(refusal(bomb), "b.vcf: expands to more than the limit of 200 times its compressed size");
    let message = refusal([bgzf_block(b"##fileformat=VCFv4.2\n"), filler].concat());
    assert!(message.ends_with("the header is longer than the limit of 64 MiB"), "{message}");

    let crowd = (0..=limits::ALLELES_AT_A_SITE).map(|n| format!("{n:b}").replace('0', "C").replace('1', "G"));
    let crowd: Vec<_> = crowd.map(|alt| format!("1 5 A A{alt} PASS GT 0/1")).collect();
    assert_eq!(refusal(vcf(&crowd)), "b.vcf: has more than the limit of 10000 alleles at one site");
    let contigs: Vec<_> = (0..=limits::CONTIGS).map(|n| format!("{n} 5 A . . GT 0")).collect();
    assert_eq!(refusal(vcf(&contigs)), "b.vcf, line 100004: has more than the limit of 100000 contigs");

    let error = Folder::new().compare(&[good()], None).unwrap_err();
    assert_eq!(error.to_string(), "reproducibility needs 2 to 64 replicate VCFs, not 1");
}

#[test]
fn mangled_bytes_give_an_error_or_finite_figures() {
    let mut random = fastrand::Rng::with_seed(7);
    let folder = Folder::new();
    let (mut read, mut refused) = (0, 0);
    for _ in 0..600 {
        let mut file = vcf(&snvs(4, usual_call)).into_bytes();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(90..file.len());
            file[at] = *random.choice(b"\t\n\r:,./|0019#<*Aa\0\xff").unwrap();
        }
        match folder.compare(&[good().into_bytes(), file], None) {
            Ok(comparison) => {
                // JSON has no NaN or infinity, so only finite figures come back.
                let json = serde_json::to_string(&comparison).unwrap();
                assert_eq!(comparison, serde_json::from_str(&json).unwrap());
                read += 1;
            }
            Err(error) => {
                assert!(error.to_string().contains("b.vcf"), "{error}");
                refused += 1;
            }
        }
    }
    assert!(read > 20 && refused > 20, "{read} read, {refused} refused");
}
