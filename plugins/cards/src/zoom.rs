//! How finely to paint a card, and how much of it.

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_render::Lens;

use crate::painter::atlas_side;

/// Painting a little finer than the screen keeps text sharp at any offset between their pixels.
const OVERSAMPLING: f32 = 1.2;
/// In points. Nothing is painted so finely that a letter of this size would outgrow the font atlas.
const LARGEST_LETTER: f32 = 170.0;
/// A card larger than this, in pixels, is painted only where it is in sight.
const WHOLE_UP_TO: f32 = 2048.0;
/// Every adapter has textures of 8,192 pixels, and a sheet is rounded outwards.
const LARGEST_SHEET: f32 = 8160.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Zoom {
    pub pixels_per_point: f32,
    /// In points from the card's corner.
    pub region: Rect,
    /// It is seen so far from square on that one direction needs mipmaps.
    pub slanted: bool,
}

/// The pixels that one point covers at `at`, on a plane that `to_canvas` places.
fn magnification(lens: &Lens, to_canvas: &DAffine3, at: Vec2) -> f32 {
    (lens.pixels_per_metre(to_canvas.transform_point3(at.as_dvec2().extend(0.0))) * to_canvas.matrix3.x_axis.length())
        as f32
}

/// Where the ray through `pixel` meets the plane, in points.
pub(crate) fn point_under(lens: &Lens, to_canvas: &DAffine3, pixel: Vec2) -> Option<Vec2> {
    let ray = lens.ray(pixel).transformed(&to_canvas.inverse());
    Some(ray.at(ray.hit_plane(DVec3::ZERO, DVec3::Z)?).truncate().as_vec2())
}

/// The part of `whole` that the picture shows.
fn in_sight(lens: &Lens, to_canvas: &DAffine3, whole: Rect) -> Option<Rect> {
    let corners = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE]
        .map(|corner| point_under(lens, to_canvas, corner * lens.size.as_vec2()));
    let around = |rect: Rect, corner: &Option<Vec2>| corner.map(|corner| rect.union_point(corner));
    corners.iter().try_fold(Rect::EMPTY, around).map(|sight| sight.intersect(whole)).filter(|sight| !sight.is_empty())
}

/// The card stands square on, with its points on the window's logical pixels.
fn is_pixel_for_pixel(lens: &Lens, to_canvas: &DAffine3, size: Vec2) -> bool {
    let pixel = |at: Vec2| lens.project(to_canvas.transform_point3(at.as_dvec2().extend(0.0)));
    pixel(Vec2::ZERO).is_some_and(|corner| {
        let is_in_place = |at: Vec2| pixel(at).is_some_and(|own| own.distance(corner.round() + at * lens.scale) < 0.1);
        [Vec2::ZERO, size.with_y(0.0), size].into_iter().all(is_in_place)
    })
}

impl Zoom {
    /// Steps are powers of √2. `last` is kept while it is fine enough, not wasteful, and covers what is in sight;
    /// if `is_exact`, only while it has the very step. The step suits the whole picture, and the region its tile.
    pub fn choose(lens: &Lens, to_canvas: &DAffine3, size: Vec2, last: Option<Self>, is_exact: bool) -> Self {
        let whole = Rect::from_corners(Vec2::ZERO, size);
        if size.max_element() * lens.scale < LARGEST_SHEET && is_pixel_for_pixel(lens, to_canvas, size) {
            return Self { pixels_per_point: lens.scale, region: whole, slanted: false };
        }
        let sight = in_sight(lens, to_canvas, whole).unwrap_or(whole);
        let drawn = lens.tile.and_then(|_| in_sight(&lens.drawn(), to_canvas, sight)).unwrap_or(sight);
        let finest = atlas_side(lens) as f32 / LARGEST_LETTER;
        let wanted = (magnification(lens, to_canvas, sight.center()) * OVERSAMPLING).clamp(0.1, finest);
        let step = 2_f32.powf((wanted.log2() * 2.0).ceil() / 2.0);
        let spare = (LARGEST_SHEET / step - drawn.size().max_element()).max(0.0) / 2.01;
        let region = match size.max_element() * step > WHOLE_UP_TO {
            true => drawn.inflate((drawn.size().min_element() * 0.15).max(4.0 / step).min(spare)).intersect(whole),
            false => whole,
        };
        let pixels_per_point = step.min(LARGEST_SHEET / region.size().max_element());
        let line_of_sight = to_canvas.transform_point3(sight.center().as_dvec2().extend(0.0)) - lens.pose.position;
        let slanted = line_of_sight.normalize().dot(to_canvas.matrix3.z_axis.normalize()).abs() < 0.8;
        let suits = |last: &Self| {
            let is_near = (wanted.min(pixels_per_point) * 0.92..wanted * 1.7).contains(&last.pixels_per_point);
            (if is_exact { last.pixels_per_point == pixels_per_point } else { is_near })
                && last.slanted == slanted
                && last.region.union(drawn) == last.region
        };
        last.filter(suits).unwrap_or(Self { pixels_per_point, region, slanted })
    }
}
