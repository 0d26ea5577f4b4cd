//! A table in a file: every row, with its cells wrapped. Columns that do not fit go on in another part below.

use egui::{Align, Rect, Ui, pos2, text::LayoutJob, vec2};

use super::{
    grid::{self, Grid, ROW_HEIGHT},
    sheet::Sheet,
};
use crate::{
    cards::print::{self, Inset},
    fonts,
    kinds::rows::{self},
    text::counted,
    theme::Palette,
};

/// The first column starts each part, to tell the rows by, unless it takes more than this share of the width.
const WIDEST_KEY: f32 = 0.4;

pub fn show(ui: &mut Ui, sheet: &Sheet) {
    let mut room = ui.available_rect_before_wrap();
    let parts = parts(sheet, room.width());
    for (index, columns) in parts.iter().enumerate() {
        if room.top() + 4.0 * ROW_HEIGHT > ui.clip_rect().bottom() {
            let left_out = sheet.columns.len() - 1 - parts[..index].iter().flatten().max().unwrap_or(&0);
            print::note(ui, room.top() - 16.0, &format!("{} left out", counted(left_out, "more column")));
            return;
        }
        let grid = Grid::of(sheet, columns.clone(), room.width()).within(room.width());
        let head = head(ui, &grid, room);
        // The first row's rule hides under the head's.
        let body = room.with_min_y(head.bottom() - 1.0);
        let until = rows::print(ui, body, sheet.rows(), false, |index, row| grid.fill(index, false, row));
        print::inset(ui, head, Inset::Head { until });
        print::inset(ui, head.with_max_y(head.bottom() + ROW_HEIGHT / 2.0), Inset::Whole);
        room.min.y = until + 16.0;
    }
    if sheet.rows() == 0 {
        print::note(ui, room.top() - 16.0, "No rows yet");
    } else if print::most_rows(ui).is_some_and(|most| sheet.rows() <= most) {
        print::note(ui, room.top() - 16.0, &counted(sheet.rows(), "row"));
    }
}

/// The columns of each part.
fn parts(sheet: &Sheet, room: f32) -> Vec<Vec<usize>> {
    let width = |columns: &[usize]| grid::total_width(columns.iter().map(|index| &sheet.columns[*index]), 0.0);
    let mut parts = vec![vec![0]];
    for index in 1..sheet.columns.len() {
        match parts.last_mut() {
            Some(part) if width(&[&part[..], &[index]].concat()) <= room => part.push(index),
            _ if width(&[0]) <= room * WIDEST_KEY => parts.push(vec![0, index]),
            _ => parts.push(vec![index]),
        }
    }
    parts
}

fn head(ui: &Ui, grid: &Grid, room: Rect) -> Rect {
    let (painter, palette, mut height) = (ui.painter(), Palette::current(ui), ROW_HEIGHT);
    for (column, span) in grid.columns() {
        let label = column.label[..column.label.floor_char_boundary(400)].into();
        let mut job = LayoutJob::simple(label, fonts::strong(11.5), palette.muted, span.span() + grid::GAP / 3.0);
        job.halign = if column.is_numeric { Align::Max } else { Align::Min };
        let (galley, x) = (painter.layout_job(job), if column.is_numeric { span.max } else { span.min });
        height = height.max(galley.size().y + 12.0);
        painter.galley(pos2(room.left() + x, room.top() + 6.0), galley, palette.muted);
    }
    let rect = Rect::from_min_size(room.min, vec2(room.width(), height));
    painter.hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette.border));
    rect
}
