//! What buttons ask of a model, which exports and canvas files leave out.

use std::sync::Arc;

use canvas_model::Component;
use serde_json::{Value, json};

const LEFT_OUT: &str = "(left out)";

fn has_buttons(kind: &str) -> bool {
    ["card", "form", "layout"].iter().any(|known| kind.trim().eq_ignore_ascii_case(known))
}

/// Blanks them, and returns each with its button's label.
pub fn take_prompts(component: &mut Component) -> Vec<Value> {
    let mut found = Vec::new();
    if has_buttons(&component.kind) {
        take_within(Arc::make_mut(&mut component.data), &mut found);
    }
    found
}

fn take_within(data: &mut Value, found: &mut Vec<Value>) {
    match data {
        Value::Array(items) => items.iter_mut().for_each(|item| take_within(item, found)),
        // A layout's child may have its data as text.
        Value::String(text) if text.starts_with('{') => {
            let (mut inner, known) = (serde_json::from_str(text).unwrap_or_default(), found.len());
            take_within(&mut inner, found);
            if found.len() > known {
                *text = inner.to_string();
            }
        }
        Value::Object(fields) => {
            let kind = fields.get("type").or(fields.get("kind")).and_then(Value::as_str);
            if kind.is_some_and(|kind| crate::kinds::find(kind).is_some() && !has_buttons(kind)) {
                return;
            }
            let tier = fields.get("_tier").or(fields.get("tier")).map(|tier| tier.to_string().to_lowercase());
            let asks_model =
                tier.is_some_and(|tier| ["agent", "orchestrator", "1", "2"].contains(&tier.trim_matches('"')));
            let label = fields.get("label").and_then(Value::as_str).unwrap_or("Button").to_owned();
            let known = found.len();
            for key in ["_assignment", "_scope", "assignment", "scope"] {
                if let Some(prompt) = fields.get_mut(key).filter(|_| asks_model || key.starts_with('_')) {
                    found.push(json!([label, std::mem::replace(prompt, LEFT_OUT.into())]));
                }
            }
            if found.len() > known {
                fields.shift_remove("context");
            }
            fields.values_mut().for_each(|value| take_within(value, found));
        }
        _ => {}
    }
}
