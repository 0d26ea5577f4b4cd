//! A run's world, as its nodes draw into it. The host takes what is new after each firing.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use anyhow::Result;
use canvas_graph::Metrics;
use canvas_model::*;

use crate::{
    episode_log,
    script::{self, Line, Turn},
};

const COLUMNS: u32 = 6;

#[derive(Default)]
pub struct News {
    /// It comes once, from the reset.
    pub info: Option<WorldInfo>,
    /// They have been checked.
    pub rows: Vec<Entry>,
    /// All of it, whenever it has changed.
    pub board: Option<Board>,
}

pub(crate) struct Progress {
    pub id: String,
    pub metrics: Metrics,
    pub is_over: bool,
    pub state: Vec<f64>,
}

#[derive(Default)]
pub(crate) struct World {
    /// The episode's start. What travels on wires is in its frame.
    pub origin: Pose,
    pub progress: Option<Progress>,
    pub is_hushed: bool,
    /// What is known of it before its action.
    pub next_turn: Turn,
    /// The names of the files that the script has.
    pub sources: HashSet<String>,
    news: News,
    clock: Option<Time>,
    declared: HashSet<LayerKey>,
    /// The node that draws at each path that viewers have asked for.
    owners: HashMap<String, String>,
    /// The environment's.
    board: Option<Board>,
    /// The viewers'.
    cards: Vec<Component>,
    board_has_changed: bool,
    /// The images that are rows of one moment, with their paths.
    pictures: (Time, Vec<(Arc<Image>, String)>),
}

impl World {
    pub fn define(&mut self, info: WorldInfo) {
        self.news.info = Some(info);
    }

    pub fn take_news(&mut self) -> News {
        if std::mem::take(&mut self.board_has_changed) {
            let blank =
                || Board { id: "episode".into(), title: "Viewers".into(), columns: COLUMNS, ..Default::default() };
            let mut board = self.board.clone().unwrap_or_else(blank);
            board.components.extend(self.cards.iter().cloned());
            board.components.truncate(limits::COMPONENTS_PER_BOARD);
            self.news.board = Some(board);
        }
        std::mem::take(&mut self.news)
    }

    pub fn now(&self, iterations: u64) -> Time {
        let step = u32::try_from(iterations).unwrap_or(u32::MAX);
        self.clock.unwrap_or(Time { step, nanos: u64::from(step) * Time::STEP_NANOS })
    }

    /// Takes what an environment has drawn. Its rows set the clock, and its first board is the run's.
    pub fn follow(&mut self, entries: Vec<Entry>) {
        let mut clock = self.clock.unwrap_or_default();
        for entry in entries {
            match entry {
                Entry::Declare(spec) if spec.key.kind == LayerKind::Board => {}
                // A worker's own account of the episode would be mixed with the run's.
                Entry::Row(row) if row.path == script::PATH => {}
                Entry::Declare(spec) if !self.declared.insert(spec.key.clone()) => {}
                Entry::Row(Row { data: LayerData::Board(board), .. }) => {
                    if self.board.as_ref().is_none_or(|known| known.id == board.id) {
                        (self.board, self.board_has_changed) = (Some(*board), true);
                    }
                }
                entry => {
                    if let Entry::Row(row) = &entry {
                        clock = std::cmp::max_by_key(clock, row.time, |time| (time.nanos, time.step));
                    }
                    self.news.rows.push(entry);
                }
            }
        }
        self.clock = Some(clock);
    }

    /// The path at which a node may draw: the one that it wants, unless that is another's.
    pub fn claim(&mut self, wanted: &str, node: &str) -> String {
        let is_taken = !self.owners.contains_key(wanted) && self.declared.iter().any(|key| key.path == wanted);
        if !is_taken && self.owners.entry(wanted.into()).or_insert_with(|| node.into()) == node {
            return wanted.into();
        }
        format!("{wanted}_{}", node.replace('/', "_"))
    }

    /// The first row of a layer settles its mode and style.
    pub fn draw(&mut self, iterations: u64, path: &str, mode: Mode, style: Style, data: LayerData) -> Result<()> {
        let declaration = Entry::declare(path, data.kind(), mode, style);
        let (key, row) = (LayerKey::new(path, data.kind()), Entry::row(path, self.now(iterations), data));
        row.check()?;
        if !self.declared.contains(&key) {
            declaration.check()?;
            self.declared.insert(key);
            self.news.rows.push(declaration);
        }
        self.news.rows.push(row);
        Ok(())
    }

    pub fn say(&mut self, iterations: u64, level: Level, text: String) {
        let line = LayerData::Text(Text { text, level, position: None });
        // A line without a position passes every check.
        self.draw(iterations, "log", Mode::Accumulate, Style::default(), line).ok();
    }

    pub fn note(&mut self, iterations: u64, line: &Line) {
        if self.declared.insert(LayerKey::new(script::PATH, LayerKind::Text)) {
            self.news.rows.extend(script::heading());
        }
        self.news.rows.push(Entry::row(script::PATH, self.now(iterations), line.data()));
    }

    pub fn call_off(&mut self) {
        let Some(progress) = self.progress.as_mut().filter(|progress| !progress.is_over) else { return };
        progress.is_over = true;
        let distance = progress.metrics.get("distance_to_goal").copied();
        self.follow(episode_log::interruption(self.now(0), distance).into());
    }

    /// Puts a card on the board, in place of the one with its id.
    pub fn show(&mut self, card: Component) {
        match self.cards.iter_mut().find(|known| known.id == card.id) {
            Some(known) if *known == card => return,
            Some(known) => *known = card,
            None => self.cards.push(card),
        }
        self.board_has_changed = true;
    }

    /// Notes that `image` is the present row at `path`.
    pub fn note_picture(&mut self, iterations: u64, image: &Arc<Image>, path: String) {
        self.present_pictures(iterations).push((image.clone(), path));
    }

    /// A path at which `image` is the present row. It is drawn if there is none.
    pub fn picture(&mut self, iterations: u64, image: &Arc<Image>) -> Result<String> {
        let known = self.present_pictures(iterations);
        if let Some((_, path)) = known.iter().find(|(known, _)| Arc::ptr_eq(known, image)) {
            return Ok(path.clone());
        }
        let (path, hidden) = (format!("shown/{}", known.len()), Style { hidden: true, ..Default::default() });
        self.draw(iterations, &path, Mode::Latest, hidden, LayerData::Image((**image).clone()))?;
        self.note_picture(iterations, image, path.clone());
        Ok(path)
    }

    fn present_pictures(&mut self, iterations: u64) -> &mut Vec<(Arc<Image>, String)> {
        if self.pictures.0 != self.now(iterations) {
            self.pictures = (self.now(iterations), Vec::new());
        }
        &mut self.pictures.1
    }
}
