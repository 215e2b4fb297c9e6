//! A graph of steps in which every cycle has a limit, and the walk that counts against those limits.

use std::fmt::{Debug, Display, Write};

use petgraph::algo::{has_path_connecting, tarjan_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

/// What can name a step: usually a plain enum, whose `Display` goes into the journal and the diagram.
pub trait Node: Copy + Eq + Debug + Display + Send + Sync + 'static {}

impl<T: Copy + Eq + Debug + Display + Send + Sync + 'static> Node for T {}

/// The calls that a step may make each time it runs. Further calls fail as `limit`, unsent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allowance {
    /// Tool calls, each with its own retries.
    pub tool_calls: u32,
    /// Model calls.
    pub model_calls: u32,
}

impl Allowance {
    /// For a step that only computes.
    pub const NONE: Self = Self::new(0, 0);

    /// So many tool calls and model calls.
    pub const fn new(tool_calls: u32, model_calls: u32) -> Self {
        Self { tool_calls, model_calls }
    }
}

/// Why a graph does not build, or why a step left it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// A cycle has no bounded edge on it.
    #[error("the cycle through `{0}` has no limit; close it with `bounded_edge`")]
    UnboundedCycle(String),
    /// An edge names a step that was not added.
    #[error("`{0}` is used but was not added with `node`")]
    UnknownNode(String),
    /// Two steps have one name, or two edges the same ends.
    #[error("`{0}` was added twice")]
    Duplicate(String),
    /// No path leads from the start to a step.
    #[error("`{0}` cannot be reached from the start")]
    Unreachable(String),
    /// A step asked for an edge that the graph lacks.
    #[error("there is no edge from `{0}` to `{1}`")]
    NoSuchEdge(String, String),
    /// A step that has edges tried to end the run.
    #[error("`{0}` has edges, so it cannot end the run")]
    NotAnEnd(String),
}

#[derive(Debug, Clone)]
struct Edge<N> {
    from: N,
    to: N,
    label: String,
    bound: Option<Bound<N>>,
}

#[derive(Debug, Clone, Copy)]
struct Bound<N> {
    limit: u32,
    exit: N,
}

/// Collects steps and edges; [`build`](Self::build) checks them.
#[derive(Debug, Clone)]
#[must_use]
pub struct GraphBuilder<N> {
    start: N,
    nodes: Vec<(N, Allowance)>,
    edges: Vec<Edge<N>>,
}

impl<N: Node> GraphBuilder<N> {
    /// Adds a step. One with no edge leaving it ends the run.
    pub fn node(mut self, node: N, allowance: Allowance) -> Self {
        self.nodes.push((node, allowance));
        self
    }

    /// Lets `from` go to `to`. The label says when, and may be empty.
    pub fn edge(mut self, from: N, to: N, label: &str) -> Self {
        self.edges.push(Edge { from, to, label: label.to_owned(), bound: None });
        self
    }

    /// Lets `from` go to `to` at most `limit` times in a run. After that, asking for it leads to `exit`.
    pub fn bounded_edge(mut self, from: N, to: N, label: &str, limit: u32, exit: N) -> Self {
        self.edges.push(Edge { from, to, label: label.to_owned(), bound: Some(Bound { limit, exit }) });
        self
    }

    /// Checks that every walk ends.
    pub fn build(self) -> Result<Graph<N>, GraphError> {
        self.reject_duplicates()?;
        let mut whole = DiGraph::<N, ()>::new();
        for (node, _) in &self.nodes {
            whole.add_node(*node);
        }
        // What is left to walk once every limit is spent.
        let mut spent = whole.clone();
        for edge in &self.edges {
            let (from, to) = (self.index(edge.from)?, self.index(edge.to)?);
            let unbounded_to = edge.bound.map_or(Ok(to), |bound| self.index(bound.exit))?;
            spent.add_edge(from, unbounded_to, ());
            whole.add_edge(from, to, ());
            whole.add_edge(from, unbounded_to, ());
        }
        toposort(&spent, None)
            .map_err(|cycle| GraphError::UnboundedCycle(spent[cycle.node_id()].to_string()))?;
        let start = self.index(self.start)?;
        if let Some(lost) = whole.node_indices().find(|to| !has_path_connecting(&whole, start, *to, None)) {
            return Err(GraphError::Unreachable(whole[lost].to_string()));
        }
        let bounds = self.bounds(&whole);
        Ok(Graph { parts: self, bounds })
    }

    fn reject_duplicates(&self) -> Result<(), GraphError> {
        let nodes = self.nodes.iter().map(|(node, _)| node.to_string());
        let edges = self.edges.iter().map(|edge| format!("{} -> {}", edge.from, edge.to));
        let mut seen = std::collections::BTreeSet::new();
        nodes
            .chain(edges)
            .find(|name| !seen.insert(name.clone()))
            .map_or(Ok(()), |name| Err(GraphError::Duplicate(name)))
    }

    fn index(&self, node: N) -> Result<NodeIndex, GraphError> {
        let position = self.nodes.iter().position(|(known, _)| *known == node);
        position.map(NodeIndex::new).ok_or_else(|| GraphError::UnknownNode(node.to_string()))
    }

    /// To come back to a step, a walk must spend a bounded edge inside that step's strongly connected
    /// component. So each step runs at most once more than those edges' limits together.
    fn bounds(&self, whole: &DiGraph<N, ()>) -> Bounds {
        let mut total = Bounds { steps: 0, tool_calls: 0, model_calls: 0 };
        for component in tarjan_scc(whole) {
            let inside = |node: N| component.iter().any(|index| whole[*index] == node);
            let loops = self.edges.iter().filter(|edge| inside(edge.from) && inside(edge.to));
            let visits =
                1 + loops.filter_map(|edge| edge.bound).map(|bound| u64::from(bound.limit)).sum::<u64>();
            for (_, allowance) in self.nodes.iter().filter(|(node, _)| inside(*node)) {
                let add = |sum: u64, each: u32| sum.saturating_add(visits.saturating_mul(each.into()));
                total.steps = add(total.steps, 1);
                total.tool_calls = add(total.tool_calls, allowance.tool_calls);
                total.model_calls = add(total.model_calls, allowance.model_calls);
            }
        }
        total
    }
}

/// What no walk of a graph exceeds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    pub steps: u64,
    pub tool_calls: u64,
    pub model_calls: u64,
}

/// Steps and the ways between them. If it builds, every walk of it ends.
#[derive(Debug, Clone)]
pub struct Graph<N> {
    parts: GraphBuilder<N>,
    bounds: Bounds,
}

impl<N: Node> Graph<N> {
    /// Begins a graph whose walks start at `start`.
    pub fn builder(start: N) -> GraphBuilder<N> {
        GraphBuilder { start, nodes: Vec::new(), edges: Vec::new() }
    }

    /// The most steps and calls of any walk.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Begins a walk, for running an agent's steps inside a step of another.
    pub fn walk(&self) -> Walk<'_, N> {
        Walk { graph: &self.parts, at: self.parts.start, taken: vec![0; self.parts.edges.len()] }
    }

    /// The graph as a Mermaid flowchart. Dotted arrows are the exits of spent limits.
    pub fn mermaid(&self) -> String {
        let id = |node: N| self.parts.nodes.iter().take_while(|(known, _)| *known != node).count();
        let quoted = |text: &str| format!("\"{}\"", text.replace('"', "#quot;"));
        let mut lines = vec![format!("start((start)) --> n{}", id(self.parts.start))];
        lines.extend(
            self.parts.nodes.iter().map(|(node, _)| format!("n{}[{}]", id(*node), quoted(&node.to_string()))),
        );
        for Edge { from, to, label, bound } in &self.parts.edges {
            let (from, to) = (id(*from), id(*to));
            match bound {
                None if label.is_empty() => lines.push(format!("n{from} --> n{to}")),
                None => lines.push(format!("n{from} -->|{}| n{to}", quoted(label))),
                Some(Bound { limit, exit }) => {
                    lines.push(format!(
                        "n{from} -->|{}| n{to}",
                        quoted(format!("{label} (at most {limit})").trim())
                    ));
                    lines.push(format!("n{from} -.->|\"limit spent\"| n{}", id(*exit)));
                }
            }
        }
        lines.iter().fold("flowchart TD\n".to_owned(), |mut chart, line| {
            let _infallible = writeln!(chart, "    {line}");
            chart
        })
    }
}

/// One run's place in a graph. Its counters never reset.
#[derive(Debug)]
pub struct Walk<'g, N> {
    graph: &'g GraphBuilder<N>,
    at: N,
    taken: Vec<u32>,
}

impl<N: Node> Walk<'_, N> {
    /// The step to run.
    pub fn at(&self) -> N {
        self.at
    }

    /// The calls that this step may make.
    pub fn allowance(&self) -> Allowance {
        let node = self.graph.nodes.iter().find(|(node, _)| *node == self.at);
        node.map_or(Allowance::NONE, |(_, allowance)| *allowance)
    }

    /// Takes the edge to `to`, or that edge's exit if its limit is spent.
    pub fn advance(&mut self, to: N) -> Result<(), GraphError> {
        let mut edges = self.graph.edges.iter().zip(&mut self.taken);
        let (edge, taken) = edges
            .find(|(edge, _)| edge.from == self.at && edge.to == to)
            .ok_or_else(|| GraphError::NoSuchEdge(self.at.to_string(), to.to_string()))?;
        self.at = match edge.bound {
            Some(bound) if *taken >= bound.limit => bound.exit,
            _ => to,
        };
        *taken = taken.saturating_add(1);
        Ok(())
    }

    /// Confirms that the run may end here.
    pub fn finish(&self) -> Result<(), GraphError> {
        if self.graph.edges.iter().any(|edge| edge.from == self.at) {
            return Err(GraphError::NotAnEnd(self.at.to_string()));
        }
        Ok(())
    }
}
