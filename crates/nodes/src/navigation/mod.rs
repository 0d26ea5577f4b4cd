//! From depth and odometry to an action.

pub mod follow;
pub mod frontiers;
pub mod map;
pub mod plan;
pub mod points;

use anyhow::Result;
use canvas_graph::{Firing, Port, Wire};
use canvas_model::Pose;
use canvas_sim::{Sensors, navigator::Body};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Host;

const CATEGORY: &str = "Navigation";

/// For frames that do not come from the environment's camera.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Camera {
    /// In degrees. Without it, the environment's, or else 90.
    #[schemars(range(min = 1, max = 179))]
    hfov: Option<f32>,
    /// Metres above the pose, looking level. Without it, as the environment's camera is held, or else 1.25.
    #[schemars(range(min = 0, max = 100))]
    camera_height: Option<f64>,
}

impl Camera {
    pub fn body(&self, firing: &Firing) -> Result<Body> {
        let known = Host::of(firing)?.with_episode(|episode| Ok(episode.body())).ok().flatten();
        let mut body = known.unwrap_or_else(|| Sensors::default().body());
        if let Some(degrees) = self.hfov {
            body.camera = canvas_model::Pinhole::from_hfov(degrees, 1, 1);
        }
        body.mount = self.camera_height.map_or(body.mount, |metres| Pose::at(glam::DVec3::Y * metres));
        Ok(body)
    }

    /// With a lens that suits the frame, whose pixels are square.
    pub fn body_for(&self, firing: &Firing, depth: &canvas_model::Depth) -> Result<Body> {
        let body = self.body(firing)?;
        let mut camera = body.camera.resized(depth.width, depth.height);
        camera.fy = camera.fx;
        Ok(Body { camera, ..body })
    }
}

fn depth_port() -> Port {
    Port::new("depth", Wire::DEPTH).required().about("In metres.")
}

fn pose_port() -> Port {
    Port::new("pose", Wire::POSE).required().about("Where the agent is.")
}

fn map_port() -> Port {
    Port::new("map", Wire::ANY).required().about("From a Map node.")
}
