use anyhow::Result;
use canvas_graph::{Firing, NodeType, Port, Registry, Wire};
use canvas_model::Mode;

use super::{CATEGORY, Pen, solid};
use crate::{episode_log::GREEN, values::Cloud};

/// Metres by which they stand clear of the map, and of the floor's own points.
const LIFT: f64 = 0.08;

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("frontierViewer", "Show frontiers", CATEGORY, "Marks the frontiers in the world.")
        .input(Port::new("frontiers", Wire::ANY).required().about("From a Frontiers node, or N×3 points."));
    registry.add(node_type, |_| Ok(fire));
}

fn fire(firing: &mut Firing) -> Result<()> {
    let (cells, mut pen) = (firing.need("frontiers")?.to_opaque::<Cloud>()?, Pen::at(firing, "frontiers")?);
    let mut points = cells.0.clone();
    points.origin.y += LIFT;
    pen.draw("", Mode::Latest, solid(GREEN, 5.0), pen.place_points(points)).map(drop)
}
