//! SVG's small parts. Whatever an agent wrote goes through [`escaped`], and all else is numbers.

use std::{
    fmt::{Display, Formatter, Result, Write},
    hash::{DefaultHasher, Hash, Hasher},
};

use egui::{Color32, Pos2, Rect, Stroke};

/// Text that stays text in HTML and XML, between tags or in a quoted attribute.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' => safe += "&amp;",
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '"' => safe += "&quot;",
            '\'' => safe += "&#39;",
            '\n' | '\t' | '\r' => safe.push(letter),
            // XML has no way to write these.
            '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => safe.push(' '),
            _ => safe.push(letter),
        }
    }
    safe
}

/// An id that stands for `value`.
pub fn short_name(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("ac{:012x}", hasher.finish() >> 16)
}

pub fn moved(to: Pos2, markup: &str) -> String {
    format!(r#"<g transform="translate({} {})">{markup}</g>"#, Number(to.x), Number(to.y))
}

/// To a hundredth.
#[derive(Clone, Copy)]
pub struct Number(pub f32);

impl Display for Number {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let hundredths = (f64::from(self.0) * 100.0).round() as i32;
        let (sign, size) = (if hundredths < 0 { "-" } else { "" }, hundredths.unsigned_abs());
        match (size / 100, size % 100) {
            (whole, 0) => write!(out, "{sign}{whole}"),
            (whole, rest) if rest % 10 == 0 => write!(out, "{sign}{whole}.{}", rest / 10),
            (whole, rest) => write!(out, "{sign}{whole}.{rest:02}"),
        }
    }
}

/// The attributes of a rectangle.
pub struct Place(pub Rect);

impl Display for Place {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let size = self.0.size().max(egui::Vec2::ZERO);
        let [x, y, width, height] = [self.0.left(), self.0.top(), size.x, size.y].map(Number);
        write!(out, r#" x="{x}" y="{y}" width="{width}" height="{height}""#)
    }
}

/// A colour without its opacity.
pub struct Hex(pub Color32);

impl Display for Hex {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let [red, green, blue, _] = self.0.to_srgba_unmultiplied();
        write!(out, "#{red:02x}{green:02x}{blue:02x}")
    }
}

pub fn opacity(color: Color32) -> Number {
    Number(f32::from(color.a()) / 255.0)
}

/// The attributes of a fill and a stroke.
pub struct Paint(pub Color32, pub Stroke);

impl Paint {
    pub fn fill(color: Color32) -> Self {
        Self(color, Stroke::NONE)
    }

    pub fn is_visible(&self) -> bool {
        self.0.a() > 0 || !self.1.is_empty()
    }
}

impl Display for Paint {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let Self(fill, stroke) = *self;
        if !stroke.is_empty() {
            write!(out, r#" stroke-width="{}""#, Number(stroke.width))?;
        }
        for (name, color) in
            [("fill", fill)].into_iter().chain((!stroke.is_empty()).then_some(("stroke", stroke.color)))
        {
            match color.a() {
                0 => write!(out, r#" {name}="none""#),
                255 => write!(out, r#" {name}="{}""#, Hex(color)),
                _ => write!(out, r#" {name}="{}" {name}-opacity="{}""#, Hex(color), opacity(color)),
            }?;
        }
        Ok(())
    }
}

/// A path's data, and the rectangle that holds it.
pub struct Outline {
    pub data: String,
    pub bounds: Rect,
}

impl Default for Outline {
    fn default() -> Self {
        Self { data: String::new(), bounds: Rect::NOTHING }
    }
}

impl Outline {
    pub fn add(&mut self, command: char, points: &[Pos2]) {
        self.data.push(command);
        for (index, point) in points.iter().enumerate() {
            _ = write!(self.data, "{}{} {}", if index > 0 { " " } else { "" }, Number(point.x), Number(point.y));
            self.bounds.extend_with(*point);
        }
    }

    /// Points after a move are lines.
    pub fn of_lines(points: &[Pos2], is_closed: bool) -> Self {
        let mut outline = Self::default();
        outline.add('M', points);
        outline.data.extend(is_closed.then_some('Z'));
        outline
    }

    pub fn element(&self, attributes: impl Display) -> String {
        format!(r#"<path d="{}"{attributes}/>"#, self.data)
    }
}
