//! From a run's summary to its board's data, and from news of the run to changes of that.

use std::collections::HashMap;

use canvas_model::{Addition, Change, EpisodeKey};
use canvas_runs::{Episode, News, Summary};
use serde_json::{Value, json};

use crate::{
    FIELD_KIND, Head, Mean, Sheet, Storey, Tile,
    board::{VERSION, packed},
    tile::Marks,
};

/// Episodes past these count in the means, and have no tiles.
pub const MOST_TILES: usize = 250_000;
/// Tiles hold the first of a run's metrics.
const MOST_METRICS: usize = 48;
const MOST_CAUSES: usize = 4000;
/// In bytes.
const LONGEST_CAUSE: usize = 4000;
const LONGEST_NOTES: usize = 400;

/// A list in which nothing is twice.
#[derive(Default)]
struct Names {
    places: HashMap<String, usize>,
    new: Vec<String>,
}

impl Names {
    fn place(&mut self, name: &str, most: usize) -> Option<usize> {
        if !self.places.contains_key(name) && self.places.len() < most {
            self.places.insert(name.into(), self.places.len());
            self.new.push(name.into());
        }
        self.places.get(name).copied()
    }
}

#[derive(Default)]
pub struct Packer {
    head: Head,
    scenes: Names,
    metrics: Names,
    causes: Names,
    /// By an episode's place in the summary.
    indices: HashMap<usize, usize>,
}

impl Packer {
    /// The episodes that are among `earlier` keep that order. The others follow, in the order of the episode set.
    pub fn start(name: String, folder: String, summary: &Summary, earlier: Vec<EpisodeKey>) -> (Self, Sheet) {
        let mut packer = Self { head: Head { name, folder: Some(folder), ..Head::default() }, ..Self::default() };
        let earlier: HashMap<_, _> = earlier.into_iter().zip(0..).collect();
        let mut episodes = Vec::from_iter(0..summary.episodes.len());
        episodes.sort_by_cached_key(|place| {
            let episode = &summary.episodes[*place];
            (earlier.get(&episode.key()).copied().unwrap_or(usize::MAX), episode.index)
        });
        let sheet = packer.additions(summary, &episodes, summary.scenes.keys());
        (packer, sheet)
    }

    /// What `news` changes on the board.
    pub fn follow(&mut self, summary: &Summary, news: &News) -> Vec<Change> {
        let Sheet { head, scenes, metrics, causes, plans, pages, .. } =
            self.additions(summary, &news.episodes, news.scenes.iter());
        let lists = [("scenes", scenes), ("metrics", metrics), ("causes", causes), ("plans", plans), ("pages", pages)];
        let appends = lists.into_iter().filter(|(_, items)| !items.is_empty()).map(|(list, items)| {
            let (list, items) = (format!("/{list}"), items.into_iter().map(Value::String).collect());
            Change::Append { id: FIELD_KIND.into(), addition: Addition { list, items, keep: None }.into() }
        });
        appends.chain([Change::Merge { id: FIELD_KIND.into(), patch: json!({ "head": head }).into() }]).collect()
    }

    /// The whole head, and of each list what is new.
    fn additions<'a>(
        &mut self,
        summary: &Summary,
        episodes: &[usize],
        scenes: impl Iterator<Item = &'a String>,
    ) -> Sheet {
        let names = summary.metric_names().into_iter().filter(|name| self.metrics.place(name, MOST_METRICS).is_some());
        let mean = |name: String| summary.mean(&name).map(|mean| Mean { name, value: mean.mean, ci95: mean.ci95 });
        self.head = Head {
            means: names.filter_map(mean).collect(),
            planned: summary.planned,
            ended: summary.finished().count(),
            ground_truth: summary.ground_truth.clone(),
            warnings: summary.warnings.clone(),
            ..std::mem::take(&mut self.head)
        };
        let mut page = Vec::new();
        for place in episodes {
            let next = self.indices.len();
            if next < MOST_TILES || self.indices.contains_key(place) {
                page.push((*self.indices.entry(*place).or_insert(next), self.tile(&summary.episodes[*place])));
            }
        }
        let plan = |name: &String| {
            let storeys = summary.scenes.get(name)?.iter().map(|plan| (plan.height, plan.outlines.clone()));
            Some(packed(&(name, storeys.collect::<Vec<Storey>>())))
        };
        Sheet {
            version: VERSION,
            head: self.head.clone(),
            scenes: std::mem::take(&mut self.scenes.new),
            metrics: std::mem::take(&mut self.metrics.new),
            causes: std::mem::take(&mut self.causes.new),
            plans: scenes.filter_map(plan).collect(),
            pages: Vec::from_iter((!page.is_empty()).then(|| packed(&page))),
        }
    }

    fn tile(&mut self, episode: &Episode) -> Tile {
        let steps = Some(episode.steps() as f64).filter(|steps| *steps > 0.0);
        let facts = [("steps", steps), ("seconds", episode.seconds), ("cost", episode.cost)];
        let own = episode.metrics.iter().map(|(name, value)| (name.as_str(), *value));
        let mut metrics = Vec::new();
        for (name, value) in facts.into_iter().filter(|(_, value)| value.is_some()).chain(own) {
            if let Some(place) = self.metrics.place(name, MOST_METRICS) {
                metrics.resize(metrics.len().max(place + 1), f32::NAN);
                metrics[place] = value.map_or(f32::NAN, |value| value as f32);
            }
        }
        // A traceback ends with what matters.
        let cause = episode.error.as_deref().filter(|_| !episode.is_unfinished()).map(str::trim);
        let cause = cause.map(|cause| &cause[cause.ceil_char_boundary(cause.len().saturating_sub(LONGEST_CAUSE))..]);
        let mut place_of = |cause: &str| {
            let others = "The run has too many different causes to list here. This one is in its summary.";
            self.causes.place(cause, MOST_CAUSES).or_else(|| self.causes.place(others, usize::MAX))
        };
        let outcome = episode.outcome();
        let failure_step = outcome.is_failure().then(|| episode.failure_step()).flatten();
        Tile {
            id: episode.episode_id.clone(),
            cause: cause.and_then(&mut place_of),
            scene: self.scenes.place(&episode.scene, usize::MAX).unwrap_or_default(),
            outcome,
            recording: episode.recording_in("".as_ref()).map(|name| name.display().to_string()),
            notes: notes(episode),
            metrics,
            marks: Marks::new(episode.upright_positions().collect(), episode.upright_goals().collect(), failure_step),
        }
    }
}

fn notes(episode: &Episode) -> String {
    let details = episode.details.iter().filter_map(|(name, value)| match value {
        // A path would go into canvas files and shared pages.
        Value::String(text) if !std::path::Path::new(text).is_absolute() => Some(format!("{name}: {text}")),
        Value::Number(_) | Value::Bool(_) => Some(format!("{name}: {value}")),
        _ => None,
    });
    let notes = Vec::from_iter(episode.instruction.clone().into_iter().chain(details)).join("\n");
    if notes.len() > LONGEST_NOTES {
        format!("{}…", &notes[..notes.floor_char_boundary(LONGEST_NOTES)])
    } else {
        notes
    }
}
