//! One level of a graph, measured: its blocks, their ports and the lines between them, in the graph's own points.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use canvas_graph::{
    Audit, Container, Edge, Graph, NodeDef, Port, Ports, Position, Wire,
    board::GraphBoard,
    flat_id,
    layout::{self, FOOT_HEIGHT, ROW_HEIGHT},
    structural::*,
};
use egui::{Pos2, Rect, pos2, vec2};

use super::look::{self, Badge};

/// How many boundaries a value is followed through, to the node that made it.
const MOST_BOUNDARIES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    In,
    Out,
}

pub struct Socket {
    pub port: Port,
    pub label: String,
    /// A loop's start shows `init_x` and `iterout_x` as one port while they feed the same inputs. This is the second.
    pub twin: Option<Arc<str>>,
    pub is_wired: bool,
    /// The flat id of the node whose firings have its value, and that node's output, if that is not this one.
    pub origin: Option<(String, String)>,
}

impl Socket {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.port.name).chain(self.twin.as_deref())
    }
}

#[derive(PartialEq)]
pub enum Role {
    Node,
    Gate,
    Composite,
    /// Its type is not installed.
    Placeholder,
    Note(String),
    /// Each state's name and reducer.
    Container(Vec<(String, &'static str)>),
}

/// A node or a container.
pub struct Block {
    pub id: String,
    pub flat: String,
    pub title: String,
    pub node_type: String,
    pub badge: Badge,
    pub role: Role,
    pub rect: Rect,
    pub inputs: Vec<Socket>,
    pub outputs: Vec<Socket>,
    /// Below its inputs is a spare one, which a wire turns into a port.
    pub grows: bool,
    pub breakpoint: bool,
    /// It lies on a way from ground truth to the action.
    pub leaks: bool,
    /// Each with its port. A composite has those of all that it holds.
    pub problems: Vec<(Option<String>, String)>,
}

impl Block {
    pub fn sockets(&self, side: Side) -> &[Socket] {
        if side == Side::In { &self.inputs } else { &self.outputs }
    }

    pub fn row_of(&self, side: Side, name: &str) -> Option<usize> {
        self.sockets(side).iter().position(|socket| socket.names().any(|own| own == name))
    }

    pub fn anchor(&self, side: Side, row: usize) -> Pos2 {
        let x = if side == Side::In { self.rect.left() } else { self.rect.right() };
        pos2(x, self.rect.top() + layout::port_offset(row) as f32)
    }

    pub fn is_container(&self) -> bool {
        matches!(self.role, Role::Container(_))
    }

    /// Where a container's grants start.
    pub fn handle(&self) -> Pos2 {
        self.rect.center_top()
    }
}

/// A block's index, and a row of its ports.
pub type Pin = (usize, usize);

#[derive(Clone, Copy, PartialEq)]
pub struct Line {
    pub from: Pin,
    pub to: Pin,
    pub wire: Wire,
    pub is_wrong: bool,
    /// It carries ground truth towards the action.
    pub leaks: bool,
}

#[derive(Default)]
pub struct Plan {
    pub blocks: Vec<Block>,
    pub lines: Vec<Line>,
    /// Each a node and a container.
    pub grants: Vec<[usize; 2]>,
    /// Each a loop's end and its start.
    pub loops: Vec<[usize; 2]>,
    index: HashMap<String, usize>,
}

impl Plan {
    /// `root` may be ahead of the board's own graph.
    pub fn of(root: &Graph, path: &[String], board: &GraphBoard, audit: &Audit) -> Self {
        let Some(level) = root.at(path) else { return Self::default() };
        let flat = |id: &String| flat_id(&[path, std::slice::from_ref(id)].concat());
        let nodes = level.nodes.iter().zip(board.catalogue.ports(level));
        let nodes = nodes.map(|(node, ports)| of_node(node, flat(&node.id), ports, board));
        let blocks: Vec<_> = nodes.chain(level.containers.iter().map(|one| of_container(one, flat(&one.id)))).collect();
        let index = blocks.iter().enumerate().rev().map(|(at, block)| (block.id.clone(), at)).collect();
        let mut plan = Self { blocks, index, ..Self::default() };
        for (at, node) in level.nodes.iter().enumerate() {
            let block = &mut plan.blocks[at];
            if node.is(ITER_IN) {
                join_twins(block, &level.edges);
            } else if node.subgraph.is_some() || node.is(GRAPH_IN) {
                block.outputs.iter_mut().for_each(|own| own.origin = origin(root, path, &node.id, &own.port.name));
            }
            let start = node.paired_with().filter(|_| node.is(ITER_OUT)).and_then(|id| plan.find(id));
            plan.loops.extend(start.map(|start| [at, start]));
        }
        level.edges.iter().for_each(|edge| _ = plan.add_line(edge, audit));
        plan.blocks.iter_mut().for_each(|block| block.leaks = audit.blocks.contains(&block.flat));
        let grants =
            level.grants.iter().filter_map(|grant| Some([plan.find(&grant.node)?, plan.find(&grant.container)?]));
        plan.grants = grants.collect();
        for problem in board.problems.iter().filter(|problem| problem.path.starts_with(path)) {
            if let Some(at) = problem.path.get(path.len()).and_then(|id| plan.find(id)) {
                let port = problem.port.clone().filter(|_| problem.path.len() == path.len() + 1);
                plan.blocks[at].problems.push((port, problem.message.clone()));
            }
        }
        plan.blocks.iter_mut().for_each(fit_rows);
        plan
    }

    fn add_line(&mut self, edge: &Edge, audit: &Audit) -> Option<()> {
        let (source, target) = (self.find(&edge.source)?, self.find(&edge.target)?);
        let mut is_wrong = false;
        let mut plug = |block: &mut Block, side, name: &str| {
            let row = block.row_of(side, name);
            let sockets = if side == Side::In { &mut block.inputs } else { &mut block.outputs };
            // A wire to a port that has gone is still shown, so that it can be taken away.
            let row = row.or_else(|| {
                is_wrong = true;
                sockets
                    .extend((sockets.len() < canvas_graph::limits::PORTS).then(|| socket(Port::new(name, Wire::ANY))));
                sockets.len().checked_sub(1)
            })?;
            sockets[row].is_wired = true;
            Some((row, sockets[row].port.wire, sockets[row].twin.as_deref() == Some(name)))
        };
        let (from, gives, is_twin) = plug(&mut self.blocks[source], Side::Out, &edge.source_port)?;
        let (to, takes, _) = plug(&mut self.blocks[target], Side::In, &edge.target_port)?;
        let (wire, is_wrong) =
            (if gives == Wire::ANY { takes } else { gives }, is_wrong || gives.feeds(takes).is_err());
        let end = |block: usize, port: &str| (self.blocks[block].flat.clone(), port.to_owned());
        let carries = |name| audit.wires.contains(&[end(source, name), end(target, &edge.target_port)]);
        let leaks = !audit.wires.is_empty() && self.blocks[source].outputs[from].names().any(carries);
        self.lines.extend((!is_twin).then_some(Line { from: (source, from), to: (target, to), wire, is_wrong, leaks }));
        Some(())
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.index.get(id).copied()
    }

    pub fn block(&self, id: &str) -> Option<&Block> {
        self.blocks.get(self.find(id)?)
    }

    pub fn bounds(&self) -> Rect {
        self.blocks.iter().fold(Rect::NOTHING, |all, block| all | block.rect)
    }
}

fn socket(port: Port) -> Socket {
    Socket { label: port.name.to_string(), port, twin: None, is_wired: false, origin: None }
}

fn placed(at: Position, [width, height]: [f64; 2]) -> Rect {
    Rect::from_min_size(pos2(at.x as f32, at.y as f32), vec2(width as f32, height as f32))
}

fn fit_rows(block: &mut Block) {
    if !matches!(block.role, Role::Note(_) | Role::Container(_)) {
        let rows = (block.inputs.len() + usize::from(block.grows)).max(block.outputs.len());
        block.rect.set_height((layout::HEADER_HEIGHT + rows as f64 * ROW_HEIGHT + FOOT_HEIGHT) as f32);
    }
}

fn of_node(node: &NodeDef, flat: String, ports: Ports, board: &GraphBoard) -> Block {
    let of_type = board.catalogue.get(&node.node_type).map_or(Badge::MISSING, |found| Badge::of(&found.category));
    let (role, badge) = match () {
        () if node.subgraph.is_some() => (Role::Composite, Badge::of(look::COMPOSITE)),
        () if ports.is_placeholder => (Role::Placeholder, Badge::MISSING),
        () if node.is(NOTE) => (Role::Note(node.text_setting("markdown").unwrap_or_default().into()), of_type),
        () if node.is_gate() => (Role::Gate, of_type),
        () => (Role::Node, of_type),
    };
    Block {
        id: node.id.clone(),
        flat,
        title: board.catalogue.title(node).into(),
        node_type: node.node_type.clone(),
        badge,
        rect: placed(node.position, layout::node_size(node, &ports)),
        grows: role == Role::Gate || ports.is_open && role == Role::Node,
        role,
        inputs: ports.inputs.into_iter().map(socket).collect(),
        outputs: ports.outputs.into_iter().map(socket).collect(),
        breakpoint: node.breakpoint,
        leaks: false,
        problems: Vec::new(),
    }
}

fn of_container(container: &Container, flat: String) -> Block {
    let states =
        container.states.iter().map(|(name, state)| (name.clone(), ["list", "last", "sum"][state.reducer as usize]));
    Block {
        id: container.id.clone(),
        flat,
        title: if container.label.is_empty() { &container.id } else { &container.label }.clone(),
        node_type: String::new(),
        badge: Badge::of(look::STATE),
        role: Role::Container(states.collect()),
        rect: placed(container.position, layout::container_size(container)),
        inputs: Vec::new(),
        outputs: Vec::new(),
        grows: false,
        breakpoint: false,
        leaks: false,
        problems: Vec::new(),
    }
}

/// Names the ports of a loop's start for what they carry, and shows a first value and its successors as one.
fn join_twins(start: &mut Block, edges: &[Edge]) {
    let own: Vec<_> = edges.iter().filter(|edge| edge.source == start.id).collect();
    let fed = |name: &str| -> BTreeSet<_> {
        own.iter().filter(|edge| edge.source_port == name).map(|edge| (&edge.target, &edge.target_port)).collect()
    };
    for socket in start.inputs.iter_mut().chain(&mut start.outputs) {
        socket.label = socket.port.name.strip_prefix(INIT).unwrap_or(&socket.port.name).into();
    }
    for row in (0..start.outputs.len()).rev() {
        let later = start.outputs[row].port.name.clone();
        let Some(name) = later.strip_prefix(CARRIED) else { continue };
        match start.row_of(Side::Out, &format!("{INIT}{name}")) {
            Some(first) if fed(&start.outputs[first].port.name) == fed(&later) => {
                start.outputs[first].twin = Some(later.clone());
                start.outputs.remove(row);
            }
            first => {
                first.into_iter().for_each(|first| start.outputs[first].label = format!("first {name}"));
                start.outputs[row].label = format!("last {name}");
            }
        }
    }
}

/// Boundaries are spliced away before a run, so what passes one is found where it was made.
fn origin(root: &Graph, path: &[String], node: &str, port: &str) -> Option<(String, String)> {
    let (mut path, mut node, mut port) = (path.to_vec(), node.to_owned(), port.to_owned());
    for _ in 0..MOST_BOUNDARIES {
        let found = root.at(&path)?.node(&node)?;
        let (target, input) = match &found.subgraph {
            Some(inner) => {
                path.push(node);
                (
                    inner.nodes.iter().find(|one| one.is(GRAPH_OUT) && one.boundary_port() == Some(&port))?.id.clone(),
                    VALUE,
                )
            }
            None if found.is(GRAPH_IN) && !path.is_empty() => (path.pop()?, found.boundary_port()?),
            None => return Some((flat_id(&[path, vec![node]].concat()), port)),
        };
        let edge = root.at(&path)?.edges.iter().find(|edge| edge.target == target && edge.target_port == input)?;
        (node, port) = (edge.source.clone(), edge.source_port.clone());
    }
    None
}
