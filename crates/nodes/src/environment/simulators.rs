//! What is slow to load, kept from one episode for the next.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use canvas_sim::{Listing, Scene, Stage};
use canvas_workers::Callee;

/// Runs that follow each other can share it. It keeps the last episode file, scene and process.
#[derive(Clone, Default)]
pub struct Simulators(Arc<Mutex<Kept>>);

#[derive(Default)]
pub(super) struct Kept {
    pub listing: Option<(PathBuf, Arc<Listing>)>,
    pub scene: Option<(Stage, Arc<Scene>)>,
    /// With the command that started it.
    pub idle: Option<(String, Arc<Callee>)>,
}

impl Simulators {
    pub(super) fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What `slot` holds for `key`, or else what `load` gives, which takes its place.
pub(super) fn cached<K: PartialEq, T, E>(
    slot: &mut Option<(K, Arc<T>)>,
    key: K,
    load: impl FnOnce(&K) -> Result<T, E>,
) -> Result<Arc<T>, E> {
    let value = match slot.take().filter(|(known, _)| *known == key) {
        Some((_, value)) => value,
        None => Arc::new(load(&key)?),
    };
    Ok(slot.insert((key, value)).1.clone())
}
