//! The named columns of a cloud or a mesh, and the vertex that they fill in.

use glam::{DVec3, Vec3};

pub(crate) use crate::cloud::Colors;
use crate::{
    error::{Result, ensure},
    number::{ByteOrder, Number, parse_float},
};

/// Below this an f32 resolves a millimetre. Beyond it, text keeps all its digits whatever type it declares.
const F32_PRECISE_METRES: f64 = 8192.0;
/// The spherical harmonic of degree zero, 1 / (2 √π).
const CONSTANT_HARMONIC: f64 = std::f64::consts::FRAC_2_SQRT_PI / 4.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Vertex {
    pub position: DVec3,
    pub normal: Vec3,
    /// On the file's own scale.
    pub color: [f32; 3],
    pub intensity: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Position(usize),
    Normal(usize),
    Color(usize),
    /// 0x00RRGGBB.
    PackedColor,
    Intensity,
    /// An index among a cloud's extra values.
    Extra(usize),
}

/// From a stored number to the value that it stands for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    Plain,
    Scaled {
        scale: f64,
        offset: f64,
    },
    Bits {
        shift: u8,
        mask: u8,
    },
    /// A Gaussian splat's first coefficient, to a channel from 0 to 255.
    Harmonic,
}

impl Reading {
    #[inline]
    pub fn apply(self, values: &mut [f64]) {
        let values = values.iter_mut();
        match self {
            Self::Plain => {}
            Self::Scaled { scale, offset } => values.for_each(|value| *value = *value * scale + offset),
            Self::Bits { shift, mask } => values.for_each(|value| *value = ((*value as u8 >> shift) & mask).into()),
            Self::Harmonic => {
                values.for_each(|value| *value = ((0.5 + CONSTANT_HARMONIC * *value).clamp(0.0, 1.0) * 255.0).round())
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Column {
    pub number: Number,
    pub reading: Reading,
    pub role: Option<Role>,
}

impl Column {
    pub fn named(name: &str, number: Number) -> Self {
        let name = name.to_ascii_lowercase();
        let role = match name.as_str() {
            "x" => Some(Role::Position(0)),
            "y" => Some(Role::Position(1)),
            "z" => Some(Role::Position(2)),
            "nx" | "normal_x" => Some(Role::Normal(0)),
            "ny" | "normal_y" => Some(Role::Normal(1)),
            "nz" | "normal_z" => Some(Role::Normal(2)),
            "r" | "red" | "diffuse_red" | "f_dc_0" => Some(Role::Color(0)),
            "g" | "green" | "diffuse_green" | "f_dc_1" => Some(Role::Color(1)),
            "b" | "blue" | "diffuse_blue" | "f_dc_2" => Some(Role::Color(2)),
            "rgb" | "rgba" if number.bytes() >= 4 => Some(Role::PackedColor),
            "intensity" | "scalar_intensity" => Some(Role::Intensity),
            _ => None,
        };
        let reading = if role.is_some() && name.starts_with("f_dc_") { Reading::Harmonic } else { Reading::Plain };
        Self { number, reading, role }
    }

    pub fn unused(number: Number) -> Self {
        Self { number, reading: Reading::Plain, role: None }
    }

    /// The type that holds its values, once they are read.
    pub fn value_type(self) -> Number {
        match self.reading {
            Reading::Plain => self.number,
            Reading::Scaled { .. } if self.number.bytes() <= 2 => Number::F32,
            Reading::Scaled { .. } => Number::F64,
            Reading::Bits { .. } | Reading::Harmonic => Number::U8,
        }
    }

    /// The shift and mask of a value that lies within a byte, and so need not pass through a float.
    pub fn bits(self) -> Option<(u8, u8)> {
        match (self.number, self.reading) {
            (Number::U8, Reading::Plain) => Some((0, u8::MAX)),
            (Number::U8, Reading::Bits { shift, mask }) => Some((shift, mask)),
            _ => None,
        }
    }

    /// Fills `values` from numbers that start `stride` bytes apart.
    #[inline]
    pub fn decode(self, stride: usize, bytes: &[u8], order: ByteOrder, values: &mut [f64]) {
        // Opaque colours are NaN as floats, so their bits must never pass through one.
        let holds_bits = self.role == Some(Role::PackedColor) && self.number == Number::F32;
        (if holds_bits { Number::U32 } else { self.number }).read_every(stride, bytes, order, values);
        self.reading.apply(values);
    }

    pub fn parse(self, word: &str) -> Result<f64> {
        let Some(role) = self.role else { return Ok(0.0) };
        let value = parse_float(word)?;
        let mut value = [match (role, self.number) {
            // Some writers print such a field's bits as an integer, others the float that has those bits.
            (Role::PackedColor, Number::F32) if !is_packed_integer(word) => (value as f32).to_bits().into(),
            (Role::Position(_), Number::F32) if value.abs() < F32_PRECISE_METRES => (value as f32).into(),
            _ => value,
        }];
        self.reading.apply(&mut value);
        Ok(value[0])
    }
}

fn is_packed_integer(word: &str) -> bool {
    word.parse::<u32>().is_ok() || word.parse::<i32>().is_ok()
}

#[inline]
pub(crate) fn unpack_color(packed: f64) -> [f32; 3] {
    let [blue, green, red, ..] = (packed as i64).to_le_bytes();
    [red.into(), green.into(), blue.into()]
}

impl Vertex {
    /// From one value for each column.
    #[inline]
    pub fn of(columns: &[Column], values: &[f64]) -> Self {
        let mut vertex = Self::default();
        for (column, value) in columns.iter().zip(values) {
            match column.role {
                Some(Role::Position(axis)) => vertex.position[axis] = *value,
                Some(Role::Normal(axis)) => vertex.normal[axis] = *value as f32,
                Some(Role::Color(channel)) => vertex.color[channel] = *value as f32,
                Some(Role::PackedColor) => vertex.color = unpack_color(*value),
                Some(Role::Intensity) => vertex.intensity = *value as f32,
                Some(Role::Extra(_)) | None => {}
            }
        }
        vertex
    }
}

/// What a file's vertices hold besides a position.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attributes {
    /// The type of a colour channel.
    pub color: Option<Number>,
    pub intensity: bool,
    pub normal: bool,
}

impl Attributes {
    /// Takes the role from columns that repeat another's, or that give a colour only in part or a second time.
    pub fn settle(columns: &mut [Column]) -> Result<Self> {
        let find = |role| columns.iter().position(|column| column.role == Some(role));
        let find_three = |role: fn(usize) -> Role| (0..3).map(|index| find(role(index))).collect::<Option<Vec<_>>>();
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let count = columns.iter().filter(|column| column.role == Some(Role::Position(axis))).count();
            ensure!(count == 1, "the header must name one {name} coordinate, but names {count}");
        }
        let (packed, intensity, normal) = (find(Role::PackedColor), find(Role::Intensity), find_three(Role::Normal));
        let channels = find_three(Role::Color).filter(|_| packed.is_none());
        let attributes = Self {
            color: packed.map(|_| Number::U8).or(channels.as_ref().map(|three| columns[three[0]].value_type())),
            intensity: intensity.is_some(),
            normal: normal.is_some(),
        };
        let triples = [find_three(Role::Position), normal, channels].into_iter().flatten().flatten();
        let chosen: Vec<usize> = triples.chain(packed).chain(intensity).collect();
        for (_, column) in columns.iter_mut().enumerate().filter(|(index, _)| !chosen.contains(index)) {
            column.role = None;
        }
        Ok(attributes)
    }
}
