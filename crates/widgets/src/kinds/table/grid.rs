//! The header and the rows.

use std::ops::Range;

use egui::{Align, Align2, CursorIcon, FontId, Rangef, Rect, Sense, Ui, WidgetInfo, WidgetType, pos2, vec2};
use egui_phosphor::regular as icons;

use super::sheet::{Column, Sheet};
use crate::{
    fonts,
    kinds::rows::{self, LINE, Row, items::Status, plain, rough_width},
    text,
    theme::Palette,
};

const PADDING: f32 = 4.0;
pub const ROW_HEIGHT: f32 = LINE + 2.0 * PADDING;
pub const GAP: f32 = 20.0;
/// Before the table scrolls sideways, a column of text gives way to this share of its width, within these limits.
const SQUEEZE: f32 = 0.7;
const NARROWEST: Rangef = Rangef { min: 72.0, max: 120.0 };
/// The widest column of text in a table that scrolls sideways anyway.
const WIDEST: f32 = 260.0;

/// The widths of the columns, if those of text give way towards `limit`.
fn widths<'a>(columns: impl IntoIterator<Item = &'a Column>, limit: f32) -> impl Iterator<Item = f32> {
    columns.into_iter().map(move |column| match column.fixed {
        Some(fixed) => fixed - GAP,
        None if column.is_numeric => column.natural,
        None => column.natural.min(limit.max(NARROWEST.clamp(column.natural * SQUEEZE))),
    })
}

pub fn total_width<'a>(columns: impl IntoIterator<Item = &'a Column>, limit: f32) -> f32 {
    widths(columns, limit).map(|width| width + GAP).sum::<f32>() - GAP
}

pub struct Grid<'a> {
    sheet: &'a Sheet,
    /// The sheet's column at each place.
    shown: Vec<usize>,
    spans: Vec<Rangef>,
}

impl<'a> Grid<'a> {
    pub fn new(sheet: &'a Sheet, room: f32) -> Self {
        Self::of(sheet, (0..sheet.columns.len()).collect(), room)
    }

    pub fn of(sheet: &'a Sheet, shown: Vec<usize>, room: f32) -> Self {
        let columns = shown.iter().map(|index| &sheet.columns[*index]);
        let mut limit = WIDEST;
        if total_width(columns.clone(), 0.0) <= room {
            let mut range = [0.0, room];
            for _ in 0..10 {
                let middle = range[0].midpoint(range[1]);
                range[usize::from(total_width(columns.clone(), middle) > room)] = middle;
            }
            limit = range[0];
        }
        let spare = (room - total_width(columns.clone(), limit)).max(0.0);
        let are_all_fixed = columns.clone().all(|column| column.fixed.is_some());
        let stretches = |column: &Column| are_all_fixed || column.fixed.is_none();
        let share = spare / columns.clone().filter(|column| stretches(column)).count().max(1) as f32;
        let mut left = 0.0;
        let span = |(column, width): (&Column, f32)| {
            let span = Rangef::new(left, left + width + if stretches(column) { share } else { 0.0 });
            left = span.max + GAP;
            span
        };
        let mut spans: Vec<_> = columns.clone().zip(widths(columns.clone(), limit)).map(span).collect();
        // Spare room goes between a column of figures and text that follows it, or the two would huddle.
        for (index, column) in columns.clone().enumerate().filter(|(_, column)| column.is_numeric && stretches(column))
        {
            if shown.get(index + 1).is_some_and(|next| !sheet.columns[*next].is_numeric) {
                spans[index].max -= if index == 0 && column.fixed.is_none() { share } else { share / 2.0 };
            }
        }
        Self { sheet, shown, spans }
    }

    /// With no column reaching past `room`.
    pub fn within(mut self, room: f32) -> Self {
        self.spans.iter_mut().for_each(|span| span.max = span.max.min(room).max(span.min));
        self
    }

    pub fn columns(&self) -> impl Iterator<Item = (&Column, Rangef)> {
        self.shown.iter().map(|index| &self.sheet.columns[*index]).zip(self.spans.iter().copied())
    }

    pub fn width(&self) -> f32 {
        self.spans.last().map_or(0.0, |span| span.max)
    }

    fn in_sight(&self, left: f32, width: f32) -> Range<usize> {
        self.spans.partition_point(|span| span.max < left)..self.spans.partition_point(|span| span.min < left + width)
    }

    fn span(&self, column: usize, left: f32) -> Rangef {
        Rangef::new(self.spans[column].min - left, self.spans[column].max - left)
    }

    /// An open row wraps its cells.
    pub fn fill(&self, index: usize, is_open: bool, row: &mut Row<'a>) {
        let palette = row.palette;
        row.pad(PADDING);
        row.rule_above();
        for place in self.in_sight(row.left, row.width) {
            let (mut span, place) = (self.span(place, row.left), self.shown[place]);
            let (column, cell) = (&self.sheet.columns[place], self.sheet.cell(index, place));
            if cell.is_empty() {
                continue;
            }
            let figures = column.is_numeric.then(|| self.sheet.shown(index, place));
            if let Some(figures) = figures.filter(|figures| figures.len() < 64 && rough_width(figures) <= span.span()) {
                row.name(row.first_line(span), figures.clone());
                row.figures(span.max, Align::Max, figures, FontId::proportional(12.5), palette.text);
                continue;
            }
            if column.is_status {
                let color = Status::of(cell).map_or(palette.muted, |status| palette.mark(status.color(palette)));
                let dot = vec2(span.min + 3.0, row.middle());
                row.mark(move |painter, rect| _ = painter.circle_filled(rect.min + dot, 3.0, color));
                span.min += 12.0;
            }
            // Widths are estimates, so text may run a little into the gap.
            let right = (span.max + GAP / 3.0).min(self.width() - row.left);
            row.words(span.min..=right, cell, plain(12.5, palette.text), is_open);
        }
        row.clickable = is_open || row.is_cut;
        row.shade = is_open.then(|| palette.raised.gamma_multiply(0.5));
    }

    /// Returns the column that was clicked.
    pub fn header(
        &self,
        ui: &mut Ui,
        rect: Rect,
        left: f32,
        sorted: Option<(usize, bool)>,
        sortable: bool,
    ) -> Option<usize> {
        let (ui, mut clicked) = (rows::clipped(ui, rect), None);
        let (painter, palette) = (ui.painter(), Palette::current(&ui));
        for place in self.in_sight(left, rect.width()) {
            let (column, span) = (&self.sheet.columns[place], self.span(place, left - rect.left()));
            let area = Rect::from_x_y_ranges(span.expand(GAP / 2.0), rect.y_range());
            let response = ui.interact(
                area,
                ui.id().with(("head", place)),
                if sortable { Sense::click() } else { Sense::hover() },
            );
            let role = if sortable { WidgetType::Button } else { WidgetType::Label };
            response.widget_info(|| WidgetInfo::labeled(role, true, &column.label));
            let is_hovered = sortable && response.clone().on_hover_cursor(CursorIcon::PointingHand).hovered();
            let descending = sorted.filter(|(column, _)| *column == place).map(|(_, descending)| descending);
            let color = if is_hovered || descending.is_some() { palette.text } else { palette.muted };
            // At the table's edges the arrow has no gap to lie in.
            let is_at_edge = place == if column.is_numeric { 0 } else { self.spans.len() - 1 };
            let room = span.span() - if is_at_edge && descending.is_some() { 12.0 } else { 0.0 };
            let galley = text::line(painter, &column.label, fonts::strong(11.5), color, room);
            let (anchor, x) =
                if column.is_numeric { (Align2::RIGHT_CENTER, span.max) } else { (Align2::LEFT_CENTER, span.min) };
            let words = anchor.anchor_size(pos2(x, rect.center().y), galley.size());
            painter.galley(words.min, galley, color);
            if let Some(descending) = descending {
                let at = if column.is_numeric {
                    words.left_center() - vec2(8.0, 0.0)
                } else {
                    words.right_center() + vec2(8.0, 0.0)
                };
                let arrow = if descending { icons::ARROW_DOWN } else { icons::ARROW_UP };
                painter.text(at, Align2::CENTER_CENTER, arrow, fonts::icons(11.0), palette.accent);
            }
            clicked = response.clicked().then_some(place).or(clicked);
        }
        painter.hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette.border));
        clicked
    }
}
