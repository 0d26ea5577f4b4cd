//! Pictures of any size, drawn a tile at a time.

use std::{
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result};
use bevy::prelude::*;
use canvas_space::Viewport;
use image::{GenericImage, RgbaImage};

use super::{Progress, Shot, Viewer, draft::Draft};

/// A picture of 1920×1080 is one tile, and a row of tiles of the widest takes 75 MB.
const TILE: UVec2 = UVec2::new(4096, 1152);

pub fn first_tile(size: UVec2, shot: &Shot) -> Option<URect> {
    let tile = shot.tile.unwrap_or(TILE);
    size.cmpgt(tile).any().then(|| URect { min: UVec2::ZERO, max: size.min(tile) })
}

impl Viewer {
    /// Also returns how tall the picture would be if it were not cut off.
    pub fn take(&mut self, shot: &Shot) -> Result<(RgbaImage, u32)> {
        let size = self.stage_still(shot)?;
        let height = shot.cut_at.filter(|_| shot.height.is_none()).unwrap_or(u32::MAX).min(size.y);
        let mut rows = Vec::new();
        self.draw_strips(size.with_y(height), shot, &|_| {}, |strip| {
            if rows.is_empty() {
                rows = strip.into_raw();
            } else {
                rows.extend_from_slice(&strip);
            }
            Ok(())
        })?;
        Ok((RgbaImage::from_raw(size.x, height, rows).context("the picture lacks rows")?, size.y))
    }

    /// Only one row of tiles is ever in memory.
    pub fn save_png(&mut self, shot: &Shot, path: &Path, progress: Progress) -> Result<()> {
        let (draft, name) = (Draft::new(path)?, || path.display().to_string());
        let size = self.stage_still(shot)?;
        let mut encoder = png::Encoder::new(BufWriter::new(draft.file()), size.x, size.y);
        encoder.set_color(if shot.transparent { png::ColorType::Rgba } else { png::ColorType::Rgb });
        encoder.set_compression(png::Compression::Fast);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        let mut file = encoder.write_header().with_context(name)?;
        let mut rows = file.stream_writer_with_size(1 << 16).with_context(name)?;
        self.draw_strips(size, shot, progress, |strip| {
            let mut opaque = vec![[0; 3]; size.x as usize];
            let write = |row: &[u8]| {
                if shot.transparent {
                    return rows.write_all(row);
                }
                opaque.iter_mut().zip(row.as_chunks::<4>().0).for_each(|(to, &[r, g, b, _])| *to = [r, g, b]);
                rows.write_all(opaque.as_flattened())
            };
            strip.chunks(4 * size.x as usize).try_for_each(write).with_context(name)
        })?;
        rows.finish().with_context(name)?;
        file.finish().with_context(name)?;
        draft.keep()
    }

    fn stage_still(&mut self, shot: &Shot) -> Result<UVec2> {
        self.load(shot)?;
        let size = self.stage(shot)?;
        shot.tour.iter().try_for_each(|(name, stop)| self.stand_at_stop(name, *stop))?;
        Ok(size)
    }

    /// Gives `each` the top `size` of the picture, a row of tiles at a time.
    fn draw_strips(
        &mut self,
        size: UVec2,
        shot: &Shot,
        progress: Progress,
        mut each: impl FnMut(RgbaImage) -> Result<()>,
    ) -> Result<()> {
        let step = shot.tile.unwrap_or(TILE);
        let (count, mut done) = (size.x.div_ceil(step.x) * size.y.div_ceil(step.y), 0);
        for top in (0..size.y).step_by(step.y as usize) {
            let mut strip = RgbaImage::new(size.x, step.y.min(size.y - top));
            for left in (0..size.x).step_by(step.x as usize) {
                let (min, mut viewport) = (UVec2::new(left, top), self.ecs().resource_mut::<Viewport>());
                let tile = Some(URect { min, max: size.min(min + step) }).filter(|tile| tile.size() != viewport.size);
                if std::mem::replace(&mut viewport.tile, tile) != tile {
                    self.settle()?;
                }
                match self.draw()? {
                    drawn if drawn.width() == size.x => strip = drawn,
                    drawn => strip.copy_from(&drawn, left, 0)?,
                }
                done += 1;
                progress(f64::from(done) / f64::from(count));
            }
            if shot.transparent {
                strip.as_chunks_mut().0.iter_mut().for_each(straighten);
            }
            each(strip)?;
        }
        self.report(shot)
    }
}

/// Colours are drawn multiplied by their alpha, and files hold them without.
fn straighten([red, green, blue, alpha]: &mut [u8; 4]) {
    if let alpha @ 1..255 = u32::from(*alpha) {
        for channel in [red, green, blue] {
            *channel = ((u32::from(*channel) * 255 + alpha / 2) / alpha).min(255) as u8;
        }
    }
}
