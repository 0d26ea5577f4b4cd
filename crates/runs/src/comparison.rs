//! Two runs, episode by episode.

use std::collections::{BTreeMap, BTreeSet};

use canvas_model::EpisodeKey;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{Episode, Mean, Summary, pairing, statistics::in_order};

/// Positions nearer than this many metres are the same.
const SAME_PLACE: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// A success in A only.
    Regression,
    /// A success in B only.
    Improvement,
    BothSucceed,
    NeitherSucceeds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// Its places in each run's `episodes`.
    pub a: usize,
    pub b: usize,
    pub change: Change,
    /// See [`Episode::first_divergent_step`].
    pub first_divergent_step: Option<usize>,
}

/// A metric over the pairs that have it on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub a: f64,
    pub b: f64,
    /// b − a.
    pub delta: f64,
    /// The paired t interval of `delta`. One pair has none.
    pub ci95: Option<[f64; 2]>,
    pub pairs: usize,
}

impl Difference {
    /// Its interval leaves out zero.
    pub fn is_clear(&self) -> bool {
        self.ci95.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// In A's order.
    pub pairs: Vec<Pair>,
    /// For A and then B, the places of those that the other lacks.
    pub unpaired: [Vec<usize>; 2],
    /// For A and then B, the episodes that were finished more than once, and how often.
    pub duplicates: [BTreeMap<EpisodeKey, usize>; 2],
    /// The best known first.
    pub metrics: Vec<(String, Difference)>,
    /// What makes the comparison less than fair, as sentences.
    pub warnings: Vec<String>,
}

impl Episode {
    /// The index of the first action that differs, or that only one of the two took.
    /// Where one has no actions on record, it is that of the first step that ends elsewhere.
    pub fn first_divergent_step(&self, other: &Self) -> Option<usize> {
        let lacks_actions = |one: &Self| one.actions.is_empty() && one.positions.len() > 1;
        let (differing, [own, others]) = if lacks_actions(self) || lacks_actions(other) {
            let mut steps = self.upright_positions().zip(other.upright_positions()).skip(1);
            let differing = steps.position(|(own, others)| own.distance(others) > SAME_PLACE);
            (differing, [self, other].map(|one| one.positions.len().saturating_sub(1)))
        } else {
            let differing = self.actions.iter().zip(&other.actions).position(|(own, others)| !own.is_like(others));
            (differing, [self.actions.len(), other.actions.len()])
        };
        differing.or((own != others).then_some(own.min(others)))
    }
}

impl Comparison {
    pub fn new(a: &Summary, b: &Summary) -> Self {
        let partners = pairing::pair(&a.episodes, &b.episodes);
        let pair = |(own, other): (usize, &Option<usize>)| {
            let (first, second) = (&a.episodes[own], &b.episodes[(*other)?]);
            let change = match (first.is_success(), second.is_success()) {
                (true, false) => Change::Regression,
                (false, true) => Change::Improvement,
                (true, true) => Change::BothSucceed,
                (false, false) => Change::NeitherSucceeds,
            };
            Some(Pair { a: own, b: (*other)?, change, first_divergent_step: first.first_divergent_step(second) })
        };
        let pairs: Vec<_> = partners.iter().enumerate().filter_map(pair).collect();
        let taken: BTreeSet<_> = pairs.iter().map(|pair| pair.b).collect();
        let unpaired = [
            (0..a.episodes.len()).filter(|place| partners[*place].is_none()).collect(),
            (0..b.episodes.len()).filter(|place| !taken.contains(place)).collect(),
        ];
        let names = [a.metric_names(), b.metric_names()];
        let names = in_order(names.iter().flatten().map(String::as_str).collect());
        let metrics = names.into_iter().filter_map(|name| difference(&name, a, b, &pairs).map(|found| (name, found)));
        let (metrics, warnings) = (metrics.collect(), warnings(a, b, &pairs));
        Self { pairs, unpaired, duplicates: [a, b].map(duplicates), metrics, warnings }
    }

    pub fn metric(&self, name: &str) -> Option<&Difference> {
        self.metrics.iter().find(|(own, _)| own == name).map(|(_, difference)| difference)
    }

    pub fn with(&self, change: Change) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(move |pair| pair.change == change)
    }

    /// Those whose actions differ, whatever came of it.
    pub fn diverged(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(|pair| pair.first_divergent_step.is_some())
    }

    /// What `compare --json` prints, given the runs that were compared.
    pub fn to_json(&self, a: &Summary, b: &Summary) -> Value {
        let named = |episode: &Episode| json!({"episode_id": episode.episode_id, "scene": episode.scene});
        let described = |pair: &Pair| {
            let (first, second, step) = (&a.episodes[pair.a], &b.episodes[pair.b], pair.first_divergent_step);
            let side = |one: &Episode| json!({"outcome": one.outcome(), "action": step.and_then(|step| one.action_name(step))});
            let (id, scene) = (&first.episode_id, &first.scene);
            json!({"episode_id": id, "scene": scene, "first_divergent_step": step, "a": side(first), "b": side(second)})
        };
        let alone = |side: usize, run: &Summary| -> Value {
            self.unpaired[side].iter().map(|place| named(&run.episodes[*place])).collect()
        };
        let repeated = |side: usize| -> Value {
            let listed = self.duplicates[side].iter();
            listed.map(|(key, count)| json!({"episode_id": key.id, "scene": key.scene, "count": count})).collect()
        };
        json!({
            "paired": self.pairs.len(),
            "metrics": self.metrics.iter().map(|(name, found)| (name.clone(), json!(found))).collect::<Map<_, _>>(),
            "regressions": self.with(Change::Regression).map(described).collect::<Value>(),
            "improvements": self.with(Change::Improvement).map(described).collect::<Value>(),
            "diverged": self.diverged().map(described).collect::<Value>(),
            "unpaired": {"a": alone(0, a), "b": alone(1, b)},
            "duplicates": {"a": repeated(0), "b": repeated(1)},
            "warnings": self.warnings,
        })
    }
}

fn difference(name: &str, a: &Summary, b: &Summary, pairs: &[Pair]) -> Option<Difference> {
    let (first, second) = (a.counted(name), b.counted(name));
    let (first, second): (Vec<_>, Vec<_>) = pairs.iter().filter_map(|pair| first[pair.a].zip(second[pair.b])).unzip();
    let Mean { mean, ci95, count } = Mean::of(&first.iter().zip(&second).map(|(a, b)| b - a).collect::<Vec<_>>())?;
    Some(Difference { a: Mean::of(&first)?.mean, b: Mean::of(&second)?.mean, delta: mean, ci95, pairs: count })
}

fn duplicates(run: &Summary) -> BTreeMap<EpisodeKey, usize> {
    let mut counts = BTreeMap::new();
    for episode in run.superseded.iter().filter(|episode| episode.error.is_none()) {
        *counts.entry(episode.key()).or_insert(1) += 1;
    }
    counts
}

fn warnings(a: &Summary, b: &Summary, pairs: &[Pair]) -> Vec<String> {
    let mut found = Vec::new();
    let is_apart = |pair: &&Pair| pairing::start_together(&a.episodes[pair.a], &b.episodes[pair.b]) == Some(false);
    let apart = pairs.iter().filter(is_apart).count();
    if apart > 0 {
        found.push(format!("{apart} of the pairs start in different places, so they may not be the same episodes."));
    }
    for (name, run) in [("A", a), ("B", b)] {
        let unfinished = run.episodes.len() - run.finished().count();
        if unfinished > 0 {
            found.push(format!("{name} has not finished {unfinished} of its episodes, which count as failures."));
        }
        if !run.ground_truth.is_empty() {
            found.push(format!("{name} acts on ground truth: {}.", run.ground_truth.join(", ")));
        }
        found.extend(run.warnings.iter().cloned());
    }
    found
}
