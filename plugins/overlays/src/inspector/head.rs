//! The top of the inspector, and what it says when it has nothing to show.

use canvas_inspector::Subject;
use canvas_widgets::{fonts, text, theme::Palette};
use egui::{Align, FontId, Layout, RichText, Sense, Ui, WidgetInfo, WidgetType, vec2};
use egui_phosphor::regular as icon;

use super::{Inspecting, Pick};
use crate::{
    Shell,
    actions::Action,
    controls::{action_button, icon_button, list_row, paint_icon},
};

const ENDPOINT: &str = "127.0.0.1:4318";

/// What a person calls it.
pub(super) fn name<'a>(shell: &'a Shell, subject: Subject) -> &'a str {
    match subject {
        Subject::World(id) | Subject::Rival(id, _) => {
            shell.worlds.by_id(Some(id)).map_or("", |world| &world.state.info.name)
        }
        Subject::Trace(id) => shell.traces.summary(id).map_or("", |summary| &summary.name),
    }
}

pub(super) fn tabs(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let (palette, inspector) = (Palette::current(ui), &shell.inspector);
    let has_properties = inspector.is_crowded && shell.selection.0.is_some();
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 36.0), Layout::left_to_right(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 14.0;
        for (words, is_properties) in
            [("Inspector", false), ("Properties", true)].into_iter().take(1 + usize::from(has_properties))
        {
            let ink = if is_properties == inspector.shows_properties { palette.text } else { palette.muted };
            let tab =
                ui.add(egui::Label::new(RichText::new(words).font(fonts::strong(13.0)).color(ink)).sense(Sense::CLICK));
            if has_properties && is_properties == inspector.shows_properties {
                ui.painter().hline(tab.rect.x_range(), tab.rect.bottom() + 5.0, (2.0, palette.accent));
            }
            asked.extend(tab.clicked().then_some(Inspecting::ShowProperties(is_properties).into()));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            asked
                .extend(icon_button(ui, icon::X, "Close the inspector").clicked().then_some(Inspecting::Toggle.into()));
            let digest = inspector.subject.and_then(|subject| shell.traces.digest(subject));
            let thoughts = shell.preferences.thoughts_shown;
            if thoughts || digest.is_some_and(|digest| !digest.beats.is_empty() && !digest.rounds.is_empty()) {
                action_button(ui, asked, Inspecting::ToggleThoughts.into(), icon::CHAT_CENTERED_TEXT, "", thoughts);
            }
            if inspector.pick != Pick::Latest
                && icon_button(ui, icon::BROADCAST, "Follow the latest activity").clicked()
            {
                asked.push(Inspecting::Pick(Pick::Latest).into());
            }
        });
    });
}

/// Returns whether it was clicked.
pub(super) fn subject(ui: &mut Ui, shell: &Shell, is_open: bool) -> bool {
    let Some(subject) = shell.inspector.subject else { return false };
    let (palette, name) = (Palette::current(ui), name(shell, subject));
    let (rect, response) = list_row(ui, 28.0, false, name);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::ComboBox, true, "Choose a trace"));
    ui.painter().rect_stroke(rect, 6, (1.0, palette.border), egui::StrokeKind::Inside);
    let (symbol, hint) = match subject {
        Subject::World(_) | Subject::Rival(..) => (icon::GLOBE_SIMPLE, "At the playhead".into()),
        Subject::Trace(id) => {
            let began = shell.traces.summary(id).map(|summary| text::moment((summary.start / 1_000_000_000) as i64));
            (icon::TREE_VIEW, began.unwrap_or_default())
        }
    };
    paint_icon(ui, rect.left_center() + vec2(15.0, 0.0), symbol, 15.0, palette.accent);
    let caret = if is_open { icon::CARET_UP } else { icon::CARET_DOWN };
    paint_icon(ui, rect.right_center() - vec2(14.0, 0.0), caret, 12.0, palette.muted);
    crate::controls::paint_pair(ui, rect.with_min_x(rect.left() + 30.0).with_max_x(rect.right() - 28.0), name, &hint);
    response.clicked()
}

pub(super) fn empty(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let palette = Palette::current(ui);
    let listening = shell.engine.activity.listening.first();
    let mut code = |ui: &mut Ui, words: String| {
        let galley =
            ui.painter().layout(words.clone(), FontId::monospace(11.0), palette.text, ui.available_width() - 16.0);
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), galley.size().y + 14.0), Sense::CLICK);
        ui.painter().rect_filled(rect, 6, if response.hovered() { palette.raised } else { palette.card });
        ui.painter().galley(rect.min + vec2(8.0, 7.0), galley, palette.text);
        if response.on_hover_text("Copy").clicked() {
            asked.extend([Action::CopyText(words), Action::Hint("Copied")]);
        }
    };
    let way = |ui: &mut Ui, words: &str| {
        ui.add_space(10.0);
        ui.label(RichText::new(words).size(12.5).color(palette.muted));
    };
    ui.spacing_mut().item_spacing.y = 5.0;
    ui.add_space(8.0);
    ui.label(RichText::new("No traces yet").font(fonts::strong(15.0)).color(palette.text));
    ui.label("See what an agent thinks, calls and costs, step by step.");
    if listening.is_none() {
        way(ui, "From any framework that has OpenTelemetry, listen:");
        code(ui, format!("agent-canvas serve --otlp {ENDPOINT}"));
    }
    way(
        ui,
        if listening.is_some() { "Traces are taken. Start your agent with:" } else { "And start your agent with:" },
    );
    code(ui, format!("OTEL_EXPORTER_OTLP_ENDPOINT=http://{}", listening.map_or(ENDPOINT.into(), ToString::to_string)));
    way(ui, "From Python:");
    code(ui, "with canvas.span(\"plan\"): ...".into());
    way(ui, "Or ask the assistant something, run a graph, or open an OTLP file.");
    action_button(ui, asked, Action::OpenDialog, icon::FOLDER_OPEN, "Open a trace file", false);
    ui.add_space(10.0);
}
