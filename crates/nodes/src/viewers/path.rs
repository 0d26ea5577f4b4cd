use anyhow::Result;
use canvas_graph::{Firing, NodeType, Port, Registry, Wire};
use canvas_model::{LayerData, Mode, Trajectory};

use super::{BLUE, CATEGORY, Pen, solid};
use crate::values::Path;

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("pathViewer", "Show path", CATEGORY, "Draws the latest path in the world.")
        .input(Port::new("path", Wire::ANY).required().about("From a planner, or N×3 points."));
    registry.add(node_type, |_| Ok(fire));
}

fn fire(firing: &mut Firing) -> Result<()> {
    let (path, mut pen) = (firing.need("path")?.to_opaque::<Path>()?, Pen::at(firing, "plan")?);
    let line =
        Trajectory { positions: path.points.iter().map(|point| pen.place(*point)).collect(), ..Default::default() };
    pen.draw("", Mode::Latest, solid(BLUE, 2.0), LayerData::Trajectory(line)).map(drop)
}
