use anyhow::{Result, bail};
use canvas_graph::{Firing, ListedPort, NodeType, Port, PortRule, Registry, Value, Wire};
use canvas_model::{LayerData, Mode, Style};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{CATEGORY, Pen, caption};

/// Of one port's list. All are recorded.
const MOST_CARDS: usize = 12;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// How many pictures stand side by side. The board fits three.
    #[schemars(range(min = 1))]
    cols: u32,
    /// More inputs, each of IMAGE, DEPTH or a list of either.
    ports: Vec<ListedPort>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { cols: 2, ports: Vec::new() }
    }
}

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("imageViewer", "Show images", CATEGORY, "Puts images and depth on the board.")
        .input(Port::new("rgb", Wire::IMAGE))
        .input(Port::new("depth", Wire::DEPTH))
        .rule(PortRule::ListedInputs { setting: "ports".into(), wire: Wire::IMAGE })
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let width = 6 / setup.settings::<Settings>()?.cols.clamp(1, 3);
        Ok(move |firing: &mut Firing| fire(firing, [width, (2 * width).min(8)]))
    });
}

fn fire(firing: &mut Firing, span: [u32; 2]) -> Result<()> {
    let mut pen = Pen::of(firing)?;
    for (port, value) in firing.inputs.iter() {
        let list = value.as_list();
        for (index, picture) in list.map_or(std::slice::from_ref(value), |items| items).iter().enumerate() {
            let part = if list.is_some() { format!("{port}_{}", index + 1) } else { port.into() };
            let data = match picture {
                Value::Null => continue,
                Value::Image(image) => LayerData::Image((**image).clone()),
                Value::Depth(depth) => LayerData::Depth((**depth).clone()),
                other => bail!("input {port} cannot be {}", other.describe()),
            };
            // With no camera above it, a picture would lie on the floor.
            let layer = pen.draw(&part, Mode::Latest, Style { hidden: true, ..Default::default() }, data)?;
            if index < MOST_CARDS {
                pen.card("image", &caption(&part), &layer, span, json!({}));
            }
        }
    }
    Ok(())
}
