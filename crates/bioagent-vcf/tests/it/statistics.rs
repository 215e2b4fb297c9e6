use bioagent_vcf::{Agreement, Cell, Measure, Undefined};

use crate::fixture::*;

/// A replicate for each column of allele fractions in per cent.
fn replicates(rows: &[Vec<usize>]) -> Vec<String> {
    let records = |column: usize| {
        snvs(rows.len(), |row| format!("0/1:{},{}", 100 - rows[row][column], rows[row][column]))
    };
    (0..rows[0].len())
        .map(|column| vcf_of(&format!("replicate={column}"), "HG001", &records(column)))
        .collect()
}

fn agreement(rows: &[Vec<usize>]) -> Agreement {
    compared(&replicates(rows)).overall
}

#[track_caller]
fn assert_icc(rows: &[Vec<usize>], [icc, lower, upper]: [f64; 3]) {
    let found = agreement(rows);
    assert_near(found.icc, icc, 1e-9);
    for (found, expected) in found.icc_ci.value().unwrap().into_iter().zip([lower, upper]) {
        assert_near(Measure::Value(found), expected, 1e-7);
    }
}

/// Table 2 of Shrout and Fleiss (1979), times ten. They give 0.29; the further digits are pingouin 0.7.0's.
#[test]
fn icc_matches_the_published_example() {
    let ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]];
    assert_icc(
        &ratings.map(|row| row.map(|rating| 10 * rating).to_vec()),
        [0.2897637795, 0.0187865134, 0.7610843696],
    );
}

#[test]
fn icc_matches_pingouin() {
    let row = |i: usize| (0..3).map(|j| 10 + i * 37 % 60 + (i * (j + 3) * 7 + j) % 23 + 2 * j).collect();
    assert_icc(&(0..30).map(row).collect::<Vec<_>>(), [0.8927455517, 0.8151263970, 0.9432780423]);
    assert_icc(&(0..3000).map(row).collect::<Vec<_>>(), [0.8803678436, 0.8567558789, 0.8989197038]);
}

#[test]
fn perfect_agreement_is_exactly_one() {
    let found = agreement(&[vec![10; 3], vec![70; 3], vec![33; 3]]);
    assert_eq!((found.icc, found.icc_ci), (Measure::Value(1.0), Measure::Value([1.0, 1.0])));
    assert_eq!(found.p90_cv, Measure::Value(0.0));
}

#[test]
fn an_undefined_figure_has_its_reason() {
    assert_eq!(agreement(&vec![vec![10; 3]; 7]).icc.reason(), Some(Undefined::NoVariation));
    let one = compared(&replicates(&[vec![40, 60]]));
    assert_eq!(one.overall.icc.reason(), Some(Undefined::TooFewVariants));
    assert_eq!(one.overall.pairs[0].bland_altman.reason(), Some(Undefined::TooFewVariants));
    assert_near(one.overall.median_cv, 28.284271, 1e-5);
    assert_eq!(one.indel.pairs[0].overlap.reason(), Some(Undefined::NoAlleles));

    let apart = compared(&[vcf(&["1 5 A G . GT:AD 0/1:9,9"]), vcf(&["1 5 A T . GT:AD 0/1:9,9"])]).overall;
    assert_eq!(apart.pairs[0].overlap, Measure::Value(0.0));
    assert_eq!(apart.pairs[0].genotype_concordance.reason(), Some(Undefined::NoSharedAlleles));
    let homozygous = snvs(3, |_| "1/1:0,30".into());
    let found = compared(&[vcf(&homozygous), twin(&homozygous)]).overall;
    assert_eq!(found.heterozygous_median_cv.reason(), Some(Undefined::NoHeterozygous));
}

#[test]
fn the_density_grid_holds_every_point_out_to_its_corners() {
    let rows = [vec![0, 100], vec![0, 0], vec![100, 100], vec![55, 45], vec![55, 45], vec![100, 0]];
    let cells = [(0.5, -1.0, 1), (0.0, 0.0, 1), (1.0, 0.0, 1), (0.5, 0.1, 2), (0.5, 1.0, 1)];
    let expected = cells.map(|(mean, difference, count)| Cell { mean, difference, count });
    assert_eq!(compared(&replicates(&rows)).densities[0].cells, expected);

    let many = compared(&replicates(&[vec![50; 6]]));
    assert_eq!((many.overall.pairs.len(), many.densities.len()), (15, 10));
}
