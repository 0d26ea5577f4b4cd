//! What stays behind when a canvas is saved: this machine's paths and state and, unless chosen, what models are asked.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use canvas_graph::board::GRAPH_KIND;
use canvas_model::*;
use canvas_nodes::script;
use canvas_recording::{Sample, Scanner, Writer, WriterOptions};
use canvas_widgets::cards::take_prompts;
use serde_json::Value;

use super::references::components;

pub(super) fn redact_board(placed: &mut PlacedBoard, with_prompts: bool) {
    let RefreshState { succeeded, offered, .. } = std::mem::take(&mut placed.refreshed);
    placed.refreshed.succeeded = succeeded;
    placed.keeping.refresh = placed.keeping.refresh.take().or(offered.map(|offered| *offered));
    placed.prompts.clear();
    placed.guests.retain(|guest| !guest.is_absent);
    components(placed).for_each(hide_image_paths);
    components(placed).for_each(crate::graphs::redact);
    components(placed).for_each(canvas_field::redact);
    if !with_prompts {
        placed.keeping.refresh.take_if(|refresh| {
            refresh.prompt.clear();
            !refresh.is_automatic()
        });
        components(placed).for_each(hide_assignments);
    }
}

/// Causes and warnings can name files.
pub(super) fn redact_world(world: &mut World) {
    match &mut world.status {
        WorldStatus::Live => world.status = WorldStatus::Stopped("the canvas was saved while it was recording".into()),
        WorldStatus::Stopped(cause) if cause.contains(std::path::is_separator) => {
            *cause = "it could not be written".into()
        }
        _ => {}
    }
    world.warnings.retain(|warning| !warning.contains(std::path::is_separator));
    for rival in world.contrast.iter_mut().flat_map(|contrast| &mut contrast.rivals) {
        (rival.recording, rival.fault) = (None, None);
    }
    (world.recording, world.imported_from, world.readings, world.driver, world.writer) = Default::default();
}

/// An image is in the card already, so its path is only a key.
fn hide_image_paths(component: &mut Component) {
    let mut media: Vec<_> = std::mem::take(&mut component.media).into_iter().collect();
    // One path may be part of another.
    media.sort_by_key(|(key, _)| std::cmp::Reverse(key.len()));
    for (number, (mut key, image)) in media.into_iter().enumerate() {
        if Path::new(&key).is_absolute() || key.starts_with('~') || key.starts_with("file:") {
            let new = format!("packed-{number}-{}", key.rsplit(std::path::is_separator).next().unwrap_or_default());
            if replace_text(Arc::make_mut(&mut component.data), &key, &new) {
                key = new;
            }
        }
        component.media.insert(key, image.map_err(|_| "it could not be loaded where the canvas was saved".into()));
    }
}

/// Returns whether there was any.
fn replace_text(data: &mut Value, old: &str, new: &str) -> bool {
    let replace = |any: bool, inner: &mut Value| replace_text(inner, old, new) | any;
    match data {
        Value::String(text) if text.contains(old) => {
            *text = text.replace(old, new);
            true
        }
        Value::Array(items) => items.iter_mut().fold(false, replace),
        Value::Object(fields) => fields.values_mut().fold(false, replace),
        _ => false,
    }
}

fn hide_assignments(component: &mut Component) {
    take_prompts(component);
}

/// Gives `each` the rows in a recording's first `length` bytes, its scene's among them.
fn scan(path: &Path, length: u64, mut each: impl FnMut(LayerSpec, Vec<Sample>) -> Result<()>) -> Result<()> {
    let mut scanner = Scanner::open(path)?;
    loop {
        let (growth, is_more) = scanner.advance_a_piece(length)?;
        growth.into_values().try_for_each(|(spec, samples)| each(spec, samples))?;
        if !is_more {
            return Ok(());
        }
    }
}

/// What takes a row's place, if it holds anything that stays behind.
fn redacted(spec: &LayerSpec, data: &LayerData, with_prompts: bool) -> Option<LayerData> {
    match data {
        LayerData::Board(board) => {
            let mut hidden = board.clone();
            hidden.components.iter_mut().filter(|_| !with_prompts).for_each(hide_assignments);
            for graph in hidden.components.iter_mut().filter(|card| card.kind == GRAPH_KIND) {
                script::hide_folders(Arc::make_mut(&mut graph.data));
            }
            (hidden != *board).then_some(LayerData::Board(hidden))
        }
        // A world of two agents has one under each.
        LayerData::Text(line) if spec.key.path.rsplit('/').next() == Some(script::PATH) => {
            script::without_folders(&line.text)
        }
        _ => None,
    }
}

/// Recordings hold boards too, and say which files their runs read.
pub(super) fn needs_redacting(recording: &Path, length: u64, with_prompts: bool) -> Result<bool> {
    let mut holds = false;
    scan(recording, length, |spec, samples| {
        holds |= samples.iter().filter_map(Sample::loaded).any(|data| redacted(&spec, data, with_prompts).is_some());
        Ok(())
    })?;
    Ok(holds)
}

/// Returns the copy's length. It includes the scene.
pub(super) fn copy_redacted(
    recording: &Path,
    length: u64,
    with_prompts: bool,
    copy: &Path,
    disk_reserve: u64,
) -> Result<u64> {
    let mut writer =
        Writer::create(copy, &Scanner::open(recording)?.info, &WriterOptions { disk_reserve, shared: None })?;
    scan(recording, length, |spec, samples| {
        writer.append(&[Entry::Declare(spec.clone())])?;
        for sample in samples {
            let (time, data) = sample.read()?;
            let data = redacted(&spec, &data, with_prompts).unwrap_or(data);
            writer.append(&[Entry::row(&spec.key.path, time, data)])?;
        }
        Ok(())
    })?;
    Ok(writer.finish()?)
}
