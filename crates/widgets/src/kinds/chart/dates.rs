//! Dates on an axis. A place on it is seconds since 1970 by the clock of the data's first offset.

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    fmt::temporal::Pieces,
    tz::Offset,
};
use serde_json::Value;

use super::{axis::round_step, series::Span};

const DAY: f64 = 86_400.0;
const MONTH: f64 = 30.4 * DAY;
/// In seconds. Longer steps are counted in months, and shorter ones are round numbers.
const STEPS: [u32; 18] =
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 43_200, 86_400, 172_800];

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Precision {
    #[default]
    Month,
    Day,
    Minute,
    Second,
}

/// What the dates that it has read have in common.
#[derive(Clone, Copy, Default)]
pub struct Calendar {
    offset: Option<Offset>,
    precision: Precision,
}

impl Calendar {
    /// An ISO 8601 month, date or time. With `epochs`, also seconds or milliseconds since 1970 of a recent year.
    pub fn read(&mut self, value: &Value, epochs: bool) -> Option<f64> {
        if let Some(number) = value.as_f64().filter(|_| epochs) {
            let seconds = [number, number / 1e3].into_iter().find(|seconds| (9e8..5e9).contains(seconds))?;
            self.precision = Precision::Second;
            return Some(seconds + f64::from(self.offset.get_or_insert(Offset::UTC).seconds()));
        }
        let text = value.as_str().map(str::trim).filter(|text| text.as_bytes().get(4) == Some(&b'-'))?;
        let first_day = (text.len() == 7).then(|| format!("{text}-01"));
        let pieces = Pieces::parse(first_day.as_deref().unwrap_or(text)).ok()?;
        let precision = match pieces.time() {
            _ if first_day.is_some() => Precision::Month,
            None => Precision::Day,
            Some(time) if time.second() == 0 && time.subsec_nanosecond() == 0 => Precision::Minute,
            Some(_) => Precision::Second,
        };
        if precision > self.precision {
            self.precision = precision;
        }
        let shift =
            pieces.to_numeric_offset().map_or(0, |own| self.offset.get_or_insert(own).seconds() - own.seconds());
        Some(place(pieces.date().to_datetime(pieces.time().unwrap_or(Time::MIN)))? + f64::from(shift))
    }

    /// For a reader, or as ISO 8601.
    pub fn label(&self, x: f64, iso: bool) -> String {
        let formats = match self.precision {
            Precision::Month => ["%b %Y", "%Y-%m"],
            Precision::Day => ["%b %-d, %Y", "%F"],
            Precision::Minute => ["%b %-d, %Y %H:%M", "%FT%H:%M"],
            Precision::Second => ["%b %-d, %Y %T%.f", "%FT%T%.f"],
        };
        let zone = match self.offset {
            None => String::new(),
            Some(Offset::UTC) => if iso { "Z" } else { " UTC" }.into(),
            Some(offset) => format!("{}{offset}", if iso { "" } else { " UTC" }),
        };
        formatted(x, formats[usize::from(iso)]) + &zone
    }

    /// At most about `count`, at steps of the calendar.
    pub fn ticks(&self, [from, to]: Span, count: f64) -> Vec<(f64, String)> {
        let least = match self.precision {
            Precision::Month => MONTH,
            Precision::Day => DAY,
            _ => 1e-3,
        };
        let rough = ((to - from) / count).max(least);
        let steps = STEPS.into_iter().map(f64::from).chain([7.0 * DAY, 14.0 * DAY]);
        let Some(step) = (rough < 0.5).then(|| round_step(rough)).into_iter().chain(steps).find(|step| *step >= rough)
        else {
            return month_ticks([from, to], rough / MONTH);
        };
        // Weeks start on Mondays, and 1970 started on a Thursday.
        let origin = if step >= 7.0 * DAY { 4.0 * DAY } else { 0.0 };
        let places = (0..200).map(|index| origin + (((from - origin) / step).ceil() + f64::from(index)) * step);
        let format = |x: f64| match step {
            _ if x % DAY == 0.0 => "%b %-d",
            60.0.. => "%H:%M",
            1.0.. => "%T",
            _ => "%M:%S%.3f",
        };
        places.take_while(|x| *x <= to).map(|x| (x, formatted(x, format(x)))).collect()
    }
}

fn month_ticks([from, to]: Span, rough: f64) -> Vec<(f64, String)> {
    let step = [1.0, 2.0, 3.0, 6.0].into_iter().find(|step| *step >= rough);
    let step = step.unwrap_or_else(|| 12.0 * round_step((rough / 12.0).max(1.0))) as i32;
    let Some(start) = civil(from) else { return Vec::new() };
    let first = (i32::from(start.year()) * 12 + i32::from(start.month()) - 1).div_euclid(step) * step;
    let ticks = (0..200).map_while(|index| {
        let month = first + index * step;
        let date = Date::new(month.div_euclid(12).try_into().ok()?, month.rem_euclid(12) as i8 + 1, 1).ok()?;
        let x = place(date.into()).filter(|x| *x <= to)?;
        Some((x, formatted(x, if date.month() == 1 { "%Y" } else { "%b" })))
    });
    ticks.filter(|(x, _)| *x >= from).collect()
}

fn place(time: DateTime) -> Option<f64> {
    Some(Offset::UTC.to_timestamp(time).ok()?.as_duration().as_secs_f64())
}

fn civil(x: f64) -> Option<DateTime> {
    Some(Offset::UTC.to_datetime(Timestamp::from_microsecond((x * 1e6).round() as i64).ok()?))
}

fn formatted(x: f64, format: &str) -> String {
    civil(x).map(|time| time.strftime(format).to_string()).unwrap_or_default()
}
