//! When each pose holds.

use std::{ops::Range, path::Path};

use canvas_model::limits;

use super::{
    calendar::Calendar,
    stamp::{BILLION, FRAMES, SECONDS, Unit, billionths, usual_step},
};
use crate::{
    error::{Result, fault, quote},
    input::{read_whole, text},
    table::{Dialect, Role, Table, lines, without_comment},
};

/// The years 1990 to 2100, in the days since 1900 that spreadsheets count.
const SERIAL_DAYS: Range<i128> = 32_874..73_051;
const SERIAL_DAY_OF_1970: i128 = 25_569;
/// In billionths: 43 s as days, but 2 kHz as seconds.
const LONGEST_SERIAL_STEP: i128 = 500_000;

pub enum Clock {
    /// The rows are counted.
    None,
    Frames(usize),
    /// The unit is what the header says. Whole seconds may have their fraction in a second column.
    Number {
        column: usize,
        unit: Option<Unit>,
        fraction: Option<(usize, Unit)>,
    },
    /// A date may have its time of day in a second column.
    Written {
        column: usize,
        time_of_day: Option<usize>,
        calendar: Calendar,
    },
}

impl Clock {
    pub fn named(table: &Table) -> Self {
        let unit = |column: usize| table.headings[column].unit.as_deref().and_then(Unit::from_symbol);
        let is_whole = |column: usize| table.values(column).all(|value| value.fract() == 0.0);
        let is_time_of_day = |column: usize| {
            let cell = table.sample.first().and_then(|row| row.get(column));
            cell.is_some_and(|cell| matches!(cell.find(':'), Some(1 | 2)))
        };
        let is_time = |column: &usize| table.headings.get(*column).is_some_and(|one| one.role == Some(Role::Time));
        // A fraction stands next to its seconds, as in sec,nsec.
        let parted = (0..table.headings.len()).filter(is_time).find_map(|column| {
            let small = unit(column).filter(|unit| unit.nanos < BILLION)?;
            let is_fraction = table.values(column).all(|value| value * (small.nanos as f64) < 1e9);
            let is_seconds = |other: &usize| unit(*other).is_none_or(|unit| unit == SECONDS) && is_whole(*other);
            let seconds = [column.wrapping_sub(1), column + 1].into_iter().filter(is_time).find(is_seconds)?;
            is_fraction.then_some(Self::Number {
                column: seconds,
                unit: Some(SECONDS),
                fraction: Some((column, small)),
            })
        });
        let frames = table.column(Role::Frame).filter(|column| table.values(*column).next().is_some());
        match (parted, table.column(Role::Date), table.column(Role::Time)) {
            (Some(parted), ..) => parted,
            (_, Some(column), Some(time)) if is_time_of_day(time) => {
                Self::Written { column, time_of_day: Some(time), calendar: Calendar::default() }
            }
            (_, _, Some(column)) | (_, Some(column), _) => Self::in_column(table, column),
            _ => frames.map_or(Self::None, Self::Frames),
        }
    }

    pub fn in_column(table: &Table, column: usize) -> Self {
        if is_written(table, column) {
            return Self::Written { column, time_of_day: None, calendar: Calendar::default() };
        }
        let unit = table.headings.get(column).and_then(|heading| Unit::from_symbol(heading.unit.as_ref()?));
        Self::Number { column, unit, fraction: None }
    }

    /// The finest comes last.
    pub fn columns(&self) -> Vec<usize> {
        match *self {
            Self::None => Vec::new(),
            Self::Frames(column) => vec![column],
            Self::Number { column, fraction, .. } => [column].into_iter().chain(fraction.map(|(at, _)| at)).collect(),
            Self::Written { column, time_of_day, .. } => [column].into_iter().chain(time_of_day).collect(),
        }
    }

    pub fn is_stamped(&self) -> bool {
        !matches!(self, Self::None | Self::Frames(_))
    }

    /// In billionths of the file's unit.
    pub fn stamp(&mut self, dialect: Dialect, cells: &[&str], row: usize) -> Result<i128> {
        let number = |column: usize| {
            billionths(&dialect.plain(cells[column]))
                .ok_or_else(|| fault!("{} is not a time stamp", quote(cells[column])))
        };
        match self {
            Self::None => Ok(row as i128 * BILLION),
            Self::Frames(column) | Self::Number { column, fraction: None, .. } => number(*column),
            Self::Number { column, fraction: Some((at, unit)), .. } => {
                Ok(number(*column)? + unit.to_nanos(number(*at)?))
            }
            Self::Written { column, time_of_day: None, calendar } => calendar.nanos(cells[*column]),
            Self::Written { column, time_of_day: Some(at), calendar } => {
                calendar.nanos(&format!("{} {}", cells[*column], cells[*at]))
            }
        }
    }

    /// From ascending stamps, of which there is at least one.
    pub fn nanoseconds(&self, stamps: &[i128], warnings: &mut Vec<String>) -> Result<Vec<u64>> {
        let is_serial = SERIAL_DAYS.contains(&(stamps[0] / BILLION))
            && SERIAL_DAYS.contains(&(stamps[stamps.len() - 1] / BILLION))
            && (1..LONGEST_SERIAL_STEP).contains(&usual_step(stamps));
        let unit = match self {
            Self::None | Self::Frames(_) => FRAMES,
            Self::Number { unit: None, .. } if is_serial => {
                warnings.push("the time stamps were read as a spreadsheet's days since 1900, not seconds".into());
                // Such numbers resolve no more than milliseconds.
                let millis = |stamp: &i128| ((stamp - SERIAL_DAY_OF_1970 * BILLION) * 86_400 + 500_000) / 1_000_000;
                return Ok(stamps.iter().map(|stamp| millis(stamp) as u64 * 1_000_000).collect());
            }
            Self::Number { unit, .. } => unit.unwrap_or_else(|| Unit::of(stamps)),
            Self::Written { calendar, .. } => {
                warnings
                    .extend(calendar.guessed.iter().map(|day| format!("{} was read with its month first", quote(day))));
                SECONDS
            }
        };
        if unit != SECONDS && unit != FRAMES {
            warnings.push(format!("the time stamps were read as {}, not seconds", unit.name));
        }
        let start = stamps[0].min(0);
        if start < 0 {
            warnings.push("the time stamps start below zero, and have been shifted to start at zero".into());
        }
        let nanos =
            |stamp: &i128| u64::try_from(unit.to_nanos(stamp - start)).ok().filter(|nanos| *nanos <= limits::NANOS);
        let times: Option<_> = stamps.iter().map(nanos).collect();
        times.ok_or_else(|| fault!("the last time stamp, read as {}, is after the year 2262", unit.name))
    }
}

/// Whether a column holds dates or times of day, and not numbers.
pub fn is_written(table: &Table, column: usize) -> bool {
    let cell = table.sample.first().and_then(|row| row.get(column));
    cell.is_some_and(|cell| cell.contains(':') || Calendar::default().nanos(cell).is_ok())
}

/// KITTI keeps stamps in a file of their own, with a line for each row of poses.
pub fn stamps_beside(path: &Path, rows: usize, warnings: &mut Vec<String>) -> Option<Vec<i128>> {
    let stem = path.file_name()?.to_str()?.split('.').next()?;
    for name in [format!("{stem}_times.txt"), "times.txt".into(), format!("../sequences/{stem}/times.txt")] {
        let Ok(bytes) = read_whole(&path.with_file_name(&name)) else { continue };
        let content = text(&bytes);
        let cells = lines(&content).map(|line| without_comment(line).trim()).filter(|line| !line.is_empty());
        let problem = match cells.take(rows + 1).map(billionths).collect::<Option<Vec<_>>>() {
            Some(stamps) if stamps.len() == rows => return Some(stamps),
            Some(_) => format!("does not have one line for each of the {rows} poses"),
            None => "has a line that is not a time stamp".into(),
        };
        warnings.push(format!("{name} {problem}, and is not used"));
    }
    None
}
