//! The rows of a cloud that memory is not to hold. They wait on disk, since only the file's end settles the scale of
//! its colours, which of its fields are used, and its bounds.

use std::{fs::File, io::Write, path::PathBuf};

use bytemuck::Pod;
use canvas_model::Values;
use canvas_system::files::FileExt;
use glam::DVec3;

use super::{Colors, Row, Used};
use crate::error::{Result, ensure, fault};

/// Every value that [`Colors::full_scale`] or a reader gives.
const FULL_SCALES: [f32; 3] = [1.0, 255.0, 65_535.0];

/// What becomes of a cloud that is too large to hold.
#[derive(Clone, Debug)]
pub struct Overflow {
    /// Of rows that stay in memory. The first always does.
    pub held_bytes: usize,
    /// The others wait in a nameless file here, and come as [`crate::Frames`]. Without one they are only counted.
    pub folder: Option<PathBuf>,
    /// Reading is refused when it would leave fewer bytes than this free there.
    pub disk_reserve: u64,
}

impl Overflow {
    pub fn new(folder: Option<PathBuf>, disk_reserve: u64) -> Self {
        Self { held_bytes: 192 << 20, folder, disk_reserve }
    }

    fn place(&self) -> PathBuf {
        self.folder.clone().unwrap_or_else(std::env::temp_dir)
    }

    pub(crate) fn file(&self) -> Result<File> {
        let place = self.place();
        let file = std::fs::create_dir_all(&place).and_then(|()| tempfile::tempfile_in(&place));
        file.map_err(|error| fault!("{}: {error}", place.display()))
    }

    pub(crate) fn append(&self, mut file: &File, bytes: &[u8]) -> Result<()> {
        let (free, kept) = (fs4::available_space(self.place())?, self.disk_reserve);
        let has_room = free >= kept.saturating_add(bytes.len() as u64);
        ensure!(has_room, "the disk is nearly full ({} MB free, {} MB kept spare)", free >> 20, kept >> 20);
        Ok(file.write_all(bytes)?)
    }
}

trait Column {
    fn bytes(&mut self) -> &mut [u8];
    fn reset(&mut self, count: usize);
}

impl<T: Pod> Column for Vec<T> {
    fn bytes(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }

    fn reset(&mut self, count: usize) {
        *self = bytemuck::zeroed_vec(count);
    }
}

impl Row {
    fn columns(&mut self) -> impl Iterator<Item = &mut dyn Column> {
        let colors: Option<&mut dyn Column> = match &mut self.batch.colors {
            Colors::None => None,
            Colors::Bytes(bytes) => Some(bytes),
            Colors::Words(words) => Some(words),
            Colors::Wide { channels, .. } => Some(channels),
        };
        let extras = self.batch.extras.iter_mut().map(|extra| match &mut extra.values {
            Values::U8(values) => &mut values.0 as &mut dyn Column,
            Values::F32(values) => &mut values.0,
            Values::F64(values) => &mut values.0,
        });
        let intensities = self.batch.intensities.as_mut().map(|values| values as &mut dyn Column);
        [Some(&mut self.offsets as &mut dyn Column), colors, intensities].into_iter().flatten().chain(extras)
    }

    fn bytes(&mut self) -> usize {
        self.columns().map(|column| column.bytes().len()).sum()
    }
}

pub(super) struct Waiting {
    overflow: Overflow,
    held_bytes: usize,
    file: Option<File>,
    length: u64,
    /// Each without its values, with their number and their place in the file.
    rows: Vec<(Row, usize, u64)>,
    pub points: u64,
    pub used: Used,
    color_sums: [DVec3; FULL_SCALES.len()],
    /// Readers cannot fail at each point, so this waits for the end.
    pub outcome: Result<()>,
}

impl Waiting {
    pub fn new(overflow: Overflow) -> Self {
        let (held_bytes, file, length, rows, points, used, color_sums) = Default::default();
        Self { overflow, held_bytes, file, length, rows, points, used, color_sums, outcome: Ok(()) }
    }

    /// Gives the row back if it is to be held.
    pub fn offer(&mut self, mut row: Row) -> Option<Row> {
        let is_first = self.held_bytes == 0;
        self.held_bytes = self.held_bytes.saturating_add(row.bytes());
        if is_first || self.held_bytes <= self.overflow.held_bytes {
            return Some(row);
        }
        self.points += row.offsets.len() as u64;
        self.used.add(&row.batch);
        for (sum, full) in self.color_sums.iter_mut().zip(FULL_SCALES) {
            *sum += row.batch.colors.sum(full).unwrap_or_default();
        }
        if self.overflow.folder.is_some() && self.outcome.is_ok() {
            self.outcome = self.store(row);
        }
        None
    }

    fn store(&mut self, mut row: Row) -> Result<()> {
        let file = self.file.take().map_or_else(|| self.overflow.file(), Ok)?;
        let (count, start) = (row.offsets.len(), self.length);
        self.length += row.bytes() as u64;
        for column in row.columns() {
            self.overflow.append(&file, column.bytes())?;
            column.reset(0);
        }
        self.rows.push((row, count, start));
        self.file = Some(file);
        Ok(())
    }

    pub fn color_sum(&self, full: f32) -> DVec3 {
        FULL_SCALES.iter().zip(self.color_sums).find(|(scale, _)| **scale == full).map_or(DVec3::ZERO, |(_, sum)| sum)
    }

    pub fn place(&self) -> PathBuf {
        self.overflow.place()
    }

    /// How many can be read back.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn read(&self, index: usize) -> Result<Row> {
        let (Some((shape, count, start)), Some(file)) = (self.rows.get(index), &self.file) else {
            return Err(fault!("the cloud has no row {index}"));
        };
        let (mut row, mut at) =
            (Row { origin: shape.origin, offsets: Vec::new(), batch: shape.batch.pick(&[]) }, *start);
        for column in row.columns() {
            column.reset(*count);
            file.read_exact_at(column.bytes(), at)?;
            at += column.bytes().len() as u64;
        }
        Ok(row)
    }
}
