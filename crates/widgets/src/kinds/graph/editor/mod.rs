//! What a person is doing to a graph: the view, the selection, the gesture under way and what is open.

mod adding;
pub mod commands;
mod document;
mod feedback;
mod gates;
mod gestures;
mod hit;
mod running;
mod wiring;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use canvas_graph::{Json, Op, board::GraphBoard};
use canvas_model::GraphOrder;
use egui::{Id, Pos2, Rect, Ui};

pub use self::{
    document::Document,
    gestures::Gesture,
    hit::{End, Hit},
};
use super::{Reading, panels, replay::Moment, view::View};
use crate::cards::{Intent, Stage};

const FLIGHT_SECONDS: f64 = 0.22;
const REMARK_SECONDS: f64 = 5.0;
/// Around what is fitted, in the card's points.
const FIT_MARGIN: f32 = 44.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Settings,
    State,
    Problems,
}

pub enum Popup {
    /// A search for something to add at this place, perhaps at the end of a loose wire.
    Finder {
        at: Pos2,
        query: String,
        cursor: usize,
        wire: Option<End>,
    },
    Menu {
        at: Pos2,
        commands: &'static [&'static [commands::Command]],
    },
}

/// What has been typed into a form's field. It becomes one edit when the field is left.
pub struct Typing {
    pub id: Id,
    pub rect: Rect,
    pub text: String,
    pub edit: Result<Vec<Op>, String>,
}

#[derive(Default)]
pub struct Editor {
    pub document: Document,
    pub view: View,
    /// From where, to where, and since when.
    flight: Option<(View, View, f64)>,
    /// The view is a person's, and no longer follows the room.
    is_steered: bool,
    /// The views of the levels around this one.
    outer_views: Vec<View>,
    /// The ids of nodes and containers.
    pub chosen: BTreeSet<String>,
    /// A wire or a grant.
    chosen_line: Hit,
    pub gesture: Gesture,
    pub popup: Option<Popup>,
    pub tab: Option<Tab>,
    /// A click on a node opened the tab, so one on nothing closes it.
    is_tab_passing: bool,
    /// Until a person says, it shows if there is room or nothing else to see.
    pub shows_catalogue: Option<bool>,
    pub hides_grants: bool,
    pub typing: Option<Typing>,
    /// The name's field is to have the keyboard.
    pub is_renaming: bool,
    was_typing: bool,
    copied: Option<Json>,
    /// With the time at which it was made.
    pub remark: Option<(String, f64)>,
    intents: Vec<Intent>,
    /// As of the last pass: the part of the card that no panel takes, and what floats over that.
    pub room: Option<Rect>,
    pub floating: Vec<Rect>,
    pointer: Option<Pos2>,
    /// When the pointer last moved, or the graph under it was changed.
    stirred: f64,
    last_click: Option<(f64, Pos2)>,
    now: f64,
}

impl Editor {
    pub fn show(&mut self, ui: &mut Ui, reading: &Arc<Reading>, moment: &Moment, stage: &mut Stage) {
        self.now = ui.input(|input| input.time);
        self.document.follow(reading, stage.awaits_engine || !stage.state.intents.is_empty());
        self.chosen.retain(|id| self.document.plan.find(id).is_some());
        let is_roomy = ui.max_rect().width() > 1500.0;
        self.shows_catalogue.get_or_insert(!reading.board.read_only && (is_roomy || reading.top.blocks.is_empty()));
        let room = panels::room(ui.max_rect(), self);
        if self.room.replace(room) != Some(room) && !self.is_steered {
            (self.view, self.flight) = (self.fitting(self.document.plan.bounds()), None);
        }
        self.take_pointer(ui);
        self.take_keys(ui);
        self.fly(ui);
        self.floating.clear();
        self.paint(ui, moment, stage);
        panels::show(ui, self, moment, stage);
        self.paint_carried(ui);
        self.remark.take_if(|(_, since)| self.now - *since > REMARK_SECONDS);
        if let Some((_, since)) = &self.remark {
            stage.draw_again_in(Duration::from_secs_f64((since + REMARK_SECONDS - self.now).max(0.0) + 0.05));
        }
        self.was_typing = ui.ctx().text_edit_focused();
        stage.state.takes_shortcuts = self.claimed_keys();
        self.send();
        if !self.intents.is_empty() || self.room != Some(panels::room(ui.max_rect(), self)) {
            ui.ctx().request_repaint();
        }
        stage.state.intents.append(&mut self.intents);
    }

    /// When its board is no longer faced. Nothing that was typed is lost.
    pub fn put_away(&mut self, stage: &mut Stage) {
        self.finish_typing();
        (self.gesture, self.popup, self.pointer) = (Gesture::None, None, None);
        stage.state.intents.append(&mut self.intents);
    }

    pub fn board(&self) -> &GraphBoard {
        &self.document.reading.board
    }

    fn room(&self) -> Rect {
        self.room.unwrap_or(Rect::ZERO)
    }

    /// Gives the ids of what was made, or `None` if it was refused. A pass's edits are one step of undo.
    pub fn edit(&mut self, ops: Vec<Op>) -> Option<Vec<String>> {
        (self.is_steered, self.stirred) = (true, self.now);
        self.document.apply(ops).map_err(|cause| self.say(&cause)).ok()
    }

    fn send(&mut self) {
        self.intents.extend(self.document.take_edits().map(|edits| Intent::Graph(GraphOrder::Edit(edits))));
    }

    /// After all that has been done so far.
    pub fn ask(&mut self, intent: Intent) {
        self.finish_typing();
        self.intents.push(intent);
    }

    pub fn finish_typing(&mut self) {
        match self.typing.take().map(|typing| typing.edit) {
            Some(Ok(ops)) => _ = self.edit(ops),
            Some(Err(cause)) => self.say(&cause),
            None => {}
        }
        self.send();
    }

    pub fn say(&mut self, words: &str) {
        self.remark = Some((sentence(words), self.now));
    }

    pub fn choose(&mut self, ids: impl IntoIterator<Item = String>) {
        (self.chosen, self.chosen_line) = (ids.into_iter().collect(), Hit::Nothing);
    }

    pub fn only_chosen(&self) -> Option<&str> {
        self.chosen.first().filter(|_| self.chosen.len() == 1).map(String::as_str)
    }

    pub fn open_tab(&mut self, tab: Option<Tab>) {
        (self.tab, self.is_tab_passing) = (tab, false);
    }

    /// Shows the inside of the composite at this path.
    pub fn go_to(&mut self, path: Vec<String>) {
        self.finish_typing();
        let before = self.document.path.clone();
        self.outer_views.resize(before.len(), self.view);
        self.outer_views.push(self.view);
        let known = self.outer_views.get(path.len()).copied().filter(|_| before.starts_with(&path));
        self.choose(known.and(before.get(path.len()).cloned()));
        self.document.go_to(path);
        (self.flight, self.is_steered) = (None, known.is_some());
        self.view = known.unwrap_or_else(|| self.fitting(self.document.plan.bounds()));
    }

    /// Goes to a node or a container at any depth.
    pub fn reveal(&mut self, path: &[String]) {
        let Some((id, level)) = path.split_last() else { return };
        if self.document.path != level {
            self.go_to(level.into());
        }
        self.choose([id.clone()]);
        self.document
            .plan
            .block(id)
            .map(|block| self.fitting(block.rect))
            .into_iter()
            .for_each(|view| self.fly_to(view));
    }

    fn fitting(&self, bounds: Rect) -> View {
        View::fitting(bounds, self.room().shrink(FIT_MARGIN), 1.0)
    }

    fn fly_to(&mut self, goal: View) {
        (self.flight, self.is_steered) = (Some((self.view, goal, self.now)), true);
    }

    fn steer(&mut self, view: View) {
        (self.view, self.flight, self.is_steered) = (view, None, true);
    }

    fn fly(&mut self, ui: &Ui) {
        let Some((from, goal, since)) = self.flight else { return };
        let share = ((self.now - since) / FLIGHT_SECONDS).min(1.0) as f32;
        self.view = from.towards(&goal, egui::emath::easing::cubic_out(share));
        self.flight = self.flight.filter(|_| share < 1.0);
        ui.ctx().request_repaint();
    }
}

/// With a capital, unless it starts with an id.
pub fn sentence(words: &str) -> String {
    let first = words.split(' ').next().unwrap_or_default();
    let is_word =
        ["the", "there", "these", "a", "an", "it", "its", "wires", "no", "this", "only", "setting"].contains(&first);
    if is_word { words[..1].to_uppercase() + &words[1..] } else { words.into() }
}
