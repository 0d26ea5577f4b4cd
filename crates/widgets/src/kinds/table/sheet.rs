//! A table's cells as text, in a few large allocations, and what its columns are like.

use std::{borrow::Cow, collections::HashMap, ops::Range};

use serde_json::Value;

use super::order::quantity;
use crate::{
    cards::{Reader, fields},
    kinds::rows::{
        Texts,
        items::{List, Status, text},
        rough_width,
    },
};

pub const ROWS: List = List {
    names: &["rows", "data", "items", "records"],
    options: &["columns", "headers", "sortable", "filterable"],
    item: r#"["nightly", "4m 23s", "passed"]"#,
};
/// The cells of any further columns share the last one, or rows that each have keys of their own would square the size
/// of an export.
const MOST_COLUMNS: usize = 1000;
/// How many rows from each end decide what a column is like.
const SAMPLE: usize = 100;
/// Numbers are padded with zeros to line up, unless some have more decimals than this.
const MOST_DECIMALS: usize = 4;

#[derive(Default)]
pub struct Column {
    pub key: String,
    pub label: String,
    /// The width that the agent asked for.
    pub fixed: Option<f32>,
    /// The width that would show its cells whole.
    pub natural: f32,
    /// It lines up on the right, because of its cells or because the agent asked.
    pub is_numeric: bool,
    pub is_status: bool,
    pub decimals: usize,
    /// Some cell is no JSON number, and might be a version or an id, to which a zero cannot be added.
    has_strings: bool,
    /// The length in bytes and the row of its longest cell.
    longest: (usize, usize),
}

#[derive(Default)]
pub struct Sheet {
    pub columns: Vec<Column>,
    /// The cells that are not empty, row by row, and the column of each.
    texts: Texts,
    places: Vec<u16>,
    row_ends: Vec<usize>,
    pub bytes: usize,
}

fn folded(key: &str) -> String {
    key.chars().filter(|letter| !matches!(letter, ' ' | '_' | '-')).flat_map(char::to_lowercase).collect()
}

/// Finds the column of an object's key.
#[derive(Default)]
struct Keys<'a> {
    exact: HashMap<Cow<'a, str>, usize>,
    loose: HashMap<String, usize>,
}

impl Sheet {
    pub fn read(data: &Value, reader: &mut Reader) -> Result<Self, String> {
        let (rows, mut sheet, mut keys) = (ROWS.read(data, reader)?, Self::default(), Keys::default());
        match fields::first(data, &["columns", "headers"]) {
            Value::Null => {}
            Value::Array(columns) => sheet.columns = columns.iter().take(MOST_COLUMNS).map(Column::read).collect(),
            _ => return Err("`columns` must be a list of names, or of {key, label}".into()),
        }
        for name in [|column: &Column| column.key.clone(), |column: &Column| column.label.clone()] {
            for (index, column) in sheet.columns.iter().enumerate() {
                keys.loose.entry(folded(&name(column))).or_insert(index);
                keys.exact.entry(name(column).into()).or_insert(index);
            }
        }
        let (declared, mut cells) = (sheet.columns.len(), Vec::new());
        for row in rows {
            match row {
                Value::Array(values) => {
                    cells.extend(values.iter().enumerate().map(|(index, value)| (index, "", value)))
                }
                Value::Object(values) => {
                    cells.extend(values.iter().map(|(key, value)| (sheet.column_of(key, &mut keys), &**key, value)));
                    cells.sort_by_key(|(column, key, _)| {
                        (*column, sheet.columns.get(*column).is_none_or(|known| known.key != *key))
                    });
                }
                value => cells.push((0, "", value)),
            }
            sheet.add_row(&cells);
            cells.clear();
        }
        if sheet.columns.len() > MOST_COLUMNS {
            reader.warn(format!("A table has at most {MOST_COLUMNS} `columns`: further cells share the last one"));
        } else if declared > 0 && sheet.columns.len() > declared {
            let added = &sheet.columns[declared].label;
            reader.warn(format!(
                "`rows` has cells that `columns` does not name, so columns were added, from \"{added:.40}\" on"
            ));
        }
        (0..sheet.columns.len()).for_each(|column| sheet.describe(column));
        Ok(sheet)
    }

    fn column_of<'a>(&mut self, key: &'a str, keys: &mut Keys<'a>) -> usize {
        if let Some(known) = keys.exact.get(key) {
            return *known;
        }
        let column = *keys.loose.entry(folded(key)).or_insert(self.columns.len().min(MOST_COLUMNS));
        if column == self.columns.len() && column < MOST_COLUMNS {
            self.columns.push(Column::named(key));
        }
        keys.exact.insert(key.into(), column);
        column
    }

    /// `cells` are in the order of their columns. Those that fall in one column are joined.
    fn add_row(&mut self, cells: &[(usize, &str, &Value)]) {
        for group in cells.chunk_by(|a, b| a.0.min(MOST_COLUMNS) == b.0.min(MOST_COLUMNS)) {
            let (index, value) = (group[0].0.min(MOST_COLUMNS), group[0].2);
            while self.columns.len() <= index {
                let number = self.columns.len() + 1;
                self.columns.push(Column::named(&if number > MOST_COLUMNS {
                    "More".into()
                } else {
                    format!("Column {number}")
                }));
            }
            if group.len() > 1 || index == MOST_COLUMNS {
                let named = |(_, key, value): &(usize, &str, &Value)| {
                    format!("{key}{}{}", if key.is_empty() { "" } else { "=" }, text(value))
                };
                self.texts.push(group.iter().map(named).collect::<Vec<_>>().join(", "));
            } else {
                match value {
                    Value::Null => continue,
                    Value::String(words) => self.texts.push(words),
                    Value::Number(number) => self.texts.push(number),
                    other => self.texts.push(other),
                }
            }
            let (cell, column) = (self.texts.get(self.places.len()), &mut self.columns[index]);
            column.longest = column.longest.max((cell.len(), self.row_ends.len()));
            column.has_strings |= !value.is_number() || group.len() > 1 || cell.contains('e');
            if value.is_f64() {
                column.decimals = column.decimals.max(cell.split_once('.').map_or(0, |(_, decimals)| decimals.len()));
            }
            self.bytes += cell.len() + 1;
            self.places.push(index as u16);
        }
        self.row_ends.push(self.places.len());
    }

    fn describe(&mut self, index: usize) {
        let column = &mut self.columns[index];
        if column.has_strings || column.decimals > MOST_DECIMALS {
            column.decimals = 0;
        }
        let (count, longest) = (self.row_ends.len(), column.longest.1);
        let rows = (0..count.min(SAMPLE))
            .chain(count.saturating_sub(SAMPLE).max(SAMPLE)..count)
            .chain((count > 0).then_some(longest));
        let is_blank = |cell: &str| matches!(cell.trim(), "" | "-" | "–" | "—" | "n/a" | "N/A");
        let cells: Vec<_> = rows.map(|row| self.shown(row, index)).filter(|cell| !is_blank(cell)).collect();
        let is_numeric =
            self.columns[index].is_numeric || !cells.is_empty() && cells.iter().all(|cell| quantity(cell).is_some());
        let is_status = !is_numeric && 2 * cells.iter().filter(|cell| Status::of(cell).is_some()).count() > cells.len();
        let widest =
            cells.iter().map(|cell| rough_width(cell)).fold(0.0, f32::max) + if is_status { 14.0 } else { 2.0 };
        let column = &mut self.columns[index];
        column.natural = widest.max(rough_width(&column.label).min(200.0)).max(24.0);
        (column.is_numeric, column.is_status) = (is_numeric, is_status);
    }

    pub fn rows(&self) -> usize {
        self.row_ends.len()
    }

    fn span(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.row_ends[before])..self.row_ends[row]
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        let span = self.span(row);
        self.places[span.clone()].binary_search(&(column as u16)).map_or("", |place| self.texts.get(span.start + place))
    }

    /// The cells of a row that are not empty.
    pub fn filled(&self, row: usize) -> impl Iterator<Item = &str> {
        self.span(row).map(|index| self.texts.get(index))
    }

    /// A cell with its column's number of decimals.
    pub fn shown(&self, row: usize, column: usize) -> Cow<'_, str> {
        let (cell, decimals) = (self.cell(row, column), self.columns[column].decimals);
        if decimals == 0 || cell.is_empty() {
            return cell.into();
        }
        let (whole, fraction) = cell.split_once('.').unwrap_or((cell, ""));
        format!("{whole}.{fraction:0<decimals$}").into()
    }
}

impl Column {
    fn named(name: &str) -> Self {
        Self { key: name.into(), label: name.into(), ..Self::default() }
    }

    fn read(value: &Value) -> Self {
        let key = fields::first(value, &["key", "field", "id", "name", "label", "title", "header"]);
        let label = fields::first(value, &["label", "title", "header", "name"]);
        if key.is_null() {
            return Self::named(&text(value));
        }
        let fixed =
            fields::number(&value["width"]).filter(|width| *width > 0.0).map(|width| width.clamp(40.0, 2000.0) as f32);
        let is_numeric = value["align"] == "right";
        Self {
            key: text(key).into(),
            fixed,
            is_numeric,
            ..Self::named(&text(if label.is_null() { key } else { label }))
        }
    }
}
