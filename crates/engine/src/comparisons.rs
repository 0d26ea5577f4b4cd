//! Two runs on the canvas: a board that compares them, and beside it one episode with both agents in one world.
//!
//! Anyone may have written a board, so the folders that a comparison reads are kept apart from its data.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use canvas_contrast::{Compared, Copier, Joined};
use canvas_model::*;
use serde_json::json;

use crate::{
    Handle, arrange,
    canvas::Canvas,
    commands::outcome,
    graphs::ask,
    handle::Respond,
    home::{file_stem, tag},
};

const LEDGER: &str = "comparisons";
/// Its board is about as wide as an apartment.
const SCALE: f64 = 2.5;
const WARNINGS_TOLD: usize = 3;

/// Each board's two folders.
type Ledger = BTreeMap<String, [PathBuf; 2]>;

#[derive(Default)]
pub(crate) struct Comparisons {
    /// The last that was used, so that going from episode to episode reads no summary.
    read: Option<Arc<Compared>>,
    /// The world that was last asked for. An earlier one that is ready late is dropped.
    wanted: Option<WorldId>,
}

impl Canvas {
    /// The reply has the `board`. To compare the same runs again brings that board up to date.
    pub fn compare_runs(&mut self, a: PathBuf, b: PathBuf, respond: Respond) {
        let (task, engine) = (self.begin_task("Comparing runs".into()), self.handle.clone());
        std::thread::spawn(move || {
            let read = Compared::read(&a, &b).map(|compared| {
                let (title, folders) = (compared.title(), compared.folders());
                let id = format!("compare-{}-{}", file_stem(&title), tag(format!("{folders:?}").as_bytes()));
                (compared.sheet().board(id), compared)
            });
            engine.report(move |canvas| {
                canvas.end_task(task);
                respond(outcome(read.and_then(|(board, compared)| canvas.show_comparison(board, compared))));
            });
        });
    }

    fn show_comparison(&mut self, board: Board, compared: Compared) -> Result<Reply> {
        let (id, mut ledger) = (board.id.clone(), self.store.document::<Ledger>(LEDGER)?);
        ledger.retain(|id, _| self.boards.contains_key(id));
        ledger.insert(id.clone(), compared.folders().clone());
        self.store.put_document(LEDGER, &ledger)?;
        let known = self.boards.get(&id).map(|placed| placed.placement);
        if known.is_none() {
            self.has_room_for(
                ["plans", "couples"]
                    .iter()
                    .filter_map(|list| board.components[0].data[list].as_str())
                    .map(str::len)
                    .sum(),
            )?;
        }
        let placement = known.unwrap_or_else(|| arrange::at_scale(self.occupied(), &board, SCALE));
        self.put_own_board(board, placement, None)?;
        self.order_tabs(TabOrder::Open(Item::Board(id.clone())))?;
        for warning in compared.warnings_of_files().iter().take(WARNINGS_TOLD) {
            self.notify(Level::Warning, warning.clone());
        }
        self.comparisons.read = Some(compared.into());
        self.invite("", Sight::Board { id: id.clone(), component: None }, false);
        Ok(Reply::Run(json!({ "board": id })))
    }

    /// The reply has the `world`, and comes before all of its frames have.
    pub fn contrast(&mut self, board: String, episode: EpisodeKey, respond: Respond) {
        let start = |canvas: &mut Self| {
            canvas.board(&board).context("the comparison has left the canvas")?;
            let folders = canvas.store.document::<Ledger>(LEDGER)?.remove(&board);
            let folders =
                folders.context("this is a copy of a comparison; compare the runs again to see an episode")?;
            anyhow::Ok((folders, canvas.store.next_world_id()?))
        };
        let (folders, id) = match start(self) {
            Ok(started) => started,
            Err(error) => return respond(outcome(Err(error))),
        };
        self.comparisons.wanted = Some(id);
        let known = self.comparisons.read.clone().filter(|compared| *compared.folders() == folders);
        let task = self.begin_task("Opening both agents' recordings".into());
        let (engine, options, path) = (self.handle.clone(), self.writer_options(), self.home.import(id));
        std::thread::spawn(move || {
            let show = || {
                let compared = known.map_or_else(|| Compared::read(&folders[0], &folders[1]).map(Arc::new), Ok)?;
                let (joined, copier) = compared.join(&episode, &path, &options)?;
                let recording = path.clone();
                let is_shown = ask(&engine, move |canvas| {
                    canvas.comparisons.read = Some(compared);
                    canvas.show_contrast(id, board, joined, recording)
                })?;
                anyhow::Ok(is_shown.then_some(copier))
            };
            let shown = show();
            let reply = |copier: &Option<_>| Reply::Run(json!({"world": copier.as_ref().map(|_| id)}));
            respond(shown.as_ref().map(reply).map_err(|error| format!("{error:#}")));
            match shown {
                Ok(Some(copier)) => copy_frames(copier, id, &path, task, &engine),
                _ => _ = std::fs::remove_file(&path),
            }
            engine.report(move |canvas| canvas.end_task(task));
        });
    }

    /// It takes the place of the board's last one, unless a person has moved that. False if a later one is wanted.
    fn show_contrast(&mut self, id: WorldId, board: String, joined: Joined, recording: PathBuf) -> Result<bool> {
        if self.comparisons.wanted != Some(id) {
            return Ok(false);
        }
        ensure!(self.boards.contains_key(&board), "the comparison has left the canvas");
        let is_last =
            |world: &&World| !world.placed_by_person && world.contrast.as_ref().is_some_and(|own| own.board == board);
        let last = self.worlds.values().find(is_last).map(|world| world.id);
        last.map(|last| self.supersede(last, id)).transpose()?;
        self.forget_closed_contrasts();
        let Joined { info, contrast, look, step, bytes } = joined;
        let contrast = Some(Box::new(Contrast { board, ..contrast }));
        self.put_world(World { contrast, recorded_bytes: bytes, ..self.draft_world(id, info, recording) })?;
        let seconds = Some(Contrast::time(step).nanos as f64 / 1e9);
        self.invite("", Sight::Moment { world: id, look, seconds }, false);
        Ok(true)
    }
}

/// It gives up once the file has gone with its world.
fn copy_frames(mut copier: Copier, id: WorldId, path: &Path, task: u32, engine: &Handle) {
    let copy = || {
        while path.exists()
            && let Some(bytes) = copier.go_on()?
        {
            let progress = copier.progress();
            engine.report(move |canvas| {
                canvas.recording_grew(id, bytes);
                canvas.edit_tasks(|tasks| tasks.get_mut(&task).into_iter().for_each(|task| task.progress = progress));
            });
        }
        path.exists().then(|| copier.finish()).transpose()
    };
    let copied = copy();
    engine.report(move |canvas| match copied {
        Ok(bytes) => bytes.into_iter().for_each(|bytes| canvas.recording_grew(id, bytes)),
        Err(error) => canvas.notify(Level::Warning, format!("Some of the agents' frames are left out: {error:#}")),
    });
}
