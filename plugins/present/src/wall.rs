//! The size of the picture and of its text, and this viewer's part of it.

use bevy::{prelude::*, window::PrimaryWindow};
use canvas_space::{Pointer, Viewport};

use crate::{Plan, Role, Show, beams::Mouse};

/// A picture taller than this has its text and lines scaled up with it.
pub(crate) const LOGICAL_HEIGHT: f32 = 720.0;

/// Screens of one size in a grid.
#[derive(Clone, Copy, Debug)]
pub struct Wall {
    /// Columns and rows.
    pub grid: UVec2,
    /// This viewer's column and row.
    pub tile: UVec2,
    /// How many pixels would fit between one screen's picture and the next.
    pub bezel: u32,
}

impl Wall {
    /// The whole picture's size, and this viewer's pixels in it.
    fn cut(&self, screen: UVec2) -> (UVec2, URect) {
        let corner = self.tile * (screen + self.bezel);
        (self.grid * (screen + self.bezel) - self.bezel, URect::from_corners(corner, corner + screen))
    }
}

pub(crate) fn measure(
    window: Single<&Window, With<PrimaryWindow>>,
    (plan, show, mouse): (Res<Plan>, Res<Show>, Res<Mouse>),
    (mut viewport, mut pointer): (ResMut<Viewport>, ResMut<Pointer>),
) {
    // Letters are the show's keys, so they do not fly the camera.
    (viewport.keyboard_taken, viewport.narrows, viewport.foot_room) = (true, false, 0.0);
    viewport.pointer_taken = plan.role != Role::Leader || show.standing.is_unattended;
    // The other tiles would not know how far a card has been scrolled.
    (pointer.only_looks, pointer.passes_cards) = (true, plan.wall.is_some() || mouse.is_idle);
    if plan.role == Role::Notes {
        return;
    }
    let screen = window.physical_size().max(UVec2::ONE);
    let cut = plan.wall.map(|wall| wall.cut(screen));
    (viewport.size, viewport.tile) = (cut.map_or(screen, |(size, _)| size), cut.map(|(_, tile)| tile));
    viewport.free = Rect::from_corners(Vec2::ZERO, viewport.size.as_vec2());
    viewport.scale = (viewport.size.min_element() as f32 / LOGICAL_HEIGHT).max(1.0) * show.standing.text_scale;
}
