//! Runs on the canvas: each is a board with a field of its episodes, and at most one of those is replayed beside it.
//!
//! Anyone may have written a board, so the folder that a field reads is in the ledger and never in its data.

mod following;

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use canvas_field::{FIELD_KIND, Field, Sheet};
use canvas_model::*;
use crossbeam_channel::Sender;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::following::Following;
pub(crate) use self::following::open;
use crate::{arrange, canvas::Canvas, commands::outcome, handle::Respond, home::file_stem, import, writes};

const LEDGER: &str = "fields";
/// A field's board is about as wide as an apartment.
const SCALE: f64 = 2.5;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Entry {
    folder: PathBuf,
    /// Of its board.
    created: i64,
    /// Of the folder as the board shows it.
    stamp: Option<u64>,
    replay: Option<WorldId>,
}

#[derive(Default)]
pub(crate) struct Fields {
    /// By board. An entry outlasts its board until the engine next starts, so that undoing a deletion brings it back.
    ledger: BTreeMap<String, Entry>,
    /// A field's thread ends when its sender is dropped.
    followed: HashMap<String, Sender<()>>,
}

/// A person may call any file `summary.json`, so one that is no run's is refused as that.
pub(crate) fn is_run(path: &Path) -> bool {
    path.ends_with("summary.json") || canvas_runs::is_run(path)
}

impl Canvas {
    pub fn load_fields(&mut self) -> Result<()> {
        self.fields.ledger = self.store.document(LEDGER)?;
        self.fields.ledger.retain(|id, _| self.boards.contains_key(id));
        Ok(())
    }

    /// Follows the runs whose boards are on the canvas, and no others.
    pub fn tend_fields(&mut self) {
        let Fields { ledger, followed } = &mut self.fields;
        for (id, entry) in ledger {
            if self.boards.get(id).is_none_or(|placed| placed.created != entry.created) {
                followed.remove(id);
            } else if !followed.contains_key(id) {
                let following = Following::new(self.handle.clone(), entry.folder.clone(), entry.stamp);
                followed.insert(id.clone(), following.go_on(id.clone()));
            }
        }
    }

    fn field_entry(&self, id: &str) -> Option<&Entry> {
        self.fields.ledger.get(id).filter(|entry| self.board(id).is_ok_and(|placed| placed.created == entry.created))
    }

    fn field_of(&self, folder: &Path) -> Option<String> {
        let is_its = |id: &&String| self.field_entry(id).is_some_and(|entry| entry.folder == folder);
        self.fields.ledger.keys().find(is_its).cloned()
    }

    fn field_data(&self, id: &str) -> Result<Arc<Value>> {
        Ok(self.board(id)?.board.component(FIELD_KIND).context("the board holds no field")?.data.clone())
    }

    /// Returns the id of the run's board.
    fn place_field(&mut self, following: Following, sheet: &Sheet) -> Result<String> {
        if let Some(known) = self.field_of(&following.folder) {
            return Ok(known);
        }
        self.has_room_for(sheet.pages.iter().chain(&sheet.plans).map(String::len).sum())?;
        let stem = format!("run-{}", file_stem(&sheet.head.name));
        let mut ids = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let is_free = |id: &String| !self.boards.contains_key(id) && !self.fields.ledger.contains_key(id);
        let (id, now) = (ids.find(is_free).unwrap_or_default(), writes::now());
        let board = sheet.board(id.clone());
        let placement = arrange::at_scale(self.occupied(), &board, SCALE);
        let entry = Entry { folder: following.folder.clone(), created: now, stamp: following.stamp, replay: None };
        self.fields.ledger.insert(id.clone(), entry);
        self.store.put_document(LEDGER, &self.fields.ledger)?;
        self.put_board(PlacedBoard { board, placement, created: now, ..Default::default() })?;
        self.order_tabs(TabOrder::Open(Item::Board(id.clone())))?;
        self.fields.followed.insert(id.clone(), following.go_on(id.clone()));
        Ok(id)
    }

    fn change_field(&mut self, id: &str, changes: Vec<Change>, stamp: Option<u64>) -> Result<()> {
        self.field_entry(id).context("its board has gone")?;
        if !changes.is_empty() {
            self.change_board(id, changes)?;
        }
        self.edit_field_entry(id, |entry| entry.stamp = stamp)
    }

    fn edit_field_entry(&mut self, id: &str, edit: impl FnOnce(&mut Entry)) -> Result<()> {
        self.fields.ledger.get_mut(id).map(edit);
        Ok(self.store.put_document(LEDGER, &self.fields.ledger)?)
    }

    /// The reply has the `world`, and says whether it `was_open` already, and so is the person's to close.
    pub fn replay(&mut self, board: String, episode: EpisodeKey, respond: Respond) {
        let sources = self.field_data(&board).and_then(|data| {
            let entry =
                self.field_entry(&board).context("this is a copy of a field; open the run's folder to replay it")?;
            Ok((entry.folder.clone(), data))
        });
        let engine = self.handle.clone();
        std::thread::spawn(move || {
            let recording = sources.and_then(|(folder, data)| recording_of(&episode, &folder, &data));
            let opened = recording.and_then(|path| import::inspect(&path));
            engine.report(move |canvas| {
                respond(outcome(
                    opened.and_then(|opened| canvas.show_replay(&board, &episode, opened)).map(Reply::Run),
                ));
            });
        });
    }

    fn show_replay(&mut self, board: &str, episode: &EpisodeKey, opened: import::Opened) -> Result<Value> {
        // One that a person has moved is theirs.
        let last = self.field_entry(board).context("the field has left the canvas")?.replay;
        let last = last.filter(|id| self.worlds.get(id).is_some_and(|world| !world.placed_by_person));
        if let Some(known) =
            self.worlds.values().find(|world| world.recording == opened.recording).map(|world| world.id)
        {
            last.into_iter().filter(|last| *last != known).for_each(|last| self.discard_world(last));
            return Ok(json!({"world": known, "was_open": Some(known) != last}));
        }
        let id = self.store.next_world_id()?;
        last.map(|last| self.supersede(last, id)).transpose()?;
        self.edit_field_entry(board, |entry| entry.replay = Some(id))?;
        Ok(
            json!({"world": import::show(self, id, &format!("Episode {}", episode.id), opened, None)?, "was_open": false}),
        )
    }
}

fn recording_of(episode: &EpisodeKey, folder: &Path, data: &Value) -> Result<PathBuf> {
    let (field, id) = (Field::read(data).map_err(anyhow::Error::msg)?, &episode.id);
    let tile = field.tiles.iter().find(|tile| tile.id == *id && field.key(tile) == *episode);
    let name =
        tile.with_context(|| format!("the run has no episode {id:?} in scene {:?}", episode.scene))?.recording.as_ref();
    let name = name.and_then(|name| Path::new(name).file_name());
    let path = folder.join(name.with_context(|| format!("the run kept no recording of episode {id}"))?);
    ensure!(path.exists(), "the recording of episode {id} is not at {}", path.display());
    Ok(path)
}
