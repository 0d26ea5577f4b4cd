//! Reads what a button is to ask of the agent, in each of the spellings that agents use.

use canvas_model::Dispatch;
use serde_json::{Map, Value};

use crate::{cards::fields, kinds::readout::quoted};

/// The keys that say how a button looks, and so are not arguments.
pub const BUTTON_KEYS: &[&str] = &["label", "style", "variant", "primary"];

/// `None` if `spec` asks for nothing in particular. Its keys that are neither `own` nor part of the dispatch become
/// arguments, or context.
pub fn read(spec: &Value, own: &[&str]) -> Result<Option<Dispatch>, String> {
    let within = |key: &str| tiered(&spec[key], &[]).transpose();
    if let Some(dispatch) = tiered(spec, own).transpose().or_else(|| within("action")).or_else(|| within("payload")) {
        return dispatch.map(Some);
    }
    let (spec, own, name) =
        if spec["action"].is_object() { (&spec["action"], &[][..], "name") } else { (spec, own, "action") };
    let Some(name) = ["action", name].into_iter().find(|name| spec[name].is_string()) else { return Ok(None) };
    Ok(Some(Dispatch::Named { action: fields::text(&spec[name]), args: arguments(spec, ARGUMENTS, &[own, &[name]]) }))
}

/// For a button that asks for nothing in particular.
pub fn by_label(label: &str, spec: &Value, own: &[&str]) -> Dispatch {
    Dispatch::Named { action: label.into(), args: arguments(spec, ARGUMENTS, &[own]) }
}

const ARGUMENTS: &[&str] = &["args", "arguments", "payload"];

/// A tool, a scoped orchestrator, or the full agent.
fn tiered(spec: &Value, own: &[&str]) -> Result<Option<Dispatch>, String> {
    // The spelling that `spec` uses, so that a tool's own argument called `tool` or `scope` is left alone.
    let key = |marked: &'static str| if spec[marked].is_null() { &marked[1..] } else { marked };
    let has = |name: &str| !spec[name].is_null();
    let words = |marked| match spec[key(marked)].as_str().filter(|words| !words.trim().is_empty()) {
        Some(words) => Ok(words.to_owned()),
        None => Err(format!("`{marked}` must be some text")),
    };
    let context = |used: &[&str]| arguments(spec, &["context"], &[own, &[key("_tier")], used]);
    let tier = match fields::text(&spec[key("_tier")]).to_lowercase().as_str() {
        _ if has("_tool") && !has("_tier") => 0,
        "tool" | "0" if has("_tier") || has("tool") => 0,
        "orchestrator" => 1,
        "agent" => 2,
        "1" if has(key("_scope")) => 1,
        "2" if has(key("_assignment")) => 2,
        _ if has("_tier") => return Err(format!("`_tier` is orchestrator or agent, not {}", quoted(&spec["_tier"]))),
        _ if has("tool") => 0,
        _ if has("_scope") => 1,
        _ if has("_assignment") => 2,
        _ => return Ok(None),
    };
    Ok(Some(match tier {
        0 => {
            let is_marked = has("_tool");
            let request = if is_marked { "_rid" } else { key("_rid") };
            let lists = if is_marked { &ARGUMENTS[..1] } else { ARGUMENTS };
            Dispatch::Tool {
                tool: words("_tool")?,
                args: arguments(spec, lists, &[own, &[key("_tool"), request, "_tier"]]),
                request_id: has(request).then(|| fields::text(&spec[request])),
            }
        }
        1 => {
            let tools = match &spec[key("_tools")] {
                Value::Null => None,
                Value::Array(tools) if tools.iter().all(Value::is_string) => {
                    Some(tools.iter().map(fields::text).collect())
                }
                _ => return Err("`_tools` must be a list of names".into()),
            };
            Dispatch::Orchestrator { scope: words("_scope")?, tools, context: context(&[key("_scope"), key("_tools")]) }
        }
        _ => Dispatch::Agent { assignment: words("_assignment")?, context: context(&[key("_assignment")]) },
    }))
}

/// What lies under the first of `names`, with every key of `spec` that is not `used`.
fn arguments(spec: &Value, names: &[&str], used: &[&[&str]]) -> Value {
    let name = names.iter().copied().find(|name| !spec[name].is_null()).unwrap_or(names[0]);
    let is_spare = |key: &str| key != name && !used.iter().any(|used| used.contains(&key));
    let spare = spec.as_object().into_iter().flatten().filter(|(key, _)| is_spare(key));
    let written = spec[name].as_str().and_then(|json| serde_json::from_str(json).ok()).filter(Value::is_object);
    let mut given = written.unwrap_or_else(|| spec[name].clone());
    let spare: Map<_, _> =
        spare.filter(|(key, _)| given.get(key).is_none()).map(|(key, value)| (key.clone(), value.clone())).collect();
    if given.is_null() || !spare.is_empty() {
        extend(&mut given, name, spare);
    }
    given
}

/// What is not an object moves under `name` to make room.
fn extend(target: &mut Value, name: &str, more: Map<String, Value>) {
    let mut object = match target.take() {
        Value::Object(object) => object,
        Value::Null => Map::new(),
        other => Map::from_iter([(name.into(), other)]),
    };
    object.extend(more);
    *target = object.into();
}

/// With a form's values among the arguments, or in the context.
pub fn with_values(mut dispatch: Dispatch, values: &Map<String, Value>) -> Dispatch {
    match &mut dispatch {
        Dispatch::Named { args, .. } | Dispatch::Tool { args, .. } => extend(args, "args", values.clone()),
        Dispatch::Orchestrator { context, .. } | Dispatch::Agent { context, .. } => {
            extend(context, "context", values.clone())
        }
    }
    dispatch
}

/// In plain text.
pub fn describe(dispatch: &Dispatch) -> String {
    let (what, details) = match dispatch {
        Dispatch::Named { action, args } => (format!("action {action}"), args),
        Dispatch::Tool { tool, args, .. } => (format!("tool {tool}"), args),
        Dispatch::Orchestrator { scope, context, .. } => (format!("orchestrator, {scope}"), context),
        Dispatch::Agent { assignment, context } => (format!("agent, {assignment}"), context),
    };
    if details.as_object().is_some_and(Map::is_empty) { what } else { format!("{what} {details}") }
}
