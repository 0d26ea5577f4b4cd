//! Plays the keyframes through, to learn what became of each thing.

use std::collections::{BTreeMap, HashMap};

use canvas_model::Pose;
use glam::DQuat;

use super::schema::{Creation, Keyframe, RigUpdate};
use crate::{
    error::{Result, ensure},
    stage::upright,
};

/// Instances, user transforms and rigs together. Each is a layer or two.
const MOST_THINGS: usize = 50_000;

/// Poses by keyframe.
#[derive(Default)]
pub struct Motion(pub Vec<(u32, Pose)>);

impl Motion {
    fn set(&mut self, step: u32, pose: Pose) {
        self.0.pop_if(|(last, _)| *last == step);
        // A viewer blends between near poses, which would start a move during the rest before it.
        self.hold_until(step.saturating_sub(1));
        self.0.push((step, pose));
    }

    pub fn hold_until(&mut self, step: u32) {
        self.0.extend(self.0.last().filter(|(last, _)| *last < step).map(|(_, pose)| (step, *pose)));
    }
}

pub struct Instance<'a> {
    pub creation: &'a Creation,
    /// From the asset's own frame to a Y-up one.
    pub upright: DQuat,
    /// Starts at its creation.
    pub motion: Motion,
    pub deleted: Option<u32>,
}

#[derive(Default)]
pub struct History<'a> {
    pub instances: Vec<Instance<'a>>,
    pub user_transforms: BTreeMap<&'a str, Motion>,
    pub rigs: BTreeMap<i64, Vec<(u32, &'a RigUpdate)>>,
    /// Updates and deletions of instances that no keyframe created.
    pub orphans: usize,
    frames: HashMap<&'a str, DQuat>,
    living: HashMap<i64, usize>,
}

impl<'a> History<'a> {
    pub fn of(keyframes: &'a [Keyframe]) -> Result<Self> {
        let mut history = Self::default();
        for (step, keyframe) in (0..).zip(keyframes) {
            history.apply(step, keyframe).map_err(|fault| fault.at(format_args!("keyframe {step}")))?;
        }
        Ok(history)
    }

    /// In the order of habitat-sim's player.
    fn apply(&mut self, step: u32, keyframe: &'a Keyframe) -> Result<()> {
        for load in &keyframe.loads {
            let turn = load.frame.as_ref().map_or(Some(DQuat::IDENTITY), |own| upright(Some(own.up), Some(own.front)));
            ensure!(turn.is_some(), "a load's `up` and `front` are zero or not at right angles");
            self.frames.extend(turn.map(|turn| (load.filepath.as_str(), turn)));
        }
        for created in &keyframe.creations {
            if let Some(replaced) = self.living.insert(created.instance_key, self.instances.len()) {
                self.instances[replaced].deleted = Some(step);
            }
            let (creation, motion) = (&created.creation, Motion(vec![(step, Pose::default())]));
            let upright = self.frames.get(creation.asset()).copied().unwrap_or_default();
            self.instances.push(Instance { creation, upright, motion, deleted: None });
        }
        for key in &keyframe.deletions {
            match self.living.remove(key) {
                Some(index) => self.instances[index].deleted = Some(step),
                None => self.orphans += 1,
            }
        }
        for update in &keyframe.state_updates {
            match self.living.get(&update.instance_key) {
                Some(index) => self.instances[*index].motion.set(step, update.state.abs_transform.pose()),
                None => self.orphans += 1,
            }
        }
        for user in &keyframe.user_transforms {
            self.user_transforms.entry(&user.name).or_default().set(step, user.transform.pose());
        }
        for update in &keyframe.rig_updates {
            self.rigs.entry(update.id).or_default().push((step, update));
        }
        ensure!(
            self.instances.len() + self.user_transforms.len() + self.rigs.len() <= MOST_THINGS,
            "there are more instances, user transforms and rigs than the limit of {MOST_THINGS}"
        );
        Ok(())
    }
}
