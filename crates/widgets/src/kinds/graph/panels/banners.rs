//! What is said over the graph: how to begin, what waits for a person, and why something was refused.

use canvas_model::GraphOrder;
use egui::{Align, Align2, FontId, Layout, Pos2, Rect, Ui, vec2};
use egui_phosphor::regular as icon;

use super::parts::{self, ROW, Tool};
use crate::{
    fonts,
    kinds::{
        graph::editor::{Editor, Tab},
        readout,
    },
    text::counted,
    theme::Palette,
};

const HOW_TO_BEGIN: &str = "Drag a node in from the catalogue, or double-click here to search for one. \
    Most agents start with an Environment and a Loop.\n\nDrag from a port to wire it, or to empty space to see what fits. \
    Drag with the right button to pan.";

pub fn show(ui: &mut Ui, room: Rect, editor: &mut Editor) {
    let reading = editor.document.reading.clone();
    let (board, top) = (&reading.board, room.center_top() + vec2(0.0, 10.0));
    if editor.document.plan.blocks.is_empty() && !board.read_only {
        match editor.document.path.is_empty() {
            true => parts::centred(ui, room, "Draw an agent", HOW_TO_BEGIN),
            false => parts::centred(
                ui,
                room,
                "An empty composite",
                "Add an Input and an Output for its ports, and nodes between them.",
            ),
        }
    }
    if board.read_only {
        if banner(ui, editor, top, icon::FILM_STRIP, "This graph is part of a recording.", &["Edit a copy"]).is_some() {
            editor.order(GraphOrder::New(Some(board.graph.to_json())));
        }
    } else if board.conflict {
        let answer = banner(
            ui,
            editor,
            top,
            icon::WARNING,
            "Its file has been changed too.",
            &["Load the file", "Overwrite it"],
        );
        answer
            .into_iter()
            .for_each(|answer| editor.order(if answer == 0 { GraphOrder::Reload } else { GraphOrder::Overwrite }));
    } else if !board.hooks_awaiting.is_empty() {
        let words =
            format!("Runs leave out {} that you have not allowed.", counted(board.hooks_awaiting.len(), "hook"));
        if banner(ui, editor, top, icon::TERMINAL_WINDOW, &words, &["Review"]).is_some() {
            editor.go_to(Vec::new());
            editor.choose([]);
            editor.open_tab(Some(Tab::Settings));
        }
    } else if !reading.audit.leaks.is_empty()
        && editor.tab != Some(Tab::Problems)
        && banner(ui, editor, top, icon::CROWN_SIMPLE, "Ground truth reaches the action.", &["Show how"]).is_some()
    {
        editor.open_tab(Some(Tab::Problems));
    }
    if let Some((words, _)) = editor.remark.clone() {
        let foot = room.center_bottom() - vec2(0.0, if room.width() < 900.0 { 100.0 } else { 54.0 });
        banner(ui, editor, foot, icon::INFO, &words, &[]);
    }
}

/// Gives the index of the answer that was pressed.
fn banner(ui: &mut Ui, editor: &mut Editor, top: Pos2, symbol: &str, words: &str, answers: &[&str]) -> Option<usize> {
    let (palette, font) = (Palette::current(ui), FontId::proportional(12.5));
    let width_of = |answer: &&str| {
        ui.painter().layout_no_wrap((*answer).into(), fonts::strong(12.5), palette.accent).size().x + 14.0
    };
    let buttons: f32 = answers.iter().map(width_of).sum();
    let widest = (editor.room.map_or(0.0, |room| room.width()) - buttons - 80.0).clamp(120.0, 520.0);
    let size = readout::wrap(ui, words, font.clone(), palette.text, vec2(widest, 50.0), Align::Min).size();
    let rect = Align2::CENTER_TOP.anchor_size(top, vec2(size.x + buttons + 50.0, size.y.max(ROW) + 8.0));
    let ui = &mut parts::floating(ui, symbol, rect, 4.0, Layout::right_to_left(Align::Center));
    editor.floating.push(rect);
    ui.painter().text(
        rect.left_center() + vec2(19.0, 0.0),
        Align2::CENTER_CENTER,
        symbol,
        fonts::icons(16.0),
        palette.warning,
    );
    let place = Rect::from_min_size(rect.left_center() + vec2(34.0, -size.y / 2.0), vec2(widest, 50.0));
    readout::paint_words(ui, place, words, font, palette.text, Align::Min);
    let mut is_pressed =
        |name: &str| Tool { name, words: name, ink: Some(palette.accent), ..Tool::default() }.show(ui).clicked();
    (0..answers.len()).rev().filter(|index| is_pressed(answers[*index])).min()
}
