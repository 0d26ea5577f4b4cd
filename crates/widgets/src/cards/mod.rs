//! A card is a component that has been read: its JSON is parsed once, off the drawing thread, into a [`Content`].

mod export;
pub(crate) mod fields;
pub mod print;
pub(crate) mod prompts;
mod reader;
mod ruler;
mod stage;
mod tabulation;
mod undrawable;
mod unfilled;

use std::collections::BTreeSet;

use canvas_model::{Component, Level, Prompt};
use egui::{FontId, Rect, ScrollArea, Sense, StrokeKind, Ui, UiBuilder, Vec2, vec2};

pub use self::{export::*, prompts::take_prompts, reader::Reader, ruler::Ruler, stage::*};
use crate::{inspector::Inspection, kinds, text, theme::Palette};
pub use tabulation::{Tabulation, csv_table};

const PADDING: Vec2 = vec2(12.0, 8.0);
const TITLE_HEIGHT: f32 = 20.0;
/// Of its row, a title is sure of this much. A legend or controls may take the rest.
const TITLE_SHARE: f32 = 0.6;

/// What one kind of component holds. Drawing it must cost what is in sight, however much it holds.
pub trait Content: Send + Sync {
    /// The width that it would like, out of 12 columns of 80 points.
    fn columns(&self) -> u32;

    /// With a height, it fills whatever room it is given, and scrolls by itself if it must.
    /// Without one it flows down the page: the card measures it, and scrolls it.
    fn height(&self, _width: f32) -> Option<f32> {
        None
    }

    /// Its height in a file, if what it would scroll cannot simply go on below.
    fn printed_height(&self, width: f32) -> Option<f32> {
        self.height(width)
    }

    /// The height past which content that flows is scrolled.
    fn tallest(&self) -> f32 {
        440.0
    }

    /// It is an application: alone on a board that is faced, it [opens](Stage::is_open) to fill the window.
    fn opens(&self) -> bool {
        false
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage);

    /// All of the content as Markdown, for a reader with no display.
    fn markdown(&self) -> String;

    /// What it shows of its world's playhead, besides its layers up to there.
    fn marks(&self) -> Option<Mark> {
        None
    }

    /// What its host is to gather for it, and give it as [`FeedData::Inspected`].
    fn inspects(&self) -> Option<Inspection> {
        None
    }

    /// The folder of the run that it shows.
    fn run(&self) -> Option<&str> {
        None
    }

    /// A chart's own data.
    fn tabulation(&self) -> Option<Tabulation> {
        None
    }

    /// What stands for it from afar.
    fn headline(&self, _feeds: &[Feed]) -> Option<Headline> {
        None
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Headline {
    /// If empty, the card's title.
    pub name: String,
    pub figure: String,
    pub level: Option<Level>,
}

pub struct Card {
    pub title: String,
    content: Box<dyn Content>,
    /// For its agent: what could not be drawn, each with a valid example.
    pub problems: Vec<String>,
    /// The files and addresses of the images that it names.
    pub sources: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// A line across a chart of all its layers' rows.
    Cursor,
    /// The row of a list that stands for this second.
    Row,
}

impl Card {
    /// An unknown type, or data that cannot be drawn, gives a card that shows the data and the reason.
    pub fn read(component: &Component) -> Self {
        Reader::card(component)
    }

    pub fn of_prompt(prompt: &Prompt) -> Self {
        let content = Box::new(kinds::prompt::Question::new(prompt));
        Self { title: String::new(), content, problems: Vec::new(), sources: BTreeSet::new() }
    }

    pub fn columns(&self) -> u32 {
        self.content.columns()
    }

    pub fn opens(&self) -> bool {
        self.content.opens()
    }

    pub fn marks(&self) -> Option<Mark> {
        self.content.marks()
    }

    pub fn inspects(&self) -> Option<Inspection> {
        self.content.inspects()
    }

    pub fn run(&self) -> Option<&str> {
        self.content.run()
    }

    pub fn tabulation(&self) -> Option<Tabulation> {
        self.content.tabulation()
    }

    pub fn headline(&self, feeds: &[Feed]) -> Option<Headline> {
        let headline = self.content.headline(feeds)?;
        Some(if headline.name.is_empty() { Headline { name: self.title.clone(), ..headline } } else { headline })
    }

    /// The content, without the title.
    pub fn markdown(&self) -> String {
        self.content.markdown()
    }

    /// Fills `ui` with the title and the content.
    pub fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        self.fill(ui, stage);
    }

    /// Returns where the content ended.
    fn fill(&self, ui: &mut Ui, stage: &mut Stage) -> f32 {
        stage.begin(ui);
        if stage.is_open {
            return Self::within(ui, ui.max_rect(), stage, |ui, stage| self.content.show(ui, stage));
        }
        let whole = ui.max_rect().shrink2(PADDING);
        self.titled(ui, whole, stage, |ui, stage| {
            let problem = stage.feeds.iter().find_map(|feed| match &feed.data {
                FeedData::Problem(problem) => Some(problem),
                _ => None,
            });
            if let Some(problem) = problem {
                ui.colored_label(Palette::current(ui).warning, problem);
            } else if let [Feed { data: FeedData::Probabilities(odds), .. }] = stage.feeds {
                crate::beliefs::show_probabilities(ui, odds);
            } else if self.content.height(ui.available_width()).is_some() || print::is_on(ui) {
                self.content.show(ui, stage);
            } else {
                // The scroll bar lies in the padding, so it takes no width from the text.
                let (body, room) = (ui.max_rect(), PADDING.x - 3.0);
                let ui = &mut ui.new_child(UiBuilder::new().max_rect(body.with_max_x(body.right() + room)));
                stage.scroll(ui, ScrollArea::vertical(), |ui, _, stage| {
                    ui.set_max_width(body.width());
                    self.content.show(ui, stage);
                });
            }
        })
    }

    /// Draws it within another card, at the cursor, as wide as there is room and as tall as it likes.
    /// `index` tells it from the others in the same `ui`.
    pub fn show_nested(&self, ui: &mut Ui, index: usize, framed: bool, stage: &mut Stage) {
        let (palette, padding) = (Palette::current(ui), if framed { PADDING } else { Vec2::ZERO });
        let (corner, width) = (ui.cursor().min, (ui.available_width() - 2.0 * padding.x).max(8.0));
        let is_printed = print::is_on(ui);
        let height = if is_printed { self.content.printed_height(width) } else { self.content.height(width) };
        let height = height.map(|height| height + self.title_height());
        let inner = Rect::from_min_size(corner + padding, vec2(width, height.unwrap_or(self.title_height())));
        let scope = &mut ui.new_child(UiBuilder::new().id_salt(("nested", index)).max_rect(inner));
        let bottom = self.titled(scope, inner, stage, |ui, stage| self.content.show(ui, stage));
        let bottom = match height {
            Some(_) if is_printed => bottom.max(inner.bottom()),
            Some(_) => inner.bottom(),
            None => bottom,
        };
        let outer = inner.with_max_y(bottom).expand2(padding);
        print::inset(ui, outer, print::Inset::Whole);
        if framed {
            ui.painter().rect_stroke(outer, 6, (1.0, palette.border), StrokeKind::Inside);
        }
        ui.allocate_rect(outer, Sense::hover());
    }

    fn title_height(&self) -> f32 {
        if self.title.is_empty() { 0.0 } else { TITLE_HEIGHT }
    }

    /// Returns where the body ended.
    fn titled(&self, ui: &mut Ui, whole: Rect, stage: &mut Stage, body: impl FnOnce(&mut Ui, &mut Stage)) -> f32 {
        let (font, color) = (FontId::proportional(12.5), Palette::current(ui).muted);
        if let Some(extra) = print::long_title(ui, whole, &self.title, &font, color) {
            let below = whole.with_min_y(whole.top() + TITLE_HEIGHT).translate(vec2(0.0, extra));
            let outer = stage.header.take();
            let bottom = Self::within(ui, below, stage, body);
            stage.header = outer;
            // Content that fills its room does not say where it ends.
            return if self.content.height(whole.width()).is_some() { bottom.max(below.bottom()) } else { bottom };
        }
        let row = whole.with_max_y(whole.top() + TITLE_HEIGHT - 4.0);
        let words = text::line(ui.painter(), &self.title, font.clone(), color, whole.width() * TITLE_SHARE).size().x;
        let spare = (!self.title.is_empty()).then(|| row.with_min_x(row.left() + words + 12.0));
        let outer = std::mem::replace(&mut stage.header, spare);
        let below = whole.with_min_y((whole.top() + self.title_height()).min(whole.bottom()));
        let bottom = Self::within(ui, below, stage, body);
        if let Some(left) = std::mem::replace(&mut stage.header, outer) {
            text::paint_line(ui.painter(), row.with_max_x(left.right()), &self.title, font, color);
        }
        bottom
    }

    fn within(ui: &mut Ui, rect: Rect, stage: &mut Stage, body: impl FnOnce(&mut Ui, &mut Stage)) -> f32 {
        let layout = egui::Layout::top_down(egui::Align::Min);
        let inner = &mut ui.new_child(UiBuilder::new().id_salt("body").max_rect(rect).layout(layout));
        body(inner, stage);
        inner.min_rect().bottom()
    }
}
