//! Means and their intervals, and what a crashed episode adds to them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Map, Value, json};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::{Episode, Outcome, Summary};

/// A metric with one of these words in its name is a cost. Any other is a score.
const COSTS: [&str; 14] = [
    "distance",
    "error",
    "errors",
    "collision",
    "collisions",
    "steps",
    "length",
    "seconds",
    "time",
    "cost",
    "loss",
    "tokens",
    "calls",
    "latency",
];
/// Lists of metrics begin with these.
const HEADLINES: [&str; 6] = ["success", "spl", "soft_spl", "ndtw", "sdtw", "distance_to_goal"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Mean {
    pub mean: f64,
    /// Student's t interval or, for a score that is only ever 0 or 1, Wilson's. One value has no t interval.
    pub ci95: Option<[f64; 2]>,
    /// The episodes in it. The others lack the metric, or have a cost that is not finite.
    pub count: usize,
}

pub fn is_lower_better(metric: &str) -> bool {
    let words: Vec<_> = metric.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    has(&COSTS) && !has(&["reward", "success"])
}

impl Mean {
    /// With Student's t interval. Of differences, that is the paired one.
    pub fn of(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        let mean = Some(values.iter().sum::<f64>() / count).filter(|mean| mean.is_finite())?;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let reach =
            StudentsT::new(0.0, 1.0, count - 1.0).ok().map(|t| t.inverse_cdf(0.975) * (variance / count).sqrt());
        let ci95 = reach.filter(|reach| reach.is_finite()).map(|reach| [mean - reach, mean + reach]);
        Some(Self { mean, ci95, count: values.len() })
    }

    /// With the interval that suits the metric.
    pub fn of_metric(name: &str, values: &[f64]) -> Option<Self> {
        let plain = Self::of(values)?;
        if is_lower_better(name) || values.iter().any(|value| ![0.0, 1.0].contains(value)) {
            return Some(plain);
        }
        // The t interval of ten successes in ten would claim certainty.
        let (share, count, z) = (plain.mean, values.len() as f64, Normal::standard().inverse_cdf(0.975));
        let (middle, scale) = (share + z * z / (2.0 * count), 1.0 + z * z / count);
        let reach = z * (share * (1.0 - share) / count + (z / (2.0 * count)).powi(2)).sqrt();
        Some(Self { ci95: Some([middle - reach, middle + reach].map(|end| (end / scale).clamp(0.0, 1.0))), ..plain })
    }
}

impl Summary {
    /// Those that any episode has, the best known first.
    pub fn metric_names(&self) -> Vec<String> {
        let mut names: BTreeSet<_> =
            self.episodes.iter().flat_map(|one| one.metrics.keys()).map(String::as_str).collect();
        if names.is_empty() && self.crashed().next().is_some() {
            names.insert("success");
        }
        in_order(names)
    }

    /// What each episode adds to the metric's mean.
    ///
    /// One with an error has a score of 0, or the run's lowest if that is less. Its costs are those of its last step,
    /// or else the run's highest. A score that is not finite is 0 too, as is Habitat's SPL when there is no way.
    pub fn counted(&self, name: &str) -> Vec<Option<f64>> {
        let (known, is_cost) = (self.episodes.iter().filter_map(|one| one.metric(name)), is_lower_better(name));
        let worst = if is_cost { known.reduce(f64::max) } else { Some(known.fold(0.0, f64::min)) };
        let count = |episode: &Episode| match (episode.metric(name), &episode.error) {
            (own, Some(_)) => own.filter(|_| is_cost).or(worst),
            (None, None) => worst.filter(|_| !is_cost && episode.metrics.contains_key(name)),
            (own, None) => own,
        };
        self.episodes.iter().map(count).collect()
    }

    pub fn mean(&self, name: &str) -> Option<Mean> {
        Mean::of_metric(name, &self.counted(name).into_iter().flatten().collect::<Vec<_>>())
    }

    /// In the order of [`Self::metric_names`].
    pub fn means(&self) -> Vec<(String, Mean)> {
        self.metric_names().into_iter().filter_map(|name| self.mean(&name).map(|mean| (name, mean))).collect()
    }

    /// What `info --json` prints.
    pub fn describe(&self) -> Value {
        let (means, scenes) = (self.means(), BTreeSet::from_iter(self.episodes.iter().map(|one| &one.scene)));
        let each =
            |part: fn(&Mean) -> Value| Map::from_iter(means.iter().map(|(name, mean)| (name.clone(), part(mean))));
        json!({
            "kind": "run",
            "episodes": self.episodes.len(),
            "planned": self.planned.map(|planned| planned.max(self.episodes.len())),
            "failed": self.crashed().count(),
            "scenes": scenes.iter().filter(|name| !name.is_empty()).count(),
            "outcomes": self.outcomes(),
            "metrics": each(|mean| mean.mean.into()),
            "ci95": each(|mean| json!(mean.ci95)),
            "counted": each(|mean| mean.count.into()),
            "ground_truth": self.ground_truth,
            "settings": self.settings,
        })
    }

    /// How many episodes had each.
    pub fn outcomes(&self) -> BTreeMap<Outcome, usize> {
        let mut counts = BTreeMap::new();
        self.episodes.iter().for_each(|episode| *counts.entry(episode.outcome()).or_default() += 1);
        counts
    }
}

pub(crate) fn in_order(names: BTreeSet<&str>) -> Vec<String> {
    let mut names: Vec<_> = names.into_iter().map(String::from).collect();
    names.sort_by_key(|name| HEADLINES.iter().position(|headline| headline == name).unwrap_or(HEADLINES.len()));
    names
}
