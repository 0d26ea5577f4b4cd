//! Scrolling that counts in rows. egui's `ScrollArea` needs the height of everything, in an `f32`: here rows may wrap
//! to any height, and the millionth lies as exactly as the first.

use std::collections::VecDeque;

use egui::{Color32, Mesh, Rangef, Rect, Sense, Ui, Vec2, pos2, vec2};

use super::{BLEED, LINE, Row, clipped};
use crate::{
    cards::{Stage, print},
    theme::Palette,
};

const FADE: f32 = 44.0;

#[derive(Default)]
pub struct Scroll {
    /// The first row in sight, and how many points of it are not.
    pub top: usize,
    hidden: f32,
    pub left: f32,
    /// The width of the rows, if they are wider than the list.
    pub width: f32,
    /// It stays at the end until a person scrolls away, and again once they are back there.
    pub follows_tail: bool,
    pub left_tail: bool,
    /// Where along a scroll bar's handle the pointer holds it.
    grip: f32,
}

impl Scroll {
    pub fn jump_to(&mut self, row: usize) {
        (self.top, self.hidden) = (row, 0.0);
    }

    /// Draws those of `count` rows that are in sight, and returns the one that was clicked.
    pub fn show<'a>(
        &mut self,
        ui: &mut Ui,
        stage: &mut Stage,
        area: Rect,
        count: usize,
        fill: impl Fn(usize, &mut Row<'a>),
    ) -> Option<usize> {
        if print::is_on(ui) {
            super::print(ui, area, count, self.follows_tail, fill);
            return None;
        } else if count == 0 || !area.is_positive() {
            self.left_tail = false;
            return None;
        }
        let spare_width = Some(self.width - area.width()).filter(|spare| *spare > 0.5).unwrap_or(0.0);
        let wheel =
            if ui.rect_contains_pointer(area) { ui.input(|input| input.smooth_scroll_delta()) } else { Vec2::ZERO };
        let wheel = if wheel.is_finite() { wheel } else { Vec2::ZERO };
        self.left = (self.left - wheel.x).clamp(0.0, spare_width);
        if self.follows_tail && !self.left_tail {
            self.jump_to(count);
        }
        let left = self.left;
        let lay_out = |index| {
            let mut row = Row::new(ui, area.width(), left);
            fill(index, &mut row);
            row
        };
        let mut rows = self.settle(count, area.height(), &lay_out);
        if wheel.y != 0.0 {
            let before = (self.top, self.hidden);
            // Rows that a long throw passes over are not worth measuring.
            let near = wheel.y.clamp(-1000.0, 1000.0);
            self.top = self.top.saturating_add_signed(((near - wheel.y) / LINE) as isize);
            self.hidden -= near;
            rows = self.settle(count, area.height(), &lay_out);
            if before.0 != self.top || (before.1 - self.hidden).abs() > 0.01 {
                ui.input_mut(|input| input.smooth_scroll_delta.y = 0.0);
            }
        }

        let below = rows.iter().map(|row| row.height).sum::<f32>() - self.hidden - area.height();
        let share = |points: f32, row: Option<&Row>| f64::from(points.max(0.0) / row.map_or(LINE, |row| row.height));
        let before = self.top as f64 + share(self.hidden, rows.front());
        let after = (count - self.top - rows.len()) as f64 + share(below, rows.back());
        self.left_tail = after > 0.01;

        let (within, mut y, mut clicked) = (clipped(ui, area), area.top() - self.hidden, None);
        for (index, row) in (self.top..).zip(rows) {
            let rect = Rect::from_min_size(pos2(area.left(), y), vec2(area.width(), row.height));
            y = rect.bottom();
            clicked = row.show(&within, index, rect).then_some(index).or(clicked);
        }
        self.fade_edges(ui, area);

        let unseen = before + after;
        if unseen > 0.01 {
            let track = Rect::from_x_y_ranges(area.right() + 2.0..=area.right() + 12.0, area.y_range());
            if let Some(place) = self.bar(ui, stage, track, 1, 1.0 - unseen / count as f64, before / unseen) {
                let row = if place < 1.0 { place * unseen } else { count as f64 };
                (self.top, self.hidden, self.left_tail) = (row as usize, row.fract() as f32 * LINE, place < 1.0);
            }
        }
        if spare_width > 0.0 {
            let track = Rect::from_x_y_ranges(area.x_range(), area.bottom() - 3.0..=area.bottom() + 7.0);
            let (seen, place) = (area.width() / self.width, self.left / spare_width);
            if let Some(place) = self.bar(ui, stage, track, 0, seen.into(), place.into()) {
                self.left = place as f32 * spare_width;
            }
        }
        if unseen > 0.01 || spare_width > 0.0 {
            stage.state.takes_wheel.push(area.intersect(ui.clip_rect()));
        }
        clicked
    }

    /// Fades `area` into the card at each side beyond which there is more.
    pub fn fade_edges(&self, ui: &Ui, area: Rect) {
        let beyond = self.width - area.width() - self.left;
        for (hidden, edge, outward) in [(self.left, area.left(), -1.0), (beyond, area.right(), 1.0)] {
            if hidden > 0.5 {
                let (mut mesh, card) = (Mesh::default(), Palette::current(ui).card);
                let reach = hidden.min(FADE).min(area.width() / 4.0);
                for (offset, color) in [(-reach, Color32::TRANSPARENT), (0.0, card), (BLEED, card)] {
                    mesh.colored_vertex(pos2(edge + outward * offset, area.top()), color);
                    mesh.colored_vertex(pos2(edge + outward * offset, area.bottom()), color);
                }
                (0..4).for_each(|corner| mesh.add_triangle(corner, corner + 1, corner + 2));
                ui.painter().add(mesh);
            }
        }
    }

    /// Brings the position within the list, and lays out the rows that are then in sight.
    fn settle<'a>(&mut self, count: usize, height: f32, lay_out: &dyn Fn(usize) -> Row<'a>) -> VecDeque<Row<'a>> {
        if self.top >= count {
            self.jump_to(count);
        }
        let (mut rows, mut total) = (VecDeque::new(), 0.0);
        while total - self.hidden < height && self.top + rows.len() < count {
            let row = lay_out(self.top + rows.len());
            total += row.height;
            rows.push_back(row);
        }
        self.hidden = self.hidden.min(total - height);
        while self.hidden < 0.0 && self.top > 0 {
            self.top -= 1;
            let row = lay_out(self.top);
            self.hidden += row.height;
            rows.push_front(row);
        }
        if self.hidden < 0.0 {
            self.hidden = 0.0;
            if self.top + rows.len() < count {
                return self.settle(count, height, lay_out);
            }
        }
        while let Some(row) = rows.pop_front_if(|row| row.height <= self.hidden) {
            (self.top, self.hidden) = (self.top + 1, self.hidden - row.height);
        }
        let mut y = -self.hidden;
        rows.retain(|row| (y < height, y += row.height).0);
        rows
    }

    /// `seen` and `place` are shares of the whole. Returns the place to which it was dragged.
    fn bar(&mut self, ui: &Ui, stage: &mut Stage, track: Rect, axis: usize, seen: f64, place: f64) -> Option<f64> {
        let response = ui.interact(track, ui.id().with(("bar", axis)), Sense::DRAG);
        stage.state.takes_drag.push(track.intersect(ui.clip_rect()));
        let whole = track.size()[axis];
        let length = (whole * seen as f32).max(20.0).min(whole * 0.95);
        let start = track.min[axis] + (whole - length) * place as f32;
        let is_held = response.hovered() || response.dragged();
        let (along, across) = (Rangef::new(start, start + length), Rangef::point(track.center()[1 - axis]));
        let across = across.expand(if is_held { 3.0 } else { 1.5 });
        let handle =
            if axis == 0 { Rect::from_x_y_ranges(along, across) } else { Rect::from_x_y_ranges(across, along) };
        let ink = |strength| Palette::current(ui).text.gamma_multiply(strength);
        if axis == 0 {
            // Without its track, it would pass for a rule between rows.
            ui.painter().rect_filled(Rect::from_x_y_ranges(track.x_range(), across), 3, ink(0.1));
        }
        ui.painter().rect_filled(handle, 3, ink(if is_held { 0.5 } else { [0.36, 0.22][axis] }));

        let pointer = response.interact_pointer_pos()?[axis];
        if response.drag_started() {
            self.grip = if along.contains(pointer) { pointer - start } else { length / 2.0 };
        } else if response.drag_delta()[axis] == 0.0 {
            return None;
        }
        ui.ctx().request_repaint();
        Some(((pointer - self.grip - track.min[axis]) / (whole - length)).clamp(0.0, 1.0).into())
    }
}
