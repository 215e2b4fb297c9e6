use candor_core::graph::{Allowance, Bounds};
use candor_core::limits::{Budget, Limits, TokenPrice, Usage, worst_case};

/// Exact in binary, so that the expected values are too.
const PRICE: TokenPrice = TokenPrice { input: 0.25, output: 1.0 };

fn limits(change: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    change(&mut limits);
    limits
}

fn budget(change: impl FnOnce(&mut Limits)) -> Budget {
    let mut budget = Budget::new(limits(change));
    budget.enter_step(Allowance::new(100, 100));
    budget
}

#[test]
fn a_reply_is_shortened_to_fit_the_tokens_that_are_left() {
    let mut budget = budget(|limits| limits.tokens = 1000);
    assert_eq!(budget.take_turn(100, 500, None), Ok(500));
    budget.charge(Usage::new(100, 500, None, false));
    assert_eq!(budget.take_turn(399, 500, None), Ok(1));
    assert_eq!(
        budget.take_turn(400, 500, None).unwrap_err().detail(),
        "the limit on tokens (1000) was reached"
    );
}

#[test]
fn money_is_checked_before_it_is_spent_and_never_without_a_price() {
    let mut budget = budget(|limits| limits.usd = Some(100.0));
    assert!(budget.take_turn(1, 500, None).is_err());
    budget.charge(Usage::new(0, 0, Some(30.0), false));
    assert_eq!(budget.take_turn(40, 500, Some(PRICE)), Ok(60));
    assert_eq!(
        budget.take_turn(280, 500, Some(PRICE)).unwrap_err().detail(),
        "the limit on usd (100) was reached"
    );
    assert_eq!(budget.take_turn(40, 500, Some(TokenPrice { output: 2.0, ..PRICE })), Ok(30));
    assert!(self::budget(|limits| limits.usd = Some(f64::NAN)).take_turn(1, 500, Some(PRICE)).is_err());
}

#[test]
fn a_step_cannot_pass_its_allowance_nor_a_run_its_limit() {
    let mut budget = budget(|limits| limits.tool_calls = 3);
    let mut granted = || {
        budget.enter_step(Allowance::new(2, 0));
        assert!(budget.take_turn(1, 1, None).is_err());
        (0..5).filter(|_| budget.take_tool_call().is_ok()).count()
    };
    assert_eq!([granted(), granted(), granted()], [2, 1, 0]);
}

#[test]
fn an_unknown_cost_stays_unknown() {
    let sum = Usage::new(1, 2, Some(1.0), false).plus(Usage::new(u64::MAX, 3, None, true));
    assert_eq!(sum, Usage::new(u64::MAX, 5, None, true));
}

#[test]
fn the_worst_case_is_the_lower_of_graph_and_limits() {
    let graph = Bounds { steps: 9, tool_calls: 100, model_calls: 3 };
    let worst = |usd, model| {
        let worst = worst_case(graph, &limits(|limits| (limits.tokens, limits.usd) = (1000, usd)), model);
        (worst.tool_calls, worst.model_calls, worst.attempts, worst.tokens, worst.usd)
    };
    assert_eq!(worst(None, None), (64, 0, 192, 0, Some(0.0)));
    assert_eq!(worst(None, Some((200, None))), (64, 3, 201, 1000, None));
    assert_eq!(worst(None, Some((200, Some(PRICE)))), (64, 3, 201, 1000, Some(700.0)));
    assert_eq!(worst(Some(5.0), Some((200, Some(PRICE)))), (64, 3, 201, 1000, Some(5.0)));
}
