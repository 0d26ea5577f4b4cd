use anyhow::{Result, ensure};
use canvas_graph::{Firing, NodeType, Port, PortRule, Registry, StateUse, Value, Wire, placeholders};
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CATEGORY;
use crate::values::words;

/// Text that a loop feeds back twice doubles at each step.
const LONGEST: usize = 16 << 20;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Each {name} becomes an input. {step} is the iteration, and {{name}} is left as {name}.
    #[schemars(extend("format" = "multiline"))]
    template: String,
}

pub fn add(registry: &mut Registry) {
    let about = "Waits for each {name} in its text, and fills it in.";
    let node_type = NodeType::new("promptTemplate", "Prompt", CATEGORY, about)
        .output(Port::new("text", Wire::TEXT))
        .rule(PortRule::TemplateInputs { setting: "template".into(), required: true, except: vec!["step".into()] })
        .settings::<Settings>()
        .uses_state(StateUse::Reads);
    registry.add(node_type, |setup| {
        let Settings { template } = setup.settings()?;
        Ok(move |firing: &mut Firing| {
            firing.output("text", fill(&template, |name| variable(firing, name).unwrap_or_default())?);
            Ok(())
        })
    });
}

/// In one pass, so that what is filled in stays as it is.
pub(super) fn fill(template: &str, mut value_of: impl FnMut(&str) -> String) -> Result<String> {
    let (mut filled, mut done) = (String::new(), 0);
    for (range, name) in placeholders(template) {
        filled += &unescape(&template[done..range.start]);
        filled += &value_of(name);
        ensure!(filled.len() <= LONGEST, "its text would be over {} MB, with {{{name}}}", LONGEST >> 20);
        done = range.end;
    }
    Ok(filled + &unescape(&template[done..]))
}

/// A `}}` that no `{{` opened is left alone, as at the end of nested JSON.
fn unescape(text: &str) -> String {
    let mut parts = text.split("{{");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |plain, part| plain + "{" + &part.replacen("}}", "}", 1))
}

/// An input, the iteration, a part of the pose, or else a granted state.
pub(super) fn variable(firing: &Firing, name: &str) -> Option<String> {
    let pose = || firing.input("pose").and_then(Value::as_pose);
    firing.input(name).map(words).or_else(|| match name {
        "step" => Some(firing.step.to_string()),
        "pos" | "position" => pose().map(|pose| pose.position.to_array().map(|at| format!("{at:.2}")).join(", ")),
        "heading" => pose().map(|pose| {
            let ahead = pose.rotation.normalize() * DVec3::NEG_Z;
            format!("{:.1}", ((-ahead.x).atan2(-ahead.z).to_degrees() * 10.0).round().rem_euclid(3600.0) / 10.0 + 0.0)
        }),
        _ => firing.read_state(name).ok().filter(|state| !state.is_null()).as_ref().map(words),
    })
}
