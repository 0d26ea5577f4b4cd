//! The named columns of PCD and PLY, and the vertex that they fill in.

use glam::{DVec3, Vec3};

pub(crate) use crate::cloud::Colors;
use crate::{
    error::{Result, ensure},
    number::{ByteOrder, Number, parse_float},
};

/// Below this an f32 resolves a millimetre. Beyond it, text keeps all its digits whatever type it declares.
const F32_PRECISE_METRES: f64 = 8192.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Vertex {
    pub position: DVec3,
    pub normal: Vec3,
    /// On the file's own scale.
    pub color: [f32; 3],
    pub intensity: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Position(usize),
    Normal(usize),
    Color(usize),
    /// 0x00RRGGBB.
    PackedColor,
    Intensity,
}

#[derive(Clone, Copy)]
pub(crate) struct Column {
    pub number: Number,
    role: Option<Role>,
}

impl Column {
    pub fn named(name: &str, number: Number) -> Self {
        let role = match name.to_ascii_lowercase().as_str() {
            "x" => Some(Role::Position(0)),
            "y" => Some(Role::Position(1)),
            "z" => Some(Role::Position(2)),
            "nx" | "normal_x" => Some(Role::Normal(0)),
            "ny" | "normal_y" => Some(Role::Normal(1)),
            "nz" | "normal_z" => Some(Role::Normal(2)),
            "r" | "red" | "diffuse_red" => Some(Role::Color(0)),
            "g" | "green" | "diffuse_green" => Some(Role::Color(1)),
            "b" | "blue" | "diffuse_blue" => Some(Role::Color(2)),
            "rgb" | "rgba" if number.bytes() >= 4 => Some(Role::PackedColor),
            "intensity" | "scalar_intensity" => Some(Role::Intensity),
            _ => None,
        };
        Self { number, role }
    }

    pub fn unused(number: Number) -> Self {
        Self { number, role: None }
    }

    pub fn is_used(self) -> bool {
        self.role.is_some()
    }

    #[inline]
    pub fn read_binary(self, bytes: &[u8], order: ByteOrder, vertex: &mut Vertex) {
        let Some(role) = self.role else { return };
        // Opaque colours are NaN as floats, so their bits must never pass through one.
        let holds_bits = role == Role::PackedColor && self.number == Number::F32;
        vertex.set(role, if holds_bits { Number::U32 } else { self.number }.read(bytes, order));
    }

    pub fn read_text(self, word: &str, vertex: &mut Vertex) -> Result<()> {
        let Some(role) = self.role else { return Ok(()) };
        let value = parse_float(word)?;
        let value = match (role, self.number) {
            // Some writers print such a field's bits as an integer, others the float that has those bits.
            (Role::PackedColor, Number::F32) if !is_packed_integer(word) => (value as f32).to_bits().into(),
            (Role::Position(_), Number::F32) if value.abs() < F32_PRECISE_METRES => (value as f32).into(),
            _ => value,
        };
        vertex.set(role, value);
        Ok(())
    }
}

fn is_packed_integer(word: &str) -> bool {
    word.parse::<u32>().is_ok() || word.parse::<i32>().is_ok()
}

impl Vertex {
    #[inline]
    fn set(&mut self, role: Role, value: f64) {
        match role {
            Role::Position(axis) => self.position[axis] = value,
            Role::Normal(axis) => self.normal[axis] = value as f32,
            Role::Color(channel) => self.color[channel] = value as f32,
            Role::PackedColor => {
                let [blue, green, red, ..] = (value as i64).to_le_bytes();
                self.color = [red, green, blue].map(f32::from);
            }
            Role::Intensity => self.intensity = value as f32,
        }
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
    pub fn of(columns: &[Column]) -> Result<Self> {
        let find = |role| columns.iter().find(|column| column.role == Some(role)).map(|column| column.number);
        let has_three = |role: fn(usize) -> Role| (0..3).all(|index| find(role(index)).is_some());
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let count = columns.iter().filter(|column| column.role == Some(Role::Position(axis))).count();
            ensure!(count == 1, "the header must name one {name} coordinate, but names {count}");
        }
        let channels = find(Role::Color(0)).filter(|_| has_three(Role::Color));
        Ok(Self {
            color: find(Role::PackedColor).map(|_| Number::U8).or(channels),
            intensity: find(Role::Intensity).is_some(),
            normal: has_three(Role::Normal),
        })
    }
}
