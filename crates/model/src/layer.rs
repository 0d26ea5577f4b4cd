use serde::{Deserialize, Serialize};

use crate::{
    Board, ClassMap, Depth, Detection, Image, Mask, Mesh, Occupancy, OrientedBox, Pinhole, Points, Pose, Probabilities,
    Span, Text, Trajectory, ValueMap,
};

/// When a row holds, on its world's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Time {
    pub step: u32,
    pub nanos: u64,
}

impl Time {
    /// How long a step lasts where no clock is given.
    pub const STEP_NANOS: u64 = 125_000_000;
}

macro_rules! layer_kinds {
    ($($variant:ident($payload:ty) $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum LayerKind { $($variant,)* }

        /// The content of one row.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum LayerData { $($variant($payload),)* }

        impl LayerKind {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }

        impl LayerData {
            pub fn kind(&self) -> LayerKind {
                match self { $(Self::$variant(_) => LayerKind::$variant,)* }
            }
        }
    };
}

layer_kinds! {
    Mesh(Mesh) "mesh",
    Points(Points) "points",
    Trajectory(Trajectory) "trajectory",
    Pose(Pose) "pose",
    Camera(Pinhole) "camera",
    Image(Image) "image",
    Depth(Depth) "depth",
    Occupancy(Occupancy) "occupancy",
    Boxes(Vec<OrientedBox>) "boxes",
    Scalar(f64) "scalar",
    Text(Text) "text",
    Board(Box<Board>) "board",
    ValueMap(ValueMap) "valuemap",
    ClassMap(ClassMap) "classmap",
    Mask(Mask) "mask",
    Detections(Vec<Detection>) "detections",
    Probabilities(Probabilities) "probabilities",
    Span(Box<Span>) "span",
}

impl LayerKind {
    /// Bulky rows are read when the playhead needs them; the others are read whole, for charts and marks.
    pub fn is_bulky(self) -> bool {
        matches!(self, Self::Mesh | Self::Points | Self::Image | Self::Depth | Self::Occupancy)
            || matches!(self, Self::ValueMap | Self::ClassMap | Self::Mask)
    }
}

/// Names a layer in its world. One path can hold several kinds, such as a camera and its pose.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LayerKey {
    pub path: String,
    pub kind: LayerKind,
}

impl LayerKey {
    pub fn new(path: impl Into<String>, kind: LayerKind) -> Self {
        Self { path: path.into(), kind }
    }

    /// It sorts before any other key at `path`.
    pub fn first_at(path: &str) -> Self {
        Self::new(path, LayerKind::Mesh)
    }
}

impl std::fmt::Display for LayerKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.path, self.kind.name())
    }
}

/// A path and each of its parents, nearest first: the frames whose poses it inherits.
pub fn lineage(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| path.rsplit_once('/').map(|(parent, _)| parent))
}

/// Which of a layer's rows show at the playhead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// All of them, at every time.
    Static,
    #[default]
    Latest,
    /// All of them up to the playhead.
    Accumulate,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColorBy {
    /// The data's own colours if it has any, else whatever suits its kind.
    #[default]
    Auto,
    Solid,
    Height,
    Intensity,
    Time,
    Speed,
    /// The scalar layer at this path.
    Scalar(String),
}

/// How a layer looks. What is left out takes its kind's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Style {
    pub hidden: bool,
    pub color_by: ColorBy,
    pub color: Option<[u8; 3]>,
    /// The width of points and lines, in logical pixels.
    pub size: Option<f32>,
    pub opacity: Option<f32>,
    /// The unit of a scalar.
    pub unit: Option<String>,
    /// Each row is also a mark on the timeline.
    pub marks: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerSpec {
    pub key: LayerKey,
    pub mode: Mode,
    pub style: Style,
    /// The path of the frame that this layer's path stands in, if that is not its parent path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame: Option<String>,
    /// Its latest row stays where its frame was at that row's time, and does not ride on with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stays: bool,
}

impl LayerSpec {
    pub fn new(path: impl Into<String>, kind: LayerKind, mode: Mode, style: Style) -> Self {
        Self { key: LayerKey::new(path, kind), mode, style, frame: None, stays: false }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub path: String,
    pub time: Time,
    pub data: LayerData,
}

/// One thing that a source says about its world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    /// Sets a layer's mode and style, before its first row. An undeclared layer shows its latest row.
    Declare(LayerSpec),
    Row(Row),
}

impl Entry {
    pub fn declare(path: &str, kind: LayerKind, mode: Mode, style: Style) -> Self {
        Self::Declare(LayerSpec::new(path, kind, mode, style))
    }

    pub fn row(path: &str, time: Time, data: LayerData) -> Self {
        Self::Row(Row { path: path.into(), time, data })
    }

    /// A static layer with one row.
    pub fn fixed(path: &str, data: LayerData, style: Style) -> [Self; 2] {
        [Self::declare(path, data.kind(), Mode::Static, style), Self::row(path, Time::default(), data)]
    }
}
