//! A bounded sample of a log's messages: its start, each topic's first, and some from all along it.

use std::collections::{HashMap, HashSet};

use crate::{
    storage::{Message, Position, Store, Want},
    topic::{Role, Topic},
};

const MOST_WORK: u64 = 64 << 20;
const MOST_BLOCKS: usize = 96;
const MOST_MESSAGES: usize = 24_000;
/// Of one topic, over all blocks.
const MOST_OF_A_TOPIC: usize = 3072;
/// Messages are taken in runs, since publishers that share a topic take turns.
const RUN: usize = 16;

/// What showing a topic takes of each of its messages.
pub(crate) fn want(topic: &Topic) -> Want {
    if matches!(topic.role, Role::Bulky(_) | Role::Other) { Want::Head } else { Want::Whole }
}

/// The blocks to read, the most telling first.
fn choose(store: &Store) -> Vec<Position> {
    let all = store.positions();
    let mut seen = HashSet::new();
    let is_new = |at: &Position| store.topics_at(*at).into_iter().filter(|topic| seen.insert(*topic)).count() > 0;
    let firsts: Vec<_> = all.iter().copied().filter(is_new).take(MOST_BLOCKS / 2).collect();
    // The middle, the quarters, the eighths: however soon this ends, it is even.
    let share = |turn: u8| usize::from(turn.reverse_bits()) * all.len() / 256;
    let spread = (1..=u8::MAX).filter_map(|turn| all.get(share(turn)));
    let mut chosen = HashSet::new();
    let ordered = all.iter().take(2).chain(all.last()).chain(&firsts).chain(spread);
    ordered.copied().filter(|at| chosen.insert(*at)).take(MOST_BLOCKS).collect()
}

/// In the order of their log times.
pub(crate) fn take(store: &mut Store) -> Vec<Message> {
    let (chosen, before) = (choose(store), store.catalog.work);
    let quota = MOST_OF_A_TOPIC / chosen.len().max(1);
    let mut sample = Vec::new();
    for at in chosen {
        if store.catalog.work - before > MOST_WORK || sample.len() > MOST_MESSAGES {
            break;
        }
        let mut by_topic: HashMap<usize, Vec<Message>> = HashMap::new();
        for message in store.read(at, &want) {
            by_topic.entry(message.topic.id).or_default().push(message);
        }
        let quota = quota.min(MOST_MESSAGES / by_topic.len().max(1)).max(1);
        for messages in by_topic.into_values() {
            let stride = messages.len().div_ceil(quota);
            let kept = messages.into_iter().enumerate().filter(|(index, _)| (index / RUN).is_multiple_of(stride));
            sample.extend(kept.map(|(_, message)| message));
        }
    }
    sample.sort_by_key(|message| (message.log, message.topic.id));
    sample
}
