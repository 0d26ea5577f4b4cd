//! The records that follow a PLY header.

use super::header::{Element, Encoding, Property};
use crate::{
    error::{Result, ensure, fault, quote},
    input::Input,
    number::{ByteOrder, parse_count, parse_float},
};

pub const STRIP_END: u32 = u32::MAX;

/// One vertex or one face.
pub struct Record {
    /// One for each column.
    pub values: Vec<f64>,
    pub corners: Vec<u32>,
}

/// `vertices` is the number that a face may refer to.
pub fn read_element(
    input: &mut Input,
    encoding: Encoding,
    element: &Element,
    vertices: u64,
    mut keep: impl FnMut(&Record),
) -> Result<()> {
    if element.properties.is_empty() {
        return Ok(());
    }
    let (name, count) = (quote(&element.name), element.count);
    if let Encoding::Binary(_) = encoding {
        let (start, held) = (input.position(), input.remaining() / least_bytes(element));
        ensure!(
            count <= held,
            "byte {start}: the header declares {count} of {name}, but the file holds at most {held}"
        );
    }
    let mut record = Record { values: vec![0.0; element.columns.len()], corners: Vec::new() };
    for done in 0..count {
        record.corners.clear();
        match encoding {
            Encoding::Binary(order) => read_binary(input, order, element, vertices, &mut record)?,
            Encoding::Ascii => {
                let Some(line) = input.line()? else {
                    return Err(fault!(
                        "line {}: the file ends after {done} of its {count} {name} lines",
                        input.lines_read()
                    ));
                };
                line.parse(|text| read_text(text, element, vertices, &mut record))?;
            }
        }
        keep(&record);
    }
    Ok(())
}

fn least_bytes(element: &Element) -> u64 {
    let bytes = element.properties.iter().map(|property| match property {
        Property::Scalar(index) => element.columns[*index].number.bytes() as u64,
        Property::List { length, .. } => length.bytes() as u64,
    });
    bytes.sum()
}

fn read_binary(
    input: &mut Input,
    order: ByteOrder,
    element: &Element,
    vertices: u64,
    record: &mut Record,
) -> Result<()> {
    for property in &element.properties {
        match *property {
            Property::Scalar(index) => {
                let column = element.columns[index];
                column.decode(0, input.bytes(column.number.bytes())?, order, &mut record.values[index..=index]);
            }
            Property::List { length, item, holds_corners } => {
                let start = input.position();
                let length = length.read(input.bytes(length.bytes())?, order);
                ensure!(length >= 0.0, "byte {start}: a list has the length {length}");
                let items = input.bytes((length as usize).saturating_mul(item.bytes()))?;
                if holds_corners {
                    for bytes in items.chunks(item.bytes()) {
                        let corner = corner(item.read(bytes, order), element, vertices);
                        record.corners.push(corner.map_err(|fault| fault.at(format_args!("byte {start}")))?);
                    }
                }
            }
        }
    }
    Ok(())
}

fn read_text(line: &str, element: &Element, vertices: u64, record: &mut Record) -> Result<()> {
    let miscount = |how: &str| {
        let given = line.split_ascii_whitespace().count();
        fault!("{given} values are too {how} for a {}, as the header describes it", quote(&element.name))
    };
    let mut words = line.split_ascii_whitespace();
    let mut next = || words.next().ok_or_else(|| miscount("few"));
    for property in &element.properties {
        match *property {
            Property::Scalar(index) => record.values[index] = element.columns[index].parse(next()?)?,
            Property::List { holds_corners, .. } => {
                for _ in 0..parse_count(next()?)? {
                    let word = next()?;
                    if holds_corners {
                        record.corners.push(corner(parse_float(word)?, element, vertices)?);
                    }
                }
            }
        }
    }
    words.next().map_or(Ok(()), |_| Err(miscount("many")))
}

fn corner(index: f64, element: &Element, vertices: u64) -> Result<u32> {
    if index == -1.0 && element.is_strips() {
        return Ok(STRIP_END);
    }
    let id = index as u32;
    ensure!(
        f64::from(id) == index && id != STRIP_END && u64::from(id) < vertices,
        "a face names vertex {index}, but there are {vertices}"
    );
    Ok(id)
}
