//! What lies over the canvas in a window: the bar, outline, Properties, inspector, timeline, palette and notices.
//!
//! The panels only read. What a person asks of them becomes an [`actions::Action`], which one system carries out.

mod actions;
mod arrangement;
mod bar;
mod board_facts;
mod card_keys;
mod chat;
mod chores;
mod compare;
mod confirm;
mod contrast;
mod controls;
mod dialogs;
mod exporting;
mod fields;
mod files;
mod fork;
mod glue;
mod graphs;
mod inspector;
mod jobs;
mod keys;
mod layer_rows;
mod menus;
mod minimap;
mod notices;
mod outline;
mod palette;
mod perform;
mod pop_outs;
mod presence;
mod properties;
mod readout;
mod rendering;
mod resolve;
mod saving;
mod search;
mod sections;
mod solo;
mod styles;
mod tabs;
mod timeline;
mod toolbar;
mod touring;
mod verbatim;
mod view;
mod workers;

use bevy::{ecs::system::SystemParam, input::InputSystems, prelude::*};
use bevy_egui::{
    EguiContexts, EguiPostUpdateSet, EguiPreUpdateSet, EguiPrimaryContextPass, helpers::egui_rect_into_rect,
};
use canvas_cards::{CardDesk, Proposed};
use canvas_layers::{CloudLayer, MeshLayer, PathLayer, Probe, Stage};
use canvas_link::{
    EngineState, Link, MarksState, Notices, Pace, Preferences, Selection, Solo, TabsState, Waker, WorldRef, Worlds,
};
use canvas_render::{Scene, SceneSystems};
use canvas_space::{Arranging, ArrowOf, Items, Pointer, Rig, Ruler, Viewport};
use canvas_widgets::theme;
use egui::{LayerId, Ui, UiBuilder};

use crate::actions::Action;

pub use canvas_model::FIRST_SEED;
pub use chat::ChatHome;
pub use glue::plugin as egui_glue;
pub use pop_outs::PopOutCommand;
pub use solo::Orphaned;

/// Needs a [`PopOutCommand`] and a [`ChatHome`].
pub struct OverlaysPlugin;

impl Plugin for OverlaysPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(glue::plugin)
            .init_resource::<Asked>()
            .init_resource::<chat::Chat>()
            .init_resource::<inspector::Inspector>()
            .init_resource::<inspector::Panels>()
            .init_resource::<contrast::Panel>()
            .init_resource::<jobs::Jobs>()
            .init_resource::<touring::Strip>()
            .init_resource::<Copied>()
            .init_resource::<outline::OutlineBesideCard>()
            .init_resource::<Orphaned>()
            .init_resource::<dialogs::Dialogs>()
            .init_resource::<exporting::Exports>()
            .init_resource::<menus::Menu>()
            .init_resource::<presence::Offered>()
            .init_resource::<compare::Alignment>()
            .init_resource::<files::Dialog>()
            .init_resource::<saving::Saves>()
            .init_resource::<palette::Palette>()
            .configure_sets(PostUpdate, EguiPostUpdateSet::EndPass.before(SceneSystems::Camera))
            .add_systems(
                Update,
                (files::receive, exporting::go_on, saving::report, keys::read_keys, pop_outs::tend, touring::tend),
            )
            .add_systems(Update, inspector::aim.after(canvas_layers::SeekToClick))
            .add_systems(Update, contrast::want_spans)
            .add_systems(Update, graphs::name_unsaved)
            .add_systems(PreUpdate, chat::guard_keys.after(InputSystems).before(EguiPreUpdateSet::ProcessInput))
            .add_systems(Update, (chat::read_keys, chat::tend).chain())
            .add_systems(EguiPrimaryContextPass, show)
            .add_systems(
                PostUpdate,
                (resolve::resolve, perform::perform, presence::attend, solo::aim)
                    .chain()
                    .after(EguiPostUpdateSet::EndPass)
                    .before(canvas_tours::Conducting),
            )
            .add_systems(PostUpdate, solo::hide_worlds.after(SceneSystems::Worlds).before(SceneSystems::Boards))
            .add_systems(PostUpdate, menus::open.in_set(SceneSystems::Done))
            .add_systems(Last, (view::keep, solo::keep).after(bevy::window::ExitSystems));
    }
}

/// This frame's actions.
#[derive(Resource, Default, Deref, DerefMut)]
struct Asked(Vec<Action>);

/// For the clipboard, which only a pass can reach.
#[derive(Resource, Default)]
struct Copied(Option<String>);

/// All that the panels read.
#[derive(SystemParam)]
struct Shell<'w, 's> {
    worlds: Worlds<'w, 's>,
    items: Items<'w, 's>,
    preferences: Res<'w, Preferences>,
    selection: Res<'w, Selection>,
    engine: Res<'w, EngineState>,
    traces: Res<'w, canvas_inspector::Traces>,
    inspector: Res<'w, inspector::Inspector>,
    rig: Res<'w, Rig>,
    dive: Res<'w, canvas_cards::Dive>,
    marks: Res<'w, MarksState>,
    strip: Res<'w, touring::Strip>,
    player: Res<'w, canvas_tours::Player>,
    jobs: Res<'w, jobs::Jobs>,
    tabs: Res<'w, TabsState>,
    solo: Res<'w, Solo>,
    outline_beside_card: Res<'w, outline::OutlineBesideCard>,
    pointer: Res<'w, Pointer>,
    arranging: Res<'w, Arranging>,
    arrows: Query<'w, 's, &'static ArrowOf>,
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
        self.selection.contains(entity)
    }

    /// The board or world that a command means: the one that is selected, or else the one whose tab is open.
    fn subject(&self) -> Option<Entity> {
        let selected = self.selection.0.map(|entity| self.worlds.get(entity).map_or(entity, |world| world.entity));
        let open = || self.items.entity(self.preferences.active_tab.as_ref()?);
        selected.or(self.rig.faced()).or_else(open).or(self.active().map(|world| world.entity))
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
    (mut dialogs, mut menu, mut copied): (ResMut<dialogs::Dialogs>, ResMut<menus::Menu>, ResMut<Copied>),
    (mut inspector, mut cache): (ResMut<inspector::Panels>, ResMut<canvas_link::RowCache>),
    (mut chat, mut contrast): (ResMut<chat::Chat>, ResMut<contrast::Panel>),
    mut stop: Local<touring::Editor>,
    mut confirmation: Local<Option<confirm::Confirmation>>,
) -> Result {
    let context = contexts.ctx_mut()?;
    if !theme::apply(context, shell.preferences.theme) || !shell.engine.known {
        pace.moving = true;
        return Ok(());
    }
    let asked = &mut asked.0;

    let in_menu = palette.is_open()
        || dialogs.is_modal()
        || menu.0.is_some()
        || proposed.0.is_some()
        || egui::Popup::is_any_open(context);

    let root = UiBuilder::new().layer_id(LayerId::background()).max_rect(context.viewport_rect());
    let ui = &mut Ui::new(context.clone(), "root".into(), root);
    let is_main = shell.solo.0.is_none();
    is_main.then(|| bar::show(ui, &shell, asked));
    timeline::show(ui, &shell, asked);
    if is_main {
        touring::show(ui, &shell, asked);
        if !contrast.show(ui, &shell, ((&mut cache, &waker), &mut inspector.pictures), asked) {
            inspector.show(ui, &shell, &mut link, (&mut cache, &waker), asked);
        }
        let around =
            chat::Around { shell: &shell, waker: &waker, cache: &mut cache, pictures: &mut inspector.pictures, asked };
        if !chat.show(ui, around) {
            outline::show(ui, &shell, asked);
        }
        let has_neighbour = dialogs.show_panel(ui, &shell, &mut link, asked) || stop.show(ui, &shell, asked);
        pace.moving |= std::mem::replace(&mut inspector.has_neighbour, has_neighbour) != has_neighbour;
        if !has_neighbour {
            properties::show(ui, &shell, asked);
        }
    }
    let free = ui.available_rect_before_wrap();
    pace.moving |= inspector.free.replace(free).map(|before| before.left()) != Some(free.left());
    let mut floating = toolbar::show(context, free, &shell, asked);
    floating.extend(notices::show(context, free, &shell, &mut notices, &mut offered, asked, &waker));
    floating.extend(inspector::Panels::edges(&shell, free));
    floating.extend(sections::handles(context, free, &shell, asked));
    let minimap = minimap::show(context, free, &shell, asked);
    floating.extend(minimap);
    readout::show(context, free, minimap, &shell);
    menu.show(context, &shell, asked);
    dialogs.show(context, &shell, &mut link, asked, &waker);
    palette.show(context, &shell, asked);
    confirm::show(context, &mut proposed, &mut confirmation, &mut link, &waker);
    glue::serve_cards(context, &mut desk);
    copied.0.take().into_iter().for_each(|text| context.copy_text(text));
    shell.arranging.cursor.into_iter().for_each(|cursor| context.set_cursor_icon(cursor));

    let pixels = |rect: egui::Rect| egui_rect_into_rect(rect * context.pixels_per_point());
    (viewport.free, viewport.floating) = (pixels(free), floating.into_iter().map(pixels).collect());
    viewport.pointer_taken = in_menu;
    viewport.keyboard_taken = in_menu || context.text_edit_focused() || desk.typing;
    Ok(())
}
