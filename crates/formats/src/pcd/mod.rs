//! PCD clouds. Our own reader, so that points stream into rows and no allocation rests on a header's word.

mod header;
mod lzf;

use canvas_model::{Bounds, UpAxis};

use self::header::{Encoding, Field, Header};
use crate::{
    Contents,
    cloud::Cloud,
    error::{Result, ensure, fault},
    input::{Input, text},
    number::{ByteOrder, Number},
    vertex::{Attributes, Column, Vertex},
};

/// How far to the side a camera sees, for each metre of depth.
const WIDEST_VIEW: f64 = 4.0;
const POINTS_PER_REPORT: usize = 1 << 16;

pub(crate) fn recognises(head: &[u8]) -> bool {
    let head = text(head);
    let mut lines = head.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.by_ref().take(2).any(|line| line.starts_with("FIELDS")) && lines.any(|line| line.starts_with("DATA"))
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let mut header = Header::read(input)?;
    header.fields.retain(|field| field.count > 0);
    let columns: Vec<_> = header.fields.iter().map(|field| field.column).collect();
    let mut cloud = Cloud::new(Attributes::of(&columns)?);
    let has_surplus = match header.encoding {
        Encoding::Ascii => read_ascii(input, &header, &mut cloud)?,
        // Binary files are padded to a whole page, so bytes after the last point mean nothing.
        Encoding::Binary => read_binary(input, &header, &mut cloud).map(|()| false)?,
        Encoding::Compressed => read_compressed(input, &header, &mut cloud).map(|()| false)?,
    };
    let is_optical = header.is_organised && cloud.bounds().is_some_and(lies_before_a_camera);
    let mut contents = cloud.into_contents(if is_optical { UpAxis::NegativeY } else { UpAxis::Z })?;
    if has_surplus {
        contents
            .warnings
            .push(format!("lines after the {} points that the header declares are not shown", header.points));
    }
    Ok(contents)
}

fn lies_before_a_camera(Bounds { min, max }: Bounds) -> bool {
    min.z > 0.0 && min.abs().max(max.abs()).truncate().max_element() <= WIDEST_VIEW * max.z
}

/// Says whether more lines follow the declared points.
fn read_ascii(input: &mut Input, header: &Header, cloud: &mut Cloud) -> Result<bool> {
    // Writers differ on whether they print padding.
    let all: Vec<_> = header.fields.iter().collect();
    let unpadded: Vec<_> = header.fields.iter().filter(|field| !field.is_padding).collect();
    let layouts = [all, unpadded].map(|fields| (fields.iter().map(|field| field.count).sum::<usize>(), fields));
    let parse = |line: &str| {
        let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        let given = words.clone().count();
        let (_, fields) = (layouts.iter().find(|(values, _)| *values == given))
            .ok_or_else(|| fault!("a point needs {} values, but the line has {given}", layouts[0].0))?;
        let mut vertex = Vertex::default();
        for field in fields {
            field.column.read_text(words.next().unwrap_or_default(), &mut vertex)?;
            words.by_ref().take(field.count - 1).for_each(drop);
        }
        Ok(vertex)
    };
    let mut points = 0;
    while let Some(line) = input.line()? {
        if line.text.starts_with('#') {
            continue;
        }
        if points == header.points {
            return Ok(true);
        }
        cloud.push(&line.parse(parse)?);
        points += 1;
    }
    let (line, declared) = (input.lines_read(), header.points);
    ensure!(points == declared, "line {line}: the file ends after {points} of the {declared} points that it declares");
    Ok(false)
}

fn read_binary(input: &mut Input, header: &Header, cloud: &mut Cloud) -> Result<()> {
    let (columns, point_bytes) = used_columns(header.fields.iter());
    let (start, held, declared) = (input.position(), input.remaining() / point_bytes as u64, header.points);
    ensure!(declared <= held, "byte {start}: the header declares {declared} points, but the file holds {held}");
    for _ in 0..declared {
        let (bytes, mut vertex) = (input.bytes(point_bytes)?, Vertex::default());
        for placed in &columns {
            placed.column.read_binary(&bytes[placed.offset..], ByteOrder::Little, &mut vertex);
        }
        cloud.push(&vertex);
    }
    Ok(())
}

/// Compressed data holds one plane for each field, rather than one record for each point.
fn read_compressed(input: &mut Input, header: &Header, cloud: &mut Cloud) -> Result<()> {
    let start = input.position();
    let compressed = Number::U32.little_endian(input.bytes(4)?) as usize;
    let size = Number::U32.little_endian(input.bytes(4)?) as usize;
    let points = header.points as usize;
    // Writers differ on whether padding has a plane.
    let layouts =
        [true, false].map(|padded| used_columns(header.fields.iter().filter(|field| padded || !field.is_padding)));
    let (columns, _) = (layouts.iter().find(|(_, point_bytes)| points.checked_mul(*point_bytes) == Some(size)))
        .ok_or_else(|| fault!("byte {start}: {size} bytes cannot be the {points} points that the header declares"))?;
    let planes =
        lzf::decompress(input.bytes(compressed)?, size).map_err(|fault| fault.at(format_args!("byte {start}")))?;
    for point in 0..points {
        let mut vertex = Vertex::default();
        for placed in columns {
            let at = placed.offset * points + placed.field_bytes * point;
            placed.column.read_binary(&planes[at..], ByteOrder::Little, &mut vertex);
        }
        cloud.push(&vertex);
        if point.is_multiple_of(POINTS_PER_REPORT) {
            input.report(point as u64, header.points);
        }
    }
    Ok(())
}

struct PlacedColumn {
    column: Column,
    offset: usize,
    field_bytes: usize,
}

/// The columns that we show, and the size of a whole point.
fn used_columns<'a>(fields: impl Iterator<Item = &'a Field>) -> (Vec<PlacedColumn>, usize) {
    let (mut columns, mut offset) = (Vec::new(), 0);
    for field in fields {
        if field.column.is_used() {
            columns.push(PlacedColumn { column: field.column, offset, field_bytes: field.bytes() });
        }
        offset += field.bytes();
    }
    (columns, offset)
}
