//! A LAS file's header, and the variable length records before and after its points.

use glam::DVec3;

use crate::{
    error::{Result, ensure, fault},
    input::{Input, text},
    number::Number,
    slab::Slab,
};

pub const MAGIC: &[u8] = b"LASF";
const FIRST_HEADER_BYTES: usize = 227;
const EXTENDED_HEADER_BYTES: usize = 375;

pub struct Header {
    pub version: [u8; 2],
    pub format: u8,
    pub is_compressed: bool,
    pub record_bytes: usize,
    pub points: u64,
    pub scale: DVec3,
    pub offset: DVec3,
    pub min: DVec3,
    pub max: DVec3,
    /// Where waveforms or extended records follow the points, if they do.
    pub points_end: Option<u64>,
    pub records: Vec<Record>,
    /// Where the extended records start, and their number.
    extended: (u64, u64),
    pub warnings: Vec<String>,
}

pub struct Record {
    user: String,
    id: u64,
    data: Vec<u8>,
}

/// A little-endian integer of any size up to eight bytes.
pub fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte))
}

/// Text that ends at a NUL.
pub fn label(bytes: &[u8]) -> String {
    text(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).trim().into()
}

impl Header {
    /// Leaves the input at the first point.
    pub fn read(input: &mut Input) -> Result<Self> {
        ensure!(input.head().starts_with(MAGIC), "byte 0: a LAS file starts with \"LASF\"");
        let mut bytes = input.bytes(FIRST_HEADER_BYTES)?.to_vec();
        let version @ [major, minor] = [bytes[24], bytes[25]];
        ensure!(major == 1 && minor <= 5, "byte 24: LAS {major}.{minor} is not a known version");
        let (size, first_point) = (unsigned(&bytes[94..96]) as usize, unsigned(&bytes[96..100]) as usize);
        ensure!(size >= FIRST_HEADER_BYTES, "byte 94: a header of {size} bytes is too small");
        ensure!(first_point >= size, "byte 96: the points start at byte {first_point}, inside the header");
        bytes.extend_from_slice(input.bytes(first_point - FIRST_HEADER_BYTES)?);

        let vector = |at: usize, step: usize| {
            DVec3::from([0, 1, 2].map(|axis| Number::F64.little_endian(&bytes[at + step * axis..])))
        };
        let (scale, offset) = (vector(131, 8), vector(155, 8));
        ensure!(
            scale.is_finite() && scale.cmpne(DVec3::ZERO).all(),
            "byte 131: the scale {scale} is zero or not finite"
        );
        ensure!(offset.is_finite(), "byte 155: the offset {offset} is not finite");
        let later = |since: u8, at: usize, length: usize| {
            bytes[..size].get(at..at + length).filter(|_| minor >= since).map_or(0, unsigned)
        };
        let extended = if size >= EXTENDED_HEADER_BYTES { (later(4, 235, 8), later(4, 243, 4)) } else { (0, 0) };
        let followers = [later(3, 227, 8), if extended.1 > 0 { extended.0 } else { 0 }];
        let mut header = Self {
            version,
            format: bytes[104] & 0x3f,
            is_compressed: bytes[104] & 0xc0 != 0,
            record_bytes: unsigned(&bytes[105..107]) as usize,
            points: Some(later(4, 247, 8)).filter(|count| *count > 0).unwrap_or(unsigned(&bytes[107..111])),
            scale,
            offset,
            min: vector(187, 16),
            max: vector(179, 16),
            points_end: followers.into_iter().filter(|start| *start >= first_point as u64).min(),
            records: Vec::new(),
            extended,
            warnings: Vec::new(),
        };
        header.add_records(&bytes[size..], size as u64, unsigned(&bytes[100..104]), 2);
        Ok(header)
    }

    /// `tail` is the rest of the file from byte `start`.
    pub fn add_extended_records(&mut self, tail: &Slab, start: u64) -> Result<()> {
        let (first, count) = self.extended;
        let skipped = first.checked_sub(start).filter(|_| count > 0).unwrap_or(u64::MAX);
        self.add_records(&tail.read(skipped..u64::MAX)?, first, count, 8);
        Ok(())
    }

    /// The two kinds of record differ in how many bytes give their length. Points do not depend on most of them.
    fn add_records(&mut self, mut bytes: &[u8], start: u64, count: u64, length_bytes: usize) {
        let whole = bytes.len();
        for done in 0..count {
            let at = start.saturating_add((whole - bytes.len()) as u64);
            let record = bytes.split_off(..52 + length_bytes).and_then(|head| {
                let data = bytes.split_off(..unsigned(&head[20..20 + length_bytes]) as usize)?;
                Some(Record { user: label(&head[2..18]), id: unsigned(&head[18..20]), data: data.into() })
            });
            let Some(record) = record else {
                let warning = fault!("byte {at}: only {done} of the {count} variable length records are whole");
                return self.warnings.push(warning.0);
            };
            self.records.push(record);
        }
    }

    pub fn record(&self, user: &str, id: u16) -> Option<&[u8]> {
        let record = self.records.iter().find(|record| record.user == user && record.id == u64::from(id));
        record.map(|record| record.data.as_slice())
    }
}
