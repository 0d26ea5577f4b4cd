//! bevy_egui reads the window's input and runs the passes. Our renderer paints what they draw, as it paints cards.

use bevy::{prelude::*, window::PrimaryWindow};
use bevy_egui::{EguiInput, EguiOutput, EguiPlugin, EguiPostUpdateSet, EguiPreUpdateSet, EguiRenderOutput};
use canvas_cards::CardDesk;
use canvas_render::{Painting, Scene};

/// Cards have the contexts below this one.
const CONTEXT: u8 = u8::MAX;

pub fn plugin(app: &mut App) {
    app.add_plugins(EguiPlugin { bindless_mode_array_size: None })
        .add_systems(
            PreUpdate,
            (tell_the_time, drop_repeated_modifiers, crate::card_keys::lend)
                .chain()
                .after(EguiPreUpdateSet::ProcessInput)
                .before(EguiPreUpdateSet::BeginPass),
        )
        .add_systems(
            PostUpdate,
            take_painting.after(EguiPostUpdateSet::ProcessOutput).before(EguiPostUpdateSet::PostProcessOutput),
        );
}

/// Bevy's clock stands at the end of the last frame. A press that wakes the window would seem to have lasted the whole
/// sleep, which is too long for a click.
fn tell_the_time(mut input: Single<&mut EguiInput>, time: Res<Time<Real>>) {
    input.time = Some(time.startup().elapsed().as_secs_f64());
}

/// bevy_egui reports the modifiers on every frame, and egui answers any event with another frame: the window would never sleep.
fn drop_repeated_modifiers(mut input: Single<&mut EguiInput>, mut known: Local<egui::Modifiers>) {
    input.events.retain(|event| match event {
        egui::Event::ModifiersChanged(now) => std::mem::replace(&mut *known, *now) != *now,
        _ => true,
    });
}

/// Does for cards what they cannot: the clipboard, the cursor's shape and the input method.
pub(crate) fn serve_cards(context: &egui::Context, desk: &mut CardDesk) {
    desk.copied.take().into_iter().for_each(|text| context.copy_text(text));
    if desk.hovering {
        context.set_cursor_icon(desk.cursor);
    }
    context.output_mut(|output| output.ime = output.ime.or(desk.ime));
}

fn take_painting(
    context: Single<(&mut EguiRenderOutput, &EguiOutput)>,
    window: Single<&Window, With<PrimaryWindow>>,
    inspector: Option<Res<crate::inspector::Panels>>,
    mut scene: ResMut<Scene>,
) {
    let (mut drawn, output) = context.into_inner();
    let points = window.physical_size().max(UVec2::ONE).as_vec2() / output.pixels_per_point;
    scene.panels = Some(Painting {
        region: egui::Rect::from_min_size(egui::Pos2::ZERO, points.to_array().into()),
        primitives: std::mem::take(&mut drawn.paint_jobs),
        context: CONTEXT,
        atlas_changes: Painting::take_atlas_changes(&mut drawn.textures_delta),
        pictures: inspector.map(|panels| panels.pictures.clone()).unwrap_or_default(),
    });
}
