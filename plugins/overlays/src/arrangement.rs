//! What Properties has for arranging: exact placements, several things at once, and arrows.

use bevy::math::{DQuat, EulerRot};
use canvas_arranging::{Axis, Formation, Side};
use canvas_model::{Arrow, Item, Placement, Step};
use egui::{DragValue, Slider, Ui};
use egui_phosphor::regular as icon;

use crate::{
    Shell,
    actions::Action,
    chores::Chore,
    controls::{action_button, heading, property},
    dialogs::{Naming, Wanted},
    properties::title,
};

pub(crate) fn placement(ui: &mut Ui, item: Item, before: Placement, asked: &mut Vec<Action>) {
    heading(ui, "Placement");
    let mut placement = before;
    property(ui, "Position", |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for axis in placement.position.as_mut() {
            ui.add_sized(
                [48.0, 24.0],
                DragValue::new(axis)
                    .speed(0.02)
                    .custom_formatter(|metres, _| format!("{:.1}", (metres * 10.0).round() / 10.0 + 0.0))
                    .range(-1e9..=1e9),
            );
        }
    });
    let (yaw, lean, _) = before.rotation.to_euler(EulerRot::YXZ);
    let mut angles = [yaw, -lean].map(|angle| angle.to_degrees().round() + 0.0);
    let is_board = matches!(item, Item::Board(_));
    let mut turned =
        property(ui, "Turn", |ui| ui.add(Slider::new(&mut angles[0], -180.0..=180.0).integer().suffix("°")).changed());
    turned |= is_board
        && property(ui, "Lean", |ui| ui.add(Slider::new(&mut angles[1], 0.0..=89.0).integer().suffix("°")).changed());
    if turned {
        placement.rotation = DQuat::from_euler(EulerRot::YXZ, angles[0].to_radians(), -angles[1].to_radians(), 0.0);
    }
    let scale = DragValue::new(&mut placement.scale).speed(before.scale * 0.005).max_decimals(2).suffix("×");
    property(ui, "Scale", |ui| ui.add(scale.range(0.01..=1e4).clamp_existing_to_range(false)));
    asked.extend((placement != before).then_some(Action::Place(item, placement)));
    ui.add_space(10.0);
    action_button(ui, asked, Action::Chore(Chore::Delete), icon::TRASH, "Take off the canvas", false);
}

fn buttons(ui: &mut Ui, asked: &mut Vec<Action>, row: &[(Chore, &str, &str)]) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 1.0;
        row.iter()
            .for_each(|(chore, symbol, words)| action_button(ui, asked, Action::Chore(*chore), symbol, words, false));
    });
}

pub(crate) fn lining_up(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    heading(ui, "Align and distribute");
    let alignments = [
        (Chore::Align(Axis::Across, Side::Low), icon::ALIGN_LEFT, ""),
        (Chore::Align(Axis::Across, Side::Middle), icon::ALIGN_CENTER_HORIZONTAL, ""),
        (Chore::Align(Axis::Across, Side::High), icon::ALIGN_RIGHT, ""),
        (Chore::Align(Axis::Up, Side::High), icon::ALIGN_TOP, ""),
        (Chore::Align(Axis::Up, Side::Middle), icon::ALIGN_CENTER_VERTICAL, ""),
        (Chore::Align(Axis::Up, Side::Low), icon::ALIGN_BOTTOM, ""),
        (Chore::Distribute(Axis::Across), icon::COLUMNS, ""),
        (Chore::Distribute(Axis::Up), icon::ROWS, ""),
    ];
    buttons(ui, asked, &alignments[..if shell.selection.count() > 2 { 8 } else { 6 }]);
    heading(ui, "Lay out as");
    let formations = [
        (Chore::Form(Formation::Grid), icon::GRID_FOUR, "Grid"),
        (Chore::Form(Formation::Wall), icon::WALL, "Wall"),
        (Chore::Form(Formation::Arc), icon::PANORAMA, "Arc"),
    ];
    buttons(ui, asked, &formations);
}

pub(crate) fn several(ui: &mut Ui, shell: &Shell, asked: &mut Vec<Action>) {
    let count = shell.selection.count();
    let group = shell.marks.groups.iter().find(|(_, group)| {
        let mut members = group.members.iter().filter_map(|item| shell.items.entity(item));
        members.clone().count() == count && members.all(|member| shell.is_selected(member))
    });
    title(ui, icon::SELECTION, &group.map_or(format!("{count} selected"), |(_, group)| group.name.clone()), asked);
    lining_up(ui, shell, asked);
    ui.separator();
    if let Some((id, group)) = group {
        let rename = Wanted::Name(Naming::Group(id.clone(), group.clone(), Vec::new()), group.name.clone());
        action_button(ui, asked, Action::Dialog(rename), icon::PENCIL_SIMPLE, "Rename the group", false);
        action_button(ui, asked, Action::Chore(Chore::Ungroup), icon::SELECTION_SLASH, "Ungroup", false);
    } else {
        action_button(ui, asked, Action::Chore(Chore::Group), icon::SELECTION, "Group", false);
    }
    action_button(ui, asked, Action::Chore(Chore::Duplicate), icon::COPY_SIMPLE, "Duplicate", false);
    action_button(ui, asked, Action::Chore(Chore::Delete), icon::TRASH, "Take off the canvas", false);
}

pub(crate) fn arrow(ui: &mut Ui, shell: &Shell, id: &str, asked: &mut Vec<Action>) {
    let Some(arrow) = shell.marks.arrows.get(id) else { return };
    title(ui, icon::ARROW_UP_RIGHT, if arrow.label.is_empty() { "Arrow" } else { &arrow.label }, asked);
    let label = Wanted::Name(Naming::Arrow(id.into(), arrow.clone()), arrow.label.clone());
    action_button(
        ui,
        asked,
        Action::Dialog(label),
        icon::TEXT_T,
        if arrow.label.is_empty() { "Label it" } else { "Change the label" },
        false,
    );
    let reversed = Arrow { ends: [arrow.ends[1].clone(), arrow.ends[0].clone()], ..arrow.clone() };
    action_button(ui, asked, Step::Arrow(id.into(), Some(reversed)).into(), icon::ARROWS_LEFT_RIGHT, "Reverse", false);
    action_button(ui, asked, Action::Chore(Chore::Delete), icon::TRASH, "Delete", false);
}
