//! What one row of each kind of layer holds.

use glam::{DQuat, DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Array, Bounds, Pose};

/// Finite points, as offsets from an f64 origin so that far coordinates keep their precision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Points {
    pub origin: DVec3,
    pub positions: Array<Vec3>,
    /// sRGB; one per point, or none.
    pub colors: Array<[u8; 3]>,
    /// One per point, or none.
    pub intensities: Array<f32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<Attribute>,
}

/// Something else that is known of each point, such as its class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    pub values: Values,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Values {
    U8(Array<u8>),
    F32(Array<f32>),
    F64(Array<f64>),
}

impl Values {
    pub fn count(&self) -> usize {
        match self {
            Self::U8(values) => values.len(),
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    pub fn get(&self, index: usize) -> Option<f64> {
        match self {
            Self::U8(values) => values.get(index).copied().map(f64::from),
            Self::F32(values) => values.get(index).copied().map(f64::from),
            Self::F64(values) => values.get(index).copied(),
        }
    }
}

/// Triangles, as offsets from an f64 origin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    pub origin: DVec3,
    pub parts: Vec<MeshPart>,
    pub textures: Vec<Image>,
}

impl Mesh {
    pub fn bounds(&self) -> Option<Bounds> {
        let offsets = self.parts.iter().flat_map(|part| part.positions.iter());
        Bounds::around(offsets.map(|offset| self.origin + offset.as_dvec3()))
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> + '_ {
        self.parts.iter().flat_map(|part| part.triangles.iter().map(|ids| ids.map(|id| part.positions[id as usize])))
    }
}

/// Triangles that share a material. Their colour is `tint` × vertex colour × texture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeshPart {
    pub positions: Array<Vec3>,
    /// Counter-clockwise from the front.
    pub triangles: Array<[u32; 3]>,
    /// One per vertex, or none for flat shading.
    pub normals: Array<Vec3>,
    /// sRGB; one per vertex, or none.
    pub colors: Array<[u8; 3]>,
    /// One per vertex, or none. (0, 0) is the texture's top left.
    pub uvs: Array<[f32; 2]>,
    /// An index into [`Mesh::textures`].
    pub texture: Option<u32>,
    /// The texture is cut away where its alpha is below this, as for leaves.
    #[serde(default)]
    pub alpha_cutoff: Option<f32>,
    /// Linear RGB.
    pub tint: [f32; 3],
    /// The colours already hold the lighting, as a scan's do.
    pub unlit: bool,
}

impl Default for MeshPart {
    fn default() -> Self {
        Self {
            positions: Array::default(),
            triangles: Array::default(),
            normals: Array::default(),
            colors: Array::default(),
            uvs: Array::default(),
            texture: None,
            alpha_cutoff: None,
            tint: [1.0; 3],
            unlit: false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trajectory {
    pub positions: Array<DVec3>,
    /// Nanoseconds on the world's clock, ascending; one per position, or none to use the row's time.
    pub times: Array<u64>,
    /// One per position, or none. They are not drawn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rotations: Array<DQuat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageEncoding {
    Rgb8,
    Rgba8,
    Png,
    Jpeg,
}

/// An sRGB image, top row first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    pub encoding: ImageEncoding,
    pub data: Array<u8>,
}

/// Planar depth, top row first. Zero means that nothing was hit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Depth {
    pub width: u32,
    pub height: u32,
    pub metres: Array<f32>,
}

/// A level map. In the grid's own frame, columns grow with +X and rows with +Z.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occupancy {
    /// Places the outer corner of the first cell, at the floor's height.
    pub corner: Pose,
    /// Metres per cell.
    pub resolution: f32,
    pub columns: u32,
    pub rows: u32,
    pub cells: Array<u8>,
}

impl Occupancy {
    pub const UNKNOWN: u8 = 0;
    pub const FREE: u8 = 1;
    pub const OCCUPIED: u8 = 2;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrientedBox {
    pub center: Pose,
    pub size: Vec3,
    pub label: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Debug,
    #[default]
    Info,
    Success,
    Warning,
    Error,
}

/// A line of a log or, with a position, a label in the world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Text {
    pub text: String,
    pub level: Level,
    pub position: Option<DVec3>,
}
