//! What buttons ask of a model, which exports and canvas files leave out.

use std::sync::Arc;

use canvas_model::Component;
use serde_json::{Value, json};

const LEFT_OUT: &str = "(left out)";
/// What a layout may call its children.
pub(crate) const CHILDREN: &[&str] = &["children", "blocks", "components", "items"];

fn has_buttons(kind: &str) -> bool {
    ["card", "form", "layout"].iter().any(|known| kind.trim().eq_ignore_ascii_case(known))
}

/// A table in a layout has none, whatever its columns are called.
fn may_have_buttons(child: &Value) -> bool {
    let kind = child["type"].as_str().or(child["kind"].as_str()).filter(|kind| crate::kinds::find(kind).is_some());
    kind.is_none_or(has_buttons) || !child["label"].is_null()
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
            for (key, value) in fields {
                match value {
                    Value::Array(children) if CHILDREN.contains(&key.as_str()) => {
                        children
                            .iter_mut()
                            .filter(|child| may_have_buttons(child))
                            .for_each(|child| take_within(child, found));
                    }
                    _ => take_within(value, found),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_button_that_names_a_type_is_still_a_button_and_a_tables_row_is_not() {
        let button = json!({"label": "Go", "type": "status", "tier": "agent", "assignment": "SECRET"});
        let table = json!({"type": "table", "data": {"rows": [{"_assignment": "kept"}]}});
        let data = json!({"children": [table, {"type": "card", "data": {"actions": [button]}}]}).into();
        let mut layout = Component { kind: "layout".into(), data, ..Default::default() };
        assert_eq!(take_prompts(&mut layout), [json!(["Go", "SECRET"])]);
        assert!(layout.data.to_string().contains("kept") && !layout.data.to_string().contains("SECRET"));
    }
}
