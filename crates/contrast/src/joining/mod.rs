//! Writes two recordings of one episode as one: the scene once, and each agent's layers under its prefix.
//!
//! All but the frames is written first, so that the world can be shown. The frames follow, from the parting outwards.

mod clock;
mod side;

use std::path::Path;

use anyhow::Result;
use canvas_model::*;
use canvas_recording::{Sample, Track, Writer, WriterOptions};
use canvas_runs::{Episode, FloorPlan};
use glam::DVec3;

pub(crate) use self::side::Side;

/// From the camera to the parting, in metres, where the world is large enough.
const VIEWING_DISTANCE: f64 = 14.0;
/// In radians. Steep, so that no wall stands before the agents.
const VIEWING_PITCH: f64 = 1.35;
/// The scene stands back from the two trails.
const SCENE_STRENGTH: f32 = 0.7;
const ROWS_AT_ONCE: usize = 32;
/// A plan with more rings is drawn without its smallest.
const MOST_RINGS: usize = 200;
const PLAN_COLOR: [u8; 3] = [140, 150, 168];

/// A recording that is whole up to `bytes`.
pub struct Joined {
    pub info: WorldInfo,
    pub contrast: Contrast,
    /// An eye and its target, which show the parting.
    pub look: Option<[DVec3; 2]>,
    /// The step at which to stop: that of the parting, or else the last.
    pub step: u32,
    pub bytes: u64,
}

/// Adds the frames that are still to come.
pub struct Copier {
    writer: Writer,
    /// Each with its new path and time, the most wanted last.
    rows: Vec<(String, Time, Sample)>,
    total: usize,
}

impl Copier {
    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        1.0 - self.rows.len() as f32 / self.total.max(1) as f32
    }

    /// Copies a few, and gives the file's length, unless none was left.
    pub fn go_on(&mut self) -> Result<Option<u64>> {
        let rows = self.rows.split_off(self.rows.len().saturating_sub(ROWS_AT_ONCE));
        for (path, time, sample) in rows.iter().rev() {
            self.writer.append(&[Entry::row(path, *time, sample.read()?.1)])?;
        }
        Ok((!rows.is_empty()).then(|| self.writer.flush()).transpose()?)
    }

    /// Gives the file's length.
    pub fn finish(self) -> Result<u64> {
        Ok(self.writer.finish()?)
    }
}

pub(crate) struct Joining<'a> {
    pub name: String,
    /// Its rivals are yet to be filled in.
    pub contrast: Contrast,
    pub sides: [Side<'a>; 2],
    /// These stand in for a scene and a goal that no recording has.
    pub plan: Option<&'a FloorPlan>,
    pub episode: &'a Episode,
}

impl Joining<'_> {
    pub fn write(self, path: &Path, options: &WriterOptions) -> Result<(Joined, Copier)> {
        let (sides, parting) = (&self.sides, self.contrast.parting);
        let scenery = |side: &Side<'_>| side.tracks().filter(|track| side.is_scenery(track)).count();
        let host = &sides[usize::from(scenery(&sides[1]) > scenery(&sides[0]))];
        let scenery: Vec<_> = host.tracks().filter(|track| host.is_scenery(track) && is_kept(track)).collect();
        let has_mesh = scenery.iter().any(|track| track.spec.key.kind == LayerKind::Mesh);
        let step = parting.unwrap_or(sides[0].rival.steps.max(sides[1].rival.steps));
        let (info, look) = self.stage(host, step);
        info.check()?;

        let mut writer = Writer::create(path, &info, options)?;
        let mut entries = self.stand_ins(host, &scenery, has_mesh);
        for track in scenery {
            let mut spec = track.spec.clone();
            if spec.key.kind == LayerKind::Mesh {
                spec.style.opacity = Some(SCENE_STRENGTH);
            }
            entries.push(Entry::Declare(spec));
            track.rows(0, u64::MAX).try_for_each(|row| row.map(|row| entries.push(Entry::Row(row))))?;
        }
        let mut frames = Vec::new();
        for side in sides {
            entries.extend(side.additions(info.up));
            let Some((_, clock)) = &side.recorded else { continue };
            for track in side.tracks().filter(|track| !side.is_scenery(track) && is_kept(track)) {
                let (spec, kind) = (side.spec(track, has_mesh), track.spec.key.kind);
                if Entry::Declare(spec.clone()).check().is_err() {
                    continue;
                }
                entries.push(Entry::Declare(spec.clone()));
                let times = clock.times(track);
                let shown = times.partition_point(|time| time.nanos <= Contrast::time(step).nanos);
                for (index, (row, time)) in track.samples().iter().zip(times).enumerate() {
                    // A depth layer's first row sets its colours.
                    if kind.is_bulky() && spec.mode != Mode::Static && index > 0 && index + 1 != shown {
                        frames.push((
                            !matches!(kind, LayerKind::Image | LayerKind::Depth),
                            (spec.key.path.clone(), time, row.clone()),
                        ));
                        continue;
                    }
                    let mut data = row.read()?.1;
                    if let LayerData::Trajectory(line) = &mut data {
                        line.times = Vec::from_iter(line.times.iter().map(|nanos| clock.within(*nanos).nanos)).into();
                    }
                    entries.push(Entry::row(&spec.key.path, time, data));
                }
            }
        }
        // A summary's numbers have passed no check.
        entries.retain(|entry| entry.check().is_ok());
        writer.append(&entries)?;

        frames.sort_by_key(|(is_minor, (_, time, _))| (*is_minor, time.step.abs_diff(step)));
        let rows: Vec<_> = frames.into_iter().rev().map(|(_, row)| row).collect();
        let contrast = Contrast { rivals: sides.each_ref().map(|side| side.rival.clone()), ..self.contrast.clone() };
        let joined = Joined { info, contrast, look, step, bytes: writer.flush()? };
        Ok((joined, Copier { writer, total: rows.len(), rows }))
    }

    fn stage(&self, host: &Side<'_>, step: u32) -> (WorldInfo, Option<[DVec3; 2]>) {
        let own = host.recorded.as_ref().map(|(recording, _)| recording.info.clone()).unwrap_or_default();
        let (up, from_upright) = (host.up(), host.up().to_y_up().inverse());
        let routes = self.sides.each_ref().map(|side| (from_upright * side.up().to_y_up(), side.route()));
        let walked = routes.iter().flat_map(|(turn, route)| route.iter().map(move |(_, at)| *turn * *at));
        let places = walked.chain(self.rings().flatten().map(|at| from_upright * at));
        let around = Bounds::around(places.filter(|at| at.abs().max_element() < limits::DISTANCE / 2.0));
        let margin =
            |bounds: Bounds| from_upright.mul_vec3(DVec3::new(0.1, 0.0, 0.1)).abs() * bounds.size().length().max(1.0);
        let bounds = own.bounds.or(around.map(|all| Bounds { min: all.min - margin(all), max: all.max + margin(all) }));
        let spot = routes.iter().find_map(|(turn, route)| {
            Some(*turn * route.iter().rfind(|(nanos, _)| *nanos <= Contrast::time(step).nanos)?.1)
        });
        let agent = self.sides.iter().rev().find_map(|side| Some(side.path(side.rival.agent.as_ref()?)));
        let info = WorldInfo { name: self.name.clone(), up, bounds, agent, unit: own.unit, ..WorldInfo::default() };
        let look = spot.map(|spot| look_at(&info, spot));
        (info, look)
    }

    /// With Y up, the largest first.
    fn rings(&self) -> impl Iterator<Item = Vec<DVec3>> {
        let closed = |plan: &FloorPlan| {
            let lifted = |ring: &Vec<_>| {
                let corners = ring.iter().chain(ring.first());
                corners.map(|at: &glam::DVec2| DVec3::new(at.x, plan.height, at.y)).collect::<Vec<_>>()
            };
            plan.outlines.iter().map(lifted).collect::<Vec<_>>()
        };
        let mut rings = self.plan.map(closed).unwrap_or_default();
        rings.sort_by_key(|ring| std::cmp::Reverse(ring.len()));
        rings.into_iter().take(MOST_RINGS)
    }

    fn stand_ins(&self, host: &Side<'_>, scenery: &[&Track], has_mesh: bool) -> Vec<Entry> {
        let (from_upright, mut entries) = (host.up().to_y_up().inverse(), Vec::new());
        for (index, ring) in self.rings().enumerate().filter(|_| !has_mesh) {
            let positions = Vec::from_iter(ring.into_iter().map(|at| from_upright * at)).into();
            let line = LayerData::Trajectory(Trajectory { positions, ..Default::default() });
            let style =
                Style { color_by: ColorBy::Solid, color: Some(PLAN_COLOR), size: Some(1.5), ..Style::default() };
            entries.extend(Entry::fixed(&format!("floor_plan/{index}"), line, style));
        }
        let has_goal = scenery.iter().any(|track| lineage(&track.spec.key.path).any(|path| path == "goal"));
        for (index, goal) in self.episode.upright_goals().enumerate().filter(|_| !has_goal).take(MOST_RINGS) {
            let text = Text { text: "Goal".into(), level: Level::Success, position: Some(from_upright * goal) };
            entries.extend(Entry::fixed(&format!("goal/{index}"), LayerData::Text(text), Style::default()));
        }
        entries
    }
}

/// An eye and its target, which show what lies around a place of the world.
pub fn look_at(info: &WorldInfo, spot: DVec3) -> [DVec3; 2] {
    let distance = info.bounds.map_or(VIEWING_DISTANCE, |bounds| (1.5 * bounds.size().length()).min(VIEWING_DISTANCE));
    [spot + info.up.to_y_up().inverse() * DVec3::new(0.0, VIEWING_PITCH.sin(), VIEWING_PITCH.cos()) * distance, spot]
}

/// A board would name layers that have moved.
fn is_kept(track: &Track) -> bool {
    track.spec.key.kind != LayerKind::Board
}
