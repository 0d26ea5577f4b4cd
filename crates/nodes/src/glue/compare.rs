use anyhow::{Context, Result};
use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CATEGORY;
use crate::{
    settings::Typed,
    values::{number, words},
};

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Test {
    #[default]
    #[serde(rename = "==")]
    Equal,
    #[serde(rename = "!=")]
    Unequal,
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    AtLeast,
    #[serde(rename = "contains")]
    Contains,
    #[serde(rename = "and")]
    And,
    #[serde(rename = "or")]
    Or,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    test: Test,
    /// Text, or JSON such as 0.5 or true. Left empty, the node waits for its input b.
    to: Typed,
}

pub fn add(registry: &mut Registry) {
    let about = "Compares a value with another, or with one that you set.";
    let node_type = NodeType::new("compare", "Compare", CATEGORY, about)
        .input(Port::new("a", Wire::ANY))
        .input(Port::new("b", Wire::ANY).about("In place of the setting `to`."))
        .output(Port::new("result", Wire::BOOL))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { test, to } = setup.settings()?;
        let set = (!to.text().is_empty()).then(|| to.value());
        // Whether b is awaited depends on a setting, so the node itself holds what came first.
        Ok(crate::memory::remembering(move |held: &mut [Option<Value>; 2], firing: &mut Firing| {
            for (port, held) in ["a", "b"].into_iter().zip(&mut *held) {
                *held = firing.inputs.get(port).cloned().or(held.take());
            }
            if let (Some(a), Some(b)) = (&held[0], held[1].as_ref().or(set.as_ref())) {
                firing.output("result", test.holds(a, b)?);
                *held = Default::default();
            }
            Ok(())
        }))
    });
}

impl Test {
    fn holds(self, a: &Value, b: &Value) -> Result<bool> {
        let numbers = || anyhow::Ok((number(a).context("input a")?, number(b).context("input b")?));
        let truths = || a.as_bool().zip(b.as_bool()).context("`and` and `or` take true or false");
        Ok(match self {
            Self::Equal => are_equal(a, b),
            Self::Unequal => !are_equal(a, b),
            Self::Less => numbers().map(|(a, b)| a < b)?,
            Self::AtMost => numbers().map(|(a, b)| a <= b)?,
            Self::Greater => numbers().map(|(a, b)| a > b)?,
            Self::AtLeast => numbers().map(|(a, b)| a >= b)?,
            Self::Contains => match a.as_list() {
                Some(items) => items.iter().any(|item| are_equal(item, b)),
                None => words(a).to_lowercase().contains(&words(b).to_lowercase()),
            },
            Self::And => truths().map(|(a, b)| a && b)?,
            Self::Or => truths().map(|(a, b)| a || b)?,
        })
    }
}

fn are_equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Text(text), other) | (other, Value::Text(text)) => **text == words(other),
        _ => a == b || number(a).is_ok_and(|a| number(b).is_ok_and(|b| a == b)),
    }
}
