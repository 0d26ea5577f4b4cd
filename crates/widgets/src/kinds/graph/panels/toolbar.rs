//! The bar above the graph, and the zoom's buttons.

use egui::{Align, Layout, Rect, Ui, UiBuilder, vec2};
use egui_phosphor::regular as icon;

use super::parts::{self, ROW, Tool};
use crate::{
    kinds::graph::{
        editor::{
            Editor, Popup, Tab,
            commands::{self, Command},
        },
        replay::Moment,
    },
    theme::Palette,
};

pub fn tool(editor: &Editor, command: Command) -> Tool<'static> {
    let (icon, name) = editor.caption(command);
    Tool { icon, name, keys: command.keys(), is_disabled: !editor.can(command), ..Tool::default() }
}

fn press(ui: &mut Ui, editor: &mut Editor, command: Command, tool: Tool) {
    if tool.show(ui).clicked() {
        editor.run(ui, command);
    }
}

fn buttons(ui: &mut Ui, editor: &mut Editor, commands: &[Command]) {
    commands.iter().for_each(|command| press(ui, editor, *command, tool(editor, *command)));
}

pub fn show(ui: &mut Ui, editor: &mut Editor, moment: &Moment) {
    let (bar, is_editable) = (ui.max_rect(), !editor.board().read_only);
    let mut part = |name, rect, layout| {
        let mut part = ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect).layout(layout));
        part.spacing_mut().item_spacing.x = 2.0;
        part
    };
    let right = &mut part("right", bar, Layout::right_to_left(Align::Center));
    let more = Tool { icon: icon::DOTS_THREE, name: "More", ..Tool::default() }.show(right);
    if more.clicked() {
        editor.popup = Some(Popup::Menu { at: more.rect.left_bottom() + vec2(0.0, 10.0), commands: commands::MORE });
    }
    tabs(right, editor, bar.width() > 1150.0);
    if bar.width() > 860.0 {
        right.separator();
        let all = [Command::Watch, Command::Save, Command::Arrange, Command::Redo, Command::Undo];
        buttons(right, editor, &all[..if is_editable { all.len() } else { 1 }]);
    }
    let end = right.min_rect().left() - 8.0;
    let start = (bar.center().x - 170.0).min(end - 330.0).max(bar.left() + 100.0);
    let middle = &mut part(
        "middle",
        Rect::from_x_y_ranges(start..=end.max(start), bar.y_range()),
        Layout::left_to_right(Align::Center),
    );
    if is_editable {
        let play = tool(editor, Command::Play);
        press(middle, editor, Command::Play, Tool { words: play.name, is_primary: true, ..play });
        buttons(middle, editor, &[Command::StepFiring, Command::StepIteration, Command::Stop, Command::Reset]);
    }
    parts::standing(middle, editor.board(), moment);
    let left = &mut part("left", bar.with_max_x(start - 8.0), Layout::left_to_right(Align::Center));
    left.shrink_clip_rect(left.max_rect());
    if is_editable {
        press(
            left,
            editor,
            Command::Catalogue,
            Tool { is_on: editor.shows_catalogue == Some(true), ..tool(editor, Command::Catalogue) },
        );
    }
    breadcrumbs(left, editor);
}

fn tabs(ui: &mut Ui, editor: &mut Editor, is_worded: bool) {
    let (board, palette) = (editor.board(), Palette::current(ui));
    let count = board.problems.len() + board.run.failures.len() + board.run.warnings.len();
    let (figure, alarm) =
        (count.to_string(), if board.run.failures.is_empty() { palette.warning } else { palette.bad });
    for (tab, icon, name) in [
        (Tab::Problems, icon::WARNING, "Problems"),
        (Tab::State, icon::DATABASE, "State"),
        (Tab::Settings, icon::SLIDERS_HORIZONTAL, "Settings"),
    ] {
        let (is_on, is_alarm) = (editor.tab == Some(tab), tab == Tab::Problems && count > 0);
        let words = if is_alarm {
            &figure
        } else if is_worded && tab != Tab::Problems {
            name
        } else {
            ""
        };
        if (Tool { icon, name, words, is_on, ink: is_alarm.then_some(alarm), ..Tool::default() }).show(ui).clicked() {
            editor.open_tab((!is_on).then_some(tab));
        }
    }
}

/// The graph's name, and then the composites that have been entered. Of many, the last.
fn breadcrumbs(ui: &mut Ui, editor: &mut Editor) {
    let (path, palette) = (editor.document.path.clone(), Palette::current(ui));
    for depth in (0..=path.len()).filter(|depth| *depth == 0 || depth + 2 > path.len()) {
        let node = depth.checked_sub(1).and_then(|outer| editor.document.root().at(&path[..outer])?.node(&path[outer]));
        let name = node.map_or(editor.name(), |node| editor.document.catalogue().title(node)).to_owned();
        (depth > 0).then(|| ui.weak("›"));
        let ink = Some(if depth == path.len() { palette.text } else { palette.muted });
        let crumb = Tool { name: &name, words: &name, ink, ..Tool::default() }.show(ui);
        if crumb.clicked() && depth < path.len() {
            editor.go_to(path[..depth].into());
        } else if crumb.clicked() {
            editor.choose([]);
            editor.open_tab(Some(Tab::Settings));
        }
    }
    let board = editor.board();
    if !board.read_only && (!board.saved || editor.document.is_ahead()) && !editor.document.root().nodes.is_empty() {
        ui.weak(egui::RichText::new("Unsaved").size(11.5));
    }
}

pub fn zoom(ui: &mut Ui, room: Rect, editor: &mut Editor) {
    let size = vec2(3.0 * ROW + 52.0, ROW + 6.0);
    let rect = Rect::from_min_size(room.left_bottom() + vec2(10.0, -10.0 - size.y), size);
    let ui = &mut parts::floating(ui, "zoom", rect, 3.0, Layout::left_to_right(Align::Center));
    editor.floating.push(rect);
    buttons(ui, editor, &[Command::Fit, Command::ZoomOut]);
    let percent = format!("{:.0}%", editor.view.zoom * 100.0);
    ui.add_space(4.0 * (4 - percent.len()) as f32);
    press(ui, editor, Command::ActualSize, Tool { icon: "", words: &percent, ..tool(editor, Command::ActualSize) });
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| buttons(ui, editor, &[Command::ZoomIn]));
}
