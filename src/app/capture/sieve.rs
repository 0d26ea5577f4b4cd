//! Keeps from a viewer what its picture is not to show.

use anyhow::{Result, bail};
use canvas_model::{Event, Message, PlacedBoard, World, WorldId};
use crossbeam_channel::Receiver;

use super::Shot;

pub fn sift(messages: Receiver<Message>, shot: &Shot) -> Result<impl Iterator<Item = Message> + use<>> {
    let first = messages.recv()?;
    let Message::Event { event: Event::Snapshot(snapshot), .. } = &first else { bail!("the engine sent no snapshot") };
    let only = shot.world.as_deref().map(|name| find_world(&snapshot.worlds, name)).transpose()?;
    let as_exported = shot.as_exported;
    let keeps = move |world: Option<WorldId>| only.is_none() || world == only;
    let shown = move |placed: PlacedBoard| {
        keeps(placed.world).then(|| if as_exported { canvas_export::for_export(&placed, false) } else { placed })
    };
    Ok(std::iter::once(first).chain(messages).filter_map(move |message| {
        let Message::Event { number, event } = message else { return Some(message) };
        let event = match event {
            Event::Snapshot(mut snapshot) => {
                snapshot.worlds.retain(|world| keeps(Some(world.id)));
                snapshot.boards = snapshot.boards.into_iter().filter_map(shown).collect();
                Event::Snapshot(snapshot)
            }
            Event::World(world) if !keeps(Some(world.id)) => return None,
            Event::Board(placed) => Event::Board(shown(*placed)?.into()),
            // The picture is of the boards as they came: a change could bring back what was left out.
            Event::Edited { .. } if as_exported || only.is_some() => return None,
            other => other,
        };
        Some(Message::Event { number, event })
    }))
}

/// The newest of that name, or the one with that `#ID`.
fn find_world(worlds: &[World], name: &str) -> Result<WorldId> {
    let by_id = worlds.iter().find(|world| format!("#{}", world.id.0) == name);
    let by_name = || worlds.iter().filter(|world| world.info.name == name).max_by_key(|world| world.id);
    if let Some(world) = by_id.or_else(by_name) {
        return Ok(world.id);
    }
    let known: Vec<_> =
        worlds.iter().take(20).map(|world| format!("{:?} (#{})", world.info.name, world.id.0)).collect();
    bail!(
        "there is no world {name:?}; the canvas has {}",
        if known.is_empty() { "none".into() } else { known.join(", ") }
    )
}
