//! Texts and JSON values of any size, as short lines.

use std::borrow::Cow;

use serde_json::Value;

/// In bytes.
const LINE: usize = 240;
/// Longer JSON is shown as it was written.
const MOST_PARSED: usize = 256 << 10;
const LISTED: usize = 6;

pub fn clipped(text: &str, most: usize) -> String {
    let shown = &text[..text.floor_char_boundary(most)];
    if shown.len() < text.len() { format!("{shown}…") } else { shown.into() }
}

pub fn line(text: &str) -> String {
    let start = clipped(text.trim_start(), 4 * LINE);
    clipped(&start.split_whitespace().collect::<Vec<_>>().join(" "), LINE)
}

fn parsed(text: &str) -> Option<Value> {
    serde_json::from_str(Some(text).filter(|text| text.len() <= MOST_PARSED && text.starts_with(['{', '[']))?).ok()
}

/// OTLP's attributes hold JSON as text.
pub fn unpacked(value: &Value) -> Cow<'_, Value> {
    value.as_str().and_then(parsed).map_or(Cow::Borrowed(value), Cow::Owned)
}

/// JSON indented, and whether it was JSON.
pub fn pretty(text: String) -> (String, bool) {
    parsed(&text).map_or((text, false), |value| (format!("{value:#}"), true))
}

/// JSON loses its quotes and its outer braces.
pub fn brief(text: &str) -> String {
    parsed(text).map_or_else(|| line(text), |value| ports(&value))
}

/// "action: forward, reward: 0.25"
pub fn ports(value: &Value) -> String {
    let (value, mut text) = (unpacked(value), String::new());
    spell(&value, 0, &mut text);
    line(&text)
}

/// The path of the layer that holds it, if it is an image.
pub fn layer(value: &Value) -> Option<&str> {
    value.get("layer")?.as_str()
}

fn spell(value: &Value, depth: usize, text: &mut String) {
    let mut each =
        |[open, close]: [&str; 2], count: usize, items: &mut dyn Iterator<Item = (Option<&String>, &Value)>| {
            text.push_str(open);
            for (place, (key, item)) in items.enumerate() {
                text.push_str(if place > 0 { ", " } else { "" });
                if text.len() > LINE || depth > 3 || place == LISTED && key.is_none() {
                    text.push_str(&format!("… {} more", count - place));
                    break;
                }
                text.extend(key.map(|key| format!("{}: ", line(key))));
                spell(item, depth + 1, text);
            }
            text.push_str(close);
        };
    match value {
        _ if let Some(path) = layer(value) => text.push_str(&line(path)),
        // A value that was too large to record whole.
        Value::Object(fields)
            if fields.contains_key("__type")
                && let Some(part) = ["summary", "head", "last"].into_iter().find_map(|key| fields.get(key)) =>
        {
            spell(part, depth, text)
        }
        Value::Object(fields) => {
            let braces = if depth == 0 { ["", ""] } else { ["{", "}"] };
            each(braces, fields.len(), &mut fields.iter().map(|(key, item)| (Some(key), item)));
        }
        Value::Array(items) => each(["[", "]"], items.len(), &mut items.iter().map(|item| (None, item))),
        Value::String(words) => text.push_str(&line(words)),
        Value::Number(number) if number.is_f64() => match number.as_f64().unwrap_or_default() {
            number if (1e-3..1e9).contains(&number.abs()) || number == 0.0 => {
                text.push_str(format!("{number:.3}").trim_end_matches('0').trim_end_matches('.'));
            }
            number => text.push_str(&format!("{number:.2e}")),
        },
        other => text.push_str(&other.to_string()),
    }
}
