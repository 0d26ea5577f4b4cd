//! Colours whose scale is settled once for the whole file, since wide types often hold 0 to 255.

use glam::{DVec3, U64Vec3, Vec3};

use super::batch::pick;
use crate::number::Number;

pub(crate) enum Colors {
    None,
    Bytes(Vec<[u8; 3]>),
    Words(Vec<[u16; 3]>),
    Wide { channels: Vec<[f32; 3]>, is_float: bool },
}

/// Files that say `char` mean the same bits as `uchar`.
fn byte(channel: f32) -> u8 {
    (channel as i32).min(255) as u8
}

/// Works on the channels end to end, so that the loop is vectorised.
fn narrowed<T: Copy>(colors: &[[T; 3]], narrow: impl Fn(T) -> u8) -> Vec<[u8; 3]> {
    let mut bytes = vec![[0; 3]; colors.len()];
    bytes.as_flattened_mut().iter_mut().zip(colors.as_flattened()).for_each(|(byte, channel)| *byte = narrow(*channel));
    bytes
}

impl Colors {
    pub fn new(channel: Option<Number>) -> Self {
        match channel {
            None => Self::None,
            Some(Number::U8 | Number::I8) => Self::Bytes(Vec::new()),
            Some(Number::U16) => Self::Words(Vec::new()),
            Some(number) => Self::Wide { channels: Vec::new(), is_float: number.is_float() },
        }
    }

    #[inline]
    pub fn push(&mut self, color: [f32; 3]) {
        self.extend(std::iter::once(color));
    }

    #[inline]
    pub fn extend(&mut self, colors: impl Iterator<Item = [f32; 3]>) {
        match self {
            Self::None => {}
            Self::Bytes(bytes) => bytes.extend(colors.map(|[r, g, b]| [byte(r), byte(g), byte(b)])),
            Self::Words(words) => words.extend(colors.map(|[r, g, b]| [r as u16, g as u16, b as u16])),
            Self::Wide { channels, .. } => channels.extend(colors),
        }
    }

    pub fn into_bytes(self) -> Vec<[u8; 3]> {
        let full = self.full_scale(self.peak());
        self.into_scaled(full)
    }

    pub(super) fn pick(&self, ids: &[u32]) -> Self {
        match self {
            Self::None => Self::None,
            Self::Bytes(bytes) => Self::Bytes(pick(bytes, ids)),
            Self::Words(words) => Self::Words(pick(words, ids)),
            Self::Wide { channels, is_float } => Self::Wide { channels: pick(channels, ids), is_float: *is_float },
        }
    }

    /// The brightest channel, on the file's own scale.
    pub(super) fn peak(&self) -> f32 {
        match self {
            Self::None => 0.0,
            Self::Bytes(bytes) => bytes.as_flattened().iter().copied().fold(0, u8::max).into(),
            Self::Words(words) => words.as_flattened().iter().copied().fold(0, u16::max).into(),
            Self::Wide { channels, .. } => {
                channels.as_flattened().iter().copied().filter(|value| value.is_finite()).fold(0.0, f32::max)
            }
        }
    }

    /// The value that stands for full brightness in a file with this peak.
    pub(super) fn full_scale(&self, peak: f32) -> f32 {
        match peak {
            ..2.0 if matches!(self, Self::Wide { is_float: true, .. }) => 1.0,
            ..256.0 => 255.0,
            _ => 65_535.0,
        }
    }

    /// Of every colour, from 0 to 255 but before any rounding.
    pub(super) fn sum(&self, full: f32) -> Option<DVec3> {
        fn whole<T: Copy + Into<u64>>(colors: &[[T; 3]], most: u64) -> DVec3 {
            let widen = |&[r, g, b]: &[T; 3]| U64Vec3::new(r.into(), g.into(), b.into()).min(U64Vec3::splat(most));
            colors.iter().map(widen).sum::<U64Vec3>().as_dvec3()
        }
        let sum = match self {
            Self::None => return None,
            Self::Bytes(bytes) => return Some(whole(bytes, 255)),
            Self::Words(words) => whole(words, full as u64),
            Self::Wide { channels, .. } => {
                let shown = |channel: f32| if channel > 0.0 { channel.min(full) } else { 0.0 };
                channels.iter().map(|color| Vec3::from(color.map(shown)).as_dvec3()).sum()
            }
        };
        Some(sum * (255.0 / f64::from(full)))
    }

    pub(super) fn into_scaled(self, full: f32) -> Vec<[u8; 3]> {
        let scale = |channel: f32| (channel * (255.0 / full) + 0.5) as u8;
        match self {
            Self::None => Vec::new(),
            Self::Bytes(bytes) => bytes,
            Self::Words(words) if full > 255.0 => narrowed(&words, |word| (word.saturating_add(128) / 257) as u8),
            Self::Words(words) => narrowed(&words, |word| word.min(255) as u8),
            Self::Wide { channels, .. } => narrowed(&channels, scale),
        }
    }
}
