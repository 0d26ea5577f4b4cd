//! The pointer. Its events are replayed in order, so a whole gesture within one slow frame still counts.

use std::collections::BTreeSet;

use canvas_graph::{Op, Position};
use egui::{Event, Modifiers, MouseWheelUnit, PointerButton, Pos2, Rect, Ui, Vec2, vec2};

use super::{Editor, End, Hit, Popup, Tab, commands};
use crate::kinds::graph::{
    entries::Entry,
    plan::{Role, Side},
    view::View,
};

const DRAG_THRESHOLD: f32 = 4.0;
const DOUBLE_CLICK_SECONDS: f64 = 0.45;
const ZOOM_PER_NOTCH: f32 = 1.18;
/// Nodes come to rest on a grid of this many points.
pub const SNAP: f32 = 8.0;
/// A drag this near the edge pans.
const EDGE: f32 = 10.0;

/// Places are in the graph's points, but for a press's.
#[derive(Default)]
pub enum Gesture {
    #[default]
    None,
    Pressed {
        at: Pos2,
        button: PointerButton,
        on: Hit,
        adds: bool,
    },
    Pan,
    /// Of all that is chosen, by this one of them.
    Move {
        from: Pos2,
        held: String,
    },
    Box {
        from: Pos2,
        kept: BTreeSet<String>,
    },
    /// `lifted` is the wire whose other end has been picked up.
    Wire {
        from: End,
        lifted: Hit,
    },
    Grant(String),
    /// Out of the catalogue, from this point of the card.
    Carry(Box<Entry>, Pos2),
}

pub fn snapped(point: Pos2) -> Position {
    let Pos2 { x, y } = (point / SNAP).round() * SNAP;
    Position { x: x.into(), y: y.into() }
}

impl Editor {
    pub(super) fn take_pointer(&mut self, ui: &Ui) {
        let is_choosing = egui::Popup::is_any_open(ui.ctx());
        for event in ui.input(|input| input.events.clone()) {
            let over = self.pointer.filter(|at| self.is_on_graph(*at) && !is_choosing);
            match (event, over) {
                (Event::PointerMoved(to), _) => self.drag(to),
                (Event::PointerGone, _) if matches!(self.gesture, Gesture::None) => self.pointer = None,
                (Event::PointerButton { pos, button, pressed: true, modifiers }, _) if !is_choosing => {
                    self.press(pos, button, modifiers)
                }
                (Event::PointerButton { pos, pressed: false, .. }, _) => {
                    self.drag(pos);
                    self.release(pos);
                }
                (Event::MouseWheel { unit, delta, modifiers, .. }, Some(at)) => {
                    self.turn_wheel(at, unit, delta, modifiers)
                }
                (Event::Zoom(factor), Some(at)) => self.steer(self.view.zoomed(factor, at)),
                _ => {}
            }
        }
        let follows = matches!(
            self.gesture,
            Gesture::Move { .. } | Gesture::Box { .. } | Gesture::Wire { .. } | Gesture::Grant(_)
        );
        if let Some(at) = self.pointer.filter(|at| follows && !self.room().shrink(EDGE).contains(*at)) {
            let past = self.room().shrink(EDGE).clamp(at) - at;
            let speed = past.normalized() * (240.0 + 8.0 * past.length()).min(1200.0);
            self.pan(speed * ui.input(|input| input.stable_dt).min(0.05));
            self.drag(at);
            ui.ctx().request_repaint();
        }
    }

    fn pan(&mut self, by: Vec2) {
        self.steer(View { offset: self.view.offset + by, ..self.view });
    }

    /// A wheel zooms and two fingers pan, as on the canvas.
    fn turn_wheel(&mut self, at: Pos2, unit: MouseWheelUnit, delta: Vec2, modifiers: Modifiers) {
        match unit {
            MouseWheelUnit::Point if modifiers.command => self.steer(self.view.zoomed((delta.y / 200.0).exp(), at)),
            MouseWheelUnit::Point => self.pan(delta),
            _ if modifiers.shift || delta.y == 0.0 => self.pan(vec2((delta.x + delta.y) * 60.0, 0.0)),
            _ => self.steer(self.view.zoomed(ZOOM_PER_NOTCH.powf(delta.y), at)),
        }
    }

    fn press(&mut self, at: Pos2, button: PointerButton, modifiers: Modifiers) {
        self.pointer = Some(at);
        if self.typing.as_ref().is_some_and(|typing| !typing.rect.contains(at)) {
            self.finish_typing();
        }
        let is_outside = !self.floating.last().is_some_and(|popup| popup.contains(at));
        let closes = self.popup.take_if(|_| is_outside).is_some();
        if self.is_on_graph(at) && !(closes && button == PointerButton::Primary) {
            let adds = modifiers.shift || modifiers.command;
            self.gesture = Gesture::Pressed { at, button, on: self.hit(at, None), adds };
        }
    }

    fn drag(&mut self, to: Pos2) {
        let mut from = self.pointer.replace(to).unwrap_or(to);
        self.stirred = self.now;
        if let Gesture::Pressed { at, button, on, adds } = &self.gesture
            && at.distance(to) > DRAG_THRESHOLD
        {
            from = *at;
            self.gesture =
                if *button == PointerButton::Primary { self.take_hold(from, on.clone(), *adds) } else { Gesture::Pan };
        }
        match &self.gesture {
            Gesture::Pan => self.pan(to - from),
            Gesture::Box { from, kept } => {
                let area = Rect::from_two_pos(*from, self.view.in_graph(to));
                let touched = self.document.plan.blocks.iter().filter(|block| block.rect.intersects(area));
                self.choose(Vec::from_iter(touched.map(|block| &block.id).chain(kept).cloned()));
            }
            _ => {}
        }
    }

    fn take_hold(&mut self, at: Pos2, on: Hit, adds: bool) -> Gesture {
        let (from, plan) = (self.view.in_graph(at), self.document.plan.clone());
        match on {
            _ if self.board().read_only => Gesture::Pan,
            Hit::Block(held) => {
                if !self.chosen.contains(&held) {
                    self.choose(Vec::from_iter(self.chosen.iter().filter(|_| adds).chain([&held]).cloned()));
                }
                Gesture::Move { from, held }
            }
            Hit::Port(end) => {
                let wired =
                    plan.lines.iter().rfind(|line| end.side == Side::In && !adds && Some(line.to) == end.pin(&plan));
                match wired.map(|line| Hit::of_line(&plan, line)) {
                    Some(Hit::Wire(ends)) => Gesture::Wire { from: ends[0].clone(), lifted: Hit::Wire(ends) },
                    _ => Gesture::Wire { from: end, lifted: Hit::Nothing },
                }
            }
            Hit::Handle(container) => Gesture::Grant(container),
            _ => Gesture::Box { from, kept: if adds { self.chosen.clone() } else { BTreeSet::new() } },
        }
    }

    /// How far what is chosen has been dragged.
    pub(super) fn shift(&self) -> Option<Vec2> {
        let Gesture::Move { from, held } = &self.gesture else { return None };
        let corner = self.document.plan.block(held)?.rect.min;
        let Position { x, y } = snapped(corner + (self.view.in_graph(self.pointer?) - *from));
        Some(Pos2::new(x as f32, y as f32) - corner)
    }

    pub(super) fn move_chosen(&mut self, by: Vec2) {
        let moved = self.chosen.iter().filter(|_| by != Vec2::ZERO).filter_map(|id| {
            let Pos2 { x, y } = self.document.plan.block(id)?.rect.min + by;
            Some(Op::Move { id: id.clone(), position: Position { x: x.into(), y: y.into() } })
        });
        self.edit(moved.collect());
    }

    fn release(&mut self, at: Pos2) {
        let shift = self.shift();
        match std::mem::take(&mut self.gesture) {
            Gesture::Pressed { button: PointerButton::Primary, on, adds, .. } => self.click(at, on, adds),
            Gesture::Pressed { button: PointerButton::Secondary, on, .. } => {
                if !on.block().is_some_and(|id| self.chosen.contains(id)) {
                    self.choose_hit(on.clone());
                }
                self.popup = Some(Popup::Menu { at, commands: commands::menu_of(&on) });
            }
            Gesture::Move { .. } => self.move_chosen(shift.unwrap_or_default()),
            Gesture::Wire { from, lifted } => self.drop_wire(from, lifted, at),
            Gesture::Grant(container) => {
                let node = self.hit(at, None).block().cloned().filter(|id| self.document.level().node(id).is_some());
                self.edit(node.map(|node| Op::Grant { node, container }).into_iter().collect());
            }
            Gesture::Carry(entry, _) if self.is_on_graph(at) => {
                self.add(&entry, Some(self.view.in_graph(at) - vec2(24.0, 16.0)), None)
            }
            Gesture::Carry(entry, from) if from.distance(at) <= DRAG_THRESHOLD => self.add(&entry, None, None),
            _ => {}
        }
    }

    fn choose_hit(&mut self, hit: Hit) {
        self.choose(hit.block().cloned());
        self.chosen_line = if hit.block().is_none() { hit } else { Hit::Nothing };
    }

    fn click(&mut self, at: Pos2, on: Hit, adds: bool) {
        let is_first_half =
            |(time, place): (f64, Pos2)| self.now - time < DOUBLE_CLICK_SECONDS && place.distance(at) < DRAG_THRESHOLD;
        let is_double = self.last_click.is_some_and(is_first_half) && !adds;
        self.last_click = (!is_double).then_some((self.now, at));
        let block = on.block().and_then(|id| self.document.plan.block(id));
        match block.map(|block| (block.id.clone(), block.role == Role::Composite, block.rect)) {
            Some((id, true, _)) if is_double => self.go_to([self.document.path.clone(), vec![id]].concat()),
            Some((id, ..)) if adds => _ = self.chosen.remove(&id) || self.chosen.insert(id),
            Some((id, is_composite, rect)) => {
                self.choose([id]);
                // The second click on a composite must still find it.
                let is_in_the_way =
                    is_composite && self.view.rect(rect).right() > self.room().right() - super::panels::SIDE_WIDTH;
                if self.tab.is_none() && !is_in_the_way {
                    (self.tab, self.is_tab_passing, self.is_steered) = (Some(Tab::Settings), true, true);
                    let hidden =
                        self.view.rect(rect).right() + 16.0 - (self.room().right() - super::panels::SIDE_WIDTH);
                    (hidden > 0.0)
                        .then(|| self.fly_to(View { offset: self.view.offset - vec2(hidden, 0.0), ..self.view }));
                }
            }
            None if is_double && on == Hit::Nothing => self.open_finder(at, None),
            None if adds => {}
            None => {
                self.choose_hit(on);
                self.tab = self.tab.filter(|_| !self.is_tab_passing);
            }
        }
    }
}
