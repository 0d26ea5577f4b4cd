//! Adding nodes, from the catalogue or the clipboard.

use canvas_graph::{
    Graph, Json, Op, Position, Settings, StateSpec,
    layout::{self, COLUMN_GAP, NODE_WIDTH},
    structural::{ITER_IN, ITER_OUT, PAIRED_WITH},
};
use egui::{Pos2, Rect, Vec2, vec2};

use super::{Editor, End, Hit, Popup, gates, gestures::snapped, wiring::fresh};
use crate::kinds::graph::{
    entries::{Addition, Entry},
    plan::Side,
};

const PITCH: f32 = (NODE_WIDTH + COLUMN_GAP) as f32;
const TYPICAL: Vec2 = vec2(NODE_WIDTH as f32, 120.0);

impl Editor {
    pub(super) fn open_finder(&mut self, at: Pos2, wire: Option<End>) {
        if !self.board().read_only {
            self.popup = Some(Popup::Finder { at, query: String::new(), cursor: 0, wire });
        }
    }

    /// Without a place, it goes where there is room. It is joined to the loose `wire`.
    pub fn add(&mut self, entry: &Entry, place: Option<Pos2>, wire: Option<&End>) {
        let to_port =
            |end: &End| vec2(if end.side == Side::In { NODE_WIDTH as f32 } else { 0.0 }, layout::port_offset(0) as f32);
        let corner = place.map_or_else(|| self.free_place(), |place| place - wire.map_or(Vec2::ZERO, to_port));
        let node = |node_type: &str, id, corner, config| Op::AddNode {
            node_type: node_type.into(),
            id,
            label: None,
            position: Some(snapped(corner)),
            config,
        };
        let ops = match &entry.adds {
            Addition::Node(node_type) => vec![node(node_type, None, corner, Settings::new())],
            Addition::Loop => {
                let [start, end] =
                    ["loop_start", "loop_end"].map(|wish| fresh(wish, |id| self.document.plan.find(id).is_some()));
                let paired = |other: &str| Settings::from_iter([(PAIRED_WITH.into(), other.into())]);
                let room = self.view.in_graph(self.room().max).x - corner.x - PITCH;
                let across = vec2(room.clamp(2.0 * PITCH, 3.0 * PITCH), 0.0);
                let (opening, closing) = (paired(&end), paired(&start));
                vec![node(ITER_IN, Some(start), corner, opening), node(ITER_OUT, Some(end), corner + across, closing)]
            }
            Addition::Container => {
                let states = [("value".into(), StateSpec::default())].into();
                vec![Op::AddContainer { id: None, label: None, position: Some(snapped(corner)), states }]
            }
        };
        let made = self.edit(ops).unwrap_or_default();
        let Some(first) = made.first().cloned() else { return };
        wire.into_iter().for_each(|from| _ = self.join(from, &Hit::Block(first.clone())));
        self.choose(made);
        self.bring_into_sight();
        self.choose([first]);
    }

    /// The first place in sight, in reading order, that is clear of every block.
    fn free_place(&self) -> Pos2 {
        let sight = Rect::from_min_max(self.view.in_graph(self.room().min), self.view.in_graph(self.room().max));
        let start = sight.min + vec2(48.0, sight.height() * 0.25);
        let across = ((sight.width() - 48.0) / PITCH).clamp(1.0, 40.0) as usize;
        let places =
            (0..400).map(|index| start + vec2((index % across) as f32 * PITCH, (index / across) as f32 * 56.0));
        let is_clear = |corner: &Pos2| {
            let wanted = Rect::from_min_size(*corner, TYPICAL).expand(32.0);
            self.document.plan.blocks.iter().all(|block| !block.rect.intersects(wanted))
        };
        places.into_iter().find(is_clear).unwrap_or(sight.center())
    }

    pub(super) fn chosen_bounds(&self) -> Rect {
        self.chosen
            .iter()
            .filter_map(|id| self.document.plan.block(id))
            .fold(Rect::NOTHING, |all, block| all | block.rect)
    }

    /// Zooms out to all of a small graph, and in a large one pans no further than it must.
    fn bring_into_sight(&mut self) {
        let (shown, room) = (self.view.rect(self.chosen_bounds()), self.room().shrink(24.0));
        let by = (room.min - shown.min).max(Vec2::ZERO) + (room.max - shown.max).min(Vec2::ZERO);
        let all = self.fitting(self.document.plan.bounds());
        if by != Vec2::ZERO && (0.5..self.view.zoom).contains(&all.zoom) {
            self.fly_to(all);
        } else if by != Vec2::ZERO && shown.is_positive() {
            self.fly_to(crate::kinds::graph::view::View { offset: self.view.offset + by, ..self.view });
        }
    }

    /// A loop's gates go together.
    pub(super) fn chosen_ids(&self) -> Vec<String> {
        let level = self.document.level();
        let partners = level.nodes.iter().filter(|node| {
            !self.chosen.contains(&node.id) && node.paired_with().is_some_and(|other| self.chosen.contains(other))
        });
        self.chosen.iter().chain(partners.map(|node| &node.id)).cloned().collect()
    }

    pub(super) fn chosen_part(&self) -> Graph {
        self.document.level().copy(&self.chosen_ids())
    }

    pub(super) fn paste(&mut self, fragment: Json, corner: Position) {
        if let Some(made) = self.edit(vec![Op::Paste { fragment, position: Some(corner) }]) {
            self.choose(made);
            self.bring_into_sight();
        }
    }

    /// Where a paste or a search puts things.
    pub(super) fn aim(&self) -> Pos2 {
        self.pointer.filter(|at| self.room().contains(*at)).unwrap_or(self.room().center())
    }

    pub fn configuring(&self, id: &str, config: Settings) -> Vec<Op> {
        let (level, catalogue) = (self.document.level(), self.document.catalogue());
        level
            .node(id)
            .filter(|_| !config.is_empty())
            .map_or(Vec::new(), |node| gates::configure(level, catalogue, node, config))
    }
}
