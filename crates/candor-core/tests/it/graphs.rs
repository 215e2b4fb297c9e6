use candor_core::graph::{Allowance, Graph, GraphBuilder, GraphError};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn with_nodes(nodes: &[&'static str]) -> GraphBuilder<&'static str> {
    nodes.iter().fold(Graph::builder(nodes[0]), |graph, node| graph.node(node, Allowance::new(2, 1)))
}

#[test]
fn a_cycle_without_a_limit_does_not_build() {
    let cycles = [
        with_nodes(&["a"]).edge("a", "a", ""),
        with_nodes(&["a", "b"]).edge("a", "b", "").edge("b", "a", ""),
        // The exit of a spent limit must not lead back.
        with_nodes(&["a", "b"]).edge("a", "b", "").bounded_edge("b", "b", "", 3, "a"),
        with_nodes(&["a"]).bounded_edge("a", "a", "", 3, "a"),
    ];
    for cycle in cycles {
        assert!(matches!(cycle.build(), Err(GraphError::UnboundedCycle(_))));
    }
}

#[test]
fn other_mistakes_name_their_step() {
    let error = |graph: GraphBuilder<_>| graph.build().unwrap_err();
    assert_eq!(error(with_nodes(&["a"]).edge("a", "b", "")), GraphError::UnknownNode("b".into()));
    assert_eq!(
        error(with_nodes(&["a"]).bounded_edge("a", "a", "", 1, "b")),
        GraphError::UnknownNode("b".into())
    );
    assert_eq!(error(Graph::builder("a")), GraphError::UnknownNode("a".into()));
    assert_eq!(error(with_nodes(&["a", "b"])), GraphError::Unreachable("b".into()));
    assert_eq!(error(with_nodes(&["a", "a"])), GraphError::Duplicate("a".into()));
    let twice = with_nodes(&["a", "b"]).edge("a", "b", "").bounded_edge("a", "b", "", 1, "b");
    assert_eq!(error(twice), GraphError::Duplicate("a -> b".into()));
}

#[test]
fn a_spent_limit_leads_to_its_exit_and_the_bounds_are_tight() {
    let graph = with_nodes(&["fetch", "write", "end"])
        .bounded_edge("fetch", "fetch", "again", 2, "write")
        .bounded_edge("write", "write", "\"repair\"", 1, "end")
        .build()
        .unwrap();
    let mut walk = graph.walk();
    assert_eq!(walk.advance("end"), Err(GraphError::NoSuchEdge("fetch".into(), "end".into())));
    let mut path = vec![walk.at()];
    while walk.finish().is_err() {
        assert_eq!(walk.allowance(), Allowance::new(2, 1));
        walk.advance(walk.at()).unwrap();
        path.push(walk.at());
    }
    assert_eq!(path, ["fetch", "fetch", "fetch", "write", "write", "end"]);
    let bounds = graph.bounds();
    assert_eq!((bounds.steps, bounds.tool_calls, bounds.model_calls), (6, 12, 6));
    assert!(
        graph
            .mermaid()
            .contains("n1 -->|\"#quot;repair#quot; (at most 1)\"| n1\n    n1 -.->|\"limit spent\"| n2\n")
    );
}

/// From, to, and for a bounded edge its limit and exit.
type Edge = (u8, u8, Option<(u32, u8)>);

fn any_graph() -> impl Strategy<Value = (Vec<(u32, u32)>, Vec<Edge>)> {
    (1..7_u8).prop_flat_map(|nodes| {
        let edge = (0..nodes, 0..nodes, prop::option::weighted(0.7, (0..5_u32, 0..nodes)));
        (prop::collection::vec((0..4_u32, 0..3_u32), usize::from(nodes)), prop::collection::vec(edge, 0..24))
    })
}

/// A chain through all steps, plus each random edge with which the graph still builds.
fn build(allowances: &[(u32, u32)], candidates: &[Edge]) -> (Graph<u8>, Vec<(u8, u8)>) {
    let mut edges: Vec<(u8, u8)> = (1..allowances.len() as u8).map(|to| (to - 1, to)).collect();
    let nodes = (0..).zip(allowances).fold(Graph::builder(0), |graph, (node, (tools, models))| {
        graph.node(node, Allowance::new(*tools, *models))
    });
    let mut builder = edges.iter().fold(nodes, |graph, (from, to)| graph.edge(*from, *to, ""));
    for &(from, to, bound) in candidates {
        let larger = match bound {
            Some((limit, exit)) => builder.clone().bounded_edge(from, to, "", limit, exit),
            None => builder.clone().edge(from, to, ""),
        };
        if larger.clone().build().is_ok() {
            builder = larger;
            edges.push((from, to));
        }
    }
    (builder.build().unwrap(), edges)
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_graph_that_builds_ends_within_its_worst_case((allowances, candidates) in any_graph(), choices in prop::collection::vec(any::<usize>(), 1..50), greedy in any::<bool>()) {
        let (graph, edges) = build(&allowances, &candidates);
        let (bounds, mut walk) = (graph.bounds(), graph.walk());
        let (mut steps, mut tool_calls, mut model_calls) = (0, 0, 0);
        for choice in choices.iter().cycle() {
            steps += 1;
            tool_calls += u64::from(walk.allowance().tool_calls);
            model_calls += u64::from(walk.allowance().model_calls);
            prop_assert!(steps <= bounds.steps && tool_calls <= bounds.tool_calls && model_calls <= bounds.model_calls);
            let mut ways: Vec<u8> = edges.iter().filter(|(from, _)| *from == walk.at()).map(|(_, to)| *to).collect();
            // A greedy walk goes back whenever it can, to run for as long as possible.
            if greedy && ways.iter().any(|to| *to <= walk.at()) {
                ways.retain(|to| *to <= walk.at());
            }
            if ways.is_empty() {
                break;
            }
            walk.advance(ways[choice % ways.len()]).unwrap();
        }
        prop_assert_eq!(walk.finish(), Ok(()));
    }
}
