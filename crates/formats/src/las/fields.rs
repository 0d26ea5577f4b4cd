//! The fields of the point formats 0 to 10, and those that a file adds as extra bytes.

use super::header::{Header, label};
use crate::{
    cloud::{Cloud, Layout, Place},
    error::{Result, ensure, fault},
    number::{
        ByteOrder,
        Number::{self, *},
    },
    vertex::{Column, Reading},
};

/// For each format: its size, and where its GPS time, colour and near infrared lie, or 0.
const FORMATS: [[usize; 4]; 11] = [
    [20, 0, 0, 0],
    [28, 20, 0, 0],
    [26, 0, 20, 0],
    [34, 20, 28, 0],
    [57, 20, 0, 0],
    [63, 20, 28, 0],
    [30, 22, 0, 0],
    [36, 22, 30, 0],
    [38, 22, 30, 36],
    [59, 22, 0, 0],
    [67, 22, 30, 36],
];
const FIRST_EXTENDED_FORMAT: u8 = 6;
const DESCRIPTOR_BYTES: usize = 192;
const EXTRA_TYPES: [Number; 10] = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64];

#[derive(Default)]
struct Fields {
    names: Vec<String>,
    columns: Vec<Column>,
    starts: Vec<usize>,
}

/// The bytes of each point beyond those of its format.
pub fn extra_bytes(header: &Header) -> Result<usize> {
    let Header { format, record_bytes, .. } = *header;
    let [size, ..] =
        FORMATS.get(usize::from(format)).ok_or_else(|| fault!("byte 104: point format {format} is not 0 to 10"))?;
    ensure!(record_bytes >= *size, "byte 105: a point of format {format} needs {size} bytes, but has {record_bytes}");
    Ok(record_bytes - size)
}

/// An empty cloud for the file's fields, and where they lie in its records.
pub fn describe(header: &mut Header) -> Result<(Cloud, Layout)> {
    let first_extra = header.record_bytes - extra_bytes(header)?;
    let mut fields = Fields::standard(header);
    let descriptors = header.record("LASF_Spec", 4).unwrap_or_default();
    if !fields.add_extra(descriptors, first_extra, header.record_bytes) {
        header.warnings.push("the extra bytes do not match their description, so some are not shown".into());
    }
    let cloud = Cloud::for_columns(&fields.names, &mut fields.columns)?;
    let place = |start| Place { start, stride: header.record_bytes, order: ByteOrder::Little };
    Ok((cloud, Layout::new(fields.columns, fields.starts.into_iter().map(place))))
}

impl Fields {
    fn add(&mut self, name: &str, start: usize, number: Number, reading: Reading) {
        self.columns.push(Column { reading, ..Column::named(name, number) });
        self.names.push(name.into());
        self.starts.push(start);
    }

    fn standard(header: &Header) -> Self {
        let (mut fields, plain) = (Self::default(), Reading::Plain);
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            fields.add(name, 4 * axis, I32, Reading::Scaled { scale: header.scale[axis], offset: header.offset[axis] });
        }
        let bits = |shift, width: u8| Reading::Bits { shift, mask: (1 << width) - 1 };
        let common = if header.format < FIRST_EXTENDED_FORMAT {
            [
                ("classification", 15, U8, bits(0, 5)),
                ("return_number", 14, U8, bits(0, 3)),
                ("number_of_returns", 14, U8, bits(3, 3)),
                ("scan_angle", 16, I8, plain),
                ("point_source_id", 18, U16, plain),
                ("withheld", 15, U8, bits(7, 1)),
            ]
        } else {
            [
                ("classification", 16, U8, plain),
                ("return_number", 14, U8, bits(0, 4)),
                ("number_of_returns", 14, U8, bits(4, 4)),
                ("scan_angle", 18, I16, Reading::Scaled { scale: 0.006, offset: 0.0 }),
                ("point_source_id", 20, U16, plain),
                ("withheld", 15, U8, bits(2, 1)),
            ]
        };
        common.into_iter().for_each(|(name, start, number, reading)| fields.add(name, start, number, reading));
        fields.add("intensity", 12, U16, plain);
        fields.add("user_data", 17, U8, plain);
        let [_, time, color, infrared] = FORMATS[usize::from(header.format)];
        let optional = [
            ("gps_time", time, 0, F64),
            ("red", color, 0, U16),
            ("green", color, 2, U16),
            ("blue", color, 4, U16),
            ("nir", infrared, 0, U16),
        ];
        for (name, start, offset, number) in optional.into_iter().filter(|(_, start, ..)| *start > 0) {
            fields.add(name, start + offset, number, plain);
        }
        fields
    }

    /// Says whether every descriptor fits between the bytes `start` and `end` of a point.
    fn add_extra(&mut self, descriptors: &[u8], mut start: usize, end: usize) -> bool {
        for descriptor in descriptors.chunks_exact(DESCRIPTOR_BYTES) {
            let (kind, options) = (usize::from(descriptor[2]), descriptor[3]);
            if kind == 0 {
                // Bytes of no stated type, whose number takes the place of the options.
                start += usize::from(options);
                continue;
            }
            let (number, count) = (EXTRA_TYPES[(kind - 1) % 10], (kind - 1) / 10 + 1);
            if count > 3 || start + count * number.bytes() > end {
                return false;
            }
            for index in 0..count {
                let stated =
                    |bit: u8, at: usize| (options & bit != 0).then(|| F64.little_endian(&descriptor[at + 8 * index..]));
                let reading = match (stated(8, 112), stated(16, 136)) {
                    (None, None) => Reading::Plain,
                    (scale, offset) => Reading::Scaled { scale: scale.unwrap_or(1.0), offset: offset.unwrap_or(0.0) },
                };
                let name = label(&descriptor[4..36]);
                // Whatever its name, it does not take the place of a coordinate or a colour.
                self.columns.push(Column { reading, ..Column::unused(number) });
                self.names.push(if count == 1 { name } else { format!("{name}_{index}") });
                self.starts.push(start);
                start += number.bytes();
            }
        }
        true
    }
}
