//! Moving, turning and resizing boards and worlds.

use bevy::{math::DVec3, prelude::*};
use canvas_arranging::{Body, Plane, snap, snap_angle};
use canvas_model::{BoardLayout, METRES_PER_POINT, Step, limits};
use canvas_render::Hit;

use super::{
    Hands, Keys,
    grips::{self, Grip},
};

/// In logical pixels.
const SNAP_REACH: f64 = 7.0;
/// Things snap to this many of the nearest in sight.
const MOST_NEIGHBOURS: usize = 48;
/// A scale snaps to a neighbour's from within this share.
const SCALE_REACH: f64 = 0.03;

pub(super) struct Moving {
    entities: Vec<Entity>,
    before: Vec<Body>,
    now: Vec<Body>,
    neighbours: Vec<Body>,
    /// Where it was taken hold of.
    grip: DVec3,
    motion: Motion,
    /// For a board that is made wider or narrower.
    columns: Option<u32>,
}

#[derive(Clone, Copy)]
enum Motion {
    Slide,
    Turn {
        pivot: DVec3,
    },
    Scale {
        pivot: DVec3,
    },
    /// The side that is held: -1 for the left.
    Widen(f64),
}

impl Hands<'_, '_> {
    /// A board moves by any part. A world moves by its name, or by any part once it is selected.
    pub(super) fn take_up(&mut self, hit: Hit) -> Option<Moving> {
        let whole = self.whole(hit.owner);
        self.body(whole).filter(|_| !self.layers.contains(hit.owner) || self.selection.contains(whole))?;
        let entities = match self.selection.contains(whole) {
            true => self.selection.all(),
            false => crate::selection::with_groups(&[whole], &self.marks, &self.directory),
        };
        Some(self.moving(entities, hit.point, Motion::Slide))
    }

    pub(super) fn take_by_grip(&mut self, grip: Grip, pixel: Vec2) -> Option<Moving> {
        let held = self.moving(self.selection.all(), DVec3::ZERO, Motion::Slide);
        let frame = grips::frame(&held.before)?;
        let middle = frame.iter().sum::<DVec3>() / 4.0;
        let (grip, motion) = match grip {
            // What stands on the ground stays on it, so it grows from a near corner.
            Grip::Corner(corner) => (frame[corner], Motion::Scale { pivot: frame[[1, 0, 0, 1][corner]] }),
            Grip::Side(side) => (middle, Motion::Widen(side)),
            Grip::Turn => {
                (self.in_plane(pixel, frame[0], DVec3::Y).unwrap_or(frame[0]), Motion::Turn { pivot: middle })
            }
            Grip::ArrowEnd(..) => return None,
        };
        Some(Moving { grip, motion, ..held })
    }

    fn moving(&self, mut entities: Vec<Entity>, grip: DVec3, motion: Motion) -> Moving {
        entities.retain(|entity| self.body(*entity).is_some());
        let before: Vec<_> = entities.iter().filter_map(|entity| self.body(*entity)).collect();
        let (lens, own) = (&self.scene.lens, entities.iter().collect::<std::collections::HashSet<_>>());
        let others = self.directory.entities().filter(|entity| !own.contains(entity));
        let to_pixel = lens.pixel_from_canvas();
        let is_in_sight = |body: &Body| lens.cover(&(to_pixel * body.placement.affine()), &body.local, 0.0).is_some();
        let mut neighbours: Vec<_> = others.filter_map(|entity| self.body(entity)).filter(is_in_sight).collect();
        let here = before.first().map_or(grip, Body::middle);
        neighbours.sort_by_cached_key(|body| body.middle().distance(here).to_bits());
        neighbours.truncate(MOST_NEIGHBOURS);
        Moving { entities, now: before.clone(), before, neighbours, grip, motion, columns: None }
    }

    /// The point under `pixel` in a plane, unless that is seen edge-on, which would throw it to the horizon.
    fn in_plane(&self, pixel: Vec2, point: DVec3, normal: DVec3) -> Option<DVec3> {
        let (ray, lens) = (self.scene.lens.ray(pixel), &self.scene.lens);
        let distance = ray.hit_plane(point, normal).filter(|_| ray.direction.dot(normal).abs() > 0.1)?;
        Some(ray.at(distance.min(lens.pose.position.distance(point) * 10.0)))
    }

    /// Returns the guides to show.
    pub(super) fn move_bodies(&mut self, moving: &mut Moving, pixel: Vec2, keys: Keys) -> Vec<[DVec3; 2]> {
        let (lens, grip, before) = (self.scene.lens, moving.grip, &moving.before);
        let Some(first) = before.first().copied() else { return Vec::new() };
        let facing = || self.in_plane(pixel, grip, lens.pose.rotation * DVec3::Z).unwrap_or(grip);
        let (mut guides, snaps) = (Vec::new(), !keys.command);
        moving.now = match moving.motion {
            Motion::Slide => {
                let mut plane = Plane::of(before);
                // From above or from the side, a wall too is moved along the ground.
                if lens.ray(pixel).direction.dot(plane.normal()).abs() < 0.75 {
                    plane = Plane { up: DVec3::Y.cross(plane.right), ..plane };
                }
                let moved = self.in_plane(pixel, grip, plane.normal()).unwrap_or_else(facing) - grip;
                let mut offset = plane.right * moved.dot(plane.right) + plane.up * moved.dot(plane.up);
                if snaps {
                    let reach = SNAP_REACH * f64::from(lens.scale) / lens.pixels_per_metre(grip + offset);
                    let frame = grips::frame(before).unwrap_or_default().map(|corner| corner + offset);
                    let snapped = snap(frame, &moving.neighbours, plane, reach);
                    (offset, guides) = (offset + snapped.offset, snapped.guides);
                }
                before.iter().map(|body| body.moved(offset)).collect()
            }
            Motion::Turn { pivot } => {
                let bearing = |point: DVec3| (point.x - pivot.x).atan2(point.z - pivot.z);
                let level = self.in_plane(pixel, grip, DVec3::Y).map(|point| bearing(point) - bearing(grip));
                let sideways =
                    || lens.project(grip).map_or(0.0, |from| f64::from((pixel.x - from.x) / lens.scale) * 0.006);
                let yaw = first.yaw() + level.unwrap_or_else(sideways);
                let angle = if snaps { snap_angle(yaw) } else { yaw } - first.yaw();
                before.iter().map(|body| body.turned(pivot, angle)).collect()
            }
            Motion::Scale { pivot } => {
                // A near corner goes along the near edge, and a far one along the diagonal.
                let along = lens.ray(pixel).nearest_on_segment(pivot, pivot + (grip - pivot) * 50.0) * 50.0;
                let scale = first.placement.scale * along.max(0.02);
                let liked = moving.neighbours.iter().filter(|other| other.is_board == first.is_board);
                let mut liked = std::iter::once(1.0).chain(liked.map(|other| other.placement.scale));
                let scale = liked.find(|liked| snaps && (scale / liked - 1.0).abs() < SCALE_REACH).unwrap_or(scale);
                before.iter().map(|body| body.scaled(pivot, scale.clamp(1e-4, 1e5) / first.placement.scale)).collect()
            }
            Motion::Widen(side) => {
                let to_own = first.placement.affine().inverse();
                let point = self.in_plane(pixel, grip, first.placement.rotation * DVec3::Z).unwrap_or_else(facing);
                let wanted = (to_own.transform_point3(point).x * side + first.local.max.x) / METRES_PER_POINT;
                let miss = |columns: &u32| (f64::from(BoardLayout::width(*columns)) - wanted).abs() as u64;
                let columns = (limits::NARROWEST_BOARD..=limits::BOARD_COLUMNS).min_by_key(miss);
                let half =
                    columns.map_or(0.0, |columns| f64::from(BoardLayout::width(columns))) * METRES_PER_POINT / 2.0;
                let shift = first.placement.affine().transform_vector3(DVec3::X * side * (half - first.local.max.x));
                let mut widened = first.moved(shift);
                (widened.local.min.x, widened.local.max.x) = (-half, half);
                (moving.columns, moving.now) = (columns, vec![widened]);
                // It is laid out anew only on release.
                return grips::edges(widened.outline()).into();
            }
        };
        moving.entities.iter().zip(&moving.now).for_each(|(entity, body)| self.set_placement(*entity, body.placement));
        guides
    }

    pub(super) fn put_back(&mut self, moving: &Moving) {
        moving
            .entities
            .iter()
            .zip(&moving.before)
            .for_each(|(entity, body)| self.set_placement(*entity, body.placement));
    }

    pub(super) fn set_down(&mut self, moving: Moving) -> Vec<Step> {
        let mut steps = Vec::new();
        for (entity, body) in moving.entities.iter().zip(&moving.now).filter(|_| moving.now != moving.before) {
            steps.extend(self.directory.item(*entity).map(|item| Step::place(item, body.placement)));
            if let Some((board, columns)) = self.boards.get(*entity).ok().zip(moving.columns) {
                steps.push(Step::Columns { board: board.board.id.clone(), columns, by_person: true });
            }
        }
        self.selection.set(moving.entities);
        steps
    }
}
