//! Dates and times of day, as ISO 8601 and spreadsheets spell them. One without a zone counts as UTC.

use jiff::{
    civil::{Date, date},
    fmt::strtime,
};

use super::stamp::BILLION;
use crate::error::{Result, ensure, fault, quote};

/// With spaces for any punctuation.
const YEAR_FIRST: &str = "%Y %m %d";
const WITH_NAMES: &[&str] = &["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"];
const MONTH_FIRST: &[&str] = &["%m %d %Y", "%m %d %y"];
const DAY_FIRST: &[&str] = &["%d %m %Y", "%d %m %y"];
/// Without spaces. Spreadsheets shorten a time with a fraction to its minutes and seconds.
const CLOCKS: &[&str] = &[
    "%H:%M:%S%.f",
    "%H:%M:%S%.f%:z",
    "%H:%M:%S%.f%z",
    "%H:%M:%S%.f%:::z",
    "%I:%M:%S%.f%p",
    "%H:%M",
    "%H:%M%:z",
    "%I:%M%p",
    "%M:%S%.f",
];
const DAY_NANOS: i128 = 86_400 * BILLION;

#[derive(Default)]
pub struct Calendar {
    /// The last date, as written and in nanoseconds.
    latest: Option<(String, i128)>,
    /// A date such as 1/2/2024. Its order matters only once the file has a second date.
    pub guessed: Option<String>,
}

impl Calendar {
    /// Since 1970 or, without a date, since midnight.
    pub fn nanos(&mut self, cell: &str) -> Result<i128> {
        let start = cell
            .find(':')
            .map_or(cell.len(), |colon| cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let (day, clock) = (cell[..start].trim_end_matches([' ', 'T', ',', '_']), &cell[start..]);
        let unknown =
            || fault!("{} is not a time stamp; write seconds, or a date as 2024-01-31T12:00:00.5", quote(cell));
        ensure!(!cell.is_empty(), "the time stamp is missing");
        let since_midnight = if clock.is_empty() { 0 } else { time_of_day(clock).ok_or_else(unknown)? };
        let midnight = match &self.latest {
            Some((written, nanos)) if written == day => *nanos,
            latest => {
                let (nanos, is_guess) = if day.is_empty() { (0, false) } else { midnight(day).ok_or_else(unknown)? };
                self.guessed = self.guessed.take().or(is_guess.then(|| day.into()));
                if let Some(guessed) = self.guessed.as_ref().filter(|_| latest.is_some()) {
                    return Err(fault!(
                        "{} may have its day or its month first; write dates as 2024-01-31",
                        quote(guessed)
                    ));
                }
                self.latest.insert((day.into(), nanos)).1
            }
        };
        Ok(midnight + since_midnight)
    }
}

/// Also whether it could be another day.
fn midnight(written: &str) -> Option<(i128, bool)> {
    let spaced = written.replace(['-', '/', '.', ','], " ");
    // The formats would find a date in 1.125 too.
    if spaced.split_whitespace().count() != 3 {
        return None;
    }
    let parse = |formats: &[&str]| {
        formats.iter().find_map(|format| Date::strptime(format, spaced.trim()).ok().filter(|day| day.year() >= 1900))
    };
    let (day_first, month_first) = (parse(DAY_FIRST), parse(MONTH_FIRST).filter(|_| !written.contains('.')));
    let day = parse(&[YEAR_FIRST]).or(parse(WITH_NAMES)).or(month_first).or(day_first)?;
    let days = day.duration_since(date(1970, 1, 1)).as_hours() / 24;
    Some((i128::from(days) * DAY_NANOS, month_first.is_some() && day_first.is_some_and(|other| other != day)))
}

fn time_of_day(written: &str) -> Option<i128> {
    let bare = written.trim_end_matches("UTC").trim_end_matches("GMT").trim_end_matches('Z');
    let bare = bare.replace(char::is_whitespace, "").replace(',', ".");
    let time = CLOCKS.iter().find_map(|format| strtime::parse(format, &bare).ok())?;
    let [hour, minute, second] = [time.hour(), time.minute(), time.second()].map(|part| i32::from(part.unwrap_or(0)));
    let seconds = hour * 3600 + minute * 60 + second - time.offset().map_or(0, |offset| offset.seconds());
    Some(i128::from(seconds) * BILLION + i128::from(time.subsec_nanosecond().unwrap_or(0)))
}
