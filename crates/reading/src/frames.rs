//! The tree of frames, and the cameras in it.

use canvas_model::{LayerData, LayerKind, Pinhole, Pose, lineage};
use canvas_recording::{Sample, Track};
use glam::DAffine3;

/// Poses further apart than this are a gap in the data, and are not blended.
const LONGEST_BLEND_NANOS: u64 = 500_000_000;
/// A transform tree is interpolated for as long as ROS's own buffer keeps it.
const LONGEST_TREE_BLEND_NANOS: u64 = 10_000_000_000;
/// Frames that name each other in a ring would never end.
const DEEPEST: usize = 256;

/// One world's layers.
pub trait Tracks<'a>: Copy {
    fn track(&self, path: &str, kind: LayerKind) -> Option<&'a Track>;

    /// In the order of their keys.
    fn each(&self) -> impl Iterator<Item = &'a Track>;

    /// The frame that a layer at `path` was declared to stand in.
    fn declared_frame(&self, path: &str) -> Option<&'a str>;
}

/// The poses that place `path` in its world, nearest first.
pub fn carriers<'a>(world: impl Tracks<'a>, path: &str) -> Vec<&'a Track> {
    let (mut found, mut next) = (Vec::<&Track>::new(), Some(path));
    for _ in 0..DEEPEST {
        let Some(frame) = next else { break };
        if let Some(track) = world.track(frame, LayerKind::Pose) {
            if found.iter().any(|known| std::ptr::eq(*known, track)) {
                break;
            }
            found.push(track);
        }
        next = world.declared_frame(frame).or(frame.rsplit_once('/').map(|(parent, _)| parent));
    }
    found
}

/// From the frame at `path` to the world's own.
pub fn pose<'a>(world: impl Tracks<'a>, path: &str, nanos: u64) -> DAffine3 {
    let poses = carriers(world, path).into_iter().filter_map(|track| pose_at(track, nanos));
    poses.fold(DAffine3::IDENTITY, |below, pose| pose.affine() * below)
}

pub(crate) fn pose_of(sample: &Sample) -> Option<Pose> {
    if let LayerData::Pose(pose) = sample.loaded()? { Some(*pose) } else { None }
}

/// In the frame that carries it.
pub(crate) fn pose_at(track: &Track, nanos: u64) -> Option<Pose> {
    let longest = if track.spec.frame.is_some() { LONGEST_TREE_BLEND_NANOS } else { LONGEST_BLEND_NANOS };
    let past = track.until(nanos);
    let Some(before) = past.last() else { return pose_of(track.samples().first()?) };
    match track.samples().get(past.len()).filter(|after| after.nanos - before.nanos <= longest) {
        Some(after) => {
            let share = (nanos - before.nanos) as f64 / (after.nanos - before.nanos) as f64;
            Some(pose_of(before)?.blend(&pose_of(after)?, share))
        }
        None => pose_of(before),
    }
}

/// The camera at `path`, or at its nearest parent that has one.
pub fn camera_of<'a>(world: impl Tracks<'a>, path: &str) -> Option<&'a Track> {
    lineage(path).find_map(|frame| world.track(frame, LayerKind::Camera))
}

/// The first image layer of a camera.
pub fn image_of<'a>(world: impl Tracks<'a>, camera: &Track) -> Option<&'a Track> {
    let belongs = |image: &Track| camera_of(world, &image.spec.key.path).is_some_and(|own| std::ptr::eq(own, camera));
    world.each().find(|track| track.spec.key.kind == LayerKind::Image && belongs(track))
}

pub fn pinhole(camera: &Track, nanos: u64) -> Option<Pinhole> {
    match camera.until(nanos).last().or(camera.samples().first())?.loaded()? {
        LayerData::Camera(pinhole) => Some(*pinhole),
        _ => None,
    }
}
