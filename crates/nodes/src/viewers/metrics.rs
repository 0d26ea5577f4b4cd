use anyhow::{Context, Result};
use canvas_graph::{Firing, Json, Metrics, NodeType, Port, Registry, Value, Wire};
use canvas_model::{LayerData, Mode, Style};
use serde_json::json;

use super::{CATEGORY, Pen, caption};

const MOST_CARDS: usize = 12;

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("metrics", "Show metrics", CATEGORY, "Puts a card on the board for each metric.")
        .input(Port::new("metrics", Wire::ANY).about("Numbers by name, or the JSON of that."));
    registry.add(node_type, |_| Ok(fire));
}

fn fire(firing: &mut Firing) -> Result<()> {
    let metrics: Metrics = match firing.input("metrics") {
        None => return Ok(()),
        Some(Value::Metrics(metrics)) => (**metrics).clone(),
        Some(Value::Text(text)) => {
            numbers(&serde_json::from_str::<Json>(text).context("input metrics is not JSON")?.into())?
        }
        Some(other) => numbers(other)?,
    };
    let mut pen = Pen::of(firing)?;
    for (index, (name, value)) in metrics.iter().enumerate() {
        let layer = pen.draw(name, Mode::Latest, Style::default(), LayerData::Scalar(*value))?;
        if index < MOST_CARDS {
            pen.card("metric", &caption(name), &layer, [2, 2], json!({}));
        }
    }
    Ok(())
}

fn numbers(value: &Value) -> Result<Metrics> {
    let fields = value.as_record().with_context(|| format!("input metrics cannot be {}", value.describe()))?;
    Ok(fields.iter().filter_map(|(name, field)| Some((name.into(), crate::values::number(field).ok()?))).collect())
}
