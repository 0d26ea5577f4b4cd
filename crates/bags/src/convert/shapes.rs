//! Solids as triangles.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4, PI, TAU};

use canvas_model::{Mesh, MeshPart, limits};
use glam::{DAffine3, DQuat, DVec3};

use crate::Result;

const MOST_TRIANGLES: usize = 6 << 20;
/// Round things in a list of more than this are drawn coarsely.
const MOST_FINE: usize = 256;

pub(super) type Color = [u8; 3];

#[derive(Default)]
pub(super) struct Shapes {
    origin: Option<DVec3>,
    part: MeshPart,
    /// Places what is added next.
    pub pose: DAffine3,
    pub is_crowd: bool,
}

impl Shapes {
    pub fn expect(&mut self, count: usize) {
        self.is_crowd = count > MOST_FINE || self.part.triangles.len() > MOST_TRIANGLES / 16;
    }

    fn sides(&self) -> usize {
        if self.is_crowd { 6 } else { 24 }
    }

    /// Returns the index of the first. If any is not finite, none is added.
    fn vertices(&mut self, corners: impl Iterator<Item = (DVec3, Color)> + Clone) -> Option<u32> {
        let pose = self.pose;
        let placed = corners.map(|(corner, color)| (pose.transform_point3(corner), color));
        let is_near =
            |(place, _): (DVec3, Color)| place.is_finite() && place.abs().max_element() < limits::DISTANCE / 2.0;
        if self.part.triangles.len() > MOST_TRIANGLES || !placed.clone().all(is_near) {
            return None;
        }
        let first = self.part.positions.len() as u32;
        for (place, color) in placed {
            self.part.positions.push((place - *self.origin.get_or_insert(place.round())).as_vec3());
            self.part.colors.push(color);
        }
        Some(first)
    }

    pub fn triangle(&mut self, corners: [(DVec3, Color); 3]) {
        if let Some(first) = self.vertices(corners.into_iter()) {
            self.part.triangles.push([first, first + 1, first + 2]);
        }
    }

    /// Turns a profile of radii and heights, from the bottom up, about Z.
    fn lathe(&mut self, place: DAffine3, sides: usize, profile: &[(f64, f64, Color)]) {
        if self.part.triangles.len() > MOST_TRIANGLES {
            return;
        }
        // A ring of no radius is one vertex.
        let count = |radius: f64| if radius == 0.0 { 1 } else { sides };
        let ring = |&(radius, height, color): &(f64, f64, Color)| {
            (0..count(radius)).map(move |side| {
                let (sine, cosine) = (FRAC_PI_4 + TAU * side as f64 / sides as f64).sin_cos();
                (place.transform_point3(DVec3::new(radius * cosine, radius * sine, height)), color)
            })
        };
        let corners: Vec<_> = profile.iter().flat_map(ring).collect();
        let Some(mut start) = self.vertices(corners.into_iter()) else { return };
        for pair in profile.windows(2) {
            let [below, above] = [0, 1].map(|index| count(pair[index].0) as u32);
            for side in 0..sides as u32 {
                let [a, b] = [side, side + 1].map(|side| start + side % below);
                let [c, d] = [side, side + 1].map(|side| start + below + side % above);
                self.part
                    .triangles
                    .extend((a != b).then_some([a, b, d]).into_iter().chain((c != d).then_some([a, d, c])));
            }
            start += below;
        }
    }

    /// One high, about its middle, with the radii of its ends.
    fn drum(&mut self, center: DVec3, size: DVec3, sides: usize, [bottom, top]: [f64; 2], color: Color) {
        let profile =
            [(0.0, -0.5), (bottom, -0.5), (top, 0.5), (0.0, 0.5)].map(|(radius, height)| (radius, height, color));
        self.lathe(DAffine3::from_scale_rotation_translation(size.abs(), DQuat::IDENTITY, center), sides, &profile);
    }

    pub fn cube(&mut self, center: DVec3, size: DVec3, color: Color) {
        self.drum(center, size, 4, [FRAC_1_SQRT_2; 2], color);
    }

    /// `ends` scale the diameters of the bottom and the top.
    pub fn cylinder(&mut self, size: DVec3, ends: [f64; 2], color: Color) {
        self.drum(DVec3::ZERO, size, self.sides(), ends.map(|end| end / 2.0), color);
    }

    pub fn sphere(&mut self, center: DVec3, size: DVec3, color: Color) {
        let bands = self.sides() / 2;
        let ring = |band: usize| {
            let (sine, cosine) = (PI * band as f64 / bands as f64).sin_cos();
            (if band == bands { 0.0 } else { sine / 2.0 }, -cosine / 2.0, color)
        };
        let place = DAffine3::from_scale_rotation_translation(size.abs(), DQuat::IDENTITY, center);
        self.lathe(place, self.sides(), &(0..=bands).map(ring).collect::<Vec<_>>());
    }

    /// A point, as a solid of six triangles.
    pub fn dot(&mut self, center: DVec3, size: f64, color: Color) {
        let profile = [(0.0, -size / 2.0, color), (size / 2.0, 0.0, color), (0.0, size / 2.0, color)];
        self.lathe(DAffine3::from_translation(center), 3, &profile);
    }

    fn along(from: DVec3, to: DVec3) -> Option<(DAffine3, f64)> {
        let turn = DQuat::from_rotation_arc(DVec3::Z, (to - from).try_normalize()?);
        Some((DAffine3::from_rotation_translation(turn, from), from.distance(to)))
    }

    /// A line, as a thin tube.
    pub fn line(&mut self, [(from, first), (to, last)]: [(DVec3, Color); 2], width: f64) {
        if let Some((place, length)) = Self::along(from, to) {
            self.lathe(place, 4, &[(width * FRAC_1_SQRT_2, 0.0, first), (width * FRAC_1_SQRT_2, length, last)]);
        }
    }

    /// `shaft` and `head` are diameters.
    pub fn arrow(&mut self, [from, to]: [DVec3; 2], shaft: f64, head: f64, head_length: f64, color: Color) {
        let Some((place, length)) = Self::along(from, to) else { return };
        let neck = (length - head_length).max(0.0);
        let profile = [(0.0, 0.0), (shaft / 2.0, 0.0), (shaft / 2.0, neck), (head / 2.0, neck), (0.0, length)];
        self.lathe(place, self.sides(), &profile.map(|(radius, height)| (radius, height, color)));
    }

    pub fn finish(self) -> Result<Mesh> {
        if self.part.triangles.len() > MOST_TRIANGLES {
            return Err(format!("its shapes take more triangles than the limit of {MOST_TRIANGLES}"));
        }
        let parts = Vec::from_iter(Some(self.part).filter(|part| !part.triangles.is_empty()));
        Ok(Mesh { origin: self.origin.unwrap_or_default(), parts, textures: Vec::new() })
    }
}
