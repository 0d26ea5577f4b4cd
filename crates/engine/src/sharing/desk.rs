//! The web server's line to the engine. Each method waits for the engine's thread.

use std::sync::Arc;

use anyhow::{Context, Error, Result, bail};
use canvas_model::*;

use super::links::URL_DOCUMENT;
use crate::{Handle, STOPPED, Session, canvas::Canvas};

/// What may make an open page out of date.
#[derive(Clone, Copy)]
pub enum News<'a> {
    Board(&'a str),
    World(WorldId),
    /// A key, a sign-in or a link no longer works.
    Access,
}

pub(super) struct Site {
    pub url: String,
    pub hear: Arc<dyn Fn(News) + Send + Sync>,
}

/// An engine has one at a time, and keeps running while it does.
pub struct Desk {
    engine: Handle,
    _session: Session,
}

impl Desk {
    /// Links lead to `url` from now on. `hear` is called on the engine's thread, and must not block.
    pub fn open(engine: &Handle, url: String, hear: impl Fn(News) + Send + Sync + 'static) -> Result<Self> {
        let desk = Self { engine: engine.clone(), _session: engine.session() };
        desk.ask(move |canvas| {
            if let Some(site) = &canvas.sharing.site {
                bail!("this home's pages are served already, at {}", site.url);
            }
            canvas.store.put_document(URL_DOCUMENT, &url)?;
            let hear = Arc::new(hear);
            canvas.sharing.site = Some(Site { url, hear: hear.clone() });
            canvas.subscribers.tap = Some(Box::new(move |event| news_of(event).into_iter().for_each(&*hear)));
            Ok(())
        })?;
        Ok(desk)
    }

    /// Makes way for another. It does not wait.
    pub fn close(&self) {
        self.engine.report(|canvas| (canvas.sharing.site, canvas.subscribers.tap) = (None, None));
    }

    /// In a session of its own, so that an agent does not seem to stay connected.
    pub fn call(&self, command: Command) -> Result<Reply> {
        self.engine.call(command).map_err(Error::msg)
    }

    /// As `Command::Sharing`, with who it is for the audit log.
    pub fn order(&self, by: Actor, order: SharingOrder) -> Result<Reply> {
        Command::Sharing(order.clone()).check()?;
        self.ask(move |canvas| canvas.order_sharing_as(&by, order))
    }

    /// The link with this id, whether or not it works.
    pub fn share(&self, id: String) -> Result<Option<Share>> {
        self.ask(move |canvas| Ok(canvas.store.link_with_id(&id)?.map(|link| link.item.share)))
    }

    /// With the worlds that its cards follow.
    pub fn board(&self, id: String) -> Result<Option<(PlacedBoard, Vec<World>)>> {
        self.ask(move |canvas| {
            Ok(canvas.boards.get(&id).map(|placed| {
                let follows =
                    |id| placed.world == Some(id) || placed.guests.iter().any(|guest| guest.world == Some(id));
                (placed.clone(), canvas.worlds.values().filter(|world| follows(world.id)).cloned().collect())
            }))
        })
    }

    pub(super) fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Canvas) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = crossbeam_channel::bounded(1);
        self.engine.report(move |canvas| drop(sender.send(question(canvas))));
        answer.recv().ok().context(STOPPED)?
    }
}

fn news_of(event: &Event) -> Option<News<'_>> {
    let is_unseen = |change: &Change| matches!(change, Change::Place { .. } | Change::Seen(_) | Change::Refreshed(_));
    match event {
        Event::Board(placed) => Some(News::Board(&placed.board.id)),
        Event::Edited { board, changes } if !changes.iter().all(is_unseen) => Some(News::Board(board)),
        Event::Closed(Item::Board(id)) => Some(News::Board(id)),
        Event::Recorded { world, .. } | Event::Closed(Item::World(world)) => Some(News::World(*world)),
        Event::World(world) => Some(News::World(world.id)),
        _ => None,
    }
}
