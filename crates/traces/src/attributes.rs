//! Attributes' values, however an instrumentation spelt them.

use std::{borrow::Cow, collections::BTreeMap};

use serde_json::{Map, Value};

pub(crate) type Attributes = Map<String, Value>;

/// Deeper keys are not nested further, so that no key can exhaust the stack.
const MOST_LEVELS: usize = 12;

pub(crate) fn first<'a>(attributes: &'a Attributes, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().filter_map(|key| attributes.get(*key)).find(|value| !value.is_null())
}

pub(crate) fn name(attributes: &Attributes, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| match attributes.get(*key)? {
        Value::String(text) => Some(text.trim().chars().take(300).collect()).filter(|name: &String| !name.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}

pub(crate) fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

/// Never negative.
pub(crate) fn amount(attributes: &Attributes, keys: &[&str]) -> Option<f64> {
    keys.iter().find_map(|key| as_number(attributes.get(*key)?).filter(|number| *number >= 0.0))
}

pub(crate) fn count(attributes: &Attributes, keys: &[&str]) -> Option<u64> {
    amount(attributes, keys).map(|number| number as u64)
}

/// A string as it is, and anything else as JSON.
pub(crate) fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub(crate) fn text(attributes: &Attributes, keys: &[&str]) -> Option<String> {
    first(attributes, keys).map(as_text)
}

/// With JSON in a string unpacked.
pub(crate) fn structured(value: &Value) -> Cow<'_, Value> {
    let json = value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']));
    json.and_then(|text| serde_json::from_str(text).ok()).map_or(Cow::Borrowed(value), Cow::Owned)
}

/// The items of an array, of JSON in a string, or of an object with numbers for keys. Anything else is one item.
pub(crate) fn items(value: &Value) -> Vec<Value> {
    match structured(value).into_owned() {
        Value::Array(items) => items,
        Value::Object(fields) if fields.keys().all(|key| key.parse::<u64>().is_ok()) => {
            let numbered = fields.into_iter().map(|(key, item)| (key.parse::<u64>().ok(), item));
            numbered.collect::<BTreeMap<_, _>>().into_values().collect()
        }
        Value::Null => Vec::new(),
        other => vec![other],
    }
}

/// The list under the first of these keys that has one, whole or flattened as `key.0.role`.
pub(crate) fn list(attributes: &Attributes, keys: &[&str]) -> Vec<Value> {
    let under = |key: &&str| {
        let mut nested = Value::Null;
        for (name, value) in attributes {
            let path = name.strip_prefix(key).and_then(|rest| rest.strip_prefix('.'));
            if let Some(path) = path.filter(|path| path.starts_with(|first: char| first.is_ascii_digit())) {
                *path.splitn(MOST_LEVELS, '.').fold(&mut nested, field) = value.clone();
            }
        }
        items(if nested.is_null() { attributes.get(*key).unwrap_or(&Value::Null) } else { &nested })
    };
    keys.iter().map(under).find(|found| !found.is_empty()).unwrap_or_default()
}

fn field<'a>(holder: &'a mut Value, key: &str) -> &'a mut Value {
    if !holder.is_object() {
        *holder = Value::Object(Map::new());
    }
    &mut holder[key]
}

/// What OpenInference wraps in a key of the item's own kind, such as `message` or `document`.
pub(crate) fn unwrapped<'a>(value: &'a Value, wrapper: &str) -> &'a Value {
    value.get(wrapper).filter(|inner| inner.is_object()).unwrap_or(value)
}

pub(crate) fn member<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    first(value.as_object()?, keys)
}

pub(crate) fn member_text(value: &Value, keys: &[&str]) -> String {
    member(value, keys).map(as_text).unwrap_or_default()
}
