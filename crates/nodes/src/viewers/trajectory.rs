use canvas_graph::{NodeType, Port, Registry, Value, Wire};
use canvas_model::{LayerData, Mode, Pose, Style, Trajectory};
use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AMBER, BLUE, CATEGORY, Pen, cloud, solid};
use crate::{memory::remembering, settings::Number, values::pose};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Align {
    #[default]
    On,
    Off,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Moves the estimate so that it starts where the true trail does.
    align: Align,
    /// Of the map. Without it, all are drawn.
    max_points: Number,
}

pub fn add(registry: &mut Registry) {
    let about = "Draws the trail of estimated poses in the world, beside the true one.";
    let node_type = NodeType::new("trajectoryViewer", "Show trail", CATEGORY, about)
        .input(Port::new("pose", Wire::POSE).about("The estimate at this step."))
        .input(Port::new("gt_pose", Wire::ANY).about("The true pose, in the scene's own frame."))
        .input(Port::new("map_handle", Wire::TEXT).about("The path of a cloud's file, in the estimate's frame."))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { align, max_points } = setup.settings()?;
        Ok(remembering(move |firsts: &mut [Option<Pose>; 2], firing| {
            let estimate = firing.input("pose").and_then(Value::as_pose);
            let truth = firing.input("gt_pose").map(pose).transpose()?;
            *firsts = [firsts[0].or(estimate), firsts[1].or(truth)];
            let (map, mut pen) = (cloud::read(firing, "map_handle", max_points)?, Pen::of(firing)?);
            let to_world: DAffine3 = match (align, *firsts) {
                (Align::On, [Some(estimate), Some(truth)]) => truth.affine() * estimate.affine().inverse(),
                _ => pen.world.origin.affine(),
            };
            let stretch =
                |at: DVec3| LayerData::Trajectory(Trajectory { positions: vec![at].into(), ..Default::default() });
            if let Some(estimate) = estimate {
                let place = to_world.transform_point3(estimate.position);
                pen.draw("estimate", Mode::Accumulate, solid(AMBER, 3.0), stretch(place))?;
            }
            if let Some(truth) = truth {
                pen.draw("truth", Mode::Accumulate, solid(BLUE, 2.0), stretch(truth.position))?;
            }
            if let Some(mut map) = map {
                map.origin = to_world.transform_point3(map.origin);
                map.positions.iter_mut().for_each(|at| *at = to_world.transform_vector3(at.as_dvec3()).as_vec3());
                pen.draw("map", Mode::Latest, Style::default(), LayerData::Points(map))?;
            }
            Ok(())
        }))
    });
}
