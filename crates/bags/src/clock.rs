//! One timeline for a log, whose messages have two times: when each was recorded, and the stamp of what it measured.
//!
//! The timeline is the recorder's clock. Stamps place messages on it, since only they make transforms and data agree.
//! Stamps from another clock, such as a simulator's, all go through one rising map.

use canvas_model::limits;

const SECOND: u64 = 1_000_000_000;
/// Stamps that are always this close to their log times are on the recorder's clock.
const SAME_CLOCK: u64 = 2 * SECOND;
/// A stamp that lands further than this from its log time is stale, or from yet another clock.
const TOLERANCE: u64 = 5 * SECOND;
/// The map takes the promptest message in each stretch of this length.
const STRETCH: u64 = 2 * SECOND;
const YEAR: u64 = 365 * 86_400 * SECOND;
/// Stamps that run this many times faster than the log times show a conversion, whose log times mean nothing.
const CONVERSION_SPEED: u64 = 20;

/// A stamp, and the log time of its message.
pub(crate) type Pair = (u64, u64);

#[derive(Default)]
pub(crate) struct Clock {
    /// Rising in both. With none, stamps need no map.
    knots: Vec<Pair>,
    /// The timeline is the stamps' clock, and the knots map log times to it.
    pub follows_stamps: bool,
    tolerance: u64,
    first: u64,
    last: Option<u64>,
}

/// Straight between the knots, and at the same rate beyond them.
fn through(knots: &[Pair], from: u64) -> u64 {
    let after = knots.partition_point(|knot| knot.0 <= from);
    match (after.checked_sub(1).map(|before| knots[before]), knots.get(after)) {
        (Some(a), Some(b)) => a.1 + (u128::from(from - a.0) * u128::from(b.1 - a.1) / u128::from(b.0 - a.0)) as u64,
        (Some(a), None) => a.1.saturating_add(from - a.0),
        (None, Some(b)) => b.1.saturating_sub(b.0 - from),
        (None, None) => from,
    }
}

impl Clock {
    /// `pairs` are of one steady publisher and `logs` of the whole sample, both in the order of their log times.
    pub fn new(pairs: &[Pair], logs: &[u64], span: Option<(u64, u64)>) -> Self {
        let last = span.map(|(_, last)| last.min(limits::NANOS));
        let newest = last.or(logs.last().copied()).unwrap_or(0);
        // Converters give latched messages the log time zero.
        let mut starts = span.map(|(first, _)| first).into_iter().chain(logs.iter().copied());
        let first = starts.find(|first| *first <= newest && newest - first < YEAR).unwrap_or(newest);
        let clock = Self { tolerance: TOLERANCE, first, last, ..Self::default() };
        let (Some(&a), Some(&b)) = (pairs.first(), pairs.last()) else { return clock };
        if pairs.is_sorted() && b.0 - a.0 > SECOND && (b.0 - a.0) / CONVERSION_SPEED > newest - first {
            return Self { knots: vec![(a.1, a.0), (b.1, b.0)], follows_stamps: true, ..Self::default() };
        }
        let lag = |(stamp, log): &Pair| i128::from(*log) - i128::from(*stamp);
        let stretches = pairs.chunk_by(|a, b| a.1 / STRETCH == b.1 / STRETCH);
        let knots: Vec<_> = stretches.filter_map(|stretch| stretch.iter().copied().min_by_key(lag)).collect();
        let near = knots.iter().filter(|(stamp, log)| stamp.abs_diff(*log) < SAME_CLOCK).count();
        if near * 10 >= knots.len() * 9 {
            return clock;
        }
        // A simulator that was reset has no one map.
        if !knots.is_sorted_by_key(|(stamp, _)| *stamp) {
            return Self { tolerance: 0, ..clock };
        }
        let widest = knots.windows(2).map(|pair| pair[1].1 - pair[0].1).max().unwrap_or(0);
        Self { knots, tolerance: TOLERANCE + widest / 2, ..clock }
    }

    /// The clock on which each message is at its own stamp, exactly.
    pub fn of_stamps(self) -> Self {
        let turned = |(stamp, log): Pair| (log, stamp);
        let knots = if self.follows_stamps { self.knots } else { self.knots.into_iter().map(turned).collect() };
        Self { knots, follows_stamps: true, ..Self::default() }
    }

    pub fn span(&self) -> Option<(u64, u64)> {
        Some((self.first, self.last?))
    }

    /// The time of a message, given its stamp if it has one.
    pub fn at(&self, stamp: Option<u64>, log: u64) -> u64 {
        let time = match self.follows_stamps {
            true => stamp.unwrap_or_else(|| through(&self.knots, log)),
            false => {
                let mapped = stamp.map(|stamp| through(&self.knots, stamp));
                mapped.filter(|time| time.abs_diff(log) <= self.tolerance).unwrap_or(log)
            }
        };
        self.within(time)
    }

    fn within(&self, time: u64) -> u64 {
        time.max(self.first).min(self.last.unwrap_or(limits::NANOS))
    }
}

/// Times the messages of one layer, so that they keep their order.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    stamp: Option<u64>,
    log: u64,
    time: u64,
}

impl Pace {
    pub fn next(&mut self, clock: &Clock, stamp: Option<u64>, log: u64) -> u64 {
        let time = match log.checked_sub(self.log) {
            // The publisher set its stamp once, and goes on sending it.
            Some(passed) if stamp.is_some() && stamp == self.stamp => clock.within(self.time.saturating_add(passed)),
            Some(_) => clock.at(stamp, log).max(self.time),
            None => clock.at(stamp, log),
        };
        *self = Self { stamp, log, time };
        time
    }
}
