use bioagent_qc::*;

use crate::fixtures::*;

#[test]
fn each_pattern_is_seen_alone_and_a_healthy_run_has_none() {
    let (snv, indel) = (counted(49_700, 300, 100), counted(9700, 300, 200));
    let titv = |query| Accuracy {
        truth_titv: Finite::new(2.1).ok(),
        query_titv: Finite::new(query).ok(),
        ..snv.clone()
    };
    for (run, expected) in [
        ((titv(1.9), indel.clone()), vec![]),
        ((titv(1.5), indel.clone()), vec![Pattern::TiTvShift]),
        ((counted(0, 500, 0), counted(0, 50, 0)), vec![Pattern::NoCalls]),
        ((counted(0, 0, 0), counted(0, 0, 0)), vec![Pattern::EmptyTruth]),
        ((counted(100, 900, 2), counted(10, 90, 1)), vec![Pattern::LowRecall]),
        ((counted(47_000, 3000, 100), indel.clone()), vec![Pattern::SnvRecallBelowIndel]),
        ((snv.clone(), counted(9000, 1000, 200)), vec![Pattern::IndelsOnly]),
        (
            (snv.clone(), Accuracy { genotype_errors: Some(150), ..indel.clone() }),
            vec![Pattern::GenotypeErrors],
        ),
    ] {
        assert_eq!(patterns(&assess(&evidence([run]))), expected);
    }
    let regions_differ = evidence([(snv, indel.clone()), (counted(4970, 30, 10), indel)]);
    assert_eq!(patterns(&assess(&regions_differ)), [Pattern::TruthSetsDiffer]);
}

#[test]
fn ti_tv_is_judged_on_the_assessed_calls() {
    let is_shifted = |unassessed: u64, of_all, of_assessed| {
        let snv = Accuracy {
            query_total: Some(49_800 + unassessed),
            truth_titv: Finite::new(2.1).ok(),
            query_titv: Finite::new(of_all).ok(),
            assessed_titv: Finite::new(of_assessed).ok(),
            ..counted(49_700, 300, 100)
        };
        patterns(&assess(&evidence([(snv, counted(9700, 300, 200))]))).contains(&Pattern::TiTvShift)
    };
    let unknown = f64::NAN;
    assert!(!is_shifted(35_000, 1.6, 2.09) && !is_shifted(35_000, 1.6, unknown));
    assert!(!is_shifted(500_000, 2.6, unknown));
    assert!(is_shifted(35_000, 2.1, 1.6) && is_shifted(2000, 1.6, unknown) && is_shifted(2000, 2.8, unknown));
}

#[test]
fn a_finding_carries_its_runs_and_figures() {
    let text = summary().replacen(&figures(9700, 300, 200), &figures(9900, 100, 900), 1);
    let finding = assess(&read_text(&text).unwrap()).findings.remove(0);
    assert_eq!((finding.pattern, finding.runs()), (Pattern::OverFiltering, vec!["result"]));
    assert_eq!(
        finding.observations[0].text,
        "result: Indel recall is 0.9900 before filtering and 0.9700 after."
    );
    assert_eq!(
        finding.observations[0].figures.iter().map(|figure| figure.value).collect::<Vec<_>>(),
        [0.99, 0.97]
    );
}

#[test]
fn loss_in_repeats_ignores_their_complement() {
    assert_eq!(patterns(&assess(&read_text(&extended()).unwrap())), [Pattern::IndelLossInRepeats]);
    assert_eq!(
        patterns(&assess(&read_text(&extended().replace("homopolymers", "notinhomopolymers")).unwrap())),
        []
    );
}
