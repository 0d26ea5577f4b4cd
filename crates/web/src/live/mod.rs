//! Keeping open pages current. A board is drawn once for all who watch it.

mod drawing;
mod feed;
mod seat;
mod stream;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use canvas_engine::sharing::{Entrance, News};
pub(crate) use drawing::{pdf, viewers_json};
pub(crate) use seat::{Seat, status_of};
pub(crate) use stream::events;
use tokio::sync::{Semaphore, watch};

const DRAWINGS_AT_ONCE: usize = 2;

pub(crate) struct Live {
    /// By board, light and then dark.
    feeds: Mutex<HashMap<String, [Option<Arc<feed::Feed>>; 2]>>,
    /// Changes when some pass may have stopped holding.
    access: watch::Sender<()>,
    /// How many are open.
    streams: Mutex<HashMap<Entrance, usize>>,
    drawings: Semaphore,
    printer: Arc<Semaphore>,
}

impl Default for Live {
    fn default() -> Self {
        Self {
            feeds: Mutex::default(),
            access: watch::Sender::new(()),
            streams: Mutex::default(),
            drawings: Semaphore::new(DRAWINGS_AT_ONCE),
            printer: Arc::new(Semaphore::new(1)),
        }
    }
}

impl Live {
    /// On the engine's thread.
    pub fn hear(&self, news: News) {
        let feeds = lock(&self.feeds);
        match news {
            News::Access => self.access.send_replace(()),
            News::Board(id) => feeds.get(id).into_iter().flatten().flatten().for_each(|feed| feed.outdate()),
            News::World(id) => {
                feeds.values().flatten().flatten().filter(|feed| feed.follows(id)).for_each(|feed| feed.outdate())
            }
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
