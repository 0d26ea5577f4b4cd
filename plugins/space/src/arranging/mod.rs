//! Taking hold of boards, worlds, cards and arrows. What is held moves ahead of the engine, which hears of it on release.

mod arrows;
mod carrying;
mod grips;
mod hands;
mod marks;
mod moving;

use bevy::{math::DVec3, prelude::*};
use canvas_model::Arrow;
use canvas_render::SceneSystems;

pub use arrows::ArrowOf;
pub use carrying::{card_of_layer, on_its_own, standing_at};
pub(crate) use hands::{Hands, Keys};

/// What the next drag does, in place of moving the camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Select,
    Arrow,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Handed {
    Layer(Entity),
    /// A new card, with the world that it follows and its size in points.
    Card(Box<canvas_model::Component>, Option<canvas_model::WorldId>, Vec2),
}

enum Hold {
    Bodies(moving::Moving),
    /// Opposite corners of a box, in pixels, and what stays selected whatever it holds.
    Box([Vec2; 2], Vec<Entity>),
    Card(carrying::Carrying),
    /// With the index of the end that is held.
    Arrow(String, Arrow, usize),
}

#[derive(Resource, Default)]
pub struct Arranging {
    pub tool: Option<Tool>,
    /// Set to what is being dragged out of a panel.
    pub handed: Option<Handed>,
    /// For the pointer, over a handle or with a tool.
    pub cursor: Option<egui::CursorIcon>,
    hold: Option<Hold>,
    is_cancelled: bool,
    /// The id of an arrow that is selected once the engine has it.
    drawn_arrow: Option<String>,
    guides: Vec<[DVec3; 2]>,
    /// The selection's handles as they were last drawn, in pixels.
    grips: Vec<(Vec2, grips::Grip)>,
}

impl Arranging {
    pub fn is_busy(&self) -> bool {
        self.hold.is_some() || self.tool.is_some()
    }

    /// Puts back what is held, and the tool.
    pub fn cancel(&mut self) {
        (self.is_cancelled, self.tool) = (self.hold.is_some(), None);
    }
}

/// For a board or a mark that a person makes.
pub fn new_id(kind: &str) -> String {
    format!("{kind}-{:010x}", fastrand::u64(..1 << 40))
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Arranging>()
        .add_systems(Update, arrows::sync)
        .add_systems(PostUpdate, (marks::draw_groups, arrows::draw).chain().in_set(SceneSystems::Boards));
    if !app.world().resource::<crate::Viewport>().headless {
        app.add_systems(PostUpdate, (grips::draw, marks::draw_held).chain().in_set(SceneSystems::Labels));
    }
}
