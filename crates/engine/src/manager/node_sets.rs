//! Telling a person that a node set is broken.

use std::collections::BTreeMap;

use canvas_model::{Health, Level, Worker};

use crate::canvas::Canvas;

impl Canvas {
    /// Each new failure gets a notice, and the board with the set's log, which ends with the traceback.
    pub(super) fn announce_broken_node_sets(&mut self) {
        let failure = |worker: &Worker| match &worker.health {
            Health::Failed(cause) if worker.is_node_set() => Some((worker.name.clone(), cause.clone())),
            _ => None,
        };
        let failures: BTreeMap<_, _> = self.manager.published.iter().filter_map(failure).collect();
        let known = std::mem::replace(&mut self.manager.announced, failures.clone());
        for (name, cause) in failures.into_iter().filter(|(name, cause)| known.get(name) != Some(cause)) {
            self.show_worker_board(&name).unwrap_or_else(|error| tracing::error!("{error:#}"));
            self.notify(Level::Error, format!("{name}: {cause}"));
        }
    }
}
