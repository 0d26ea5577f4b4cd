//! bevy_egui reads the window's input and runs the passes. Our renderer paints what they draw, as it paints cards.

use bevy::prelude::*;
use bevy_egui::{EguiInput, EguiOutput, EguiPlugin, EguiPostUpdateSet, EguiPreUpdateSet, EguiRenderOutput};
use canvas_render::{Painting, Scene};
use canvas_space::Viewport;

/// Cards have the contexts below this one.
const CONTEXT: u8 = u8::MAX;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(EguiPlugin { bindless_mode_array_size: None })
        .add_systems(
            PreUpdate,
            drop_repeated_modifiers.after(EguiPreUpdateSet::ProcessInput).before(EguiPreUpdateSet::BeginPass),
        )
        .add_systems(
            PostUpdate,
            take_painting.after(EguiPostUpdateSet::ProcessOutput).before(EguiPostUpdateSet::PostProcessOutput),
        );
}

/// bevy_egui reports the modifiers on every frame, and egui answers any event with another frame: the window would never sleep.
fn drop_repeated_modifiers(mut input: Single<&mut EguiInput>, mut known: Local<egui::Modifiers>) {
    input.events.retain(|event| match event {
        egui::Event::ModifiersChanged(now) => std::mem::replace(&mut *known, *now) != *now,
        _ => true,
    });
}

fn take_painting(
    context: Single<(&mut EguiRenderOutput, &EguiOutput)>,
    viewport: Res<Viewport>,
    mut scene: ResMut<Scene>,
) {
    let (mut drawn, output) = context.into_inner();
    let points = viewport.size.as_vec2() / output.pixels_per_point;
    scene.panels = Some(Painting {
        region: egui::Rect::from_min_size(egui::Pos2::ZERO, points.to_array().into()),
        primitives: std::mem::take(&mut drawn.paint_jobs),
        context: CONTEXT,
        atlas_changes: Painting::take_atlas_changes(&mut drawn.textures_delta),
        pictures: Vec::new(),
    });
}
