use std::collections::BTreeMap;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::{Item, WorldId};

/// How steeply the camera looks down when it frames a floor plan, in radians.
pub const OVERVIEW_PITCH: f64 = 1.0;

/// A camera that looks at `focus` from `radius` metres away.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Orbit {
    pub focus: DVec3,
    /// Radians about +Y; at zero the camera looks along −Z.
    pub yaw: f64,
    /// Radians above the horizon.
    pub pitch: f64,
    pub radius: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Theme {
    #[default]
    Dark,
    Light,
}

/// How the window was left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    pub camera: Option<Orbit>,
    pub theme: Theme,
    /// In logical pixels.
    pub window_size: Option<[u32; 2]>,
    /// On the desktop, in pixels.
    pub window_position: Option<[i32; 2]>,
    pub outline_hidden: bool,
    pub minimap_hidden: bool,
    /// The tab that is being looked at.
    pub active_tab: Option<Item>,
    pub inspector_hidden: bool,
    /// The panel of what an agent thinks, calls and costs, and its width.
    pub traces_shown: bool,
    pub traces_width: Option<f32>,
    pub thoughts_shown: bool,
    pub chat_shown: bool,
    pub chat_width: Option<f32>,
    /// What was typed and not sent. It stays out of canvas files.
    pub chat_draft: String,
    pub speaks_replies: bool,
    /// The world on the timeline.
    pub active_world: Option<WorldId>,
    pub selected: Option<Item>,
    /// In nanoseconds. A world that is not listed shows its end.
    pub playheads: BTreeMap<u32, u64>,
}
