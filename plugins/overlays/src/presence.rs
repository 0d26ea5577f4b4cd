//! Tells the engine what the person is doing, and decides whether an agent may have the camera.

use std::time::Duration;

use bevy::prelude::*;
use canvas_cards::{CardDesk, Proposed};
use canvas_link::{BoardState, EngineState, Invited, Link, Pace, Waker};
use canvas_model::{Command, Presence, Sight};
use canvas_render::Scene;
use canvas_space::{CameraMode, CameraMove, Viewport};

use crate::{Asked, Shell, actions::Action};

/// The camera stays a person's for this long after they last moved it.
const HANDS_ON: Duration = Duration::from_secs(5);

/// Somewhere that an agent would like the person to go, and that they have not been taken to.
pub(crate) struct Offer {
    pub words: String,
    pub action: Action,
    unasked: bool,
    /// A world is offered by its name, so that the offer outlasts an episode.
    world_name: Option<String>,
}

#[derive(Resource, Default)]
pub(crate) struct Offered(pub Option<Offer>);

pub(crate) fn attend(
    shell: Shell,
    (mut link, mut offered, mut asked, mut pace): (ResMut<Link>, ResMut<Offered>, ResMut<Asked>, ResMut<Pace>),
    (mut invitations, mut moves): (MessageReader<Invited>, MessageWriter<CameraMove>),
    (engine, viewport, scene, waker): (Res<EngineState>, Res<Viewport>, Res<Scene>, Res<Waker>),
    (desk, proposed, mouse): (Res<CardDesk>, Res<Proposed>, Res<ButtonInput<MouseButton>>),
    chat: Res<crate::chat::Chat>,
    mut told: Local<Option<(u64, Presence)>>,
    mut waiting: Local<Vec<Invited>>,
    mut window: Single<&mut Window>,
) {
    waiting.extend(invitations.read().cloned());
    if !engine.known || viewport.free.is_empty() {
        return;
    }
    let hands_on = shell.rig.touched.and_then(|time| HANDS_ON.checked_sub(time.elapsed()));
    hands_on.into_iter().for_each(|rest| waker.wake_after(rest));
    let busy = hands_on.is_some()
        || matches!(shell.rig.mode, CameraMode::Follow(_) | CameraMode::Eye(_))
        || shell.is_driving()
        || desk.typing
        || viewport.keyboard_taken && !chat.is_waiting()
        || proposed.0.is_some()
        || mouse.get_pressed().len() > 0;
    let open = shell.rig.faced().and_then(|entity| shell.items.board_of(entity));
    let presence = (
        engine.snapshots,
        Presence {
            open_board: open.map(|(_, board)| board.board.id.clone()),
            busy,
            is_popped_out: shell.solo.0.is_some(),
        },
    );
    if told.as_ref() != Some(&presence) && !engine.stopped {
        link.send(Command::Attend(told.insert(presence).1.clone()));
    }

    let top_is_in_sight = |board: &BoardState| {
        let top = board.to_canvas().transform_point3(
            board.layout.header.max().as_dvec2().with_x(board.layout.size.x as f64 / 2.0).extend(0.0),
        );
        scene.lens.project(top).is_some_and(|pixel| viewport.free.contains(pixel))
    };
    // Questions stand at the top.
    let is_being_read = |(entity, board): (Entity, &BoardState)| {
        (board.watched || shell.rig.faced() == Some(entity)) && (board.prompts.is_empty() || top_is_in_sight(board))
    };
    let mut sees_nothing = scene.extents().next().is_none();
    // What a person has just made or opened may still be on its way.
    let is_ready = |Invited(invitation): &mut Invited| match &invitation.sight {
        Sight::Board { id, .. } => match shell.items.board(id) {
            Some(board) if !board.is_read => {
                link.hurry(vec![id.clone()]);
                false
            }
            board => board.is_some() || link.is_idle(),
        },
        Sight::Moment { world, .. } => {
            shell.worlds.by_id(Some(*world)).is_none_or(|w| w.layers.loaded || w.layers.problem.is_some())
        }
        _ => true,
    };
    for Invited(invitation) in waiting.extract_if(.., is_ready) {
        if let Sight::Moment { world, seconds: Some(seconds), .. } = invitation.sight {
            asked.extend(
                shell.worlds.by_id(Some(world)).map(|found| Action::SeekIn(world, found.layers.nanos(seconds))),
            );
        }
        // A link is followed from another program.
        if invitation.agent.is_empty() && !window.focused {
            window.focused = true;
        }
        let Some(flight) = shell.items.flight_to(&invitation.sight) else { continue };
        // One from no agent is the person's own wish.
        let busy = busy && !invitation.agent.is_empty();
        let action = if let Sight::World(id) = invitation.sight { Action::Visit(id) } else { Action::Fly(flight) };
        let board = if let CameraMove::Focus(entity) = flight { shell.items.board_of(entity) } else { None };
        // Unasked, the camera is taken only where it shows nothing else.
        let is_alone = scene
            .extents()
            .all(|(owner, _)| shell.items.board_of(owner).map(|(own, _)| own) == board.map(|(own, _)| own));
        let goes =
            !invitation.unasked || shell.rig.faced().is_none() && (sees_nothing || is_alone && !scene.quads.is_empty());
        if !busy && goes {
            // Keys would otherwise act on something that is now out of sight.
            asked.extend(board.is_some().then(|| Action::SelectThese(Vec::new())));
            match action {
                Action::Fly(flight) => _ = moves.write(flight),
                visit => asked.push(visit),
            }
            pace.moving = true;
            (offered.0, sees_nothing) = (None, false);
        } else if !invitation.unasked || !board.is_some_and(is_being_read) {
            let world = if let Sight::World(id) = invitation.sight { shell.worlds.by_id(Some(id)) } else { None };
            let world_name = world.map(|world| world.state.info.name.clone());
            let words = match (board, &invitation.sight) {
                (Some((_, board)), _) if !board.prompts.is_empty() => format!("has a question on {}", board.title()),
                (Some((_, board)), _) => format!("would like to show you {}", board.title()),
                (_, Sight::World(_)) => {
                    format!("would like to show you {}", world_name.as_deref().unwrap_or("a world"))
                }
                _ => "would like to show you the whole canvas".into(),
            };
            offered.0 = Some(Offer {
                words: format!("{} {words}", invitation.agent),
                action,
                unasked: invitation.unasked,
                world_name,
            });
        }
    }
    if let Some(Offer { world_name: Some(name), action, .. }) = &mut offered.0
        && let Some(world) = shell.worlds.all().iter().rfind(|world| world.state.info.name == *name)
    {
        *action = Action::Visit(world.state.id);
    }
    let is_spent = |offer: &mut Offer| match offer.action {
        Action::Visit(id) => shell.rig.mode == CameraMode::Follow(id) || shell.is_driving(),
        Action::Fly(CameraMove::Focus(entity)) => {
            !shell.items.contains(entity)
                || (offer.unasked || !busy)
                    && shell.items.board_of(entity).is_some_and(|board| board.0 == entity && is_being_read(board))
        }
        _ => false,
    };
    offered.0.take_if(is_spent);
}
