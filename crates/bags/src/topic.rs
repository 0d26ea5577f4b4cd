//! Topics, and what their types are shown as.

use std::{borrow::Cow, collections::HashMap, sync::Arc};

use crate::{
    Result,
    schema::{Schema, Value},
    storage::{ZSTD_MAGIC, unpack},
};

/// With a frame's or a field's name after it, a path stays within the model's limit.
const LONGEST_NAME: usize = 160;

/// A topic's or a frame's name as part of a layer's path.
pub(crate) fn path_of(name: &str) -> &str {
    let name = name.trim_matches('/');
    &name[..name.floor_char_boundary(LONGEST_NAME)]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Transforms,
    StaticTransforms,
    Odometry,
    Pose,
    Path,
    Polygon,
    Camera,
    Log,
    Markers,
    Scene,
    Bulky(Bulk),
    /// Only its fields are shown.
    Other,
}

/// What is decoded only when the playhead needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bulk {
    PackedCloud,
    ListedCloud,
    Scan,
    Arrows,
    RawImage,
    CompressedImage,
    Map,
    Grid,
}

impl Role {
    fn of(topic: &str, schema: &str) -> Self {
        let mut words = schema.split(['/', '.', ':']).filter(|word| !matches!(*word, "" | "ros"));
        let package = words.next().unwrap_or_default().trim_end_matches("_msgs");
        match (package, words.next_back().unwrap_or_default()) {
            ("tf2", "TFMessage") | ("tf", "tfMessage") | ("foxglove", "FrameTransform" | "FrameTransforms") => {
                if topic.ends_with("tf_static") { Self::StaticTransforms } else { Self::Transforms }
            }
            ("nav" | "foxglove", "Odometry") => Self::Odometry,
            ("geometry", "PoseStamped" | "PoseWithCovarianceStamped" | "TransformStamped") => Self::Pose,
            ("foxglove", "PoseInFrame") => Self::Pose,
            ("nav", "Path") => Self::Path,
            ("geometry", "PolygonStamped") => Self::Polygon,
            ("sensor", "CameraInfo") | ("foxglove", "CameraCalibration") => Self::Camera,
            ("std", "String") if topic.contains("robot_description") => Self::Other,
            ("rcl_interfaces" | "rosgraph" | "foxglove", "Log") | ("std", "String") => Self::Log,
            ("visualization", "Marker" | "MarkerArray") => Self::Markers,
            ("foxglove", "SceneUpdate") => Self::Scene,
            ("sensor", "PointCloud2") | ("foxglove", "PointCloud") => Self::Bulky(Bulk::PackedCloud),
            ("sensor", "PointCloud") | ("geometry", "PointStamped") | ("nav", "GridCells") => {
                Self::Bulky(Bulk::ListedCloud)
            }
            ("foxglove", "Point3InFrame") => Self::Bulky(Bulk::ListedCloud),
            ("sensor", "LaserScan" | "MultiEchoLaserScan") | ("foxglove", "LaserScan") => Self::Bulky(Bulk::Scan),
            ("geometry", "PoseArray") | ("nav2", "ParticleCloud") => Self::Bulky(Bulk::Arrows),
            ("foxglove", "PosesInFrame") => Self::Bulky(Bulk::Arrows),
            ("sensor", "Image") | ("foxglove", "RawImage") => Self::Bulky(Bulk::RawImage),
            ("sensor" | "foxglove", "CompressedImage" | "CompressedVideo") => Self::Bulky(Bulk::CompressedImage),
            ("nav", "OccupancyGrid") | ("nav2", "Costmap") => Self::Bulky(Bulk::Map),
            ("foxglove", "Grid") => Self::Bulky(Bulk::Grid),
            _ => Self::Other,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Topic {
    /// Counts from zero in its log.
    pub id: usize,
    pub name: String,
    pub encoding: String,
    pub schema: Arc<Schema>,
    pub role: Role,
}

impl Topic {
    pub fn path(&self) -> &str {
        Some(path_of(&self.name)).filter(|path| !path.is_empty()).unwrap_or("unnamed")
    }

    /// rosbag2 can compress each message by itself. No CDR message starts as those do.
    pub fn is_packed(&self, bytes: &[u8]) -> bool {
        self.encoding == "cdr" && bytes.starts_with(ZSTD_MAGIC)
    }

    /// ROS puts a message's stamp, frame and format before its bulk.
    pub fn starts_with_its_head(&self, bytes: &[u8]) -> bool {
        matches!(self.encoding.as_str(), "cdr" | "ros1") && !self.is_packed(bytes)
    }

    /// Gives `with` the message's value. Of bytes that are only its start, that has the fields which they hold.
    pub fn decode<T>(&self, bytes: &[u8], is_whole: bool, with: impl FnOnce(&Value) -> Result<T>) -> Result<T> {
        let bytes = if self.is_packed(bytes) { Cow::Owned(unpack::whole("zstd", bytes)?) } else { bytes.into() };
        with(&self.schema.decode(&self.encoding, &bytes, is_whole)?)
    }
}

/// A log's topics. Channels that are alike, as in the files of a split bag, are one topic.
#[derive(Default)]
pub(crate) struct Topics {
    pub all: Vec<Arc<Topic>>,
    known: HashMap<(String, String, u32), usize>,
}

impl Topics {
    pub fn add(&mut self, name: String, encoding: String, schema: Arc<Schema>) -> Arc<Topic> {
        let id = *self.known.entry((name.clone(), encoding.clone(), schema.checksum)).or_insert(self.all.len());
        if id == self.all.len() {
            self.all.push(Arc::new(Topic { id, role: Role::of(&name, &schema.name), name, encoding, schema }));
        }
        self.all[id].clone()
    }
}
