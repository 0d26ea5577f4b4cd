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
    /// With its stage, unless it is the apartment, and the seed that furnished it.
    pub scene: Option<((Option<Stage>, u64), Arc<Scene>)>,
    /// With the command that started it.
    pub idle: Option<(String, Arc<Callee>)>,
}

impl Simulators {
    /// With an episode file that has been read already. `file` is absolute.
    pub fn knowing(file: PathBuf, listing: Arc<Listing>) -> Self {
        Self(Arc::new(Mutex::new(Kept { listing: Some((file, listing)), ..Kept::default() })))
    }

    /// For after a failure: the same file and scene, but never the same process.
    pub fn renewed(&self) -> Self {
        let mut kept = self.kept();
        kept.idle = None;
        Self(Arc::new(Mutex::new(Kept { listing: kept.listing.clone(), scene: kept.scene.clone(), idle: None })))
    }

    /// Where the built-in simulator last played.
    pub fn scene(&self) -> Option<Arc<Scene>> {
        self.kept().scene.as_ref().map(|(_, scene)| scene.clone())
    }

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
