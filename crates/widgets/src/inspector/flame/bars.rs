//! Paints the bars in sight. Those too thin to tell apart are painted as one.

use std::ops::Range;

use canvas_digest::Glance;
use egui::{Color32, Mesh, Pos2, Rect, Sense, Shape, StrokeKind, Ui, WidgetInfo, WidgetType, vec2};

use super::{ROW, axis::Axis};
use crate::{
    inspector::look::{self, SMALL},
    text,
    theme::Palette,
};

/// In points: what is thinner joins its neighbours, and what is wider has a label.
const GRAIN: f64 = 3.0;
const LABELLED: f32 = 40.0;

pub struct Bars<'a> {
    pub glance: &'a Glance<'a>,
    pub axis: Axis,
    pub area: Rect,
    pub scrolled: f32,
    /// Where running spans end.
    pub end: u64,
    /// The flame's tally of what a search found.
    pub found: Option<&'a [u32]>,
}

impl Bars<'_> {
    /// Returns the bars under the pointer.
    pub fn paint(&self, ui: &Ui, pointer: Option<Pos2>) -> Option<Range<usize>> {
        let (flame, palette) = (&self.glance.digest.flame, Palette::current(ui));
        let (painter, mut thin, mut pointed) = (ui.painter().with_clip_rect(self.area), Mesh::default(), None);
        let behind = painter.add(Shape::Noop);
        let seen = painter.clip_rect().y_range();
        let row_at = |y: f32| ((y - self.area.top() + self.scrolled) / ROW) as usize;
        for row in row_at(seen.min)..flame.rows.len().min(row_at(seen.max) + 1) {
            let mut last: Option<(Rect, Color32)> = None;
            for run in flame.runs(row, self.axis.window, (self.axis.nanos_per_point() * GRAIN) as u64) {
                let rect = self.rect(row, flame.bars[run.start].start, flame.bars[run.end - 1].end);
                let (color, strength) = self.ink(&run, palette);
                let is_hit =
                    |pointer: &Pos2| rect.expand2(vec2(1.5, 0.5)).contains(*pointer) && self.area.contains(*pointer);
                if let Some(pointer) = pointer.filter(is_hit)
                    && (pointed.is_none() || rect.contains(pointer))
                {
                    pointed = Some((run.clone(), rect));
                }
                if run.len() == 1 && rect.width() >= LABELLED {
                    self.paint_labelled(ui, &painter, flame.bars[run.start].item, rect, color, strength);
                    continue;
                }
                let color = palette.card.lerp_to_gamma(color, strength * if run.len() == 1 { 0.62 } else { 0.5 });
                match &mut last {
                    Some((before, same)) if *same == color && run.len() > 1 && rect.left() - before.right() < 2.0 => {
                        before.max.x = rect.right();
                    }
                    _ => last
                        .replace((rect, color))
                        .into_iter()
                        .for_each(|(rect, color)| thin.add_colored_rect(rect, color)),
                }
            }
            last.into_iter().for_each(|(rect, color)| thin.add_colored_rect(rect, color));
        }
        painter.set(behind, thin);
        if let Some((_, rect)) = pointed {
            painter.rect_stroke(rect, 3, (1.0, palette.muted), StrokeKind::Middle);
        }
        if let Some(item) = self.glance.chosen.or(self.glance.beat.and(self.glance.round).map(|round| round.item)) {
            let span = &self.glance.entry(item).span;
            let rect = self.rect(flame.row_of[item], span.start, span.end.unwrap_or(u64::MAX));
            painter.rect_stroke(
                rect.expand2(vec2(if rect.width() < 8.0 { 2.0 } else { 0.5 }, 0.0)),
                3,
                (1.5, palette.text),
                StrokeKind::Inside,
            );
        }
        if let Some(x) =
            self.glance.wall_time().map(|now| self.axis.x_of(now)).filter(|x| self.axis.across.contains(*x))
        {
            painter.vline(x, self.area.y_range(), (1.0, palette.accent));
        }
        pointed.map(|(run, _)| run)
    }

    fn rect(&self, row: usize, start: u64, end: u64) -> Rect {
        let x_of = |time| self.axis.x_of(time).clamp(self.area.left() - 6.0, self.area.right() + 6.0).round();
        let (left, top) = (x_of(start), (self.area.top() + (row as f32 * ROW - self.scrolled)).round());
        Rect::from_x_y_ranges(left..=(x_of(end.min(self.end)) - 1.0).max(left + 2.0), top..=top + ROW - 1.0)
    }

    /// What is yet to come at the playhead, and what a search did not find, is faint.
    fn ink(&self, run: &Range<usize>, palette: &Palette) -> (Color32, f32) {
        let flame = &self.glance.digest.flame;
        let item = flame.bars[run.start].item;
        let color = if flame.failures(run) > 0 { palette.bad } else { look::color(self.glance.entry(item), palette) };
        let strength = match self.found {
            Some(found) if found[run.end] > found[run.start] => 1.5,
            Some(_) => 0.25,
            None if item >= self.glance.begun => 0.4,
            None if color == palette.bad => 1.4,
            None => 1.0,
        };
        (color, strength)
    }

    fn paint_labelled(&self, ui: &Ui, painter: &egui::Painter, item: usize, rect: Rect, color: Color32, strength: f32) {
        let (entry, palette) = (self.glance.entry(item), Palette::current(ui));
        let fill = palette.card.lerp_to_gamma(color, 0.3 * strength);
        painter.rect_filled(rect, 3, fill);
        if entry.span.end.is_none() {
            // It has no end yet, so it frays.
            for stripe in [3.0, 8.0, 13.0] {
                let top = rect.right_top() - vec2(stripe, 0.0);
                painter.line_segment([top, top + vec2(-3.0, rect.height())], (2.0, palette.card));
            }
        }
        let ink = if strength < 1.0 { palette.muted } else { palette.text };
        let room = rect.intersect(self.area.expand2(vec2(0.0, ROW))).shrink2(vec2(4.0, 0.0));
        // Text is laid out again for each width, so few widths are used.
        let room = room.with_max_x(room.left() + (room.width() / 8.0).floor().min(64.0) * 8.0);
        let title = text::paint_line(painter, room, &entry.title, SMALL, ink);
        if room.right() - title.right() > 56.0 {
            let at = title.right_center() + vec2(6.0, 0.0);
            painter.text(
                at,
                egui::Align2::LEFT_CENTER,
                look::lasted(self.glance, item),
                SMALL,
                ink.gamma_multiply(0.7),
            );
        }
        let response = ui.interact(rect.intersect(self.area), ui.id().with(item), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, &entry.title));
    }
}
