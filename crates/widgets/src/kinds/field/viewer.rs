//! What a person is doing with a field: the choice of tiles, the view of them, and what is open.

use std::sync::Arc;

use canvas_field::{Arrangement, Choice, Key, Tile};
use egui::{Pos2, Rect, StrokeKind, Ui, UiBuilder, Vec2, emath::easing};

use super::{
    Reading,
    grid::{self, Grid, PITCH},
    header,
    look::{self, Colouring},
    menu::Menu,
    overlay::Overlay,
    side, tiles, toolbar,
};
use crate::{
    cards::Stage,
    kinds::{
        graph::{
            View,
            parts::{self, Tip},
        },
        readout,
    },
    theme::Palette,
};

const FLIGHT_SECONDS: f64 = 0.35;
/// More tiles than this take their new places at once, since all must be visited while they glide.
const MOST_GLIDING: usize = 20_000;
/// In a narrower card the side panel gives way.
const ROOM_FOR_SIDE: f32 = 700.0;

#[derive(Default)]
pub struct Viewer {
    pub reading: Arc<Reading>,
    pub choice: Choice,
    pub arrangement: Arc<Arrangement>,
    /// What the arrangement was made for. Without it, it is made anew.
    pub arranged: Option<Choice>,
    /// Where the tiles stood, and until when.
    glide: Option<(Arc<Arrangement>, f64)>,
    pub colour_by: Option<Key>,
    pub view: View,
    /// From where, to where, and since when.
    flight: Option<(View, View, f64)>,
    /// The view is a person's, and no longer follows the field.
    pub is_steered: bool,
    /// As of the last pass: the part of the card that no panel takes.
    pub room: Option<Rect>,
    /// A tile's index.
    pub chosen: Option<usize>,
    pub overlay: Option<Overlay>,
    pub menu: Option<Menu>,
    pub pointer: Option<Pos2>,
    /// Where a button went down, and whether the pointer has since been dragged.
    pub press: Option<(Pos2, bool)>,
    pub last_click: Option<(f64, Pos2)>,
    pub was_typing: bool,
    pub now: f64,
}

impl Viewer {
    pub fn show(&mut self, ui: &mut Ui, reading: &Arc<Reading>, stage: &mut Stage) {
        self.now = ui.input(|input| input.time);
        self.arrange(reading);
        let (mut room, palette) = (ui.max_rect(), Palette::current(ui));
        let top = readout::cut(&mut room, header::height(&reading.field.head) + toolbar::HEIGHT);
        let side = room.with_min_x(room.right() - if room.width() < ROOM_FOR_SIDE { 0.0 } else { side::WIDTH });
        room.max.x = side.left();
        if self.room.replace(room) != Some(room) && !self.is_steered {
            (self.view, self.flight) = (self.fitting(room), None);
        }
        std::mem::take(&mut stage.state.told).into_iter().for_each(|command| self.run(ui, command, stage));
        self.take_pointer(ui, stage);
        self.take_keys(ui, stage);
        self.arrange(reading);
        self.fly(ui);

        let mut part = |name: &str, rect: Rect| {
            let mut part = ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect));
            part.set_clip_rect(rect);
            part
        };
        let (within, above, beside) = (&mut part("room", room), &mut part("top", top), &mut part("side", side));
        self.paint(within, stage);
        [top, side].into_iter().for_each(|panel| _ = ui.painter().rect_filled(panel, 0, palette.card));
        ui.painter().hline(top.x_range(), top.bottom() - 0.5, (1.0, palette.border));
        header::show(above, top.with_max_y(top.bottom() - toolbar::HEIGHT), &reading.field.head, true);
        toolbar::show(above, top.with_min_y(top.bottom() - toolbar::HEIGHT), self, stage);
        side.is_positive().then(|| side::show(beside, self, stage));
        self.show_menu(ui, stage);
        self.explain(ui);

        self.was_typing = ui.ctx().text_edit_focused();
        stage.state.takes_shortcuts = self.claimed_keys();
        stage.state.spot = self.chosen.and_then(|index| self.rect_of(index));
        if self.arranged.as_ref() != Some(&self.choice) {
            ui.ctx().request_repaint();
        }
    }

    pub fn arrange(&mut self, reading: &Arc<Reading>) {
        let is_same_choice = self.arranged.as_ref() == Some(&self.choice);
        if is_same_choice && Arc::ptr_eq(&self.reading, reading) {
            return;
        }
        let was_chosen = self.tile().map(|tile| tile.id.clone());
        let (is_first, earlier) = (self.room.is_none(), self.arrangement.clone());
        self.arrangement = Arrangement::new(&reading.field, &self.choice, is_same_choice.then_some(&*earlier)).into();
        (self.reading, self.arranged) = (reading.clone(), Some(self.choice.clone()));
        // The run may have been replaced.
        self.chosen = self.chosen.filter(|index| self.arrangement.position_of(*index).is_some());
        self.chosen = self.chosen.filter(|_| self.tile().map(|tile| &tile.id) == was_chosen.as_ref());
        let has_moved =
            |index: &usize| earlier.place_of(*index).is_some_and(|was| Some(was) != self.arrangement.place_of(*index));
        if !is_first && self.arrangement.order.len() <= MOST_GLIDING && self.arrangement.order.iter().any(has_moved) {
            self.glide = Some((earlier, self.now));
        }
        self.overlay.iter_mut().for_each(Overlay::outdate);
        if !is_same_choice && self.overlay.is_none() || !self.is_steered {
            self.fit();
        }
    }

    pub fn tile(&self) -> Option<&Tile> {
        self.reading.field.tiles.get(self.chosen?)
    }

    pub fn colouring(&self) -> Colouring {
        Colouring(match &self.colour_by {
            Some(Key::Metric(name)) => self.reading.field.metric(name),
            None if !self.reading.field.is_scored() => self.reading.lead,
            _ => None,
        })
    }

    pub fn room(&self) -> Rect {
        self.room.unwrap_or(Rect::ZERO)
    }

    pub fn fitting(&self, room: Rect) -> View {
        match self.overlay {
            Some(_) => View { offset: room.min.to_vec2(), zoom: 1.0 },
            None => View::fitting(grid::bounds(&self.arrangement), room.shrink(12.0), 2.2),
        }
    }

    pub fn fit(&mut self) {
        let goal = self.fitting(self.room());
        (self.flight, self.is_steered) = ((goal != self.view).then_some((self.view, goal, self.now)), false);
    }

    pub fn fly_to(&mut self, goal: View) {
        (self.flight, self.is_steered) = (Some((self.view, goal, self.now)), true);
    }

    /// Where the view will come to rest.
    pub fn goal(&self) -> View {
        self.flight.map_or(self.view, |(_, goal, _)| goal)
    }

    pub fn steer(&mut self, view: View) {
        (self.view, self.flight, self.is_steered) = (view, None, true);
    }

    fn share(&self, since: f64) -> f32 {
        easing::cubic_out(((self.now - since) / FLIGHT_SECONDS).clamp(0.0, 1.0) as f32)
    }

    fn fly(&mut self, ui: &Ui) {
        if let Some((from, goal, since)) = self.flight {
            self.view = if self.share(since) < 1.0 { from.towards(&goal, self.share(since)) } else { goal };
        }
        self.flight = self.flight.filter(|(.., since)| self.share(*since) < 1.0);
        self.glide = self.glide.take().filter(|(_, since)| self.share(*since) < 1.0);
        (self.flight.is_some() || self.glide.is_some()).then(|| ui.ctx().request_repaint());
    }

    /// The view that has a tile in sight, at a zoom within these bounds, and is otherwise as near as can be to this one.
    pub fn revealing(&self, index: usize, least: f32, most: f32) -> Option<View> {
        let (place, view) = (self.arrangement.place_of(index).filter(|_| self.overlay.is_none())?, self.goal());
        let zoom = view.zoom.max(least).min(most);
        let view = view.zoomed(zoom / view.zoom, grid::rect(&view, place).center());
        let (rect, room) = (grid::rect(&view, place), self.room());
        let is_far = zoom > self.goal().zoom || !room.expand(PITCH * zoom).contains_rect(rect);
        let inner =
            Rect::from_center_size(room.center(), (room.size() - rect.size() - Vec2::splat(8.0)).max(Vec2::ZERO));
        let target = if is_far { room.center() } else { inner.clamp(rect.center()) };
        Some(View { offset: view.offset + (target - rect.center()), ..view })
    }

    pub fn rect_of(&self, index: usize) -> Option<Rect> {
        match &self.overlay {
            Some(overlay) => {
                let spot = overlay.frame(self)?.point(self.reading.field.tiles[index].spot()?);
                Some(Rect::from_center_size(spot, Vec2::splat(16.0)))
            }
            None => Some(grid::rect(&self.view, self.arrangement.place_of(index)?)),
        }
    }

    pub fn tile_at(&self, point: Pos2) -> Option<usize> {
        match &self.overlay {
            _ if !self.room().contains(point) || self.menu.is_some() => None,
            Some(overlay) => overlay.nearest(self, point),
            None => self.arrangement.tile_at(grid::place_at(&self.view, point)),
        }
    }

    pub fn hovered(&self) -> Option<usize> {
        self.tile_at(self.pointer.filter(|_| self.glide.is_none() && self.press.is_none_or(|(_, drags)| !drags))?)
    }

    fn paint(&mut self, ui: &mut Ui, stage: &mut Stage) {
        let (palette, arrangement) = (Palette::current(ui), self.arrangement.clone());
        if self.overlay.is_some() {
            self.paint_overlay(ui, stage);
        } else {
            let glide = self.glide.as_ref().map(|(before, since)| (&**before, self.share(*since)));
            let (reading, colouring) = (&*self.reading, self.colouring());
            Grid { reading, arrangement: &arrangement, colouring, view: self.view, glide }.paint(ui, stage);
            for (index, color) in [(self.hovered(), palette.text), (self.chosen, palette.accent)] {
                let Some(rect) = index.and_then(|index| self.rect_of(index)).filter(|_| glide.is_none()) else {
                    continue;
                };
                let radius = (rect.width() / 14.0).min(8.0) + 1.0;
                ui.painter().rect_stroke(rect.expand(1.0), radius, (2.0, color), StrokeKind::Outside);
            }
        }
        match &arrangement.fault {
            _ if !arrangement.groups.is_empty() => {}
            Some(fault) => parts::centred(ui, self.room(), "No episode matches", fault),
            None if self.choice.is_filtering() => {
                parts::centred(ui, self.room(), "No episode matches", "Press A to show all.")
            }
            None => parts::centred(ui, self.room(), "No episodes yet", "Each appears here as it ends."),
        }
    }

    /// Says what the pointer is on, where that is too small to say so itself.
    fn explain(&self, ui: &Ui) {
        let Some((index, rect)) = self.hovered().and_then(|index| Some((index, self.rect_of(index)?))) else { return };
        let (field, tile) = (&self.reading.field, &self.reading.field.tiles[index]);
        if rect.width() < tiles::WORDED {
            let unbroken = |(name, value)| format!("{name} {value}").replace(' ', "\u{a0}");
            let facts = Vec::from_iter(look::facts(field, tile).take(4).map(unbroken));
            let (scene, cause) = (&field.scenes[tile.scene], field.cause(tile).map_or("", look::gist));
            let scene = if scene.name.is_empty() { "" } else { scene.title() };
            let lines = vec![scene.into(), facts.join(" · "), cause.into()];
            let title = &format!("Episode {}", tile.id);
            Tip { title, aside: tile.outcome.label().into(), lines, ..Tip::default() }.show(ui, rect.expand(4.0), None);
        }
    }
}
