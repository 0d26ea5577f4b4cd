//! The curves between blocks, on the card.

use egui::{Painter, Pos2, Rect, Shape, Stroke, Vec2, epaint::CubicBezierShape, vec2};

/// A longer piece of a dashed line is drawn solid, or it would cost more than what is in sight.
const LONGEST_DASHED: f32 = 1500.0;

#[derive(Clone, Copy)]
pub struct Curve([Pos2; 4]);

impl Curve {
    /// From an output to an input.
    pub fn wire(from: Pos2, to: Pos2, zoom: f32) -> Self {
        let gap = (to - from) / zoom;
        let reach =
            if gap.x > 0.0 { (gap.x / 2.0).max(gap.y.abs().sqrt() * 3.5) } else { 60.0 + gap.length().sqrt() * 4.0 };
        Self::bent(from, to, vec2(reach * zoom, 0.0), vec2(-reach * zoom, 0.0))
    }

    /// From a container's top to a node's top or bottom, whichever is nearer.
    pub fn grant(from: Pos2, node: Rect, zoom: f32) -> Self {
        let is_above = node.center().y < from.y;
        let to = if is_above { node.center_bottom() } else { node.center_top() };
        let reach = vec2(0.0, ((to.y - from.y).abs() / 2.0).max(40.0 * zoom));
        Self::bent(from, to, -reach, if is_above { reach } else { -reach })
    }

    pub fn bent(from: Pos2, to: Pos2, out_of: Vec2, into: Vec2) -> Self {
        Self([from, from + out_of, to + into, to])
    }

    pub fn at(&self, share: f32) -> Pos2 {
        CubicBezierShape::from_points_stroke(self.0, false, Default::default(), Stroke::NONE).sample(share)
    }

    pub fn may_touch(&self, rect: Rect) -> bool {
        Rect::from_points(&self.0).intersects(rect)
    }

    /// As few as look smooth, since software drawing pays for each triangle.
    fn points(&self, fineness: f32) -> Vec<Pos2> {
        let [from, a, b, to] = self.0.map(Pos2::to_vec2);
        let bend = (from - 2.0 * a + b).length().max((a - 2.0 * b + to).length());
        let is_level = (from.y - to.y).abs() < 0.1 && from.y == a.y && from.x < to.x;
        let pieces = if is_level { 1 } else { ((bend * fineness).sqrt() as usize).clamp(1, 64) };
        (0..=pieces).map(|index| self.at(index as f32 / pieces as f32)).collect()
    }

    pub fn passes(&self, point: Pos2, within: f32) -> bool {
        let is_near = |ends: &[Pos2]| {
            let along = ends[1] - ends[0];
            let share = ((point - ends[0]).dot(along) / along.length_sq().max(1e-6)).clamp(0.0, 1.0);
            point.distance(ends[0] + along * share) <= within
        };
        self.may_touch(Rect::from_pos(point).expand(within)) && self.points(1.0).windows(2).any(is_near)
    }

    pub fn paint(&self, painter: &Painter, stroke: Stroke) {
        if self.may_touch(painter.clip_rect().expand(stroke.width)) {
            painter.add(Shape::line(self.points(painter.pixels_per_point() * stroke.width.clamp(0.5, 2.0)), stroke));
        }
    }

    pub fn paint_dashed(&self, painter: &Painter, stroke: Stroke, dash: f32) {
        if !self.may_touch(painter.clip_rect()) {
            return;
        }
        let points = self.points(2.0);
        let is_seen = |ends: &&[Pos2]| Rect::from_points(ends).intersects(painter.clip_rect());
        let pieces: Vec<_> = points.windows(2).filter(is_seen).collect();
        for run in pieces.chunk_by(|before, after| before[1] == after[0]) {
            let path: Vec<_> = run.iter().map(|ends| ends[0]).chain(run.last().map(|ends| ends[1])).collect();
            if run.iter().any(|ends| ends[0].distance(ends[1]) > LONGEST_DASHED) {
                painter.add(Shape::line(path, stroke));
            } else {
                painter.extend(Shape::dashed_line(&path, stroke, dash.max(4.0), (dash * 0.8).max(4.0)));
            }
        }
    }
}
