use serde_json::Value as Json;

use super::{MOST_VALUES, Value};
use crate::Result;

pub(super) fn decode(bytes: &[u8]) -> Result<Value<'static>> {
    if bytes.len() > MOST_VALUES && bytes.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count() > MOST_VALUES
    {
        return Err("it holds more values than the limit".into());
    }
    let parsed = serde_json::from_slice(bytes).or_else(|error| {
        serde_json::from_str(&without_non_numbers(&String::from_utf8_lossy(bytes))).map_err(|_| error)
    });
    Ok(match value(parsed.map_err(|error| format!("it is not JSON: {error}"))?) {
        record @ Value::Record(..) => record,
        other => Value::Record(vec!["value".into()].into(), vec![other]),
    })
}

/// Python writes `NaN` and `Infinity`, which JSON lacks, for a beam that hit nothing. They become null.
fn without_non_numbers(text: &str) -> String {
    let (mut is_quoted, mut cleaned) = (false, String::new());
    for part in text.split_inclusive('"') {
        let escapes = part.strip_suffix('"').unwrap_or(part).bytes().rev().take_while(|byte| *byte == b'\\').count();
        match is_quoted {
            true => cleaned += part,
            false => cleaned += &part.replace("-Infinity", "null").replace("Infinity", "null").replace("NaN", "null"),
        }
        is_quoted ^= escapes % 2 == 0;
    }
    cleaned
}

/// The parser has bounded the depth.
fn value(json: Json) -> Value<'static> {
    match json {
        Json::Null => Value::Missing,
        Json::Bool(flag) => Value::Number(flag.into()),
        Json::Number(number) => Value::Number(number.as_f64().unwrap_or(f64::NAN)),
        Json::String(text) => Value::Text(text.into()),
        Json::Array(items) => Value::List(items.into_iter().map(value).collect()),
        Json::Object(fields) => {
            let (names, values): (Vec<_>, _) = fields.into_iter().map(|(name, field)| (name, value(field))).unzip();
            Value::Record(names.into(), values)
        }
    }
}
