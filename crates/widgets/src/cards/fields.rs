//! Reads fields as agents write them: under any of several names, and numbers as strings too.

use canvas_model::Level;
use serde_json::Value;

/// The first of `names` that `data` has a value for, or null.
pub fn first<'a>(data: &'a Value, names: &[&str]) -> &'a Value {
    names.iter().map(|name| &data[*name]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

/// `data` if it is a list, and else the list under one of `names`.
pub fn list<'a>(data: &'a Value, names: &[&str]) -> Option<&'a [Value]> {
    data.as_array().or_else(|| first(data, names).as_array()).map(Vec::as_slice)
}

/// A null `value` is a figure that is not known yet.
pub fn is_unknown(data: &Value) -> bool {
    data.get("value").is_some_and(Value::is_null)
}

pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number: &f64| number.is_finite())
}

/// A string as it is, null as nothing, and all else as JSON.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn level(value: &Value) -> Option<Level> {
    Some(match value.as_str()?.trim().to_lowercase().as_str() {
        "debug" | "trace" => Level::Debug,
        "info" | "notice" => Level::Info,
        "ok" | "success" | "good" | "pass" | "passed" | "healthy" => Level::Success,
        "warn" | "warning" | "degraded" => Level::Warning,
        "error" | "err" | "danger" | "critical" | "fatal" | "fail" | "failed" | "bad" => Level::Error,
        _ => return None,
    })
}
