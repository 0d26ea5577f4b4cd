//! Two agents in one world: the panel that has them side by side, and the ways to and from it.

mod panel;
mod rival;

use bevy::prelude::*;
use canvas_cards::DiveWish;
use canvas_contrast::COMPARISON_KIND;
use canvas_inspector::{Subject, Traces};
use canvas_link::{BoardState, Preferences, WorldRef, Worlds};
use canvas_model::{Command, Contrast, Item, RunOrder, Sight, Step};
use canvas_space::{CameraMode, CameraMove};

pub(crate) use self::panel::Panel;
use crate::{Shell, actions::Action};

pub(crate) const ICON: &str = egui_phosphor::regular::ARROWS_SPLIT;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Contrasting {
    ToParting,
    Close,
}

impl From<Contrasting> for Action {
    fn from(wish: Contrasting) -> Self {
        Self::Contrast(wish)
    }
}

impl Shell<'_, '_> {
    /// The world on the timeline, if it holds two agents and no board is being read.
    pub(crate) fn contrast(&self) -> Option<(WorldRef<'_>, &Contrast)> {
        let world = self.active().filter(|_| self.rig.faced().is_none() && self.solo.0.is_none())?;
        Some((world, world.state.contrast.as_deref()?))
    }

    pub(crate) fn faces_comparison(&self) -> bool {
        self.rig.faced().and_then(|entity| self.items.board_of(entity)).is_some_and(|(_, board)| is_comparison(board))
    }

    /// There is nothing nearer for Esc to leave.
    pub(crate) fn leaves_contrast(&self) -> bool {
        let is_busy = self.arranging.is_busy() || self.player.run.is_some() || self.ruler.on || self.rig.plan.is_some();
        let has_board = self.contrast().is_some_and(|(_, contrast)| self.items.board(&contrast.board).is_some());
        has_board && !is_busy && self.rig.mode == CameraMode::Free && self.selection.0.is_none()
    }
}

pub(crate) fn want_spans(worlds: Worlds, preferences: Res<Preferences>, mut traces: ResMut<Traces>) {
    if let Some(world) = worlds.by_id(preferences.active_world).filter(|world| world.state.contrast.is_some()) {
        (0..2).for_each(|side| traces.want(Subject::Rival(world.state.id, side)));
    }
}

pub(crate) fn meaning(shell: &Shell, wish: Contrasting) -> Vec<Action> {
    let Some((world, contrast)) = shell.contrast() else {
        return vec![Action::Hint("Open an episode of a comparison first")];
    };
    match wish {
        Contrasting::ToParting => {
            let Some(step) = contrast.parting else { return vec![Action::Hint("They took the same actions")] };
            let nanos = Contrast::time(step).nanos;
            let spot = (0..2).find_map(|side| Some(world.pose(&contrast.agent(side)?, nanos).translation));
            let flight =
                spot.map(|spot| CameraMove::Look(world.state.id, canvas_contrast::look_at(&world.state.info, spot)));
            [Action::SeekIn(world.state.id, nanos)].into_iter().chain(flight.map(Action::Fly)).collect()
        }
        Contrasting::Close => {
            let back = board_of(shell, contrast).map(Action::See);
            [Step::Delete(Item::World(world.state.id)).into()].into_iter().chain(back).collect()
        }
    }
}

/// Like a field's replay, the world stays only if a person has moved it.
pub(crate) fn go_back(shell: &Shell) -> Vec<Action> {
    match shell.contrast() {
        Some((world, _)) if !world.state.placed_by_person => meaning(shell, Contrasting::Close),
        _ => leave(shell, DiveWish::Return).into_iter().collect(),
    }
}

/// For another episode, or for the comparison, as one leaves a field's replay.
pub(crate) fn leave(shell: &Shell, wish: DiveWish) -> Option<Action> {
    let (_, contrast) = shell.contrast()?;
    Some(match wish {
        DiveWish::Return => {
            board_of(shell, contrast).map_or(Action::Hint("The comparison has left the canvas"), Action::See)
        }
        DiveWish::Turn(is_next) => match contrast.neighbours[usize::from(is_next)].clone() {
            Some(episode) => {
                Action::Send(Command::Run(RunOrder::Contrast { board: contrast.board.clone(), episode }).into())
            }
            None => Action::Hint("There are no more that way"),
        },
    })
}

fn board_of(shell: &Shell, contrast: &Contrast) -> Option<Sight> {
    shell.items.board(&contrast.board).map(|_| Sight::Board { id: contrast.board.clone(), component: None })
}

pub(crate) fn is_comparison(board: &BoardState) -> bool {
    board.opens() && board.cards[0].component.kind == COMPARISON_KIND
}

/// The folder of the run whose field this is. An agent's board may say anything, and is passed over.
fn folder_of(board: &BoardState) -> Option<&str> {
    board.cards.first().filter(|_| board.agent.is_none())?.card.run()
}

/// For each other run on the canvas, its name, and the action that compares this board's run against it.
pub(crate) fn offers<'a>(shell: &'a Shell, board: &'a BoardState) -> impl Iterator<Item = (&'a str, Action)> {
    let own = folder_of(board);
    own.into_iter().flat_map(|_| shell.items.boards()).filter_map(move |(_, other)| {
        let (a, b) = folder_of(other).zip(own).filter(|(a, b)| a != b)?;
        Some((other.title(), Action::Send(Command::Run(RunOrder::Compare { a: a.into(), b: b.into() }).into())))
    })
}
