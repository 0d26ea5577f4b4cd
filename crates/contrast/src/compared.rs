//! Two runs that have been read and paired.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use canvas_field::Marks;
use canvas_model::{Contrast, EpisodeKey, limits};
use canvas_recording::WriterOptions;
use canvas_runs::{Comparison, Episode, Outcome, Pair, Summary, is_lower_better};
use rayon::prelude::*;

use crate::{
    CHANGES, Copier, Couple, Head, Joined, MetricRow, SceneRow, Sheet,
    joining::{Joining, Side},
};

/// Of each way of changing. Pairs past these are counted, and have no map.
const MOST_MAPS: usize = 10_000;
const MOST_UNPAIRED_NAMED: usize = 20;
/// In letters.
const LONGEST_NAME: usize = 60;

pub struct Compared {
    folders: [PathBuf; 2],
    runs: [Summary; 2],
    /// In the order of the board.
    pairs: Vec<Pair>,
    head: Head,
    /// These name files, so they stay off the board, which may be shared.
    warnings_of_files: Vec<String>,
}

fn change_of(pair: &Pair) -> usize {
    CHANGES.iter().position(|change| *change == pair.change).unwrap_or_default()
}

fn shortened(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_control()).take(LONGEST_NAME).collect()
}

/// The folders' own names, with the first folder above them that differs if those are the same.
fn names(folders: &[PathBuf; 2]) -> [String; 2] {
    let [a, b] =
        folders.each_ref().map(|folder| Vec::from_iter(folder.iter().rev().map(|part| part.to_string_lossy())));
    let names = match a.iter().zip(&b).position(|(a, b)| a != b) {
        Some(0) => [a[0].to_string(), b[0].to_string()],
        Some(depth) => [&a, &b].map(|parts| format!("{}/{}", parts[depth], parts[0])),
        None => ["A", "B"].map(|side| format!("{} ({side})", a.first().map_or("", |name| name))),
    };
    names.map(|name| shortened(&name))
}

impl Compared {
    /// Each path is a run's folder, or the summary in it.
    pub fn read(a: &Path, b: &Path) -> Result<Self> {
        let folder = |path: &Path| {
            let real = path.canonicalize().with_context(|| path.display().to_string())?;
            anyhow::Ok(real.parent().filter(|_| real.is_file()).unwrap_or(&real).to_owned())
        };
        let (first, second) = rayon::join(|| Summary::read(a), || Summary::read(b));
        Ok(Self::new([first?, second?], [folder(a)?, folder(b)?]))
    }

    pub fn new(runs: [Summary; 2], folders: [PathBuf; 2]) -> Self {
        let Comparison { pairs, unpaired, metrics, warnings, .. } = Comparison::new(&runs[0], &runs[1]);
        let metrics = metrics.into_iter().map(|(name, found)| MetricRow {
            is_lower_better: is_lower_better(&name),
            name,
            a: found.a,
            b: found.b,
            ci95: found.ci95,
        });
        let metrics: Vec<_> = metrics.collect();
        let ids = |side: usize| {
            let first = unpaired[side].iter().take(MOST_UNPAIRED_NAMED);
            first.map(|place| shortened(&runs[side].episodes[*place].episode_id)).collect()
        };
        let (warnings_of_files, warnings) =
            warnings.into_iter().partition(|warning| warning.contains(std::path::is_separator));
        let head = Head {
            names: names(&folders),
            is_scored: metrics.iter().any(|metric| metric.name == "success"),
            unpaired: unpaired.each_ref().map(Vec::len),
            unpaired_ids: [ids(0), ids(1)],
            lead: metrics.iter().map(|metric| metric.name.clone()).find(|name| name != "success"),
            metrics,
            warnings,
            ..Head::default()
        };
        let mut compared = Self { folders, runs, pairs, head, warnings_of_files };
        compared.count();
        compared.order();
        compared
    }

    pub fn folders(&self) -> &[PathBuf; 2] {
        &self.folders
    }

    pub fn title(&self) -> String {
        self.head.title()
    }

    pub fn warnings_of_files(&self) -> &[String] {
        &self.warnings_of_files
    }

    fn episodes(&self, pair: &Pair) -> [&Episode; 2] {
        [&self.runs[0].episodes[pair.a], &self.runs[1].episodes[pair.b]]
    }

    fn lead_values(&self, pair: &Pair) -> Option<[f64; 2]> {
        let [a, b] = self.episodes(pair).map(|episode| episode.metric(self.head.lead.as_ref()?));
        Some([a?, b?])
    }

    fn count(&mut self) {
        let (mut counts, mut scenes) = ([0; 4], BTreeMap::<_, [usize; 4]>::new());
        let mut failures = BTreeMap::<Outcome, [usize; 2]>::new();
        for pair in &self.pairs {
            let (episodes, change) = (self.episodes(pair), change_of(pair));
            counts[change] += 1;
            scenes.entry(&episodes[0].scene).or_default()[change] += 1;
            if change < 2 {
                failures.entry(episodes[1 - change].outcome()).or_default()[change] += 1;
            }
        }
        let worst_first = |counts: &[usize]| (counts[1] as i64 - counts[0] as i64, std::cmp::Reverse(counts[0]));
        let mut scenes =
            Vec::from_iter(scenes.into_iter().map(|(name, counts)| SceneRow { name: name.clone(), counts }));
        scenes.sort_by_key(|scene| worst_first(&scene.counts));
        let mut failures = Vec::from_iter(failures);
        failures.sort_by_key(|(_, counts)| worst_first(counts));
        (self.head.counts, self.head.scenes, self.head.failures) = (counts, scenes, failures);
    }

    fn scene_places(&self) -> HashMap<&str, usize> {
        self.head.scenes.iter().map(|scene| scene.name.as_str()).zip(0..).collect()
    }

    /// Regressions and improvements go by scene. The others go by how much worse B did.
    fn order(&mut self) {
        let sign = if self.head.lead.as_deref().is_some_and(is_lower_better) { -1.0 } else { 1.0 };
        let scenes = self.scene_places();
        let rank = |pair: &Pair| match change_of(pair) {
            0 | 1 => scenes[self.episodes(pair)[0].scene.as_str()] as f64,
            _ if pair.first_divergent_step.is_none() => f64::MAX,
            _ => self.lead_values(pair).map_or(0.0, |[a, b]| sign * (b - a)),
        };
        let mut ranked: Vec<_> = self.pairs.iter().map(|pair| (change_of(pair), rank(pair), *pair)).collect();
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        self.pairs = ranked.into_iter().map(|(.., pair)| pair).collect();
    }

    /// Of the pairs that changed in each way.
    fn groups(&self) -> impl Iterator<Item = &[Pair]> {
        self.pairs.chunk_by(|a, b| a.change == b.change)
    }

    pub fn sheet(&self) -> Sheet {
        let scenes = self.scene_places();
        let couple = |pair: &&Pair| {
            let (episodes, step) = (self.episodes(pair), pair.first_divergent_step);
            let marks =
                |one: &Episode| Marks::new(one.upright_positions().collect(), one.upright_goals().collect(), None);
            let action = |one: &Episode, step| shortened(&one.action_name(step).unwrap_or_default());
            Couple {
                id: episodes[0].episode_id.clone(),
                scene: scenes[episodes[0].scene.as_str()],
                change: change_of(pair),
                outcomes: episodes.map(Episode::outcome),
                marks: episodes.map(marks),
                parting: step.map(|step| (step as u32, episodes.map(|one| action(one, step)))),
                spot: step.and_then(|step| episodes[0].upright_positions().nth(step)).filter(|at| at.is_finite()),
                values: self.lead_values(pair),
            }
        };
        let shown: Vec<_> = self.groups().flat_map(|group| group.iter().take(MOST_MAPS)).collect();
        let mut plans = BTreeMap::new();
        for episodes in shown.iter().map(|pair| self.episodes(pair)) {
            let known = (0..2).find_map(|side| self.runs[side].scenes.get(&episodes[side].scene));
            let storeys = || known.into_iter().flatten().map(|plan| (plan.height, plan.outlines.clone())).collect();
            plans.entry(episodes[0].scene.clone()).or_insert_with(storeys);
        }
        Sheet { head: self.head.clone(), plans, couples: shown.par_iter().map(couple).collect() }
    }

    /// Writes both agents' goes at an episode, which is named as either run has it, to a new recording.
    pub fn join(&self, key: &EpisodeKey, path: &Path, options: &WriterOptions) -> Result<(Joined, Copier)> {
        let is_meant = |side: usize, pair: &Pair| {
            let episode = self.episodes(pair)[side];
            episode.episode_id == key.id && (episode.scene == key.scene || key.scene.is_empty())
        };
        let find =
            |side| self.groups().find_map(|group| Some((group, group.iter().position(|pair| is_meant(side, pair))?)));
        let (group, place) =
            find(0).or_else(|| find(1)).with_context(|| format!("the two runs share no episode {:?}", key.id))?;
        let (pair, episodes) = (&group[place], self.episodes(&group[place]));
        let neighbour = |place: Option<usize>| Some(self.episodes(group.get(place?)?)[0].key());
        let contrast = Contrast {
            episode: episodes[0].key(),
            parting: pair.first_divergent_step.map(|step| step as u32),
            place: format!("{} {} of {}", self.head.change_names(change_of(pair))[0], place + 1, group.len()),
            neighbours: [neighbour(place.checked_sub(1)), neighbour(Some(place + 1))],
            ..Contrast::default()
        };
        let side = |index: usize| Side::read(index, &self.head.names[index], &self.folders[index], episodes[index]);
        let name = format!("Episode {}, {}", shortened(&episodes[0].episode_id), self.head.title());
        let joining = Joining {
            name: name[..name.floor_char_boundary(limits::PATH_BYTES)].into(),
            contrast,
            sides: rayon::join(|| side(0), || side(1)).into(),
            plan: (0..2).find_map(|side| self.runs[side].plan_of(episodes[side])),
            episode: episodes[0],
        };
        joining.write(path, options)
    }
}
