//! A digest as it stood at a playhead, and what a person is looking at in it.

use canvas_model::Spending;

use crate::{Beat, Digest, Entry, Key, Round, spent_before};

/// A world's playhead, and its first and last row, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Clock {
    pub now: u64,
    pub range: (u64, u64),
}

#[derive(Clone, Copy)]
pub struct Glance<'a> {
    pub digest: &'a Digest,
    /// This many items have begun.
    pub begun: usize,
    pub beat: Option<&'a Beat>,
    /// What a person chose, for as long as the playhead stays with it.
    pub chosen: Option<usize>,
    /// The chosen model call, or else the last before what is chosen, or before the playhead.
    pub round: Option<&'a Round>,
}

impl Digest {
    pub fn at(&self, clock: Option<Clock>, chosen: Option<Key>) -> Glance<'_> {
        let clock = clock.filter(|_| !self.beats.is_empty());
        // A moment past either end of the world can be reached only there.
        let reach = |nanos: u64| clock.map_or(0, |clock| nanos.max(clock.range.0).min(clock.range.1));
        let now = clock.map_or(0, |clock| clock.now);
        let beat = self.beats[..self.beats.partition_point(|beat| reach(beat.moment.nanos) <= now)].last();
        let begun = if clock.is_some() { beat.map_or(0, |beat| beat.items.end) } else { self.items.len() };
        let is_here = |item: &usize| {
            self.items[*item].moment.map(|time| reach(time.nanos)) == beat.map(|beat| reach(beat.moment.nanos))
        };
        let chosen = chosen.and_then(|key| self.find(key)).filter(is_here);
        let before = |end: usize| self.rounds.partition_point(|round| round.item < end);
        let round = match chosen {
            Some(item) => {
                let (next, end) = (before(item), self.items[item].entry.span.end.unwrap_or(u64::MAX));
                // What was chosen may be the call itself, or lie around it.
                let is_within = |round: &&Round| {
                    round.item == item || round.item < begun && self.items[round.item].entry.span.start < end
                };
                self.rounds.get(next).filter(is_within).or(self.rounds[..next].last())
            }
            None => self.rounds[..before(begun)].last(),
        };
        Glance { digest: self, begun, beat: beat.filter(|_| clock.is_some()), chosen, round }
    }
}

impl<'a> Glance<'a> {
    pub fn entry(&self, item: usize) -> &'a Entry {
        &self.digest.items[item].entry
    }

    /// Those of a list of items that have begun.
    pub fn past(&self, items: &'a [usize]) -> &'a [usize] {
        &items[..items.partition_point(|item| *item < self.begun)]
    }

    pub fn rounds(&self) -> &'a [Round] {
        &self.digest.rounds[..self.digest.rounds.partition_point(|round| round.item < self.begun)]
    }

    /// The firings of the present step, or all of them where there are no steps.
    pub fn firings(&self) -> &'a [usize] {
        let past = self.past(&self.digest.firings);
        &past[self.beat.map_or(0, |beat| past.partition_point(|item| *item < beat.items.start))..]
    }

    /// The retrieval that is chosen, or else the last before the round, or else the last of all.
    pub fn recall(&self) -> Option<usize> {
        let past = self.past(&self.digest.recalls);
        let is_recall = |item: &usize| past.binary_search(item).is_ok();
        let before_round =
            || past[..past.partition_point(|item| *item < self.round.map_or(0, |round| round.item))].last();
        let of_choice = self.chosen.filter(is_recall).or(self.chosen.and_then(|_| before_round().copied()));
        of_choice.or(past.last().copied())
    }

    pub fn spending(&self) -> Spending {
        spent_before(&self.digest.spent, self.begun)
    }

    /// The time of day at the playhead, in nanoseconds since 1970, unless every span has begun.
    pub fn wall_time(&self) -> Option<u64> {
        self.digest.items.get(self.begun).map(|next| next.entry.span.start)
    }

    pub fn is_running(&self, item: usize) -> bool {
        let end = self.entry(item).span.end;
        item < self.begun && end.is_none_or(|end| self.wall_time().is_some_and(|now| end > now))
    }
}
