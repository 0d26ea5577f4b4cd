//! Which rows a filter leaves, and in what order.

use std::cmp::Ordering;

use super::sheet::Sheet;

#[derive(Clone, Default, PartialEq)]
pub struct Query {
    pub filter: String,
    pub sort: Option<Sort>,
}

#[derive(Clone, PartialEq)]
pub struct Sort {
    /// The column is named, so that it is still the same one when the columns change.
    pub key: String,
    /// Tells columns with one key apart.
    pub index: usize,
    pub descending: bool,
}

impl Query {
    pub fn column(&self, sheet: &Sheet) -> Option<(usize, bool)> {
        let sort = self.sort.as_ref()?;
        let is_named = |index: &usize| sheet.columns.get(*index).is_some_and(|column| column.key == sort.key);
        Some(([sort.index].into_iter().chain(0..sheet.columns.len()).find(is_named)?, sort.descending))
    }

    /// A row passes if each word of the filter is in one of its cells. Empty cells sort last either way.
    pub fn rows(&self, sheet: &Sheet) -> Vec<usize> {
        let filter = self.filter.to_lowercase();
        let (words, mut line): (Vec<_>, _) = (filter.split_whitespace().collect(), String::new());
        let padded: Vec<_> = (0..sheet.columns.len()).filter(|index| sheet.columns[*index].decimals > 0).collect();
        let mut passes = |row: &usize| {
            line.clear();
            sheet.filled(*row).for_each(|cell| line.extend([cell, "\n"]));
            padded.iter().for_each(|column| line.extend([&*sheet.shown(*row, *column), "\n"]));
            let line = line.to_lowercase();
            words.iter().all(|word| line.contains(word))
        };
        let rows = (0..sheet.rows()).filter(|row| words.is_empty() || passes(row));
        let Some((column, descending)) = self.column(sheet) else { return rows.collect() };
        let mut keyed: Vec<_> = rows.map(|row| (Key::of(sheet.cell(row, column)), row)).collect();
        keyed.sort_by(|(a, _), (b, _)| a.compare(b, descending));
        keyed.into_iter().map(|(_, row)| row).collect()
    }
}

enum Key<'a> {
    /// With its text, for integers that differ by less than a float can tell.
    Number(f64, &'a str),
    Words(String),
    Empty,
}

impl<'a> Key<'a> {
    fn of(cell: &'a str) -> Self {
        match quantity(cell) {
            Some(number) => Self::Number(number + 0.0, cell),
            None if cell.trim().is_empty() => Self::Empty,
            None => Self::Words(natural(cell)),
        }
    }

    fn compare(&self, other: &Self, descending: bool) -> Ordering {
        let exact = |number: f64, text: &str| (number.abs() > 9e15).then(|| text.parse::<i128>().ok());
        let order = match (self, other) {
            (Self::Number(a, a_text), Self::Number(b, b_text)) => {
                a.total_cmp(b).then_with(|| exact(*a, a_text).cmp(&exact(*b, b_text)))
            }
            (Self::Words(a), Self::Words(b)) => a.cmp(b),
            (Self::Empty, Self::Empty) => Ordering::Equal,
            (Self::Number(..), _) | (_, Self::Empty) => return Ordering::Less,
            (_, Self::Number(..)) | (Self::Empty, _) => return Ordering::Greater,
        };
        if descending { order.reverse() } else { order }
    }
}

/// Text that sorts without regard to case, and "ep2" before "ep10": each run of digits follows its length.
fn natural(cell: &str) -> String {
    let (mut key, mut rest) = (String::new(), cell.trim());
    while let Some(start) = rest.find(|letter: char| letter.is_ascii_digit()) {
        let after = rest[start..].trim_start_matches(|letter: char| letter.is_ascii_digit());
        let digits = rest[start..rest.len() - after.len()].trim_start_matches('0');
        key.extend([&rest[..start], "0"]);
        key.push(char::from(digits.len().min(64) as u8));
        key.push_str(digits);
        rest = after;
    }
    (key + rest).to_lowercase()
}

/// The size of a cell such as "-3", "$1,200", "62%", "1.5 GB" or "4m 23s".
pub fn quantity(cell: &str) -> Option<f64> {
    let cell = Some(cell.trim()).filter(|cell| cell.len() <= 48)?;
    if let Some(number) = cell.parse().ok().filter(|number: &f64| number.is_finite()) {
        return Some(number);
    }
    let mut rest = cell.trim_start_matches(['-', '−', '+', '$', '€', '£', '¥', '~', '<']);
    let sign = if cell[..cell.len() - rest.len()].contains(['-', '−']) { -1.0 } else { 1.0 };
    let is_digit = |letter: char| letter.is_ascii_digit() || letter == '.' || letter == ',';
    let mut total = 0.0;
    loop {
        let (digits, after) = rest.split_at(rest.find(|letter| !is_digit(letter)).unwrap_or(rest.len()));
        let (unit, after) = after.split_at(after.find(is_digit).unwrap_or(after.len()));
        let in_threes = digits.split('.').next()?.split(',').skip(1).all(|group| group.len() == 3);
        let number: f64 = digits.replace(',', "").parse().ok().filter(|_| in_threes)?;
        let seconds = seconds_in(unit.trim());
        // Only a duration has several parts.
        if seconds.is_none() && (total > 0.0 || !after.is_empty()) {
            return None;
        }
        let is_billions = unit == "B" && cell.contains(['$', '€', '£', '¥']);
        total += number * if is_billions { 1e9 } else { seconds.or_else(|| scale_of(unit.trim()))? };
        rest = after;
        if rest.is_empty() {
            return Some(sign * total);
        }
    }
}

fn seconds_in(unit: &str) -> Option<f64> {
    Some(match unit {
        "ns" => 1e-9,
        "us" | "µs" => 1e-6,
        "ms" => 1e-3,
        "s" | "sec" => 1.0,
        "m" | "min" => 60.0,
        "h" | "hr" => 3600.0,
        "d" => 86400.0,
        _ => return None,
    })
}

fn scale_of(unit: &str) -> Option<f64> {
    Some(match unit {
        "" | "%" | "x" | "×" | "°" | "€" | "B" | "Hz" | "fps" | "m/s" => 1.0,
        "k" | "K" | "kB" | "KB" | "kHz" => 1e3,
        "M" | "MB" => 1e6,
        "G" | "GB" => 1e9,
        "TB" => 1e12,
        "KiB" => 1024.0,
        "MiB" => 1024f64.powi(2),
        "GiB" => 1024f64.powi(3),
        // On the scale on which "m" is 60, so that metres and minutes can share a letter.
        "mm" => 0.06,
        "cm" => 0.6,
        "km" => 60_000.0,
        _ => return None,
    })
}
