use std::collections::VecDeque;

use canvas_graph::{NodeType, Port, Registry, Value, Wire};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CATEGORY, template::fill};
use crate::memory::remembering;

const LINE: &str = "Step {step}: {entry}";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Earlier ones are counted, and left out.
    #[schemars(range(min = 1))]
    max_entries: usize,
    /// Of a line, with {step} and {entry}.
    template: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_entries: 20, template: LINE.into() }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct History {
    lines: VecDeque<String>,
    left_out: usize,
}

pub fn add(registry: &mut Registry) {
    let about = "Keeps a line for each step. Carry it through the loop's end to the next prompt.";
    let node_type = NodeType::new("historyLog", "History", CATEGORY, about)
        .input(Port::new("entry", Wire::TEXT).about("What happened at this step."))
        .output(Port::new("history", Wire::TEXT).about("Up to and with this step."))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { max_entries, template } = setup.settings()?;
        let template = if template.is_empty() { LINE.into() } else { template };
        Ok(remembering(move |History { lines, left_out }: &mut History, firing| {
            let entry = firing.input("entry").and_then(Value::as_text).map(str::trim).filter(|entry| !entry.is_empty());
            let line = entry.map(|entry| {
                fill(&template, |name| match name {
                    "entry" => entry.into(),
                    "step" => firing.step.to_string(),
                    other => format!("{{{other}}}"),
                })
            });
            lines.extend(line.transpose()?);
            *left_out += lines.drain(..lines.len().saturating_sub(max_entries)).count();
            let note = (*left_out > 0).then(|| format!("(...{left_out} earlier steps omitted)"));
            let text = note.iter().chain(&*lines).map(String::as_str).collect::<Vec<_>>().join("\n");
            firing.output("history", if text.is_empty() { "(no history yet)" } else { &text });
            Ok(())
        }))
    });
}
