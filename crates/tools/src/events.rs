//! What a person did, as JSON.

use canvas_model::{AgentEvent, Deed, Dispatch};
use serde_json::{Value, json};

use crate::block::without_nulls;

pub(crate) fn timestamp(milliseconds: i64) -> String {
    jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default().to_string()
}

pub(crate) fn is_close(event: &AgentEvent) -> bool {
    matches!(event.deed, Deed::ClosedBoard | Deed::ClosedWindow)
}

/// As `canvas_events` gives it.
pub(crate) fn to_json(AgentEvent { time, canvas, deed, .. }: AgentEvent) -> Value {
    let (mut event, dispatch) = match deed {
        Deed::Answered { prompt, value } => (json!({"action": "respond", "prompt_id": prompt, "value": value}), None),
        Deed::Submitted { component, values, dispatch } => {
            (json!({"action": "submit", "component_id": component, "values": values}), dispatch)
        }
        Deed::Clicked { component, label, dispatch } => {
            (json!({"action": "dispatch", "component_id": component, "label": label}), Some(dispatch))
        }
        Deed::Refresh { prompt, cause } => (json!({"action": "refresh", "prompt": prompt, "cause": cause}), None),
        Deed::ClosedBoard => (json!({"action": "close", "wmClose": false}), None),
        Deed::ClosedWindow => (json!({"action": "close", "wmClose": true}), None),
    };
    let request = dispatch.map(|dispatch| match dispatch {
        Dispatch::Named { action, args } => json!({"name": action, "args": args}),
        Dispatch::Tool { tool, args, request_id } => {
            json!({"tier": "tool", "tool": tool, "args": args, "request_id": request_id})
        }
        Dispatch::Orchestrator { scope, tools, context } => {
            json!({"tier": "orchestrator", "scope": scope, "tools": tools, "context": context})
        }
        Dispatch::Agent { assignment, context } => {
            json!({"tier": "agent", "assignment": assignment, "context": context})
        }
    });
    if let (Some(event), Some(Value::Object(request))) = (event.as_object_mut(), request) {
        event.extend(request);
    }
    (event["canvas_id"], event["time"]) = (canvas.into(), timestamp(time).into());
    without_nulls(event)
}

/// As the pipe writes it.
pub(crate) fn to_line(event: AgentEvent) -> Value {
    let Value::Object(fields) = to_json(event) else { return Value::Null };
    let spelt = |key: String| match key.as_str() {
        "prompt_id" => "promptId".into(),
        "request_id" => "_rid".into(),
        "tier" | "tool" | "scope" | "tools" | "assignment" => format!("_{key}"),
        _ => key,
    };
    let mut line: serde_json::Map<_, _> = fields.into_iter().map(|(key, value)| (spelt(key), value)).collect();
    // In this protocol a tool has no tier, and its arguments stand beside it. `args` keeps those whose names are taken.
    if line.contains_key("_tool") {
        line.shift_remove("_tier");
        let arguments = line.get("args").and_then(Value::as_object).cloned().unwrap_or_default();
        for (key, value) in arguments.into_iter().filter(|(key, _)| !key.starts_with('_')) {
            line.entry(key).or_insert(value);
        }
    }
    line.into()
}
