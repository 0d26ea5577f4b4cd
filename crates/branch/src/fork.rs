//! Draws a branch as a fork: the shared past, the place where it left, the original's future, and its own trail.

use anyhow::{Result, ensure};
use canvas_model::*;
use canvas_recording::{Sample, Track};
use canvas_runner::Output;

use crate::Original;

/// Static scalars: when it left the original, and when that ended.
pub const FORK_SECONDS: &str = "branch/fork/seconds";
pub const ORIGINAL_SECONDS: &str = "branch/original/seconds";
/// Static texts, which say the same in words.
pub const FORK_TEXT: &str = "branch/fork";
pub const ORIGINAL_END: &str = "branch/original/end";
/// It reads on both themes' grounds.
pub const BRANCH_COLOR: [u8; 3] = [232, 128, 38];
const GHOST_COLOR: [u8; 3] = [128, 138, 160];
const PAST: &str = "branch/past";
const TRAIL: &str = "branch/trail";
const ORIGINAL: &str = "branch/original";
/// The futures that the original had itself left, under their numbers.
const EARLIER: &str = "branch/earlier/";
const MOST_EARLIER: usize = 8;
const NAME_LETTERS: usize = 100;
const PREFIX: &str = "Branch at step ";
const MARK: &str = "branch/fork/mark";

/// Adds the fork to what a run records.
pub(crate) struct Fork {
    output: Box<dyn Output>,
    name: String,
    bounds: Option<Bounds>,
    agent: Option<String>,
    step: u32,
    has_graph: bool,
    /// What is known from the start.
    opening: Vec<Entry>,
}

fn line(color: Option<[u8; 3]>, size: f32, opacity: f32) -> Style {
    Style { color_by: ColorBy::Solid, color, size: Some(size), opacity: Some(opacity), ..Style::default() }
}

fn pose_of(row: &Sample) -> Option<Pose> {
    if let LayerData::Pose(pose) = row.loaded()? { Some(*pose) } else { None }
}

impl Fork {
    pub fn new(original: &Original, step: u32, has_graph: bool, output: Box<dyn Output>) -> Self {
        let WorldInfo { name, bounds, agent, .. } = original.info().clone();
        // What tells it from the original comes first, since lists cut names short.
        let stem = name.strip_prefix(PREFIX).and_then(|rest| rest.split_once(": ")).map_or(&*name, |(_, stem)| stem);
        let name = format!("{PREFIX}{step}: {stem:.NAME_LETTERS$}");
        Self { output, name, bounds, agent, step, has_graph, opening: opening(original, step) }
    }

    fn retitle(&self, board: &mut Board) {
        board.title = format!("{PREFIX}{}: {:.NAME_LETTERS$}", self.step, board.title);
    }

    fn trails(&self, entry: &Entry) -> Vec<Entry> {
        let Entry::Row(Row { path, time, data: LayerData::Pose(pose) }) = entry else { return Vec::new() };
        let point = LayerData::Trajectory(Trajectory { positions: vec![pose.position].into(), ..Default::default() });
        let trails = [(PAST, time.step <= self.step), (TRAIL, time.step >= self.step)].into_iter();
        let trails = trails.filter(|(_, is_on_it)| *is_on_it && Some(path) == self.agent.as_ref());
        trails.map(|(trail, _)| Entry::row(trail, *time, point.clone())).collect()
    }
}

fn opening(original: &Original, step: u32) -> Vec<Entry> {
    let moment = |step| original.turns().rfind(|(time, _)| time.step <= step).map_or(0, |(time, _)| time.nanos);
    let (fork, end) = (moment(step), moment(u32::MAX));
    let poses = original.agent().map_or(&[][..], |track| &track.samples()[track.until(fork).len().saturating_sub(1)..]);
    let future: Vec<_> = poses.iter().filter_map(pose_of).map(|pose| pose.position).collect();
    let label = |text: String, position: Option<&_>| {
        LayerData::Text(Text { text, level: Level::Info, position: position.copied() })
    };
    let dot = |color, size| Style { color, size: Some(size), ..Style::default() };
    let hidden = || Style { hidden: true, ..Style::default() };
    let mut fixed = vec![
        (FORK_TEXT.to_owned(), label(format!("{PREFIX}{step}"), None), Style::default()),
        // A label here would hide the trail as it leaves.
        (MARK.into(), label(String::new(), future.first()), dot(Some(BRANCH_COLOR), 14.0)),
        (ORIGINAL_END.into(), label(ending(original), future.last()), dot(None, 7.0)),
        (FORK_SECONDS.into(), LayerData::Scalar(fork as f64 / 1e9), hidden()),
        (ORIGINAL_SECONDS.into(), LayerData::Scalar(end as f64 / 1e9), hidden()),
    ];
    let mut entries = Vec::new();
    if !future.is_empty() {
        let is_left = |track: &&Track| track.spec.key.path == ORIGINAL || track.spec.key.path.starts_with(EARLIER);
        let left = original.recording.tracks.values().rev().filter(is_left);
        let left = left.filter_map(|track| track.samples().first()?.loaded());
        for (number, way) in (1..=MOST_EARLIER).zip(left.filter(|way| way.kind() == LayerKind::Trajectory)) {
            fixed.push((format!("{EARLIER}{number}"), way.clone(), line(Some(GHOST_COLOR), 2.0, 0.6)));
        }
        let future = LayerData::Trajectory(Trajectory { positions: future.into(), ..Default::default() });
        fixed.push((ORIGINAL.into(), future, line(Some(GHOST_COLOR), 3.0, 1.0)));
        entries.push(Entry::declare(PAST, LayerKind::Trajectory, Mode::Accumulate, line(None, 4.0, 1.0)));
        entries.push(Entry::declare(
            TRAIL,
            LayerKind::Trajectory,
            Mode::Accumulate,
            line(Some(BRANCH_COLOR), 4.5, 1.0),
        ));
    }
    let fixed = fixed.into_iter().filter(|(_, data, _)| data.check().is_ok());
    entries.extend(fixed.flat_map(|(path, data, style)| Entry::fixed(&path, data, style)));
    entries
}

/// Such as "Original: stopped short (80 steps)".
fn ending(original: &Original) -> String {
    let summary = original.track("summary", LayerKind::Text).and_then(|track| track.samples().last()?.loaded());
    let verdict = match summary {
        Some(LayerData::Text(summary)) => summary.text.split("**").nth(1).map(str::to_lowercase),
        _ => None,
    };
    format!("Original: {:.40} ({} steps)", verdict.as_deref().unwrap_or("ended"), original.steps())
}

impl Output for Fork {
    fn open(&mut self, info: WorldInfo) -> Result<()> {
        // Before any of it is recorded, since the recording chose the file.
        let is_alike = |a: Bounds, b: Bounds| a.min.abs_diff_eq(b.min, 0.01) && a.max.abs_diff_eq(b.max, 0.01);
        let is_same = info.bounds.is_none_or(|now| self.bounds.is_some_and(|then| is_alike(now, then)));
        ensure!(is_same, "the scene that was found is not the recording's: its size differs");
        self.output.open(WorldInfo { name: self.name.clone(), ..info })
    }

    fn log(&mut self, entries: Vec<Entry>) -> Result<()> {
        let mut all = std::mem::take(&mut self.opening);
        for mut entry in entries {
            let path = match &mut entry {
                Entry::Declare(spec) => {
                    // It stays whole, for those who read it.
                    spec.style.hidden |= spec.key.path == "trail" && self.agent.is_some();
                    &spec.key.path
                }
                Entry::Row(Row { path, data: LayerData::Board(board), .. }) if path == "boards/episode" => {
                    self.retitle(board);
                    &*path
                }
                Entry::Row(row) => &row.path,
            };
            if self.has_graph || path != "boards/graph" {
                all.extend(self.trails(&entry));
                all.push(entry);
            }
        }
        self.output.log(all)
    }

    fn show(&mut self, mut board: Board) {
        self.retitle(&mut board);
        self.output.show(board);
    }

    fn finish(&mut self) -> Result<()> {
        self.output.finish()
    }
}
