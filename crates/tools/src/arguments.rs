//! Reads arguments as models write them. The schema says what each should be, so one pass mends them all.

use anyhow::{Result, anyhow, bail, ensure};
use canvas_widgets::kinds;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Another spelling, and the field that it stands for wherever there is such a field.
const SPELLINGS: [(&str, &str); 18] = [
    ("kind", "type"),
    ("widget_type", "type"),
    ("payload", "data"),
    ("content", "blocks"),
    ("components", "blocks"),
    ("blocks", "components"),
    ("dashboard_id", "canvas_id"),
    ("canvas", "canvas_id"),
    ("canvasId", "canvas_id"),
    ("id", "component_id"),
    ("componentId", "component_id"),
    ("component_id", "id"),
    ("id", "prompt_id"),
    ("id", "skill_id"),
    ("promptId", "prompt_id"),
    ("timeout", "wait_seconds"),
    ("timeout_s", "wait_seconds"),
    ("timeout_seconds", "wait_seconds"),
];

pub(crate) fn parse<T: DeserializeOwned>(mut arguments: Value, schema: &Value) -> Result<T> {
    mend(&mut arguments, schema, "")?;
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        let (path, reason) = (brief(&error.path().to_string()), brief(&error.inner().to_string()));
        let reason = reason.replace("expected u32", "expected a whole number").replace("f64", "a number");
        if path == "." { anyhow!(reason) } else { anyhow!("{path}: {reason}") }
    })
}

/// Both ends of a text that may quote megabytes.
pub(crate) fn brief(text: &str) -> String {
    const END: usize = 200;
    if text.len() <= 3 * END {
        return text.into();
    }
    format!("{}…{}", &text[..text.floor_char_boundary(END)], &text[text.floor_char_boundary(text.len() - END)..])
}

/// `at` is the path of `value`, followed by a dot.
fn mend(value: &mut Value, schema: &Value, at: &str) -> Result<()> {
    let wanted = schema["type"].as_str().or(schema["type"][0].as_str());
    let path = at.trim_end_matches('.');
    let mended = match (wanted, &*value) {
        (Some("string"), Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        (Some("integer" | "number" | "boolean"), Value::String(text)) => serde_json::from_str(text).ok(),
        (Some("object" | "array") | None, Value::String(text)) if text.trim_start().starts_with(['{', '[']) => {
            // Data may be plain text, which can begin with a link; and a log line with anything.
            let is_json = wanted == Some("array") || wanted.is_some() && text.trim_start().starts_with('{');
            match serde_json::from_str(text) {
                Err(error) if is_json => bail!("{path}: the string is not valid JSON: {error}"),
                parsed => parsed.ok(),
            }
        }
        (Some("array"), Value::Object(fields)) if fields.len() == 3 => {
            ["x", "y", "z"].iter().map(|axis| fields.get(*axis).cloned()).collect()
        }
        _ => None,
    };
    if let Some(mended) = mended {
        *value = mended;
    }
    match (value, &schema["properties"]) {
        (Value::Number(number), _) if wanted == Some("integer") => {
            let whole = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
            *number = whole.map_or(number.clone(), |whole| (whole as i64).into());
        }
        (Value::Array(items), _) if wanted == Some("array") => {
            for (index, item) in items.iter_mut().enumerate() {
                mend(item, &schema["items"], &format!("{path}[{index}]."))?;
            }
        }
        (Value::Object(fields), Value::Object(known)) => {
            mend_fields(fields, known, at)?;
            if schema["additionalProperties"] == true {
                gather_data(fields, known, at)?;
            }
        }
        (Value::Null, _) | (_, Value::Null) => {}
        _ => bail!("{path}: it must be an object"),
    }
    Ok(())
}

fn mend_fields(fields: &mut Map<String, Value>, known: &Map<String, Value>, at: &str) -> Result<()> {
    for (other, name) in SPELLINGS {
        if known.contains_key(name) && !known.contains_key(other) && fields.get(name).is_none_or(Value::is_null) {
            fields.shift_remove(other).map(|value| fields.insert(name.into(), value));
        }
    }
    fields.retain(|key, value| !value.is_null() || known.get(key).is_none_or(|schema| schema["type"].is_array()));
    for (key, value) in fields {
        known.get(key).map(|schema| mend(value, schema, &format!("{at}{key}."))).transpose()?;
    }
    Ok(())
}

/// Without `data`, the keys that are no arguments are the data.
fn gather_data(fields: &mut Map<String, Value>, known: &Map<String, Value>, at: &str) -> Result<()> {
    if fields.contains_key("data") {
        return Ok(());
    }
    let (data, own): (Map<_, _>, _) = std::mem::take(fields).into_iter().partition(|(key, _)| !known.contains_key(key));
    for (key, value) in &data {
        // Short names have honest neighbours, such as `date`.
        if let Some(name) = known.keys().find(|name| (name.len() > 4 || value.is_object()) && is_slip(key, name)) {
            bail!("{at}{key}: is it `{name}`? If it is part of the data, put the data in `data`");
        }
        let is_type = (key == "type" || key == "kind") && value.as_str().and_then(kinds::find).is_some();
        ensure!(!is_type, "{at}{key}: leave it out; a component has one type, which only replacing it changes");
    }
    *fields = own;
    fields.extend((!data.is_empty()).then(|| ("data".into(), data.into())));
    Ok(())
}

/// Whether one is the other with a letter added, lost, changed or swapped.
fn is_slip(one: &str, other: &str) -> bool {
    let letters = |word: &str| word.to_lowercase().replace(['_', '-'], "").into_bytes();
    let (one, other) = (letters(one), letters(other));
    let same = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
    match (&one[same..], &other[same..]) {
        ([a, b, rest @ ..], [c, d, others @ ..]) if (a, b, rest) == (d, c, others) => true,
        (one, other) => {
            let (rest, others) = (one.get(1..).unwrap_or_default(), other.get(1..).unwrap_or_default());
            rest == others || rest == other || one == others
        }
    }
}
