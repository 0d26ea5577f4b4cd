//! The list of a pie's slices, whose names wrap while there is height to spare.

use std::sync::Arc;

use egui::{Align, Align2, Galley, Painter, Rect, ScrollArea, Sense, Ui, vec2};

use super::{Pie, Slice, percent};
use crate::{
    cards::Stage,
    kinds::chart::{
        LABEL,
        axis::figure,
        legend::{DOT_ROOM, Legend},
        wrapped,
    },
    text,
    theme::Palette,
};

pub const ROW: f32 = 21.0;
const SCROLL_BAR: f32 = 6.0;

pub struct List {
    width: f32,
    pub height: f32,
    /// The most that a name takes.
    lines: usize,
    /// Of each row, if names wrap.
    heights: Vec<f32>,
}

impl List {
    pub fn new(painter: &Painter, slices: &[Slice], width: f32, room: f32) -> Self {
        let plain =
            Self { width: width - SCROLL_BAR, height: ROW * slices.len() as f32, lines: 1, heights: Vec::new() };
        let wrapping = |lines| {
            let list = Self { lines, heights: Vec::new(), ..plain };
            let height = |slice| (list.words(painter, slice).0.size().y + 7.0).max(ROW);
            let heights: Vec<_> = slices.iter().map(height).collect();
            Self { height: heights.iter().sum(), heights, ..list }
        };
        let fitting = [3, 2].into_iter().filter(|_| plain.height < room).map(wrapping).find(|list| list.height <= room);
        fitting.unwrap_or(plain)
    }

    fn share_room(&self) -> f32 {
        if self.width > 170.0 { 42.0 } else { 0.0 }
    }

    /// A slice's name, and its value if there is room.
    fn words(&self, painter: &Painter, slice: &Slice) -> (Arc<Galley>, Option<Arc<Galley>>) {
        let value = (self.width > 90.0).then(|| figure(slice.value, &slice.unit));
        let value = value.map(|value| text::line(painter, &value, LABEL, egui::Color32::PLACEHOLDER, self.width * 0.4));
        let taken = DOT_ROOM + self.share_room() + value.as_ref().map_or(0.0, |value| value.size().x + 8.0);
        (wrapped(painter, &slice.name, LABEL, self.width - taken, self.lines, Align::Min), value)
    }

    /// Returns the row that the pointer is on.
    pub fn show(
        &self,
        ui: &mut Ui,
        stage: &mut Stage,
        pie: &Pie,
        legend: &mut Legend,
        shown: &[usize],
    ) -> Option<usize> {
        let (palette, total, mut pointed) = (Palette::current(ui), pie.total(shown.iter().copied()), None);
        stage.scroll(ui, ScrollArea::vertical(), |ui, in_sight, _| {
            let all = ui.allocate_exact_size(vec2(ui.available_width(), self.height), Sense::hover()).0;
            let first = if self.heights.is_empty() { (in_sight.top() / ROW) as usize } else { 0 };
            let mut top = all.min + vec2(0.0, ROW * first as f32);
            for index in first..pie.slices.len().min((in_sight.bottom() / ROW) as usize + 1) {
                let row = Rect::from_min_size(top, vec2(self.width, self.heights.get(index).copied().unwrap_or(ROW)));
                let (slice, end) = (&pie.slices[index], row.right_center());
                if self.share_room() > 0.0 && shown.binary_search(&index).is_ok() {
                    ui.painter().text(end, Align2::RIGHT_CENTER, percent(slice.value, total), LABEL, palette.muted);
                }
                let (name, value) = self.words(ui.painter(), slice);
                if let Some(value) = value {
                    let corner = end - vec2(self.share_room() + value.size().x, value.size().y / 2.0);
                    ui.painter().galley(corner, value, palette.text);
                }
                if legend.switch(ui, row, &pie.keys[index], pie.color(palette, index), name).hovered() {
                    pointed = Some(index);
                }
                top = row.left_bottom();
            }
        });
        pointed
    }
}
