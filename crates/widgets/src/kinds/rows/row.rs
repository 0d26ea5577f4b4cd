//! One row, laid out before its place is known. Positions count from its top left corner.

use std::{borrow::Cow, sync::Arc};

use egui::{
    Align, Align2, Color32, CursorIcon, FontId, Galley, Painter, Pos2, Rangef, Rect, Sense, TextFormat, Ui, WidgetInfo,
    WidgetType, pos2, text::LayoutJob, vec2,
};

use crate::{
    cards::print::{self, Inset},
    fonts,
    text::{self, grouped},
    theme::Palette,
};

/// The height of a line of text.
pub const LINE: f32 = 18.0;
/// How far a row's shading reaches past its sides.
pub const BLEED: f32 = 4.0;
/// Laying out more bytes of one text than this would hold up a frame.
pub const LONGEST: usize = 4000;

pub struct Row<'a> {
    pub width: f32,
    /// How far the list is scrolled sideways.
    pub left: f32,
    /// It grows to hold each text, with `padding` above and below.
    pub height: f32,
    pub padding: f32,
    pub clickable: bool,
    pub shade: Option<Color32>,
    /// Some text ends in an ellipsis.
    pub is_cut: bool,
    /// It is for a file, where all text wraps.
    pub is_printed: bool,
    pub palette: &'static Palette,
    painter: Painter,
    marks: Vec<Box<dyn FnOnce(&Painter, Rect) + 'a>>,
    names: Vec<(Rect, Cow<'a, str>)>,
    /// Texts that are too long to lay out, and the notes on which a click copies them.
    overlong: Vec<(Rect, &'a str)>,
}

impl<'a> Row<'a> {
    pub(super) fn new(ui: &Ui, width: f32, left: f32) -> Self {
        Self {
            width,
            left,
            height: LINE,
            padding: 0.0,
            clickable: false,
            shade: None,
            is_cut: false,
            is_printed: print::is_on(ui),
            palette: Palette::current(ui),
            painter: ui.painter().clone(),
            marks: Vec::new(),
            names: Vec::new(),
            overlong: Vec::new(),
        }
    }

    pub fn pad(&mut self, padding: f32) {
        (self.padding, self.height) = (padding, LINE + 2.0 * padding);
    }

    /// The middle of the first line.
    pub fn middle(&self) -> f32 {
        self.padding + LINE / 2.0
    }

    /// `paint` is given the row's place.
    pub fn mark(&mut self, paint: impl FnOnce(&Painter, Rect) + 'a) {
        self.marks.push(Box::new(paint));
    }

    pub fn rule_above(&mut self) {
        let color = self.palette.border.gamma_multiply(0.6);
        self.mark(move |painter, rect| _ = painter.hline(rect.x_range(), rect.top() + 0.5, (1.0, color)));
    }

    /// One line, or with `wraps` as many as it takes, from the first line on.
    pub fn words(&mut self, span: impl Into<Rangef>, words: &'a str, format: TextFormat, wraps: bool) -> Rect {
        self.words_at(self.padding, span.into(), words, format, wraps)
    }

    /// Wrapped text under all that the row has so far.
    pub fn words_below(&mut self, span: impl Into<Rangef>, words: &'a str, format: TextFormat) {
        self.words_at(self.height - self.padding, span.into(), words, format, true);
    }

    /// As `words_below`, for short words that were put together just now.
    pub fn note_below(&mut self, span: impl Into<Rangef>, words: Cow<'a, str>, format: TextFormat, wraps: bool) {
        let span = span.into();
        let galley = self.lay_out(&words, format, span.span().max(12.0), wraps || self.is_printed);
        let rect = self.place(pos2(span.min, self.height - self.padding), galley);
        self.name(rect, words);
    }

    fn words_at(&mut self, top: f32, span: Rangef, words: &'a str, format: TextFormat, wraps: bool) -> Rect {
        if words.is_empty() {
            return Rect::from_min_size(pos2(span.min, top), vec2(0.0, LINE));
        }
        let width = span.span().max(12.0);
        let (wraps, longest) = if self.is_printed { (true, 10 * LONGEST) } else { (wraps, LONGEST) };
        let shown = &words[..words.floor_char_boundary(if wraps { longest } else { width as usize + 16 })];
        let rect = self.place(pos2(span.min, top), self.lay_out(shown, format, width, wraps));
        self.is_cut |= !wraps && (shown.len() < words.len() || shown.contains('\n'));
        self.name(rect, shown);
        if self.is_printed && shown.len() < words.len() {
            let note = format!("{} more bytes left out", grouped(words.len() - shown.len()));
            self.place(rect.left_bottom(), self.lay_out(&note, plain(11.5, self.palette.muted), width, true));
        } else if wraps && shown.len() < words.len() {
            let note = format!("Copy all {} bytes", grouped(words.len()));
            let link = self.lay_out(&note, plain(12.0, self.palette.accent), width, false);
            let link = self.place(rect.left_bottom(), link);
            self.name(link, note);
            self.overlong.push((link, words));
        }
        rect
    }

    fn lay_out(&self, words: &str, format: TextFormat, width: f32, wraps: bool) -> Arc<Galley> {
        let words = if wraps { words.replace('\r', "") } else { words.replace(char::is_control, " ") };
        let mut job = LayoutJob::single_section(words, TextFormat { line_height: Some(LINE), ..format });
        job.wrap.max_width = width;
        if !wraps {
            (job.wrap.max_rows, job.wrap.break_anywhere) = (1, true);
        }
        self.painter.layout_job(job)
    }

    fn place(&mut self, at: Pos2, galley: Arc<Galley>) -> Rect {
        let rect = Rect::from_min_size(at, vec2(galley.size().x, galley.rows.len().max(1) as f32 * LINE));
        // egui puts the spare height of a line under its letters.
        let letters =
            galley.job.sections.first().map_or(LINE, |section| {
                self.painter.ctx().fonts_mut(|fonts| fonts.row_height(&section.format.font_id))
            });
        self.height = self.height.max(rect.bottom() + self.padding);
        self.is_cut |= galley.elided;
        let offset = at.to_vec2() + vec2(0.0, (LINE - letters) / 2.0);
        self.mark(move |painter, row| painter.galley(row.min + offset, galley, Color32::PLACEHOLDER));
        rect
    }

    /// Short text on the first line whose digits line up with those of other rows.
    pub fn figures(&mut self, x: f32, align: Align, figures: impl Into<Cow<'a, str>>, font: FontId, color: Color32) {
        let (figures, at, anchor) = (figures.into(), vec2(x, self.middle()), Align2([align, Align::Center]));
        self.mark(move |painter, row| _ = text::paint_figures(painter, row.min + at, anchor, &figures, font, color));
    }

    /// An icon on the first line, centred on `x`.
    pub fn icon(&mut self, x: f32, icon: &'static str, size: f32, color: Color32) {
        let (at, font) = (vec2(x, self.middle()), fonts::icons(size));
        self.mark(move |painter, row| _ = painter.text(row.min + at, Align2::CENTER_CENTER, icon, font, color));
    }

    /// For the accessibility tree.
    pub fn name(&mut self, rect: Rect, name: impl Into<Cow<'a, str>>) {
        self.names.push((rect, name.into()));
    }

    /// The part of the first line in `span`.
    pub fn first_line(&self, span: impl Into<Rangef>) -> Rect {
        Rect::from_x_y_ranges(span.into(), self.padding..=self.padding + LINE)
    }

    /// Returns whether it was clicked.
    pub(super) fn show(self, ui: &Ui, index: usize, rect: Rect) -> bool {
        let (id, whole, offset) = (ui.id().with(index), rect.expand2(vec2(BLEED, 0.0)), rect.min.to_vec2());
        let response = self.clickable.then(|| ui.interact(whole, id, Sense::CLICK));
        if response.clone().is_some_and(|row| row.on_hover_cursor(CursorIcon::PointingHand).hovered()) {
            ui.painter().rect_filled(whole, 4, self.palette.raised);
        } else if let Some(shade) = self.shade {
            ui.painter().rect_filled(whole, 0, shade);
        }
        self.marks.into_iter().for_each(|mark| mark(ui.painter(), rect));
        if self.is_printed {
            print::inset(ui, rect, Inset::Whole);
            return false;
        }
        for (part, (place, name)) in self.names.iter().enumerate() {
            let words = ui.interact(place.translate(offset), id.with(part), Sense::hover());
            words.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, name));
        }
        for (part, (place, words)) in self.overlong.iter().enumerate() {
            let link = ui.interact(place.translate(offset), id.with(("copy", part)), Sense::CLICK);
            if link.on_hover_cursor(CursorIcon::PointingHand).clicked() {
                ui.ctx().copy_text((*words).into());
            }
        }
        response.is_some_and(|row| row.clicked())
    }
}

pub fn plain(size: f32, color: Color32) -> TextFormat {
    TextFormat::simple(FontId::proportional(size), color)
}

/// The width of a letter of [`code`].
pub const CODE_WIDTH: f32 = 6.9;

pub fn code(color: Color32) -> TextFormat {
    TextFormat::simple(FontId::monospace(11.5), color)
}

/// About how many lines `words` take as [`code`] that is `width` wide.
pub fn code_lines(words: &str, width: f32) -> f32 {
    (words.chars().take(LONGEST).count() as f32 * CODE_WIDTH / (width - 16.0).max(24.0)).ceil().max(1.0)
}
