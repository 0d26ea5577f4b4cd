//! Successive halving: each round gives more episodes to the better half.

use std::cmp::Ordering;

use canvas_runs::Episode;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    /// It is judged on so many of the choosing episodes, from the first. Those of earlier rounds are among them.
    pub episodes: usize,
    /// How many variants go on.
    pub keeps: usize,
}

/// The last round has all the episodes, and keeps one.
pub fn rounds(variants: usize, episodes: usize, fewest: usize) -> Vec<Round> {
    let later = variants.next_power_of_two().ilog2().saturating_sub(1);
    let first = episodes.div_ceil(1 << later).max(fewest).min(episodes);
    // With too few episodes to double them each time, they grow by a smaller factor.
    let growth = (episodes as f64 / first as f64).powf(1.0 / f64::from(later.max(1)));
    let round = |index: u32| Round {
        episodes: (episodes as f64 / growth.powi((later - index) as i32)).round() as usize,
        keeps: variants.div_ceil(2 << index).max(1),
    };
    (0..=later).map(round).collect()
}

/// How a variant did on a round's episodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub episodes: usize,
    /// Crashed or timed out.
    pub failed: usize,
    /// How many have no value of the score; the sum and the range of the others'.
    unscored: usize,
    sum: f64,
    range: Option<[f64; 2]>,
    /// Means for an episode.
    pub dollars: f64,
    pub steps: f64,
    pub seconds: f64,
}

pub(crate) fn score_of(episode: &Episode, metric: &str) -> Option<f64> {
    episode.metric(metric).filter(|_| episode.error.is_none())
}

impl Standing {
    pub fn of(episodes: &[Episode], metric: &str) -> Self {
        let scores: Vec<_> = episodes.iter().filter_map(|episode| score_of(episode, metric)).collect();
        let mean = |of: fn(&Episode) -> f64| episodes.iter().map(of).sum::<f64>() / episodes.len().max(1) as f64;
        Self {
            episodes: episodes.len(),
            failed: episodes.iter().filter(|episode| episode.error.is_some()).count(),
            unscored: episodes.len() - scores.len(),
            sum: scores.iter().sum::<f64>().clamp(f64::MIN, f64::MAX),
            range: scores
                .iter()
                .map(|&score| [score; 2])
                .reduce(|[low, high], [score, _]| [low.min(score), high.max(score)]),
            dollars: mean(|episode| episode.cost.unwrap_or(0.0)),
            steps: mean(|episode| episode.steps() as f64),
            seconds: mean(|episode| episode.seconds.unwrap_or(0.0)),
        }
    }

    pub(crate) fn has_scores(&self) -> bool {
        self.range.is_some()
    }
}

/// Orders the standings of one round.
pub struct Judge {
    lower_is_better: bool,
    /// What an episode with no score counts as, so that to crash on a hard one never pays.
    pub(crate) worst: f64,
}

impl Judge {
    pub fn of<'a>(standings: impl Iterator<Item = &'a Standing>, lower_is_better: bool) -> Self {
        let scores = standings.flat_map(|standing| standing.range).flatten();
        Self { lower_is_better, worst: scores.fold(0.0, if lower_is_better { f64::max } else { f64::min }) }
    }

    pub fn score(&self, standing: &Standing) -> f64 {
        (standing.sum + standing.unscored as f64 * self.worst) / standing.episodes.max(1) as f64
    }

    /// The better comes first. Time decides nothing, since it differs from one search to the next.
    pub fn order(&self, a: &Standing, b: &Standing) -> Ordering {
        let by_score = self.score(a).partial_cmp(&self.score(b)).unwrap_or(Ordering::Equal);
        (if self.lower_is_better { by_score } else { by_score.reverse() })
            .then(a.unscored.cmp(&b.unscored))
            .then(a.dollars.total_cmp(&b.dollars))
            .then(a.steps.total_cmp(&b.steps))
    }
}
