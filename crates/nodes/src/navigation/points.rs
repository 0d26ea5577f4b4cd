use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};
use canvas_model::Points;
use canvas_spatial::unproject;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CATEGORY, Camera, depth_port, pose_port};
use crate::values::Cloud;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Keeps every Nth pixel, across and down.
    #[schemars(range(min = 1))]
    every: usize,
    /// In metres of depth.
    #[schemars(range(min = 0))]
    furthest: f64,
    #[serde(flatten)]
    camera: Camera,
}

impl Default for Settings {
    fn default() -> Self {
        Self { every: 2, furthest: 10.0, camera: Camera::default() }
    }
}

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("depthToPoints", "Depth to points", CATEGORY, "Turns a depth frame into 3D points.")
        .input(depth_port())
        .input(pose_port())
        .input(Port::new("rgb", Wire::IMAGE).about("The same view, for their colours."))
        .output(Port::new("points", Wire::ANY).about("In the frame that the pose is in."))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { every, furthest, camera } = setup.settings()?;
        Ok(move |firing: &mut Firing| {
            let (depth, pose) = (firing.need_as("depth", Value::as_depth)?, firing.need_as("pose", Value::as_pose)?);
            let rgb = firing.input("rgb").and_then(Value::as_image).filter(|rgb| !rgb.data.is_empty());
            let (body, width) = (camera.body_for(firing, depth)?, depth.width as usize);
            let eye = body.eye(&pose);
            let (turn, mut points) = (eye.rotation.as_quat(), Points { origin: eye.position, ..Default::default() });
            for (pixel, point) in unproject::points(depth, &body.camera) {
                let (row, column) = (pixel / width, pixel % width);
                if row.is_multiple_of(every) && column.is_multiple_of(every) && f64::from(-point.z) <= furthest {
                    points.positions.push(turn * point);
                    points.colors.extend(rgb.map(|rgb| {
                        let row = row * rgb.height as usize / depth.height as usize;
                        rgb.data.as_chunks().0[row * rgb.width as usize + column * rgb.width as usize / width]
                    }));
                }
            }
            firing.output("points", Value::opaque(Cloud(points)));
            Ok(())
        })
    });
}
