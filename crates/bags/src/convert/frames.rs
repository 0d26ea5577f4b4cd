//! The transform tree: each frame is a pose at `tf/NAME` that stands in its parent.

use std::{collections::HashMap, sync::Arc};

use canvas_model::{LayerData, LayerKind, LayerSpec, Mode, Pose, Style, Trajectory};
use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::{placed, poses};
use crate::{
    Result,
    clock::Pace,
    piece::Rows,
    plan::Plan,
    schema::Value,
    topic::{Role, Topic, path_of},
};

pub(crate) const DEEPEST_FRAME: usize = 128;
const MOST_FRAMES: usize = 8192;
/// With more frames than these, their axes would hide the robot.
const MOST_STATIC_SHOWN: usize = 4;
const MOST_MOVING_SHOWN: usize = 12;

pub(super) fn frame_path(frame: &str) -> String {
    if frame.is_empty() { "tf".into() } else { format!("tf/{frame}") }
}

pub(crate) fn agent_path(base: &str) -> String {
    format!("tf/{base}/agent")
}

pub(crate) fn child_frame<'a>(value: &'a Value) -> &'a str {
    path_of(value.any(&["child_frame_id", "body_frame_id"]).text())
}

struct Frame {
    spec: LayerSpec,
    /// The first that it had. A layer cannot change its parent.
    parent: String,
    latest: Option<Pose>,
    pace: Pace,
    has_transforms: bool,
}

pub(super) struct Tree {
    plan: Arc<Plan>,
    frames: HashMap<String, Frame>,
    has_agent: bool,
    /// Where the robot has been, in the root's frame, since the last row of its trail.
    trail: Trajectory,
}

impl Tree {
    pub fn new(plan: Arc<Plan>) -> Self {
        Self { plan, frames: HashMap::new(), has_agent: false, trail: Trajectory::default() }
    }

    /// A frame's name, and then each of its ancestors'.
    fn lineage<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(name), |name| Some(&self.frames.get(*name)?.parent)).take(DEEPEST_FRAME)
    }

    pub fn root<'a>(&'a self, name: &'a str) -> &'a str {
        self.lineage(name).last().unwrap_or(name)
    }

    fn to_root(&self, name: &str) -> DAffine3 {
        let poses = self.lineage(name).filter_map(|name| self.frames.get(name)?.latest);
        poses.fold(DAffine3::IDENTITY, |below, pose| pose.affine() * below)
    }

    fn add(&mut self, name: &str, parent: &str, is_static: bool) -> Result<()> {
        if self.frames.len() >= MOST_FRAMES {
            return Err(format!("only the first {MOST_FRAMES} frames are shown"));
        }
        let Plan { parents, moving, base, .. } = &*self.plan;
        let is_static = is_static && !moving.contains(name);
        let mut spec = placed(&frame_path(name), LayerKind::Pose, parent);
        spec.mode = if is_static { Mode::Static } else { Mode::Latest };
        let mut spine = std::iter::successors(base.as_ref(), |name| parents.get(*name)).take(DEEPEST_FRAME);
        spec.style.hidden = match is_static {
            true => {
                (parents.len() - moving.len()).max(self.frames.len().saturating_sub(moving.len())) > MOST_STATIC_SHOWN
            }
            false => moving.len() > MOST_MOVING_SHOWN && base.is_some() && !spine.any(|frame| frame == name),
        };
        let frame = Frame { spec, parent: parent.into(), latest: None, pace: Pace::default(), has_transforms: false };
        self.frames.insert(name.into(), frame);
        Ok(())
    }

    fn set(
        &mut self,
        topic: &Topic,
        value: &Value,
        mut pose: Pose,
        is_static: bool,
        log: u64,
        rows: &mut Rows,
    ) -> Result<()> {
        let names = [child_frame(value), value.frame()].map(|name| self.plan.namespaces.frame(topic, name));
        let (name, parent) = (&*names[0], &*names[1]);
        let first_parent = self.frames.get(name).map(|frame| frame.parent.as_str());
        if name.is_empty() {
            return Err("a transform that names no child frame is left out".into());
        }
        if first_parent != Some(parent) && self.lineage(parent).any(|ancestor| ancestor == name) {
            return Err(format!("the transform from {parent} to {name} is left out, since it closes a loop"));
        }
        match first_parent {
            None => self.add(name, parent, is_static)?,
            Some(first) if first != parent => {
                let moved = self.to_root(first).inverse() * self.to_root(parent) * pose.affine();
                pose = Pose { position: moved.translation, rotation: DQuat::from_mat3(&moved.matrix3) };
            }
            Some(_) => {}
        }
        let Some(frame) = self.frames.get_mut(name).filter(|frame| !is_static || frame.latest != Some(pose)) else {
            return Ok(());
        };
        if !is_static && frame.spec.mode == Mode::Static {
            return Err(format!("the frame {name} is static, so the transforms that move it are left out"));
        }
        let nanos = frame.pace.next(&self.plan.clock, value.stamp().filter(|_| !is_static), log);
        rows.load(&frame.spec, nanos, LayerData::Pose(pose))?;
        frame.latest = Some(pose);
        // With no topic of poses, the transforms alone tell where the robot went.
        if let Some(base) = self.plan.base.as_deref().filter(|_| self.plan.lead.is_none() && !is_static)
            && self.lineage(base).find(|frame| self.plan.moving.contains(*frame)) == Some(name)
        {
            let (position, last) = (self.to_root(base).translation, self.trail.times.last().copied());
            self.trail.positions.push(position);
            self.trail.times.push(nanos.max(last.unwrap_or(0)));
        }
        Ok(())
    }

    pub fn flush_trail(&mut self, rows: &mut Rows) {
        if let Some(&first) = self.trail.times.first() {
            let spec = LayerSpec::new("trail", LayerKind::Trajectory, Mode::Accumulate, Style::default());
            // Poses that add up to somewhere out of reach leave a gap.
            rows.load(&spec, first, LayerData::Trajectory(std::mem::take(&mut self.trail))).ok();
        }
    }

    pub fn take(&mut self, topic: &Topic, transform: &Value, log: u64, rows: &mut Rows) -> Result<()> {
        let (is_static, name) =
            (topic.role == Role::StaticTransforms, self.plan.namespaces.frame(topic, child_frame(transform)));
        self.set(topic, transform, transform["transform"].or(transform).pose(), is_static, log, rows)?;
        self.frames.get_mut(&*name).into_iter().for_each(|frame| frame.has_transforms = true);
        Ok(())
    }

    /// Odometry moves its child frame if no transform does, as in a log that was recorded without `/tf`.
    pub fn follow(&mut self, topic: &Topic, value: &Value, log: u64, rows: &mut Rows) -> Result<()> {
        let name = &*self.plan.namespaces.frame(topic, child_frame(value));
        let drives = topic.role == Role::Odometry && self.plan.drivers.get(name) == Some(&topic.id);
        if !drives || self.frames.get(name).is_some_and(|frame| frame.has_transforms) || name == value.frame() {
            return Ok(());
        }
        self.set(topic, value, poses::pose_of(value), false, log, rows)
    }

    /// The agent faces along the robot's X, with its Z up.
    pub fn place_agent(&mut self, rows: &mut Rows) {
        let Some(base) = self.plan.base.as_ref().filter(|_| !std::mem::replace(&mut self.has_agent, true)) else {
            return;
        };
        let rotation = DQuat::from_mat3(&DMat3::from_cols(DVec3::NEG_Y, DVec3::Z, DVec3::NEG_X));
        let spec = LayerSpec { mode: Mode::Static, ..placed(&agent_path(base), LayerKind::Pose, base) };
        rows.add(&spec, 0, crate::Content::Loaded(LayerData::Pose(Pose { position: DVec3::ZERO, rotation })));
    }
}
