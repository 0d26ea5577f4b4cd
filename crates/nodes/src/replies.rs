//! A recording's model replies, for a run that asks what that one asked.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Result, bail};

use crate::script::Reply;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reuse {
    /// A request that was recorded gets its reply, and any other goes to the model.
    #[default]
    WhereAlike,
    /// No model is asked: any other request fails.
    Only,
    Never,
    /// No model is asked: a node gets the reply that it got at that step. [`Tally::unlike`] tells if it asked otherwise.
    AsThen,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub replayed: u32,
    /// Requests that went to the model.
    pub asked: u32,
    /// The first node that got a reply to another request than its own, with the step.
    pub unlike: Option<(String, u32)>,
}

/// Each is given once. Clones are handles to the same.
#[derive(Clone, Default)]
pub struct Replies(Arc<Mutex<Store>>);

#[derive(Default)]
struct Store {
    reuse: Reuse,
    left: Vec<Option<Reply>>,
    by_request: HashMap<String, VecDeque<usize>>,
    by_moment: HashMap<(u32, String), VecDeque<usize>>,
    tally: Tally,
}

impl Replies {
    /// Each with its step, in the order in which they came.
    pub fn new(recorded: impl IntoIterator<Item = (u32, Reply)>, reuse: Reuse) -> Self {
        let mut store = Store { reuse, ..Store::default() };
        for (at, (step, reply)) in recorded.into_iter().enumerate() {
            store.by_request.entry(reply.request.clone()).or_default().push_back(at);
            store.by_moment.entry((step, reply.node.clone())).or_default().push_back(at);
            store.left.push(Some(reply));
        }
        Self(Arc::new(Mutex::new(store)))
    }

    pub fn set_reuse(&self, reuse: Reuse) {
        self.store().reuse = reuse;
    }

    pub fn tally(&self) -> Tally {
        self.store().tally.clone()
    }

    /// `None` if the model is to be asked.
    pub(crate) fn take(&self, step: u32, node: &str, request: &str) -> Result<Option<Reply>> {
        let Store { reuse, left, by_request, by_moment, tally } = &mut *self.store();
        let queue = match reuse {
            Reuse::Never => None,
            Reuse::AsThen => by_moment.get_mut(&(step, node.into())),
            Reuse::WhereAlike | Reuse::Only => by_request.get_mut(request),
        };
        let reply = queue.and_then(|queue| std::iter::from_fn(|| queue.pop_front()).find_map(|at| left[at].take()));
        match (&reply, reuse) {
            (Some(reply), _) => {
                tally.replayed += 1;
                tally.unlike = tally.unlike.take().or_else(|| (reply.request != request).then(|| (node.into(), step)));
            }
            (None, Reuse::Only) => bail!("the recording has no reply to this prompt, and no model may be asked"),
            (None, Reuse::AsThen) => bail!("the recording has no reply for it at this step"),
            (None, _) => tally.asked += 1,
        }
        Ok(reply)
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
