//! Numbers, in binary and as text.

use crate::error::{Result, fault, quote};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Number {
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The value that stands for 1 when this type holds a fraction.
    pub fn full_scale(self) -> f64 {
        match self {
            Self::I8 => i8::MAX.into(),
            Self::U8 => u8::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::U16 => u16::MAX.into(),
            _ => 1.0,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    #[inline]
    pub fn read(self, bytes: &[u8], order: ByteOrder) -> f64 {
        if order == ByteOrder::Little {
            return self.little_endian(bytes);
        }
        let mut reversed = [0; 8];
        reversed.iter_mut().zip(bytes[..self.bytes()].iter().rev()).for_each(|(slot, byte)| *slot = *byte);
        self.little_endian(&reversed)
    }

    /// Reads the start of `bytes`, whose length the caller has checked.
    pub fn little_endian(self, bytes: &[u8]) -> f64 {
        fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
            *bytes.first_chunk().expect("the caller checked the length")
        }
        match self {
            Self::I8 => i8::from_le_bytes(first(bytes)).into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes(first(bytes)).into(),
            Self::U16 => u16::from_le_bytes(first(bytes)).into(),
            Self::I32 => i32::from_le_bytes(first(bytes)).into(),
            Self::U32 => u32::from_le_bytes(first(bytes)).into(),
            Self::I64 => i64::from_le_bytes(first(bytes)) as f64,
            Self::U64 => u64::from_le_bytes(first(bytes)) as f64,
            Self::F32 => f32::from_le_bytes(first(bytes)).into(),
            Self::F64 => f64::from_le_bytes(first(bytes)),
        }
    }
}

pub(crate) fn parse_float(word: &str) -> Result<f64> {
    word.parse().or_else(|_| {
        // Microsoft's C library prints -nan(ind), 1.#QNAN and 1.#INF.
        let unsigned = word.trim_start_matches(['-', '+']);
        if unsigned.starts_with("nan(") || unsigned.starts_with("1.#") {
            return Ok(f64::NAN);
        }
        let hint = if word.contains(',') { "; write it with a decimal point and no commas" } else { "" };
        Err(fault!("{} is not a number{hint}", quote(word)))
    })
}

pub(crate) fn parse_count(word: &str) -> Result<u64> {
    word.parse().map_err(|_| fault!("{} is not a count", quote(word)))
}
