//! Paints lines of constant screen width on the processor. A software adapter spends a microsecond on each segment's
//! triangles, however short it is, and this a few hundredths of one.

use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};

/// Segments that follow each other are painted as one while none of their ends is further from it, in pixels.
const SLEEVE: f32 = 0.2;
/// And while it is no longer than this, nor its colours further apart than that, of 255.
const LONGEST_RUN: f32 = 12.0;
const COLOR_STEP: f32 = 6.0;
/// The low bits of a pixel's depth, which say how strongly it shows through surfaces.
const THROUGH: u32 = 15;

/// A dot if its ends are the same.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Segment {
    pub start: Vec3,
    pub start_color: [u8; 4],
    pub end: Vec3,
    pub end_color: [u8; 4],
}

pub struct Stroke<'a> {
    pub segments: &'a [Segment],
    /// Gives pixels in x and y, and depth from 1 (near) to 0, each times w.
    pub pixel_from_local: Mat4,
    /// In pixels.
    pub radius: f32,
    /// A colour from 0 to 1, and in alpha how much of the segments' own it replaces.
    pub veil: Vec4,
    /// From 0 to 1. At 1 it also lies over the strokes before it, wherever they are.
    pub shows_through: f32,
    /// The first row of pixels that it may cover, and the one past the last.
    pub rows: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Pixel {
    /// Multiplied by its alpha.
    pub color: [u8; 4],
    /// An f32's bits, but for [`THROUGH`].
    pub depth: u32,
}

/// The part of a picture that is painted.
#[derive(Clone, Copy)]
pub struct Area {
    pub corner: UVec2,
    pub size: UVec2,
    /// A stroke goes over an earlier one unless its depth, times x and plus y, is still behind that.
    pub slack: Vec2,
}

/// Fills `pixels` with the area's, row by row.
pub fn paint(strokes: &[Stroke], area: Area, pixels: &mut Vec<Pixel>) {
    pixels.resize(area.size.element_product() as usize, Pixel::default());
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let rows = (area.size.y as usize).div_ceil(2 * threads).max(32);
    let bands = pixels.chunks_mut(rows * area.size.x.max(1) as usize).zip((area.corner.y..).step_by(rows));
    let (helpers, bands) = (threads.min((area.size.y as usize).div_ceil(rows)).max(1) - 1, Mutex::new(bands));
    let next = || bands.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        while let Some((pixels, top)) = next() {
            pixels.fill(Pixel::default());
            let size = area.size.with_y(pixels.len() as u32 / area.size.x);
            let mut band = Band { pixels, area: Area { corner: area.corner.with_y(top), size, ..area } };
            let reaches = |stroke: &&Stroke| stroke.rows[0] < top + size.y && stroke.rows[1] > top;
            strokes.iter().filter(reaches).for_each(|stroke| band.stroke(stroke));
        }
    };
    std::thread::scope(|scope| {
        (0..helpers).for_each(|_| _ = scope.spawn(work));
        work();
    });
}

#[derive(Clone, Copy)]
struct End {
    pixel: Vec2,
    depth: f32,
    color: Vec4,
}

/// Segments that are to be painted as one.
struct Run {
    from: End,
    to: End,
    /// A unit vector, once it has left its start.
    heading: Option<Vec2>,
}

impl Run {
    fn extend(&mut self, next: End) -> bool {
        let offset = next.pixel - self.from.pixel;
        let (square, reached) = (offset.length_squared(), self.from.pixel.distance_squared(self.to.pixel));
        let is_alike = (next.color - self.from.color).abs().max_element() <= COLOR_STEP;
        let is_straight =
            |heading: Vec2| heading.perp_dot(offset).abs() <= SLEEVE && heading.dot(offset) > 0.0 && square >= reached;
        if !(is_alike && square <= LONGEST_RUN * LONGEST_RUN && self.heading.is_none_or(is_straight)) {
            return false;
        }
        self.to = next;
        self.heading = self.heading.or_else(|| heading(offset));
        true
    }
}

fn heading(offset: Vec2) -> Option<Vec2> {
    (offset.length_squared() > SLEEVE * SLEEVE).then(|| offset.normalize())
}

struct Band<'a> {
    pixels: &'a mut [Pixel],
    area: Area,
}

impl Band<'_> {
    fn stroke(&mut self, stroke: &Stroke) {
        let veil = (stroke.veil.xyz() * stroke.veil.w * 255.0).extend(255.0);
        let own = Vec3::splat(1.0 - stroke.veil.w).extend(0.0);
        let project = |place: Vec3| stroke.pixel_from_local * place.extend(1.0);
        let end = |clip: Vec4, color: [u8; 4]| {
            let divided = clip / clip.w;
            End { pixel: divided.xy(), depth: divided.z, color: unpack(color) * own + veil }
        };
        // The same near plane as the shader's.
        let ahead = |clip: Vec4| clip.w - clip.z * 1.01;
        let (mut run, mut joint): (Option<Run>, _) = (None, None);
        for segment in stroke.segments {
            let to = project(segment.end);
            let goes_on = joint.take() == Some((segment.start, segment.start_color)) && ahead(to) > 0.0;
            joint = (ahead(to) > 0.0).then_some((segment.end, segment.end_color));
            let (from, to) = match run.as_mut().filter(|_| goes_on) {
                Some(run) => {
                    let to = end(to, segment.end_color);
                    if run.extend(to) {
                        continue;
                    }
                    (run.to, to)
                }
                None => {
                    let from = project(segment.start);
                    if ahead(from).max(ahead(to)) <= 0.0 {
                        continue;
                    }
                    let trim = |clip| match ahead(clip) < 0.0 {
                        true => from.lerp(to, ahead(from) / (ahead(from) - ahead(to))),
                        false => clip,
                    };
                    (end(trim(from), segment.start_color), end(trim(to), segment.end_color))
                }
            };
            let done = run.replace(Run { from, to, heading: heading(to.pixel - from.pixel) });
            done.into_iter().for_each(|run| self.capsule(run.from, run.to, stroke));
        }
        run.into_iter().for_each(|run| self.capsule(run.from, run.to, stroke));
    }

    fn capsule(&mut self, from: End, to: End, stroke: &Stroke) {
        let Area { corner, size, slack } = self.area;
        // From the middle of the band's first pixel.
        let (start, along, reach) = (from.pixel - corner.as_vec2() - 0.5, to.pixel - from.pixel, stroke.radius + 0.5);
        // Casts stop at zero, and make zero of what is not a number.
        let between =
            |a: f32, b: f32, most: u32| ((a.min(b) - reach + 1.0) as u32)..((a.max(b) + reach + 1.0) as u32).min(most);
        let per_square = 1.0 / along.length_squared().max(1e-9);
        let per_row = if along.y.abs() > 1e-6 { 1.0 / along.y } else { 1e6 };
        let through = (stroke.shows_through * THROUGH as f32 + 0.5) as u32;
        for row in between(start.y, start.y + along.y, size.y) {
            let down = row as f32 - start.y;
            let [left, right] = [down - reach, down + reach].map(|y| start.x + along.x * (y * per_row).clamp(0.0, 1.0));
            let columns = between(left, right, size.x);
            let pixels = self.pixels[(row * size.x) as usize..].get_mut(columns.start as usize..columns.end as usize);
            for (column, pixel) in columns.zip(pixels.unwrap_or_default()) {
                let offset = Vec2::new(column as f32 - start.x, down);
                let share = (offset.dot(along) * per_square).clamp(0.0, 1.0);
                let square = (offset - along * share).length_squared();
                let depth = from.depth + (to.depth - from.depth) * share;
                let is_over = through == THROUGH || depth * slack.x + slack.y >= f32::from_bits(pixel.depth);
                if !(square < reach * reach && depth > 0.0 && (is_over || pixel.color[3] < 255)) {
                    continue;
                }
                let (alpha, color) = (reach - square.sqrt(), from.color + (to.color - from.color) * share);
                if is_over {
                    let under = unpack(pixel.color);
                    pixel.color = pack(under + (color - under) * alpha.min(1.0));
                    if alpha >= 0.5 || pixel.depth == 0 {
                        pixel.depth = depth.to_bits() & !THROUGH | through;
                    }
                } else {
                    let over = unpack(pixel.color);
                    pixel.color = pack(over + color * alpha.min(1.0) * (1.0 - over.w / 255.0));
                }
            }
        }
    }
}

fn unpack(color: [u8; 4]) -> Vec4 {
    Vec4::from(color.map(f32::from))
}

fn pack(color: Vec4) -> [u8; 4] {
    // Adding 2²³ leaves the rounded number in the low bits, where a cast would check its range.
    (color.min(Vec4::splat(255.0)) + 8_388_608.0).to_array().map(|value| value.to_bits() as u8)
}
