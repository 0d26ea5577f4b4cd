//! The bar above the tiles.

use canvas_field::Key;
use egui::{Align, Id, Layout, Rect, Ui, UiBuilder, vec2};
use egui_phosphor::regular as icon;

use super::{
    Command, look,
    menu::{self, Subject},
    viewer::Viewer,
};
use crate::{
    cards::Stage,
    kinds::{controls::TextField, graph::parts::Tool},
    text::grouped,
};

pub const HEIGHT: f32 = 44.0;
/// In a narrower bar, buttons have no words.
const ROOM_FOR_WORDS: f32 = 980.0;

/// Only one field is open at a time.
pub fn query_id() -> Id {
    Id::new("the field's query")
}

pub fn show(ui: &mut Ui, bar: Rect, viewer: &mut Viewer, stage: &mut Stage) {
    let (bar, is_worded) = (bar.shrink2(vec2(10.0, 7.0)), bar.width() >= ROOM_FOR_WORDS);
    let query = bar.with_max_x(bar.left() + (bar.width() * 0.3).min(250.0));
    let is_wrong = viewer.arrangement.fault.is_some();
    let field = TextField {
        label: "Find episodes",
        placeholder: "Find an id, or try spl < 0.5",
        is_wrong,
        ..TextField::default()
    };
    let within = &mut ui.new_child(UiBuilder::new().id_salt("query").max_rect(query));
    if field.show(within, query_id(), &mut viewer.choice.query, stage).1 {
        viewer.choose_found();
    }

    let rest = bar.with_min_x(query.right() + 8.0);
    let mut part = |name, layout| {
        let mut part = ui.new_child(UiBuilder::new().id_salt(name).max_rect(rest).layout(layout));
        part.spacing_mut().item_spacing.x = 2.0;
        part
    };
    let (left, right) = (
        &mut part("left", Layout::left_to_right(Align::Center)),
        &mut part("right", Layout::right_to_left(Align::Center)),
    );
    let (choice, reading, arrangement) = (viewer.choice.clone(), viewer.reading.clone(), viewer.arrangement.clone());
    let (field, is_grid, colouring) = (&reading.field, viewer.overlay.is_none(), viewer.colouring());
    let mut press = |ui: &mut Ui, command: Command, icon, words: &str, is_on| {
        let words = if is_worded { words } else { "" };
        let response =
            Tool { icon, name: command.name(), words, keys: command.keys(), is_on, ..Tool::default() }.show(ui);
        response.clicked().then(|| viewer.run(ui, command, stage));
        let is_its_own = |menu: &&mut menu::Menu| Subject::command(menu.subject) == command;
        viewer.menu.as_mut().filter(is_its_own).into_iter().for_each(|menu| menu.button = response.rect);
    };
    let named = |key: &Option<Key>, otherwise: &str| key.as_ref().map_or(otherwise.into(), menu::caption);
    let scene = field.scenes.iter().find(|scene| Some(&scene.name) == choice.scene.as_ref());
    press(left, Command::Scene, icon::HOUSE_LINE, scene.map_or("All scenes", |scene| scene.title()), scene.is_some());
    if is_grid {
        press(left, Command::Group, icon::ROWS, &named(&choice.group, "Group"), choice.group.is_some());
        press(left, Command::Sort, icon::SORT_ASCENDING, &named(&choice.sort, "Sort"), choice.sort.is_some());
        choice.is_sorting().then(|| press(left, Command::Reverse, icon::ARROWS_DOWN_UP, "", choice.is_reversed));
    }
    let coloured = colouring.0.map(|index| look::caption(&field.metrics[index].name));
    press(left, Command::Colour, icon::PALETTE, coloured.as_deref().unwrap_or("Colour"), coloured.is_some());
    if arrangement.unsorted > 0 && is_grid {
        press(
            left,
            Command::Resort,
            icon::ARROWS_CLOCKWISE,
            &format!("Sort in {} new", grouped(arrangement.unsorted)),
            true,
        );
    }
    press(right, Command::Fit, icon::CORNERS_OUT, "", false);
    press(right, Command::Overlay, icon::FIRE, "Heat map", !is_grid);
    if !choice.query.is_empty() || !choice.outcomes.is_empty() || choice.scene.is_some() && is_grid {
        let [shown, all] = [arrangement.order.len(), field.tiles.len()].map(grouped);
        press(right, Command::All, icon::FUNNEL_X, &format!("{shown} of {all}"), true);
    }
}
