//! Node sets for runs of one graph that go on side by side.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use canvas_graph::Graph;

use crate::{
    NodeSets, Shelf,
    interpreter::{Patience, Request},
    locked,
};

const SEED_PATIENCE: Duration = Duration::from_secs(60);

impl NodeSets {
    /// The sets that are loaded, as they are now: a saved file changes nothing. Each replica but number 0 has interpreters
    /// of its own, except for the sets whose nodes in `graph` are shared.
    pub fn replica(&self, graph: &Graph, number: usize) -> Self {
        let (sets, revision, processes) = Default::default();
        let (folder, logs, origin) = (self.0.folder.clone(), self.0.logs.clone(), Some(self.clone()));
        let shelf = Shelf { folder, logs, sets, revision, processes, origin };
        for set in self.sets() {
            let set = if number == 0 || set.is_shared_in(graph) { set } else { set.replica(&shelf) };
            locked(&shelf.sets).insert(set.name.clone(), set);
        }
        Self(Arc::new(shelf))
    }

    /// Initialises the sets that are not shared, and then seeds the global generators of Python, NumPy and PyTorch in them.
    pub fn seed(&self, graph: &Graph, seed: u64, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        self.sets().iter().filter(|set| !set.is_shared_in(graph)).try_for_each(|set| {
            let call = || {
                set.initialise(is_cancelled)?;
                let patience = Patience::of(SEED_PATIENCE, is_cancelled);
                set.interpreter(patience)?.call(&Request::Seed { seed }, &[], patience, &mut |_| Ok(()))
            };
            // The interpreter may have died since its last call, and is then replaced.
            call().or_else(|_| call()).map(drop).with_context(|| format!("node set {}", set.name))
        })
    }

    /// It rises whenever a shared interpreter is lost. There is none if nothing is shared.
    pub fn shared_lives(&self, graph: &Graph) -> Option<u64> {
        self.sets().iter().filter(|set| set.is_shared_in(graph)).map(|set| set.lives()).reduce(|all, more| all + more)
    }

    /// Of each loaded set's code.
    pub fn digests(&self) -> BTreeMap<String, [u8; 32]> {
        self.sets().iter().filter_map(|set| Some((set.name.clone(), set.digest()?))).collect()
    }
}
