//! A search's board, which follows its folder whichever process writes that.
//!
//! Anyone may have written a board, so the folder is in the ledger and never in its data.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use canvas_model::*;
use canvas_search::{Record, board, folder};
use crossbeam_channel::{RecvTimeoutError, Sender};
use serde::{Deserialize, Serialize};

use crate::{Handle, arrange, canvas::Canvas, graphs::ask, handle::Respond, home::file_stem, import, writes};

const LEDGER: &str = "searches";
const PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    folder: PathBuf,
    /// Of its board.
    created: i64,
}

#[derive(Default)]
pub(crate) struct SearchBoards {
    /// By board. An entry outlasts its board until the engine next starts, so that undoing a deletion brings it back.
    ledger: BTreeMap<String, Entry>,
    /// A board's thread ends when its sender is dropped.
    followed: HashMap<String, Sender<()>>,
}

/// Puts a search's board on the canvas unless it is there, and returns its id. Not for the engine's thread.
pub(crate) fn open(engine: &Handle, path: &Path) -> Result<String> {
    let folder = path.canonicalize().with_context(|| path.display().to_string())?;
    let record = Record::read(&folder)?;
    let cards = board::cards(&record, folder::is_under_way(&folder));
    ask(engine, move |canvas| canvas.place_search(folder, &record.title, cards))
}

fn follow(engine: Handle, board: String, folder: PathBuf) -> Sender<()> {
    let (sender, end) = crossbeam_channel::bounded(0);
    std::thread::spawn(move || {
        let mut seen = None;
        while end.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
            let now = (folder::is_under_way(&folder), folder::stamp(&folder));
            if seen.replace(now) != Some(now) {
                let cards = Record::read(&folder).map(|record| board::cards(&record, now.0));
                let (board, cards) = (board.clone(), cards.unwrap_or_else(|error| vec![board::problem(&error)]));
                engine.report(move |canvas| canvas.refresh_search(&board, cards));
            }
        }
    });
    sender
}

impl Canvas {
    pub fn load_search_boards(&mut self) -> Result<()> {
        self.search_boards.ledger = self.store.document(LEDGER)?;
        self.search_boards.ledger.retain(|id, _| self.boards.contains_key(id));
        Ok(())
    }

    /// Follows the searches whose boards are on the canvas, and no others.
    pub(super) fn tend_search_boards(&mut self) {
        let SearchBoards { ledger, followed } = &mut self.search_boards;
        for (id, entry) in ledger {
            if self.boards.get(id).is_none_or(|placed| placed.created != entry.created) {
                followed.remove(id);
            } else if !followed.contains_key(id) {
                followed.insert(id.clone(), follow(self.handle.clone(), id.clone(), entry.folder.clone()));
            }
        }
    }

    fn search_on(&self, id: &str) -> Option<&Path> {
        let entry = self.search_boards.ledger.get(id)?;
        (self.boards.get(id)?.created == entry.created).then_some(&entry.folder)
    }

    fn place_search(&mut self, folder: PathBuf, title: &str, components: Vec<Component>) -> Result<String> {
        if let Some(known) = self.search_boards.ledger.keys().find(|id| self.search_on(id) == Some(&folder)) {
            return Ok(known.clone());
        }
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let stem = format!("search-{}", file_stem(&name));
        let mut ids = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let is_free = |id: &String| !self.boards.contains_key(id) && !self.search_boards.ledger.contains_key(id);
        let (id, created) = (ids.find(is_free).unwrap_or_default(), writes::now());
        let title = format!("{name:.60}: variants of {title:.80}");
        let board = Board { id: id.clone(), title, columns: board::COLUMNS, components, template: None };
        let placement = arrange::board(self.occupied(), None, &board);
        self.search_boards.ledger.insert(id.clone(), Entry { folder, created });
        self.store.put_document(LEDGER, &self.search_boards.ledger)?;
        self.put_board(PlacedBoard { board, placement, created, ..Default::default() })?;
        self.order_tabs(TabOrder::Open(Item::Board(id.clone())))?;
        Ok(id)
    }

    fn refresh_search(&mut self, id: &str, cards: Vec<Component>) {
        let Some(placed) = self.search_on(id).and(self.boards.get(id)) else { return };
        // A card that a person has removed stays away.
        let is_news =
            |card: &Component| placed.board.component(&card.id).map_or(card.id == board::REFUSED, |old| old != card);
        let changes: Vec<_> = cards.into_iter().filter(is_news).map(Change::Put).collect();
        if !changes.is_empty() {
            self.change_board(id, changes).unwrap_or_else(|error| tracing::error!("{error:#}"));
        }
    }

    pub fn open_variant(&mut self, board: &str, run: &str, respond: Respond) {
        let found = self.search_on(board).context("this is a copy of a search's board; open the search's folder");
        let found = found.and_then(|search| {
            ensure!(folder::is_run_name(run), "the search has no run {run:.80}");
            Ok(search.join(run))
        });
        match found {
            Ok(path) => import::start(self, path, None, None, respond),
            Err(error) => respond(Err(format!("{error:#}"))),
        }
    }
}
