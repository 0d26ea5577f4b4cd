//! All that a canvas file holds besides its recordings. Released files hold these, so what a field means never changes.

use canvas_model::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{canvas::Canvas, writes::now};

pub(super) const VERSION: u32 = 1;
pub(super) const ENTRY: &str = "manifest.json";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub version: u32,
    /// In milliseconds since 1970.
    pub saved: i64,
    pub with_prompts: bool,
    pub boards: Vec<PlacedBoard>,
    pub worlds: Vec<PackedWorld>,
    pub folders: Vec<Folder>,
    pub marks: Marks,
    pub tabs: Vec<Item>,
    pub view: Option<View>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PackedWorld {
    /// In the file it has no paths, and any that it claims are passed over.
    pub world: World,
    /// An index into the manifest's folders.
    pub folder: usize,
    /// Without one, the folder is a bag.
    pub file: Option<String>,
}

/// Files that find each other by name: recordings and their scenes, or the parts of a bag.
#[derive(Serialize, Deserialize)]
pub(super) struct Folder {
    pub name: String,
    pub files: Vec<PackedFile>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PackedFile {
    pub name: String,
    pub bytes: u64,
}

impl PackedFile {
    pub fn entry(&self, folder: usize) -> String {
        format!("recordings/{folder}/{}", self.name)
    }
}

impl Manifest {
    /// The canvas as it stands, with nothing left out or packed yet. Cards share their data with it.
    pub fn of(canvas: &Canvas) -> Self {
        // These tell of this machine's processes.
        let is_workers =
            |placed: &PlacedBoard| placed.agent.is_none() && placed.board.id.starts_with(&Worker::board_id(""));
        let popped_out = canvas.tabs.windows.iter().filter(|window| window.is_out).map(|window| &window.item);
        let packed = |world: &World| PackedWorld { world: world.clone(), folder: 0, file: None };
        Self {
            version: VERSION,
            saved: now(),
            boards: canvas.boards.values().filter(|placed| !is_workers(placed)).cloned().collect(),
            worlds: canvas.worlds.values().map(packed).collect(),
            marks: canvas.marks.clone(),
            tabs: canvas.tabs.open.iter().map(|tab| &tab.item).chain(popped_out).cloned().collect(),
            view: canvas.view.clone().map(|view| View { chat_draft: String::new(), ..view }),
            ..Self::default()
        }
    }

    /// Each with its folder's index.
    pub fn files(&self) -> impl Iterator<Item = (usize, &PackedFile)> {
        self.folders.iter().enumerate().flat_map(|(index, folder)| folder.files.iter().map(move |file| (index, file)))
    }

    pub fn bytes_of_files(&self) -> u64 {
        self.files().fold(0, |sum, (_, file)| sum.saturating_add(file.bytes))
    }

    pub fn items(&self) -> impl Iterator<Item = Item> {
        let worlds = self.worlds.iter().map(|packed| Item::World(packed.world.id));
        worlds.chain(self.boards.iter().map(|placed| Item::Board(placed.board.id.clone())))
    }

    pub fn describe(&self) -> Value {
        let notes = self.boards.iter().filter(|placed| placed.form == Form::Note).count();
        let boards = self.boards.iter().filter(|placed| placed.form != Form::Note);
        let titles = boards.map(|placed| (placed.board.id.clone(), placed.title().into()));
        let names =
            self.worlds.iter().map(|PackedWorld { world, .. }| (format!("#{}", world.id.0), json!(world.info.name)));
        json!({
            "kind": "canvas",
            "format_version": self.version,
            "saved": jiff::Timestamp::from_second(self.saved / 1000).unwrap_or_default().to_string(),
            "with_prompts": self.with_prompts,
            "notes": notes,
            "groups": self.marks.groups.len(),
            "arrows": self.marks.arrows.len(),
            "bookmarks": self.marks.bookmarks.len(),
        "tours": self.marks.tours.len(),
            "tabs": self.tabs.len(),
            "schedules": self.boards.iter().filter(|placed| placed.keeping.refresh.is_some()).count(),
            "recording_bytes": self.bytes_of_files(),
            "boards": serde_json::Map::from_iter(titles),
            "worlds": serde_json::Map::from_iter(names),
        })
    }
}
