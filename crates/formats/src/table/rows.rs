//! Streams the rows of a table.

use super::{
    Table,
    dialect::{Decimal, could_be_thousands, decimals, filled, is_number, without_comment},
    heading::Header,
};
use crate::{
    error::{Result, ensure, fault, quote},
    input::{Input, text},
};

pub const MOST_LINE_BYTES: usize = 1 << 16;
const BLOCK_BYTES: u64 = 1 << 18;
/// This many rows with the same number of decimals are a pattern.
const FEWEST_ALIKE: usize = 4;

/// How many cells a row must have.
pub(crate) struct Shape {
    least: usize,
    most: usize,
    /// What they are, for an error.
    names: String,
}

impl Shape {
    pub fn exactly(count: usize, names: &str) -> Self {
        Self { least: count, most: count, names: names.into() }
    }

    /// As the header has it. A row may stop after the last `needed` column only if the header may end in prose.
    pub fn named(table: &Table, needed: &[usize]) -> Self {
        let most = table.headings.len();
        let reach = needed.iter().map(|column| column + 1).fold(table.width.min(most), usize::max);
        Self { least: if table.is_loosely_named { reach } else { most }, most, names: table.quoted_names() }
    }
}

/// Lines may end with LF, CRLF or CR, even in one file.
pub(crate) fn lines(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\r', b'\n', rest.as_bytes()).or((!rest.is_empty()).then_some(rest.len()))?;
        let (line, ending) = rest.split_at(end);
        rest = ending.strip_prefix("\r\n").or(ending.get(1..)).unwrap_or_default();
        Some(line)
    })
}

/// A spreadsheet's row of sums would pass for a point.
fn is_total(cell: &str) -> bool {
    ["total", "totals", "sum", "mean", "average"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

impl Table {
    /// Hands over each row, with at least the cells that `shape` asks for. Returns warnings.
    pub fn read_rows(
        &self,
        input: &mut Input,
        shape: &Shape,
        mut take: impl FnMut(&[&str]) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut warnings = Vec::from_iter(self.doubt_about_commas());
        let (mut pending, mut number, mut rows, mut declared) = (Vec::new(), 0, 0_u64, self.declared_rows);
        let mut total = None;
        while input.remaining() > 0 {
            pending.extend_from_slice(input.bytes(input.remaining().min(BLOCK_BYTES) as usize)?);
            // A CR at the very end may be half of a CRLF.
            let searched = pending.strip_suffix(b"\r").unwrap_or(&pending);
            let whole = memchr::memrchr2(b'\r', b'\n', searched).map_or(0, |end| end + 1);
            let is_overlong = pending.len() - whole > MOST_LINE_BYTES + 1;
            let whole = if input.remaining() == 0 || is_overlong { pending.len() } else { whole };
            let block = text(&pending[..whole]);
            let (mut lines, mut cells) = (lines(&block).peekable(), Vec::new());
            while let Some(line) = lines.next() {
                number += 1;
                ensure!(line.len() <= MOST_LINE_BYTES, "line {number}: the line is longer than the limit of 64 KiB");
                self.dialect.split(without_comment(line), &mut cells);
                let given = filled(&cells);
                if given == 0 || number < self.first_line {
                    continue;
                }
                if is_total(cells[0]) {
                    total = total.or(Some(number));
                    continue;
                }
                let is_unended = lines.peek().is_none() && !block.ends_with(['\r', '\n']);
                let outcome = if cells.len() >= shape.least && given <= shape.most {
                    take(&cells)
                } else {
                    let (found, need) =
                        if given > shape.most { (given, shape.most) } else { (cells.len(), shape.least) };
                    Err(fault!("found {found} columns, but need {need}: {}", shape.names))
                };
                match (outcome, declared.zip(self.count_in(&cells))) {
                    (Ok(()), _) => {
                        rows += 1;
                        if is_unended && self.lacks_digits(&cells) {
                            let last = quote(cells[cells.len() - 1]);
                            warnings.push(format!("line {number}: the file seems cut short within the number {last}"));
                        }
                    }
                    // Each scan in a PTS file has its own count.
                    (Err(_), Some((earlier, count))) if !is_unended => declared = Some(earlier.saturating_add(count)),
                    (Err(fault), _) if is_unended && rows > 0 && cells.len() < shape.least => {
                        warnings.push(format!("line {number} is cut short, and is left out: {fault}"));
                    }
                    // Files that were joined end to end repeat their header.
                    (Err(_), _) if self.is_header(line) => {}
                    (Err(fault), _) => return Err(fault.at(format_args!("line {number}"))),
                }
            }
            drop(lines);
            pending.drain(..whole);
        }
        warnings.extend(total.map(|line| format!("rows of totals are left out, as on line {line}")));
        if let Some(declared) = declared.filter(|declared| *declared != rows) {
            let verdict = if rows < declared { "is cut short" } else { "is inconsistent" };
            warnings.push(format!("the file {verdict}: it declares {declared} rows, but holds {rows}"));
        }
        Ok(warnings)
    }

    /// One that has the columns in another order is not passed over.
    fn is_header(&self, line: &str) -> bool {
        let header = Header::parse(line);
        let agrees = header.headings.iter().zip(&self.headings).all(|(again, first)| again.role == first.role);
        header.names_position() && agrees
    }

    /// Whether the last number has fewer decimals than those above it all have.
    fn lacks_digits(&self, cells: &[&str]) -> bool {
        let (column, above) = (cells.len() - 1, &self.sample[..self.sample.len().saturating_sub(1)]);
        let mut usual = above.iter().map(|row| row.get(column).map_or(0, |cell| decimals(cell)));
        let Some(first) = usual.next().filter(|_| above.len() >= FEWEST_ALIKE) else { return false };
        usual.all(|count| count == first) && decimals(cells[column]) < first
    }

    fn doubt_about_commas(&self) -> Option<String> {
        let mut numbers = self.sample.iter().flatten().filter(|cell| cell.contains(',') && is_number(cell));
        let first = quote(numbers.clone().next()?);
        let is_doubtful = self.dialect.decimal == Decimal::Comma && numbers.all(|cell| could_be_thousands(cell));
        is_doubtful.then(|| format!("{first} and the like were read with a decimal comma, not as thousands"))
    }
}
