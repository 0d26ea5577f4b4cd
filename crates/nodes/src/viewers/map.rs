use anyhow::Result;
use canvas_graph::{Firing, NodeType, Port, Registry, Wire};
use canvas_model::{LayerData, Mode, Occupancy, Style};

use super::{CATEGORY, Pen};
use crate::values::Map;

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("mapViewer", "Show map", CATEGORY, "Lays a map on the world's floor.")
        .input(Port::new("map", Wire::ANY).required());
    registry.add(node_type, |_| Ok(fire));
}

fn fire(firing: &mut Firing) -> Result<()> {
    let (map, mut pen) = (firing.need("map")?.to_opaque::<Map>()?, Pen::at(firing, "map")?);
    let mut shown = map.0.seen.clone();
    for bump in &map.0.bumps {
        let cell = ((*bump - glam::Vec3Swizzles::xz(shown.corner.position).as_vec2()) / shown.resolution).floor();
        if cell.min_element() >= 0.0 && cell.x < shown.columns as f32 && cell.y < shown.rows as f32 {
            let index = cell.y as usize * shown.columns as usize + cell.x as usize;
            shown.cells[index] = Occupancy::OCCUPIED;
        }
    }
    shown.corner = pen.place_pose(&shown.corner);
    pen.draw("", Mode::Latest, Style::default(), LayerData::Occupancy(shown)).map(drop)
}
