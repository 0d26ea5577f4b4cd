//! How a table parts its cells and spells its numbers.

use std::{borrow::Cow, cmp::Reverse};

use crate::{
    error::{Result, ensure, quote},
    number::parse_float,
};

/// Cells that start as comments do, but stand where a value was lost.
const SPREADSHEET_ERRORS: &[&str] = &["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!"];
const MISSING: &[&str] = &["", "na", "n/a", "#n/a", "null", "none"];
/// Longer than any number that a program prints by default.
const NUMBER_BYTES: usize = 48;

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// None for any run of spaces and tabs.
    pub mark: Option<u8>,
    pub decimal: Decimal,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Decimal {
    #[default]
    Point,
    Comma,
    /// A spreadsheet leaves the points in a column that it takes for text.
    Either,
}

impl Decimal {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Self {
        let with = |mark| cells.clone().filter(move |cell| cell.contains(mark) && is_number(cell));
        let is_sure = |mark| !with(mark).all(could_be_thousands);
        match (with(',').next(), with('.').next()) {
            (Some(_), None) => Self::Comma,
            (Some(_), Some(_)) if is_sure(',') && is_sure('.') => Self::Either,
            _ => Self::Point,
        }
    }
}

impl Dialect {
    pub fn parted_by(mark: Option<u8>) -> Self {
        Self { mark, decimal: Decimal::Point }
    }

    /// The one that finds the most numbers in the fewest cells: spaces for "1,5 2,5", but commas for "1, 2, 3".
    pub fn of(line: &str) -> Self {
        let misfit = |dialect: &Self| {
            let cells = dialect.cells(line);
            (Reverse(cells.iter().filter(|cell| is_number(cell)).count()), cells.len())
        };
        let marks = [Some(b';'), Some(b'|'), None, Some(b',')].into_iter();
        let present = marks.filter(|mark| mark.is_none_or(|mark| line.as_bytes().contains(&mark)));
        present.map(Self::parted_by).min_by_key(misfit).unwrap_or_default()
    }

    pub fn cells(self, line: &str) -> Vec<&str> {
        let mut cells = Vec::new();
        self.split(line, &mut cells);
        cells
    }

    #[inline]
    pub fn split<'a>(self, line: &'a str, cells: &mut Vec<&'a str>) {
        cells.clear();
        // A spreadsheet that took the whole line for one cell puts it in quotes.
        let inside = line.strip_prefix('"').and_then(|line| line.strip_suffix('"'));
        let mut rest = inside.filter(|inside| !inside.contains('"')).unwrap_or(line);
        if self.mark.is_none() && !rest.is_ascii() {
            return cells.extend(rest.split_whitespace().map(bare));
        }
        loop {
            rest = if self.mark == Some(b'\t') { rest.trim_start_matches(' ') } else { rest.trim_ascii_start() };
            let bytes = rest.as_bytes();
            let from = match bytes {
                [] if self.mark.is_none() => return,
                [b'"', ..] => end_of_quotes(bytes),
                [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _, b' ', _, _, b':', ..] => "2024-01-31 ".len(),
                _ => 0,
            };
            let length = match self.mark {
                Some(mark) => bytes[from..].iter().position(|byte| *byte == mark),
                None => bytes[from..].iter().position(u8::is_ascii_whitespace),
            };
            let Some(length) = length else { return cells.push(bare(rest)) };
            cells.push(bare(&rest[..from + length]));
            rest = &rest[from + length + 1..];
        }
    }

    /// NaN for a cell that says that its value is missing.
    #[inline]
    pub fn number(self, cell: &str) -> Result<f64> {
        let quick = match self.decimal {
            Decimal::Point => fast_float2::parse(cell).ok(),
            Decimal::Comma | Decimal::Either => with_decimal_comma(cell),
        };
        quick.map_or_else(|| self.unusual_number(cell), Ok)
    }

    /// For a column that may hold text, which becomes NaN.
    #[inline]
    pub fn value(self, cell: Option<&&str>) -> f64 {
        cell.and_then(|cell| self.number(cell).ok()).unwrap_or(f64::NAN)
    }

    #[cold]
    fn unusual_number(self, cell: &str) -> Result<f64> {
        if MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Ok(f64::NAN);
        }
        ensure!(
            self.decimal != Decimal::Comma || !cell.contains('.'),
            "{} has a point, but other numbers have a decimal comma; write it with no thousands separator",
            quote(cell)
        );
        parse_float(&self.plain(cell)).or_else(|_| parse_float(cell))
    }

    /// With a decimal point and an ASCII minus.
    pub fn plain(self, cell: &str) -> Cow<'_, str> {
        let cell: Cow<str> = cell.strip_prefix('−').map_or(cell.into(), |size| format!("-{size}").into());
        if self.decimal != Decimal::Point { cell.replace(',', ".").into() } else { cell }
    }
}

fn with_decimal_comma(cell: &str) -> Option<f64> {
    let mut buffer = [0; NUMBER_BYTES];
    let digits = buffer.get_mut(..cell.len())?;
    for (slot, byte) in digits.iter_mut().zip(cell.bytes()) {
        *slot = match byte {
            b',' => b'.',
            b'.' => return None,
            _ => byte,
        };
    }
    fast_float2::parse(digits).ok()
}

pub fn decimals(cell: &str) -> usize {
    cell.split_once(['.', ',']).map_or(0, |(_, fraction)| fraction.len())
}

pub fn could_be_thousands(cell: &str) -> bool {
    let digits = cell.trim_start_matches('-');
    decimals(digits) == 3 && digits.len() <= "999,999".len() && !digits.starts_with('0')
}

/// With either decimal mark.
pub fn is_number(cell: &str) -> bool {
    let has_bare_comma = cell.starts_with(',') || cell.ends_with(',');
    Dialect::default().plain(cell).parse::<f64>().is_ok() || (!has_bare_comma && with_decimal_comma(cell).is_some())
}

#[inline]
fn bare(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'-' | b'0'..=b'9', .., b'0'..=b'9'] => cell,
        _ => cell.trim().trim_matches('"').trim(),
    }
}

/// A doubled quote does not end the cell.
fn end_of_quotes(bytes: &[u8]) -> usize {
    let mut closing = memchr::memchr_iter(b'"', bytes).skip(1).step_by(2);
    closing.find(|at| bytes.get(at + 1) != Some(&b'"')).unwrap_or(bytes.len())
}

#[inline]
pub fn without_comment(line: &str) -> &str {
    let start = line.trim_start_matches([' ', '\t', '"']);
    let is_marked = start.starts_with(['#', '%', '`']) || start.starts_with("//");
    if is_marked && !SPREADSHEET_ERRORS.iter().any(|error| start.starts_with(error)) {
        return "";
    }
    // A mark within a word, as in 1.#INF, or within quotes, starts no comment.
    match memchr::memchr(b'#', line.as_bytes()).and_then(|_| line.split_once("# ")) {
        Some((data, _)) if data.matches('"').count().is_multiple_of(2) => data,
        _ => line,
    }
}

/// How many cells there are before the empty ones with which spreadsheets pad a row.
#[inline]
pub fn filled(cells: &[&str]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}
