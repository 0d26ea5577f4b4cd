//! The way that one agent took, and how it ended.

use anyhow::{Context, Result};
use canvas_model::{LayerKey, LayerKind, Mode};
use canvas_recording::Track;
use glam::DVec3;

use crate::{source::Source, task};

pub const KINDS: [LayerKind; 2] = [LayerKind::Trajectory, LayerKind::Pose];

pub struct Walk {
    /// The index of its file.
    pub source: usize,
    pub layer: LayerKey,
    pub label: String,
    /// Upright, and never empty.
    pub positions: Vec<DVec3>,
    /// One for each position, or none.
    pub times: Vec<u64>,
}

impl Walk {
    pub fn read(index: usize, source: &Source, layer: LayerKey) -> Result<Self> {
        let route = source.shelf.route(&layer, source.now).with_context(|| source.name())?;
        // Odometry is shown where its frame was when it began, so that its drift grows along it.
        let began = route.times.first().copied().filter(|_| !source.shelf.info.is_list).unwrap_or(source.now);
        let place = if layer.kind == LayerKind::Pose { source.upright() } else { source.place(&layer.path, began) };
        let positions = route.positions.iter().map(|position| place.transform_point3(*position)).collect();
        Ok(Self { source: index, layer, label: String::new(), positions, times: route.times })
    }

    /// The layer of a file's agent. A map, a scan and an episode set have none.
    pub fn usual_layer(source: &Source) -> Result<Option<LayerKey>> {
        let info = &source.shelf.info;
        if info.is_list {
            return Ok(None);
        }
        let agent = info.agent.as_deref().and_then(|path| source.track(path, LayerKind::Pose));
        let agent = agent.filter(|track| !track.samples().is_empty());
        // A log's base may be a fixed mount on a frame that moves.
        let moves = |track: &&Track| source.shelf.route(&track.spec.key, 0).is_ok_and(|way| way.positions.len() > 1);
        let is_way = |track: &&Track| !task::is_given(&track.spec.key.path) && !track.spec.style.hidden;
        let mut lines: Vec<_> = source.tracks(LayerKind::Trajectory).into_iter().filter(is_way).collect();
        if lines.iter().any(|line| line.spec.mode == Mode::Accumulate) {
            lines.retain(|line| line.spec.mode == Mode::Accumulate);
        }
        if lines.is_empty() {
            lines = source.tracks(LayerKind::Pose).into_iter().filter(is_way).filter(moves).collect();
        }
        match (agent.filter(moves).or(source.track("trail", LayerKind::Trajectory)), &lines[..]) {
            (Some(track), _) | (None, &[track]) => Ok(Some(track.spec.key.clone())),
            (None, []) => Ok(agent.map(|track| track.spec.key.clone())),
            (None, several) => {
                let key = source.shelf.choose(None, &[several[0].spec.key.kind], "--path");
                key.map(Some).with_context(|| source.name())
            }
        }
    }

    pub fn start(&self) -> DVec3 {
        self.positions[0]
    }

    pub fn end(&self) -> DVec3 {
        self.positions[self.positions.len() - 1]
    }

    /// The metres up to each position.
    pub fn distances(&self) -> Vec<f64> {
        let steps = self.positions.windows(2).scan(0.0, |sum, pair| {
            *sum += pair[0].distance(pair[1]);
            Some(*sum)
        });
        [0.0].into_iter().chain(steps).collect()
    }

    pub fn position_at(&self, nanos: u64) -> Option<DVec3> {
        let next = self.times.partition_point(|time| *time <= nanos);
        let before = next.saturating_sub(1);
        let (from, Some(to)) = (self.times.get(before)?, self.times.get(next).filter(|_| next > 0)) else {
            return Some(self.positions[before]);
        };
        Some(self.positions[before].lerp(self.positions[next], (nanos - from) as f64 / (to - from) as f64))
    }

    /// Its scores as the legend gives them or, if it has none, its length.
    pub fn outcome(&self, source: &Source) -> String {
        let success = source.scalar(&["metrics/success", "success"]).map(|value| value > 0.5);
        let verdict = success.map(|success| if success { "success" } else { "failure" }.to_owned());
        // A failure's SPL is always 0, and how near it came says more.
        let short = source.scalar(&["metrics/distance_to_goal", "distance_to_goal"]).filter(|_| success == Some(false));
        let spl = source.scalar(&["metrics/spl", "spl"]).map(|spl| format!("SPL {spl:.2}"));
        let parts = [verdict, spl, short.map(|metres| format!("{} from goal", length(metres)))];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        if parts.is_empty() { length(self.distances().pop().unwrap_or(0.0)) } else { parts.join(", ") }
    }
}

fn length(metres: f64) -> String {
    match metres {
        ..1.0 => format!("{metres:.2}\u{a0}m"),
        ..100.0 => format!("{metres:.1}\u{a0}m"),
        ..1000.0 => format!("{metres:.0}\u{a0}m"),
        _ => format!("{:.2}\u{a0}km", metres / 1000.0),
    }
}
