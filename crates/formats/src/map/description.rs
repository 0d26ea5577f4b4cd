//! The YAML file that places a map's image and says how to read its shades.

use std::path::{Path, PathBuf};

use canvas_model::limits;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    error::{Result, ensure, fault, quote},
    input::text,
    number::parse_float,
};

pub const MOST_BYTES: u64 = 1 << 20;
pub const USUAL_FREE_THRESHOLD: f64 = 0.196;
const USUAL_OCCUPIED_THRESHOLD: f64 = 0.65;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Trinary,
    Scale,
    Raw,
}

pub struct Description {
    pub image: String,
    pub resolution: f64,
    /// The x, y and yaw of the image's bottom left corner.
    pub origin: [f64; 3],
    pub negate: bool,
    pub occupied_threshold: f64,
    pub free_threshold: f64,
    pub mode: Mode,
    pub warnings: Vec<String>,
}

/// Scalars are taken as they come, since `map_server` also reads numbers that are quoted.
#[derive(Deserialize)]
struct Keys {
    image: Option<String>,
    resolution: Option<Value>,
    origin: Option<Vec<Value>>,
    negate: Option<Value>,
    occupied_thresh: Option<Value>,
    free_thresh: Option<Value>,
    mode: Option<String>,
    rosbag2_bagfile_information: Option<serde::de::IgnoredAny>,
}

impl Description {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = text(bytes);
        let keys: Keys = serde_saphyr::from_str(&text).map_err(|error| {
            let cause = error.without_snippet().to_string();
            fault!("this is not a ROS map's YAML: {}", cause.lines().next().unwrap_or_default())
        })?;
        ensure!(
            keys.rosbag2_bagfile_information.is_none(),
            "this describes a ROS 2 bag; open the .mcap or .db3 file beside it"
        );
        let missing = |key: &str| fault!("there is no \"{key}\"; a ROS map's YAML needs image, resolution and origin");
        let at = |key: &str| place(&text, key);
        let number = |key: &str, value: &Value| {
            let number = parse_float(&scalar(value)).map_err(|fault| fault.at(at(key)))?;
            ensure!(number.abs() < limits::DISTANCE, "{}: {number} is out of range", at(key));
            Ok(number)
        };

        let image = keys.image.filter(|name| !name.is_empty()).ok_or_else(|| missing("image"))?;
        let resolution = number("resolution", &keys.resolution.ok_or_else(|| missing("resolution"))?)?;
        ensure!((resolution as f32).is_normal() && resolution > 0.0, "{}: it must be above zero", at("resolution"));
        let origin = keys.origin.ok_or_else(|| missing("origin"))?;
        let [x, y, yaw] = &origin[..] else {
            return Err(fault!("{}: it needs x, y and yaw, but has {} values", at("origin"), origin.len()));
        };
        let mut warnings = Vec::new();
        // The ROS 1 saver writes this for a grid whose orientation was never set.
        let is_unset = parse_float(&scalar(yaw)).is_ok_and(f64::is_nan);
        warnings.extend(is_unset.then(|| format!("{}: the yaw is not a number, so 0 is used", at("origin"))));
        let origin = [number("origin", x)?, number("origin", y)?, if is_unset { 0.0 } else { number("origin", yaw)? }];

        let mut threshold = |key: &str, value: Option<Value>, usual: f64| {
            warnings.extend(
                value.is_none().then(|| format!("there is no \"{key}\", which map_server needs; {usual} is used")),
            );
            value.map_or(Ok(usual), |value| number(key, &value))
        };
        let occupied_threshold = threshold("occupied_thresh", keys.occupied_thresh, USUAL_OCCUPIED_THRESHOLD)?;
        let free_threshold = threshold("free_thresh", keys.free_thresh, USUAL_FREE_THRESHOLD)?;
        let negate = match keys.negate.map_or("0".into(), |value| scalar(&value).to_ascii_lowercase()).as_str() {
            "0" | "0.0" | "false" | "no" | "off" => false,
            "1" | "1.0" | "true" | "yes" | "on" => true,
            other => return Err(fault!("{}: {} is not 0, 1, false or true", at("negate"), quote(other))),
        };
        let mode = match keys.mode.map(|mode| mode.to_ascii_lowercase()).as_deref() {
            None | Some("trinary") => Mode::Trinary,
            Some("scale") => Mode::Scale,
            Some("raw") => Mode::Raw,
            Some(other) => return Err(fault!("{}: {} is not trinary, scale or raw", at("mode"), quote(other))),
        };
        if mode != Mode::Raw
            && (free_threshold > occupied_threshold || free_threshold < 0.0 || occupied_threshold > 1.0)
        {
            warnings.push("free_thresh and occupied_thresh should rise in that order, from 0 to 1".into());
        }
        Ok(Self { image, resolution, origin, negate, occupied_threshold, free_threshold, mode, warnings })
    }

    /// Savers write the path that the image had on the robot, so an image of that name beside the YAML also serves.
    pub fn image_path(&self, yaml: &Path) -> PathBuf {
        let named = yaml.with_file_name("").join(&self.image);
        let beside = yaml.with_file_name(self.image.rsplit(['/', '\\']).next().unwrap_or_default());
        if !named.exists() && beside.is_file() { beside } else { named }
    }
}

fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into())
}

/// A key, with its line if it starts one.
fn place(text: &str, key: &str) -> String {
    let line = text.lines().position(|line| line.trim_start().starts_with(key));
    line.map_or(key.into(), |index| format!("line {}: {key}", index + 1))
}
