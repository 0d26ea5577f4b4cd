//! The search for a node to add where the pointer is.

use egui::{Align, Key, Layout, Modifiers, Pos2, Sense, Ui, vec2};

use super::parts::{self, ROW};
use crate::{
    cards::Stage,
    kinds::{
        controls::TextField,
        graph::{
            editor::{Editor, End, Popup},
            entries,
        },
        readout,
    },
    theme::Palette,
};

const LISTED: usize = 8;
const ABOUT_HEIGHT: f32 = 46.0;

pub fn show(
    ui: &mut Ui,
    editor: &mut Editor,
    at: Pos2,
    (mut query, mut cursor): (String, usize),
    wire: Option<End>,
    stage: &mut Stage,
) {
    let (reading, far) = (editor.document.reading.clone(), wire.as_ref().map(|end| editor.port_of(end)));
    let search =
        |query: &str| entries::search(&reading.entries, query, wire.as_ref().map(End::sought).zip(far.as_ref()));
    // The field stays where it is, however few there are below it.
    let mut rect = parts::kept_within(ui, at - vec2(0.0, 20.0), vec2(300.0, LISTED as f32 * ROW + ABOUT_HEIGHT + 48.0));
    rect.max.y -= LISTED.saturating_sub(search(&query).len()) as f32 * ROW;
    let ui = &mut parts::floating(ui, "finder", rect, 6.0, Layout::top_down(Align::Min));
    editor.floating.push(rect);
    let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
        .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
    let id = ui.id().with("query");
    if !ui.memory(|memory| memory.has_focus(id)) {
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    let placeholder = far.as_ref().map_or("Add a node".into(), |far| format!("Add a node that fits {}", far.wire));
    let (field, _) = TextField { label: "Find a node", placeholder: &placeholder, ..TextField::default() }
        .show(ui, id, &mut query, stage);
    let found = search(&query);
    let notches = |event: &egui::Event| {
        if let egui::Event::MouseWheel { delta, .. } = event { -delta.y.signum() as isize } else { 0 }
    };
    let turned: isize = ui.input(|input| input.events.iter().map(notches).sum());
    cursor = if field.changed() { 0 } else { cursor };
    cursor = (cursor + down).saturating_sub(up).saturating_add_signed(turned).min(found.len().saturating_sub(1));
    ui.add_space(6.0);
    let (mut chosen, mut described) = (found.get(cursor).filter(|_| enter > 0), found.get(cursor));
    for (index, entry) in found.iter().enumerate().skip((cursor + 1).saturating_sub(LISTED)).take(LISTED) {
        let row = parts::row(
            ui,
            (entry.badge.icon, entry.badge.hue.color(ui)),
            &entry.title,
            &entry.category,
            index == cursor,
            Sense::CLICK,
        );
        described = row.hovered().then_some(entry).or(described);
        chosen = chosen.or(row.clicked().then_some(entry));
    }
    let foot = rect.with_min_y(rect.bottom() - ABOUT_HEIGHT);
    ui.painter().hline(foot.x_range(), foot.top(), (1.0, Palette::current(ui).border));
    readout::paint_note(
        ui,
        foot.shrink2(vec2(12.0, 7.0)),
        described.map_or("No node matches.", |entry| &entry.about),
        Align::Min,
    );
    match chosen {
        Some(entry) => {
            ui.memory_mut(|memory| memory.surrender_focus(id));
            editor.add(entry, Some(editor.view.in_graph(at)), wire.as_ref());
        }
        None => editor.popup = Some(Popup::Finder { at, query, cursor, wire }),
    }
}
