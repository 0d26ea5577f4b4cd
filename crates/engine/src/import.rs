//! Opening a file. Recordings and logs are read in place; any other file becomes a recording in the home.

mod folder;
mod large;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use canvas_model::*;
use canvas_reading::{Converted, convert};
use canvas_recording::{Overview, Survey};

use crate::{canvas::Canvas, commands::outcome, handle::Respond, layer_board, reach::Reach};

/// A larger recording opens at once, and its bulky rows are checked as they are read.
const MOST_VERIFIED: u64 = 64 << 20;

#[derive(Default)]
pub(crate) struct Opened {
    info: WorldInfo,
    pub recording: PathBuf,
    imported_from: Option<PathBuf>,
    readings: Option<Readings>,
    bytes: u64,
    is_log: bool,
    is_sketch: bool,
    boards: Vec<Board>,
    /// The recording has no board, and this one is made from its layers.
    layer_board: Option<Board>,
    /// If it names no bounds.
    reach: Option<Bounds>,
    warnings: Vec<String>,
}

pub(crate) fn start(canvas: &mut Canvas, path: PathBuf, up: Option<UpAxis>, reading: Option<String>, respond: Respond) {
    let id = match canvas.store.next_world_id() {
        Ok(id) => id,
        Err(error) => return respond(Err(error.to_string())),
    };
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
    let task = canvas.begin_task(format!("Opening {name}"));
    let copy = canvas.home.import(id);
    let (engine, options) = (canvas.handle.clone(), canvas.writer_options());
    let imported: Vec<_> = canvas.worlds.values().filter(|world| world.imported_from.is_some()).cloned().collect();
    std::thread::spawn(move || {
        let mut told = 0.0;
        let mut progress = |share: f32| {
            if share >= told + 0.02 {
                told = share;
                let update = move |task: &mut Task| task.progress = share;
                engine
                    .report(move |canvas| canvas.edit_tasks(|tasks| tasks.get_mut(&task).into_iter().for_each(update)));
            }
        };
        if let Some(worlds) = folder::worlds_of(&path) {
            return engine.report(move |canvas| {
                folder::open_each(canvas, worlds, up, respond);
                canvas.end_task(task);
            });
        }
        let is_search = canvas_search::folder::is_search(&path);
        if is_search || crate::fields::is_run(&path) {
            let board = if is_search { crate::evals::open_search } else { crate::fields::open }(&engine, &path);
            return engine.report(move |canvas| {
                canvas.end_task(task);
                board.iter().for_each(|id| canvas.invite("", Sight::Board { id: id.clone(), component: None }, false));
                respond(outcome(board.map(|id| Reply::Run(serde_json::json!({ "board": id })))));
            });
        }
        if canvas_otlp::is_trace_file(&path) {
            let opened = crate::traces::open(&engine, &path, &name, &mut progress);
            return engine.report(move |canvas| {
                canvas.end_task(task);
                respond(outcome(opened.map(|traces| Reply::Traces(TraceReply::Opened(traces)))));
            });
        }
        let large = large::Import { path: &path, reading: reading.as_deref(), copy: &copy, options: &options };
        let large = canvas_formats::is_large_cloud(&path).then_some(large);
        let known = large.as_ref().and_then(|large| large.known(&imported));
        if let Some((large, known)) = large.as_ref().zip(known)
            && large.would_repeat(known)
            && up.is_none_or(|up| up == known.up())
        {
            let known = known.id;
            return engine.report(move |canvas| {
                canvas.end_task(task);
                respond(outcome(canvas.world(known).map(|world| Reply::World(world.id))));
            });
        }
        let mut has_sketch = false;
        let read = std::panic::AssertUnwindSafe(|| {
            if canvas_recording::is_foreign(&path) {
                survey(&path)
            } else if canvas_formats::is_recording(&path) {
                inspect(&path)
            } else if let Some(large) = &large {
                if let Some(sketch) = known.is_none().then(|| large.sketch()).flatten() {
                    let name = name.clone();
                    engine.report(move |canvas| _ = show(canvas, id, &name, sketch, up));
                    has_sketch = true;
                }
                large.whole(&mut progress)
            } else {
                converted(&path, &copy, convert(&path, reading.as_deref(), &copy, &options, &mut progress)?)
            }
        });
        let failed = |_| Err(anyhow::anyhow!("{}: the reader failed on this file", path.display()));
        let opened = std::panic::catch_unwind(read).unwrap_or_else(failed);
        engine.report(move |canvas| {
            let result = match has_sketch {
                true => large::complete(canvas, id, &name, opened),
                false => opened.and_then(|opened| show(canvas, id, &name, opened, up)),
            };
            if result.is_err() {
                std::fs::remove_file(copy).ok();
            }
            canvas.end_task(task);
            respond(outcome(result.map(Reply::World)));
        });
    });
}

pub(crate) fn inspect(path: &Path) -> Result<Opened> {
    let is_small = path.metadata().is_ok_and(|file| file.len() <= MOST_VERIFIED);
    let Overview { info, layers, bytes, finished, mut warnings, .. } = Overview::read(path, is_small)?;
    if !finished {
        warnings.push("the recording is unfinished; it opens as far as it goes".into());
    }
    let boards = layers.values().filter_map(|layer| match layer.latest.loaded()? {
        LayerData::Board(board) => Some(Board::clone(board)),
        _ => None,
    });
    let boards: Vec<_> = boards.collect();
    let specs: Vec<_> = layers.values().map(|layer| layer.spec.clone()).collect();
    let layer_board = layer_board::of(&info.name, &specs).filter(|_| boards.is_empty());
    let mut reach = Reach::default();
    let unbounded = layers.values().filter(|_| info.bounds.is_none());
    for layer in unbounded {
        layer.latest.read().iter().for_each(|(_, data)| reach.add(&layer.spec.key.path, data));
    }
    let reach = reach.bounds(info.up);
    Ok(Opened {
        reach,
        info,
        recording: path.canonicalize()?,
        bytes,
        boards,
        layer_board,
        warnings,
        ..Opened::default()
    })
}

/// Another program's log is read where it lies. Whoever reads it tells of what is wrong with it.
fn survey(path: &Path) -> Result<Opened> {
    let Survey { info, layers, .. } = Survey::read(path)?;
    Ok(Opened {
        layer_board: layer_board::of(&info.name, &layers),
        info,
        recording: path.canonicalize()?,
        bytes: path.metadata()?.len(),
        is_log: true,
        ..Opened::default()
    })
}

fn converted(path: &Path, copy: &Path, file: Converted) -> Result<Opened> {
    let layer_board = layer_board::of(&file.info.name, &file.layers).filter(|_| file.boards.is_empty());
    Ok(Opened {
        info: file.info,
        recording: copy.into(),
        imported_from: Some(path.canonicalize().with_context(|| path.display().to_string())?),
        readings: file.readings,
        bytes: file.bytes,
        boards: file.boards,
        layer_board,
        warnings: file.warnings,
        ..Opened::default()
    })
}

/// A file that already stands on the canvas is refreshed where it is.
pub(crate) fn show(
    canvas: &mut Canvas,
    id: WorldId,
    name: &str,
    opened: Opened,
    up: Option<UpAxis>,
) -> Result<WorldId> {
    let origin = opened.imported_from.as_ref().unwrap_or(&opened.recording);
    let known = canvas.worlds.values().find(|world| world.imported_from.as_ref().unwrap_or(&world.recording) == origin);
    let known = known.cloned();
    let mut world = World {
        warnings: opened.world_warnings(),
        is_sketch: opened.is_sketch,
        imported_from: opened.imported_from,
        readings: opened.readings,
        is_log: opened.is_log,
        recorded_bytes: opened.bytes,
        ..canvas.draft_world(id, WorldInfo { up: up.unwrap_or(opened.info.up), ..opened.info }, opened.recording)
    };
    let mut placed_boards = Vec::new();
    if let Some(known) = known {
        if known.status == WorldStatus::Live {
            return Ok(known.id);
        }
        placed_boards = canvas.supersede(known.id, id)?;
        if known.readings != world.readings && known.info.bounds != world.info.bounds {
            // Another scene has no use for this one's cuts. Its right edge stays, and so stays clear of its board.
            world.placement = known.placement;
            let right = |world: &World| world.canvas_bounds().map_or(0.0, |bounds| bounds.max.x);
            world.placement.position.x += right(&known) - right(&world);
        } else {
            world.reach = known.reach;
            (world.placement, world.look) =
                (known.placement, WorldLook { up: known.look.up.filter(|_| up.is_none()), ..known.look });
        }
    }
    canvas.put_world(world)?;
    opened.reach.into_iter().for_each(|reach| canvas.make_room(id, reach));
    for (index, board) in opened.boards.into_iter().enumerate() {
        let board = Board { id: layer_board::id(id, index), ..board };
        match placed_boards.iter().find(|placed| placed.board.title == board.title).or(placed_boards.get(index)) {
            Some(placed) => canvas.put_board(PlacedBoard { board, world: Some(id), ..placed.clone() })?,
            None => canvas.show_board(board, Some(id))?,
        }
    }
    if let Some(board) = opened.layer_board {
        canvas.show_world_board(id, 0, board, true, placed_boards.first().map(|placed| placed.placement));
    }
    for warning in opened.warnings {
        canvas.notify(Level::Warning, format!("{name}: {warning}"));
    }
    Ok(id)
}
