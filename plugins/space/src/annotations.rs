use bevy::{math::DVec3, prelude::*};
use canvas_widgets::labels::Tag;

/// Words that face the screen at a place on the canvas.
pub struct Label {
    pub anchor: DVec3,
    pub tag: Tag,
    pub owner: Entity,
}

/// This frame's labels and legends. Earlier labels win where two would overlap.
#[derive(Resource, Default)]
pub struct Annotations {
    pub labels: Vec<Label>,
    pub legends: Vec<Tag>,
    /// At the foot of the picture, with its opacity. It stays until it is set again.
    pub caption: Option<(String, f32)>,
    /// Where labels ended up, in pixels.
    pub placed: Vec<(Rect, Entity)>,
}
