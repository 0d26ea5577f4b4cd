//! When a board is refreshed: at an interval, or at times on the local clock.

use std::cmp::Ordering;

use croner::{
    CivilDateTime, Cron, CronDateTime, CronError, Resolution, Weekday,
    parser::{CronParser, FixedTimeRule},
};
use jiff::{
    SignedDuration, Span, SpanRelativeTo, Timestamp, Zoned,
    civil::DateTime,
    tz::{AmbiguousOffset, TimeZone},
};

use crate::Refusal;

const LONGEST_TEXT: usize = 256;
const SHORTEST: SignedDuration = SignedDuration::from_mins(1);
const LONGEST: SignedDuration = SignedDuration::from_hours(366 * 24);
const FORMS: &str = "write an interval such as 30m, 6h or 1d, a time of day such as 07:00, or a cron line";

#[derive(Clone, Debug)]
pub enum Schedule {
    /// In milliseconds.
    Every(i64),
    Cron(Box<Cron>),
}

impl Schedule {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        if text.len() > LONGEST_TEXT {
            return Err(Refusal(format!("schedule: it is longer than {LONGEST_TEXT} bytes")));
        }
        Self::read(text.trim()).map_err(|cause| Refusal(format!("schedule {text:?}: {cause}")))
    }

    fn read(text: &str) -> Result<Self, String> {
        if text.strip_suffix('M').is_some_and(|count| count.trim().parse::<u32>().is_ok()) {
            return Err("M could be minutes or months; write m for minutes, or a cron line for months".into());
        }
        let text = text.to_lowercase();
        let words: Vec<_> = text.split_whitespace().collect();
        let is_field = |word: &&str| word.chars().all(|c| c.is_ascii_digit() || "*/,-?".contains(c));
        if text.starts_with('@') && words.len() == 1 || words.len() > 2 && words[..2].iter().all(is_field) {
            return cron(&text);
        }
        let words = if let ["every" | "@every" | "each", rest @ ..] = &words[..] { rest } else { &words[..] };
        let (days, time) = match words {
            ["day" | "daily", time @ ..] => ("*", time),
            ["weekday" | "weekdays", time @ ..] => ("1-5", time),
            time => ("*", time),
        };
        match time_of_day(&time.strip_prefix(&["at"]).unwrap_or(time).concat()) {
            Some((hour, minute)) => cron(&format!("{minute} {hour} * * {days}")),
            None if text.contains(':') => Err("a time of day is 00:00 to 23:59, as in `weekdays at 07:00`".into()),
            None => interval(&words.join(" ")),
        }
    }

    /// The first run after `time`. Both are in milliseconds since 1970.
    pub fn next_after(&self, time: i64, zone: &TimeZone) -> Option<i64> {
        match self {
            Self::Every(interval) => time.checked_add(*interval),
            Self::Cron(cron) => {
                let start = Local(Timestamp::from_second(time.div_euclid(1000)).ok()?.to_zoned(zone.clone()));
                Some(cron.find_next_occurrence(&start, false).ok()?.0.timestamp().as_millisecond())
            }
        }
    }
}

fn interval(text: &str) -> Result<Schedule, String> {
    let text = match text {
        "minute" => "1m",
        "hour" | "hourly" => "1h",
        "day" | "daily" => "1d",
        "week" | "weekly" => "1w",
        other => other,
    };
    let span: Span = text.parse().map_err(|_| FORMS)?;
    let length = span.to_duration(SpanRelativeTo::days_are_24_hours());
    let length = length.map_err(|_| "months differ in length, so write a cron line such as `0 7 1 * *`")?;
    match (SHORTEST..=LONGEST).contains(&length) {
        true => Ok(Schedule::Every(length.as_millis() as i64)),
        false => Err("an interval must be 1 minute to 366 days".into()),
    }
}

/// The hour and minute of `7:00`, `07:00:00`, `7am` or `7:30pm`.
fn time_of_day(text: &str) -> Option<(u8, u8)> {
    let half = [("am", 0), ("pm", 12)].into_iter().find_map(|(name, start)| Some((text.strip_suffix(name)?, start)));
    let parts: Vec<_> = half.map_or(text, |(time, _)| time).split(':').collect();
    let (hour, minute): (u8, u8) = match parts[..] {
        [hour] if half.is_some() => (hour.parse().ok()?, 0),
        [hour, minute] | [hour, minute, "00"] if minute.len() == 2 => (hour.parse().ok()?, minute.parse().ok()?),
        _ => return None,
    };
    let hour = half.map_or(Some(hour), |(_, start)| (1..=12).contains(&hour).then_some(hour % 12 + start))?;
    (hour < 24 && minute < 60).then_some((hour, minute))
}

fn cron(line: &str) -> Result<Schedule, String> {
    if !line.starts_with('@') && line.split_whitespace().count() != 5 {
        return Err("a cron line has five fields: minute, hour, day, month and weekday".into());
    }
    let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).sloppy_ranges(true).build();
    let schedule = Schedule::Cron(parser.parse(line).map_err(|error| error.to_string())?.into());
    schedule.next_after(0, &TimeZone::UTC).ok_or("no date matches it")?;
    Ok(schedule)
}

/// croner's own adapter is for another major version of jiff.
#[derive(Clone)]
struct Local(Zoned);

impl CronDateTime for Local {
    fn to_civil(&self) -> CivilDateTime {
        let time = &self.0;
        let [month, day, hour, minute, second] =
            [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|part| part as u32);
        CivilDateTime::from_ymd_hms_opt(time.year().into(), month, day, hour, minute, second)
            .expect("jiff holds only dates that exist")
    }

    fn civil_weekday(&self) -> Weekday {
        Weekday::from_days_from_sunday(self.0.weekday().to_sunday_zero_offset() as u32)
    }

    fn resolve_civil(&self, time: CivilDateTime) -> Result<Resolution<Self>, CronError> {
        let [month, day, hour, minute, second] =
            [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|part| part as i8);
        let resolve = || -> Result<_, jiff::Error> {
            let time = DateTime::new(time.year() as i16, month, day, hour, minute, second, 0)?;
            let time = self.0.time_zone().to_ambiguous_zoned(time);
            Ok(match time.offset() {
                AmbiguousOffset::Unambiguous { .. } => Resolution::Single(Self(time.earlier()?)),
                AmbiguousOffset::Fold { .. } => {
                    Resolution::Ambiguous(Self(time.clone().earlier()?), Self(time.later()?))
                }
                AmbiguousOffset::Gap { .. } => Resolution::Gap,
            })
        };
        resolve().map_err(|_| CronError::InvalidDate)
    }

    fn checked_add_seconds(&self, seconds: i64) -> Option<Self> {
        self.0.checked_add(SignedDuration::from_secs(seconds)).ok().map(Self)
    }

    fn cmp_instant(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}
