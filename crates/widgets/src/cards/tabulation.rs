//! A card's data as rows of text.

use std::borrow::Cow;

use super::markdown_table;

pub struct Tabulation {
    heads: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Tabulation {
    pub fn new<Row: IntoIterator<Item = String>>(
        heads: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        let heads = heads.iter().map(|head| head.as_ref().into()).collect();
        Self { heads, rows: rows.into_iter().map(Vec::from_iter).collect() }
    }

    pub fn markdown(&self) -> String {
        markdown_table(&self.heads, &self.rows)
    }

    pub fn csv(&self) -> String {
        csv_table([&self.heads].into_iter().chain(&self.rows))
    }
}

/// The cells stay text in a spreadsheet.
pub fn csv_table<Row: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = Row>) -> String {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        row.into_iter().for_each(|cell| _ = writer.write_field(&*defused(cell.as_ref())));
        writer.write_record(None::<&[u8]>).ok();
    }
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

/// Puts an apostrophe before whatever a spreadsheet would run as a formula. That includes what follows a tab, a line
/// break or a semicolon, at which pasting may start a new cell.
fn defused(cell: &str) -> Cow<'_, str> {
    let is_number = || cell.trim_start().starts_with('-') && cell.trim().parse().is_ok_and(f64::is_finite);
    let is_formula = |part: &str| canvas_model::spreadsheet::starts_formula(part) && !is_number();
    let parts = || cell.split_inclusive(['\t', '\r', '\n', ';']);
    let starts_badly = cell.trim_start_matches(' ').starts_with(['\t', '\r']);
    if !starts_badly && !parts().any(is_formula) {
        return cell.into();
    }
    let guarded = parts().flat_map(|part| [if is_formula(part) { "'" } else { "" }, part]);
    [if starts_badly { "'" } else { "" }].into_iter().chain(guarded).collect::<String>().into()
}
