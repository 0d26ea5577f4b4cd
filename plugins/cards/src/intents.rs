//! Carries out what a person asked of a card.

use std::time::Instant;

use bevy::prelude::*;
use canvas_inspector::{Subject, Traces};
use canvas_link::{BoardState, Directory, Layers, Link, Notices, Playhead, Sequel, WorldState};
use canvas_model::{Command, Deed, GraphOrder, Item, Level};
use canvas_space::{CameraMove, CardOf, DOUBLE_CLICK};
use canvas_widgets::cards::Intent;

use crate::card::CardFace;

/// What goes nowhere unless a person confirms it.
pub enum Proposal {
    /// It would set an agent to work.
    Deed { board: String, agent: String, deed: Box<Deed> },
    /// The shell commands that a graph would run.
    Hooks { board: String, commands: Vec<String> },
}

/// A graph that a person is to name a file for.
#[derive(Message, Clone)]
pub struct UnsavedGraph {
    pub board: String,
    pub name: String,
}

#[derive(Resource, Default)]
pub struct Proposed(pub Option<Proposal>);

pub(crate) fn carry_out(
    mut cards: Query<(Entity, &CardOf, &mut CardFace), Changed<CardFace>>,
    boards: Query<&BoardState>,
    directory: Res<Directory>,
    mut worlds: Query<(&WorldState, &Layers, &mut Playhead)>,
    (mut link, mut proposed, mut notices): (ResMut<Link>, ResMut<Proposed>, ResMut<Notices>),
    (mut traces, mut dive): (ResMut<Traces>, ResMut<crate::Dive>),
    (mut moves, mut unsaved): (MessageWriter<CameraMove>, MessageWriter<UnsavedGraph>),
    mut answered: Local<Option<Instant>>,
) {
    for (entity, card, mut face) in &mut cards {
        let Some((board, entry)) =
            boards.get(card.board).ok().and_then(|board| Some((board, board.cards.get(card.index)?)))
        else {
            continue;
        };
        // A guest's deeds go to the agent that writes it.
        let home = entry.origin.as_ref().map(|origin| directory.get(&Item::Board(origin.board.clone())));
        let home = home.map_or(Some(board).filter(|_| !entry.is_guest), |home| boards.get(home?).ok());
        for intent in std::mem::take(&mut face.bypass_change_detection().state.intents) {
            let component = entry.origin.as_ref().map_or(&entry.component.id, |origin| &origin.component).clone();
            let deed = match intent {
                Intent::Seek(seconds) => {
                    let world = entry.world.and_then(|id| worlds.get_mut(directory.world(id)?).ok());
                    world.into_iter().for_each(|(_, layers, mut playhead)| playhead.seek(layers.nanos(seconds)));
                    continue;
                }
                Intent::Choose(span) => {
                    let subject =
                        entry.card.inspects().and_then(|inspection| Subject::of_card(inspection, entry.world));
                    if let Some((world, nanos)) = subject.and_then(|subject| traces.choose(subject, span))
                        && let Some((.., mut playhead)) =
                            directory.world(world).and_then(|own| worlds.get_mut(own).ok())
                    {
                        playhead.seek(nanos);
                    }
                    continue;
                }
                Intent::Visit { reading, seconds } => {
                    let world = entry.world.and_then(|id| worlds.get(directory.world(id)?).ok());
                    if let Some(path) = world.and_then(|(state, ..)| state.imported_from.clone()) {
                        let open = Command::OpenFile { path, up: None, reading: Some(reading) };
                        link.send_then(open, Some(Sequel::StartAt((seconds * 1e9) as u64)));
                    }
                    continue;
                }
                Intent::Replay(walk) => {
                    dive.asked = Some((card.board, entity, walk));
                    continue;
                }
                Intent::Contrast(episode) => {
                    link.send(Command::Run(canvas_model::RunOrder::Contrast {
                        board: board.board.id.clone(),
                        episode,
                    }));
                    continue;
                }
                Intent::Variant(run) => {
                    let board = home.unwrap_or(board).board.id.clone();
                    link.send(Command::Run(canvas_model::RunOrder::Variant { board, run }));
                    continue;
                }
                Intent::Face | Intent::Watch => {
                    let beside = entry.world.filter(|_| intent == Intent::Watch);
                    moves.write(
                        beside.map_or(CameraMove::Focus(card.board), |world| CameraMove::Beside(card.board, world)),
                    );
                    continue;
                }
                Intent::Graph(_) | Intent::SaveGraphAs(_) if board.is_preview || entry.is_guest => {
                    notices.tell(Level::Info, "This is a copy of the graph, so nothing was done");
                    continue;
                }
                Intent::Graph(GraphOrder::AllowHooks(commands)) => {
                    proposed.0.get_or_insert(Proposal::Hooks { board: board.board.id.clone(), commands });
                    continue;
                }
                Intent::Graph(order) => {
                    let command = Command::Graph { board: Some(board.board.id.clone()), order };
                    face.bypass_change_detection().unanswered = Some(link.send(command));
                    continue;
                }
                Intent::SaveGraphAs(name) => {
                    unsaved.write(UnsavedGraph { board: board.board.id.clone(), name });
                    continue;
                }
                // The second half of a double click may even land on the next question.
                Intent::Answer(_)
                    if answered.replace(Instant::now()).is_some_and(|last| last.elapsed() < DOUBLE_CLICK) =>
                {
                    continue;
                }
                Intent::Answer(value) => Deed::Answered { prompt: component, value },
                Intent::Submit { values, dispatch } => Deed::Submitted { component, values, dispatch },
                Intent::Click { label, dispatch } => Deed::Clicked { component, label, dispatch },
            };
            match home.map_or((None, String::new()), |home| (home.agent.clone(), home.board.id.clone())) {
                _ if board.is_preview => notices.tell(Level::Info, "This is an earlier version, so nothing was sent"),
                (None, _) => notices.tell(Level::Info, "This card has no agent to tell"),
                (Some(agent), board) if deed.dispatch().is_some() => {
                    _ = proposed.0.get_or_insert(Proposal::Deed { board, agent, deed: deed.into() })
                }
                (Some(agent), board) => {
                    link.send_then(Command::Tell { board, deed }, Some(Sequel::Say(format!("Sent to {agent}"))))
                }
            }
        }
    }
}
