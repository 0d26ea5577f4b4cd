//! Boards and their cards, standing in 3D, and the labels that face the screen.
//!
//! A card is laid out and painted into a texture only when its content, theme or zoom step changes.
//! Only the card under the pointer runs live.

mod boards;
pub mod feeds;
mod live;
mod painter;
mod tags;
mod zoom;

use bevy::prelude::*;
use canvas_render::SceneSystems;

pub struct CardsPlugin;

impl Plugin for CardsPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<painter::Painter>()
            .init_resource::<live::Live>()
            .register_required_components::<canvas_link::BoardState, boards::BoardFace>()
            .add_systems(Update, (boards::sync_cards, boards::seek))
            .add_systems(PostUpdate, (live::route_input, boards::draw).chain().in_set(SceneSystems::Boards))
            .add_systems(PostUpdate, tags::draw.in_set(SceneSystems::Labels));
    }
}
