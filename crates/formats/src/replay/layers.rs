//! A replay's instances, user transforms and rigs as layers.

use std::collections::{HashMap, HashSet};

use canvas_model::{
    Bounds, Entry, LayerData, LayerKind, Mesh, Mode, OrientedBox, Pinhole, Pose, Style, Time, Trajectory,
};
use glam::{DVec3, Vec3};

use super::{
    assets::{Assets, short_name},
    history::{History, Instance, Motion},
    schema::RigUpdate,
};
use crate::{
    episodes::layers::{AMBER, points, solid},
    origin::is_placeable,
};

/// Keyframes have no stamps. habitat-lab takes this many steps in a simulated second.
pub const KEYFRAMES_PER_SECOND: u64 = 30;
/// A replay does not say how large an asset is.
const BOX_METRES: f32 = 0.25;
const NAME_BYTES: usize = 100;

#[derive(Default)]
pub struct Layers {
    pub entries: Vec<Entry>,
    pub bounds: Option<Bounds>,
    pub agent: Option<String>,
}

pub fn time(step: u32) -> Time {
    Time { step, nanos: u64::from(step) * 1_000_000_000 / KEYFRAMES_PER_SECOND }
}

impl Layers {
    pub fn of<'a>(mut history: History<'a>, last_step: u32, assets: &mut Assets<'a>) -> Self {
        let is_seen = |instance: &Instance| instance.creation.is_rgbd != Some(false);
        // The timeline ends at the last row, and should not end early because all is still by then.
        let instances = history.instances.iter_mut().filter(|one| is_seen(one)).map(|one| &mut one.motion);
        history.user_transforms.values_mut().chain(instances).take(1).for_each(|motion| motion.hold_until(last_step));

        let (mut layers, mut rig_ends) = (Self::default(), HashMap::new());
        for (index, instance) in history.instances.iter().enumerate().filter(|(_, instance)| is_seen(instance)) {
            layers.add_instance(index, instance, assets);
            rig_ends.extend(instance.creation.rig().map(|rig| (rig, instance.deleted)));
        }
        let mut taken = HashSet::new();
        for (index, (name, motion)) in history.user_transforms.iter().enumerate() {
            let mut path = format!("transforms/{}", name[..name.floor_char_boundary(NAME_BYTES)].replace('/', "_"));
            while path.ends_with('/') || !taken.insert(path.clone()) {
                path += &format!("_{index}");
            }
            layers.add_user_transform(&path, motion);
        }
        for (id, updates) in &history.rigs {
            layers.add_rig(&format!("rigs/{id}"), updates, rig_ends.get(id).copied().flatten());
        }
        layers
    }

    fn include(&mut self, bounds: Option<Bounds>) {
        let bounds = bounds.filter(|bounds| is_placeable(bounds.min) && is_placeable(bounds.max));
        self.bounds = self.bounds.into_iter().chain(bounds).reduce(Bounds::union);
    }

    fn add_poses(&mut self, path: &str, motion: &Motion, style: Style) {
        self.entries.push(Entry::declare(path, LayerKind::Pose, Mode::Latest, style));
        self.entries.extend(motion.0.iter().map(|(step, pose)| Entry::row(path, time(*step), LayerData::Pose(*pose))));
    }

    fn add_instance<'a>(&mut self, index: usize, instance: &Instance<'a>, assets: &mut Assets<'a>) {
        let name = short_name(instance.creation.asset());
        let (path, (created, first_pose)) = (format!("instances/{name}_{index}"), instance.motion.0[0]);
        self.add_poses(&path, &instance.motion, Style { hidden: true, ..Style::default() });
        let (rows, blank, bounds) = match assets.of(instance) {
            Some(asset) => (
                asset.meshes.into_iter().map(LayerData::Mesh).collect(),
                LayerData::Mesh(Mesh::default()),
                asset.bounds,
            ),
            None => {
                let mark = OrientedBox { center: Pose::default(), size: Vec3::splat(BOX_METRES), label: name.into() };
                let half = mark.size.as_dvec3() / 2.0;
                (vec![LayerData::Boxes(vec![mark])], LayerData::Boxes(Vec::new()), Bounds { min: -half, max: half })
            }
        };
        self.include(Some(bounds.transformed(&first_pose.affine())));
        // Only a static mesh counts as a building, whose ceiling is cut away.
        let is_stage = instance.creation.is_static && created == 0 && instance.deleted.is_none();
        for (piece, data) in rows.into_iter().enumerate() {
            let path = if piece == 0 { path.clone() } else { format!("{path}/{piece}") };
            let mode = if is_stage { Mode::Static } else { Mode::Latest };
            self.entries.push(Entry::declare(&path, data.kind(), mode, Style::default()));
            self.entries.push(Entry::row(&path, time(created), data));
            self.entries.extend(instance.deleted.map(|step| Entry::row(&path, time(step), blank.clone())));
        }
    }

    /// Only its name tells what it is.
    fn add_user_transform(&mut self, path: &str, motion: &Motion) {
        self.add_poses(path, motion, Style::default());
        let positions: Vec<DVec3> = motion.0.iter().map(|(_, pose)| pose.position).collect();
        self.include(Bounds::around(positions.iter().copied()));
        let is_named = |words: &[&str]| words.iter().any(|word| path.to_lowercase().contains(word));
        if is_named(&["cam", "sensor"]) {
            let usual = LayerData::Camera(Pinhole::from_hfov(90.0, 640, 480));
            self.entries.extend(Entry::fixed(path, usual, Style::default()));
        } else if is_named(&["agent", "robot"]) && self.agent.is_none() {
            self.agent = Some(path.into());
            let times = motion.0.iter().map(|(step, _)| time(*step).nanos).collect();
            let trail = LayerData::Trajectory(Trajectory { positions: positions.into(), times, ..Default::default() });
            self.entries.extend(Entry::fixed("trail", trail, Style::default()));
        }
    }

    fn add_rig(&mut self, path: &str, updates: &[(u32, &RigUpdate)], deleted: Option<u32>) {
        self.entries.push(Entry::declare(path, LayerKind::Points, Mode::Latest, solid(AMBER, 6.0)));
        for (step, update) in updates.iter().filter(|(step, _)| deleted.is_none_or(|end| *step < end)) {
            let joints: Vec<_> = update.pose.iter().map(|bone| bone.pose().position).collect();
            self.include(Bounds::around(joints.iter().copied()));
            self.entries.push(Entry::row(path, time(*step), points(&joints)));
        }
        self.entries.extend(deleted.map(|step| Entry::row(path, time(step), points(&[]))));
    }
}
