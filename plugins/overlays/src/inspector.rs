//! What is selected, and its settings. With nothing selected there is no panel.

use std::sync::{Arc, Mutex};

use bevy::{
    math::{DQuat, EulerRot},
    prelude::Entity,
};
use canvas_cards::feeds::Sources;
use canvas_link::{BoardState, WorldRef};
use canvas_model::{Component, Cut, Item, LayerData, LayerKind, Mode, Placement, UpAxis, WorldStatus};
use canvas_recording::Track;
use canvas_widgets::{
    cards::{Blind, Card, CardState, Intent, Stage},
    fonts,
    text::{self, number},
    theme::Palette,
};
use egui::{DragValue, Margin, Panel, ScrollArea, Sense, Slider, Ui, UiBuilder, vec2};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    controls::{action_button, choice, fact, heading, paint_icon, panel_frame, property},
    outline::kind_icon,
    styles,
};

pub(crate) fn show(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let Some(entity) = shell.selection.0.filter(|_| !shell.preferences.inspector_hidden) else { return };
    let panel =
        Panel::right("inspector").exact_size(264.0).resizable(false).frame(panel_frame(Margin::symmetric(14, 8)));
    panel.show(ui, |ui| {
        ScrollArea::vertical().id_salt(entity).auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            match (shell.items.board_of(entity), shell.worlds.get(entity), shell.worlds.layer(entity)) {
                (Some((_, placed)), ..) => board(ui, placed, asked),
                (_, Some(world), Some(found)) => layer(ui, shell, &world, entity, &found.track, asked),
                (_, Some(found), None) => world(ui, shell, &found, asked),
                _ => {}
            }
        });
    });
}

fn title(ui: &mut Ui, symbol: &str, name: &str, asked: &mut Vec<Action>) {
    let palette = Palette::current(ui);
    ui.horizontal(|ui| {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width() - 36.0, 28.0), Sense::hover());
        paint_icon(ui, rect.left_center() + vec2(8.0, 0.0), symbol, 16.0, palette.accent);
        text::paint_line(ui.painter(), rect.with_min_x(rect.left() + 24.0), name, fonts::strong(13.5), palette.text);
        response.on_hover_text(name);
        action_button(ui, asked, Action::FocusSelection, icon::CROSSHAIR, "", false);
    });
}

fn board(ui: &mut Ui, placed: &BoardState, asked: &mut Vec<Action>) {
    title(ui, icon::SQUARES_FOUR, placed.title(), asked);
    fact(ui, "Id", &placed.board.id);
    fact(ui, "Cards", (placed.cards.len() - placed.prompts.len()).to_string());
    if let Some(agent) = &placed.agent {
        fact(ui, "Agent", agent);
        fact(ui, "Updated", text::moment(placed.updated / 1000));
        let restore = Action::Restore(placed.board.id.clone());
        action_button(ui, asked, restore, icon::CLOCK_COUNTER_CLOCKWISE, "Restore previous version", false);
    }
    placement(ui, Item::Board(placed.board.id.clone()), placed.placement, asked);
}

fn world(ui: &mut Ui, shell: &Shell, world: &WorldRef, asked: &mut Vec<Action>) {
    let state = world.state;
    title(ui, icon::GLOBE_SIMPLE, &state.info.name, asked);
    let stopped = if let WorldStatus::Stopped(cause) = &state.status {
        Some(format!("Recording stopped: {cause}"))
    } else {
        None
    };
    stopped
        .iter()
        .chain(&world.layers.problem)
        .for_each(|problem| _ = ui.colored_label(Palette::current(ui).bad, problem));
    let file = state.imported_from.as_ref().unwrap_or(&state.recording);
    let path = property(ui, "File", |ui| {
        ui.add(egui::Button::new(file.file_name().unwrap_or_default().to_string_lossy()).truncate())
    });
    if path.on_hover_text(format!("Copy {}", file.display())).clicked() {
        ui.copy_text(file.display().to_string());
    }
    if let Some(bounds) = state.info.bounds {
        let sides = bounds.size().to_array().map(|side| number(side, Some(if side < 100.0 { 1 } else { 0 })));
        fact(ui, "Extent", format!("{} m", sides.join(" × ")));
    }
    if world.layers.time_range.is_some() {
        fact(ui, "Duration", text::clock(world.seconds(world.time_range().1)));
    }
    heading(ui, "View");
    let (mut look, mut up) = (state.look.clone(), state.up());
    let axes = [(UpAxis::Y, "Y"), (UpAxis::Z, "Z"), (UpAxis::NegativeY, "−Y, as in a camera")];
    choice(ui, "Up axis", &mut up, &axes.map(|(axis, name)| (axis, name.into())));
    look.up = Some(up).filter(|up| *up != state.info.up);
    let top = state.info.bounds.map_or(10.0, |bounds| bounds.transformed(&state.upright()).max.y);
    let shown = shell.stages.get(world.entity).ok().and_then(|stage| stage.cut).unwrap_or(top * 0.7);
    let fixed = if let Cut::At(_) = look.cut { look.cut } else { Cut::At(shown) };
    let cuts = [(Cut::Auto, "Below the ceiling"), (fixed, "At a height"), (Cut::Off, "None")];
    choice(ui, "Cut", &mut look.cut, &cuts.map(|(cut, name)| (cut, name.into())));
    if let Cut::At(height) = &mut look.cut {
        property(ui, "Height", |ui| {
            ui.add(Slider::new(height, 0.0..=top).clamping(egui::SliderClamping::Edits).max_decimals(2).suffix(" m"))
        });
    }
    asked.extend((look != state.look).then_some(Action::SetLook(state.id, look)));
    placement(ui, Item::World(state.id), state.placement, asked);
}

fn placement(ui: &mut Ui, item: Item, before: Placement, asked: &mut Vec<Action>) {
    heading(ui, "Placement");
    let mut placement = before;
    property(ui, "Position", |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for axis in placement.position.as_mut() {
            ui.add_sized([48.0, 24.0], DragValue::new(axis).speed(0.02).max_decimals(1).range(-1e9..=1e9));
        }
    });
    let (yaw, lean, _) = before.rotation.to_euler(EulerRot::YXZ);
    let mut angles = [yaw, -lean].map(|angle| angle.to_degrees().round() + 0.0);
    let is_board = matches!(item, Item::Board(_));
    let mut turned =
        property(ui, "Turn", |ui| ui.add(Slider::new(&mut angles[0], -180.0..=180.0).integer().suffix("°")).changed());
    turned |= is_board
        && property(ui, "Lean", |ui| ui.add(Slider::new(&mut angles[1], 0.0..=89.0).integer().suffix("°")).changed());
    if turned {
        placement.rotation = DQuat::from_euler(EulerRot::YXZ, angles[0].to_radians(), -angles[1].to_radians(), 0.0);
    }
    if is_board {
        let scale = DragValue::new(&mut placement.scale).speed(before.scale * 0.005).max_decimals(2).suffix("×");
        property(ui, "Scale", |ui| ui.add(scale.range(0.01..=1e4).clamp_existing_to_range(false)));
    }
    asked.extend((placement != before).then_some(Action::Place(item, placement)));
    ui.add_space(10.0);
    action_button(ui, asked, Action::CloseSelection, icon::X, "Take off the canvas", false);
}

fn layer(ui: &mut Ui, shell: &Shell, world: &WorldRef, entity: Entity, track: &Track, asked: &mut Vec<Action>) {
    let key = &track.spec.key;
    title(ui, kind_icon(key.kind), &key.path, asked);
    let mode = match track.spec.mode {
        Mode::Static => "static",
        Mode::Latest => "latest row",
        Mode::Accumulate => "accumulated",
    };
    fact(ui, "Kind", format!("{}, {mode}", text::caption(key.kind.name())));
    fact(ui, "Rows", format!("{} of {}", track.until(world.now()).len(), track.samples().len()));
    if track.thinned() > 0 {
        fact(ui, "Not shown", format!("{} older rows", track.thinned()));
    }
    let (cloud, mesh, path) = shell.drawn.get(entity).unwrap_or_default();
    cloud.into_iter().for_each(|cloud| fact(ui, "Points", cloud.shown.to_string()));
    mesh.into_iter().for_each(|mesh| fact(ui, "Triangles", mesh.triangles().to_string()));
    path.into_iter().for_each(|path| {
        fact(ui, "Length", format!("{} m, {} poses", number(path.measures().1, Some(2)), path.measures().0))
    });
    match track.until(world.now()).last().and_then(|row| row.loaded()) {
        Some(LayerData::Pose(pose)) => {
            fact(ui, "Position", pose.position.to_array().map(|value| number(value, Some(2))).join(", "))
        }
        Some(LayerData::Camera(camera)) => {
            let degrees = 2.0 * (camera.width as f32 / 2.0 / camera.fx).atan().to_degrees();
            fact(ui, "Image", format!("{} × {}, {degrees:.0}° wide", camera.width, camera.height));
        }
        Some(LayerData::Scalar(value)) => {
            fact(ui, "Value", format!("{} {}", number(*value, None), world.style(track).unit.as_deref().unwrap_or("")));
        }
        _ => {}
    }
    match key.kind {
        LayerKind::Scalar | LayerKind::Probabilities => preview(ui, world, "chart", &key.path, asked),
        LayerKind::Text => preview(ui, world, "log", &key.path, asked),
        _ => {}
    }
    styles::show(ui, world, track, cloud, asked);
}

/// The layer as a card would show it.
fn preview(ui: &mut Ui, world: &WorldRef, kind: &str, path: &str, asked: &mut Vec<Action>) {
    let component = Component { kind: kind.into(), layers: vec![path.into()], ..Default::default() };
    ui.add_space(4.0);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 144.0), Sense::hover());
    ui.painter().rect_filled(rect, 8, Palette::current(ui).card);
    let kept: Arc<Mutex<CardState>> =
        ui.data_mut(|data| data.get_temp_mut_or_default::<Arc<Mutex<_>>>(response.id).clone());
    let Ok(mut state) = kept.lock() else { return };
    let (feeds, ui) =
        (Sources::rows(&component, Some(*world)).feeds(), &mut ui.new_child(UiBuilder::new().max_rect(rect)));
    Card::read(&component).show(ui, &mut Stage::new(&mut state, &mut Blind, &feeds));
    for intent in state.intents.drain(..) {
        if let Intent::Seek(seconds) = intent {
            asked.push(Action::Seek(world.layers.nanos(seconds)));
        }
    }
}
