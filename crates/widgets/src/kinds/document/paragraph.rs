//! Runs of text: how they are gathered into paragraphs, and painted.

use std::{ops::Range, sync::Arc};

use egui::{
    Align, CursorIcon, FontId, Galley, Id, OpenUrl, Pos2, Rect, Response, Sense, TextFormat, Ui, WidgetInfo,
    WidgetType, text::LayoutJob, vec2,
};

use super::{
    kit::Look,
    model::{BODY_SIZE, Backing, Block, Frame, Ink, LEADING, Paragraph, Shape, Style},
};
use crate::{
    cards::print::{self, Inset},
    fonts,
    theme::Palette,
};

/// egui lays out a paragraph whole, so longer text is cut into several, in bytes.
const LONGEST: usize = 3000;
/// Under this width, large text is set smaller.
const NARROW: f32 = 130.0;

/// Gathers text and blocks, in order.
#[derive(Default)]
pub struct Flow {
    blocks: Vec<Block>,
    paragraph: Paragraph,
    bytes: usize,
    /// The paragraph goes on from the one before.
    continues: bool,
    /// A space that is owed if more text follows.
    space: Option<Style>,
    splits_span: bool,
}

impl Flow {
    pub fn write(&mut self, text: &str, look: &Look) {
        for letter in text.chars() {
            match letter {
                '\n' if look.keeps_spaces => self.break_line(look),
                '\t' if look.keeps_spaces => (0..4).for_each(|_| self.push(' ', &look.style, look)),
                _ if letter.is_ascii_whitespace() && !look.keeps_spaces => self.owe_space(look),
                _ if letter.is_control() => {}
                _ => {
                    match self.space.take() {
                        Some(_) if self.bytes > LONGEST => self.cut(true),
                        Some(style) => self.push(' ', &style, look),
                        None if self.bytes > 2 * LONGEST => self.cut(true),
                        None => {}
                    }
                    self.push(letter, &look.style, look);
                }
            }
        }
    }

    /// A run that stands apart has a space before it, and is not joined to a like one.
    pub fn begin_run(&mut self, stands_apart: bool, outer: &Look) {
        if stands_apart {
            self.owe_space(outer);
            self.splits_span = true;
        }
    }

    pub fn break_line(&mut self, look: &Look) {
        self.space = None;
        // A line costs far more than its bytes when it is short.
        self.bytes += 24;
        if self.bytes > LONGEST { self.cut(true) } else { self.push('\n', &look.style, look) }
    }

    pub fn add(&mut self, block: Block) {
        self.cut(false);
        if !matches!(&block.shape, Shape::Stack(blocks) if blocks.is_empty()) {
            self.blocks.push(block);
        }
    }

    pub fn finish(mut self) -> Vec<Block> {
        self.cut(false);
        self.blocks
    }

    fn owe_space(&mut self, look: &Look) {
        if self.space.is_none() && self.paragraph.spans.last().is_some_and(|(text, _)| !text.ends_with('\n')) {
            self.space = Some(look.style.clone());
        }
    }

    fn push(&mut self, letter: char, style: &Style, look: &Look) {
        if self.paragraph.spans.is_empty() {
            (self.paragraph.align, self.paragraph.heading) = (look.align, look.heading);
        }
        self.bytes += letter.len_utf8();
        match self.paragraph.spans.last_mut() {
            Some((text, last)) if last == style && !self.splits_span => text.push(letter),
            _ => self.paragraph.spans.push((letter.into(), style.clone())),
        }
        self.splits_span = false;
    }

    fn cut(&mut self, continues: bool) {
        let paragraph = std::mem::take(&mut self.paragraph);
        if paragraph.spans.iter().any(|(text, _)| continues || text.contains(|letter| letter != '\n')) {
            let block = Block::new(Shape::Paragraph(paragraph));
            self.blocks.push(if self.continues { block.spaced(0.0, None) } else { block });
        }
        (self.bytes, self.space, self.continues) = (0, None, continues);
    }
}

impl Block {
    /// Small, quiet text.
    pub fn caption(text: &str) -> Self {
        let look = Look { style: Style { size: 12.0, ink: Ink::Muted, ..Default::default() }, ..Default::default() };
        Self::written(text, &look).spaced(2.0, None)
    }

    /// Why something is not drawn, over what is known of it.
    pub fn notice(reason: &str, details: &[&str]) -> Self {
        let look = Look { style: Style { size: 12.5, ink: Ink::Warning, ..Default::default() }, ..Default::default() };
        let details = details.iter().filter(|detail| !detail.is_empty()).map(|detail| Self::caption(detail));
        Self::stack([Self::written(reason, &look)].into_iter().chain(details).collect())
    }

    /// Why a source is not drawn, over its lines.
    pub fn faulty(reason: &str, language: &str, source: &str) -> Self {
        let style = Style { size: 12.0, mono: true, ..Default::default() };
        let look = Look { style, keeps_spaces: true, ..Default::default() };
        Self::stack(vec![Self::notice(reason, &[]), Self::code(language.into(), source.into(), &look)])
    }

    pub(super) fn code(language: String, source: String, look: &Look) -> Self {
        let lines = Self::written(source.trim_end(), &Look { align: Align::Min, ..look.clone() });
        lines.framed(Frame::Code { language, source })
    }

    fn written(text: &str, look: &Look) -> Self {
        let mut flow = Flow::default();
        flow.write(text, look);
        Self::stack(flow.finish())
    }
}

/// Returns its height.
pub fn paint(ui: &Ui, paragraph: &Paragraph, id: Id, at: Pos2, width: f32) -> f32 {
    let (palette, painter) = (Palette::current(ui), ui.painter());
    let fitted = |size: f32| if width < NARROW { size.min(BODY_SIZE + (size - BODY_SIZE) * 0.6) } else { size };
    let largest = fitted(paragraph.size());
    let line = (largest * if largest > 15.0 { 1.3 } else { LEADING }).round();
    let mut job = LayoutJob { halign: paragraph.align, ..Default::default() };
    job.wrap.max_width = width;
    let (mut letters, mut ranges) = (0, Vec::new());
    for (text, style) in &paragraph.spans {
        let size = fitted(style.size);
        let (font_id, ascent) = match style {
            Style { mono: true, .. } => (FontId::monospace(size), 1.02),
            Style { bold: true, .. } => (fonts::strong(size), 0.97),
            _ => (FontId::proportional(size), 0.97),
        };
        // egui hangs glyphs from the top of their own line, so this gives all sizes one baseline.
        let line_height = Some(line - 0.97 * largest + ascent * size + style.rise);
        let (color, italics) = (style.ink.color(palette), style.italic);
        let padded = match style.backing {
            Some(Backing::Chip) => format!("\u{a0}\u{a0}\u{a0}{}\u{a0}\u{a0}\u{a0}", text.replace(' ', "\u{a0}")),
            _ => text.clone(),
        };
        // egui breaks a line at every space but this one, the narrow no-break space included.
        let margin = if style.backing == Some(Backing::Code) { "\u{a0}" } else { "" };
        let thin = TextFormat { font_id: FontId::proportional(size / 2.0), line_height, ..Default::default() };
        let format = TextFormat { font_id, line_height, color, italics, ..Default::default() };
        let start = letters;
        for (part, format) in [(margin, thin.clone()), (&padded, format), (margin, thin)] {
            if !part.is_empty() {
                job.append(part, 0.0, format);
                letters += part.chars().count();
            }
        }
        ranges.push(start..letters);
    }
    let galley = painter.layout_job(job);
    let origin = at + vec2(width * paragraph.align.to_factor(), (line - 1.21 * largest) / 2.0);
    let whole = Rect::from_min_size(at, vec2(width, galley.size().y));
    if paragraph.heading > 0 {
        // It stays on a page with the line that follows it.
        print::inset(ui, whole.with_max_y(whole.bottom() + 24.0), Inset::Whole);
    }
    ui.interact(whole, id, Sense::hover())
        .widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, paragraph.plain()));

    for (index, ((text, style), range)) in paragraph.spans.iter().zip(ranges).enumerate() {
        if style.backing.is_none() && style.link.is_none() && !style.struck && !style.underlined {
            continue;
        }
        let (color, size) = (style.ink.color(palette), fitted(style.size));
        for (row, (left, right, baseline)) in
            stretches(&galley, range, style.backing == Some(Backing::Code)).enumerate()
        {
            let (across, baseline) = (origin.x + left..=origin.x + right, origin.y + baseline);
            let middle = baseline - 0.36 * size;
            let band = |half: f32| Rect::from_x_y_ranges(across.clone(), middle - half..=middle + half);
            match style.backing {
                Some(Backing::Code) => painter.rect_filled(band(size * 0.7), 4, palette.raised),
                Some(Backing::Mark) => painter.rect_filled(band(size * 0.66), 2, palette.accent.gamma_multiply(0.25)),
                Some(Backing::Chip) => {
                    painter.rect_filled(band(8.5).shrink2(vec2(0.5, 0.0)), 9, color.gamma_multiply(0.14))
                }
                None => painter.add(egui::Shape::Noop),
            };
            let follow = |link| follow(ui, link, text, id.with((index, row)), band(line / 2.0));
            if style.link.as_ref().map(follow).is_some_and(|link| link.hovered() || link.has_focus())
                || style.underlined
            {
                painter.hline(across.clone(), baseline + 2.0, (1.0, color));
            }
            if style.struck {
                painter.hline(across, middle + 0.08 * size, (1.0, color));
            }
        }
    }
    painter.galley(origin, galley, palette.text);
    whole.height()
}

/// Makes `rect` a link.
pub fn follow(ui: &Ui, address: &Arc<str>, label: &str, id: Id, rect: Rect) -> Response {
    let response = ui.interact(rect, id, Sense::click()).on_hover_cursor(CursorIcon::PointingHand);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Link, true, label));
    print::inset(ui, rect, Inset::Link(address.clone()));
    if response.clicked() {
        ui.ctx().open_url(OpenUrl::new_tab(address));
    }
    response
}

/// The left, right and baseline of these letters, in each row that has some, or with `needs_ink` more than spaces.
fn stretches(galley: &Galley, letters: Range<usize>, needs_ink: bool) -> impl Iterator<Item = (f32, f32, f32)> {
    let mut next = 0;
    galley.rows.iter().filter_map(move |row| {
        let first = next;
        next += row.glyphs.len() + usize::from(row.ends_with_newline);
        let within = |index: usize| index.saturating_sub(first).min(row.glyphs.len());
        let glyphs = &row.glyphs[within(letters.start)..within(letters.end)];
        let (left, right) = (glyphs.first()?, glyphs.last()?);
        let inked = glyphs.iter().find(|glyph| !needs_ink || !glyph.chr.is_whitespace())?;
        Some((row.pos.x + left.pos.x, row.pos.x + right.max_x(), row.pos.y + inked.pos.y))
    })
}
