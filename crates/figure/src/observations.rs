//! The pictures that an agent saw, and from where.

use anyhow::{Context, Error, Result, bail};
use canvas_model::{LayerData, LayerKind, Time};
use canvas_reading::frames;
use canvas_recording::{Sample, Track};
use glam::{DVec2, DVec3, Vec3Swizzles};
use image::{RgbaImage, imageops};

use crate::{source::Source, walk::Walk};

/// Pictures are spread along the path, and by this share over time, so that turning on the spot shows too.
const BY_TIME: f64 = 0.15;
/// Where a picture shows only a bare wall, these shares of the way to its neighbours are tried.
const NUDGES: [f64; 7] = [0.0, -0.08, 0.08, -0.16, 0.16, -0.28, 0.28];
/// The share of pixels on an edge in a picture of more than a wall, and the step in brightness that makes an edge.
const LEAST_EDGES: f64 = 0.06;
const EDGE: u8 = 14;

pub struct Observation {
    pub pixels: RgbaImage,
    pub caption: String,
    pub place: Option<DVec3>,
    /// Where the camera looked in the plan, and half its field of view.
    pub sight: Option<(DVec2, f32)>,
}

/// One agent's layer of images, which has rows.
pub struct Camera<'a> {
    source: &'a Source,
    walk: &'a Walk,
    track: &'a Track,
}

impl<'a> Camera<'a> {
    pub fn of(source: &'a Source, walk: &'a Walk, named: Option<&str>) -> Option<Self> {
        let mut images = source.tracks(LayerKind::Image);
        if let Some(path) = named {
            let key = source.named(path, &[LayerKind::Image]).ok()?;
            images.retain(|track| track.spec.key == key);
        }
        let rank = |track: &&Track| {
            let path = &track.spec.key.path;
            let is_colour = ["rgb", "color", "frame"].iter().any(|word| path.contains(word));
            (track.samples().len() < 2, frames::camera_of(&source.shelf, path).is_none(), !is_colour, path.len())
        };
        images.into_iter().min_by_key(rank).map(|track| Self { source, walk, track })
    }

    /// Up to the last, from the first or from the one after it.
    pub fn evenly(&self, count: usize, skips_first: bool) -> Result<Vec<Observation>> {
        let (rows, distances, times) = (self.track.samples(), self.walk.distances(), &self.walk.times);
        let travelled = |row: &Sample| distances[times.partition_point(|time| *time <= row.nanos).saturating_sub(1)];
        let (first, last) = (travelled(&rows[0]), travelled(&rows[rows.len() - 1]));
        let along = |(index, row)| {
            (travelled(row) - first) / (last - first).max(1e-9) + BY_TIME * index as f64 / rows.len() as f64
        };
        let progress: Vec<f64> = rows.iter().enumerate().map(along).collect();
        let skipped = usize::from(skips_first && rows.len() > count);
        let (count, mut next) = ((count + skipped).min(rows.len()), 0);
        let choose = |nth: usize| {
            let (gaps, latest) = ((count - 1).max(1) as f64, rows.len() - (count - nth));
            let at = |nth: f64| {
                let wanted = progress[rows.len() - 1] * (nth / gaps);
                progress.partition_point(|reached| *reached < wanted).clamp(next, latest)
            };
            let near = NUDGES.map(|nudge| at(nth as f64 + nudge));
            let index = near.into_iter().find(|index| self.shows_something(*index)).unwrap_or(near[0]);
            next = index + 1;
            index
        };
        let last = self.time(rows.len() - 1)?;
        let counts_steps = self.has_steps()? && last.nanos == u64::from(last.step) * Time::STEP_NANOS;
        (skipped..count).map(choose).map(|index| self.observation(index, counts_steps)).collect()
    }

    /// The last picture up to each step. A file without steps counts its pictures.
    pub fn at_steps(&self, steps: &[u32], warnings: &mut Vec<String>) -> Result<Vec<Observation>> {
        let (rows, has_steps) = (self.track.samples(), self.has_steps()?);
        let last = if has_steps { self.time(rows.len() - 1)?.step } else { rows.len() as u32 - 1 };
        let (within, beyond): (Vec<u32>, Vec<u32>) = steps.iter().partition(|step| **step <= last);
        if let Some(step) = beyond.first() {
            warnings
                .push(format!("{}: its pictures end at step {last}, so step {step} is left out", self.source.name()));
        }
        let after = |step: u32| rows.partition_point(|row| row.read().is_ok_and(|(time, _)| time.step <= step));
        let index = |step: u32| if has_steps { after(step).saturating_sub(1) } else { step as usize };
        within.into_iter().map(|step| self.observation(index(step), has_steps)).collect()
    }

    fn shows_something(&self, index: usize) -> bool {
        let Ok((_, LayerData::Image(image))) = self.track.samples()[index].read() else { return false };
        let Ok(pixels) = canvas_formats::decode_image(&image) else { return false };
        let small = imageops::grayscale(&imageops::resize(&pixels, 32, 32, imageops::FilterType::Nearest));
        let is_edge = |(x, y): &(u32, u32)| {
            [(x + 1, *y), (*x, y + 1)].iter().any(|next| small[*next][0].abs_diff(small[(*x, *y)][0]) > EDGE)
        };
        let edges = (0..31).flat_map(|x| (0..31).map(move |y| (x, y))).filter(is_edge).count();
        edges as f64 > LEAST_EDGES * 31.0 * 31.0
    }

    fn time(&self, index: usize) -> Result<Time> {
        Ok(self.track.samples()[index].read()?.0)
    }

    fn has_steps(&self) -> Result<bool> {
        Ok(!self.source.is_log() && self.time(self.track.samples().len() - 1)?.step > 0)
    }

    fn observation(&self, index: usize, by_step: bool) -> Result<Observation> {
        let (shelf, path) = (&self.source.shelf, &self.track.spec.key.path);
        let named = || format!("{}: picture {index} of {path}", self.source.name());
        let (time, LayerData::Image(image)) = self.track.samples()[index].read()? else {
            bail!("{}: no image", named())
        };
        let mut pixels = canvas_formats::decode_image(&image).map_err(Error::msg).with_context(named)?;
        pixels.pixels_mut().for_each(|pixel| pixel[3] = 255);
        let (start, end) = shelf.time_range();
        let (seconds, decimals) =
            (time.nanos.saturating_sub(start) as f64 / 1e9, usize::from(end - start < 60_000_000_000));
        let sight = frames::camera_of(shelf, path).and_then(|camera| {
            let (lens, own) = (frames::pinhole(camera, time.nanos)?, &camera.spec.key.path);
            let ahead = self.source.place(own, time.nanos).transform_vector3(DVec3::NEG_Z).normalize().xz();
            let is_carried = frames::carriers(shelf, own).iter().any(|pose| pose.samples().len() > 1);
            (is_carried && ahead.length() > 0.3)
                .then(|| (ahead.normalize(), (lens.width as f32 / 2.0 / lens.fx).atan()))
        });
        Ok(Observation {
            pixels,
            caption: if by_step { format!("step {}", time.step) } else { format!("{seconds:.decimals$} s") },
            place: self.walk.position_at(time.nanos),
            sight,
        })
    }
}
