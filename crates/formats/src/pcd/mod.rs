//! PCD clouds. Our own reader, so that points stream into rows and no allocation rests on a header's word.

mod header;
mod lzf;

use canvas_model::UpAxis;

use self::header::{Encoding, Field, Header};
use crate::{
    Contents,
    cloud::{Cloud, Layout, Place, runs},
    error::{Result, ensure, fault},
    input::{Extent, Input, text},
    number::{ByteOrder, Number},
    slab::Slab,
    vertex::Column,
};

const BYTES_PER_RUN: usize = 1 << 20;

pub(crate) fn recognises(head: &[u8]) -> bool {
    let head = text(head);
    let mut lines = head.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.by_ref().take(2).any(|line| line.starts_with("FIELDS")) && lines.any(|line| line.starts_with("DATA"))
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let mut header = Header::read(input)?;
    header.fields.retain(|field| field.count > 0);
    let (mut names, mut columns, mut sources) = (Vec::new(), Vec::new(), Vec::new());
    for (index, field) in header.fields.iter().enumerate() {
        for (value, name) in field.column_names().into_iter().enumerate() {
            columns.push(Column::named(&name, field.number));
            names.push(name);
            sources.push(Source { field: index, value });
        }
    }
    let mut cloud = Cloud::for_columns(&names, &mut columns)?.bounded_as(input);
    let body = Body { header: &header, columns, sources };
    let surplus = match header.encoding {
        Encoding::Ascii => body.read_ascii(input, &mut cloud)?,
        Encoding::Binary => body.read_binary(input, &mut cloud).and_then(|()| input.surplus())?,
        Encoding::Compressed => body.read_compressed(input, &mut cloud).map(|()| None)?,
    };
    let up = if header.is_organised { cloud.up_if_organised() } else { UpAxis::Z };
    let mut contents = cloud.into_contents(up)?;
    contents.warnings.extend(surplus);
    if let Some(grid) = header.grid.filter(|grid| *grid > header.points) {
        contents.warnings.push(format!("WIDTH × HEIGHT is {grid}, but POINTS is only {}", header.points));
    }
    Ok(contents)
}

/// The value of a field that a column reads.
struct Source {
    field: usize,
    value: usize,
}

struct Body<'a> {
    header: &'a Header,
    columns: Vec<Column>,
    sources: Vec<Source>,
}

impl Body<'_> {
    /// Where each field starts in a point, and the point's size. Writers differ on whether padding takes room.
    fn starts(&self, is_padded: bool, size: fn(&Field) -> usize) -> (Vec<usize>, usize) {
        let mut end = 0;
        let start = |field: &Field| {
            let start = end;
            end += if is_padded || !field.is_padding() { size(field) } else { 0 };
            start
        };
        (self.header.fields.iter().map(start).collect(), end)
    }

    /// `place` gives a field's start and stride.
    fn layout(&self, place: impl Fn(usize) -> (usize, usize)) -> Layout {
        let places = self.sources.iter().zip(&self.columns).map(|(source, column)| {
            let (start, stride) = place(source.field);
            Place { start: start + source.value * column.number.bytes(), stride, order: ByteOrder::Little }
        });
        Layout::new(self.columns.iter().copied(), places)
    }

    /// Gives a warning if more lines follow the declared points.
    fn read_ascii(&self, input: &mut Input, cloud: &mut Cloud) -> Result<Option<String>> {
        let layouts = [true, false].map(|is_padded| self.starts(is_padded, |field| field.count));
        let mut values = vec![0.0; self.columns.len()];
        let mut push = |line: &str| {
            let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
            let given = words.clone().count();
            let (starts, _) = (layouts.iter().find(|(_, count)| *count == given)).ok_or_else(|| {
                let hint = if line.contains([',', ';']) { "; only spaces may separate them" } else { "" };
                fault!("a point needs {} values, but the line has {given}{hint}", layouts[0].1)
            })?;
            let mut taken = 0;
            for ((source, column), value) in self.sources.iter().zip(&self.columns).zip(&mut values) {
                let index = starts[source.field] + source.value;
                *value = column.parse(words.nth(index - taken).unwrap_or_default())?;
                taken = index + 1;
            }
            cloud.push_values(&self.columns, &values);
            Ok(())
        };
        let (mut points, declared) = (0, input.sketch_lines(self.header.points)?);
        while let Some(line) = input.line()? {
            if line.text.starts_with('#') {
                continue;
            }
            if points == declared {
                return Ok(Some(format!("lines after the {declared} points that the header declares are not shown")));
            }
            line.parse(&mut push)?;
            points += 1;
        }
        let line = input.lines_read();
        ensure!(
            points == declared,
            "line {line}: the file ends after {points} of the {declared} points that it declares"
        );
        Ok(None)
    }

    fn read_binary(&self, input: &mut Input, cloud: &mut Cloud) -> Result<()> {
        let (starts, point_bytes) = self.starts(true, Field::bytes);
        cloud.read_records(input, &self.layout(|field| (starts[field], point_bytes)), point_bytes, self.header.points)
    }

    /// Compressed data holds one plane for each field, rather than one record for each point.
    fn read_compressed(&self, input: &mut Input, cloud: &mut Cloud) -> Result<()> {
        ensure!(!input.is_sketch(), "compressed points have no sketch");
        let start = input.position();
        let compressed = Number::U32.little_endian(input.bytes(4)?) as usize;
        let size = Number::U32.little_endian(input.bytes(4)?) as usize;
        let points = self.header.points as usize;
        let layouts = [true, false].map(|is_padded| self.starts(is_padded, Field::bytes));
        let (starts, point_bytes) = (layouts
            .iter()
            .find(|(_, point_bytes)| points.checked_mul(*point_bytes) == Some(size)))
        .ok_or_else(|| fault!("byte {start}: {size} bytes cannot be the {points} points that the header declares"))?;
        let packed = input.slab(compressed as u64)?;
        let planes = unpack(&packed, size, input.extent).map_err(|fault| fault.at(format_args!("byte {start}")))?;
        let mut pieces = Vec::new();
        for run in runs(0..points, BYTES_PER_RUN.div_ceil(*point_bytes)) {
            input.report(run.start as u64, points as u64);
            pieces.clear();
            for (start, end) in starts.iter().zip(starts[1..].iter().chain([point_bytes])) {
                let [from, to] = [run.start, run.end].map(|point| (start * points + point * (end - start)) as u64);
                pieces.extend_from_slice(&planes.read(from..to)?);
            }
            let layout = self.layout(|field| (starts[field] * run.len(), self.header.fields[field].bytes()));
            cloud.decode(&pieces, &layout, 0..run.len());
        }
        Ok(())
    }
}

fn unpack(packed: &Slab, size: usize, extent: Extent) -> Result<Slab> {
    if let Extent::Bounded(overflow) = extent
        && size > overflow.held_bytes
    {
        let file = overflow.file()?;
        lzf::decompress(packed, size, |bytes| overflow.append(&file, bytes))?;
        return Ok(Slab::InFile(file, 0..size as u64));
    }
    let mut planes = Vec::new();
    lzf::decompress(packed, size, |bytes| {
        planes.extend_from_slice(bytes);
        Ok(())
    })?;
    Ok(Slab::Held(planes))
}
