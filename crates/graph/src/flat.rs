//! A graph with its composites dissolved, which is what runs.

use std::{collections::HashMap, sync::Arc};

use crate::{Catalogue, Container, Graph, NodeDef, Port, Ports, Settings, Wire, limits, structural::*};

/// The id of the node at this path, once flattened.
pub fn flat_id(path: &[String]) -> String {
    path.join("__")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Work,
    Start,
    End,
    /// Of the whole graph.
    Input,
    Output,
    Null,
    /// An output of a composite that loops. It never fires.
    Latch,
    /// Any other boundary of a composite. None is left in a flat graph.
    Splice,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FlatNode {
    pub id: String,
    /// The ids of the composites around it, and then its own.
    pub path: Vec<String>,
    pub node_type: String,
    /// As `Catalogue::title` has it.
    pub label: String,
    /// With the defaults filled in.
    pub settings: Settings,
    pub ports: Ports,
    pub wired_outputs: Vec<Arc<str>>,
    /// Each container's own id, and its index in `Flat::containers`.
    pub grants: Vec<(String, usize)>,
    pub breakpoint: bool,
    pub time_limit: Option<f64>,
    pub(crate) role: Role,
}

impl FlatNode {
    /// The flat id of a gate's other half.
    pub fn paired_with(&self) -> Option<String> {
        let partner = self.settings.get(PAIRED_WITH)?.as_str()?;
        Some(format!("{}{partner}", self.id.strip_suffix(self.path.last()?.as_str())?))
    }
}

/// Indices of nodes, and of their ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlatEdge {
    pub source: usize,
    pub output: usize,
    pub target: usize,
    pub input: usize,
}

/// It leaves out notes, and whatever wire or grant leads nowhere.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flat {
    /// In the order in which entry nodes fire.
    pub nodes: Vec<Arc<FlatNode>>,
    /// From each node, in the order in which its values are sent.
    pub outgoing: Vec<Vec<FlatEdge>>,
    /// With flat ids.
    pub containers: Vec<Container>,
}

/// What grouping wrote, and then the place in the file.
type Rank = (u64, usize);

#[derive(Clone, Default)]
struct Around<'a> {
    path: Vec<String>,
    containers: Vec<Arc<HashMap<&'a str, usize>>>,
    grants: Vec<(String, usize)>,
    breakpoint: bool,
    time_limit: Option<f64>,
}

/// What a wire to or from an id reaches: a node, or a composite's boundaries by port.
enum Reached<'a> {
    Node(usize),
    Composite(HashMap<(&'a str, bool), Vec<usize>>),
}

struct Builder<'a> {
    catalogue: &'a Catalogue,
    nodes: Vec<(Rank, FlatNode)>,
    segments: Vec<(Rank, FlatEdge)>,
    containers: Vec<Container>,
    edges_seen: usize,
}

fn too_many() -> String {
    format!(
        "with its composites dissolved, the graph has more than {} wires, or a wire that leads in a circle",
        limits::EDGES
    )
}

impl Flat {
    pub fn of(graph: &Graph, catalogue: &Catalogue) -> Result<Self, String> {
        Builder::of(graph, catalogue)?.splice()
    }

    /// Composites' boundaries stay as nodes, whose outside is port 0 though they list no such port. It cannot run.
    pub(crate) fn with_boundaries(graph: &Graph, catalogue: &Catalogue) -> Result<Self, String> {
        let Builder { nodes, segments, containers, .. } = Builder::of(graph, catalogue)?;
        let mut outgoing = vec![Vec::new(); nodes.len()];
        segments.into_iter().for_each(|(_, edge)| outgoing[edge.source].push(edge));
        Ok(Self { nodes: nodes.into_iter().map(|(_, node)| Arc::new(node)).collect(), outgoing, containers })
    }

    pub fn edges(&self) -> impl Iterator<Item = &FlatEdge> {
        self.outgoing.iter().flatten()
    }

    pub(crate) fn index(&self) -> HashMap<&str, usize> {
        self.nodes.iter().enumerate().map(|(at, node)| (node.id.as_str(), at)).collect()
    }
}

pub(crate) fn has_loop(graph: &Graph) -> bool {
    graph.levels().iter().any(|level| level.nodes.iter().any(|node| node.is(ITER_IN)))
}

impl<'a> Builder<'a> {
    fn of(graph: &'a Graph, catalogue: &'a Catalogue) -> Result<Self, String> {
        let mut builder = Builder { catalogue, nodes: vec![], segments: vec![], containers: vec![], edges_seen: 0 };
        builder.level(graph, Around::default())?;
        Ok(builder)
    }

    /// Gives the level's boundaries, by port and by whether they are inputs.
    fn level(
        &mut self,
        graph: &'a Graph,
        mut around: Around<'a>,
    ) -> Result<HashMap<(&'a str, bool), Vec<usize>>, String> {
        let path_to = |id: &String| around.path.iter().chain([id]).cloned().collect::<Vec<_>>();
        let first_edge = self.edges_seen;
        self.edges_seen += graph.edges.len();
        let own = graph.containers.iter().zip(self.containers.len()..).map(|(container, at)| (&*container.id, at));
        around.containers.push(Arc::new(own.collect()));
        let renamed = |container: &Container| Container { id: flat_id(&path_to(&container.id)), ..container.clone() };
        self.containers.extend(graph.containers.iter().map(renamed));
        let mut grants: HashMap<&str, Vec<_>> = HashMap::new();
        for grant in &graph.grants {
            let found = around.containers.iter().rev().find_map(|level| level.get(&*grant.container));
            grants.entry(&grant.node).or_default().extend(found.map(|at| (grant.container.clone(), *at)));
        }

        let loops = has_loop(graph);
        let (mut reached, mut boundaries) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (node, ports) in graph.nodes.iter().zip(self.catalogue.ports(graph)) {
            let own = grants.remove(&*node.id).into_iter().flatten();
            let within = Around {
                path: path_to(&node.id),
                containers: around.containers.clone(),
                grants: own.chain(around.grants.iter().cloned()).take(limits::PORTS).collect(),
                breakpoint: node.breakpoint || around.breakpoint,
                time_limit: node.time_limit.or(around.time_limit),
            };
            if let Some(inner) = &node.subgraph {
                reached.entry(&*node.id).or_insert(Reached::Composite(self.level(inner, within)?));
            } else if !node.is(NOTE) && !node.is(COMPOSITE) {
                let at = self.nodes.len();
                if let Some(port) = node.boundary_port() {
                    boundaries.entry((port, node.is(GRAPH_IN))).or_default().push(at);
                }
                reached.entry(&*node.id).or_insert(Reached::Node(at));
                self.nodes.push(((node.order.unwrap_or(u64::MAX), at), self.flat_node(node, ports, within, loops)));
            }
        }

        for (edge, place) in graph.edges.iter().zip(first_edge..) {
            let ends = |id: &str, port: &'a str, is_input: bool| match reached.get(id) {
                Some(Reached::Node(at)) => {
                    let ports = &self.nodes[*at].1.ports;
                    let side = if is_input { &ports.inputs } else { &ports.outputs };
                    Vec::from_iter(side.iter().position(|known| *known.name == *port).map(|index| (*at, index)))
                }
                Some(Reached::Composite(inner)) => {
                    inner.get(&(port, is_input)).into_iter().flatten().map(|at| (*at, 0)).collect()
                }
                None => Vec::new(),
            };
            let targets = ends(&edge.target, &edge.target_port, true);
            for (source, output) in ends(&edge.source, &edge.source_port, false) {
                let rank = (edge.order.unwrap_or(u64::MAX), place);
                let segment = |&(target, input): &_| (rank, FlatEdge { source, output, target, input });
                self.segments.extend(targets.iter().map(segment));
                if self.segments.len() > 2 * limits::EDGES {
                    return Err(too_many());
                }
            }
        }
        Ok(boundaries)
    }

    fn flat_node(&self, node: &NodeDef, mut ports: Ports, within: Around<'_>, level_loops: bool) -> FlatNode {
        let node_type = self.catalogue.get(&node.node_type);
        let is_top = within.path.len() == 1;
        let role = match &*node.node_type {
            ITER_IN => Role::Start,
            ITER_OUT => Role::End,
            NULL_SOURCE => Role::Null,
            GRAPH_IN if is_top => Role::Input,
            GRAPH_OUT if is_top => Role::Output,
            GRAPH_OUT if level_loops && node.config.get(HOLD).is_none_or(|hold| hold != false) => Role::Latch,
            GRAPH_IN | GRAPH_OUT => Role::Splice,
            _ => Role::Work,
        };
        if role == Role::Latch {
            ports.outputs.push(Port::new(VALUE, Wire::ANY));
        }
        FlatNode {
            id: flat_id(&within.path),
            path: within.path,
            node_type: node.node_type.clone(),
            label: self.catalogue.title(node).into(),
            settings: node_type.map_or_else(|| node.config.clone(), |known| known.filled(&node.config)),
            ports,
            wired_outputs: Vec::new(),
            grants: within.grants,
            breakpoint: within.breakpoint,
            time_limit: within.time_limit.or(node_type.and_then(|known| known.time_limit)),
            role,
        }
    }

    /// Joins the segments of each wire. A wire ranks as its last segment, which grouping never shares between wires.
    fn splice(self) -> Result<Flat, String> {
        let mut from = vec![Vec::new(); self.nodes.len()];
        self.segments.iter().for_each(|segment| from[segment.1.source].push(*segment));
        let mut kept: Vec<_> = self.nodes.into_iter().filter(|(_, node)| node.role != Role::Splice).collect();
        kept.sort_by_key(|(rank, _)| *rank);
        let mut renumbered = vec![None; from.len()];
        kept.iter().enumerate().for_each(|(new, ((_, old), _))| renumbered[*old] = Some(new));

        let mut flat = Flat { containers: self.containers, ..Flat::default() };
        let (mut steps, mut wires) = (0, 0);
        for (source, ((_, old), mut node)) in kept.into_iter().enumerate() {
            let (mut open, mut found) = (from[old].clone(), Vec::new());
            while let Some((rank, edge)) = open.pop() {
                match renumbered[edge.target] {
                    Some(target) => found.push((rank, FlatEdge { source, target, ..edge })),
                    None => {
                        steps += from[edge.target].len();
                        open.extend(
                            from[edge.target].iter().map(|(rank, on)| (*rank, FlatEdge { output: edge.output, ..*on })),
                        );
                    }
                }
                if steps > 8 * limits::EDGES || wires + found.len() > limits::EDGES {
                    return Err(too_many());
                }
            }
            wires += found.len();
            found.sort_by_key(|(rank, edge)| (*rank, edge.output));
            let is_wired = |at: &usize| found.iter().any(|(_, edge)| edge.output == *at);
            let wired = (0..node.ports.outputs.len()).filter(is_wired);
            node.wired_outputs = wired.map(|at| node.ports.outputs[at].name.clone()).collect();
            flat.outgoing.push(found.into_iter().map(|(_, edge)| edge).collect());
            flat.nodes.push(Arc::new(node));
        }
        Ok(flat)
    }
}
