//! The pointer. Its events are replayed in order, so a whole gesture within one slow frame still counts.

use egui::{Event, MouseWheelUnit, PointerButton, Pos2, Ui, Vec2};

use super::{Command, grid::PITCH, viewer::Viewer};
use crate::{cards::Stage, kinds::graph::View};

const DRAG_THRESHOLD: f32 = 4.0;
const DOUBLE_CLICK_SECONDS: f64 = 0.45;
const ZOOM_PER_NOTCH: f32 = 1.25;
/// Of the field, this many points stay in sight.
const KEPT_IN_SIGHT: f32 = 60.0;

impl Viewer {
    pub(super) fn take_pointer(&mut self, ui: &Ui, stage: &mut Stage) {
        for event in ui.input(|input| input.events.clone()) {
            let is_free = |at: &Pos2| self.room().contains(*at) && self.menu.is_none();
            match (event, self.pointer.filter(is_free)) {
                (Event::PointerMoved(to), _) => self.drag(to),
                (Event::PointerGone, _) if self.press.is_none() => self.pointer = None,
                (Event::PointerButton { pos, pressed: true, .. }, _) => {
                    self.press = is_free(&pos).then_some((pos, false))
                }
                (Event::PointerButton { pos, button, .. }, _) => {
                    self.drag(pos);
                    let is_click =
                        self.press.take().is_some_and(|(_, drags)| !drags) && button == PointerButton::Primary;
                    is_click.then(|| self.click(ui, pos, stage));
                }
                // A wheel zooms and two fingers pan, as on the canvas.
                (Event::MouseWheel { unit, delta, modifiers, .. }, Some(at)) => match unit {
                    MouseWheelUnit::Point if modifiers.command => self.zoom(ui, (delta.y / 200.0).exp(), at, stage),
                    MouseWheelUnit::Point => self.pan(delta),
                    _ => self.zoom(ui, ZOOM_PER_NOTCH.powf(delta.y), at, stage),
                },
                (Event::Zoom(factor), Some(at)) => self.zoom(ui, factor, at, stage),
                _ => {}
            }
        }
    }

    fn drag(&mut self, to: Pos2) {
        let from = self.pointer.replace(to).unwrap_or(to);
        if let Some((start, drags)) = self.press.filter(|(start, drags)| *drags || start.distance(to) > DRAG_THRESHOLD)
        {
            self.press = Some((start, true));
            self.pan(to - if drags { from } else { start });
        }
    }

    fn click(&mut self, ui: &Ui, at: Pos2, stage: &mut Stage) {
        let is_first_half =
            |(time, place): (f64, Pos2)| self.now - time < DOUBLE_CLICK_SECONDS && place.distance(at) < DRAG_THRESHOLD;
        let is_double = self.last_click.is_some_and(is_first_half);
        (self.chosen, self.last_click) = (self.tile_at(at), (!is_double).then_some((self.now, at)));
        is_double.then(|| self.run(ui, Command::Replay, stage));
    }

    fn pan(&mut self, by: Vec2) {
        let (room, whole) = (self.room(), self.fitting(self.room()));
        let shown = self.view.rect(egui::Rect { min: whole.in_graph(room.min), max: whole.in_graph(room.max) });
        let kept = room.shrink(KEPT_IN_SIGHT);
        let by = by.max((kept.min - shown.max).min(Vec2::ZERO)).min((kept.max - shown.min).max(Vec2::ZERO));
        self.steer(View { offset: self.view.offset + by, ..self.view });
    }

    /// Past this zoom, a tile becomes its replay.
    pub(super) fn closest(&self) -> f32 {
        (self.room().size().min_elem() * 0.8 / PITCH).min(3.9).max(self.fitting(self.room()).zoom)
    }

    pub(super) fn zoom(&mut self, ui: &Ui, factor: f32, about: Pos2, stage: &mut Stage) {
        let (zoom, farthest) = (self.view.zoom, self.fitting(self.room()).zoom);
        if factor < 1.0 && zoom * factor <= farthest {
            if self.is_steered {
                self.fit();
            }
        } else if factor > 1.0 && zoom >= self.closest() * 0.999 && self.overlay.is_none() {
            self.chosen = self.tile_at(about);
            self.run(ui, Command::Replay, stage);
        } else {
            self.steer(self.view.zoomed(factor.min(self.closest() / zoom), about));
        }
    }
}
