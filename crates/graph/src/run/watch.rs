//! How another thread sees what is firing, stops a run, or gives up on it.

use std::{
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use super::{Failure, FailureKind};
use crate::{FlatNode, Values};

/// A node's own code, running now.
#[derive(Clone, Debug)]
pub struct Current {
    pub node: Arc<FlatNode>,
    pub step: u64,
    pub inputs: Arc<Values>,
    pub since: Instant,
    pub deadline: Instant,
}

impl Current {
    pub fn timed_out(&self) -> Failure {
        let cause = format!("it ran past its time limit of {} s", (self.deadline - self.since).as_secs_f32());
        Failure { node: self.node.id.clone(), step: self.step, kind: FailureKind::TimedOut, cause }
    }
}

/// Clones are handles to the same run.
#[derive(Clone, Default)]
pub struct Watch {
    current: Arc<Mutex<Option<Current>>>,
    is_stopping: Arc<AtomicBool>,
    is_abandoned: Arc<AtomicBool>,
}

impl Watch {
    pub fn current(&self) -> Option<Current> {
        self.slot().clone()
    }

    /// Cancels the firing under way. At its next step the run gives its loops' last values, and ends.
    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
    }

    /// Gives up on the run, if a node is firing now that `is_hung` agrees to. The caller then ends the run's record.
    ///
    /// Should that node ever return, its executor tells its observer nothing more, and answers `Progress::Abandoned`.
    pub fn abandon_if(&self, is_hung: impl FnOnce(&Current) -> bool) -> Option<Current> {
        let mut slot = self.slot();
        let hung = slot.take_if(|current| is_hung(current))?;
        self.is_abandoned.store(true, Ordering::Relaxed);
        self.stop();
        Some(hung)
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Ordering::Relaxed)
    }

    pub(super) fn flag(&self) -> &Arc<AtomicBool> {
        &self.is_stopping
    }

    pub(super) fn take_stop(&self) -> bool {
        self.is_stopping() && self.is_stopping.swap(false, Ordering::Relaxed)
    }

    pub(super) fn slot(&self) -> MutexGuard<'_, Option<Current>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
