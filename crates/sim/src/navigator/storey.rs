//! One map for each height at which the agent has walked on the level.

use canvas_model::{Depth, Pinhole, Pose};
use canvas_spatial::{
    occupancy::{Grid, Heights},
    unproject,
};
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

/// Level ground this many metres from every known storey is a new one.
const STOREY_GAP: f32 = 0.6;
/// Metres of level walking that tell a storey from a stair.
const LEVEL_WALK: f32 = 0.7;
/// Centimetres below the agent within which its floor lies.
const FLOOR_DEPTH: usize = 35;
/// Just under the metres that the agent climbs.
const STEP_UP: f32 = 0.19;
/// Sightings that settle the floor's height.
const FLOOR_SIGHTINGS: u32 = 2000;

#[derive(Serialize, Deserialize)]
pub struct Storey {
    pub grid: Grid,
    pub bumps: Vec<Vec2>,
    /// The agent's height when it stands here.
    level: f32,
    /// Points seen at each centimetre below `level`.
    sightings: Vec<u32>,
}

impl Storey {
    fn new(level: f32) -> Self {
        Self { grid: Grid::default(), bumps: Vec::new(), level, sightings: vec![0; FLOOR_DEPTH] }
    }

    /// A `goal` that is a few steps up or down shows that the floor reaches its height too.
    pub fn add(&mut self, depth: &Depth, pinhole: &Pinhole, camera: &Pose, goal: Option<f32>) {
        if self.sightings.iter().all(|&count| count < FLOOR_SIGHTINGS) {
            let to_map = camera.affine().as_affine3a();
            for (_, point) in unproject::points(depth, pinhole) {
                let centimetres = (self.level - to_map.transform_point3(point).y) * 100.0 + 0.5;
                if (0.0..FLOOR_DEPTH as f32).contains(&centimetres) {
                    self.sightings[centimetres as usize] += 1;
                }
            }
        }
        let other = goal.filter(|height| (height - self.level).abs() <= STOREY_GAP).unwrap_or(self.level);
        let (low, high) = (self.level.min(other), self.level.max(other));
        let ground = low - FLOOR_DEPTH as f32 / 100.0..high + STEP_UP;
        self.grid.fuse(depth, pinhole, camera, &Heights { floor: self.floor(), ground, head: high + 1.5 });
    }

    /// The height of the floor as seen, which is a little below the agent's.
    pub fn floor(&self) -> f32 {
        let most_seen = (0..FLOOR_DEPTH).rev().max_by_key(|&centimetres| self.sightings[centimetres]);
        self.level - most_seen.unwrap_or(0) as f32 / 100.0
    }
}

#[derive(Serialize, Deserialize)]
pub struct Storeys {
    all: Vec<Storey>,
    current: usize,
    /// Where the agent's height last changed.
    level_since: Vec3,
}

impl Default for Storeys {
    fn default() -> Self {
        Self { all: vec![Storey::new(0.0)], current: 0, level_since: Vec3::ZERO }
    }
}

impl Storeys {
    pub fn current_mut(&mut self) -> &mut Storey {
        &mut self.all[self.current]
    }

    /// Moves to the storey nearest the agent's height, and tells whether that is another one.
    pub fn follow(&mut self, position: Vec3) -> bool {
        if (position.y - self.level_since.y).abs() > 0.05 {
            self.level_since = position;
        }
        let gap = |storey: &Storey| (storey.level - position.y).abs();
        let is_level = position.xz().distance(self.level_since.xz()) > LEVEL_WALK;
        if is_level && self.all.iter().all(|storey| gap(storey) > STOREY_GAP) {
            self.all.push(Storey::new(position.y));
        }
        let nearest = (0..self.all.len()).min_by(|&a, &b| gap(&self.all[a]).total_cmp(&gap(&self.all[b]))).unwrap_or(0);
        std::mem::replace(&mut self.current, nearest) != nearest
    }
}
