use std::collections::VecDeque;

use anyhow::ensure;
use canvas_graph::{NodeType, Port, Registry, Value, Wire};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CATEGORY;
use crate::memory::remembering;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    #[schemars(range(min = 1, max = 10_000))]
    count: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { count: 4 }
    }
}

pub fn add(registry: &mut Registry) {
    let about = "Keeps the last few values, such as frames for a model.";
    let node_type = NodeType::new("recent", "Recent values", CATEGORY, about)
        .input(Port::new("value", Wire::ANY).required())
        .output(Port::new("values", Wire::ANY.list()).about("Oldest first."))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { count } = setup.settings()?;
        Ok(remembering(move |kept: &mut VecDeque<Value>, firing| {
            kept.extend(firing.input("value").cloned());
            kept.drain(..kept.len().saturating_sub(count));
            let values: Value = kept.iter().cloned().collect();
            ensure!(values.is_within_limits(), "its values are too many, or nested too deeply: does it get its own?");
            firing.output("values", values);
            Ok(())
        }))
    });
}
