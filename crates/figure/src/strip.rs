//! Rows of numbered observations.

use anyhow::Result;
use canvas_export::Sheet;
use egui::{Rect, Vec2, pos2, vec2};
use image::{RgbaImage, imageops};

use crate::{
    Episode, Frames,
    ink::{self, PENS},
    legend::Key,
    observations::{Camera, Observation},
};

/// More agents than this would bury the plan in numbers, so only the first gets pictures unasked.
const MOST_STRIPS: usize = 3;
const PIXELS_PER_POINT: f32 = 600.0 / 72.0;
/// In ems.
const GAP: f32 = 0.3;

pub struct Strip {
    /// The index of its agent.
    pub walk: usize,
    first_number: usize,
    observations: Vec<Observation>,
}

impl Strip {
    /// `usual` gives the pictures in each strip, from the number of strips.
    pub fn all(
        episode: &Episode,
        frames: &Frames,
        usual: impl Fn(usize) -> usize,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Self>> {
        if matches!(frames, Frames::Evenly(0)) {
            return Ok(Vec::new());
        }
        let mut walks: Vec<_> = episode.walks.iter().enumerate().collect();
        walks.dedup_by_key(|(_, walk)| walk.source);
        let mut cameras = Vec::new();
        for (index, walk) in walks {
            let source = &episode.sources[walk.source];
            match Camera::of(source, walk, episode.camera.as_deref()) {
                Some(camera) => cameras.push((index, camera)),
                None => warnings.push(format!("{} has no pictures for the strip", source.name())),
            }
        }
        if matches!(frames, Frames::Auto) && cameras.len() > MOST_STRIPS {
            warnings.push("only the first agent's pictures are shown (--frames N shows each one's)".into());
            cameras.truncate(1);
        }
        let (mut strips, mut first_number) = (Vec::new(), 1);
        for (walk, camera) in &cameras {
            // Agents that start together see the same there.
            let skips_first = !strips.is_empty() && episode.starts.len() == 1;
            let observations = match frames {
                Frames::Auto => camera.evenly(usual(cameras.len()), skips_first)?,
                Frames::Evenly(count) => camera.evenly(*count, skips_first)?,
                Frames::Steps(steps) => camera.at_steps(steps, warnings)?,
            };
            let count = observations.len();
            strips.extend((count > 0).then_some(Self { walk: *walk, first_number, observations }));
            first_number += count;
        }
        Ok(strips)
    }

    pub fn numbered(&self) -> impl Iterator<Item = (usize, &Observation)> {
        (self.first_number..).zip(&self.observations)
    }

    pub fn badge_radius(strips: &[Self], em: f32) -> f32 {
        ink::badge_radius(strips.iter().map(|strip| strip.observations.len()).sum(), em)
    }

    /// The same for all strips, and such that the longest has full rows.
    pub fn columns(strips: &[Self], least: usize, most: usize) -> usize {
        let longest = strips.iter().map(|strip| strip.observations.len()).max().unwrap_or(1);
        longest.div_ceil(longest.div_ceil(most)).max(least.min(most))
    }

    pub fn draw(&self, sheet: &mut Sheet, width: f32, columns: usize, radius: f32, em: f32) -> Result<Key> {
        let pitch = (width + GAP * em) / columns as f32;
        let (mut markup, mut top, mut bottom) = (String::new(), 0.0, 0.0_f32);
        for (index, (number, one)) in self.numbered().enumerate() {
            if index > 0 && index % columns == 0 {
                top = bottom + GAP * em;
            }
            let (cell, shape) = (pitch - GAP * em, vec2(one.pixels.width() as f32, one.pixels.height() as f32));
            let size = shape * (vec2(cell, 1.5 * cell) / shape).min_elem();
            let left = (index % columns) as f32 * pitch;
            let place = Rect::from_min_size(pos2(left + (cell - size.x) / 2.0, top), size);
            let caption = sheet.words("", &one.caption, ink::MUTED, cell);
            let under = place.center_bottom() + vec2(-caption.size.x / 2.0, 0.12 * em);
            markup += &sheet.picture(for_print(&one.pixels, size), place)?;
            markup += &(ink::border(place, em) + &caption.at(under));
            markup +=
                &ink::badge(sheet, number, place.min + Vec2::splat(radius + 0.22 * em), radius, PENS[self.walk].color);
            bottom = bottom.max(under.y + caption.size.y);
        }
        Ok(Key { markup, size: vec2(width, bottom) })
    }
}

/// With no more pixels than a press can show.
fn for_print(pixels: &RgbaImage, size: Vec2) -> RgbaImage {
    let [width, height] = [size.x, size.y].map(|side| (side * PIXELS_PER_POINT).ceil().max(1.0) as u32);
    if pixels.width() > width { imageops::thumbnail(pixels, width, height) } else { pixels.clone() }
}
