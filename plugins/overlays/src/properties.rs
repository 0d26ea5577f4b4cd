//! What is selected, and its settings. With nothing selected there is no panel.

use std::sync::{Arc, Mutex};

use bevy::{math::DVec3, prelude::Entity};
use canvas_cards::feeds::Sources;
use canvas_link::WorldRef;
use canvas_model::{Command, Component, Item, LayerData, LayerKind, Mode, Style, UpAxis, WorldStatus};
use canvas_reading::Output;
use canvas_recording::Track;
use canvas_widgets::{
    cards::{Blind, Card, CardState, Intent, Stage},
    fonts,
    text::{self, number},
    theme::Palette,
};
use egui::{Margin, Panel, ScrollArea, Sense, Ui, UiBuilder, vec2};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    arrangement::{self, placement},
    board_facts,
    chores::Chore,
    compare,
    controls::{action_button, choice, fact, heading, paint_icon, panel_frame, property},
    outline::kind_icon,
    saving::Saving,
    sections, styles,
};

impl Shell<'_, '_> {
    pub(crate) fn shows_properties(&self) -> bool {
        let has_no_room =
            if self.contrast().is_some() { self.inspector.is_crowded } else { self.inspector_has_properties() };
        self.selection.0.is_some() && !self.preferences.inspector_hidden && !has_no_room
    }
}

pub(crate) fn show(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let panel =
        Panel::right("properties").exact_size(264.0).resizable(false).frame(panel_frame(Margin::symmetric(14, 8)));
    shell.shows_properties().then(|| panel.show(ui, |ui| content(ui, shell, asked)));
}

pub(crate) fn content(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let Some(entity) = shell.selection.0 else { return };
    ScrollArea::vertical().id_salt(entity).auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        if let Some(pair) = compare::selected(shell) {
            title(ui, icon::GIT_DIFF, "Two trajectories", asked);
            compare::show(ui, shell, &pair, asked);
            return shell.items.body(entity).into_iter().for_each(|_| arrangement::lining_up(ui, shell, asked));
        } else if shell.selection.count() > 1 {
            return arrangement::several(ui, shell, asked);
        } else if let Ok(arrow) = shell.arrows.get(entity) {
            return arrangement::arrow(ui, shell, &arrow.0, asked);
        }
        match (shell.items.board_of(entity), shell.worlds.get(entity), shell.worlds.layer(entity)) {
            (Some((_, placed)), ..) => board_facts::show(ui, shell, placed, asked),
            (_, Some(world), Some(found)) => layer(ui, shell, &world, entity, &found.track, asked),
            (_, Some(found), None) => world(ui, shell, &found, asked),
            _ => {}
        }
    });
}

pub(crate) fn title(ui: &mut Ui, symbol: &str, name: &str, asked: &mut Vec<Action>) {
    let palette = Palette::current(ui);
    ui.horizontal(|ui| {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width() - 36.0, 28.0), Sense::hover());
        paint_icon(ui, rect.left_center() + vec2(8.0, 0.0), symbol, 16.0, palette.accent);
        text::paint_line(ui.painter(), rect.with_min_x(rect.left() + 24.0), name, fonts::strong(13.5), palette.text);
        response.on_hover_text(name);
        action_button(ui, asked, Action::FocusSelection, icon::CROSSHAIR, "", false);
    });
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
    for warning in world.warnings() {
        ui.colored_label(Palette::current(ui).warning, warning);
    }
    let file = state.imported_from.as_ref().unwrap_or(&state.recording);
    let path = property(ui, "File", |ui| {
        ui.add(egui::Button::new(file.file_name().unwrap_or_default().to_string_lossy()).truncate())
    });
    if path.on_hover_text(format!("Copy {}", file.display())).clicked() {
        ui.copy_text(file.display().to_string());
    }
    if let Some(bounds) = state.info.bounds {
        let sides = (bounds.size() * state.info.unit.unwrap_or(DVec3::ONE))
            .to_array()
            .map(|side| number(side, Some(if side < 100.0 { 1 } else { 0 })));
        fact(ui, "Extent", format!("{} m", sides.join(" × ")));
    }
    if world.layers.time_range.is_some() {
        fact(ui, "Duration", text::clock(world.seconds(world.time_range().1)));
    }
    if let Some((readings, path)) = state.readings.as_ref().zip(state.imported_from.clone()) {
        let mut reading = readings.chosen.clone();
        choice(ui, &readings.subject, &mut reading, &readings.options);
        if reading != readings.chosen {
            asked.push(Action::Reread(path, reading));
        }
    }
    heading(ui, "View");
    let (mut look, mut up) = (state.look.clone(), state.up());
    let axes = [
        (UpAxis::Y, "Y"),
        (UpAxis::Z, "Z"),
        (UpAxis::X, "X"),
        (UpAxis::NegativeY, "−Y, as in a camera"),
        (UpAxis::NegativeZ, "−Z, as in an aircraft"),
        (UpAxis::NegativeX, "−X"),
    ];
    choice(ui, "Up axis", &mut up, &axes.map(|(axis, name)| (axis, name.into())));
    look.up = Some(up).filter(|up| *up != state.info.up);
    sections::show(ui, shell, world, &mut look);
    asked.extend((look != state.look).then_some(Action::SetLook(state.id, look)));
    compare::offer(ui, shell, world.entity, asked);
    ui.add_space(6.0);
    action_button(ui, asked, Action::Chore(Chore::CopyLink), icon::LINK, "Copy a link to this view", false);
    action_button(ui, asked, Action::Chore(Chore::PopOut), icon::APP_WINDOW, "Pop out to a window", false);
    placement(ui, Item::World(state.id), state.placement, asked);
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
        LayerKind::Scalar | LayerKind::Probabilities => preview(ui, world, "chart", track, asked),
        LayerKind::Text => preview(ui, world, "log", track, asked),
        _ => {}
    }
    if key.kind == LayerKind::Scalar {
        plot_button(ui, shell, world, track, asked);
    }
    styles::show(ui, world, track, cloud, asked);
    compare::offer(ui, shell, entity, asked);
    if let outputs @ [_, ..] = Output::of_kind(key.kind) {
        heading(ui, "Save as");
        ui.horizontal(|ui| {
            for output in outputs {
                action_button(
                    ui,
                    asked,
                    Saving::layer(world, track, *output),
                    icon::DOWNLOAD_SIMPLE,
                    output.name(),
                    false,
                );
            }
        });
    }
}

fn plot_button(ui: &mut Ui, shell: &Shell, world: &WorldRef, track: &Track, asked: &mut Vec<Action>) {
    let (path, style) = (&track.spec.key.path, world.style(track));
    let board = shell.items.boards().map(|(_, board)| board).find(|board| board.world == Some(world.state.id));
    let plots = |card: &Component| card.kind == "chart" && card.layers == [path.as_str()];
    let is_plotted =
        !style.hidden && board.is_some_and(|board| board.cards.iter().any(|entry| plots(&entry.component)));
    let plot = Command::Plot { world: world.state.id, path: path.clone(), shown: !is_plotted };
    let before = asked.len();
    let words = if is_plotted { "Take off the board" } else { "Plot on the board" };
    action_button(ui, asked, Action::Send(plot.into()), icon::CHART_LINE, words, false);
    if asked.len() > before && style.hidden {
        asked.push(styles::restyle(world, track, Style { hidden: false, ..style.clone() }));
    }
}

/// The layer as a card would show it.
fn preview(ui: &mut Ui, world: &WorldRef, kind: &str, track: &Track, asked: &mut Vec<Action>) {
    let component = Component {
        kind: kind.into(),
        data: serde_json::json!({"whole": true}).into(),
        layers: vec![track.spec.key.path.clone()],
        ..Default::default()
    };
    ui.add_space(4.0);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 144.0), Sense::hover());
    ui.painter().rect_filled(rect, 8, Palette::current(ui).card);
    let kept: Arc<Mutex<CardState>> =
        ui.data_mut(|data| data.get_temp_mut_or_default::<Arc<Mutex<_>>>(response.id).clone());
    let Ok(mut state) = kept.lock() else { return };
    let card = Card::read(&component);
    let sources = Sources::of_track(&component, &card, *world, track);
    let (feeds, mut host) = (sources.feeds(), Blind);
    let mut stage = Stage::new(&mut state, &mut host, &feeds);
    stage.playhead = sources.playhead();
    card.show(&mut ui.new_child(UiBuilder::new().max_rect(rect)), &mut stage);
    for intent in state.intents.drain(..) {
        if let Intent::Seek(seconds) = intent {
            asked.push(Action::Seek(world.layers.nanos(seconds)));
        }
    }
}
