//! A decoded message, whatever its encoding. What it lacks reads as zero or empty, as in protobuf.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use canvas_model::Pose;
use glam::{DQuat, DVec3};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

impl Number {
    pub fn width(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// From the start of `bytes`, or NaN if they are too few.
    #[inline]
    pub fn read(self, bytes: &[u8], is_big_endian: bool) -> f64 {
        macro_rules! read {
            ($type:ty) => {
                bytes.first_chunk().map_or(f64::NAN, |bytes| {
                    (if is_big_endian { <$type>::from_be_bytes(*bytes) } else { <$type>::from_le_bytes(*bytes) }) as f64
                })
            };
        }
        match self {
            Self::U8 => read!(u8),
            Self::I8 => read!(i8),
            Self::U16 => read!(u16),
            Self::I16 => read!(i16),
            Self::U32 => read!(u32),
            Self::I32 => read!(i32),
            Self::U64 => read!(u64),
            Self::I64 => read!(i64),
            Self::F32 => read!(f32),
            Self::F64 => read!(f64),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value<'a> {
    #[default]
    Missing,
    Number(f64),
    Text(Cow<'a, str>),
    /// An array of numbers, where it lies in the message.
    Packed {
        number: Number,
        is_big_endian: bool,
        bytes: &'a [u8],
    },
    List(Vec<Value<'a>>),
    Record(Cow<'a, [String]>, Vec<Value<'a>>),
}

static MISSING: Value = Value::Missing;

impl<'a> std::ops::Index<&str> for Value<'a> {
    type Output = Value<'a>;

    /// In any letter case, since ROS 1 and Foxglove have `K` where ROS 2 has `k`.
    fn index(&self, name: &str) -> &Value<'a> {
        self.fields().find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or(&MISSING, |(_, value)| value)
    }
}

impl<'a> Value<'a> {
    pub fn fields(&self) -> impl Iterator<Item = (&String, &Value<'a>)> {
        let (names, values): (&[_], &[_]) =
            if let Self::Record(names, values) = self { (names, values) } else { (&[], &[]) };
        names.iter().zip(values)
    }

    pub fn exists(&self) -> bool {
        !matches!(self, Self::Missing)
    }

    /// Itself, or `other` if it is missing.
    pub fn or<'s>(&'s self, other: &'s Self) -> &'s Self {
        if self.exists() { self } else { other }
    }

    /// The first of these fields that it has.
    pub fn any(&self, names: &[&str]) -> &Self {
        names.iter().map(|name| &self[name]).find(|value| value.exists()).unwrap_or(&MISSING)
    }

    pub fn number(&self) -> f64 {
        if let Self::Number(number) = self { *number } else { 0.0 }
    }

    /// A count or a code.
    pub fn whole(&self) -> usize {
        self.number() as u32 as usize
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The items of the list `name`, or itself if it has no such field.
    pub fn one_or_many(&self, name: &str) -> &[Self] {
        if self[name].exists() { self[name].items() } else { std::slice::from_ref(self) }
    }

    /// Of an array of either kind.
    pub fn count(&self) -> usize {
        if let Self::Packed { number, bytes, .. } = self { bytes.len() / number.width() } else { self.items().len() }
    }

    pub fn number_at(&self, index: usize) -> Option<f64> {
        match self {
            Self::Packed { number, is_big_endian, bytes } if index < self.count() => {
                Some(number.read(&bytes[index * number.width()..], *is_big_endian))
            }
            _ => self
                .items()
                .get(index)
                .and_then(|item| if let Self::Number(number) = item { Some(*number) } else { None }),
        }
    }

    /// JSON has null for what is not a number.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        (0..self.count()).map(|index| self.number_at(index).unwrap_or(f64::NAN))
    }

    /// JSON has them as base64, or as a list.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Packed { bytes, .. } => Cow::Borrowed(bytes),
            Self::Text(text) => STANDARD_NO_PAD.decode(text.trim_end_matches('=')).unwrap_or_default().into(),
            _ => self.numbers().map(|number| number as i64 as u8).collect(),
        }
    }

    pub fn vector(&self) -> DVec3 {
        DVec3::from_array(["x", "y", "z"].map(|axis| self[axis].number()))
    }

    /// Of a pose or a transform. A quaternion that was left at zero is no rotation.
    pub fn pose(&self) -> Pose {
        let turn = self.any(&["orientation", "rotation"]);
        let turn = DQuat::from_array(["x", "y", "z", "w"].map(|part| turn[part].number()));
        let rotation = if turn.length_squared() < 1e-12 { DQuat::IDENTITY } else { turn.normalize() };
        Pose { position: self.any(&["position", "translation"]).vector(), rotation }
    }

    /// Of a time or a duration, unless that is zero.
    pub fn nanos(&self) -> Option<u64> {
        let seconds = self.any(&["sec", "seconds", "secs"]).whole() as u64;
        let nanos = self.any(&["nanosec", "nsec", "nanos", "nsecs"]).whole() as u64;
        Some(seconds * 1_000_000_000 + nanos).filter(|nanos| *nanos > 0)
    }

    /// When a message says that it was measured.
    pub fn stamp(&self) -> Option<u64> {
        self["header"]["stamp"].or(self.any(&["timestamp", "stamp"])).nanos()
    }

    /// The frame that a message's coordinates are in.
    pub fn frame(&self) -> &str {
        crate::topic::path_of(self["header"]["frame_id"].or(self.any(&["frame_id", "parent_frame_id"])).text())
    }
}
