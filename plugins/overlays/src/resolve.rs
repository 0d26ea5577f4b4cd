//! Turns actions that depend on what is selected into those that say all.

use bevy::prelude::*;

use canvas_reading::Output;
use canvas_space::{Aspect, CameraMove};

use crate::{Asked, Shell, actions::Action, compare, saving::Saving, sections};

pub(crate) fn resolve(shell: Shell, mut asked: ResMut<Asked>) {
    for action in std::mem::take(&mut asked.0) {
        let meant = meaning(&shell, action, &asked);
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
