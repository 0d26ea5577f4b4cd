//! Turns actions that depend on what is selected into those that say all.

use bevy::prelude::*;

use canvas_reading::Output;
use canvas_space::{Aspect, CameraMove};

use crate::{
    Asked, Shell,
    actions::Action,
    chores::{Chore, Clipboard},
    compare, contrast,
    saving::Saving,
    sections, solo,
};

pub(crate) fn resolve(shell: Shell, mut asked: ResMut<Asked>, mut clipboard: Local<Clipboard>) {
    let mut at = shell.pointer.position.unwrap_or(shell.scene.lens.size.as_vec2() / 2.0);
    for action in std::mem::take(&mut asked.0) {
        let is_board = || shell.subject().is_some_and(|entity| shell.items.board_of(entity).is_some());
        let action = if action == Action::SaveSelection && is_board() { Action::Chore(Chore::Save) } else { action };
        let meant = match action {
            _ if shell.solo.0.is_some() && !solo::allows(&shell, &action) => continue,
            Action::Aim(pixel) => {
                at = pixel;
                continue;
            }
            Action::Chore(chore) => chore.meaning(&shell, shell.subject(), at, &mut clipboard),
            Action::Contrast(wish) => contrast::meaning(&shell, wish),
            Action::Dive(wish) if shell.contrast().is_some() => contrast::leave(&shell, wish).into_iter().collect(),
            Action::Back if shell.leaves_contrast() => contrast::go_back(&shell),
            other => meaning(&shell, other, &asked),
        };
        asked.extend(meant);
    }
}

/// The `earlier` actions of this frame have not been carried out yet.
fn meaning(shell: &Shell, action: Action, earlier: &[Action]) -> Vec<Action> {
    let selected = shell.selection.0.and_then(|entity| shell.worlds.get(entity));
    let world = selected.or(shell.active());
    let meant = match action {
        Action::View(aspect) => {
            let subject = if aspect == Aspect::Top { selected } else { world };
            Action::Fly(CameraMove::Plan(aspect, subject.map(|world| world.entity)))
        }
        Action::Slice | Action::ClipBox => {
            let Some(world) = world else { return vec![Action::Hint("There is no world to cut")] };
            let toggled = if action == Action::Slice { sections::toggle_slice } else { sections::toggle_box };
            let look = earlier.iter().rev().find_map(|action| match action {
                Action::SetLook(id, look) if *id == world.state.id => Some(look),
                _ => None,
            });
            let look = toggled(shell, &world, look.unwrap_or(&world.state.look).clone());
            return vec![Action::SetLook(world.state.id, look), Action::Select(world.entity)];
        }
        Action::SaveSelection => {
            let layer = shell.selection.0.and_then(|entity| shell.worlds.layer(entity)).map(|layer| &layer.track);
            let saving = selected.and_then(|world| {
                let mut tracks =
                    layer.into_iter().chain(world.tracks().map(|(_, track)| track).filter(|_| layer.is_none()));
                tracks.find_map(|track| {
                    Some(Saving::layer(&world, track, *Output::of_kind(track.spec.key.kind).first()?))
                })
            });
            saving.unwrap_or(Action::Hint("Select a trajectory, a cloud, a map or a scalar to save"))
        }
        Action::CompareSelection => compare::selected(shell)
            .map_or(Action::Hint("Select one trajectory, then another with Shift"), |pair| {
                compare::action(&pair, shell.alignment.0)
            }),
        other => other,
    };
    vec![meant]
}
