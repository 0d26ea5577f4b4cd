//! Grouping, aligning and laying out the selection.

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};
use canvas_arranging::{Body, Formation, Span};
use canvas_model::{BoardLayout, Group, Item, METRES_PER_POINT, OVERVIEW_PITCH, Placement, STANDARD_COLUMNS, Step};
use canvas_space::{CameraMove, new_id};

use super::Done;
use crate::{
    Shell,
    actions::Action,
    dialogs::{Naming, Wanted},
};

pub(super) fn bodies(shell: &Shell, entities: &[Entity]) -> Vec<(Item, Body)> {
    entities.iter().filter_map(|entity| shell.items.item(*entity).zip(shell.items.body(*entity))).collect()
}

/// Moves each whole group as one, unless one group is all that is selected.
pub(super) fn shift(shell: &Shell, fewest: usize, offsets: impl FnOnce(&[Vec<Body>]) -> Vec<DVec3>) -> Done {
    let (mut loose, mut units) = (bodies(shell, &shell.selection.all()), Vec::<Vec<_>>::new());
    for group in shell.marks.groups.values() {
        let inside = loose.iter().filter(|(item, _)| group.members.contains(item)).count();
        if inside > 0 && (inside < loose.len() || !units.is_empty()) {
            units.push(loose.extract_if(.., |(item, _)| group.members.contains(item)).collect());
        }
    }
    units.extend(loose.into_iter().map(|one| vec![one]));
    if units.len() < fewest {
        return Err(if fewest == 2 { "Select two things or more" } else { "Select three things or more" });
    }
    let plain: Vec<Vec<_>> = units.iter().map(|unit| unit.iter().map(|(_, body)| *body).collect()).collect();
    let moved = units.into_iter().zip(offsets(&plain)).flat_map(|(unit, offset)| {
        unit.into_iter().map(move |(item, body)| Step::place(item, body.moved(offset).placement))
    });
    Ok(vec![Action::Edit(moved.collect())])
}

/// The camera goes along, so the placements are shown ahead of the engine.
pub(super) fn form(shell: &Shell, formation: Formation) -> Done {
    let mut chosen = shell.selection.all();
    // A world stays on the ground.
    chosen.retain(|entity| formation == Formation::Grid || shell.items.board_of(*entity).is_some());
    let (items, bodies): (Vec<_>, Vec<_>) = bodies(shell, &chosen).into_iter().unzip();
    if items.len() < 2 {
        return Err(if formation == Formation::Grid {
            "Select two things or more"
        } else {
            "Select two boards or more"
        });
    }
    let placed = items.into_iter().zip(canvas_arranging::form(&bodies, formation));
    let steps = placed.map(|(item, placement)| Step::place(item, placement));
    Ok(vec![Action::Edit(steps.collect()), Action::SelectThese(chosen), Action::Fly(CameraMove::FocusSelection)])
}

/// Dissolves each group that something selected is in.
pub(super) fn ungroup(shell: &Shell) -> Vec<Step> {
    let is_selected = |item: &Item| shell.items.entity(item).is_some_and(|entity| shell.selection.contains(entity));
    let touched = shell.marks.groups.iter().filter(|(_, group)| group.members.iter().any(is_selected));
    touched.map(|(id, _)| Step::Group(id.clone(), None)).collect()
}

pub(super) fn group(shell: &Shell) -> Done {
    let members: Vec<_> = bodies(shell, &shell.selection.all()).into_iter().map(|(item, _)| item).collect();
    if members.len() < 2 {
        return Err("Select two things or more");
    }
    // Nothing is in two groups.
    let leave = |(id, old): (&String, &Group)| {
        let rest: Vec<_> = old.members.iter().filter(|item| !members.contains(item)).cloned().collect();
        let left = (rest.len() > 1).then(|| Group { members: rest.clone(), name: old.name.clone() });
        (rest.len() < old.members.len()).then(|| Step::Group(id.clone(), left))
    };
    let first = shell.marks.groups.iter().filter_map(leave).collect();
    let naming = Naming::Group(new_id("group"), Group { name: String::new(), members }, first);
    Ok(vec![Action::Dialog(Wanted::Name(naming, format!("Group {}", shell.marks.groups.len() + 1)))])
}

/// For a new board of the usual width.
pub(super) fn beside_all(shell: &Shell) -> Placement {
    let all: Vec<_> = shell.items.all().filter_map(|entity| shell.items.body(entity)).collect();
    let room = f64::from(BoardLayout::width(STANDARD_COLUMNS)) * METRES_PER_POINT * 0.6;
    let x = if all.is_empty() { 0.0 } else { Span::of(&all, DVec3::X).high + room };
    Placement { position: DVec3::X * x, rotation: DQuat::from_rotation_x(-OVERVIEW_PITCH), scale: 1.0 }
}
