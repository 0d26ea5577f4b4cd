//! What a search has done. All that it will do next follows from this, which is why it resumes.

use std::cmp::Ordering;

use canvas_model::EpisodeKey;
use serde::{Deserialize, Serialize};

use crate::{Judge, Round, Space, Standing};

pub(crate) const VERSION: u64 = 1;
/// The number of the graph as it was given.
pub const UNCHANGED: usize = 0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub(crate) search_version: u64,
    /// The unchanged graph's name.
    pub title: String,
    pub space: Space,
    /// What each variant's run is asked, but for its folder and its share of the episodes.
    pub(crate) request: canvas_eval::Request,
    /// In the order in which the rounds take them.
    pub choosing: Vec<EpisodeKey>,
    pub held_out: Vec<EpisodeKey>,
    pub rounds: Vec<Round>,
    /// A variant's number is its place here.
    pub variants: Vec<Variant>,
    /// One for each variant that has met the held-out episodes, noted before it plays them.
    pub confirmations: Vec<Confirmation>,
    /// It is stale once the search's process has gone.
    pub playing: Option<Playing>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    /// The option that it takes in each of the space's choices, if it is one of their combinations.
    pub options: Vec<String>,
    /// The name that it was proposed under.
    pub proposal: Option<String>,
    /// Why it takes no part.
    pub refusal: Option<String>,
    pub ground_truth: Vec<String>,
    /// One for each round that it has played.
    pub standings: Vec<Standing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confirmation {
    pub variant: usize,
    pub verdict: Option<Verdict>,
}

/// The mean scores on the held-out episodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub unchanged: f64,
    pub winner: f64,
    pub delta: f64,
    /// Paired, and widened for the winners that met these episodes before.
    pub ci95: Option<[f64; 2]>,
    /// This was the nth winner to meet them.
    pub look: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Playing {
    pub variant: usize,
    /// Without one, it plays the held-out episodes.
    pub round: Option<usize>,
    /// With those of its earlier rounds.
    pub done: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Winner,
    /// It has a round to play, or waits for the others to end one.
    Contending,
    Dropped,
    Refused,
}

/// A variant's place in the ranking.
#[derive(Clone, Copy, Debug)]
pub struct Ranked<'a> {
    pub number: usize,
    pub variant: &'a Variant,
    pub fate: Fate,
    /// In the last round that it has played.
    pub score: Option<f64>,
}

/// Who has got how far.
pub struct Contest<'a> {
    /// Best first.
    pub ranking: Vec<Ranked<'a>>,
    /// The variant and the round to play next.
    pub next: Option<(usize, usize)>,
}

impl Contest<'_> {
    /// There is none while a round is still to be played.
    pub fn winner(&self) -> Option<usize> {
        self.ranking.first().filter(|first| first.fate == Fate::Winner).map(|first| first.number)
    }
}

impl Record {
    pub fn name_of(&self, number: usize) -> String {
        let Some(variant) = self.variants.get(number).filter(|_| number != UNCHANGED) else {
            return "unchanged".into();
        };
        let options = self.space.choices.iter().zip(&variant.options);
        let options = options.map(|(choice, option)| format!("{} = {option}", choice.name()));
        variant.proposal.clone().unwrap_or_else(|| options.collect::<Vec<_>>().join(", "))
    }

    pub fn verdict_on(&self, number: usize) -> Option<&Verdict> {
        self.confirmations.iter().find(|confirmation| confirmation.variant == number)?.verdict.as_ref()
    }

    /// How many winners have been set against the unchanged graph on the held-out episodes.
    pub fn looks(&self) -> usize {
        self.confirmations.iter().filter(|confirmation| confirmation.variant != UNCHANGED).count()
    }

    fn judge(&self, round: usize, among: &[usize]) -> Judge {
        let standings = among.iter().filter_map(|&number| self.variants[number].standings.get(round));
        Judge::of(standings, self.space.is_lower_better())
    }

    /// Of equals, the earlier is ahead. So the unchanged graph yields only to a better one.
    fn order(&self, judge: &Judge, round: usize, a: usize, b: usize) -> Ordering {
        judge.order(&self.variants[a].standings[round], &self.variants[b].standings[round]).then(a.cmp(&b))
    }

    /// The space's variants go through the rounds together. Then each proposal does, alone: it goes on where it would
    /// have, among all that have played that round, and pushes out none but a winner.
    pub fn contest(&self) -> Contest<'_> {
        let takes_part = |number: &usize| self.variants[*number].refusal.is_none();
        let (mut field, proposals): (Vec<_>, Vec<_>) =
            (0..self.variants.len()).filter(takes_part).partition(|&number| self.variants[number].proposal.is_none());
        let has_played = |number: usize, round: usize| self.variants[number].standings.len() > round;
        let (mut rivals, mut next) = (Vec::new(), None);
        for (round, Round { keeps, .. }) in self.rounds.iter().enumerate() {
            next = field.iter().find(|&&number| !has_played(number, round)).map(|&number| (number, round));
            if next.is_some() {
                break;
            }
            let judge = self.judge(round, &field);
            field.sort_by(|&a, &b| self.order(&judge, round, a, b));
            rivals.push(field.clone());
            field.truncate(*keeps);
        }
        for proposal in proposals {
            let mut goes_on = true;
            for (round, rivals) in rivals.iter_mut().enumerate() {
                next = next.or((!has_played(proposal, round)).then_some((proposal, round)));
                if next.is_some() {
                    break;
                }
                rivals.push(proposal);
                let judge = self.judge(round, rivals);
                // In the last round it meets only the winner so far.
                let met = if round + 1 == self.rounds.len() { &field } else { &*rivals };
                let ahead = met.iter().filter(|&&rival| self.order(&judge, round, rival, proposal).is_lt());
                goes_on = ahead.count() < self.rounds[round].keeps;
                if !goes_on {
                    break;
                }
            }
            if goes_on && next.is_none() {
                field.clear();
            }
            field.extend(goes_on.then_some(proposal));
        }
        Contest { ranking: self.ranking(&field, next.is_none()), next }
    }

    fn ranking(&self, field: &[usize], is_decided: bool) -> Vec<Ranked<'_>> {
        let all: Vec<_> = (0..self.variants.len()).collect();
        let judges: Vec<_> = (0..self.rounds.len()).map(|round| self.judge(round, &all)).collect();
        let last_round = |number: usize| self.variants[number].standings.len().checked_sub(1);
        let ranked = |number: usize| {
            let variant = &self.variants[number];
            let fate = match field.contains(&number) {
                _ if variant.refusal.is_some() => Fate::Refused,
                true if is_decided => Fate::Winner,
                true => Fate::Contending,
                false => Fate::Dropped,
            };
            let score = last_round(number).map(|round| judges[round].score(&variant.standings[round]));
            Ranked { number, variant, fate, score }
        };
        let mut ranking: Vec<_> = (0..self.variants.len()).map(ranked).collect();
        ranking.sort_by(|a, b| {
            let rounds = [a, b].map(|one| last_round(one.number));
            let by_score = || rounds[0].map_or(Ordering::Equal, |at| self.order(&judges[at], at, a.number, b.number));
            (a.fate as u8).cmp(&(b.fate as u8)).then(rounds[1].cmp(&rounds[0])).then_with(by_score)
        });
        ranking
    }

    /// How many episodes have been played, and at most how many will have been once a winner is confirmed.
    pub fn effort(&self, contest: &Contest) -> [usize; 2] {
        let played_by = |number: usize| {
            let now = self.playing.filter(|playing| playing.variant == number && playing.round.is_some());
            let ended = self.variants[number].standings.last().map_or(0, |standing| standing.episodes);
            ended.max(now.map_or(0, |playing| playing.done))
        };
        let (mut played, mut planned, mut field) = (0, 0, 0);
        for Ranked { number, variant, fate, .. } in contest.ranking.iter().filter(|one| one.fate != Fate::Refused) {
            played += played_by(*number);
            match fate {
                _ if variant.proposal.is_none() => field += 1,
                Fate::Contending => planned += self.choosing.len(),
                _ => planned += played_by(*number),
            }
        }
        let mut before = 0;
        for Round { episodes, keeps } in &self.rounds {
            planned += field * episodes.saturating_sub(before);
            (field, before) = (*keeps, *episodes);
        }
        let confirmed = self.confirmations.iter().filter(|one| one.verdict.is_some()).map(|one| one.variant);
        let mut held: std::collections::BTreeSet<_> = confirmed.flat_map(|number| [number, UNCHANGED]).collect();
        played += held.len() * self.held_out.len();
        if let Some(now) = self.playing.filter(|now| now.round.is_none()) {
            played += if held.contains(&now.variant) { 0 } else { now.done };
            played += if now.variant == UNCHANGED || held.contains(&UNCHANGED) { 0 } else { self.held_out.len() };
        }
        held.extend([UNCHANGED, contest.winner().unwrap_or(usize::MAX)]);
        [played, played.max(planned + held.len() * self.held_out.len())]
    }

    /// Whether nothing in it leads out of bounds, whoever wrote its file.
    pub(crate) fn is_sound(&self) -> bool {
        let most = crate::limits::VARIANTS;
        let is_played = |variant: &Variant| {
            variant.standings.len() <= self.rounds.len()
                && variant.standings.iter().all(|standing| standing.episodes <= self.choosing.len())
        };
        let is_round = |round: &Round| round.episodes <= self.choosing.len() && (1..=most).contains(&round.keeps);
        (1..=most).contains(&self.variants.len())
            && (1..=most.ilog2() as usize + 1).contains(&self.rounds.len())
            && self.variants.iter().all(is_played)
            && self.rounds.iter().all(is_round)
            && self.playing.is_none_or(|now| now.done <= self.choosing.len() + self.held_out.len())
    }
}
