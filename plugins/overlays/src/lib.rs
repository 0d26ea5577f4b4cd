//! What lies over the canvas in a window: the bar, outline, inspector, timeline, palette and notices.
//!
//! The panels only read. What a person asks of them becomes an [`actions::Action`], which one system carries out.

mod actions;
mod bar;
mod compare;
mod confirm;
mod controls;
mod files;
mod glue;
mod inspector;
mod layer_rows;
mod notices;
mod outline;
mod palette;
mod perform;
mod presence;
mod readout;
mod resolve;
mod saving;
mod sections;
mod styles;
mod timeline;
mod toolbar;
mod view;
mod workers;

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::{EguiContexts, EguiPostUpdateSet, EguiPrimaryContextPass, helpers::egui_rect_into_rect};
use canvas_cards::{CardDesk, Proposed};
use canvas_layers::{CloudLayer, MeshLayer, PathLayer, Probe, Stage};
use canvas_link::{EngineState, Link, Notices, Pace, Pairing, Preferences, Selection, Waker, WorldRef, Worlds};
use canvas_render::{Scene, SceneSystems};
use canvas_space::{Items, Rig, Ruler, Viewport};
use canvas_widgets::theme;
use egui::{LayerId, Ui, UiBuilder};

use crate::actions::Action;

pub use perform::FIRST_SEED;

pub struct OverlaysPlugin;

impl Plugin for OverlaysPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(glue::plugin)
            .init_resource::<Asked>()
            .init_resource::<presence::Offered>()
            .init_resource::<compare::Alignment>()
            .init_resource::<files::Dialog>()
            .init_resource::<saving::Saves>()
            .init_resource::<palette::Palette>()
            .configure_sets(PostUpdate, EguiPostUpdateSet::EndPass.before(SceneSystems::Camera))
            .add_systems(Update, (files::receive, saving::report, actions::read_keys))
            .add_systems(EguiPrimaryContextPass, show)
            .add_systems(
                PostUpdate,
                (resolve::resolve, perform::perform, presence::attend)
                    .chain()
                    .after(EguiPostUpdateSet::EndPass)
                    .before(SceneSystems::Camera),
            )
            .add_systems(Last, view::keep.after(bevy::window::ExitSystems));
    }
}

/// This frame's actions.
#[derive(Resource, Default, Deref, DerefMut)]
struct Asked(Vec<Action>);

/// All that the panels read.
#[derive(SystemParam)]
struct Shell<'w, 's> {
    worlds: Worlds<'w, 's>,
    items: Items<'w, 's>,
    preferences: Res<'w, Preferences>,
    selection: Res<'w, Selection>,
    engine: Res<'w, EngineState>,
    rig: Res<'w, Rig>,
    pairing: Res<'w, Pairing>,
    alignment: Res<'w, compare::Alignment>,
    ruler: Res<'w, Ruler>,
    probe: Res<'w, Probe>,
    scene: Res<'w, Scene>,
    stages: Query<'w, 's, &'static Stage>,
    drawn: Query<'w, 's, AnyOf<(&'static CloudLayer, &'static MeshLayer, &'static PathLayer)>>,
}

impl Shell<'_, '_> {
    fn active(&self) -> Option<WorldRef<'_>> {
        self.worlds.by_id(self.preferences.active_world)
    }

    fn is_selected(&self, entity: Entity) -> bool {
        self.selection.0 == Some(entity) || self.pairing.of(&self.selection).is_some_and(|pair| pair[1] == entity)
    }

    fn is_driving(&self) -> bool {
        self.active().is_some_and(|world| world.state.driver == Some(canvas_model::Driver::Person))
    }
}

fn show(
    mut contexts: EguiContexts,
    shell: Shell,
    (mut asked, mut palette, mut notices): (ResMut<Asked>, ResMut<palette::Palette>, ResMut<Notices>),
    (mut viewport, mut pace, waker): (ResMut<Viewport>, ResMut<Pace>, Res<Waker>),
    (mut desk, mut proposed, mut link, mut offered): (
        ResMut<CardDesk>,
        ResMut<Proposed>,
        ResMut<Link>,
        ResMut<presence::Offered>,
    ),
    mut confirmation: Local<Option<confirm::Confirmation>>,
) -> Result {
    let context = contexts.ctx_mut()?;
    if !theme::apply(context, shell.preferences.theme) || !shell.engine.known {
        pace.moving = true;
        return Ok(());
    }
    let asked = &mut asked.0;

    let in_menu = palette.is_open() || proposed.0.is_some() || egui::Popup::is_any_open(context);

    let root = UiBuilder::new().layer_id(LayerId::background()).max_rect(context.viewport_rect());
    let ui = &mut Ui::new(context.clone(), "root".into(), root);
    bar::show(ui, &shell, asked);
    timeline::show(ui, &shell, asked);
    outline::show(ui, &shell, asked);
    inspector::show(ui, &shell, asked);
    let free = ui.available_rect_before_wrap();
    let mut floating = toolbar::show(context, free, &shell, asked);
    floating.extend(notices::show(context, free, &shell, &mut notices, &mut offered, asked, &waker));
    floating.extend(sections::handles(context, free, &shell, asked));
    readout::show(context, free, &shell);
    palette.show(context, &shell, asked);
    confirm::show(context, &mut proposed, &mut confirmation, &mut link, &waker);
    glue::serve_cards(context, &mut desk);

    let pixels = |rect: egui::Rect| egui_rect_into_rect(rect * context.pixels_per_point());
    (viewport.free, viewport.floating) = (pixels(free), floating.into_iter().map(pixels).collect());
    viewport.pointer_taken = in_menu;
    viewport.keyboard_taken = in_menu || context.text_edit_focused() || desk.typing;
    Ok(())
}
