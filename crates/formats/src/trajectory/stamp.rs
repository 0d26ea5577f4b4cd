//! Time stamps. An f64 resolves only a quarter of a microsecond at today's dates, so they are parsed as decimals.

use std::ops::Range;

pub const BILLION: i128 = 1_000_000_000;
/// Unix times from 1990 to 2100.
const PLAUSIBLE_DATES: Range<i128> = 631_152_000..4_102_444_800;
/// Whole stamps further apart than this are not seconds: no trajectory has one pose in eleven days.
const LONGEST_STEP: i128 = 1_000_000;
/// More than any stamp in billionths has, and few enough that differences cannot overflow.
const MOST_DIGITS: i64 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Unit {
    pub name: &'static str,
    symbol: &'static str,
    pub per_second: i128,
}

pub const SECONDS: Unit = Unit { name: "seconds", symbol: "s", per_second: 1 };
pub const NANOSECONDS: Unit = Unit { name: "nanoseconds", symbol: "ns", per_second: BILLION };
const FRACTIONS: [Unit; 3] = [
    Unit { name: "milliseconds", symbol: "ms", per_second: 1_000 },
    Unit { name: "microseconds", symbol: "us", per_second: 1_000_000 },
    NANOSECONDS,
];

impl Unit {
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        FRACTIONS.into_iter().chain([SECONDS]).find(|unit| unit.symbol == symbol)
    }

    /// From ascending stamps, in billionths of the unit in question.
    pub fn of(stamps: &[i128]) -> Self {
        let last = stamps.last().map_or(0, |stamp| stamp / BILLION);
        let dated = FRACTIONS.into_iter().find(|unit| PLAUSIBLE_DATES.contains(&(last / unit.per_second)));
        let is_beyond_seconds = last > i128::from(canvas_model::limits::NANOS) / BILLION;
        let is_long = |pair: &[i128]| pair[1] - pair[0] >= LONGEST_STEP * BILLION;
        let has_long_steps = 2 * stamps.windows(2).filter(|pair| is_long(pair)).count() > stamps.len();
        match dated {
            _ if has_long_steps => NANOSECONDS,
            Some(unit) => unit,
            None if is_beyond_seconds => NANOSECONDS,
            None => SECONDS,
        }
    }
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
