//! Images are fetched when they are written, and stored with their component.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use canvas_model::{Component, Media};
use canvas_widgets::cards::Card;
use serde_json::Value;

use crate::block;

// For one write.
const MOST_IMAGES: usize = 500;
const MOST_MB: usize = 256;
const PATIENCE: Duration = Duration::from_secs(45);
const AT_ONCE: usize = 8;

/// Gives each component its media afresh, since a file may have changed under its name. Returns each one's problems.
pub(crate) fn attach(components: &mut [Component], workspace: &Path) -> Vec<Vec<String>> {
    let read = |component| {
        let Card { sources, problems, .. } = Card::read(component);
        (sources, problems)
    };
    let cards: Vec<_> = components.iter().map(read).collect();
    let sources: BTreeSet<_> = cards.iter().flat_map(|(sources, _)| sources).collect();
    let fetched = fetch(&Vec::from_iter(sources), workspace);
    let attach = |(component, (sources, problems)): (&mut Component, (BTreeSet<String>, _))| {
        component.media = sources.iter().map(|source| (source.clone(), fetched[source].clone())).collect();
        if sources.is_empty() { problems } else { block::problems(component) }
    };
    components.iter_mut().zip(cards).map(attach).collect()
}

fn fetch(sources: &[&String], workspace: &Path) -> Media {
    let (next, bytes, deadline) = (AtomicUsize::new(0), AtomicUsize::new(0), Instant::now() + PATIENCE);
    let one = |index: usize, source: &str| {
        let limit = match () {
            _ if index >= MOST_IMAGES => format!("{MOST_IMAGES} images"),
            _ if bytes.load(Relaxed) > MOST_MB << 20 => format!("{MOST_MB} MB of images"),
            _ if Instant::now() > deadline => format!("{} s for its images", PATIENCE.as_secs()),
            _ => {
                let image = canvas_media::image(source, workspace)?;
                bytes.fetch_add(image.len(), Relaxed);
                return Ok(Arc::from(image));
            }
        };
        Err(format!("{source} was not fetched: one write takes at most {limit}."))
    };
    let work = || {
        let mine = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|index| *index < sources.len());
        mine.map(|index| (sources[index].clone(), one(index, sources[index]))).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..AT_ONCE.min(sources.len())).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// Judges new data without knowing its type, so that an ordinary update need not ask for it.
pub(crate) fn may_be_named_in(data: &Value) -> bool {
    let Value::Object(fields) = data else { return true };
    ["src", "url", "path", "children", "blocks", "components", "items"].iter().any(|key| fields.contains_key(*key))
        || has_image_markup(data)
}

fn has_image_markup(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            let is_tag = |rest: &str| rest.get(..2).is_some_and(|name| name.eq_ignore_ascii_case("im"));
            text.contains("![") || text.split('<').skip(1).any(is_tag)
        }
        Value::Array(items) => items.iter().any(has_image_markup),
        Value::Object(fields) => fields.values().any(has_image_markup),
        _ => false,
    }
}
