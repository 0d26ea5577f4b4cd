//! The list of workers, of worlds with their layers, of boards, and of recent recordings.

use bevy::prelude::{Entity, Resource};
use canvas_link::{BoardState, WorldRef};
use canvas_model::{Group, LayerKind, Step, WorldStatus};
use canvas_widgets::{fonts, text, theme::Palette};
use egui::{Color32, FontId, Id, Margin, Panel, Popup, Rect, Response, ScrollArea, Sense, Ui, vec2};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    controls::{heading, list_row, menu_row, paint_icon, panel_frame},
    dialogs::{Naming, Wanted},
    layer_rows, menus, search, tabs, workers,
};

pub(crate) const ROW: f32 = 24.0;
/// In a narrower window the outline gives way to Properties.
const ROOM_FOR_BOTH: f32 = 860.0;
/// The same, of what the inspector leaves.
const ROOM_BESIDE_INSPECTOR: f32 = 600.0;
const RECENT: usize = 6;

/// A card that fills the window has panels of its own, as two agents have, so the outline makes way unless it is asked for.
#[derive(Resource, Default)]
pub(crate) struct OutlineBesideCard(pub bool);

pub(crate) fn kind_icon(kind: LayerKind) -> &'static str {
    match kind {
        LayerKind::Mesh => icon::CUBE,
        LayerKind::Points | LayerKind::Depth => icon::DOTS_NINE,
        LayerKind::Trajectory => icon::PATH,
        LayerKind::Pose => icon::NAVIGATION_ARROW,
        LayerKind::Camera => icon::VIDEO_CAMERA,
        LayerKind::Image => icon::IMAGE,
        LayerKind::Occupancy => icon::MAP_TRIFOLD,
        LayerKind::Boxes => icon::BOUNDING_BOX,
        LayerKind::Scalar => icon::CHART_LINE,
        LayerKind::Text => icon::TEXT_T,
        LayerKind::Board => icon::SQUARES_FOUR,
        LayerKind::ValueMap => icon::GRADIENT,
        LayerKind::ClassMap | LayerKind::Mask => icon::SHAPES,
        LayerKind::Detections => icon::SELECTION,
        LayerKind::Probabilities => icon::CHART_BAR_HORIZONTAL,
        LayerKind::Span => icon::BRAIN,
    }
}

pub(crate) fn show(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let needed = match () {
        () if shell.shows_properties() => ROOM_FOR_BOTH,
        () if shell.preferences.traces_shown => ROOM_BESIDE_INSPECTOR,
        () => 0.0,
    };
    let is_beside_card =
        shell.rig.faced().and_then(|entity| shell.items.board_of(entity)).is_some_and(|(_, board)| board.opens());
    let is_hidden = if is_beside_card || shell.replayed().is_some() || shell.contrast().is_some() {
        !shell.outline_beside_card.0
    } else {
        shell.preferences.outline_hidden
    };
    if is_hidden || ui.available_width() < needed {
        return;
    }
    let panel = Panel::left("outline").exact_size(216.0).resizable(false).frame(panel_frame(Margin::symmetric(8, 2)));
    panel.show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let section = |ui: &mut Ui, title, filled: bool| {
                filled.then(|| ui.horizontal(|ui| (ui.add_space(6.0), heading(ui, title))))
            };
            let (worlds, boards) = (shell.worlds.all(), shell.items.boards().collect::<Vec<_>>());
            section(ui, "Workers", shell.engine.workers.len() > 1);
            // With only the built-in one, New episode says it all.
            for worker in shell.engine.workers.iter().filter(|_| shell.engine.workers.len() > 1) {
                workers::row(ui, shell, worker, asked);
            }
            let (pinned, mut boards): (Vec<_>, Vec<_>) =
                boards.into_iter().partition(|(_, board)| board.keeping.pinned);
            // The ids of what a person made say nothing, so those come last, by title.
            boards.sort_by_key(|(_, board)| (board.agent.is_none() && board.world.is_none()).then(|| board.title()));
            section(ui, "Pinned", !pinned.is_empty());
            board_rows(ui, shell, &pinned, asked);
            let is_there = |group: &&Group| group.members.iter().any(|item| shell.items.entity(item).is_some());
            let groups: Vec<_> = shell.marks.groups.values().filter(is_there).collect();
            section(ui, "Groups", !groups.is_empty());
            for group in groups {
                if Row::new(icon::SELECTION, &group.name, 0.0).show(ui, false).1.clicked() {
                    asked.extend(search::frame_group(shell, group));
                }
            }
            section(ui, "Bookmarks", !shell.marks.bookmarks.is_empty());
            bookmark_rows(ui, shell, asked);
            section(ui, "Worlds", !worlds.is_empty());
            worlds.iter().for_each(|world| world_rows(ui, shell, world, asked));
            if let Some(row) = section(ui, "Boards", !boards.is_empty() || !pinned.is_empty()) {
                let place = row.response.rect.with_min_x(row.response.rect.right() - 60.0).translate(vec2(-4.0, 3.0));
                let manage = egui::Button::new(egui::RichText::new("Manage").size(11.5).weak()).frame(false);
                asked.extend(ui.place(place, manage).clicked().then_some(Action::Dialog(Wanted::Manage)));
            }
            board_rows(ui, shell, &boards, asked);
            let closed = shell
                .engine
                .recordings
                .iter()
                .filter(|path| worlds.iter().all(|w| w.state.recording.file_name() != path.file_name()));
            let closed: Vec<_> = closed.take(RECENT).collect();
            section(ui, "Recordings", !closed.is_empty());
            for path in closed {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                // The name starts with a date and a time, which the tooltip keeps.
                let response =
                    Row::new(icon::FILM_STRIP, name.splitn(5, '-').nth(4).unwrap_or(&name), 0.0).show(ui, false).1;
                asked.extend(response.on_hover_text(&*name).clicked().then(|| Action::Open(path.clone())));
            }
        });
    });
}

fn bookmark_rows(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let mut all: Vec<_> = shell.marks.bookmarks.iter().collect();
    all.sort_by_key(|(_, mark)| &mark.name);
    for (id, mark) in all {
        let response = ui.push_id(id, |ui| Row::new(icon::BOOKMARK_SIMPLE, &mark.name, 0.0).show(ui, false).1).inner;
        asked.extend(response.clicked().then(|| search::visit(mark)).into_iter().flatten());
        Popup::context_menu(&response).show(|ui| {
            menus::prepare(ui);
            let rename = Wanted::Name(Naming::Bookmark(id.clone(), mark.clone()), mark.name.clone());
            asked.extend(menu_row(ui, icon::PENCIL_SIMPLE, "Rename…", "").then_some(Action::Dialog(rename)));
            asked.extend(menu_row(ui, icon::TRASH, "Delete", "").then(|| Step::Bookmark(id.clone(), None).into()));
        });
    }
}

/// Only those in sight are laid out.
fn board_rows(ui: &mut Ui, shell: &Shell, boards: &[(Entity, &BoardState)], asked: &mut Vec<Action>) {
    let row_at = |y: f32| (((y - ui.cursor().top()) / ROW).max(0.0) as usize).min(boards.len());
    let (first, end) = (row_at(ui.clip_rect().top()), row_at(ui.clip_rect().bottom() + ROW));
    let palette = Palette::current(ui);
    ui.add_space(first as f32 * ROW);
    for &(entity, board) in &boards[first..end] {
        let row = Row {
            trailing: 20.0,
            strong: shell.rig.faced() == Some(entity),
            ..Row::new(tabs::symbol(board), board.title(), 0.0)
        };
        let (rect, response) = ui.push_id(entity, |ui| row.show(ui, shell.is_selected(entity))).inner;
        selectable(&response, shell, entity, asked);
        if board.is_unseen() || !board.prompts.is_empty() {
            let color = if board.prompts.is_empty() { palette.accent } else { palette.warning_fill };
            ui.painter().circle_filled(rect.right_center() - vec2(12.0, 0.0), 3.0, color);
        }
    }
    ui.add_space((boards.len() - end) as f32 * ROW);
}

pub(crate) struct Row<'a> {
    pub icon: &'a str,
    pub label: &'a str,
    pub indent: f32,
    /// Room that is kept at the right.
    pub trailing: f32,
    pub strong: bool,
    pub dim: bool,
}

impl<'a> Row<'a> {
    pub fn new(icon: &'a str, label: &'a str, indent: f32) -> Self {
        Self { icon, label, indent, trailing: 4.0, strong: false, dim: false }
    }

    pub fn show(&self, ui: &mut Ui, chosen: bool) -> (Rect, Response) {
        let (rect, response) = list_row(ui, ROW, chosen, self.label);
        if ui.is_rect_visible(rect) {
            let palette = Palette::current(ui);
            let start = rect.left() + self.indent;
            paint_icon(
                ui,
                egui::pos2(start + 13.0, rect.center().y),
                self.icon,
                14.0,
                if chosen { palette.accent } else { palette.muted },
            );
            let font = if self.strong { fonts::strong(12.5) } else { FontId::proportional(12.5) };
            let words = rect.with_min_x(start + 27.0).with_max_x(rect.right() - self.trailing);
            text::paint_line(
                ui.painter(),
                words,
                self.label,
                font,
                if self.dim { palette.muted } else { palette.text },
            );
        }
        (rect, response)
    }
}

/// A second click goes there, however slow the frames between the two are.
pub(crate) fn selectable(response: &Response, shell: &Shell, entity: Entity, asked: &mut Vec<Action>) {
    if shell.items.item(entity).is_some() {
        Popup::context_menu(response).show(|ui| {
            menus::prepare(ui);
            menus::of_item(ui, shell, entity, asked);
        });
    }
    // In a narrow window Properties would take the outline's place before a second click could land.
    let is_narrow = response.ctx.viewport_rect().width() < ROOM_FOR_BOTH;
    if response.clicked() && response.ctx.input(is_shift_click) {
        asked.push(Action::SelectAlso(entity));
    } else if response.clicked() {
        asked.push(Action::Select(entity));
        let goes = is_narrow || response.double_clicked() || shell.selection.0 == Some(entity);
        asked.extend(goes.then_some(Action::Focus(entity)));
    }
}

/// In a slow frame the key may be up again by the frame's end.
fn is_shift_click(input: &egui::InputState) -> bool {
    let had_shift = |event: &egui::Event| matches!(event, egui::Event::ModifiersChanged(held) if held.shift);
    input.modifiers.shift || input.events.iter().any(had_shift)
}

/// Whether a branch is open, after a click on `toggle`.
pub(crate) fn is_open(ui: &Ui, id: Id, by_default: bool, toggled: bool) -> bool {
    let open = ui.data(|data| data.get_temp(id)).unwrap_or(by_default) != toggled;
    if toggled {
        ui.data_mut(|data| data.insert_temp(id, open));
    }
    open
}

pub(crate) fn caret(open: bool) -> &'static str {
    if open { icon::CARET_DOWN } else { icon::CARET_RIGHT }
}

fn world_rows(ui: &mut Ui, shell: &Shell, world: &WorldRef, asked: &mut Vec<Action>) {
    let (id, palette) = (Id::new(world.entity), Palette::current(ui));
    let active = shell.preferences.active_world == Some(world.state.id);
    let row = Row {
        strong: true,
        trailing: 20.0,
        ..Row::new(caret(is_open(ui, id, active, false)), &world.state.info.name, 0.0)
    };
    let (rect, response) = row.show(ui, shell.is_selected(world.entity));
    selectable(&response, shell, world.entity, asked);
    let status: Option<Color32> = match &world.state.status {
        _ if world.layers.problem.is_some() => Some(palette.bad),
        WorldStatus::Live => Some(palette.good),
        WorldStatus::Stopped(_) => Some(palette.bad),
        WorldStatus::Finished => world.warnings().next().map(|_| palette.warning_fill),
    };
    status
        .into_iter()
        .for_each(|color| _ = ui.painter().circle_filled(rect.right_center() - vec2(12.0, 0.0), 3.0, color));
    if !is_open(
        ui,
        id,
        active,
        ui.interact(rect.with_max_x(rect.left() + 24.0), id.with("caret"), Sense::CLICK).clicked(),
    ) {
        return;
    }
    layer_rows::show(ui, shell, world, asked);
    ui.add_space(4.0);
}
