use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CATEGORY, typed};
use crate::settings::Typed;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Text, or JSON such as 0.5, true or [1, 2].
    #[schemars(extend("format" = "multiline"))]
    value: Typed,
    /// With TEXT, the value is never read as JSON.
    wire_type: Wire,
}

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("constant", "Constant", CATEGORY, "Gives a value that you set.")
        .input(
            Port::new("when", Wire::ANY).about("Any value makes it give again. Unwired, it gives once, at the start."),
        )
        .output(Port::new("value", Wire::ANY))
        .settings::<Settings>();
    registry.add(typed(node_type, &["value"]), |setup| {
        let Settings { value, wire_type } = setup.settings()?;
        let value: Value = if wire_type == Wire::TEXT { value.text().into() } else { value.value() };
        Ok(move |firing: &mut Firing| {
            firing.output("value", value.clone());
            Ok(())
        })
    });
}
