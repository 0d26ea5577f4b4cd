//! What floats on the canvas: the camera's buttons, the ruler's reading, the keys for driving, and what an empty canvas says.

use canvas_model::Cut;
use canvas_space::{Aspect, CameraMode, Ruler, Tool};
use canvas_widgets::{fonts, text::length};
use egui::{Align2, Area, Context, Id, Rect, RichText, Ui, vec2};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    board_facts,
    chores::Chore,
    controls::{action_button, floating_frame, icon_button},
    menus,
};

const DRIVING: [(&str, &str); 5] =
    [("↑", "forward"), ("← →", "turn"), ("Enter", "stop here"), (".", "let it step"), ("M", "hand back")];

/// Returns the rectangles that it covers.
pub(crate) fn show(context: &Context, free: Rect, shell: &Shell, asked: &mut Vec<Action>) -> Vec<Rect> {
    let float = |id: &str, pivot, at, margin, content: &mut dyn FnMut(&mut Ui)| {
        let area = Area::new(Id::new(id)).pivot(pivot).fixed_pos(at).fade_in(false);
        area.show(context, |ui| floating_frame(ui.style(), margin).show(ui, content)).response.rect
    };
    if shell.worlds.all().is_empty() && shell.items.boards().next().is_none() {
        let idle = shell.engine.tasks.is_empty() && shell.solo.0.is_none();
        return idle
            .then(|| float("empty", Align2::CENTER_CENTER, free.center(), 24, &mut |ui| empty(ui, asked)))
            .into_iter()
            .collect();
    }
    let mut covered =
        vec![float("camera", Align2::CENTER_BOTTOM, free.center_bottom() - vec2(0.0, 12.0), 4, &mut |ui| {
            ui.horizontal(|ui| buttons(ui, shell, asked));
        })];
    let hints = match () {
        () if shell.ruler.on => measuring(&shell.ruler),
        () if shell.arranging.tool == Some(Tool::Arrow) => {
            vec![("Drag".into(), "from one thing to another"), ("Esc".into(), "cancel")]
        }
        () if shell.is_driving() => DRIVING.map(|(keys, does)| (keys.into(), does)).into(),
        () => return covered,
    };
    covered.push(float("hints", Align2::CENTER_BOTTOM, free.center_bottom() - vec2(0.0, 58.0), 8, &mut |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.horizontal(|ui| {
            for (strong, weak) in &hints {
                ui.add_space(4.0);
                ui.label(RichText::new(strong).font(fonts::strong(13.0)).strong());
                ui.weak(*weak);
            }
        });
    }));
    covered
}

fn measuring(ruler: &Ruler) -> Vec<(String, &'static str)> {
    let mut hints = match ruler.reading {
        Some(span) => vec![
            (length(span.length()), "apart"),
            (length(span.with_y(0.0).length()), "on the level"),
            (length(span.y.abs()), "in height"),
        ],
        None => vec![("Click".into(), if ruler.awaits_end() { "the other end" } else { "two points" })],
    };
    hints.push(("Esc".into(), if ruler.awaits_end() { "start again" } else { "done" }));
    hints
}

fn buttons(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let mode = shell.rig.mode;
    ui.spacing_mut().item_spacing.x = 2.0;
    if crate::touring::transport(ui, shell, asked) {
        return;
    }
    if let Some((entity, board)) = shell.rig.faced().and_then(|entity| shell.items.board_of(entity)) {
        if shell.solo.0.is_some() {
            let refresh = Action::Chore(Chore::Refresh);
            board.agent.is_some().then(|| action_button(ui, asked, refresh, icon::ARROWS_CLOCKWISE, "", false));
            return action_button(ui, asked, Action::Quit, icon::ARROW_SQUARE_IN, "Back to a tab", false);
        }
        action_button(ui, asked, Action::Back, icon::ARROW_U_UP_LEFT, "Back", false);
        ui.separator();
        board_facts::buttons(ui, board, asked, true);
        egui::Popup::menu(&icon_button(ui, icon::DOTS_THREE, "More")).show(|ui| {
            menus::prepare(ui);
            menus::of_item(ui, shell, entity, asked);
        });
        // A world's board is read beside its episode.
        if board.world.is_none() {
            return;
        }
        ui.separator();
    } else if let Some(walk) = shell.replayed() {
        crate::fields::replay_buttons(ui, walk, asked);
    } else if shell.solo.0.is_none() {
        let mut tool = |ui: &mut Ui, tool, symbol| {
            action_button(ui, asked, Action::Tool(tool), symbol, "", shell.arranging.tool == Some(tool));
        };
        tool(ui, Tool::Select, icon::SELECTION);
        tool(ui, Tool::Arrow, icon::ARROW_UP_RIGHT);
        action_button(ui, asked, Action::Chore(Chore::AddNote), icon::NOTE, "", false);
        ui.separator();
    }
    action_button(ui, asked, Action::FitAll, icon::CORNERS_OUT, "", false);
    let view = |ui: &mut Ui, asked: &mut _, aspect, symbol| {
        action_button(
            ui,
            asked,
            Action::View(aspect),
            symbol,
            "",
            shell.rig.plan.is_some_and(|(own, _)| own == aspect),
        );
    };
    view(ui, asked, Aspect::Top, icon::MAP_TRIFOLD);
    let Some(world) = shell.active() else { return };
    if !matches!(mode, CameraMode::Facing(_)) {
        view(ui, asked, Aspect::Front, icon::HOUSE_SIMPLE);
        view(ui, asked, Aspect::Side, icon::CAR_PROFILE);
        ui.separator();
        let look = &world.state.look;
        action_button(ui, asked, Action::Measure, icon::RULER, "", shell.ruler.on);
        action_button(ui, asked, Action::Slice, icon::STACK_SIMPLE, "", matches!(look.cut, Cut::Slice { .. }));
        action_button(ui, asked, Action::ClipBox, icon::CUBE_TRANSPARENT, "", look.clip_box.is_some());
        (world.agent().is_some() || world.state.driver.is_some()).then(|| ui.separator());
    }
    if world.agent().is_some() {
        action_button(ui, asked, Action::Follow, icon::NAVIGATION_ARROW, "", matches!(mode, CameraMode::Follow(_)));
        action_button(ui, asked, Action::AgentEye, icon::VIDEO_CAMERA, "", matches!(mode, CameraMode::Eye(_)));
    }
    if world.state.driver.is_some() {
        action_button(ui, asked, Action::NextEpisode, icon::ARROW_COUNTER_CLOCKWISE, "", false);
        action_button(ui, asked, Action::Drive, icon::STEERING_WHEEL, "Drive", shell.is_driving());
    }
}

fn empty(ui: &mut Ui, asked: &mut Vec<Action>) {
    ui.set_width(450.0);
    ui.label(RichText::new("Nothing here yet").font(fonts::strong(18.0)).strong());
    ui.label("Watch an agent explore an apartment, or drop a point cloud, a mesh, a trajectory, a map or a ROS 2 bag on this window.");
    ui.label("To have your own agent build dashboards here, add the command “agent-canvas mcp” to its MCP servers.");
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        action_button(ui, asked, Action::NewEpisode, icon::PLUS, "New episode", true);
        action_button(ui, asked, Action::NewGraph(None), crate::graphs::ICON, "New graph", false);
        action_button(ui, asked, Action::OpenDialog, icon::FOLDER_OPEN, "Open files", false);
        action_button(ui, asked, Action::Dialog(crate::dialogs::Wanted::Picker), icon::BLUEPRINT, "Templates", false);
    });
}
