use anyhow::Result;
use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};
use canvas_model::{Depth, Pose};
use canvas_sim::navigator::Body;
use canvas_spatial::unproject;
use glam::Vec3Swizzles;

use super::CATEGORY;
use crate::navigation::Camera;

/// Metres above the pose at which something is in the agent's way.
const IN_THE_WAY: std::ops::Range<f32> = 0.2..1.5;
/// Half the width of the strip that counts as ahead, in metres.
const HALF_WIDTH: f32 = 0.2;
/// Metres beyond which the way counts as open.
const FAR: f32 = 5.0;
/// Degrees to the left.
const LOOKS: [(&str, f32); 3] = [("ahead", 0.0), ("to your left", 30.0), ("to your right", -30.0)];

pub fn add(registry: &mut Registry) {
    let about = "Puts the goal's direction and the open floor into words, for a prompt.";
    let node_type = NodeType::new("describe", "Describe", CATEGORY, about)
        .input(Port::new("pose", Wire::POSE).required().about("Where the agent is."))
        .input(Port::new("goal", Wire::POSE))
        .input(Port::new("depth", Wire::DEPTH))
        .output(Port::new("text", Wire::TEXT));
    registry.add(node_type, |_| Ok(fire));
}

fn fire(firing: &mut Firing) -> Result<()> {
    let pose = firing.need_as("pose", Value::as_pose)?;
    let mut sentences = Vec::from_iter(firing.input("goal").and_then(Value::as_pose).map(|goal| bearing(&pose, &goal)));
    if let Some(depth) = firing.input("depth").and_then(Value::as_depth) {
        sentences.push(room(depth, &Camera::default().body_for(firing, depth)?));
    }
    firing.output("text", sentences.join(" "));
    Ok(())
}

fn bearing(pose: &Pose, goal: &Pose) -> String {
    let offset = pose.affine().inverse().transform_point3(goal.position).xz();
    let side = match (-offset.x).atan2(-offset.y).to_degrees().round() {
        0.0 => "straight ahead".into(),
        degrees @ 0.0.. => format!("{degrees}° to your left"),
        degrees => format!("{}° to your right", -degrees),
    };
    format!("The goal is {:.2} m away, {side}.", offset.length())
}

fn room(depth: &Depth, body: &Body) -> String {
    let to_agent = body.mount.affine().as_affine3a();
    let seen = unproject::points(depth, &body.camera).map(|(_, point)| to_agent.transform_point3(point));
    let obstacles: Vec<_> = seen.filter(|point| IN_THE_WAY.contains(&point.y)).map(Vec3Swizzles::xz).collect();
    let each = LOOKS.map(|(side, degrees)| {
        let way = -glam::Vec2::from(degrees.to_radians().sin_cos());
        let in_strip = obstacles.iter().filter(|at| at.perp_dot(way).abs() < HALF_WIDTH).map(|at| at.dot(way));
        match in_strip.filter(|metres| *metres > 0.0).fold(FAR, f32::min) {
            FAR => format!("over {FAR} m {side}"),
            metres => format!("{metres:.1} m {side}"),
        }
    });
    format!("Open floor: {}.", each.join(", "))
}
