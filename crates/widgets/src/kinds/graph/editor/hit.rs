//! What is under the pointer.

use std::sync::Arc;

use canvas_graph::layout::ROW_HEIGHT;
use egui::{Pos2, Rect};

use super::Editor;
use crate::kinds::graph::{
    paint::{Detail, curve::Curve},
    plan::{Block, Line, Pin, Plan, Side, Socket},
};

/// In the card's points.
const PORT_REACH: f32 = 11.0;
const LINE_REACH: f32 = 5.0;

/// A port. Like all that outlasts a pass it goes by names, because an agent's edit may change the plan at any time.
#[derive(Clone, Debug, PartialEq)]
pub struct End {
    pub node: String,
    pub side: Side,
    /// `None` for the spare input of a node that grows.
    pub port: Option<Arc<str>>,
}

impl End {
    pub fn of(block: &Block, side: Side, row: usize) -> Self {
        Self { node: block.id.clone(), side, port: block.sockets(side).get(row).map(|socket| socket.port.name.clone()) }
    }

    pub fn pin(&self, plan: &Plan) -> Option<Pin> {
        let at = plan.find(&self.node)?;
        let block = &plan.blocks[at];
        Some((at, self.port.as_ref().map_or(Some(block.inputs.len()), |name| block.row_of(self.side, name))?))
    }

    pub fn socket<'a>(&self, plan: &'a Plan) -> Option<&'a Socket> {
        self.pin(plan).and_then(|(at, row)| plan.blocks[at].sockets(self.side).get(row))
    }

    /// The side on which a wire from here must end.
    pub fn sought(&self) -> Side {
        if self.side == Side::In { Side::Out } else { Side::In }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Hit {
    #[default]
    Nothing,
    Block(String),
    Port(End),
    /// The one of this container, from which grants are drawn.
    Handle(String),
    /// From an output to an input.
    Wire([End; 2]),
    /// A node and a container.
    Grant([String; 2]),
}

impl Hit {
    pub fn of_line(plan: &Plan, &Line { from, to, .. }: &Line) -> Self {
        Self::Wire([End::of(&plan.blocks[from.0], Side::Out, from.1), End::of(&plan.blocks[to.0], Side::In, to.1)])
    }

    pub fn line(&self, plan: &Plan) -> Option<Line> {
        let Self::Wire([from, to]) = self else { return None };
        let pins = (from.pin(plan)?, to.pin(plan)?);
        plan.lines.iter().find(|line| (line.from, line.to) == pins).copied()
    }

    pub fn grant(&self, plan: &Plan) -> Option<[usize; 2]> {
        let Self::Grant([node, container]) = self else { return None };
        Some([plan.find(node)?, plan.find(container)?])
    }

    /// The node or container that it is, or is a part of.
    pub fn block(&self) -> Option<&String> {
        match self {
            Self::Block(id) | Self::Handle(id) | Self::Port(End { node: id, .. }) => Some(id),
            _ => None,
        }
    }
}

impl Editor {
    pub(super) fn is_on_graph(&self, point: Pos2) -> bool {
        self.room().contains(point) && !self.floating.iter().any(|rect| rect.contains(point))
    }

    /// A wire that seeks a port on some side also finds one by its name.
    pub(super) fn hit(&self, point: Pos2, seeking: Option<Side>) -> Hit {
        let (plan, view) = (&*self.document.plan, self.view);
        if !self.is_on_graph(point) {
            return Hit::Nothing;
        }
        let reach = PORT_REACH * view.zoom.max(1.0);
        let mut near: Vec<_> =
            plan.blocks.iter().filter(|block| view.rect(block.rect).expand(reach).contains(point)).collect();
        near.sort_by_key(|block| self.chosen.contains(&block.id));
        for block in near.into_iter().rev() {
            let port = (Detail::at(view.zoom) == Detail::All).then(|| self.port_at(block, point, reach, seeking));
            if let Some(hit) =
                port.flatten().or_else(|| view.rect(block.rect).contains(point).then(|| Hit::Block(block.id.clone())))
            {
                return hit;
            }
        }
        let end = |(at, row): Pin, side| view.point(plan.blocks[at].anchor(side, row));
        let is_under = |line: &&Line| {
            Curve::wire(end(line.from, Side::Out), end(line.to, Side::In), view.zoom).passes(point, LINE_REACH)
        };
        let wire = plan.lines.iter().rfind(is_under).map(|line| Hit::of_line(plan, line));
        let grant = || {
            let is_under = |[node, container]: &&[usize; 2]| {
                let curve = Curve::grant(
                    view.point(plan.blocks[*container].handle()),
                    view.rect(plan.blocks[*node].rect),
                    view.zoom,
                );
                !self.hides_grants && curve.passes(point, LINE_REACH)
            };
            plan.grants.iter().find(is_under).map(|ends| Hit::Grant(ends.map(|at| plan.blocks[at].id.clone())))
        };
        wire.or_else(grant).unwrap_or_default()
    }

    fn port_at(&self, block: &Block, point: Pos2, reach: f32, seeking: Option<Side>) -> Option<Hit> {
        if block.is_container() {
            return (self.view.point(block.handle()).distance(point) <= reach).then(|| Hit::Handle(block.id.clone()));
        }
        let rows = |side| {
            (0..block.sockets(side).len() + usize::from(side == Side::In && block.grows)).map(move |row| (side, row))
        };
        let is_under = |&(side, row): &(Side, usize)| {
            let inwards = if seeking == Some(side) { block.rect.width() * 0.4 * self.view.zoom } else { reach };
            let (left, right) = if side == Side::In { (reach, inwards) } else { (inwards, reach) };
            let (at, half) = (self.view.point(block.anchor(side, row)), ROW_HEIGHT as f32 * self.view.zoom / 2.0);
            Rect::from_x_y_ranges(at.x - left..=at.x + right, at.y - half..=at.y + half).contains(point)
        };
        rows(Side::In).chain(rows(Side::Out)).find(is_under).map(|(side, row)| Hit::Port(End::of(block, side, row)))
    }
}
