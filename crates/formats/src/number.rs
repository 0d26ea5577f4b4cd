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
    F16,
    F32,
    F64,
}

impl Number {
    /// From a letter for signed, unsigned or float, and a size, as PCD and NumPy give them.
    pub fn coded(letter: char, bytes: u64) -> Option<Self> {
        let family: &[Self] = match letter.to_ascii_lowercase() {
            'i' => &[Self::I8, Self::I16, Self::I32, Self::I64],
            'u' => &[Self::U8, Self::U16, Self::U32, Self::U64],
            'f' => &[Self::F16, Self::F32, Self::F64],
            _ => &[],
        };
        family.iter().copied().find(|number| number.bytes() as u64 == bytes)
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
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
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Reads the start of `bytes`, whose length the caller has checked.
    #[inline]
    pub fn read(self, bytes: &[u8], order: ByteOrder) -> f64 {
        let mut value = [0.0];
        self.read_every(self.bytes(), bytes, order, &mut value);
        value[0]
    }

    pub fn little_endian(self, bytes: &[u8]) -> f64 {
        self.read(bytes, ByteOrder::Little)
    }

    /// Fills `values` with numbers that start `stride` bytes apart. The type is matched once, outside the loop.
    #[inline(always)]
    pub fn read_every(self, stride: usize, bytes: &[u8], order: ByteOrder, values: &mut [f64]) {
        macro_rules! fill {
            ($type:ty, $widen:expr) => {{
                let at = |index: usize| *bytes[index * stride..].first_chunk().expect("the caller checked the length");
                let slots = values.iter_mut().enumerate();
                match order {
                    ByteOrder::Little => slots.for_each(|(i, slot)| *slot = $widen(<$type>::from_le_bytes(at(i)))),
                    ByteOrder::Big => slots.for_each(|(i, slot)| *slot = $widen(<$type>::from_be_bytes(at(i)))),
                }
            }};
        }
        match self {
            Self::I8 => fill!(i8, f64::from),
            Self::U8 => fill!(u8, f64::from),
            Self::I16 => fill!(i16, f64::from),
            Self::U16 => fill!(u16, f64::from),
            Self::I32 => fill!(i32, f64::from),
            Self::U32 => fill!(u32, f64::from),
            Self::I64 => fill!(i64, |value| value as f64),
            Self::U64 => fill!(u64, |value| value as f64),
            Self::F16 => fill!(u16, from_half),
            Self::F32 => fill!(f32, f64::from),
            Self::F64 => fill!(f64, f64::from),
        }
    }
}

fn from_half(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff);
    let size = match (bits >> 10) & 0x1f {
        0 => fraction,
        31 => {
            if fraction == 0.0 {
                f64::INFINITY
            } else {
                f64::NAN
            }
        }
        exponent => (1024.0 + fraction) * f64::from(1u32 << (exponent - 1)),
    } / f64::from(1 << 24);
    if bits >> 15 == 0 { size } else { -size }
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
