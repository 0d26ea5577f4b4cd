//! The source that a person is asked to run. Long lines wrap, so that none of it hides off to the side.

use std::{
    ops::Range,
    sync::{Arc, Weak},
};

use canvas_browser::Page;
use egui::{Align2, FontId, Rect, ScrollArea, StrokeKind, Ui, UiBuilder, vec2};

use crate::{
    cards::{Stage, print},
    fonts, text,
    theme::Palette,
};

const ROW: f32 = 17.0;
const MARGIN: f32 = 6.0;
const HEADINGS: [&str; 4] = ["Libraries to download", "HTML", "CSS", "JavaScript"];

enum Row {
    Gap,
    Heading(usize),
    /// `line` is none where a line continues.
    Code {
        source: usize,
        line: Option<usize>,
        bytes: Range<usize>,
    },
}

/// Made anew only when the page or the width changes.
#[derive(Default)]
struct Wrapped {
    page: Weak<Page>,
    cells: usize,
    libraries: String,
    rows: Vec<Row>,
}

impl Wrapped {
    fn new(page: &Arc<Page>, cells: usize) -> Self {
        let (libraries, mut rows) = (page.libraries.join("\n"), Vec::new());
        for (source, code) in sources(&libraries, page).into_iter().enumerate().filter(|(_, code)| !code.is_empty()) {
            rows.extend((!rows.is_empty()).then_some(Row::Gap).into_iter().chain([Row::Heading(source)]));
            let mut start = 0;
            for (index, line) in code.split_inclusive('\n').enumerate() {
                let (mut rest, mut number) = (line.trim_end_matches(['\r', '\n']), Some(index + 1));
                let mut from = start;
                while number.is_some() || !rest.is_empty() {
                    let length = fitting(rest, cells);
                    rows.push(Row::Code { source, line: number.take(), bytes: from..from + length });
                    (rest, from) = (&rest[length..], from + length);
                }
                start += line.len();
            }
        }
        Self { page: Arc::downgrade(page), cells, libraries, rows }
    }
}

fn sources<'a>(libraries: &'a str, page: &'a Page) -> [&'a str; 4] {
    [libraries, &page.html, &page.css, &page.js]
}

/// How many bytes of `line` go in a row: up to a space, if there is one in its second half.
fn fitting(line: &str, cells: usize) -> usize {
    let mut used = 0;
    let overflows = |letter: char| {
        used += if letter == '\t' || letter >= '\u{1100}' { 2 } else { 1 };
        used > cells
    };
    let Some(end) = line.find(overflows) else { return line.len() };
    line[..end].rfind(' ').filter(|space| *space > end / 2).map_or(end, |space| space + 1)
}

/// Characters that would hide or reorder code are made plain to see.
fn visible(code: &str) -> String {
    let hides = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
    };
    code.replace('\t', "  ").replace(hides, "\u{fffd}")
}

pub(super) fn show(ui: &mut Ui, mut well: Rect, page: &Arc<Page>, stage: &mut Stage) {
    let (palette, font) = (Palette::current(ui), FontId::monospace(11.5));
    let cell = ui.fonts_mut(|fonts| fonts.glyph_width(&font, '0'));
    let gutter = if well.width() > 202.0 { 42.0 } else { MARGIN };
    let cells = (((well.width() - gutter - 12.0) / cell) as usize).max(2);
    if print::is_on(ui) {
        well.set_height(Wrapped::new(page, cells).rows.len() as f32 * ROW + 2.0 * MARGIN + 2.0);
        ui.expand_to_include_y(well.bottom() + 4.0);
    }
    ui.painter().rect(well, 6, palette.panel, (1.0, palette.border), StrokeKind::Inside);
    let inner = well.shrink(1.0);
    if !inner.is_positive() {
        return;
    }
    let ui = &mut ui.new_child(UiBuilder::new().id_salt("listing").max_rect(inner));
    ui.shrink_clip_rect(inner);
    stage.remember(ui.id(), |wrapped: &mut Wrapped, stage| {
        if wrapped.cells != cells || !wrapped.page.ptr_eq(&Arc::downgrade(page)) {
            *wrapped = Wrapped::new(page, cells);
        }
        stage.scroll(ui, ScrollArea::vertical(), |ui, in_sight, _| {
            let corner = ui.max_rect().min + vec2(0.0, MARGIN);
            ui.set_height(wrapped.rows.len() as f32 * ROW + 2.0 * MARGIN);
            let first = ((in_sight.top() - MARGIN) / ROW) as usize;
            for (index, row) in wrapped.rows.iter().enumerate().skip(first).take((in_sight.height() / ROW) as usize + 2)
            {
                let rect = Rect::from_min_size(corner + vec2(0.0, index as f32 * ROW), vec2(inner.width(), ROW));
                let (painter, body) = (ui.painter(), rect.with_min_x(rect.left() + gutter));
                match row {
                    Row::Gap => {}
                    Row::Heading(source) => {
                        text::paint_line(painter, body, HEADINGS[*source], fonts::strong(11.0), palette.muted);
                    }
                    Row::Code { source, line, bytes } => {
                        if let Some(line) = line.filter(|_| gutter > MARGIN) {
                            let (at, faint) = (body.left_center() - vec2(12.0, 0.0), palette.muted.gamma_multiply(0.7));
                            painter.text(at, Align2::RIGHT_CENTER, line, FontId::monospace(10.0), faint);
                        }
                        let code = visible(&sources(&wrapped.libraries, page)[*source][bytes.clone()]);
                        let color = if *source == 0 { palette.accent } else { palette.text };
                        painter.text(body.left_center(), Align2::LEFT_CENTER, &code, font.clone(), color);
                        super::label(ui, body, &code);
                    }
                }
            }
        });
    });
}
