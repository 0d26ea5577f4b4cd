//! A board as one picture.

use canvas_model::{Form, Theme};
use canvas_widgets::{fonts, theme::Palette};
use egui::{FontId, Pos2, Rect, Vec2, epaint::RectShape, pos2};

use crate::{
    arrangement::{Printed, Subject},
    press::Press,
    vector::{
        definitions,
        markup::{Number, escaped, moved},
        rectangle,
    },
};

const MARGIN: f32 = 16.0;

pub fn document(subject: &Subject, theme: Theme) -> String {
    let mut press = Press::new(theme);
    let (cards, size) = subject.arrange(&mut press, subject.placed.board.columns);
    let (palette, mut corner, mut whole, mut body) = (press.palette(), Pos2::ZERO, size, String::new());
    if subject.placed.form == Form::Board || cards.len() > 1 {
        let (heading, height) = heading(subject, &mut press, size.x);
        corner = pos2(MARGIN, MARGIN + height);
        whole = corner.to_vec2() + size + Vec2::splat(MARGIN);
        body = rectangle(&RectShape::filled(Rect::from_min_size(Pos2::ZERO, whole), 0, palette.panel));
        body += &moved(pos2(MARGIN, MARGIN), &heading);
    }
    body += &moved(corner, &cards.iter().map(|card| group(card, palette)).collect::<String>());
    let pictures = definitions(cards.iter().flat_map(|card| card.drawing.pictures(egui::Rangef::EVERYTHING)));
    let (title, style) = (escaped(subject.placed.title()), press.letters.embedded());
    root(whole, &format!("<title>{title}</title><style>{TEXT_RULE}{style}</style>{pictures}{body}")) + "\n"
}

/// Letters keep the widths that they were laid out with, and spaces are kept.
pub const TEXT_RULE: &str = "text{white-space:pre;text-rendering:geometricPrecision;font-family:sans-serif}";

pub fn root(size: Vec2, content: &str) -> String {
    root_in("", size, content)
}

/// One unit of the content is one `unit` on paper.
pub fn root_in(unit: &str, size: Vec2, content: &str) -> String {
    let (width, height) = (Number(size.x), Number(size.y));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}{unit}" height="{height}{unit}" viewBox="0 0 {width} {height}" xml:space="preserve">{content}</svg>"#
    )
}

/// The title over the agent and the dates, and the height of that with the space below it.
pub fn heading(subject: &Subject, press: &mut Press, width: f32) -> (String, f32) {
    let palette = press.palette();
    let title = press.label(subject.placed.title(), fonts::strong(20.0), palette.text, width, 3);
    let byline = press.label(&subject.byline(), FontId::proportional(12.0), palette.muted, width, 3);
    let top = title.size.y + 4.0;
    (title.whole() + &moved(pos2(0.0, top), &byline.whole()), (top + byline.size.y + 14.0).round())
}

/// A card in its place.
pub fn group(card: &Printed, palette: &Palette) -> String {
    let Pos2 { x, y } = card.rect.min;
    let (place, label) = (format!("translate({} {})", Number(x), Number(y)), escaped(&card.title));
    let (frame, content) = (card.frame(card.rect.height(), palette), card.drawing.whole());
    format!(r#"<g role="group" aria-label="{label}" transform="{place}">{frame}{content}</g>"#)
}
