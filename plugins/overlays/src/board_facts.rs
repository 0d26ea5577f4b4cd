//! The properties of one board.

use canvas_export::Format;
use canvas_link::BoardState;
use canvas_model::{Component, Form, Seating, Step};
use canvas_widgets::{text, theme::Palette};
use egui::Ui;
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    arrangement::placement,
    chores::Chore,
    controls::{action_button, fact, heading},
    dialogs::Wanted,
    outline::Row,
    properties::title,
    saving::Saving,
    tabs,
};

pub(crate) fn show(ui: &mut Ui, shell: &Shell, placed: &BoardState, asked: &mut Vec<Action>) {
    title(ui, tabs::symbol(placed), placed.title(), asked);
    if placed.form == Form::Note {
        let edit = Action::Dialog(Wanted::Note(placed.board.id.clone()));
        action_button(ui, asked, edit, icon::PENCIL_SIMPLE, "Edit the note", false);
        return placement(ui, placed.item(), placed.placement, asked);
    }
    fact(ui, "Id", &placed.board.id);
    fact(ui, "Cards", (placed.cards.len().saturating_sub(placed.prompts.len())).to_string());
    if let Some(agent) = &placed.agent {
        fact(ui, "Agent", agent);
        fact(ui, "Updated", text::moment(placed.updated / 1000));
        fact(ui, "Kept as", text::caption(placed.lifecycle().name()));
    }
    placed.refreshed.next.into_iter().for_each(|next| fact(ui, "Refreshes", text::moment(next / 1000)));
    if let Some((_, cause)) = &placed.refreshed.failed {
        ui.colored_label(Palette::current(ui).bad, format!("The last refresh failed: {cause}"));
    }
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 1.0;
        buttons(ui, placed, asked, false);
    });
    if placed.seating != Seating::default() && placed.agent.is_some() {
        let reset = Step::Seat { board: placed.board.id.clone(), seating: Seating::default(), guests: None };
        action_button(ui, asked, reset.into(), icon::ARROW_COUNTER_CLOCKWISE, "Let the agent order the cards", false);
    }
    heading(ui, "Export as");
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 1.0;
        for (format, name) in [(Format::Pdf, "PDF"), (Format::Html, "HTML"), (Format::Svg, "SVG")] {
            action_button(ui, asked, Action::Chore(Chore::Export(format)), icon::DOWNLOAD_SIMPLE, name, false);
        }
    });
    let charts: Vec<_> = placed.cards.iter().filter(|entry| entry.component.kind == "chart").collect();
    (!charts.is_empty()).then(|| heading(ui, "Save a chart's data as CSV"));
    for chart in charts {
        let Component { id, title, .. } = &chart.component;
        let name = if title.is_empty() { id } else { title };
        let clicked = Row::new(icon::DOWNLOAD_SIMPLE, name, 0.0).show(ui, false).1.clicked();
        asked.extend(clicked.then(|| Saving::chart(name, chart, shell.worlds.by_id(chart.world))));
    }
    placement(ui, placed.item(), placed.placement, asked);
}

/// What is done most to a board. They are `worded` where there is room.
pub(crate) fn buttons(ui: &mut Ui, board: &BoardState, asked: &mut Vec<Action>, worded: bool) {
    let mut button = |chore, symbol, words, on| {
        action_button(ui, asked, Action::Chore(chore), symbol, if worded { words } else { "" }, on);
    };
    match board.keeping.saved {
        // Its card saves what it holds.
        _ if board.opens() => {}
        Some(_) => button(Chore::Save, icon::PENCIL_SIMPLE, "", false),
        None => button(Chore::Save, icon::FLOPPY_DISK, "Save", false),
    }
    button(Chore::Pin, icon::PUSH_PIN, "", board.keeping.pinned);
    if board.agent.is_some() {
        button(Chore::Refresh, icon::ARROWS_CLOCKWISE, "", board.refreshed.running_since.is_some());
        button(Chore::Schedule, icon::CLOCK, "", board.keeping.refresh.as_ref().is_some_and(|own| own.is_automatic()));
        button(Chore::Versions, icon::CLOCK_COUNTER_CLOCKWISE, "", false);
    }
    button(Chore::PopOut, icon::APP_WINDOW, "", false);
    button(Chore::Share, icon::SHARE_NETWORK, "Share", false);
}
