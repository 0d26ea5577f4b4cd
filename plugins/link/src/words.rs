//! The text of a card, for searching.

use std::sync::Arc;

use canvas_model::Component;
use serde_json::Value;

/// A search looks through this much of each card's text, and through this many of its values.
const MOST_BYTES: usize = 32 << 10;
const MOST_VALUES: usize = 20_000;

/// Its title, and then each text in its data, a line each and in lower case.
pub(crate) fn of(component: &Component) -> Arc<str> {
    let (mut words, mut left) = (component.title.clone(), MOST_VALUES);
    // A graph's data is the text of its file, beside a whole catalogue that it need not use.
    let graph = component.data["graph"].as_str().filter(|_| component.kind == "graph");
    let graph: Option<Value> = graph.and_then(|text| serde_json::from_str(text).ok());
    gather(graph.as_ref().unwrap_or(&component.data), &mut words, &mut left);
    words.to_lowercase().into()
}

fn gather(value: &Value, words: &mut String, left: &mut usize) -> Option<()> {
    *left = left.checked_sub(1)?;
    match value {
        Value::String(text) if !text.starts_with("data:") => {
            let room = MOST_BYTES.checked_sub(words.len())?;
            words.extend(["\n", &text[..text.floor_char_boundary(room)]]);
            Some(())
        }
        Value::Array(items) => items.iter().try_for_each(|item| gather(item, words, left)),
        Value::Object(fields) => fields.values().try_for_each(|field| gather(field, words, left)),
        _ => Some(()),
    }
}

/// The part of a line of `words` from a little before `word` on.
pub fn around<'a>(words: &'a str, word: &str) -> &'a str {
    let at = words.find(word).unwrap_or(0);
    let line = words[..at].rfind('\n').map_or(0, |end| end + 1);
    let early = words.floor_char_boundary(at.saturating_sub(24)).max(line);
    let start = if early == line { line } else { words[early..at].find(' ').map_or(at, |space| early + space + 1) };
    let rest = words[start..].lines().next().unwrap_or_default();
    &rest[..rest.floor_char_boundary(120)]
}
