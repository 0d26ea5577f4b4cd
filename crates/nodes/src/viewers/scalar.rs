use canvas_graph::{Firing, NodeType, Port, Registry, Wire};
use canvas_model::{LayerData, Mode, Style};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{CATEGORY, Pen};
use crate::values::number;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Such as m.
    unit: String,
    #[schemars(range(max = 12))]
    decimals: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self { unit: String::new(), decimals: 2 }
    }
}

pub fn add(registry: &mut Registry) {
    let about = "Puts a number and its chart on the board, under this node's label.";
    let node_type = NodeType::new("scalarViewer", "Show number", CATEGORY, about)
        .input(Port::new("value", Wire::ANY).required())
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { unit, decimals } = setup.settings()?;
        let style = Style { unit: Some(unit).filter(|unit| !unit.is_empty()), ..Default::default() };
        Ok(move |firing: &mut Firing| {
            let (value, mut pen) = (number(firing.need("value")?)?, Pen::of(firing)?);
            let layer = pen.draw("", Mode::Latest, style.clone(), LayerData::Scalar(value))?;
            pen.card("metric", pen.title, &layer, [2, 4], json!({"decimals": decimals}));
            pen.card("chart", pen.title, &layer, [4, 4], json!({}));
            Ok(())
        })
    });
}
