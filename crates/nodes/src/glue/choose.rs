use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};

use super::{CATEGORY, OnlyType, typed};

pub fn add(registry: &mut Registry) {
    let node_type = NodeType::new("choose", "Choose", CATEGORY, "Waits for two values, and passes one of them on.")
        .input(Port::new("condition", Wire::BOOL).required())
        .input(Port::new("if_true", Wire::ANY).required())
        .input(Port::new("if_false", Wire::ANY).required())
        .output(Port::new("value", Wire::ANY))
        .settings::<OnlyType>();
    registry.add(typed(node_type, &["if_true", "if_false", "value"]), |_| {
        Ok(|firing: &mut Firing| {
            let chosen = if firing.need_as("condition", Value::as_bool)? { "if_true" } else { "if_false" };
            firing.output("value", firing.input(chosen).cloned().unwrap_or_default());
            Ok(())
        })
    });
}
