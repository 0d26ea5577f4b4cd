//! Chooses what an unattended display shows.

use bevy::prelude::*;

#[derive(Resource, Default)]
pub struct Director {
    /// The director has the camera and the caption.
    pub is_on: bool,
}

pub struct DirectorPlugin;

impl Plugin for DirectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Director>();
    }
}
