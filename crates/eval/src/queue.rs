//! The one queue. A worker stays in its scene while it can, since loading another costs more than an episode.

use std::collections::VecDeque;

use crate::episodes::Item;

pub(crate) struct Queue {
    scenes: Vec<VecDeque<usize>>,
    /// How many of them a worker has begun.
    begun: usize,
}

impl Queue {
    /// `indices` are scene by scene.
    pub fn new(indices: &[usize], items: &[Item]) -> Self {
        let scenes = indices.chunk_by(|a, b| items[*a].key.scene == items[*b].key.scene);
        Self { scenes: scenes.map(|scene| scene.iter().copied().collect()).collect(), begun: 0 }
    }

    /// From the worker's `scene`, or else from one that nobody has begun, or else from the one with the most left.
    pub fn take(&mut self, scene: &mut Option<usize>) -> Option<usize> {
        if scene.is_none_or(|scene| self.scenes[scene].is_empty()) {
            let fullest = || (0..self.scenes.len()).max_by_key(|scene| self.scenes[*scene].len());
            *scene = Some(self.begun).filter(|next| *next < self.scenes.len()).or_else(fullest);
            self.begun += 1;
        }
        self.scenes[(*scene)?].pop_front()
    }
}
