//! One agent's part of the joined world.

use std::path::Path;

use canvas_model::*;
use canvas_recording::{Recording, Sample, Track};
use canvas_runs::Episode;
use glam::{DQuat, DVec3};

use super::clock::Clock;

/// A's trail is the wider, so that both show where they lie on each other. In logical pixels.
const TRAIL_WIDTHS: [f32; 2] = [10.0, 4.5];
/// Of an agent that has only its summary's positions.
const PLAIN_AGENT: &str = "agent";

pub struct Side<'a> {
    index: usize,
    episode: &'a Episode,
    pub recorded: Option<(Recording, Clock)>,
    pub rival: Rival,
}

impl<'a> Side<'a> {
    /// Without a recording that can be read, it has what the summary says.
    pub fn read(index: usize, name: &str, folder: &Path, episode: &'a Episode) -> Self {
        let path = episode.recording_in(folder);
        let (recording, fault) = match path.as_deref().map(Recording::open).transpose() {
            Ok(recording) => (recording, None),
            Err(error) => (None, Some(error.to_string())),
        };
        let outcome = episode.outcome();
        let level = match () {
            () if episode.is_success() => Level::Success,
            () if outcome.is_failure() => Level::Error,
            () => Level::Info,
        };
        let rival = Rival {
            name: name.into(),
            agent: None,
            outcome: outcome.label().into(),
            level,
            steps: episode.steps() as u32,
            recording: path.filter(|_| recording.is_some()),
            fault,
        };
        let recorded = recording.map(|recording| (Clock::of(&recording, episode), recording));
        let mut side = Self { index, episode, recorded: recorded.map(|(clock, recording)| (recording, clock)), rival };
        let plain = (!episode.positions.is_empty()).then_some(PLAIN_AGENT);
        side.rival.agent = side.poses().map(|(track, _)| track.spec.key.path.as_str()).or(plain).map(Into::into);
        side
    }

    pub fn up(&self) -> UpAxis {
        self.recorded.as_ref().map_or(self.episode.up, |(recording, _)| recording.info.up)
    }

    pub fn path(&self, own: &str) -> String {
        [Contrast::PREFIXES[self.index], own].concat()
    }

    pub fn tracks(&self) -> impl Iterator<Item = &Track> {
        self.recorded.iter().flat_map(|(recording, _)| recording.tracks.values())
    }

    fn poses(&self) -> Option<(&Track, &Clock)> {
        let (recording, clock) = self.recorded.as_ref()?;
        Some((recording.tracks.get(&LayerKey::new(recording.info.agent.as_ref()?, LayerKind::Pose))?, clock))
    }

    /// It is the same for both agents: it never changes, and nothing that moves carries it.
    pub fn is_scenery(&self, track: &Track) -> bool {
        let Some((recording, _)) = &self.recorded else { return false };
        let is_carried = |frame: &str| {
            let poses = recording.tracks.get(&LayerKey::new(frame, LayerKind::Pose));
            poses.is_some_and(|poses| poses.spec.mode != Mode::Static || recording.info.agent.as_deref() == Some(frame))
        };
        track.spec.mode == Mode::Static && track.spec.frame.is_none() && !lineage(&track.spec.key.path).any(is_carried)
    }

    /// Where it was and when, in its own frame.
    pub fn route(&self) -> Vec<(u64, DVec3)> {
        let Some((track, clock)) = self.poses() else {
            let turn = self.up().to_y_up().inverse();
            let positions = self.episode.upright_positions().zip(0..);
            return positions.map(|(at, step)| (Contrast::time(step).nanos, turn * at)).collect();
        };
        let place = |row: &Sample| match row.loaded()? {
            LayerData::Pose(pose) => Some((clock.within(row.nanos).nanos, pose.position)),
            _ => None,
        };
        track.samples().iter().filter_map(place).collect()
    }

    /// One of its recording's layers, in its colour. What would hide the other agent is there to be switched on.
    pub fn spec(&self, track: &Track, has_mesh: bool) -> LayerSpec {
        let (mut spec, color) = (track.spec.clone(), Some(Contrast::COLORS[self.index]));
        spec.key.path = self.path(&spec.key.path);
        spec.frame = spec.frame.map(|frame| self.path(&frame));
        let style = &mut spec.style;
        match spec.key.kind {
            LayerKind::Trajectory => {
                (style.color_by, style.color, style.size) = (ColorBy::Solid, color, Some(1.5));
                style.hidden = true;
            }
            LayerKind::Camera => (style.color, style.hidden) = (color, true),
            LayerKind::Pose | LayerKind::Boxes | LayerKind::Text => style.color = color,
            LayerKind::Depth | LayerKind::Points => style.hidden |= has_mesh,
            LayerKind::Image | LayerKind::Occupancy | LayerKind::ValueMap | LayerKind::ClassMap => style.hidden = true,
            _ => {}
        }
        spec
    }

    /// What is drawn of it that its recording does not hold. The world's up axis may not be its own.
    pub fn additions(&self, up: UpAxis) -> Vec<Entry> {
        let (route, color, mut entries) = (self.route(), Some(Contrast::COLORS[self.index]), Vec::new());
        if up != self.up() {
            let turned = Pose { position: DVec3::ZERO, rotation: up.to_y_up().inverse() * self.up().to_y_up() };
            let root = Contrast::PREFIXES[self.index].trim_end_matches('/');
            entries.extend(Entry::fixed(root, LayerData::Pose(turned), Style { hidden: true, ..Style::default() }));
        }
        if route.len() > 1 {
            let (times, positions): (Vec<_>, Vec<_>) = route.iter().copied().unzip();
            let line = Trajectory { positions: positions.into(), times: times.into(), ..Default::default() };
            let style =
                Style { color_by: ColorBy::Solid, color, size: Some(TRAIL_WIDTHS[self.index]), ..Style::default() };
            entries.extend(Entry::fixed(&self.path("whole_way"), LayerData::Trajectory(line), style));
        }
        if let Some((_, end)) = route.last().filter(|_| self.rival.level == Level::Error) {
            let text = Text { text: self.rival.outcome.clone(), level: Level::Error, position: Some(*end) };
            let style = Style { color, size: Some(9.0), ..Style::default() };
            entries.extend(Entry::fixed(&self.path("ending"), LayerData::Text(text), style));
        }
        if self.poses().is_none() && !route.is_empty() {
            let (path, style) = (self.path(PLAIN_AGENT), Style { color, ..Style::default() });
            entries.push(Entry::declare(&path, LayerKind::Pose, Mode::Latest, style));
            let poses = self.walked_poses().into_iter().zip(0..);
            entries.extend(poses.map(|(pose, step)| Entry::row(&path, Contrast::time(step), LayerData::Pose(pose))));
        }
        let (path, names) = (self.path(Contrast::CHOICE), (0..).map_while(|step| self.episode.action_name(step)));
        for (text, step) in names.zip(0..) {
            let text = Text { text, level: Level::Info, position: None };
            entries.push(Entry::row(&path, Contrast::time(step), LayerData::Text(text)));
        }
        entries
    }

    /// A summary has no headings, so it faces the way that it goes next.
    fn walked_poses(&self) -> Vec<Pose> {
        let (positions, turn): (Vec<_>, _) =
            (self.episode.upright_positions().collect(), self.up().to_y_up().inverse());
        let ways = positions.windows(2).map(|pair| (pair[1] - pair[0]).with_y(0.0).try_normalize());
        let mut ways: Vec<_> = ways.chain([None]).collect();
        let mut way = ways.iter().rev().find_map(|way| *way);
        for own in ways.iter_mut().rev() {
            way = own.or(way);
            *own = way;
        }
        let pose = |(at, way): (&DVec3, Option<DVec3>)| Pose {
            position: turn * *at,
            rotation: turn * DQuat::from_rotation_y(way.map_or(0.0, |way| (-way.x).atan2(-way.z))),
        };
        positions.iter().zip(ways).map(pose).collect()
    }
}
