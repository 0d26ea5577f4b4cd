//! A board's cards, drawn whole. They lie as they do in the window, but for those that grow and those below them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use canvas_feeds::pictures::Meaning;
use canvas_model::{Component, NARROW_COLUMNS, PlacedBoard, Shown, Sizes, World, WorldId};
use canvas_widgets::{
    cards::{Card, CardState, Feed, FeedData, Ruler, Stage},
    theme::{Palette, RADIUS},
};
use egui::{FontId, Pos2, Rangef, Rect, StrokeKind, Ui, Vec2, epaint::RectShape, vec2};
use jiff::{Timestamp, Zoned};

use crate::{
    Options,
    inspections::{Inspections, Spans},
    pictures::{Album, Picture},
    press::Press,
    vector::{Drawing, markup::short_name, rectangle},
    worlds::{Ending, last_picture},
};

/// Of each card, once those before it have used up the board's height.
const FEW_ROWS: usize = 50;
/// A card is stretched by up to this many points, to end level with a neighbour that has grown.
const MOST_STRETCH: f32 = 160.0;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Of one card.
    pub rows: usize,
    /// Of all cards together, in points.
    pub height: f32,
}

/// A board that has been read, with the layers that its cards follow.
pub struct Subject<'a> {
    pub placed: &'a PlacedBoard,
    pub now: Zoned,
    /// Its prompts, and then its cards. `entries` has one for each.
    components: Vec<Component>,
    entries: Vec<Entry>,
    limits: Limits,
}

struct Entry {
    card: Card,
    /// `None` if it follows no world.
    world: Option<Result<Arc<Ending>, &'static str>>,
    picture: Option<Result<(Arc<Picture>, Meaning), String>>,
    spans: Option<Arc<Spans>>,
}

pub struct Printed {
    pub title: String,
    /// From the top left of the first card.
    pub rect: Rect,
    pub drawing: Drawing,
    is_prompt: bool,
}

impl Printed {
    /// What stands behind it, or behind a piece of it that is this tall.
    pub fn frame(&self, height: f32, palette: &Palette) -> String {
        let rect = Rect::from_min_size(Pos2::ZERO, vec2(self.rect.width(), height));
        let edge = if self.is_prompt { palette.accent } else { palette.border };
        rectangle(&RectShape::new(rect, RADIUS, palette.card, (1.0, edge), StrokeKind::Inside))
    }
}

/// Each world that a card follows, or why it cannot be shown. A reader of the file is not told where recordings lie.
fn endings(shown: &[Shown], worlds: &[World]) -> BTreeMap<WorldId, Result<Arc<Ending>, &'static str>> {
    let mut paths = BTreeMap::<WorldId, BTreeSet<String>>::new();
    for Shown { component, world, .. } in shown.iter().filter(|shown| !shown.component.layers.is_empty()) {
        world.iter().for_each(|id| paths.entry(*id).or_default().extend(component.layers.iter().cloned()));
    }
    let read = |id, paths| {
        let world = worlds.iter().find(|world| world.id == id).ok_or("Its world is not on the canvas")?;
        Ending::read(world, paths).map_err(|_| "Its world's recording could not be read")
    };
    paths.into_iter().map(|(id, paths)| (id, read(id, paths))).collect()
}

impl<'a> Subject<'a> {
    pub fn read(placed: &'a PlacedBoard, options: &Options, limits: Limits) -> Self {
        let shown = placed.shown();
        let (endings, mut inspections) = (endings(&shown, &options.worlds), Inspections::new(options));
        let prompts = placed.prompts.iter().map(|prompt| {
            let component = Component { id: prompt.id.clone(), ..Default::default() };
            (component, Entry { card: Card::of_prompt(prompt), world: None, picture: None, spans: None })
        });
        let cards = shown.into_iter().map(|Shown { component, world, .. }| {
            let card = Card::read(&component);
            let spans = card.inspects().map(|inspection| inspections.read(inspection, world));
            let world = world.filter(|_| !component.layers.is_empty()).and_then(|id| endings.get(&id).cloned());
            let picture = world.iter().flatten().find_map(|ending| last_picture(&ending.feeding(&component, &card)));
            (component, Entry { card, world, picture, spans })
        });
        let (components, entries) = prompts.chain(cards).unzip();
        Self { placed, now: Zoned::now(), components, entries, limits }
    }

    /// Some card counts on its columns being as wide as they are.
    pub fn needs_its_width(&self) -> bool {
        let is_slim = |card: &Component| card.position.and_then(|place| place.width).is_some_and(|width| width < 3);
        self.components.iter().any(|card| card.span.is_some() || is_slim(card))
    }

    /// Who wrote it and when.
    pub fn byline(&self) -> String {
        let date = |time: &Zoned| time.strftime("%-d %b %Y, %H:%M %Z").to_string();
        let updated = Timestamp::from_millisecond(self.placed.updated).ok().filter(|_| self.placed.updated > 0);
        let updated = updated.map(|time| format!("Updated {}", date(&time.to_zoned(self.now.time_zone().clone()))));
        let dates = [updated, Some(format!("Exported {}", date(&self.now)))].into_iter().flatten();
        self.placed
            .agent
            .clone()
            .into_iter()
            .chain(dates.map(|date| date.replace(' ', "\u{a0}")))
            .collect::<Vec<_>>()
            .join("  ·  ")
    }

    /// The cards in reading order, and the size of all of them.
    pub fn arrange(&self, press: &mut Press, columns: u32) -> (Vec<Printed>, Vec2) {
        let sizes = &mut Measured { entries: &self.entries, ruler: press.ruler() };
        let mut components = self.components.clone();
        if columns <= NARROW_COLUMNS && columns < self.placed.board.columns {
            // They were counted in more columns than these, and would leave holes.
            components.iter_mut().for_each(|component| component.span = None);
        }
        let layout = self.placed.lay_out(&components, self.placed.prompts.len(), columns, sizes);
        let width = if layout.is_bare() { layout.size.x } else { layout.header.size.x };
        let top = layout.cards.iter().map(|slot| slot.min.y).fold(f32::INFINITY, f32::min);
        let (mut cards, mut used, name) = (Vec::new(), 0.0, short_name((&self.placed.board.id, columns)));
        for (index, slot) in layout.cards.iter().enumerate() {
            let corner = Pos2::new(slot.min.x - layout.header.min.x, slot.min.y - top);
            let rect = Rect::from_min_size(corner, slot.size.to_array().into());
            let rows = if used < self.limits.height { self.limits.rows } else { FEW_ROWS };
            let drawing =
                press.draw(&format!("{name}-{index}"), rect.size(), rows, |ui, album| self.print(index, ui, album));
            used += drawing.size.y;
            let title = self.entries[index].card.title.clone();
            cards.push(Printed { title, rect, drawing, is_prompt: index < self.placed.prompts.len() });
        }
        if cards.is_empty() {
            let drawing = press.label("No cards yet", FontId::proportional(13.0), press.palette().muted, width, 1);
            let (drawing, rect) = (drawing.inset(16.0), Rect::from_min_size(Pos2::ZERO, vec2(width, 48.0)));
            cards.push(Printed { title: String::new(), rect, drawing, is_prompt: false });
        }
        cards.sort_by(|a, b| a.rect.top().total_cmp(&b.rect.top()).then(a.rect.left().total_cmp(&b.rect.left())));
        make_room(&mut cards);
        let height = cards.iter().map(|card| card.rect.bottom()).fold(0.0, f32::max);
        (cards, vec2(width, height))
    }

    fn print(&self, index: usize, ui: &mut Ui, album: &mut Album) -> f32 {
        let Entry { card, world, picture, spans } = &self.entries[index];
        let problem = |words: &str| vec![Feed { path: "", unit: "", data: FeedData::Problem(words.into()) }];
        let feeding = world.iter().flatten().next().map(|ending| ending.feeding(&self.components[index], card));
        let feeds = match (world, picture, &feeding) {
            (Some(Err(reason)), ..) => problem(reason),
            (_, Some(Err(reason)), _) => problem(reason),
            (_, Some(Ok((picture, meaning))), Some(feeding)) => {
                feeding.feeds(Some(meaning.feed(album.add(picture.clone()).id)))
            }
            (.., feeding) => feeding.iter().flat_map(|feeding| feeding.feeds(None)).collect(),
        };
        let mut print = |feeds: &[Feed]| {
            let mut state = CardState::default();
            let mut stage = Stage::new(&mut state, album, feeds);
            stage.now = self.now.timestamp();
            card.print(ui, &mut stage)
        };
        match spans {
            Some(spans) => spans.with(|inspected| print(&[inspected.into()])),
            None => print(&feeds),
        }
    }
}

struct Measured<'a> {
    entries: &'a [Entry],
    ruler: &'a Ruler,
}

impl Sizes for Measured<'_> {
    fn columns(&self, card: usize) -> u32 {
        self.entries[card].card.columns()
    }

    fn height(&mut self, card: usize, width: f32) -> f32 {
        self.ruler.height(&self.entries[card].card, width)
    }
}

/// Makes each card as tall as its drawing, and moves down all that lay below it. `cards` are in order from the top.
fn make_room(cards: &mut [Printed]) {
    let before: Vec<Rangef> = cards.iter().map(|card| card.rect.y_range()).collect();
    for (index, own) in before.iter().enumerate() {
        let above = (0..index).filter(|other| before[*other].max <= own.min);
        let top = own.min + above.map(|other| cards[other].rect.bottom() - before[other].max).fold(0.0, f32::max);
        let Printed { rect, drawing, .. } = &mut cards[index];
        *rect = Rect::from_x_y_ranges(rect.x_range(), top..=top + drawing.size.y.round().max(own.span()));
    }
    let grown: Vec<_> = cards.iter().map(|card| card.rect.bottom()).collect();
    for (index, card) in cards.iter_mut().enumerate() {
        let level = (0..grown.len()).filter(|other| before[*other].max == before[index].max).map(|other| grown[other]);
        card.rect.max.y = level.filter(|bottom| *bottom <= grown[index] + MOST_STRETCH).fold(grown[index], f32::max);
    }
}
