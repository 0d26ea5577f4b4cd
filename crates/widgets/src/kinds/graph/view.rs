//! The pan and the zoom.

use egui::{Pos2, Rect, Vec2};

const ZOOMS: (f32, f32) = (0.02, 4.0);

/// From a graph's points to the card's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub offset: Vec2,
    pub zoom: f32,
}

impl Default for View {
    fn default() -> Self {
        Self { offset: Vec2::ZERO, zoom: 1.0 }
    }
}

impl View {
    /// Shows all of `bounds` in the middle of `room`, at a zoom of at most `closest`.
    pub fn fitting(bounds: Rect, room: Rect, closest: f32) -> Self {
        let bounds = if bounds.is_positive() { bounds } else { Rect::ZERO };
        let zoom = (room.size().max(Vec2::splat(1.0)) / bounds.size()).min_elem().min(closest);
        Self { offset: room.center().to_vec2() - bounds.center().to_vec2() * zoom, zoom }
    }

    pub fn point(&self, in_graph: Pos2) -> Pos2 {
        in_graph * self.zoom + self.offset
    }

    pub fn rect(&self, in_graph: Rect) -> Rect {
        Rect { min: self.point(in_graph.min), max: self.point(in_graph.max) }
    }

    pub fn in_graph(&self, point: Pos2) -> Pos2 {
        (point - self.offset) / self.zoom
    }

    pub fn zoomed(&self, factor: f32, about: Pos2) -> Self {
        let zoom = (self.zoom * factor).clamp(ZOOMS.0.min(self.zoom), ZOOMS.1);
        Self { offset: about - self.in_graph(about) * zoom, zoom }
    }

    pub fn towards(&self, goal: &Self, share: f32) -> Self {
        Self {
            offset: self.offset + (goal.offset - self.offset) * share,
            zoom: egui::lerp(self.zoom..=goal.zoom, share),
        }
    }
}
