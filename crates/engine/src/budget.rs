//! Back-pressure that slows one sender, on its own thread, and never the engine.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

pub(crate) struct Budget {
    most: usize,
    held: Mutex<usize>,
    freed: Condvar,
}

/// Gives its share back when it is dropped.
pub(crate) struct Permit(Arc<Budget>, usize);

impl Budget {
    pub fn new(most: usize) -> Arc<Self> {
        Arc::new(Self { most, held: Mutex::new(0), freed: Condvar::new() })
    }

    /// Waits for room. More than the whole budget is given only while nothing else is held.
    pub fn take(self: &Arc<Self>, share: usize) -> Permit {
        let held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let held = self.freed.wait_while(held, |held| *held > 0 && *held + share > self.most);
        *held.unwrap_or_else(PoisonError::into_inner) += share;
        Permit(self.clone(), share)
    }

    pub fn is_spent(&self) -> bool {
        *self.held.lock().unwrap_or_else(PoisonError::into_inner) >= self.most
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        *self.0.held.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.freed.notify_all();
    }
}
