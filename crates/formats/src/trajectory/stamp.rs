//! Time stamps. An f64 resolves only a quarter of a microsecond at today's dates, so they are parsed as decimals.

use std::ops::Range;

use crate::table::lists;

pub const BILLION: i128 = 1_000_000_000;
/// Unix times from 1990 to 2100.
pub const PLAUSIBLE_DATES: Range<i128> = 631_152_000..4_102_444_800;
/// Whole stamps further apart than this are not seconds: no trajectory has one pose in eleven days.
const LONGEST_STEP: i128 = 1_000_000;
/// A unit that gives a date, but more seconds than this between poses, gives it by chance.
const LONGEST_DATED_STEP: i128 = 600;
/// More than any stamp in billionths has, and few enough that differences cannot overflow.
const MOST_DIGITS: i64 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Unit {
    pub name: &'static str,
    symbols: &'static str,
    pub nanos: i128,
}

pub const SECONDS: Unit = Unit { name: "seconds", symbols: "s sec secs second", nanos: BILLION };
pub const NANOSECONDS: Unit = Unit { name: "nanoseconds", symbols: "ns nsec nsecs nanosec nanosecs nanos", nanos: 1 };
const FRACTIONS: [Unit; 3] = [
    Unit { name: "milliseconds", symbols: "ms msec msecs millis", nanos: 1_000_000 },
    Unit { name: "microseconds", symbols: "us µs μs usec usecs micros", nanos: 1_000 },
    NANOSECONDS,
];
pub const FRAMES: Unit = Unit { name: "frames", symbols: "", nanos: super::UNSTAMPED_STEP_NANOS as i128 };
const MINUTES: Unit = Unit { name: "minutes", symbols: "min", nanos: 60 * BILLION };

impl Unit {
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        let symbol = symbol.to_lowercase();
        FRACTIONS.into_iter().chain([SECONDS, MINUTES]).find(|unit| unit.name == symbol || lists(unit.symbols, &symbol))
    }

    /// From ascending stamps, in billionths of the unit in question.
    pub fn of(stamps: &[i128]) -> Self {
        let last = stamps.last().map_or(0, |stamp| stamp / BILLION);
        let step = usual_step(stamps) / BILLION;
        let is_dated = |unit: &Unit| {
            PLAUSIBLE_DATES.contains(&(last * unit.nanos / BILLION))
                && step * unit.nanos / BILLION <= LONGEST_DATED_STEP
        };
        let is_beyond_seconds = last > i128::from(canvas_model::limits::NANOS) / BILLION || step >= LONGEST_STEP;
        FRACTIONS.into_iter().find(is_dated).unwrap_or(if is_beyond_seconds { NANOSECONDS } else { SECONDS })
    }

    /// Saturates, so that a stamp that is far too late stays so.
    pub fn to_nanos(self, billionths: i128) -> i128 {
        billionths.saturating_mul(self.nanos) / BILLION
    }
}

/// The median, or zero with fewer than three stamps.
pub fn usual_step(stamps: &[i128]) -> i128 {
    let mut steps: Vec<i128> = stamps.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let middle = steps.len().saturating_sub(1) / 2;
    if steps.len() < 2 { 0 } else { *steps.select_nth_unstable(middle).1 }
}

/// A decimal number times a billion, rounded.
pub fn billionths(word: &str) -> Option<i128> {
    let (mantissa, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = whole.bytes().chain(fraction.bytes());
    // One digit more than is kept, for rounding.
    let wanted = whole.len() as i64 + i64::from(exponent.parse::<i32>().ok()?) + 10;
    if digits.clone().next().is_none() || !digits.clone().all(|digit| digit.is_ascii_digit()) || wanted > MOST_DIGITS {
        return None;
    }
    let padded = digits.chain(std::iter::repeat(b'0')).take(wanted.max(0) as usize);
    let size = (padded.fold(0, |value, digit| value * 10 + i128::from(digit - b'0')) + 5) / 10;
    Some(if mantissa.starts_with('-') { -size } else { size })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_exact() {
        assert_eq!(billionths("1700000000.123456789"), Some(1_700_000_000_123_456_789));
        assert_eq!(billionths("1.7000000001234567896E+09"), Some(1_700_000_000_123_456_790));
        assert_eq!(billionths("-.5"), Some(-500_000_000));
        assert_eq!(billionths("1e-2000000000"), Some(0));
        for word in ["", ".", "1e", "1e99", "nan", "1.2.3", "--1"] {
            assert_eq!(billionths(word), None, "{word}");
        }
    }
}
