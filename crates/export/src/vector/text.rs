//! Laid-out text as `<text>`, with each letter where egui put it.

use std::fmt::Write;

use egui::{
    Color32, FontId, Pos2, Rect,
    epaint::{
        TextShape,
        text::{LayoutJob, LayoutSection},
    },
    pos2, vec2,
};
use skrifa::outline::OutlinePen;

use super::{
    Tracer,
    markup::{Number, Outline, Paint, escaped},
};
use crate::fonts::{FACES, is_right_to_left, is_shaped};

/// A letter is moved only when it would stand further than this from its place, in the layout's pixels.
const NEAR_ENOUGH: f32 = 1.2;
/// egui's italics lean this far for each point of height.
const SLANT: f32 = 0.25;

#[derive(Clone, Copy, PartialEq)]
struct Style {
    /// Without one, the reader's own fonts draw it.
    face: Option<usize>,
    size: f32,
    color: Color32,
    is_italic: bool,
}

pub struct Letter {
    letter: char,
    /// On the baseline.
    at: Pos2,
    /// As it was laid out. It is 0 for the rest of a ligature.
    room: f32,
    /// In its font, with no kerning.
    advance: f32,
    style: Style,
}

/// Follows a job's text along its glyphs, which skip line breaks, may end in an ellipsis, and name only the first
/// letter of a cluster.
struct Cursor<'a> {
    job: &'a LayoutJob,
    byte: usize,
    section: usize,
    /// What the last glyph named.
    last: char,
}

impl<'a> Cursor<'a> {
    /// The text that the next glyph stands for, unless it is not the job's.
    fn take(&mut self, named: char) -> Option<&'a str> {
        let (rest, last) = (&self.job.text[self.byte..], std::mem::replace(&mut self.last, named));
        let mut near = rest.char_indices().filter(|(_, next)| *next != '\n').take(4);
        let (start, length) = match rest.chars().next() {
            // Such a word's glyphs come in another order, so the first stands for all of it.
            _ if is_right_to_left(named) && is_right_to_left(last) => return Some(""),
            _ if is_right_to_left(named) => {
                let start = near.find(|(_, next)| is_right_to_left(*next))?.0;
                (start, rest[start..].find(|next| !is_right_to_left(next)).unwrap_or(rest.len() - start))
            }
            Some(mark) if named == last && mark != named && !mark.is_ascii() => (0, mark.len_utf8()),
            _ => (near.find(|(_, next)| *next == named)?.0, named.len_utf8()),
        };
        let sections = &self.job.sections;
        while self.section + 1 < sections.len() && self.byte + start >= sections[self.section].byte_range.end.0 {
            self.section += 1;
        }
        self.byte += start + length;
        Some(&rest[start..start + length])
    }
}

impl Tracer<'_> {
    pub(super) fn text(&mut self, text: &TextShape) {
        let mut cursor = Cursor { job: &text.galley.job, byte: 0, section: 0, last: ' ' };
        for row in &text.galley.rows {
            let origin = text.pos + row.pos.to_vec2();
            let goes_on = self.line.last().zip(row.glyphs.first()).is_some_and(|(last, first)| {
                let gap = origin + first.pos.to_vec2() - last.at - vec2(last.room, 0.0);
                text.angle == 0.0 && gap.x.abs() < 1.5 && gap.y.abs() < 0.5
            });
            if !goes_on {
                self.end_line();
            }
            cursor.last = ' ';
            for glyph in &row.glyphs {
                let words = cursor.take(glyph.chr);
                let Some(LayoutSection { format, .. }) = cursor.job.sections.get(cursor.section) else { continue };
                // A status emoji has its colour only in its vertices.
                let vertex = row.visuals.mesh.vertices.get(glyph.first_vertex as usize);
                let own = vertex.filter(|_| !glyph.uv_rect.is_nothing()).map_or(format.color, |vertex| vertex.color);
                let own = if own == Color32::PLACEHOLDER { text.fallback_color } else { own };
                let color = text.override_text_color.unwrap_or(own).gamma_multiply(text.opacity_factor);
                let at = origin + glyph.pos.to_vec2();
                for letter in words.unwrap_or(glyph.chr.encode_utf8(&mut [0; 4])).chars() {
                    self.letter(letter, at, glyph.advance_width, &format.font_id, color, format.italics);
                }
            }
            if text.angle != 0.0 {
                let (turn, [x, y]) = (egui::emath::Rot2::from_angle(text.angle), [text.pos.x, text.pos.y].map(Number));
                let transform = format!("rotate({} {x} {y})", Number(text.angle.to_degrees()));
                self.end_line_within(&transform, |point| text.pos + turn * (point - text.pos));
            }
        }
    }

    pub(super) fn letter(&mut self, letter: char, at: Pos2, room: f32, font: &FontId, color: Color32, is_italic: bool) {
        let is_unseen = matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
            || matches!(letter, '\u{fe00}'..='\u{fe0f}' | '\u{feff}');
        if is_unseen {
            return;
        }
        let letter = if letter.is_whitespace() || letter.is_control() { ' ' } else { letter };
        let found = self.letters.take(&font.family, letter).filter(|_| !is_shaped(letter));
        let size = font.size * found.map_or(1.0, |(face, _)| FACES.all[face].data.tweak.scale);
        if let Some(face) = found.map(|(face, _)| &FACES.all[face]).filter(|face| face.is_icons) {
            let mut pen = Pen { outline: Outline::default(), origin: at };
            face.outline(letter, size, &mut pen);
            return self.path(&pen.outline, &Paint::fill(color), "");
        }
        let style = Style { face: found.map(|(face, _)| face), size, color, is_italic };
        self.line.push(Letter { letter, at, room, advance: found.map_or(room, |(_, ems)| ems * size), style });
    }

    pub(super) fn end_line(&mut self) {
        self.end_line_within("", |point| point);
    }

    /// `place` does to a point what `transform` does.
    pub(super) fn end_line_within(&mut self, transform: &str, place: impl Fn(Pos2) -> Pos2) {
        let line = std::mem::take(&mut self.line);
        let Some(last) = line.iter().rposition(|one| one.letter != ' ') else { return };
        let ink = |Letter { at, room, style, .. }: &Letter| {
            Rect::from_x_y_ranges(at.x..=at.x + room, at.y - 0.85 * style.size..=at.y + 0.25 * style.size)
        };
        let ink = line[..=last].iter().map(ink).fold(Rect::NOTHING, Rect::union);
        let bounds = Rect::from_points(&[ink.min, ink.max, ink.left_bottom(), ink.right_top()].map(place));
        let runs = line[..=last].chunk_by(|a, b| a.style.is_italic == b.style.is_italic);
        let markup = runs.map(|run| element(run, NEAR_ENOUGH / self.pixels_per_point)).collect();
        let markup = if transform.is_empty() { markup } else { format!(r#"<g transform="{transform}">{markup}</g>"#) };
        if self.clip.y_range().contains(bounds.center().y) {
            self.add(markup, bounds).into_iter().for_each(|mark| mark.is_text = true);
        }
    }
}

fn element(letters: &[Letter], near_enough: f32) -> String {
    let Letter { at, style, .. } = letters[0];
    let lean = || format!(r#" transform="matrix(1 0 -{SLANT} 1 {} 0)""#, Number(SLANT * at.y));
    let start = format!("<text{}", if style.is_italic { lean() } else { String::new() });
    let spans: Vec<_> = letters
        .chunk_by(|a, b| a.style == b.style && (a.at.y - b.at.y).abs() < 0.5)
        .map(|run| span(run, near_enough))
        .collect();
    match &spans[..] {
        [only] => format!("{start}{only}</text>"),
        _ => spans.iter().fold(start + ">", |markup, span| markup + "<tspan" + span + "</tspan>") + "</text>",
    }
}

/// The attributes, the end of the tag, and the text.
fn span(letters: &[Letter], near_enough: f32) -> String {
    let Letter { at, style, .. } = letters[0];
    let mut markup = format!(r#" x="{}" y="{}" font-size="{}""#, Number(at.x), Number(at.y), Number(style.size));
    let words: String = letters.iter().map(|one| one.letter).collect();
    if let Some(face) = style.face {
        let mut pen = at.x;
        let shift = |one: &Letter| {
            // The rest of a ligature lies at its end, and draws back if it would reach past that.
            let error = if one.room > 0.0 { one.at.x - pen } else { (one.at.x - one.advance - pen).min(0.0) };
            let shift = if error.abs() > near_enough { (error * 10.0).round() / 10.0 } else { 0.0 };
            pen += shift + one.advance;
            shift
        };
        let shifts: Vec<_> = letters.iter().map(shift).collect();
        if let Some(last) = shifts.iter().rposition(|shift| *shift != 0.0) {
            let listed: Vec<_> = shifts[..=last].iter().map(|shift| Number(*shift).to_string()).collect();
            _ = write!(markup, r#" dx="{}""#, listed.join(" "));
        }
        _ = write!(markup, r#" class="{}""#, FACES.all[face].name);
    }
    // Unpainted text could not be selected.
    let paint = if style.color.a() == 0 { r#" fill-opacity="0""#.into() } else { Paint::fill(style.color).to_string() };
    format!("{markup}{paint}>{}", escaped(&words))
}

/// A font's Y is up.
struct Pen {
    outline: Outline,
    origin: Pos2,
}

impl Pen {
    fn add<const N: usize>(&mut self, command: char, points: [[f32; 2]; N]) {
        self.outline.add(command, &points.map(|[x, y]| pos2(self.origin.x + x, self.origin.y - y)));
    }
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.add('M', [[x, y]]);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.add('L', [[x, y]]);
    }

    fn quad_to(&mut self, x0: f32, y0: f32, x: f32, y: f32) {
        self.add('Q', [[x0, y0], [x, y]]);
    }

    fn curve_to(&mut self, x0: f32, y0: f32, x1: f32, y1: f32, x: f32, y: f32) {
        self.add('C', [[x0, y0], [x1, y1], [x, y]]);
    }

    fn close(&mut self) {
        self.add('Z', []);
    }
}
