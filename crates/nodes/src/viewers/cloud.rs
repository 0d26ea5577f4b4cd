use anyhow::{Result, ensure};
use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};
use canvas_model::{Entry, LayerData, Mode, Points, Row, Style};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AMBER, CATEGORY, Pen, solid};
use crate::{
    Host,
    settings::Number,
    values::{Cloud, pose},
};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Of each cloud. Without it, all are drawn.
    max_points: Number,
    /// In pixels.
    point_size: Number,
    /// Each cloud adds to those before.
    accumulate: bool,
}

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("pointCloudViewer", "Show points", CATEGORY, "Draws a point cloud in the world.")
        .input(Port::new("cloud", Wire::ANY).about("Points, N×3 or N×6 numbers, or the path of a cloud's file."))
        .input(Port::new("camera_poses", Wire::ANY).about("A list of poses or 4×4 matrices, each of which is marked."))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { max_points, point_size, accumulate } = setup.settings()?;
        let style =
            Style { size: point_size.0.filter(|size| *size > 0.0).map(|size| size as f32), ..Default::default() };
        let mode = if accumulate { Mode::Accumulate } else { Mode::Latest };
        Ok(move |firing: &mut Firing| {
            let (cloud, mut pen) = (read(firing, "cloud", max_points)?, Pen::of(firing)?);
            if let Some(points) = cloud {
                pen.draw("", mode, style.clone(), pen.place_points(points))?;
            }
            if let Some(poses) = firing.input("camera_poses") {
                let each = (0..).map_while(|index| crate::glue::pick::pick(poses, &index.to_string()).ok());
                let places = each.map(|one| Ok(pose(&one)?.position)).collect::<Result<Vec<_>>>()?;
                pen.draw("cameras", Mode::Latest, solid(AMBER, 7.0), pen.place_points(Cloud::of(places).0))?;
            }
            Ok(())
        })
    });
}

/// The cloud on an input, or in the file that it names, evenly thinned.
pub(super) fn read(firing: &Firing, port: &str, most: Number) -> Result<Option<Points>> {
    let whole = match firing.input(port) {
        None => return Ok(None),
        Some(Value::Text(named)) if named.is_empty() => return Ok(None),
        Some(Value::Text(named)) => from_file(&Host::of(firing)?.file(named)?)?,
        Some(value) => value.to_opaque::<Cloud>()?.0.clone(),
    };
    let every = most.0.map_or(1, |most| whole.positions.len().div_ceil((most as usize).max(1)).max(1));
    Ok(Some(Points {
        origin: whole.origin,
        positions: whole.positions.iter().copied().step_by(every).collect(),
        colors: whole.colors.iter().copied().step_by(every).collect(),
        ..Default::default()
    }))
}

fn from_file(file: &std::path::Path) -> Result<Points> {
    let mut whole = Points::default();
    for entry in canvas_formats::read(file, &mut |_| {})?.entries {
        if let Entry::Row(Row { data: LayerData::Points(part), .. }) = entry {
            whole.origin = if whole.positions.is_empty() { part.origin } else { whole.origin };
            let shift = (part.origin - whole.origin).as_vec3();
            whole.positions.extend(part.positions.iter().map(|position| *position + shift));
            whole.colors.extend(part.colors.0);
        }
    }
    ensure!(!whole.positions.is_empty(), "{}: it holds no points", file.display());
    Ok(whole)
}
