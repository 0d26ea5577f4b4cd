//! How large nodes are, in the points of their positions, and where they go when arranged.

mod layers;

use std::collections::HashMap;

use self::layers::{Layers, Link};
use crate::{Catalogue, Container, Graph, NodeDef, Ports, Position, structural::NOTE};

pub const NODE_WIDTH: f64 = 200.0;
pub const HEADER_HEIGHT: f64 = 36.0;
/// A row has an input on its left and an output on its right, or one state of a container.
pub const ROW_HEIGHT: f64 = 22.0;
pub const FOOT_HEIGHT: f64 = 8.0;
pub const COLUMN_GAP: f64 = 96.0;
pub const ROW_GAP: f64 = 32.0;
pub(crate) const BOUNDARY_PITCH: f64 = HEADER_HEIGHT + ROW_HEIGHT + FOOT_HEIGHT + ROW_GAP;
const NOTE_WIDTH: f64 = 320.0;
const NOTE_LINE: f64 = 18.0;
/// A little more than the average letter of a port's name.
const LETTER_WIDTH: f64 = 6.8;

/// Its width and height.
pub fn node_size(node: &NodeDef, ports: &Ports) -> [f64; 2] {
    if node.is(NOTE) {
        let per_line = ((NOTE_WIDTH - 24.0) / LETTER_WIDTH) as usize;
        let text = node.text_setting("markdown").unwrap_or_default();
        let lines: usize = text.lines().map(|line| line.chars().count().div_ceil(per_line).max(1)).sum();
        return [NOTE_WIDTH, HEADER_HEIGHT + lines.clamp(2, 24) as f64 * NOTE_LINE + FOOT_HEIGHT];
    }
    let rows = ports.inputs.len().max(ports.outputs.len());
    let letters = |side: &[crate::Port], row: usize| side.get(row).map_or(0, |port| port.name.chars().count().min(28));
    let widest = (0..rows).map(|row| letters(&ports.inputs, row) + letters(&ports.outputs, row)).max().unwrap_or(0);
    let width = ((widest as f64 * LETTER_WIDTH + 44.0) / 8.0).ceil() * 8.0;
    [width.max(NODE_WIDTH), HEADER_HEIGHT + rows as f64 * ROW_HEIGHT + FOOT_HEIGHT]
}

pub fn container_size(container: &Container) -> [f64; 2] {
    [NODE_WIDTH + 40.0, HEADER_HEIGHT + container.states.len().max(1) as f64 * ROW_HEIGHT + FOOT_HEIGHT]
}

/// How far below its node's top the middle of this row is.
pub fn port_offset(row: usize) -> f64 {
    HEADER_HEIGHT + (row as f64 + 0.5) * ROW_HEIGHT
}

/// Of each node, and then each container.
fn sizes(graph: &Graph, ports: &[Ports]) -> Vec<[f64; 2]> {
    let nodes = graph.nodes.iter().zip(ports).map(|(node, ports)| node_size(node, ports));
    nodes.chain(graph.containers.iter().map(container_size)).collect()
}

fn positions(graph: &Graph) -> impl Iterator<Item = Position> {
    graph.nodes.iter().map(|node| node.position).chain(graph.containers.iter().map(|container| container.position))
}

pub fn top_left(graph: &Graph) -> Position {
    positions(graph).reduce(|a, b| Position { x: a.x.min(b.x), y: a.y.min(b.y) }).unwrap_or_default()
}

pub fn bottom_right(graph: &Graph, catalogue: &Catalogue) -> Position {
    let sized = positions(graph).zip(sizes(graph, &catalogue.ports(graph)));
    let corners = sized.map(|(at, [width, height])| Position { x: at.x + width, y: at.y + height });
    corners.reduce(|a, b| Position { x: a.x.max(b.x), y: a.y.max(b.y) }).unwrap_or_default()
}

/// To the right of all that is there.
pub(crate) fn free_place(graph: &Graph, catalogue: &Catalogue) -> Position {
    let gap = if positions(graph).next().is_some() { COLUMN_GAP } else { 0.0 };
    Position { x: bottom_right(graph, catalogue).x + gap, y: top_left(graph).y }
}

/// Wired nodes go in columns, from left to right. Containers, notes and loose nodes go in rows below them.
pub(crate) fn arrange(graph: &mut Graph, catalogue: &Catalogue) {
    let ports = catalogue.ports(graph);
    let sizes = sizes(graph, &ports);
    let index: HashMap<_, _> = graph.nodes.iter().enumerate().map(|(at, node)| (&*node.id, at)).collect();
    let link = |edge: &crate::Edge| {
        let (from, to) = (*index.get(&*edge.source)?, *index.get(&*edge.target)?);
        let offset = |side: &[crate::Port], name: &str| {
            port_offset(side.iter().position(|port| *port.name == *name).unwrap_or(0))
        };
        let offsets = [offset(&ports[from].outputs, &edge.source_port), offset(&ports[to].inputs, &edge.target_port)];
        (from != to).then_some(Link { from, to, offsets })
    };
    let placed = Layers::place(&sizes, graph.edges.iter().filter_map(link).collect());

    let corners = || placed.iter().zip(&sizes).filter_map(|(at, size)| at.map(|at| [at.x + size[0], at.y + size[1]]));
    let area: f64 = sizes.iter().map(|[width, height]| (width + ROW_GAP) * (height + ROW_GAP)).sum();
    let width = corners().map(|[x, _]| x).fold(1.4 * area.sqrt(), f64::max);
    let below = corners().map(|[_, y]| y + 2.0 * ROW_GAP).fold(0.0, f64::max);
    let (mut next, mut row_height) = (Position { x: 0.0, y: below }, 0.0);
    let all = graph.nodes.iter_mut().map(|node| &mut node.position);
    let all = all.chain(graph.containers.iter_mut().map(|container| &mut container.position));
    for ((position, placed), size) in all.zip(&placed).zip(&sizes) {
        *position = placed.unwrap_or_else(|| {
            if next.x > 0.0 && next.x + size[0] > width {
                (next, row_height) = (Position { x: 0.0, y: next.y + row_height + ROW_GAP }, 0.0);
            }
            let here = next;
            (next.x, row_height) = (next.x + size[0] + ROW_GAP, size[1].max(row_height));
            here
        });
    }
}
