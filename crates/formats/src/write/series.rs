//! A plot's series to CSV.

use std::{
    fmt,
    io::{self, Write},
};

const BILLION: u64 = 1_000_000_000;

/// Displays nanoseconds as exact decimal seconds.
pub(super) struct Seconds(pub u64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut fraction, mut digits) = (self.0 % BILLION, 9);
        while digits > 1 && fraction.is_multiple_of(10) {
            (fraction, digits) = (fraction / 10, digits - 1);
        }
        write!(f, "{}.{fraction:0digits$}", self.0 / BILLION)
    }
}

/// One row for each time, and more where a series repeats it. A series with no value at a time leaves its cell empty.
pub fn csv(out: &mut dyn Write, series: &[(String, Vec<(u64, f64)>)]) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    table.write_record(["time_s".into()].into_iter().chain(series.iter().map(|(name, _)| inert(name))))?;
    let in_order = |(_, samples): &(String, Vec<(u64, f64)>)| {
        let mut samples = samples.clone();
        samples.sort_by_key(|(nanos, _)| *nanos);
        samples.into_iter().peekable()
    };
    let mut columns: Vec<_> = series.iter().map(in_order).collect();
    while let Some(now) = columns.iter_mut().filter_map(|column| Some(column.peek()?.0)).min() {
        let values = columns.iter_mut().map(|column| column.next_if(|(nanos, _)| *nanos == now));
        let cells = values.map(|sample| sample.map_or(String::new(), |(_, value)| format!("{value:?}")));
        table.write_record([Seconds(now).to_string()].into_iter().chain(cells))?;
    }
    table.flush()
}

/// An apostrophe stops a spreadsheet from running a name as a formula.
fn inert(name: &str) -> String {
    // Some locales split cells at semicolons and tabs, whatever the quotes say.
    let parts = name.split_inclusive([';', '\t', '\r', '\n']);
    parts
        .map(|part| format!("{}{part}", if canvas_model::spreadsheet::starts_formula(part) { "'" } else { "" }))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn disguised_formulas_in_names_are_guarded() {
        for name in ["＝1+1", "\u{200b}=1+1", "\u{a0}@sum"] {
            assert_eq!(super::inert(name), format!("'{name}"));
        }
    }
}
