use bioagent_qc::*;

use crate::fixtures::*;

const BASELINE: &str = "[history.baseline]\nindel.f1 = { mean = 0.975, sd = 0.005 }\n";
const FALLING: [f64; 12] = [0.97, 0.972, 0.97, 0.968, 0.969, 0.965, 0.965, 0.966, 0.961, 0.965, 0.96, 0.958];

fn indel_f1(assessment: &Assessment) -> &Series {
    assessment.history.series.iter().find(|series| series.metric.to_string() == "indel.f1").unwrap()
}

#[test]
fn each_westgard_rule_fires_on_its_own_pattern() {
    let broken = |z: &[f64]| {
        let values: Vec<f64> = z.iter().map(|z| 0.975 + 0.005 * z).collect();
        let assessment = assess_by(&indel_scores(&values), &profile(BASELINE));
        indel_f1(&assessment)
            .points
            .last()
            .unwrap()
            .violations
            .iter()
            .map(|rule| rule.to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(broken(&[-2.0]), "");
    assert_eq!(broken(&[-2.1]), "1-2s");
    assert_eq!(broken(&[3.1]), "1-2s 1-3s");
    assert_eq!(broken(&[-2.1, -2.2]), "1-2s 2-2s");
    assert_eq!(broken(&[2.1, -2.1]), "1-2s R-4s");
    assert_eq!(broken(&[1.1; 4]), "4-1s");
    assert_eq!(broken(&[1.1, -1.1, 1.1, 1.1]), "");
    assert_eq!(broken(&[-0.1; 10]), "10-x");
    assert_eq!(broken(&[-0.1; 9]), "");
}

#[test]
fn a_run_is_never_judged_against_a_baseline_that_holds_it() {
    let four = profile("[history]\nbaseline_runs = 4");
    let assessment = assess_by(&indel_scores(&[0.97, 0.972, 0.968, 0.971, 0.96]), &four);
    let series = indel_f1(&assessment);
    // numpy.std(first_four, ddof=1)
    assert_close(series.limits.baseline().unwrap().sd, 0.0017078251276599345, 1e-15);
    assert_eq!(
        series.points.iter().map(|point| point.z.is_some()).collect::<Vec<_>>(),
        [false, false, false, false, true]
    );
    assert_eq!((assessment.verdict, patterns(&assessment)), (Verdict::Pass, vec![Pattern::ControlViolation]));
    assert!(assessment.has_something_to_explain());
    assert_eq!(assessment.history.series[0].limits, ControlLimits::NoVariation { runs: 4 });

    let short = assess_by(&indel_scores(&[0.97, 0.972, 0.968, 0.971]), &four);
    assert_eq!(indel_f1(&short).limits, ControlLimits::TooFewRuns { have: 4, need: 5 });
    assert_eq!(indel_f1(&short).trend, Trend::TooFewRuns { have: 4, need: 10 });
}

#[test]
fn a_failed_run_does_not_widen_the_limits_and_is_held_to_them() {
    let value = |run: u32| match run {
        7 => 0.93,
        28.. => 0.992,
        _ => 0.994 + 0.0002 * f64::from(run % 3),
    };
    let assessment = assess(&indel_scores(&(1..=40).map(value).collect::<Vec<_>>()));
    let series = indel_f1(&assessment);
    assert!(series.limits.baseline().unwrap().sd < 0.0002);
    let numbers = |is: fn(&Point) -> bool| {
        (1..).zip(&series.points).filter(|(_, point)| is(point)).map(|(run, _)| run).collect::<Vec<u32>>()
    };
    assert_eq!(numbers(|point| point.in_baseline), (1..=21).filter(|&run| run != 7).collect::<Vec<_>>());
    assert_eq!(numbers(|point| point.failed), [7]);
    assert_eq!(
        numbers(|point| point.violations.contains(&WestgardRule::OneThreeS)),
        [7].into_iter().chain(28..=40).collect::<Vec<_>>()
    );

    assert_says(
        &assessment.qualifiers().last().unwrap().detail,
        "1-3s (one run more than 3 SD from the mean) in 14 runs",
    );

    let mostly_failing = assess(&indel_scores(&[[0.99, 0.9]; 15].concat()));
    assert_eq!(indel_f1(&mostly_failing).limits, ControlLimits::TooFewRuns { have: 15, need: 20 });
}

#[test]
fn mann_kendall_with_ties_matches_scipy() {
    // SciPy 1.17.1: S and its variance from kendalltau(method="asymptotic"), norm.sf and theilslopes.
    let Trend::Falling(test) = indel_f1(&assess(&indel_scores(&FALLING))).trend else { panic!("no drift") };
    assert_eq!(test.s, -52);
    assert_close(test.variance, 208.0, 1e-9);
    assert_close(test.z, -3.5362137509358362, 1e-12);
    assert_close(test.p_value, 0.00040590612363629737, 1e-10);
    assert_close(test.slope, -0.0011339285714285724, 1e-15);
    assert_eq!(mann_kendall(&[0.9; 12]).unwrap().p_value, 1.0);
}

#[test]
fn history_moves_the_verdict_only_where_the_profile_says() {
    let on_drift = profile("[history]\nfail_on = [\"drift\"]");
    let verdicts = |values: &[f64], criteria: &Criteria| {
        let assessment = assess_by(&indel_scores(values), criteria);
        (assessment.verdict, assessment.latest_verdict.unwrap())
    };
    assert_eq!(verdicts(&FALLING, &Criteria::default()), (Verdict::Pass, Verdict::Pass));
    assert_eq!(verdicts(&FALLING, &on_drift), (Verdict::Fail, Verdict::Fail));
    assert_eq!(verdicts(&FALLING.into_iter().rev().collect::<Vec<_>>(), &on_drift).0, Verdict::Pass);
    assert_eq!(verdicts(&FALLING[..9], &on_drift).0, Verdict::Incomplete);
    let on_rule = profile(&format!("[history]\nfail_on = [\"1-3s\"]\n{BASELINE}"));
    assert_eq!(verdicts(&[0.955, 0.975], &on_rule), (Verdict::Fail, Verdict::Pass));
    assert_eq!(verdicts(&[0.975, 0.975], &on_rule).0, Verdict::Pass);
    assert_eq!(verdicts(&[0.975, 0.975], &profile("[history]\nfail_on = [\"1-3s\"]")).0, Verdict::Incomplete);
}

#[test]
fn the_latest_change_says_whether_chance_explains_it() {
    let runs =
        [(counted(9900, 100, 10), counted(9900, 100, 10)), (counted(9895, 105, 10), counted(9600, 400, 10))];
    let change = assess(&evidence(runs)).history.change.unwrap();
    assert_eq!((change.previous.as_str(), change.latest.as_str()), ("run1", "run2"));
    let real: Vec<_> = change.metrics.iter().filter(|change| change.beyond_chance == Some(true)).collect();
    assert_eq!(
        real.iter().map(|change| change.metric.to_string()).collect::<Vec<_>>(),
        ["indel.recall", "indel.f1"]
    );
    assert_eq!((real[0].before, real[0].after), (0.99, 0.96));
}
