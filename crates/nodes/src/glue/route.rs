use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};

use super::{CATEGORY, OnlyType, typed};

pub fn add(registry: &mut Registry) {
    let about = "Sends a value one of two ways. What is wired to the other does not fire.";
    let node_type = NodeType::new("route", "Route", CATEGORY, about)
        .input(Port::new("condition", Wire::BOOL).required())
        .input(Port::new("value", Wire::ANY).required())
        .output(Port::new("if_true", Wire::ANY))
        .output(Port::new("if_false", Wire::ANY))
        .settings::<OnlyType>()
        .withholds();
    registry.add(typed(node_type, &["value", "if_true", "if_false"]), |_| {
        Ok(|firing: &mut Firing| {
            let way = if firing.need_as("condition", Value::as_bool)? { "if_true" } else { "if_false" };
            firing.output(way, firing.input("value").cloned().unwrap_or_default());
            Ok(())
        })
    });
}
