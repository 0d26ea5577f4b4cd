use anyhow::{Context, Result};
use canvas_graph::{Firing, NodeType, Port, Registry, Tensor, Value, Wire};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CATEGORY, typed};
use crate::values::number;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Names and indices, with dots between: spl, or position.0. An index of -1 is the last.
    field: String,
    /// Of what is picked.
    wire_type: Wire,
}

pub fn add(registry: &mut Registry) {
    let about = "Takes one part of a record, a list, an array, a pose or metrics.";
    let node_type = NodeType::new("pick", "Pick field", CATEGORY, about)
        .input(Port::new("from", Wire::ANY).required())
        .output(Port::new("value", Wire::ANY))
        .settings::<Settings>();
    registry.add(typed(node_type, &["value"]), |setup| {
        let Settings { field, .. } = setup.settings()?;
        Ok(move |firing: &mut Firing| {
            firing.output("value", pick(firing.need("from")?, &field)?);
            Ok(())
        })
    });
}

pub(crate) fn pick(from: &Value, field: &str) -> Result<Value> {
    field.split('.').map(str::trim).filter(|name| !name.is_empty()).try_fold(from.clone(), |value, name| {
        part(&value, name).with_context(|| format!("there is no {name:?} in {}", value.describe()))
    })
}

fn part(value: &Value, name: &str) -> Option<Value> {
    let index = |count: usize| {
        let index: isize = name.parse().ok()?;
        let index = if index < 0 { count.checked_add_signed(index)? } else { index as usize };
        (index < count).then_some(index)
    };
    match value {
        Value::Record(fields) => fields.get(name).cloned(),
        Value::Metrics(metrics) => metrics.get(name).map(|&number| number.into()),
        Value::List(items) => Some(items[index(items.len())?].clone()),
        Value::Tensor(tensor) => {
            let (&count, shape) = tensor.shape.split_first()?;
            let (at, size) = (index(count)?, tensor.bytes.len() / count);
            let bytes = tensor.bytes[at * size..][..size].to_vec().into();
            let row = Tensor { dtype: tensor.dtype.clone(), shape: shape.into(), bytes }.into();
            match number(&row) {
                Ok(number) if shape.is_empty() && tensor.dtype.contains('f') => Some(number.into()),
                Ok(number) if shape.is_empty() => Some((number as i64).into()),
                _ => Some(row),
            }
        }
        Value::Opaque(shared) => part(&shared.0.to_plain(), name),
        Value::Pose(_) | Value::Control(_) => part(&value.to_json().into(), name),
        _ => None,
    }
}
