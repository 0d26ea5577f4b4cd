//! One moment of a log, read out of turn, for a playhead that is ahead of the reading.

use std::sync::Arc;

use canvas_model::{LayerKind, Mode};

use crate::{
    Piece,
    convert::Converter,
    piece::Rows,
    plan::Plan,
    storage::{Message, Position, Store, Want},
    warnings::Warnings,
};

/// Far enough back for a sensor at 2 Hz, and far enough on to blend poses and to play a little.
const BEFORE_NANOS: u64 = 600_000_000;
pub const GLIMPSE_NANOS: u64 = 300_000_000;
/// In each direction.
const MOST_WORK: u64 = 32 << 20;
const MOST_MESSAGES: usize = 20_000;

/// The rows around `nanos` of the layers that show only their latest.
pub(crate) fn glimpse(store: &mut Store, plan: &Arc<Plan>, nanos: u64) -> Piece {
    let (blocks, mut converter) = (store.positions(), Converter::new(plan.clone()));
    let time = |message: &Message| plan.clock.at(None, message.log);
    let after = blocks.partition_point(|at| store.read(*at, &|_| Want::Head).iter().map(time).min() <= Some(nanos));
    let mut walk = |blocks: &mut dyn Iterator<Item = &Position>, is_far: &dyn Fn(u64) -> bool| {
        let (mut found, before) = (Vec::new(), store.catalog.work);
        for at in blocks {
            let block = store.read(*at, &|topic| converter.want(topic));
            let has_arrived = block.iter().map(time).any(is_far);
            found.extend(block);
            if has_arrived || store.catalog.work - before > MOST_WORK || found.len() > MOST_MESSAGES {
                break;
            }
        }
        found
    };
    let mut messages = walk(&mut blocks[..after].iter().rev(), &|time| time.saturating_add(BEFORE_NANOS) < nanos);
    messages.extend(walk(&mut blocks[after..].iter(), &|time| time > nanos.saturating_add(GLIMPSE_NANOS)));
    messages.sort_by_key(|message| message.log);

    // What is wrong with these messages is told when their turn comes.
    let (mut rows, mut untold) = (Rows::default(), Warnings::default());
    messages.iter().for_each(|message| _ = converter.take(message, &mut rows, &mut untold));
    converter.flush(&mut rows);
    rows.piece.retain(|key, (spec, _)| spec.mode == Mode::Latest && key.kind != LayerKind::Scalar);
    rows.piece
}
