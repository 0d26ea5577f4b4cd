//! Wires, grants, and each loop's way back.

use egui::{Shape, Stroke, vec2};

use super::{Detail, Picture, curve::Curve};
use crate::kinds::graph::{
    look::Hue,
    plan::{Line, Side},
};

impl Picture<'_> {
    pub(super) fn curve(&self, line: &Line) -> Curve {
        let end = |(block, row): (usize, usize), side| self.place(block, self.plan.blocks[block].anchor(side, row));
        Curve::wire(end(line.from, Side::Out), end(line.to, Side::In), self.view.zoom)
    }

    fn width(&self, at_full_size: f32) -> f32 {
        (at_full_size * self.view.zoom).max(if self.is_printed { 0.0 } else { 1.0 })
    }

    pub(super) fn wires(&self) {
        let is_near = |block| self.is_chosen(block) || self.emphases.hovered == Some(block);
        for line in self.plan.lines.iter().filter(|line| Some(**line) != self.emphases.lifted) {
            let curve = self.curve(line);
            if !curve.may_touch(self.painter.clip_rect().expand(4.0)) {
                continue;
            }
            let color = match line {
                Line { is_wrong: true, .. } => self.palette.bad,
                Line { leaks: true, .. } => self.palette.warning_fill,
                _ => Hue::of_wire(line.wire).color(self.ui),
            };
            if line.leaks {
                curve.paint(&self.painter, Stroke::new(self.width(9.0), color.gamma_multiply(0.22)));
            }
            let (strength, width) = match () {
                () if self.emphases.marked_lines.contains(&Some(*line)) => (1.0, self.width(2.0) + 1.5),
                () if self.emphases.seeking.is_some() => (0.3, self.width(1.8)),
                () if line.leaks || is_near(line.from.0) || is_near(line.to.0) => (1.0, self.width(2.2)),
                () => (0.62 + 0.38 * self.glow(line.from.0), self.width(1.8 + self.glow(line.from.0))),
            };
            let stroke = Stroke::new(width, color.gamma_multiply(strength));
            if line.is_wrong {
                curve.paint_dashed(&self.painter, stroke, 6.0 * self.view.zoom)
            } else {
                curve.paint(&self.painter, stroke)
            }
        }
    }

    pub(super) fn grants(&self) {
        // Many are a haze, in which only those of what is chosen stand out.
        let faint = if self.plan.grants.len() > 8 { 0.3 } else { 0.7 };
        for &[node, container] in self.plan.grants.iter().filter(|_| !self.emphases.hides_grants) {
            let is_marked = self.emphases.marked_grant == Some([node, container]);
            let is_near = is_marked
                || [node, container].iter().any(|at| self.is_chosen(*at) || self.emphases.hovered == Some(*at));
            let color = match self.plan.blocks[node].leaks && self.plan.blocks[container].leaks {
                true => self.palette.warning_fill,
                false => Hue::Violet.color(self.ui).gamma_multiply(if is_near { 1.0 } else { faint }),
            };
            let curve = Curve::grant(
                self.place(container, self.plan.blocks[container].handle()),
                self.rect(node),
                self.view.zoom,
            );
            let stroke = Stroke::new(self.width(1.5) + f32::from(is_marked), color);
            if self.detail == Detail::Shape {
                curve.paint(&self.painter, stroke)
            } else {
                curve.paint_dashed(&self.painter, stroke, 6.0 * self.view.zoom)
            }
        }
    }

    /// Over the top of all that lies between the gates, with an arrow into the start.
    pub(super) fn loops(&self) {
        let zoom = self.view.zoom;
        for &[end, start] in &self.plan.loops {
            let (from, to) = (self.rect(end).center_top(), self.rect(start).center_top());
            let gates = self.rect(end) | self.rect(start);
            let between = (0..self.plan.blocks.len())
                .map(|at| self.rect(at))
                .filter(|rect| rect.intersects(gates.expand2(vec2(0.0, 200.0 * zoom))));
            let top = between.map(|rect| rect.top()).fold(gates.top(), f32::min) - 24.0 * zoom;
            let (turn, way) = (14.0 * zoom, (to.x - from.x).signum());
            let corner = |x: f32, way: f32| {
                let (side, roof) = (egui::pos2(x, top + turn), egui::pos2(x + way * turn, top));
                let curve = Curve::bent(side, roof, vec2(0.0, -turn * 0.55), vec2(-way * turn * 0.55, 0.0));
                (0..=4).map(move |index| curve.at(index as f32 / 4.0))
            };
            let path = [from]
                .into_iter()
                .chain(corner(from.x, way))
                .chain(corner(to.x, -way).rev())
                .chain([to - vec2(0.0, 6.0 * zoom)]);
            let strength = if self.is_chosen(end) || self.is_chosen(start) { 0.9 } else { 0.45 };
            let color = self.plan.blocks[start].badge.hue.color(self.ui).gamma_multiply(strength);
            self.painter.add(Shape::line(path.collect(), (self.width(1.5), color)));
            let head = [vec2(-5.0, -9.0), vec2(5.0, -9.0), vec2(0.0, -1.0)].map(|corner| to + corner * zoom);
            self.painter.add(Shape::convex_polygon(head.into(), color, Stroke::NONE));
        }
    }
}
