//! A quick sample from all over a large cloud's file, to show while the whole is read.

use std::path::Path;

use crate::{
    Contents,
    error::{Result, ensure},
    input::{Extent, Input, has_extension},
};

const EXTENSIONS: &[&str] = &["ply", "pcd", "las", "laz", "bin", "xyz", "xyzrgb", "xyzn", "pts", "asc"];
/// A smaller file is read whole in about a second. LAZ packs about eight times.
const LEAST_BYTES: u64 = 256 << 20;
const LAZ_RATIO: u64 = 8;
pub(crate) const STRETCHES: u64 = 1024;
pub(crate) const POINTS_PER_STRETCH: u64 = 512;
const TEXT_PER_STRETCH: u64 = 8192;

/// Whether the file is a cloud, by its name, that takes a while to read.
pub fn is_large_cloud(path: &Path) -> bool {
    let least = LEAST_BYTES / if has_extension(path, &["laz"]) { LAZ_RATIO } else { 1 };
    has_extension(path, EXTENSIONS) && path.metadata().is_ok_and(|file| file.len() >= least)
}

/// `None` if no sample can be had quickly. What is wrong with the file is for the whole reading to say.
pub fn sketch(path: &Path, part: Option<&str>) -> Option<Contents> {
    let is_packed = path.extension().is_some_and(|own| own.eq_ignore_ascii_case("gz"));
    let read = || crate::read_as(path, part, Extent::Sketch, &mut |_| {});
    let contents = (!is_packed).then(read)?.ok().filter(|contents| contents.summary["kind"] == "points")?;
    Some(Contents { warnings: Vec::new(), ..contents })
}

impl Input<'_> {
    pub fn is_sketch(&self) -> bool {
        matches!(self.extent, Extent::Sketch)
    }

    /// For a sketch, leaves only some stretches of the next `count` records to be read. Returns how many are left.
    pub fn sketch_records(&mut self, count: u64, record_bytes: usize) -> Result<u64> {
        if !self.is_sketch() {
            return Ok(count);
        }
        let (slab, size, mut kept) = (self.slab(count * record_bytes as u64)?, record_bytes as u64, Vec::new());
        ensure!(size <= 512, "its points are too large to sample");
        for first in (0..count).step_by((count / STRETCHES).max(POINTS_PER_STRETCH) as usize) {
            kept.extend_from_slice(&slab.read(first * size..(first + POINTS_PER_STRETCH) * size)?);
        }
        let count = kept.len() as u64 / size;
        self.hold(kept);
        Ok(count)
    }

    /// The same for the rest of a text, of which `count` lines were to be read. The first lines stay.
    pub fn sketch_lines(&mut self, count: u64) -> Result<u64> {
        if !self.is_sketch() {
            return Ok(count);
        }
        let (slab, ending, mut kept) = (self.slab(self.remaining())?, self.line_ending, Vec::new());
        for start in (0..slab.len()).step_by((slab.len() / STRETCHES).max(TEXT_PER_STRETCH) as usize) {
            let stretch = slab.read(start..start + TEXT_PER_STRETCH)?;
            let after = |end: Option<usize>| end.map_or(0, |end| end + 1);
            let first = if start == 0 { 0 } else { after(memchr::memchr(ending, &stretch)) };
            kept.extend_from_slice(&stretch[first..after(memchr::memrchr(ending, &stretch))]);
        }
        let lines = kept.split(|byte| *byte == ending).filter(|line| !line.trim_ascii().is_empty()).count();
        self.hold(kept);
        Ok(lines as u64)
    }
}
