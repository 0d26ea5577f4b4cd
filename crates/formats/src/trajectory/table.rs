//! The lines of a trajectory file, and which column is which.

use std::borrow::Cow;

use super::stamp::{NANOSECONDS, Unit, billionths};
use crate::error::{Result, ensure};

/// What each TUM column may be called, in lower case and without punctuation.
const NAMES: [&[&str]; 8] = [
    &["timestamp", "time", "stamp", "t", "ts"],
    &["tx", "x", "px", "posx", "positionx"],
    &["ty", "y", "py", "posy", "positiony"],
    &["tz", "z", "pz", "posz", "positionz"],
    &["qx", "quatx", "orientationx"],
    &["qy", "quaty", "orientationy"],
    &["qz", "quatz", "orientationz"],
    &["qw", "quatw", "orientationw"],
];
/// A line with fewer numbers than this, above the first pose, is a title.
const FEWEST_NUMBERS: usize = 3;

pub struct Cells<'a> {
    pub values: Vec<Cow<'a, str>>,
    has_commas_between: bool,
}

impl<'a> Cells<'a> {
    pub fn split(line: &'a str) -> Self {
        let has_decimal_commas = has_decimal_commas(line);
        let mark = [';', '|'].into_iter().find(|mark| line.contains(*mark));
        let has_commas_between = mark.is_none() && !has_decimal_commas && line.contains(',');
        let cell = |cell: &'a str| match bare(cell) {
            cell if has_decimal_commas => cell.replace(',', ".").into(),
            cell => Cow::from(cell),
        };
        let mut values: Vec<_> = match mark.or(has_commas_between.then_some(',')) {
            Some(mark) => line.split(mark).map(cell).collect(),
            None => line.split_whitespace().map(cell).collect(),
        };
        // Spreadsheets pad rows with empty cells.
        while values.pop_if(|last| last.is_empty()).is_some() {}
        Self { values, has_commas_between }
    }

    /// Counts misspelt numbers too, so that a damaged first row is refused rather than passed over as a title.
    pub fn numbers(&self) -> usize {
        let starts_with_digit = |cell: &str| cell.trim_start_matches('-').starts_with(|first: char| first.is_numeric());
        self.values.iter().filter(|cell| starts_with_digit(cell) || cell.parse::<f64>().is_ok()).count()
    }

    pub fn is_data(&self) -> bool {
        let filled = self.values.iter().filter(|cell| !cell.is_empty()).count();
        self.numbers() >= FEWEST_NUMBERS && 2 * self.numbers() > filled
    }
}

fn bare(cell: &str) -> &str {
    cell.trim().trim_matches('"').trim()
}

/// True of "1,5 2,5" and "1,5;2,5", but not of "1,2,3" or "1, 2, 3".
fn has_decimal_commas(line: &str) -> bool {
    let is_decimal = |cell| bare(cell).split_once(',').is_none_or(|(_, fraction)| fraction.parse::<f64>().is_ok());
    let mut cells = line.split(|letter: char| letter == ';' || letter.is_whitespace());
    !line.contains('.') && line.contains(',') && cells.all(is_decimal)
}

struct Heading {
    name: String,
    unit: Option<Unit>,
}

/// The names in a header line, which may be a comment.
#[derive(Default)]
pub struct Headings(Vec<Heading>);

impl Headings {
    /// None for a line that does not name a quaternion's W.
    pub fn parse(line: &str) -> Option<Self> {
        let line = line.trim_start_matches(['#', '%', '/', ' ']).to_lowercase();
        let mut headings: Vec<Heading> = Vec::new();
        for cell in Cells::split(&line).values {
            let (name, unit) = cell.split_once(['[', '(']).unwrap_or((&cell, ""));
            let unit = Unit::from_symbol(unit.trim_end_matches([']', ')']));
            match headings.last_mut() {
                // Where spaces separate the columns, a unit is a cell of its own.
                Some(last) if name.is_empty() && !cell.is_empty() => last.unit = unit,
                _ => {
                    let suffix =
                        name.rsplit_once('_').and_then(|(stem, symbol)| Some((stem, Unit::from_symbol(symbol)?)));
                    let (name, unit) = suffix.map_or((name, unit), |(stem, unit)| (stem, Some(unit)));
                    headings.push(Heading { name: name.replace(|letter: char| !letter.is_alphanumeric(), ""), unit });
                }
            }
        }
        let ends_with = |letter| headings.iter().any(|heading| heading.name.ends_with(letter));
        (headings.len() >= NAMES.len() && "xyzw".chars().all(ends_with)).then_some(Self(headings))
    }

    fn places(&self) -> Option<[usize; 8]> {
        let mut places = [0; 8];
        for (place, names) in places.iter_mut().zip(NAMES) {
            *place = self.0.iter().position(|heading| names.contains(&heading.name.as_str()))?;
        }
        Some(places)
    }
}

pub struct Layout {
    /// The cell of each TUM column.
    pub places: [usize; 8],
    pub cells: usize,
    pub unit: Option<Unit>,
}

impl Layout {
    /// Refuses the layouts that would parse as TUM's but mean something else.
    pub fn of(headings: &Headings, first: &Cells) -> Result<Self> {
        let named = headings.places().filter(|places| {
            first.values.len() <= headings.0.len() && places.iter().all(|place| *place < first.values.len())
        });
        let places = named.unwrap_or([0, 1, 2, 3, 4, 5, 6, 7]);
        let unit = headings.0.get(places[0]).and_then(|heading| heading.unit);

        let stamp = first.values.get(places[0]).and_then(|stamp| billionths(stamp));
        let in_nanoseconds = unit.or(stamp.map(|stamp| Unit::of(&[stamp]))) == Some(NANOSECONDS);
        let is_w_first = match headings.places() {
            Some(places) => places[7] < places[4],
            None => headings.0.get(4).is_some_and(|heading| heading.name.ends_with('w')),
        };
        let columns = first.values.len();
        let has_euroc_stamps = in_nanoseconds && columns >= NAMES.len() && (first.has_commas_between || columns == 17);
        let is_euroc = match named {
            Some(_) => has_euroc_stamps && is_w_first,
            None => is_w_first || (has_euroc_stamps && headings.places().is_none()),
        };
        ensure!(
            !is_euroc,
            "this looks like a EuRoC trajectory (nanoseconds, qw first), which is not read; \
             TUM columns are \"timestamp tx ty tz qx qy qz qw\", and a header that says so settles it"
        );
        ensure!(
            headings.places().is_some() || !matches!(columns, 12 | 13),
            "{columns} columns look like a KITTI trajectory (3×4 matrices), which is not read; convert it to TUM"
        );
        Ok(Self { places, cells: if named.is_some() { headings.0.len() } else { NAMES.len() }, unit })
    }
}
