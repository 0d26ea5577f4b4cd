//! What `info` prints of a log.

use std::{collections::HashMap, path::Path, sync::Arc};

use serde_json::{Map, Value, json};

use crate::{
    Content, Reader, Result,
    storage::{Position, Store, Want},
    topic::Topic,
};

/// A log up to this size is counted and decoded message by message. Of a larger one, the index is believed.
const MOST_VERIFIED: u64 = 256 << 20;

type Counts = Vec<(Arc<Topic>, u64)>;

/// Topics are in the order of their first messages.
fn count(store: &mut Store) -> (Counts, Option<(u64, u64)>) {
    let (mut counts, mut indexes, mut times) = (Counts::new(), HashMap::new(), None::<(u64, u64)>);
    let mut next = Position::default();
    while let Some(at) = store.seek(next) {
        for message in store.read(at, &|_| Want::Head) {
            let (first, last) = times.unwrap_or((u64::MAX, 0));
            times = Some((first.min(message.log), last.max(message.log)));
            let index = *indexes.entry(message.topic.id).or_insert(counts.len());
            match counts.get_mut(index) {
                Some((_, count)) => *count += 1,
                None => counts.push((message.topic, 1)),
            }
        }
        next = at.next();
    }
    (counts, times)
}

/// Reads the log as a viewer would, and the first and last bulky row of each layer in each piece.
fn faults(path: &Path) -> Result<Vec<String>> {
    let (mut reader, mut unreadable) = (Reader::open(path)?, crate::warnings::Warnings::default());
    loop {
        let (piece, is_more) = reader.advance();
        for (_, content) in piece.values().flat_map(|(_, rows)| rows.first().into_iter().chain(rows.last())) {
            if let Content::Stored(stored) = content {
                stored.read().map_err(|cause| unreadable.add("", cause)).ok();
            }
        }
        if !is_more {
            return Ok([reader.take_warnings(), unreadable.take()].concat());
        }
    }
}

fn total(counts: &Counts) -> u64 {
    counts.iter().fold(0, |total, (_, count)| total.saturating_add(*count))
}

/// The keys of `info`, and the warnings. Times are log times.
pub fn describe(path: &Path) -> Result<(Map<String, Value>, Vec<String>)> {
    let mut store = Store::open(path)?;
    let is_small = store.bytes <= MOST_VERIFIED;
    let (counts, times) = match (store.counts(), store.times()) {
        (Some(counts), times @ Some(_)) if !is_small => (counts, times),
        (stated, _) => {
            let (counts, times) = count(&mut store);
            let (stated, found) = (stated.as_ref().map(total), total(&counts));
            if let Some(stated) = stated.filter(|stated| *stated != found) {
                store.catalog.warnings.add("", format!("the index counts {stated} messages, but {found} can be read"));
            }
            (counts, times)
        }
    };
    let mut topics = Map::new();
    for (topic, count) in counts.iter().filter(|(_, count)| *count > 0) {
        let known = json!({"schema": topic.schema.name, "encoding": topic.encoding, "count": 0});
        let total = &mut topics.entry(&topic.name).or_insert(known)["count"];
        *total = total.as_u64().unwrap_or(0).saturating_add(*count).into();
    }
    let summary = [
        ("kind", json!("recording")),
        ("messages", json!(total(&counts))),
        ("duration_s", json!(times.map_or(0, |(first, last)| last - first) as f64 / 1e9)),
        ("compression", json!(store.catalog.compressions)),
        ("topics", topics.into()),
        ("finished", json!(!store.catalog.is_incomplete)),
    ];
    let mut warnings = store.catalog.warnings.take();
    for fault in if is_small { faults(path)? } else { Vec::new() } {
        if !warnings.contains(&fault) {
            warnings.push(fault);
        }
    }
    Ok((summary.into_iter().map(|(key, value)| (key.into(), value)).collect(), warnings))
}
