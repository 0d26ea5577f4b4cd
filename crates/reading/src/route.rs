//! A trajectory or a pose layer as one list of stamped poses.

use anyhow::{Result, bail, ensure};
use canvas_model::{LayerData, LayerKey, LayerKind, Mode, Pose};
use canvas_recording::Track;
use canvas_spatial::alignment::Route;
use glam::DQuat;

use crate::{
    Shelf, Tracks,
    frames::{self, pose_at, pose_of},
};

/// A pose layer goes with a trajectory if it passes this near, in metres, at each of a few moments.
const SAME_PLACE: f64 = 1e-6;
const MOMENTS: usize = 8;

impl Shelf {
    /// A pose layer's route is in the world's frame, and a trajectory's in the frame that it was logged in.
    /// Of a trajectory that shows its latest row, it is the one at `nanos`.
    pub fn route(&self, key: &LayerKey, nanos: u64) -> Result<Route> {
        let track = self.layer(key)?;
        let mut route = match key.kind {
            LayerKind::Trajectory => self.along_line(track, nanos),
            LayerKind::Pose => self.along_poses(track),
            other => bail!("{} is a {} layer, and no trajectory", key.path, other.name()),
        };
        ensure!(!route.positions.is_empty(), "{} has no positions", key.path);
        if self.info.is_unstamped {
            route.times.clear();
        }
        if self.info.is_unoriented {
            route.rotations.clear();
        }
        Ok(route)
    }

    fn along_poses(&self, track: &Track) -> Route {
        let (mut route, carriers) = (Route::default(), frames::carriers(self, &track.spec.key.path));
        // A sensor's fixed mount moves when the robot does.
        let moving = carriers
            .iter()
            .position(|carrier| carrier.samples().len() > 1 && carrier.spec.mode != Mode::Static)
            .unwrap_or(0);
        for row in carriers[moving].samples() {
            let poses = carriers.iter().enumerate().filter_map(|(index, carrier)| {
                if index == moving { pose_of(row) } else { pose_at(carrier, row.nanos) }
            });
            let carried = |below: Pose, pose: Pose| Pose {
                position: pose.affine().transform_point3(below.position),
                rotation: pose.rotation.normalize() * below.rotation,
            };
            let Some(Pose { position, rotation }) = poses.reduce(carried) else { continue };
            route.times.push(row.nanos);
            route.positions.push(position);
            route.rotations.push(rotation * facing(track));
        }
        route
    }

    fn along_line(&self, track: &Track, nanos: u64) -> Route {
        let rows = if track.spec.mode == Mode::Latest { track.shown(nanos) } else { track.samples() };
        let mut stamped = Vec::new();
        for row in rows {
            let Some(LayerData::Trajectory(part)) = row.loaded() else { continue };
            let time = |index| part.times.get(index).copied().unwrap_or(row.nanos);
            let rotation = |index| part.rotations.get(index).map(|own: &DQuat| *own * facing(track));
            stamped.extend(
                part.positions.iter().enumerate().map(|(index, position)| (time(index), (*position, rotation(index)))),
            );
        }
        stamped.sort_by_key(|(time, _)| *time);
        let (times, (positions, rotations)): (_, (_, Vec<_>)) = stamped.into_iter().unzip();
        let mut route =
            Route { times, positions, rotations: rotations.into_iter().collect::<Option<_>>().unwrap_or_default() };
        if route.times.first() == route.times.last() && route.times.len() > 1 {
            // A plan has no times of its own.
            route.times.clear();
        } else if route.rotations.is_empty() {
            route.rotations = self.each().find_map(|poses| rotations_along(&route, poses)).unwrap_or_default();
        }
        route
    }
}

/// A route's rotations are saved as an optical frame's. A log's frames are not ours, and this keeps their own numbers.
fn facing(poses: &Track) -> DQuat {
    if poses.spec.frame.is_some() { DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0) } else { DQuat::IDENTITY }
}

/// The rotations of `poses` at the route's times, if it is the pose that took the route.
fn rotations_along(route: &Route, poses: &Track) -> Option<Vec<DQuat>> {
    let (rows, count) = (poses.samples(), route.times.len());
    if poses.spec.key.kind != LayerKind::Pose || count == 0 {
        return None;
    }
    // Row by row where that can be, since several poses may share a stamp.
    let pose = |index: usize| match rows.len() == count {
        true => pose_of(&rows[index]).filter(|_| rows[index].nanos == route.times[index]),
        false => pose_at(poses, route.times[index]),
    };
    let is_on_route =
        |index| pose(index).is_some_and(|pose| pose.position.distance(route.positions[index]) < SAME_PLACE);
    let agrees = (0..count).step_by(count.div_ceil(MOMENTS)).chain([count - 1]).all(is_on_route);
    agrees.then(|| (0..count).map(|index| Some(pose(index)?.rotation * facing(poses))).collect())?
}
