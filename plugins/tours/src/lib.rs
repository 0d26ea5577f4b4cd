//! Plays tours, in a window or in a film: it flies the camera, sets playheads and layers, and shows captions.

mod conducting;
mod player;
mod stops;

use bevy::prelude::*;
use canvas_render::SceneSystems;

pub use player::{Pacing, Player, Run};
pub use stops::{flight_to, is_whole, length, stop_here};

/// In `PostUpdate`, before the camera moves. What is asked of the [`Player`] before it takes effect in the same frame.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Conducting;

pub struct ToursPlugin;

impl Plugin for ToursPlugin {
    fn build(&self, app: &mut App) {
        let systems = (conducting::conduct, conducting::dress).chain();
        app.init_resource::<Player>().add_systems(PostUpdate, systems.in_set(Conducting).before(SceneSystems::Camera));
    }
}
