//! What models are asked is nobody's to read in an export, unless the person chooses so.

use std::sync::Arc;

use canvas_model::{Component, PlacedBoard};
use serde_json::{Value, json};

const LEFT_OUT: &str = "(left out)";

/// The board without its refresh. Its buttons' prompts are blanked, or with `with_prompts` kept, and all prompts are
/// then listed in a last card.
pub fn for_export(placed: &PlacedBoard, with_prompts: bool) -> PlacedBoard {
    let mut placed = PlacedBoard { refreshed: Default::default(), ..placed.clone() };
    let refresh = placed.keeping.refresh.take().map(|refresh| refresh.prompt).filter(|prompt| !prompt.is_empty());
    if !with_prompts {
        let guests = placed.guests.iter_mut().map(|guest| &mut guest.component);
        placed.board.components.iter_mut().chain(guests).for_each(|component| _ = take_prompts(component));
        return placed;
    }
    let buttons = placed.shown().into_iter().flat_map(|mut shown| take_prompts(&mut shown.component));
    let pairs: Vec<_> = refresh.map(|prompt| json!(["Refresh", prompt])).into_iter().chain(buttons).collect();
    if !pairs.is_empty() {
        let (id, data) = (String::from("(prompts)"), json!({ "pairs": pairs }).into());
        placed.seating.order = placed.shown().into_iter().map(|shown| shown.component.id).chain([id.clone()]).collect();
        let list = Component { id, kind: "kv".into(), title: "Model prompts".into(), data, ..Default::default() };
        placed.board.components.push(list);
    }
    placed
}

fn has_buttons(kind: &str) -> bool {
    ["card", "form", "layout"].iter().any(|known| kind.trim().eq_ignore_ascii_case(known))
}

/// Blanks them, and returns each with its button's label.
fn take_prompts(component: &mut Component) -> Vec<Value> {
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
            if kind.is_some_and(|kind| canvas_widgets::kinds::find(kind).is_some() && !has_buttons(kind)) {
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
