//! Other programs' files become recordings, so that all else reads one format.

use std::path::Path;

use anyhow::{Context, Result};

use canvas_formats::{Contents, Overflow};
use canvas_model::{Board, Entry, LayerData, LayerSpec, Readings, WorldInfo};
use canvas_recording::{Writer, WriterOptions};

use rayon::prelude::*;

use crate::strays::bounds_without_strays;

/// The share of the progress that parsing takes, unless frames follow; writing takes the rest.
const PARSING: f32 = 0.7;

pub struct Converted {
    pub info: WorldInfo,
    pub bytes: u64,
    pub layers: Vec<LayerSpec>,
    pub boards: Vec<Board>,
    pub readings: Option<Readings>,
    pub warnings: Vec<String>,
}

/// `progress` goes from 0 to 1.
pub fn convert(
    path: &Path,
    reading: Option<&str>,
    copy: &Path,
    options: &WriterOptions,
    progress: &mut dyn FnMut(f32),
) -> Result<Converted> {
    let parsing = if path.is_dir() { 0.02 } else { PARSING };
    let overflow = Overflow::new(std::path::absolute(copy)?.parent().map(Into::into), options.disk_reserve);
    let contents = canvas_formats::read_bounded(path, reading, &overflow, &mut |share| progress(share * parsing))?;
    record(contents, path, copy, options, &mut |share| progress(parsing + (1.0 - parsing) * share))
}

/// As [`convert`], but only a sample of a large cloud, and at once. `None` if the file has none.
pub fn convert_sketch(path: &Path, reading: Option<&str>, copy: &Path, options: &WriterOptions) -> Option<Converted> {
    record(canvas_formats::sketch(path, reading)?, path, copy, options, &mut |_| {}).ok()
}

fn record(
    mut contents: Contents,
    path: &Path,
    copy: &Path,
    options: &WriterOptions,
    progress: &mut dyn FnMut(f32),
) -> Result<Converted> {
    let named = || path.display().to_string();
    contents.info.bounds = bounds_without_strays(&contents).or(contents.info.bounds);
    contents.info.check().with_context(named)?;
    let mut writer = Writer::create(copy, &contents.info, options).with_context(named)?;
    let mut boards = Vec::new();
    let mut write = |entry: Entry| {
        entry.check().with_context(named)?;
        if let Entry::Row(row) = &entry
            && let LayerData::Board(board) = &row.data
        {
            boards.push(Board::clone(board));
        }
        writer.append(&[entry]).with_context(named)
    };
    let steps = contents.frames.as_ref().map_or(contents.entries.len(), |frames| frames.count) as f32;
    let mut reached = |step: usize| progress(step as f32 / steps);
    for (index, entry) in contents.entries.into_iter().enumerate() {
        write(entry)?;
        contents.frames.is_none().then(|| reached(index));
    }
    if let Some(frames) = contents.frames {
        for first in (0..frames.count).step_by(frames.at_once) {
            let batch = (first..frames.count.min(first + frames.at_once)).into_par_iter();
            let read: Vec<_> = batch.map(&*frames.read).collect::<Result<_, _>>()?;
            read.into_iter().flatten().try_for_each(&mut write)?;
            reached(first);
        }
    }
    Ok(Converted {
        layers: writer.layers().to_vec(),
        bytes: writer.finish().with_context(named)?,
        info: contents.info,
        boards,
        readings: contents.readings,
        warnings: contents.warnings,
    })
}
