//! One board in one theme, drawn again after each change for as long as anyone watches.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use canvas_model::{Theme, WorldId};
use tokio::sync::watch;

use super::{drawing::Frame, lock};
use crate::{app::App, failure::Failure};

/// The least time between two drawings. Changes meanwhile go into the second.
const REST: Duration = Duration::from_millis(100);
/// How often a feed looks whether it is still watched. A page opens its stream well within this.
const LINGER: Duration = Duration::from_secs(15);

pub(super) struct Feed {
    /// Counts changes, from 1.
    changes: watch::Sender<u64>,
    drawn: watch::Sender<Drawn>,
    worlds: Mutex<Vec<WorldId>>,
}

#[derive(Clone, Default)]
pub(super) struct Drawn {
    /// How many changes it shows.
    changes: u64,
    /// `None` while there is no such board.
    pub frame: Option<Arc<Frame>>,
}

impl Feed {
    /// What it gives already shows every change that was acknowledged before this call.
    pub async fn watch(app: &Arc<App>, board: &str, theme: Theme) -> Result<watch::Receiver<Drawn>, Failure> {
        let (changes, mut drawn) = {
            let mut feeds = lock(&app.live.feeds);
            let feed = feeds.entry(board.into()).or_default()[side(theme)].get_or_insert_with(|| {
                let (changes, drawn) = (watch::Sender::new(1), watch::Sender::default());
                let feed = Arc::new(Self { changes, drawn, worlds: Mutex::default() });
                tokio::spawn(feed.clone().run(app.clone(), board.into(), theme));
                feed
            });
            (*feed.changes.borrow(), feed.drawn.subscribe())
        };
        drawn.wait_for(|drawn| drawn.changes >= changes).await.map_err(Failure::internal)?;
        Ok(drawn)
    }

    pub fn outdate(&self) {
        self.changes.send_modify(|count| *count += 1);
    }

    pub fn follows(&self, world: WorldId) -> bool {
        lock(&self.worlds).contains(&world)
    }

    async fn run(self: Arc<Self>, app: Arc<App>, board: String, theme: Theme) {
        let (mut outdated, mut checks) = (self.changes.subscribe(), tokio::time::interval(LINGER));
        outdated.mark_changed();
        checks.reset();
        loop {
            tokio::select! {
                _ = outdated.changed() => {
                    let turn = app.live.drawings.acquire().await;
                    let (changes, began) = (*outdated.borrow_and_update(), Instant::now());
                    let frame = self.draw(&app, &board, theme).await;
                    self.drawn.send_replace(Drawn { changes, frame });
                    drop(turn);
                    // A board that is slow to draw takes at most half a core.
                    tokio::time::sleep(REST.max(began.elapsed())).await;
                }
                _ = checks.tick() => if self.retire(&app, &board, theme) {
                    return;
                },
            }
        }
    }

    async fn draw(self: &Arc<Self>, app: &Arc<App>, board: &str, theme: Theme) -> Option<Arc<Frame>> {
        let (feed, board) = (self.clone(), board.to_owned());
        let frame = app.ask(move |desk| {
            Ok(desk.board(board)?.map(|(placed, worlds)| {
                *lock(&feed.worlds) = worlds.iter().map(|world| world.id).collect();
                Arc::new(Frame::draw(placed, worlds, theme))
            }))
        });
        frame.await.ok().flatten()
    }

    fn retire(&self, app: &App, board: &str, theme: Theme) -> bool {
        let mut feeds = lock(&app.live.feeds);
        let is_unwatched = self.drawn.is_closed();
        if let Some(both) = feeds.get_mut(board).filter(|_| is_unwatched) {
            both[side(theme)] = None;
            if both.iter().all(Option::is_none) {
                feeds.remove(board);
            }
        }
        is_unwatched
    }
}

fn side(theme: Theme) -> usize {
    usize::from(theme == Theme::Dark)
}
