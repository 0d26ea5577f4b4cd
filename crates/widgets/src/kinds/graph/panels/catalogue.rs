//! The list of all that can be added, by category.

use std::collections::HashSet;

use canvas_graph::Port;
use egui::{Rect, ScrollArea, Sense, Ui, vec2};
use egui_phosphor::regular as icon;

use super::parts::{self, Tip};
use crate::{
    cards::Stage,
    fonts,
    kinds::{
        controls::TextField,
        graph::{
            editor::{Editor, Gesture, Tab},
            entries::{self, Entry},
        },
    },
    text,
    theme::Palette,
};

#[derive(Default)]
struct Browsing {
    query: String,
    folded: HashSet<String>,
}

pub fn show(ui: &mut Ui, editor: &mut Editor, stage: &mut Stage) {
    let (reading, id, palette) = (editor.document.reading.clone(), ui.id(), Palette::current(ui));
    stage.remember(id, |Browsing { query, folded }, stage| {
        let field = TextField { label: "Search the catalogue", placeholder: "Search nodes", ..TextField::default() };
        let (_, is_entered) = field.show(ui, id.with("query"), query, stage);
        let (found, is_searching) = (entries::search(&reading.entries, query, None), !query.trim().is_empty());
        found
            .first()
            .filter(|_| is_entered && is_searching)
            .into_iter()
            .for_each(|first| editor.add(first, None, None));
        ui.spacing_mut().item_spacing.y = 0.0;
        stage.scroll(ui, ScrollArea::vertical(), |ui, _, _| {
            for fault in &reading.board.faults {
                if parts::row(ui, (icon::WARNING, palette.bad), &fault.name, "Broken", false, Sense::click()).clicked()
                {
                    editor.open_tab(Some(Tab::Problems));
                }
            }
            for group in found.chunk_by(|a, b| is_searching || a.category == b.category) {
                let category = &group[0].category;
                if !is_searching && heading(ui, category, folded.contains(category)) && !folded.remove(category) {
                    folded.insert(category.clone());
                }
                group
                    .iter()
                    .filter(|_| is_searching || !folded.contains(category))
                    .for_each(|entry| row(ui, editor, entry));
            }
            found.is_empty().then(|| parts::quiet(ui, "No node matches."));
        });
    });
}

/// Returns whether it was pressed.
fn heading(ui: &mut Ui, category: &str, is_folded: bool) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 28.0), Sense::click());
    let (rect, color) = (rect.with_min_y(rect.top() + 6.0).shrink2(vec2(7.0, 0.0)), Palette::current(ui).muted);
    response.widget_info(|| {
        egui::WidgetInfo::labeled(egui::WidgetType::CollapsingHeader, true, format!("{category} nodes"))
    });
    text::paint_line(ui.painter(), rect.with_max_x(rect.right() - 14.0), category, fonts::strong(11.5), color);
    if is_folded || response.hovered() {
        let caret = if is_folded { icon::CARET_RIGHT } else { icon::CARET_DOWN };
        ui.painter().text(rect.right_center(), egui::Align2::RIGHT_CENTER, caret, fonts::icons(11.0), color);
    }
    response.clicked()
}

fn row(ui: &mut Ui, editor: &mut Editor, entry: &Entry) {
    let response =
        parts::row(ui, (entry.badge.icon, entry.badge.hue.color(ui)), &entry.title, "", false, Sense::click_and_drag());
    let pressed = ui.input(|input| input.pointer.press_origin().filter(|_| input.pointer.primary_pressed()));
    if let Some(at) = pressed.filter(|_| response.is_pointer_button_down_on()) {
        editor.gesture = Gesture::Carry(Box::new(entry.clone()), at);
    } else if response.clicked() && !response.clicked_by(egui::PointerButton::Primary) {
        editor.add(entry, None, None);
    } else if response.hovered() && matches!(editor.gesture, Gesture::None) {
        let names = |word, ports: &[Port]| {
            (!ports.is_empty())
                .then(|| format!("{word} {}", Vec::from_iter(ports.iter().map(|port| &*port.name)).join(", ")))
        };
        let lines = [Some(entry.about.clone()), names("Takes", &entry.inputs), names("Gives", &entry.outputs)];
        let beside = Rect::from_pos(response.rect.right_top() + vec2(14.0, -4.0));
        Tip { title: &entry.title, lines: lines.into_iter().flatten().collect(), ..Tip::default() }
            .show(ui, beside, None);
    }
}
