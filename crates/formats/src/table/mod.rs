//! Delimited text as people save it. The start of a file settles its dialect and its columns.

mod dialect;
mod heading;
mod rows;

use glam::DVec3;

use self::{
    dialect::{Decimal, filled, is_number},
    heading::{Header, is_unit},
    rows::MOST_LINE_BYTES,
};
pub(crate) use self::{
    dialect::{Dialect, without_comment},
    heading::{Heading, Role, lists, words},
    rows::{Shape, lines},
};
use crate::{error::quote, input::text};

const SAMPLE_ROWS: usize = 1000;
/// Signs of another format are looked for in this many lines above the first row.
const TITLE_LINES: usize = 64;
/// A line with fewer numbers than this, above the first row, is a title.
const FEWEST_NUMBERS: usize = 3;
/// The start of a file is shorter than this only if it is the whole file.
const WHOLE_FILE_BYTES: usize = 1 << 17;

#[derive(Default)]
pub(crate) struct Table {
    pub dialect: Dialect,
    /// Empty without a header.
    pub headings: Vec<Heading>,
    /// The header names x and y, so it says what each column is.
    pub is_named: bool,
    /// How many cells most rows fill.
    pub width: usize,
    pub first_line: u64,
    /// The cells of the first rows.
    pub sample: Vec<Vec<String>>,
    /// The same as numbers, with NaN for text.
    numbers: Vec<Vec<f64>>,
    /// The header is a comment parted by spaces, which may go on in prose.
    is_loosely_named: bool,
    /// From a line that holds only the number of rows, as PTS has.
    declared_rows: Option<u64>,
    /// Nothing suggests that these numbers are part of some other format.
    pub is_plain: bool,
}

impl Table {
    /// None if the start of the file has no row of numbers.
    pub fn survey(head: &[u8]) -> Option<Self> {
        if head.contains(&0) {
            return None;
        }
        let whole_lines = memchr::memrchr2(b'\r', b'\n', head).filter(|_| head.len() >= WHOLE_FILE_BYTES);
        let head = text(&head[..whole_lines.unwrap_or(head.len())]);
        let all: Vec<&str> = lines(&head).collect();
        let (first, header) = find_first_row(&all)?;
        let mut dialect = Dialect::of(without_comment(all[first]));
        let tabs = |line: &str| line.matches('\t').count();
        // Only with a header to count them are tabs strict, so that cells may be empty or hold spaces.
        if header.as_ref().is_some_and(|(at, header)| header.mark == Some(b'\t') && tabs(all[*at]) == tabs(all[first]))
        {
            dialect.mark = Some(b'\t');
        }
        let mut table = Self { dialect, is_named: header.is_some(), ..Default::default() };
        // A damaged row that looks like a title is refused, not passed over.
        let damaged = all[..first].iter().rev().take_while(|line| is_row(without_comment(line), 2, false)).count();
        let first = first - damaged;
        table.take_sample(&all, first);

        let above = all[first.saturating_sub(TITLE_LINES)..first].iter().filter(|line| !line.trim().is_empty());
        let last_above = above.clone().next_back().copied().unwrap_or_default();
        table.declared_rows = table.count_in(&table.dialect.cells(last_above));
        match header {
            Some((at, header)) => table.adopt(header, all.get(at + 1..first).unwrap_or_default()),
            None => table.headings = Header::parse(last_above).headings,
        }
        if !table.is_named && table.headings.len() != table.width {
            table.headings.clear();
        }
        let is_markup =
            |line: &&str| line.trim().starts_with(['{', '[', '<']) || line.trim().ends_with(['{', '[', '|']);
        let starts_with_number = |row: &Vec<String>| is_number(&row[0]);
        table.is_plain = !above.into_iter().chain(all.first()).any(is_markup)
            && (table.is_named || table.sample.iter().all(starts_with_number));
        Some(table)
    }

    fn take_sample(&mut self, lines: &[&str], mut first: usize) {
        let cells = |at: usize| self.dialect.cells(without_comment(lines.get(at).copied().unwrap_or_default()));
        // pandas numbers the columns that have no names.
        let is_numbering =
            cells(first).iter().skip_while(|cell| cell.is_empty()).zip(0..).all(|(cell, at)| cell.parse() == Ok(at));
        if !self.is_named && self.dialect.mark.is_some() && is_numbering && cells(first + 1).concat().contains('.') {
            first += 1;
        }
        let rows: Vec<_> = (first..lines.len()).map(cells).filter(|row| filled(row) > 1).take(SAMPLE_ROWS).collect();
        self.dialect.decimal = Decimal::of(rows.iter().flatten().copied());
        let mut widths: Vec<_> = rows.iter().map(|row| filled(row)).collect();
        widths.sort_unstable();
        self.width = widths.get(widths.len() / 2).copied().unwrap_or(0);
        self.first_line = first as u64 + 1;
        self.numbers = rows.iter().map(|row| row.iter().map(|cell| self.dialect.value(Some(cell))).collect()).collect();
        self.sample = rows.iter().map(|row| row.iter().copied().map(String::from).collect()).collect();
    }

    fn adopt(&mut self, header: Header, below: &[&str]) {
        self.is_loosely_named = header.is_loose();
        self.headings = header.headings;
        if self.is_loosely_named {
            let prose = self.headings.iter().take_while(|heading| heading.role.is_none()).count();
            self.headings.drain(..prose.min(self.headings.len().saturating_sub(self.width)));
            if self.headings.len() < self.width {
                // It names only the first columns. A cloud's others are told from their values.
                self.is_named = self.column(Role::Quaternion(3)).is_some();
                self.headings.resize(if self.is_named { self.width } else { 0 }, Heading::default());
            }
        }
        for line in below {
            let cells = Dialect::parted_by(header.mark).cells(line.trim_start_matches(['#', '%', '/']));
            let units: Vec<_> = cells.iter().map(|cell| cell.trim_matches(['[', ']', '(', ')'])).collect();
            if units.len() >= self.headings.len() && units.iter().any(|unit| is_unit(unit)) {
                let given = self.headings.iter_mut().zip(units).filter(|(_, unit)| !["", "-"].contains(unit));
                given.for_each(|(heading, unit)| heading.unit = Some(unit.into()));
            }
        }
    }

    fn count_in(&self, cells: &[&str]) -> Option<u64> {
        cells.first().filter(|_| filled(cells) == 1)?.parse().ok()
    }

    pub fn column(&self, role: Role) -> Option<usize> {
        heading::column(&self.headings, role).filter(|_| self.is_named)
    }

    /// Only if all of them are named.
    pub fn columns<const N: usize>(&self, role: fn(usize) -> Role) -> Option<[usize; N]> {
        (0..N).map(|index| self.column(role(index))).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Never empty.
    pub fn name(&self, column: usize) -> String {
        let name = self.headings.get(column).map(|heading| heading.name.clone());
        name.filter(|name| !name.is_empty()).unwrap_or_else(|| format!("column {}", column + 1))
    }

    /// A column of the first rows.
    pub fn values(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.numbers.iter().filter_map(move |row| row.get(column).copied()).filter(|value| value.is_finite())
    }

    /// `N` neighbouring columns of those first rows in which all are numbers.
    pub fn runs<const N: usize>(&self, start: usize) -> impl Iterator<Item = [f64; N]> + Clone {
        let runs = self.numbers.iter().filter_map(move |row| row.get(start..)?.first_chunk().copied());
        runs.filter(|run: &[f64; N]| run.iter().all(|value| value.is_finite()))
    }

    /// The change from each of the first rows to the next.
    pub fn steps(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.values(column).zip(self.values(column).skip(1)).map(|(before, after)| after - before)
    }

    /// The columns that are not `taken`, less those of text.
    pub fn other_columns(&self, taken: &[usize]) -> Vec<usize> {
        let holds_numbers = |column: usize| {
            let mut cells = self.sample.iter().filter_map(|row| row.get(column)).peekable();
            // A column that starts empty may fill later.
            let is_late = self.sample.len() == SAMPLE_ROWS && cells.peek().is_some();
            self.values(column).next().is_some() || (is_late && cells.all(|cell| self.dialect.number(cell).is_ok()))
        };
        let count = if self.is_named { self.headings.len() } else { self.width };
        (0..count).filter(|column| !taken.contains(column) && holds_numbers(*column)).collect()
    }

    /// What turns the named coordinates into metres. An axis without a unit has that of x.
    pub fn metres(&self, warnings: &mut Vec<String>) -> DVec3 {
        let heading = |axis| self.column(Role::Position(axis)).map(|column| &self.headings[column]);
        let factors = [0, 1, 2].map(|axis| heading(axis).and_then(Heading::metres));
        if let Some(axis) = factors.iter().position(|factor| factor.is_some_and(|factor| factor != 1.0)) {
            let unit = heading(axis).and_then(|heading| heading.unit.as_deref()).unwrap_or_default();
            warnings.push(format!("the coordinates were converted from {unit} to metres"));
        }
        factors.map(|factor| factor.or(factors[0]).unwrap_or(1.0)).into()
    }

    /// A header that has no x and y. With spaces between its words, it may be only a title.
    pub fn names_other_things(&self) -> bool {
        !self.is_named && !self.headings.is_empty() && self.dialect.mark.is_some()
    }

    pub fn quoted_names(&self) -> String {
        quote(&self.headings.iter().map(|heading| heading.name.as_str()).collect::<Vec<_>>().join(" "))
    }
}

impl Header {
    fn is_loose(&self) -> bool {
        self.is_comment && self.mark.is_none()
    }
}

/// Its index, and the last header above it that names x and y.
fn find_first_row(lines: &[&str]) -> Option<(usize, Option<(usize, Header)>)> {
    let mut header: Option<(usize, Header)> = None;
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| (3..=MOST_LINE_BYTES).contains(&line.len())) {
        let is_below_header = header.as_ref().is_some_and(|(_, header)| !header.is_loose());
        if is_row(without_comment(line), FEWEST_NUMBERS, is_below_header) {
            return Some((at, header));
        }
        header = Some(Header::parse(line)).filter(Header::names_position).map(|found| (at, found)).or(header);
    }
    None
}

/// Counts misspelt numbers too, so that a damaged first row is refused rather than passed over as a title.
fn is_row(line: &str, fewest: usize, is_below_header: bool) -> bool {
    let cells = Dialect::of(line).cells(line);
    let is_numeric = |cell: &str| cell.trim_start_matches('-').starts_with(char::is_numeric) || is_number(cell);
    let numbers = cells.iter().filter(|cell| is_numeric(cell)).count();
    let is_mostly_numbers = 2 * numbers > cells.iter().filter(|cell| !cell.is_empty()).count();
    (numbers >= fewest && is_mostly_numbers) || (is_below_header && numbers > 0 && cells.len() > 1)
}
