//! Chooses what an unattended display shows, and marks the worlds whose workers are lost.
//!
//! The decisions need no Bevy: [`news`] finds what happens, [`editor`] chooses shots, and [`chase`] steers the camera.

mod cast;
pub mod chase;
mod directing;
pub mod editor;
mod losses;
pub mod news;
mod sight;
mod thrift;

use bevy::prelude::*;
use canvas_render::SceneSystems;

#[derive(Resource, Default)]
pub struct Director {
    /// The director has the camera and the caption.
    pub is_on: bool,
}

pub struct DirectorPlugin;

impl Plugin for DirectorPlugin {
    fn build(&self, app: &mut App) {
        let direct = (losses::find, directing::direct, directing::play).chain();
        app.init_resource::<Director>()
            .init_resource::<losses::Losses>()
            .init_resource::<directing::Booth>()
            .add_systems(Startup, thrift::begin)
            .add_systems(PostUpdate, direct.before(SceneSystems::Camera))
            .add_systems(PostUpdate, losses::mark.after(SceneSystems::Boards).before(SceneSystems::Labels));
    }
}
