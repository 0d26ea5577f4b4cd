//! Drawing for a file. In a context that prints, a card lays out all that it holds and shows no controls.

use std::sync::Arc;

use egui::{Color32, Context, FontId, Id, PaintCallback, Rect, Ui, UiBuilder, pos2, vec2};
use resvg::usvg;

use super::{Card, PADDING, Stage, TITLE_SHARE};
use crate::{
    kinds::rows,
    text::{self, counted},
    theme::Palette,
};

/// A card may be this many points tall for each row that it may have.
const ROOM_PER_ROW: f32 = 60.0;
const NOTE_HEIGHT: f32 = 24.0;
const LONGEST_TITLE: usize = 1000;

/// What a file needs to know that painted shapes do not say. It comes as a [`PaintCallback`] among them.
pub enum Inset {
    Link(Arc<str>),
    Diagram(Arc<usvg::Tree>),
    /// A page should not end within this.
    Whole,
    /// A table's head, to be repeated on each page that starts above `until`.
    Head {
        until: f32,
    },
}

/// From now on cards print in `context`, each list up to `most_rows`.
pub fn begin(context: &Context, most_rows: usize) {
    context.data_mut(|data| data.insert_temp(Id::new("print"), most_rows));
}

pub(crate) fn most_rows(ui: &Ui) -> Option<usize> {
    ui.data(|data| data.get_temp(Id::new("print")))
}

pub(crate) fn is_on(ui: &Ui) -> bool {
    most_rows(ui).is_some()
}

/// It does nothing on a screen.
pub(crate) fn inset(ui: &Ui, rect: Rect, inset: Inset) {
    if is_on(ui) {
        ui.painter().add(PaintCallback { rect, callback: Arc::new(inset) });
    }
}

/// A quiet line below `top`. Returns where it ends.
pub(crate) fn note(ui: &mut Ui, top: f32, words: &str) -> f32 {
    let rect = Rect::from_x_y_ranges(ui.max_rect().x_range(), top + 4.0..=top + NOTE_HEIGHT);
    text::paint_line(ui.painter(), rect, words, FontId::proportional(11.5), Palette::current(ui).muted);
    ui.expand_to_include_y(rect.bottom());
    rect.bottom()
}

/// Paints a title that would be cut on a screen, wrapped, and returns the height of its rows after the first.
pub(super) fn long_title(ui: &Ui, whole: Rect, title: &str, font: &FontId, color: Color32) -> Option<f32> {
    let title = title.chars().take(LONGEST_TITLE).map(|letter| if letter.is_control() { ' ' } else { letter });
    let galley = is_on(ui).then(|| ui.painter().layout(title.collect(), font.clone(), color, whole.width()))?;
    let extra = galley.size().y - galley.rows.first()?.height();
    (extra > 1.0 || galley.size().x > whole.width() * TITLE_SHARE).then(|| {
        ui.painter().galley(whole.min, galley, color);
        extra.round()
    })
}

impl Card {
    /// Draws it at the top of `ui`, at least as tall as that. Returns its height.
    pub fn print(&self, ui: &mut Ui, stage: &mut Stage) -> f32 {
        let (mut rect, tallest) = (ui.max_rect(), most_rows(ui).unwrap_or(0) as f32 * ROOM_PER_ROW);
        let body = self.content.printed_height((rect.width() - 2.0 * PADDING.x).max(8.0)).unwrap_or(0.0);
        rect.set_height(rect.height().max(body + self.title_height() + 2.0 * PADDING.y));
        let limit = Rect::from_min_size(rect.min, vec2(rect.width(), tallest.max(ui.max_rect().height())));
        let card = &mut ui.new_child(UiBuilder::new().max_rect(rect));
        card.set_clip_rect(limit);
        let bottom = (self.fill(card, stage) + PADDING.y).max(rect.bottom());
        if bottom <= limit.bottom() {
            return bottom - rect.top();
        }
        let foot = Rect::from_min_size(pos2(rect.left(), limit.bottom()), vec2(rect.width(), 2.0 * NOTE_HEIGHT));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(foot.shrink2(vec2(PADDING.x, 0.0))));
        ui.set_clip_rect(foot);
        let lines = counted(((bottom - limit.bottom()) / rows::LINE).ceil() as usize, "more line");
        note(ui, foot.top(), &format!("About {lines} left out")) + PADDING.y - rect.top()
    }
}
