//! Plays a search's rounds, and confirms its winner.

use std::{
    collections::HashMap,
    fs::File,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use canvas_eval::{Evaluation, Request, Site, name_of};
use canvas_model::EpisodeKey;
use canvas_runs::{Episode, Mean, Summary};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::{
    Confirmation, Judge, Playing, Record, Standing, UNCHANGED, Verdict,
    folder::{WINNER, held_out_run_of, run_of},
    halving::score_of,
};

/// How often the record is told how far a variant has got.
const NEWS: Duration = Duration::from_secs(1);
/// The settings of an environment that name files.
const FILES: [&str; 3] = ["episodes", "scenes", "scene"];

/// While it lives, no other process carries this search on.
pub struct Search {
    pub(crate) folder: PathBuf,
    pub(crate) record: Record,
    pub(crate) site: Site,
    pub(crate) confirms: bool,
    pub(crate) _lock: File,
}

/// Hears of each change to the record, with the episode that has just ended.
pub type Hear<'a> = &'a mut dyn FnMut(&Record, Option<&Episode>);

/// The paired interval, at a level that holds for the best of so many looks (Bonferroni).
fn interval(differences: &Mean, looks: usize) -> Option<[f64; 2]> {
    let t = StudentsT::new(0.0, 1.0, differences.count as f64 - 1.0).ok()?;
    let widening = t.inverse_cdf(1.0 - 0.025 / looks.max(1) as f64) / t.inverse_cdf(0.975);
    Some(differences.ci95?.map(|end| differences.mean + (end - differences.mean) * widening))
}

impl Search {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Whoever can write in the folder may have put links there.
    pub(crate) fn path_to(&self, name: &str) -> Result<PathBuf> {
        self.site.reach(&self.folder.join(name))
    }

    /// Blocks until there is a winner or `stop` is set.
    pub fn run(&mut self, stop: &AtomicBool, hear: Hear) -> Result<()> {
        while let Some((number, round)) = self.record.contest().next.filter(|_| !stop.load(Relaxed)) {
            self.play_round(number, round, stop, hear)?;
        }
        if !stop.load(Relaxed) {
            let winner = self.record.contest().winner().context("no variant could be played")?;
            self.write_winner(winner)?;
            if self.confirms && self.record.verdict_on(winner).is_none() {
                self.confirm(winner, stop, hear)?;
            }
        }
        self.record.playing = None;
        self.store(hear)
    }

    fn store(&self, hear: Hear) -> Result<()> {
        self.record.write(&self.folder)?;
        hear(&self.record, None);
        Ok(())
    }

    fn evaluation(&self, number: usize, run: &str, episodes: &[EpisodeKey]) -> Result<Evaluation> {
        let graph = self.stored_graph(number)?.with_context(|| format!("variant {number}'s graph has gone"))?;
        let only = episodes.iter().map(name_of).collect();
        let request = Request { out: self.path_to(run)?, only, ..self.record.request.clone() };
        Evaluation::check_graph(graph, &request, &self.site)
    }

    fn play_round(&mut self, number: usize, round: usize, stop: &AtomicBool, hear: Hear) -> Result<()> {
        let episodes = self.record.choosing[..self.record.rounds[round].episodes].to_vec();
        let playing = Playing { variant: number, round: Some(round), done: 0 };
        let evaluation = self.evaluation(number, &run_of(number), &episodes);
        let played = match evaluation.and_then(|evaluation| self.play(&evaluation, playing, &episodes, stop, hear)) {
            Ok(None) => return Ok(()),
            Ok(Some(played)) => played,
            // It could not begin, where the unchanged graph still can, so the fault is the variant's own.
            Err(cause)
                if number != UNCHANGED
                    && !self.path_to(&run_of(number))?.exists()
                    && self.evaluation(UNCHANGED, &run_of(UNCHANGED), &episodes).is_ok() =>
            {
                self.record.variants[number].refusal = Some(format!("{:.400}", format!("{cause:#}")));
                return self.store(hear);
            }
            Err(error) => return Err(error),
        };
        let standing = Standing::of(&played, &self.record.space.score);
        let is_first = self.record.variants.iter().all(|variant| variant.standings.is_empty());
        let sound = played.iter().find(|episode| episode.error.is_none()).filter(|_| is_first);
        if let Some(episode) = sound.filter(|_| !standing.has_scores()) {
            let (score, names) = (&self.record.space.score, Vec::from_iter(episode.metrics.keys().cloned()));
            ensure!(names.contains(score), "`score`: the episodes have no metric {score:?}, but {}", names.join(", "));
        }
        self.record.variants[number].standings.push(standing);
        self.store(hear)
    }

    /// Plays those of the episodes that the run lacks, and gives them all in their order, unless it is stopped.
    fn play(
        &mut self,
        evaluation: &Evaluation,
        playing: Playing,
        episodes: &[EpisodeKey],
        stop: &AtomicBool,
        hear: Hear,
    ) -> Result<Option<Vec<Episode>>> {
        let (mut stored, mut next_news) = (None, Instant::now());
        evaluation.play(stop, &mut |progress| {
            self.record.playing = Some(Playing { done: progress.done, ..playing });
            if stored != self.record.playing && Instant::now() >= next_news {
                // A disk that is full fails the run as well.
                self.record.write(&self.folder).ok();
                (stored, next_news) = (self.record.playing, Instant::now() + NEWS);
            }
            hear(&self.record, progress.latest.as_ref());
        })?;
        if stop.load(Relaxed) && !evaluation.folder().exists() {
            return Ok(None);
        }
        let all = Summary::read(evaluation.folder())?.episodes.into_iter().filter(|episode| !episode.is_unfinished());
        let mut all: HashMap<_, _> = all.map(|episode| (episode.key(), episode)).collect();
        let played: Option<Vec<_>> = episodes.iter().map(|key| all.remove(key)).collect();
        ensure!(played.is_some() || stop.load(Relaxed), "{}: it lacks episodes", evaluation.folder().display());
        Ok(played)
    }

    fn confirm(&mut self, winner: usize, stop: &AtomicBool, hear: Hear) -> Result<()> {
        if self.record.confirmations.iter().all(|earlier| earlier.variant != winner) {
            self.record.confirmations.push(Confirmation { variant: winner, verdict: None });
            self.store(hear)?;
        }
        let (episodes, mut sides) = (self.record.held_out.clone(), Vec::new());
        for variant in [UNCHANGED, winner] {
            let evaluation = self.evaluation(variant, &held_out_run_of(variant), &episodes)?;
            let playing = Playing { variant, round: None, done: 0 };
            let Some(played) = self.play(&evaluation, playing, &episodes, stop, hear)? else { return Ok(()) };
            sides.push(played);
        }
        let (space, look) = (&self.record.space, self.record.looks());
        let standings = [0, 1].map(|side| Standing::of(&sides[side], &space.score));
        let judge = Judge::of(standings.iter(), space.is_lower_better());
        let score = |episode| score_of(episode, &space.score).unwrap_or(judge.worst);
        let differences: Vec<_> = sides[0].iter().zip(&sides[1]).map(|(a, b)| score(b) - score(a)).collect();
        let differences = Mean::of(&differences).context("the held-out scores are too large to compare")?;
        let verdict = Verdict {
            unchanged: judge.score(&standings[0]),
            winner: judge.score(&standings[1]),
            delta: differences.mean,
            ci95: interval(&differences, look),
            look,
        };
        let noted = self.record.confirmations.iter_mut().find(|noted| noted.variant == winner);
        noted.into_iter().for_each(|noted| noted.verdict = Some(verdict.clone()));
        Ok(())
    }

    /// Its environment's files are named in whole, since it no longer lies beside them.
    fn write_winner(&self, winner: usize) -> Result<()> {
        fn anchor(graph: &mut canvas_graph::Graph, folder: &Path) {
            for node in &mut graph.nodes {
                node.subgraph.iter_mut().for_each(|inside| anchor(inside, folder));
                for name in FILES {
                    let file =
                        node.text_setting(name).filter(|file| node.is(canvas_nodes::RESET) && !file.starts_with('~'));
                    let whole = file.map(|file| folder.join(file).to_string_lossy().into_owned());
                    node.config.extend(whole.map(|whole| (name.into(), whole.into())));
                }
            }
        }
        let mut graph = self.stored_graph(winner)?.context("the winner's graph has gone")?;
        anchor(&mut graph, self.record.request.graph.parent().unwrap_or(&self.folder));
        canvas_files::write(&self.path_to(WINNER)?, graph.to_text())
    }
}
