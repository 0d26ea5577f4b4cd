//! What a recording holds for playing it again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use canvas_graph::{Graph, Json, Settings};
use canvas_model::{BUILT_IN_WORKER, LayerData, LayerKey, LayerKind, Time, WorldInfo};
use canvas_nodes::{
    Replies, Reuse,
    episode_log::read_action,
    script::{self, By, Line, Reply, Source, Turn},
};
use canvas_recording::{Recording, Track, read_range};

use crate::plan::keyboard_graph;

const MOST_LINES: usize = 2_000_000;
/// Of each number of a state: a millimetre, or a twentieth of a degree.
const TOLERANCE: f64 = 1e-3;
pub(crate) const PRESSED_KEY: &str = "pressed_key";

/// What changed the run, in order.
#[derive(Clone)]
pub(crate) enum Beat {
    Turn(Time, Turn),
    Edit(Box<Graph>),
}

pub struct Original {
    pub(crate) path: PathBuf,
    pub(crate) recording: Recording,
    pub(crate) environment: Option<Settings>,
    pub(crate) seed: Option<u64>,
    pub(crate) sources: Vec<Source>,
    /// With which it began.
    pub(crate) graph: Option<Graph>,
    pub(crate) beats: Vec<Beat>,
    replies: Vec<(u32, Reply)>,
}

impl Original {
    pub fn read(path: &Path) -> Result<Self> {
        let key = LayerKey::new(script::PATH, LayerKind::Text);
        let is_ours = path.metadata().with_context(|| path.display().to_string())?.is_file()
            && !canvas_recording::is_foreign(path);
        let track = is_ours.then(|| read_range(path, &key, 0, u64::MAX, MOST_LINES + 1)).transpose()?.flatten();
        let Some(track) = track else {
            bail!(
                "{}: it does not say how its episode was made. Recordings of run, demo, eval, rollout and branch do",
                path.display()
            );
        };
        let (environment, seed, sources, graph, beats, replies) = Default::default();
        let (path, recording) = (std::path::absolute(path)?, Recording::open(path)?);
        let mut original = Self { path, recording, environment, seed, sources, graph, beats, replies };
        original.take_lines(&track).with_context(|| original.path.display().to_string())?;
        Ok(original)
    }

    fn take_lines(&mut self, track: &Track) -> Result<()> {
        ensure!(track.samples().len() <= MOST_LINES, "it has more than {MOST_LINES} actions and replies");
        for (number, row) in (1..).zip(track.samples()) {
            let (time, LayerData::Text(text)) = row.read()? else { continue };
            let place = || format!("row {number} of its layer {} is damaged", script::PATH);
            match serde_json::from_str(&text.text).with_context(place)? {
                Line::Version(version) => ensure!(
                    version <= script::VERSION,
                    "its layer {} has version {version}, which needs a newer Agent Canvas",
                    script::PATH
                ),
                Line::Environment(settings) => self.environment = Some(settings),
                Line::Seed(seed) => self.seed = Some(seed),
                Line::File(source) => self.sources.push(source),
                Line::Graph(text) => match Graph::parse(text).with_context(place)? {
                    graph if self.graph.is_some() => self.beats.push(Beat::Edit(graph.into())),
                    graph => self.graph = Some(graph).filter(|graph| graph.to_json() != keyboard_graph().to_json()),
                },
                Line::Turn(turn) => self.beats.push(Beat::Turn(time, turn)),
                Line::Reply(reply) => self.replies.push((time.step, reply)),
            }
        }
        if self.graph.is_none() && self.beats.is_empty() {
            self.beats = self.drawn_turns();
        }
        Ok(())
    }

    /// Without a graph, the layers that a person sees are enough.
    fn drawn_turns(&self) -> Vec<Beat> {
        let turn = |(time, data)| {
            let LayerData::Text(action) = data else { return None };
            let Time { nanos, .. } = time;
            let state = match self.agent().and_then(|track| track.until(nanos).last()?.loaded()) {
                Some(LayerData::Pose(pose)) => script::state_at(*pose),
                _ => Vec::new(),
            };
            let ends = action.text == canvas_model::Action::Stop.name();
            Some(Beat::Turn(time, Turn { action: action.text.into(), by: By::Alone, placed: None, state, ends }))
        };
        let rows = self.track("action", LayerKind::Text).into_iter().flat_map(Track::samples);
        rows.filter_map(|row| turn(row.read().ok()?)).collect()
    }

    pub fn info(&self) -> &WorldInfo {
        &self.recording.info
    }

    pub fn replies(&self, reuse: Reuse) -> Replies {
        Replies::new(self.replies.iter().cloned(), reuse)
    }

    pub fn reply_count(&self) -> usize {
        self.replies.len()
    }

    /// The step of its last action.
    pub fn steps(&self) -> u32 {
        self.turns().next_back().map_or(0, |(time, _)| time.step)
    }

    /// The last from which anything can go on.
    pub fn last_open_step(&self) -> u32 {
        let has_ended = self.turns().next_back().is_some_and(|(_, turn)| turn.ends);
        self.steps().saturating_sub(has_ended.into())
    }

    /// The one that chose the action after this step.
    pub fn graph_at(&self, step: u32) -> Option<&Graph> {
        self.beats[..self.past(step)].iter().rev().find_map(Beat::graph).or(self.graph.as_ref())
    }

    pub fn graphs(&self) -> impl Iterator<Item = &Graph> {
        self.graph.iter().chain(self.beats.iter().filter_map(Beat::graph))
    }

    /// The first step after which they act otherwise or stand elsewhere, or at which only one of them ends.
    pub fn parting(&self, other: &Self) -> Option<u32> {
        let [own, others] =
            [self, other].map(|one| Vec::from_iter(one.turns().filter(|(_, turn)| !turn.action.is_null())));
        let is_alike = |((_, a), (_, b)): &(&(Time, &Turn), &(Time, &Turn))| {
            is_same_action(&a.action, &b.action) && is_same_state(&a.state, &b.state)
        };
        let shared = own.iter().zip(&others).take_while(is_alike).count();
        (shared < own.len().max(others.len())).then(|| own[..shared].last().map_or(0, |(time, _)| time.step))
    }

    pub(crate) fn simulator(&self) -> &str {
        self.environment.as_ref().and_then(|settings| settings.get("simulator")?.as_str()).unwrap_or(BUILT_IN_WORKER)
    }

    /// Its simulator takes Habitat's six actions.
    pub(crate) fn is_navigation(&self) -> bool {
        [BUILT_IN_WORKER, "habitat"].contains(&self.simulator())
    }

    /// How many beats lead up to this step. An edit that was made there counts, and waiting there does not.
    pub(crate) fn past(&self, step: u32) -> usize {
        let is_early = |beat: &&Beat| !matches!(beat, Beat::Turn(time, _) if time.step > step);
        let is_wait = |beat: &Beat| matches!(beat, Beat::Turn(_, Turn { action: Json::Null, placed: None, .. }));
        let early = &self.beats[..self.beats.iter().take_while(is_early).count()];
        early.iter().rposition(|beat| !is_wait(beat)).map_or(0, |last| last + 1)
    }

    pub(crate) fn turns(&self) -> impl DoubleEndedIterator<Item = (Time, &Turn)> {
        self.beats.iter().filter_map(|beat| if let Beat::Turn(time, turn) = beat { Some((*time, turn)) } else { None })
    }

    pub(crate) fn track(&self, path: &str, kind: LayerKind) -> Option<&Track> {
        self.recording.tracks.get(&LayerKey::new(path, kind))
    }

    pub(crate) fn agent(&self) -> Option<&Track> {
        self.track(self.info().agent.as_deref()?, LayerKind::Pose)
    }
}

impl Beat {
    fn graph(&self) -> Option<&Graph> {
        if let Self::Edit(graph) = self { Some(graph) } else { None }
    }
}

/// A navigation action is the same by its number, its name or its key.
pub(crate) fn is_same_action(a: &Json, b: &Json) -> bool {
    let known = |action: &Json| read_action(action.get(PRESSED_KEY).unwrap_or(action)).ok();
    a == b || known(a).is_some_and(|a| Some(a) == known(b))
}

/// A state that was not recorded is like any.
pub(crate) fn is_same_state(a: &[f64], b: &[f64]) -> bool {
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= TOLERANCE * (1.0 + a.abs() * TOLERANCE);
    a.is_empty() || b.is_empty() || a.len() == b.len() && a.iter().zip(b).all(is_near)
}
