//! Episodes, and how one is drawn from a scene.

use std::{collections::BTreeMap, f64::consts::TAU};

use canvas_model::Pose;
use canvas_spatial::navigation::path_length;
use fastrand::Rng;
use glam::{DQuat, DVec3, Quat, Vec3};

use crate::{Scene, SimError, Task};

/// Pairs of places compared for one episode.
const CANDIDATES: usize = 150;
/// The episode is one of the most interesting, and not the most, or every seed would walk the same way.
const SHORTLIST: usize = 14;
const ATTEMPTS: usize = 3000;
/// Longer geodesics, in metres, leave too few of the 500 steps for wrong turns.
const LONGEST: f64 = 20.0;
/// Metres of open floor wanted around the start and the goal.
const ELBOW_ROOM: f32 = 0.3;

#[derive(Clone, Debug, PartialEq)]
pub struct Episode {
    pub id: String,
    pub start: Pose,
    pub goal: DVec3,
    /// Places that count as the goal too. Distances are to the nearest.
    pub other_goals: Vec<DVec3>,
    /// In ObjectNav, the objects. The goals are the places from which they are seen.
    pub sought: Vec<DVec3>,
    pub task: Task,
    pub instruction: Option<String>,
    /// What nDTW compares the walk with. If it is empty, that is the shortest path.
    pub reference: Vec<DVec3>,
    /// Stopping within this many metres of geodesic is a success.
    pub success_distance: f64,
    pub step_limit: u32,
}

impl Episode {
    /// An episode under the PointNav benchmark's rules.
    pub fn new(id: impl Into<String>, start: Pose, goal: DVec3) -> Self {
        let (other_goals, sought, instruction, reference) = Default::default();
        let (id, task) = (id.into(), Task::PointNav);
        let success_distance = task.success_distance();
        Self { id, start, goal, other_goals, sought, task, instruction, reference, success_distance, step_limit: 500 }
    }
}

impl Scene {
    /// A long episode on one storey, with corners to turn. One seed always gives the same one.
    pub fn sample_episode(&self, seed: u64) -> Result<Episode, SimError> {
        let floor = self.main_floor();
        let mut rng = Rng::with_seed(seed);
        // A cramped scene may have no open floor at all.
        let path = [ELBOW_ROOM, 0.0].into_iter().find_map(|room| {
            let paths = (0..ATTEMPTS).filter_map(|_| {
                let [start, goal] = [floor.sample(&mut rng)?, floor.sample(&mut rng)?];
                let is_near = (start.y - goal.y).abs() < 0.3 && start.distance(goal) < LONGEST as f32;
                let fit = is_near && self.has_room(start, room) && self.has_room(goal, room);
                fit.then(|| self.path(start.as_dvec3(), goal.as_dvec3()))?.filter(|path| is_fair(path))
            });
            let mut paths: Vec<_> = paths.take(CANDIDATES).collect();
            paths.sort_by(|a, b| interest(b).total_cmp(&interest(a)));
            let shortlisted = (SHORTLIST * paths.len()).div_ceil(CANDIDATES);
            paths.into_iter().nth((rng.f32() * shortlisted as f32) as usize)
        });
        let mut path =
            path.ok_or_else(|| SimError::new(self.name(), "the scene has no level walk of 1 m for an episode"))?;
        // From a corner of a small room, an agent begins by turning on the spot to look for the door.
        if self.view_from(path[0]) < self.view_from(path[path.len() - 1]) {
            path.reverse();
        }
        // Facing roughly along the way gives a first frame of the room, and not of a wall.
        let ahead = path[1] - path[0];
        let rotation = DQuat::from_rotation_y((-ahead.x).atan2(-ahead.z) + (rng.f64() - 0.5) * TAU / 4.0);
        Ok(Episode::new(seed.to_string(), Pose { position: path[0], rotation }, path[path.len() - 1]))
    }

    /// The island to walk on. Cover counts in its favour, because a flat roof is often the largest.
    fn main_floor(&self) -> Floor {
        let mut islands = BTreeMap::<usize, (f32, Floor)>::new();
        for (island, [a, b, c]) in self.navmesh.triangles() {
            let area = (b - a).cross(c - a).length() / 2.0;
            let covered = self.surfaces.cast((a + b + c) / 3.0 + Vec3::Y, Vec3::Y, 20.0).is_some();
            let (score, floor) = islands.entry(island).or_default();
            *score += area * if covered { 5.0 } else { 1.0 };
            floor.triangles.push((floor.area() + area, [a, b, c]));
        }
        islands.into_values().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
    }

    /// How far one sees at eye level, summed over all directions.
    fn view_from(&self, point: DVec3) -> f32 {
        let (eye, far) = (point.as_vec3() + Vec3::Y * 1.25, LONGEST as f32);
        around(32).map(|direction| self.surfaces.cast(eye, direction, far).map_or(far, |hit| hit.distance)).sum()
    }

    fn has_room(&self, point: Vec3, room: f32) -> bool {
        around(8)
            .map(|direction| point + direction * room)
            .all(|aim| self.navmesh.step(point, aim).distance(aim) < 0.01)
    }
}

fn around(count: u8) -> impl Iterator<Item = Vec3> {
    (0..count).map(move |index| Quat::from_rotation_y(f32::from(index) * TAU as f32 / f32::from(count)) * Vec3::X)
}

fn is_fair(path: &[DVec3]) -> bool {
    (1.0..=LONGEST).contains(&path_length(path)) && path.iter().all(|corner| (corner.y - path[0].y).abs() < 0.3)
}

/// Length, with the part that a straight line would save counted twice.
fn interest(path: &[DVec3]) -> f64 {
    2.0 * path_length(path) - path[0].distance(path[path.len() - 1])
}

#[derive(Default)]
struct Floor {
    /// Each with the area of those up to and including it.
    triangles: Vec<(f32, [Vec3; 3])>,
}

impl Floor {
    fn area(&self) -> f32 {
        self.triangles.last().map_or(0.0, |last| last.0)
    }

    fn sample(&self, rng: &mut Rng) -> Option<Vec3> {
        let area = rng.f32() * self.area();
        let &(_, [a, b, c]) = self.triangles.get(self.triangles.partition_point(|entry| entry.0 < area))?;
        Some(a.lerp(b.lerp(c, rng.f32()), rng.f32().sqrt()))
    }
}
