//! Bakes daylight, lamplight and ambient occlusion into vertex colours.

use std::collections::HashMap;

use canvas_model::MeshPart;
use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};

use super::{
    description::{Area, CEILING, Description, LINTEL, Room, WALL},
    solids::{Solids, Vertex},
};
use crate::{color, rays::Surfaces};

const AMBIENT: Vec3 = Vec3::new(0.7, 0.69, 0.68);
const DAYLIGHT: Vec3 = Vec3::new(0.6, 0.64, 0.7);
const CEILING_LIGHT: Vec3 = Vec3::new(0.5, 0.47, 0.42);
const LAMPLIGHT: Vec3 = Vec3::new(0.075, 0.05, 0.02);
/// Ambient light is a little stronger from here, so that two walls differ where they meet.
const KEY: Vec3 = Vec3::new(-0.35, 0.7, 0.62);
const OCCLUSION_RAYS: u32 = 20;
/// Metres within which a surface blocks ambient light.
const OCCLUSION_RANGE: f32 = 0.8;
/// Metres within which a lamp lights things.
const LAMP_RANGE: f32 = 1.6;

/// One point of a window or of a ceiling light.
struct Source {
    position: Vec3,
    power: Vec3,
    /// A window shines along this; a ceiling light, everywhere.
    facing: Option<Vec3>,
}

struct LitRoom {
    area: Area,
    sources: Vec<Source>,
    lamps: Vec<Vec3>,
}

struct Lighting {
    casters: Option<Surfaces>,
    rooms: Vec<LitRoom>,
    /// Spread over the hemisphere about Z, more densely near the pole, as light is weighted.
    directions: Vec<Vec3>,
}

pub fn bake(plan: &Description, solids: &Solids, lamps: &[Vec3]) -> MeshPart {
    let positions: Vec<Vec3> = solids.vertices.iter().map(|vertex| vertex.position).collect();
    let casts = |ids: &[u32; 3]| solids.vertices[ids[0] as usize].finish.casts_shadow;
    let spiral = |index: u32| {
        let share = (index as f32 + 0.5) / OCCLUSION_RAYS as f32;
        (Vec2::from_angle(2.399_963 * index as f32) * share.sqrt()).extend((1.0 - share).sqrt())
    };
    let lighting = Lighting {
        casters: Surfaces::new(&positions, solids.triangles.iter().copied().filter(casts).collect()),
        rooms: plan.rooms.iter().map(|room| LitRoom::new(plan, room, lamps)).collect(),
        directions: (0..OCCLUSION_RAYS).map(spiral).collect(),
    };
    let (probes, probe_of) = probes(solids);
    let light: Vec<Vec3> = probes.iter().map(|&(position, normal)| lighting.at(position, normal)).collect();
    let colors = solids.vertices.iter().zip(probe_of).map(|(Vertex { finish, normal, .. }, probe)| {
        color::to_srgb(
            finish.color * if finish.glows { Vec3::splat(0.95 + 0.05 * normal.dot(KEY)) } else { light[probe] },
        )
    });
    let (colors, triangles) = (colors.collect(), solids.triangles.clone().into());
    MeshPart { positions: positions.into(), triangles, colors, unlit: true, ..MeshPart::default() }
}

/// The places and normals at which light is measured, and which one each vertex uses.
///
/// Vertices that coincide share one, so neighbouring planks show no seam in their light. Each is moved towards its
/// faces, or in a corner it would lie in the next wall.
fn probes(solids: &Solids) -> (Vec<(Vec3, Vec3)>, Vec<usize>) {
    let mut known = HashMap::<(IVec3, IVec3), usize>::new();
    let mut probes = Vec::new();
    let probe_for = |&Vertex { position, normal, .. }: &Vertex| {
        let key = ((position * 40.0 + 0.37).floor().as_ivec3(), (normal * 8.0).round().as_ivec3());
        *known.entry(key).or_insert_with(|| {
            probes.push((position, normal));
            probes.len() - 1
        })
    };
    let probe_of: Vec<usize> = solids.vertices.iter().map(probe_for).collect();
    let mut spans = vec![(Vec3::ZERO, Vec3::ZERO); probes.len()];
    for ids in &solids.triangles {
        let centre = ids.iter().map(|&id| solids.vertices[id as usize].position).sum::<Vec3>() / 3.0;
        for probe in ids.map(|id| probe_of[id as usize]) {
            let towards = (centre - probes[probe].0).clamp(Vec3::splat(-0.03), Vec3::splat(0.03));
            spans[probe] = (spans[probe].0.min(towards), spans[probe].1.max(towards));
        }
    }
    for ((position, normal), (low, high)) in probes.iter_mut().zip(spans) {
        *position += (low + high).reject_from_normalized(*normal) + *normal * 0.008;
    }
    (probes, probe_of)
}

impl LitRoom {
    fn new(plan: &Description, room: &Room, lamps: &[Vec3]) -> Self {
        let (area, mut sources) = (room.outline(), Vec::new());
        let place = |point: Vec2, height: f32| Vec3::new(point.x, height, point.y);
        for share in [(0.3, 0.36), (0.64, 0.3), (0.7, 0.64), (0.36, 0.7)] {
            let position = place(area.min + area.size() * Vec2::from(share), CEILING - 0.3);
            sources.push(Source { position, power: CEILING_LIGHT / 4.0, facing: None });
        }
        for window in &plan.windows {
            let Some(along) = room.wall_with(window) else { continue };
            let inwards = along.perp() * along.perp().dot(area.min.midpoint(area.max) - window.at).signum();
            let height = LINTEL - window.sill;
            for (across, up) in [(-0.33, 0.45), (0.0, 0.85), (0.33, 0.6)] {
                let position =
                    place(window.at + inwards * WALL + along * across * window.width, window.sill + up * height);
                sources.push(Source {
                    position,
                    power: DAYLIGHT * window.width * height / 3.0,
                    facing: Some(place(inwards, 0.0)),
                });
            }
        }
        Self { area, sources, lamps: lamps.iter().copied().filter(|lamp| area.contains(lamp.xz())).collect() }
    }
}

impl Lighting {
    fn at(&self, position: Vec3, normal: Vec3) -> Vec3 {
        let room = self.rooms.iter().find(|room| room.area.contains(position.xz()));
        let Some(room) = room.filter(|_| (-0.05..CEILING).contains(&position.y)) else {
            return Vec3::splat(0.72 + 0.28 * normal.dot(KEY));
        };
        let openness = self.openness(position, normal);
        // What faces down gets the light that the floor gives back.
        let bounce = 0.2 * (-normal.y).max(0.0);
        // Floors and tops darken faster, because their shadows are what seats furniture when seen from above.
        let mut light = AMBIENT
            * (1.0 + 0.12 * normal.dot(KEY) + bounce)
            * (0.2 + 0.8 * openness.powi(if normal.y > 0.9 { 3 } else { 2 }));
        for source in &room.sources {
            let (direction, distance) = (source.position - position).normalize_and_length();
            let spread = match source.facing {
                Some(facing) => (-facing.dot(direction)).max(0.0).sqrt() / (1.2 + 0.7 * distance * distance),
                None => 1.0 / (1.0 + 0.04 * distance * distance),
            };
            let strength = normal.dot(direction) * spread;
            if strength > 0.005 {
                light += source.power * strength * (1.0 - self.blockage(position, direction, distance, |_| 1.0));
            }
        }
        for lamp in &room.lamps {
            let (direction, distance) = (lamp - position).normalize_and_length();
            let fade = (1.0 - distance / LAMP_RANGE).max(0.0);
            light += LAMPLIGHT * fade * (0.4 + 0.6 * normal.dot(direction)).max(0.0) / (0.1 + distance * distance);
        }
        // A soft shoulder keeps pale walls from clipping.
        light / (1.0 + (light.max_element() / 1.25).powi(4)).sqrt().sqrt()
    }

    /// The share of ambient light that arrives.
    fn openness(&self, position: Vec3, normal: Vec3) -> f32 {
        let (across, up) = normal.any_orthonormal_pair();
        let blocked = self.directions.iter().map(|local| {
            let direction = across * local.x + up * local.y + normal * local.z;
            self.blockage(position, direction, OCCLUSION_RANGE, |distance| 0.85 * (1.0 - distance / OCCLUSION_RANGE))
        });
        1.0 - blocked.sum::<f32>() / OCCLUSION_RAYS as f32
    }

    fn blockage(&self, from: Vec3, direction: Vec3, reach: f32, by_distance: impl Fn(f32) -> f32) -> f32 {
        match self.casters.as_ref().and_then(|casters| casters.cast(from, direction, reach)) {
            // A vertex buried in a solid colours the visible face beside it, so it must not turn black.
            Some(hit) if hit.from_behind => 0.45 * by_distance(0.0),
            Some(hit) => by_distance(hit.distance),
            None => 0.0,
        }
    }
}
