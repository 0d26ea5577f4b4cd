//! Labels and details: short text that wraps.

use std::sync::Arc;

use egui::{Align, Color32, FontId, Galley, Rect, Ui, pos2, text::LayoutJob};
use serde_json::Value;

use super::announce;
use crate::{
    cards::{Reader, fields},
    theme::Palette,
};

/// Laying out more bytes than this would hold up a frame.
const SHOWN: usize = 8000;
pub const NOTE_SIZE: f32 = 12.0;

/// The first of `names`, as text.
pub fn read_words(data: &Value, names: &[&str], reader: &mut Reader) -> String {
    let words = fields::text(fields::first(data, names)).trim().to_owned();
    if words.len() > SHOWN {
        reader
            .warn(format!("Only the first {SHOWN} bytes of `{}` are drawn. Long text suits a markdown card", names[0]));
    }
    words
}

pub fn shown(words: &str) -> &str {
    &words[..words.floor_char_boundary(SHOWN)]
}

pub fn line_height(size: f32) -> f32 {
    (size * 1.38).round()
}

/// A little more than the width of `words`. Cards are sized where there are no fonts.
pub fn guess_width(words: &str, size: f32) -> f32 {
    let ems = |letter: char| match letter {
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '!' | '·' => 0.29,
        'f' | 'r' | 't' | '(' | ')' | '/' => 0.4,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '—' | '\u{2e80}'.. => 1.0,
        _ if letter.is_uppercase() => 0.73,
        _ if letter.is_lowercase() => 0.6,
        _ => 0.66,
    };
    shown(words).chars().map(ems).sum::<f32>() * size
}

/// The height of `words` when wrapped, by [`guess_width`].
pub fn guess_height(words: &str, size: f32, width: f32) -> f32 {
    let rows = |paragraph: &str| {
        let (width, mut rows, mut used) = (width.max(size), 1.0, 0.0);
        for word in paragraph.split_inclusive(' ').map(|word| guess_width(word, size)) {
            if used > 0.0 && used + word > width {
                (rows, used) = (rows + 1.0, 0.0);
            }
            rows += ((used + word) / width).floor();
            used = (used + word) % width;
        }
        rows
    };
    shown(words).lines().map(rows).sum::<f32>() * line_height(size)
}

pub fn note_height(words: &str, width: f32) -> f32 {
    guess_height(words, NOTE_SIZE, width)
}

/// Wraps within `room`, and ends in an ellipsis if that is not enough.
pub fn wrap(ui: &Ui, words: &str, font: FontId, color: Color32, room: egui::Vec2, align: Align) -> Arc<Galley> {
    let (row, ending) = (line_height(font.size), if words.len() > SHOWN { "…" } else { "" });
    let mut job = LayoutJob::simple([shown(words), ending].concat(), font, color, room.x.max(1.0));
    job.sections.iter_mut().for_each(|section| section.format.line_height = Some(row));
    (job.wrap.max_rows, job.halign) = ((((room.y + 2.0) / row) as usize).max(1), align);
    job.wrap.break_anywhere = job.wrap.max_rows == 1;
    ui.painter().layout_job(job)
}

/// Paints from the top of `rect`, and returns the height taken.
pub fn paint_words(ui: &mut Ui, rect: Rect, words: &str, font: FontId, color: Color32, align: Align) -> f32 {
    if words.is_empty() {
        return 0.0;
    }
    let galley = wrap(ui, words, font, color, rect.size(), align);
    let height = galley.size().y;
    ui.painter().galley(pos2(rect.left() + rect.width() * align.to_factor(), rect.top()), galley, color);
    announce(ui, rect.with_max_y(rect.top() + height), words);
    height
}

pub fn paint_note(ui: &mut Ui, rect: Rect, words: &str, align: Align) -> f32 {
    paint_words(ui, rect, words, FontId::proportional(NOTE_SIZE), Palette::current(ui).muted, align)
}

/// Takes the rows of a label off the top of `rect`. It is brighter than the card's title, which it follows.
pub fn paint_label(ui: &mut Ui, rect: &mut Rect, label: &str) {
    let (room, color) = (rect.with_max_y(rect.top() + note_height(label, rect.width())), ui.visuals().text_color());
    rect.min.y += paint_words(ui, room, label, FontId::proportional(NOTE_SIZE), color, Align::Min);
}
