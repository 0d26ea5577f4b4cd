//! Decides whether something on a board must be painted again, within the frame's budget.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Instant,
};

use bevy::{math::DAffine3, prelude::*};
use canvas_link::Pace;
use canvas_model::{Slot, Theme};
use canvas_render::{Face, Scene};
use canvas_widgets::fonts;

use crate::{
    live::Seat,
    painter::{Drawing, Job, Painter},
    zoom::Zoom,
};

/// A painted sheet, and what it was painted from.
#[derive(Default)]
pub(crate) struct Surface {
    pub face: Face,
    zoom: Option<Zoom>,
    content: u64,
    /// The frame on which it was painted.
    pub painted: u64,
}

impl Surface {
    pub fn outdate(&mut self) {
        self.content = 0;
    }
}

pub(crate) struct Easel<'a> {
    pub painter: &'a Painter,
    pub scene: &'a mut Scene,
    pub pace: &'a mut Pace,
    pub theme: Theme,
    pub deadline: Option<Instant>,
    /// The same view must give the same picture, whatever was seen before it.
    pub is_exact: bool,
}

/// Something to paint on a board.
pub(crate) struct Subject<'a> {
    id: Entity,
    /// From its own points to the canvas.
    to_canvas: DAffine3,
    size: Vec2,
    pub content: DefaultHasher,
    pub seat: Option<&'a mut Seat>,
}

pub(crate) fn slot_to_canvas(board: &DAffine3, slot: Slot) -> DAffine3 {
    *board * DAffine3::from_translation(slot.min.as_dvec2().extend(0.0))
}

impl Subject<'_> {
    pub fn new(id: Entity, board: &DAffine3, slot: Slot, content: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        Self { id, to_canvas: slot_to_canvas(board, slot), size: slot.size, content: hasher, seat: None }
    }
}

impl Easel<'_> {
    pub fn refresh(&mut self, surface: &mut Surface, subject: Subject, mut show: impl FnMut(&mut egui::Ui) -> Drawing) {
        let Subject { id, to_canvas, size, mut content, seat } = subject;
        (self.theme, fonts::generation(), size.to_array().map(f32::to_bits), seat.is_some()).hash(&mut content);
        let drawn = self.scene.lens.drawn();
        let bounds = Slot { min: Vec2::ZERO, size }.bounds();
        if self.scene.lens.tile.is_some()
            && drawn.cover(&(drawn.pixel_from_canvas() * to_canvas), &bounds, 2.0).is_none()
        {
            *surface = Surface::default();
            return;
        }
        let zoom = Zoom::choose(&self.scene.lens, &to_canvas, size, surface.zoom, self.is_exact);
        let has_input = seat.as_ref().is_some_and(|seat| !seat.events.is_empty());
        if (surface.content, surface.zoom) == (content.finish(), Some(zoom)) && !has_input {
            return;
        }
        if !has_input && self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            self.pace.moving = true;
            return;
        }
        let job =
            Job { id, theme: self.theme, size, pixels_per_point: zoom.pixels_per_point, slanted: zoom.slanted, seat };
        let (mut lacks_picture, mut has_stand_ins) = (false, false);
        let painted = self.painter.paint(self.scene, job, |ui| {
            let drawing = show(ui);
            (lacks_picture, has_stand_ins) = (drawing.lacks_picture, drawing.has_stand_ins);
            (zoom.region, drawing.pictures)
        });
        self.pace.moving |= painted.unfinished;
        surface.painted = self.pace.frames;
        surface.content = if painted.unfinished || lacks_picture { 0 } else { content.finish() };
        // The old picture is better than a hole where the new one will be.
        if !lacks_picture || has_stand_ins || surface.zoom.is_none() {
            (surface.face, surface.zoom) = (Face::Sheet(painted.sheet, painted.region), Some(zoom));
        }
    }
}
