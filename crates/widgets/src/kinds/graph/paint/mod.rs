//! Draws the part of a plan that is in sight. Text is laid out at its zoomed size, so it is sharp at any zoom.

mod blocks;
pub mod curve;
mod last_values;
mod lines;

use canvas_graph::{
    Port,
    board::{Phase, RunStatus},
};
use egui::{Color32, Mesh, Painter, Pos2, Rect, Ui, Vec2, pos2};

use super::{
    plan::{Block, Line, Plan, Side},
    replay::{Activity, Moment},
    view::View,
};
use crate::{
    cards::{Stage, print},
    theme::Palette,
};

/// What is drawn of a node.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    Shape,
    Title,
    All,
}

impl Detail {
    /// `scale` is the screen's points for each of the graph's.
    pub fn at(scale: f32) -> Self {
        match scale {
            ..0.2 => Self::Shape,
            ..0.42 => Self::Title,
            _ => Self::All,
        }
    }
}

/// What an editor adds to the picture.
#[derive(Default)]
pub struct Emphases<'a> {
    /// By block; empty for none.
    pub chosen: Vec<bool>,
    /// How far the chosen blocks have been dragged.
    pub shift: Vec2,
    pub hovered: Option<usize>,
    pub marked_lines: [Option<Line>; 2],
    pub marked_grant: Option<[usize; 2]>,
    /// It has been picked up by its end.
    pub lifted: Option<Line>,
    /// A wire is being drawn from this block's port, and looks for one on this side.
    pub seeking: Option<(usize, &'a Port, Side)>,
    pub hides_grants: bool,
    pub is_editable: bool,
}

pub struct Picture<'a> {
    ui: &'a Ui,
    painter: Painter,
    palette: &'static Palette,
    plan: &'a Plan,
    view: View,
    detail: Detail,
    moment: &'a Moment<'a>,
    run: &'a RunStatus,
    emphases: &'a Emphases<'a>,
    /// By block.
    activities: Vec<Option<Activity<'a>>>,
    is_printed: bool,
}

impl<'a> Picture<'a> {
    pub fn new(
        ui: &'a Ui,
        room: Rect,
        plan: &'a Plan,
        view: View,
        (moment, run): (&'a Moment<'a>, &'a RunStatus),
        emphases: &'a Emphases<'a>,
    ) -> Self {
        let is_printed = print::is_on(ui);
        // From afar, a card has fewer pixels than points.
        let detail = if is_printed { Detail::All } else { Detail::at(view.zoom * ui.pixels_per_point().min(1.0)) };
        let activities = plan.blocks.iter().map(|block| moment.activity(block)).collect();
        let (painter, palette) = (ui.painter_at(room), Palette::current(ui));
        Self { ui, painter, palette, plan, view, detail, moment, run, emphases, activities, is_printed }
    }

    pub fn paint(&self, stage: &mut Stage) {
        self.loops();
        self.grants();
        self.wires();
        let sight = self.painter.clip_rect().expand(120.0 * self.view.zoom);
        let mut seen: Vec<_> = (0..self.plan.blocks.len()).filter(|at| sight.intersects(self.rect(*at))).collect();
        seen.sort_by_key(|at| self.is_chosen(*at));
        seen.iter().for_each(|at| self.block(*at));
        if self.detail > Detail::Shape && self.moment.has_begun() {
            self.last_values(&seen, stage);
        }
        seen.iter().for_each(|at| self.cause(*at));
    }

    /// Dots that move with the graph.
    pub fn paint_grid(&self) {
        let (room, step) = (self.painter.clip_rect(), 32.0 * self.view.zoom);
        let pitch = step * (24.0 / step).log2().ceil().max(0.0).exp2();
        let along = |axis: usize| {
            let first = room.min[axis] + (self.view.offset[axis] - room.min[axis]).rem_euclid(pitch);
            (0..=(room.size()[axis] / pitch) as usize).map(move |index| (first + index as f32 * pitch).round())
        };
        let (mut dots, color) = (Mesh::default(), self.palette.ground.lerp_to_gamma(self.palette.muted, 0.3));
        for (x, y) in along(1).flat_map(|y| along(0).map(move |x| (x, y))) {
            dots.add_colored_rect(Rect::from_min_size(pos2(x, y), Vec2::splat(1.0)), color);
        }
        self.painter.add(dots);
    }

    fn is_chosen(&self, block: usize) -> bool {
        self.emphases.chosen.get(block) == Some(&true)
    }

    /// Where a point of a block is on the card.
    fn place(&self, block: usize, point: Pos2) -> Pos2 {
        self.view.point(if self.is_chosen(block) { point + self.emphases.shift } else { point })
    }

    fn rect(&self, block: usize) -> Rect {
        let Rect { min, max } = self.plan.blocks[block].rect;
        Rect { min: self.place(block, min), max: self.place(block, max) }
    }

    /// Text shrinks less than its node does, and in quarter points, so that zooming does not fill the font atlas.
    fn text_size(&self, size: f32) -> f32 {
        let zoomed = size * self.view.zoom;
        if self.is_printed {
            zoomed.max(0.1)
        } else {
            ((zoomed * self.view.zoom.powf(-0.4).clamp(1.0, 1.25) * 4.0).round() / 4.0).max(1.0)
        }
    }

    /// A run that is over is at rest.
    fn glow(&self, block: usize) -> f32 {
        let is_over =
            self.is_printed || self.moment.is_latest && !matches!(self.run.phase, Phase::Running | Phase::Paused);
        self.activities[block].as_ref().filter(|_| !is_over).map_or(0.0, |activity| activity.glow)
    }

    fn failure(&self, block: usize) -> Option<&str> {
        let told = self.run.failures.iter().filter(|_| self.moment.is_latest);
        let mut told = told
            .filter(|failure| failure.node.as_deref().is_some_and(|node| stands_for(&self.plan.blocks[block], node)));
        let recorded = self.activities[block].as_ref().and_then(|activity| activity.span.error.as_deref());
        recorded.or(told.next().map(|failure| failure.cause.as_str()))
    }

    fn tint(&self, color: Color32, share: f32) -> Color32 {
        self.palette.card.lerp_to_gamma(color, share)
    }
}

/// It is the node with this flat id, or a composite around it.
fn stands_for(block: &Block, node: &str) -> bool {
    let is_around = |rest: &str| block.role == super::plan::Role::Composite && rest.starts_with("__");
    node.strip_prefix(&block.flat).is_some_and(|rest| rest.is_empty() || is_around(rest))
}
