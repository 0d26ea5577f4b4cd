//! A search in words and as JSON.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    Contest, Fate, Ranked, Record, UNCHANGED, Verdict,
    folder::{WINNER, held_out_run_of, run_of},
};

pub fn figure(value: f64) -> String {
    if value.abs() < 100.0 { format!("{value:.3}") } else { format!("{value:.1}") }.replace('-', "−")
}

pub fn signed(value: f64) -> String {
    format!("{}{}", if value < 0.0 { '−' } else { '+' }, figure(value.abs()))
}

impl Verdict {
    /// Whether the winner is better than the unchanged graph, if the interval leaves out zero.
    pub fn is_better(&self, lower_is_better: bool) -> Option<bool> {
        self.ci95.filter(|[low, high]| *low > 0.0 || *high < 0.0).map(|_| (self.delta < 0.0) == lower_is_better)
    }
}

impl Record {
    /// What the held-out episodes say of this winner.
    pub fn conclusion(&self, winner: usize) -> String {
        let (score, count) = (&self.space.score, self.held_out.len());
        let Some(verdict) = self.verdict_on(winner) else {
            return format!("It has not been confirmed on the {count} held-out episodes, so its score flatters it.");
        };
        if winner == UNCHANGED {
            let held = figure(verdict.winner);
            return format!("No variant beat the unchanged graph. Its {score} on {count} held-out episodes is {held}.");
        }
        let meaning = match verdict.is_better(self.space.is_lower_better()) {
            Some(true) => "It is better than the unchanged graph",
            Some(false) => "It is worse than the unchanged graph after all",
            None => "It is not clearly better than the unchanged graph",
        };
        let interval = verdict.ci95.map(|[low, high]| format!(", 95% interval {} to {}", signed(low), signed(high)));
        format!(
            "{meaning}: on {count} held-out episodes its {score} is {} against {} ({}{}).",
            figure(verdict.winner),
            figure(verdict.unchanged),
            signed(verdict.delta),
            interval.unwrap_or_default()
        )
    }

    /// What makes its result less than it seems.
    pub fn caveats(&self, contest: &Contest) -> Vec<String> {
        let worn = (self.looks() > 1).then(|| {
            format!(
                "{} winners have met the held-out episodes, so they are wearing out. Each later interval is wider for \
                 that; a clean figure needs new episodes.",
                self.looks()
            )
        });
        let first = contest.ranking.first().filter(|first| first.fate == Fate::Winner).map(|first| first.variant);
        let leak = first.filter(|winner| !winner.ground_truth.is_empty());
        let leak = leak.map(|winner| format!("The winner uses ground truth: {}.", winner.ground_truth.join(", ")));
        let last = first.and_then(|winner| winner.standings.last()).filter(|last| last.failed > 0);
        let crashes = last.map(|last| format!("The winner crashed in {} of {} episodes.", last.failed, last.episodes));
        [worn, leak, crashes].into_iter().flatten().collect()
    }

    pub fn describe(&self, ranked: &Ranked, folder: &Path) -> Value {
        let Ranked { number, variant, fate, score } = *ranked;
        let mut fields = json!({"variant": number, "name": self.name_of(number), "fate": fate});
        if let Some(cause) = &variant.refusal {
            fields["cause"] = json!(cause);
        }
        if !variant.ground_truth.is_empty() {
            fields["ground_truth"] = json!(variant.ground_truth);
        }
        if let Some(last) = variant.standings.last() {
            let played = [
                ("score", json!(score)),
                ("episodes", json!(last.episodes)),
                ("failed", json!(last.failed)),
                ("cost", json!({"dollars": last.dollars, "steps": last.steps, "seconds": last.seconds})),
                ("run", json!(folder.join(run_of(number)).to_string_lossy())),
            ];
            played.into_iter().for_each(|(name, value)| fields[name] = value);
        }
        fields
    }

    /// With at most so many of the variants, best first. Paths start with `folder`.
    pub fn to_json(&self, folder: &Path, most: usize) -> Value {
        let (contest, path) = (self.contest(), |name: &str| json!(folder.join(name).to_string_lossy()));
        let winner = contest.winner().map(|number| {
            let held_out = self.verdict_on(number).map(|verdict| {
                let mut fields = json!(verdict);
                fields["runs"] = [UNCHANGED, number].map(|side| path(&held_out_run_of(side))).to_vec().into();
                fields
            });
            let (name, conclusion) = (self.name_of(number), self.conclusion(number));
            json!({"variant": number, "name": name, "graph": path(WINNER), "held_out": held_out, "conclusion": conclusion})
        });
        let refused = contest.ranking.iter().filter(|one| one.fate == Fate::Refused).count();
        json!({
            "score": self.space.score,
            "winner": winner,
            "caveats": self.caveats(&contest),
            "combinations": self.space.size(),
            "tried": self.variants.len() - refused,
            "refused": refused,
            "episodes": {"choosing": self.choosing.len(), "held_out": self.held_out.len(), "played": self.effort(&contest)[0]},
            "held_out_looks": self.looks(),
            "rounds": self.rounds,
            "variants": Value::from_iter(contest.ranking.iter().take(most).map(|one| self.describe(one, folder))),
        })
    }
}
