//! Rows that say what a policy believes.

use serde::{Deserialize, Serialize};

use crate::{Array, Pose};

/// A number for each cell of a level grid, which lies as an [`crate::Occupancy`] does. NaN is no value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueMap {
    pub corner: Pose,
    pub resolution: f32,
    pub columns: u32,
    pub rows: u32,
    pub values: Array<f32>,
    /// What the colours span. Without it, this row's least and greatest value.
    #[serde(default)]
    pub range: Option<[f32; 2]>,
}

/// A class for each cell of a level grid, which lies as an [`crate::Occupancy`] does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassMap {
    pub corner: Pose,
    pub resolution: f32,
    pub columns: u32,
    pub rows: u32,
    pub ids: Array<u32>,
    #[serde(default)]
    pub classes: Vec<Class>,
}

/// A class for each pixel, top row first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    pub width: u32,
    pub height: u32,
    pub ids: Array<u32>,
    #[serde(default)]
    pub classes: Vec<Class>,
}

/// Names an id. Ids with one name share a colour, and 0 is clear unless it is named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    pub id: u32,
    pub name: String,
    #[serde(default)]
    pub color: Option<[u8; 3]>,
}

/// Something found in the image whose path is this layer's, or its parent's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    /// Left, top, right and bottom, in pixels.
    pub bounds: [f32; 4],
    #[serde(default)]
    pub label: String,
    #[serde(default)]
    pub score: Option<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probabilities {
    pub names: Vec<String>,
    /// One for each name.
    pub values: Vec<f32>,
    /// The index of the one that was taken.
    #[serde(default)]
    pub chosen: Option<u32>,
}
