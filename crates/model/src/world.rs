use std::{collections::BTreeMap, path::PathBuf};

use glam::{DAffine3, DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::{Bounds, LayerSpec, Style, UpAxis};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct WorldId(pub u32);

/// Where a board or a world stands on the canvas.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub position: DVec3,
    pub rotation: DQuat,
    pub scale: f64,
}

impl Default for Placement {
    fn default() -> Self {
        Self { position: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: 1.0 }
    }
}

impl Placement {
    pub fn affine(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(DVec3::splat(self.scale), self.rotation.normalize(), self.position)
    }
}

/// What a source says of its world before the first row. It heads the recording.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorldInfo {
    pub name: String,
    pub up: UpAxis,
    /// The extent in the world's own frame, when it is known ahead.
    pub bounds: Option<Bounds>,
    /// The path of the pose that the camera and the ceiling cut follow.
    pub agent: Option<String>,
    /// The metres in one unit of each axis, if the unit is not the metre.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<DVec3>,
    /// Its steps are entries of a list, so it opens at the first and not at the end.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_list: bool,
    /// Its file has no stamps, so the times are made up, and are neither compared nor saved.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unstamped: bool,
    /// The same for its poses' rotations.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unoriented: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorldStatus {
    Live,
    Finished,
    /// Recording ended early, for this reason.
    Stopped(String),
}

/// Who chooses the actions of a live episode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Driver {
    Agent,
    Person,
}

/// Where a world is cut open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Cut {
    /// Below the ceiling of the agent's storey or, with no agent, of a building's top one.
    #[default]
    Auto,
    Off,
    /// At this height above the world's base, in metres.
    At(f64),
    /// Keeps a slice: its middle's height above the world's base, and its thickness.
    Slice {
        middle: f64,
        thickness: f64,
    },
}

/// What a person chose for a world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorldLook {
    pub up: Option<UpAxis>,
    pub cut: Cut,
    /// In the world's own frame. Meshes and points outside it are not drawn.
    pub clip_box: Option<Bounds>,
    /// By the text of each layer's key.
    pub styles: BTreeMap<String, Style>,
}

/// The scenes of a file that has several, or the meanings of one that is ambiguous.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Readings {
    /// What is being chosen.
    pub subject: String,
    /// Each one's name, as `OpenFile` takes it, and what a person calls it.
    pub options: Vec<(String, String)>,
    pub chosen: String,
}

/// A world as it stands on the canvas. Its rows are in its recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct World {
    pub id: WorldId,
    pub info: WorldInfo,
    pub placement: Placement,
    pub look: WorldLook,
    pub recording: PathBuf,
    /// The recording is whole up to this length.
    pub recorded_bytes: u64,
    pub status: WorldStatus,
    /// The file that the recording was converted from, if it was.
    pub imported_from: Option<PathBuf>,
    /// The ways in which that file can be read, if there are several.
    #[serde(default)]
    pub readings: Option<Readings>,
    /// `recording` is another program's log, which is read where it lies.
    #[serde(default)]
    pub is_log: bool,
    /// `recording` holds only a sample of a large cloud's file, until the whole has been read.
    #[serde(default)]
    pub is_sketch: bool,
    /// What was wrong with its file without stopping it from opening.
    #[serde(default)]
    pub warnings: Vec<String>,
    pub driver: Option<Driver>,
    /// If `info` has no bounds: about how far its first rows reached, in its own frame.
    #[serde(default)]
    pub reach: Option<Bounds>,
    /// The agent that opened it with a tool, until that agent closes it.
    #[serde(default)]
    pub writer: Option<String>,
    /// A person put it here, so its first rows do not move it.
    #[serde(default)]
    pub placed_by_person: bool,
    /// It holds two agents of a comparison.
    #[serde(default)]
    pub contrast: Option<Box<crate::Contrast>>,
    /// Over its look, while a tour shows or hides layers. Only a viewer sets these.
    #[serde(skip)]
    pub borrowed_styles: BTreeMap<String, Style>,
}

impl World {
    pub fn up(&self) -> UpAxis {
        self.look.up.unwrap_or(self.info.up)
    }

    /// From the world's own frame to one in metres that is Y-up, with its origin under the middle of the world.
    pub fn upright(&self) -> DAffine3 {
        let turn =
            DAffine3::from_quat(self.up().to_y_up()) * DAffine3::from_scale(self.info.unit.unwrap_or(DVec3::ONE));
        let base = self.info.bounds.map_or(DVec3::ZERO, |bounds| {
            let turned = bounds.transformed(&turn);
            turned.center().with_y(turned.min.y)
        });
        DAffine3::from_translation(-base) * turn
    }

    pub fn to_canvas(&self) -> DAffine3 {
        self.placement.affine() * self.upright()
    }

    pub fn canvas_bounds(&self) -> Option<Bounds> {
        self.info.bounds.map(|bounds| bounds.transformed(&self.to_canvas()))
    }

    /// The room that it takes on the canvas, as far as that is known.
    pub fn footprint(&self) -> Option<Bounds> {
        self.info.bounds.or(self.reach).map(|bounds| bounds.transformed(&self.to_canvas()))
    }

    pub fn style<'a>(&'a self, layer: &'a LayerSpec) -> &'a Style {
        if self.borrowed_styles.is_empty() && self.look.styles.is_empty() {
            return &layer.style;
        }
        let key = layer.key.to_string();
        self.borrowed_styles.get(&key).or(self.look.styles.get(&key)).unwrap_or(&layer.style)
    }
}
