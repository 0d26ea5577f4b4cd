//! Fuses depth frames into a level map of one storey.
//!
//! The world is taken to stand still and the depth to be exact, so one sighting makes an obstacle for good.

use std::{cmp::Ordering, ops::Range};

use canvas_model::{Depth, Occupancy, Pinhole, Pose};
use glam::{DVec3, IVec2, Mat3, UVec2, Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

/// Metres per cell.
pub const RESOLUTION: f32 = 0.05;
/// Distances to obstacles are tracked up to this many metres.
pub const MAX_CLEARANCE: f32 = 0.5;
/// Cells further than this from the origin, on either axis, are not mapped.
const REACH: i32 = 4096;
/// Depth beyond this many metres is too sparse to map.
const RANGE: f32 = 8.0;
/// Cells added beyond what is needed, so that the grid is seldom copied.
const SPARE: i32 = 32;

/// How heights are read, in the map's frame.
#[derive(Clone, Debug)]
pub struct Heights {
    pub floor: f32,
    /// Ground to walk on, around the floor. Anything lower is a drop.
    pub ground: Range<f32>,
    /// Between the ground and this, a surface is in the way.
    pub head: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// One of [`Occupancy`]'s constants.
    pub state: u8,
    /// Centimetres to the nearest occupied cell.
    clearance: u8,
}

impl Cell {
    const UNSEEN: Self = Self { state: Occupancy::UNKNOWN, clearance: (MAX_CLEARANCE * 100.0) as u8 };

    /// Metres to the nearest occupied cell, up to [`MAX_CLEARANCE`].
    pub fn clearance(self) -> f32 {
        f32::from(self.clearance) / 100.0
    }
}

/// A map over X and Z that grows to hold what it is shown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grid {
    min: IVec2,
    size: IVec2,
    cells: Vec<Cell>,
    known: Option<(IVec2, IVec2)>,
}

pub fn cell_of(point: Vec2) -> IVec2 {
    // Truncating a positive number rounds it down, without a call to `floor` for every pixel.
    let limit = Vec2::splat(REACH as f32);
    ((point / RESOLUTION).clamp(-limit, limit) + limit).as_ivec2() - REACH
}

pub fn centre_of(cell: IVec2) -> Vec2 {
    (cell.as_vec2() + 0.5) * RESOLUTION
}

impl Grid {
    pub fn get(&self, cell: IVec2) -> Cell {
        self.index(cell).map_or(Cell::UNSEEN, |index| self.cells[index])
    }

    /// The lowest and the highest cell of the box around all that is known.
    pub fn known(&self) -> Option<(IVec2, IVec2)> {
        self.known
    }

    /// Adds one frame, taken from `pose` in the map's frame.
    pub fn fuse(&mut self, depth: &Depth, camera: &Pinhole, pose: &Pose, heights: &Heights) {
        let camera = camera.resized(depth.width, depth.height);
        let (eye, rotation) = (pose.position.as_vec3(), Mat3::from_quat(pose.rotation.normalize().as_quat()));
        let mut sight_lines = vec![SightLine::default(); depth.width.max(1) as usize];
        for (row, pixels) in depth.metres.chunks(sight_lines.len()).enumerate() {
            let (first, across) = (rotation * camera.ray(0.5, row as f32 + 0.5), rotation.x_axis / camera.fx);
            for (column, (&metres, line)) in pixels.iter().zip(&mut sight_lines).enumerate() {
                let ray = first + across * column as f32;
                let height = eye.y + ray.y * metres;
                if !metres.is_finite() || metres <= 0.0 || height < heights.ground.start {
                    // The hole is where the ray passed the floor, not where it ended.
                    if ray.y < 0.0 && eye.y > heights.ground.end {
                        keep_nearer(&mut line.hole, ray.xz() * (heights.floor - eye.y) / ray.y);
                    }
                } else if height < heights.head {
                    self.add(eye.xz(), ray.xz() * metres, height < heights.ground.end, line);
                }
            }
        }
        for mut line in sight_lines {
            // A ray that left through a gap in a wall says nothing of the floor behind that wall.
            let is_in_front = |hole: &Vec2| line.obstacle.is_none_or(|obstacle| hole.length() < obstacle.length());
            if let Some(hole) = line.hole.filter(is_in_front) {
                self.add(eye.xz(), hole, false, &mut line);
            }
            if (heights.ground.end..heights.head).contains(&eye.y) {
                self.sweep(eye.xz(), line.obstacle.unwrap_or(line.ground));
            }
        }
    }

    /// Becomes `map`, which is not turned. If that only adds to what is known, this is quick and gives true.
    pub fn follow(&mut self, map: &Occupancy) -> bool {
        let is_kept = self.absorb(map);
        if !is_kept {
            *self = Self::default();
            self.absorb(map);
        }
        is_kept
    }

    /// Stops with false at the first thing that is known, and that `map` does not bear out.
    fn absorb(&mut self, map: &Occupancy) -> bool {
        let (corner, size) = (map.corner.position.xz().as_vec2(), UVec2::new(map.columns, map.rows));
        let far = corner + size.as_vec2() * map.resolution;
        let (min, max) = (cell_of(corner + RESOLUTION / 2.0), cell_of(far - RESOLUTION / 2.0));
        if self.known.is_some_and(|(low, high)| low.cmplt(min).any() || high.cmpgt(max).any()) {
            return false;
        }
        let source =
            |cell| ((centre_of(cell) - corner) / map.resolution).as_uvec2().min(size.saturating_sub(UVec2::ONE));
        let columns: Vec<_> = (min.x..=max.x).map(|x| source(IVec2::new(x, min.y)).x as usize).collect();
        for z in min.y..=max.y {
            let first = source(IVec2::new(min.x, z)).y as usize * map.columns as usize;
            for (x, column) in (min.x..).zip(&columns) {
                let (cell, state) = (IVec2::new(x, z), map.cells.get(first + column).copied().unwrap_or_default());
                let state = state.min(Occupancy::OCCUPIED);
                match state.cmp(&self.get(cell).state) {
                    Ordering::Less => return false,
                    Ordering::Equal => {}
                    Ordering::Greater => self.set(cell, state),
                }
            }
        }
        true
    }

    /// Makes an unknown cell free.
    #[inline]
    fn mark_free(&mut self, cell: IVec2) {
        if self.get(cell).state == Occupancy::UNKNOWN {
            self.set(cell, Occupancy::FREE);
        }
    }

    #[inline]
    pub fn mark_occupied(&mut self, cell: IVec2) {
        if self.get(cell).state != Occupancy::OCCUPIED {
            self.set(cell, Occupancy::OCCUPIED);
        }
    }

    /// What is known, as a layer. `frame` places the map's own frame, in which the floor is at height `floor`.
    pub fn to_occupancy(&self, frame: &Pose, floor: f32) -> Occupancy {
        let (min, max) = self.known.unwrap_or_default();
        let corner = min.as_dvec2() * f64::from(RESOLUTION);
        let position = frame.affine().transform_point3(DVec3::new(corner.x, floor.into(), corner.y));
        let cells = (min.y..=max.y).flat_map(|z| (min.x..=max.x).map(move |x| self.get(IVec2::new(x, z)).state));
        Occupancy {
            corner: Pose { position, rotation: frame.rotation },
            resolution: RESOLUTION,
            columns: (max.x - min.x + 1) as u32,
            rows: (max.y - min.y + 1) as u32,
            cells: cells.collect(),
        }
    }

    #[inline]
    fn add(&mut self, eye: Vec2, offset: Vec2, is_ground: bool, line: &mut SightLine) {
        if !is_ground {
            keep_nearer(&mut line.obstacle, offset);
        } else if offset.length_squared() > line.ground.length_squared() {
            line.ground = offset;
        }
        match (offset.length_squared() < RANGE * RANGE, is_ground) {
            (true, true) => self.mark_free(cell_of(eye + offset)),
            (true, false) => self.mark_occupied(cell_of(eye + offset)),
            (false, _) => {}
        }
    }

    fn sweep(&mut self, from: Vec2, offset: Vec2) {
        let (direction, length) = offset.normalize_and_length();
        for step in 0..(length.min(RANGE) / RESOLUTION) as u32 {
            self.mark_free(cell_of(from + direction * (step as f32 * RESOLUTION)));
        }
    }

    fn set(&mut self, cell: IVec2, state: u8) {
        let radius = (MAX_CLEARANCE / RESOLUTION) as i32;
        self.cover(cell - radius, cell + radius);
        self.known = Some(self.known.map_or((cell, cell), |(min, max)| (min.min(cell), max.max(cell))));
        let Some(centre) = self.index(cell) else { return };
        self.cells[centre].state = state;
        if state == Occupancy::OCCUPIED {
            for (x, z) in (-radius..=radius).flat_map(|z| (-radius..=radius).map(move |x| (x, z))) {
                let near = &mut self.cells[centre.wrapping_add_signed((z * self.size.x + x) as isize)];
                near.clearance = near.clearance.min((((x * x + z * z) as f32).sqrt() * RESOLUTION * 100.0 + 0.5) as u8);
            }
        }
    }

    #[inline]
    fn index(&self, cell: IVec2) -> Option<usize> {
        let local = cell.wrapping_sub(self.min).as_uvec2();
        local.cmplt(self.size.as_uvec2()).all().then(|| local.y as usize * self.size.x as usize + local.x as usize)
    }

    fn cover(&mut self, low: IVec2, high: IVec2) {
        if self.index(low).is_some() && self.index(high).is_some() {
            return;
        }
        let (mut min, mut end) = (low - SPARE, high + SPARE);
        if !self.cells.is_empty() {
            (min, end) = (min.min(self.min), end.max(self.min + self.size));
        }
        let size = end - min;
        let mut cells = vec![Cell::UNSEEN; size.element_product() as usize];
        for (line, z) in self.cells.chunks(self.size.x.max(1) as usize).zip(self.min.y - min.y..) {
            cells[(z * size.x + self.min.x - min.x) as usize..][..line.len()].copy_from_slice(line);
        }
        (self.min, self.size, self.cells) = (min, size, cells);
    }
}

/// What one column of pixels shows, as offsets from the eye.
#[derive(Clone, Copy, Default)]
struct SightLine {
    /// The nearest.
    obstacle: Option<Vec2>,
    /// The nearest.
    hole: Option<Vec2>,
    /// The furthest.
    ground: Vec2,
}

#[inline]
fn keep_nearer(nearest: &mut Option<Vec2>, offset: Vec2) {
    if nearest.is_none_or(|nearest| offset.length_squared() < nearest.length_squared()) {
        *nearest = Some(offset);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The map from an eye 1.25 m up. `depth` gives the planar depth along a ray of each slope.
    fn looking(depth: impl Fn(f32) -> f32) -> Grid {
        let camera = Pinhole::from_hfov(90.0, 128, 128);
        let metres = (0..128 * 128).map(|pixel| depth(camera.ray(0.0, (pixel / 128) as f32 + 0.5).y));
        let depth = Depth { width: 128, height: 128, metres: metres.collect() };
        let mut grid = Grid::default();
        grid.fuse(&depth, &camera, &Pose::at(DVec3::Y * 1.25), &Heights { floor: 0.0, ground: -0.3..0.15, head: 1.5 });
        grid
    }

    #[test]
    fn a_frame_frees_the_way_up_to_a_wall() {
        let grid = looking(|slope| if slope < 0.0 { (-1.25 / slope).min(3.02) } else { 3.02 });
        let ahead = |z: f32| grid.get(cell_of(Vec2::new(0.01, z)));
        let states = [0.5, -0.5, -2.5, -3.02, -3.5].map(|z| ahead(z).state);
        assert_eq!(
            states,
            [Occupancy::UNKNOWN, Occupancy::FREE, Occupancy::FREE, Occupancy::OCCUPIED, Occupancy::UNKNOWN]
        );
        assert_eq!([ahead(-2.82).clearance(), ahead(-1.0).clearance()], [0.2, MAX_CLEARANCE]);
    }

    #[test]
    fn the_edge_of_a_drop_or_of_the_scene_is_an_obstacle() {
        for lower_floor in [1.0, f32::INFINITY] {
            let grid = looking(|slope| if slope < -0.625 { -1.25 / slope } else { (-1.25 - lower_floor) / slope });
            let ahead = |z: f32| grid.get(cell_of(Vec2::new(0.01, z))).state;
            assert_eq!([ahead(-1.9), ahead(-2.02)], [Occupancy::FREE, Occupancy::OCCUPIED]);
        }
    }

    #[test]
    fn a_gap_in_a_wall_makes_no_hole_behind_it() {
        let grid = looking(|slope| if (-0.4..-0.3).contains(&slope) { 0.0 } else { 1.02 });
        assert_eq!(grid.known().unwrap().0.y, cell_of(Vec2::new(0.0, -1.02)).y);
    }

    #[test]
    fn a_grid_follows_a_map_that_grows_or_is_replaced() {
        let near = looking(|slope| if slope < 0.0 { (-1.25 / slope).min(2.02) } else { 2.02 });
        let mut grown = near.clone();
        grown.mark_occupied(IVec2::new(-90, 70));
        let (mut follower, layer) = (Grid::default(), |grid: &Grid| grid.to_occupancy(&Pose::default(), 0.0));
        for (grid, only_adds) in [(&near, true), (&grown, true), (&near, false)] {
            assert_eq!(follower.follow(&layer(grid)), only_adds);
            assert_eq!(layer(&follower), layer(grid));
            assert!((-100..100).all(|at| follower.get(IVec2::new(-at, at - 20)) == grid.get(IVec2::new(-at, at - 20))));
        }
    }

    #[test]
    fn the_layer_is_cropped_and_placed_and_survives_growth() {
        let mut grid = Grid::default();
        grid.mark_occupied(IVec2::new(2, 1));
        grid.mark_free(IVec2::new(-200, 0));
        let map = grid.to_occupancy(&Pose::at(DVec3::X), -0.5);
        assert_eq!((map.columns, map.rows), (203, 2));
        assert_eq!(
            [map.cells[0], map.cells[1], map.cells[405]],
            [Occupancy::FREE, Occupancy::UNKNOWN, Occupancy::OCCUPIED]
        );
        assert!(map.corner.position.abs_diff_eq(DVec3::new(-9.0, -0.5, 0.0), 1e-6));
    }
}
