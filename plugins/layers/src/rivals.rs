//! The names of two agents that share a world, with what each is choosing.

use bevy::{math::DVec3, prelude::*};
use canvas_link::{Preferences, Worlds};
use canvas_model::Contrast;
use canvas_render::Scene;
use canvas_space::{Annotations, Label};
use canvas_widgets::labels::Tag;

use crate::Stage;

/// In logical pixels: from an agent up to its label's anchor, and the room that a label needs.
const LIFT: f32 = 10.0;
const ROOM: Vec2 = Vec2::new(260.0, 27.0);
/// From an agent down to the anchor of a label that hangs below it.
const DROP: f32 = 54.0;

pub(crate) fn name(
    worlds: Worlds,
    stages: Query<&Stage>,
    (scene, preferences): (Res<Scene>, Res<Preferences>),
    mut annotations: ResMut<Annotations>,
) {
    let lens = &scene.lens;
    for world in worlds.all().iter().filter(|world| stages.get(world.entity).is_ok_and(|stage| stage.close)) {
        let Some(contrast) = &world.state.contrast else { continue };
        let places = [0, 1].map(|side| Some(world.to_canvas(&contrast.agent(side)?).translation));
        let pixels = places.map(|place| lens.project(place?));
        let is_crowded = pixels[0].zip(pixels[1]).is_some_and(|(a, b)| (a - b).abs().cmplt(ROOM * lens.scale).all());
        let labels = (0..2).filter_map(|side| {
            let (place, name) = (places[side]?, &contrast.rivals[side].name);
            let hangs = is_crowded && side == usize::from(pixels[1]?.y >= pixels[0]?.y - 1.0);
            let lift = f64::from(if hangs { -DROP } else { LIFT } * lens.scale) / lens.pixels_per_metre(place);
            let is_parting = contrast.parting == Some(Contrast::step_at(world.now()));
            let choice = world.choice(side).filter(|_| is_parting);
            let text = choice.map_or_else(|| name.clone(), |choice| format!("{name}: {}", choice.replace('_', " ")));
            let tag = Tag::Note { text, color: preferences.palette().series[side] };
            Some(Label { anchor: place + lens.pose.rotation * DVec3::Y * lift, tag, owner: world.entity })
        });
        annotations.labels.splice(..0, labels.collect::<Vec<_>>());
    }
}
