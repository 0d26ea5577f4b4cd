//! What a card of each kind holds before it has data, and which of its fields are structure.

use canvas_model::{Component, Skeleton};
use canvas_widgets::{cards::Card, kinds};
use serde_json::{Map, Value, json};

type Keys = &'static [&'static str];

const FIGURE: Keys = &["label", "unit", "decimals", "good"];
const CHART: Keys = &[
    "type",
    "chart_type",
    "chartType",
    "unit",
    "x_label",
    "y_label",
    "x_unit",
    "y_min",
    "y_max",
    "horizontal",
    "stacked",
    "colors",
];
const FIELD: Keys = &["name", "label", "type", "placeholder", "required", "min", "max", "options", "multiple", "help"];

/// The field that holds a kind's content, whether that is a list, and the fields that say how it is shown.
fn anatomy(kind: &str) -> Option<(&'static str, bool, Keys)> {
    Some(match kind {
        "metric" | "progress" => ("value", false, FIGURE),
        "gauge" => ("value", false, &["label", "unit", "decimals", "min", "max"]),
        "kpi" => ("tiles", true, &[]),
        "table" => ("rows", true, &["columns", "headers", "sortable", "filterable"]),
        "chart" => ("series", true, CHART),
        "log" => ("entries", true, &["maxLines", "max_lines", "autoFollow", "auto_follow"]),
        "kv" => ("pairs", true, &[]),
        "timeline" => ("events", true, &[]),
        "checklist" => ("items", true, &[]),
        "tree" => ("nodes", true, &[]),
        "layout" => ("children", true, &["direction", "columns", "spacing", "gap"]),
        "form" => ("fields", true, &["description", "submit_label", "submitLabel"]),
        "countdown" => ("target", false, &["label", "format"]),
        "card" => ("body", false, &[]),
        "status" => ("state", false, &[]),
        "image" => ("src", false, &[]),
        "diff" => ("diff", false, &[]),
        "diagram" => ("mermaid", false, &[]),
        "markdown" => ("markdown", false, &[]),
        "graph" => ("graph", false, &[]),
        "html" => ("html", false, &[]),
        "trace" => ("trace", false, &["section"]),
        _ => return None,
    })
}

/// Gives `data` empty content if it has none.
pub(super) fn fill(kind: &str, data: &mut Value) {
    if data.is_null() {
        *data = json!({});
    }
    let (Some((content, is_list, _)), Some(fields)) = (anatomy(kind), data.as_object_mut()) else { return };
    let content = fields.entry(content).or_insert(if is_list { json!([]) } else { Value::Null });
    if let ("kpi", Some(tiles)) = (kind, content.as_array_mut()) {
        tiles.iter_mut().for_each(|tile| fill("metric", tile));
    }
}

/// A card without its data. One of an unknown type becomes `json`, which takes anything.
pub(super) fn of(card: Component) -> Skeleton {
    let (kind, data) = stripped(&card.kind, &card.data);
    // An id that was made up at random would mean nothing to the next agent.
    let id = if card.id.starts_with("cc-") { String::new() } else { card.id };
    let (title, slot, position) = (card.title, card.slot, card.position);
    let mut skeleton = Skeleton { id, kind: kind.into(), title, data, slot, position, ..Default::default() };
    if !Card::read(&skeleton.component()).problems.is_empty() {
        skeleton.data = stripped(kind, &Value::Null).1;
    }
    skeleton
}

fn stripped(kind: &str, data: &Value) -> (&'static str, Value) {
    let kind = kinds::find(kind).map_or("json", |kind| kind.name);
    let mut bare = only(data, anatomy(kind).map_or(&[], |(.., structure)| structure));
    let list = |names: Keys| data.as_array().or(names.iter().find_map(|name| data[name].as_array()));
    let each = |names, strip: fn(&Value) -> Value| list(names).into_iter().flatten().map(strip).collect();
    match kind {
        "kpi" => bare["tiles"] = each(&["tiles", "items", "metrics", "kpis"], tile),
        "form" => bare["fields"] = each(&["fields"], |field| only(field, FIELD)),
        "layout" => bare["children"] = each(&["children", "blocks", "components", "items"], child),
        "table" if bare["columns"].is_null() && bare["headers"].is_null() => {
            if let Some(row) = list(&["rows", "data", "items", "records"]).and_then(|rows| rows.first()?.as_object()) {
                bare["columns"] = row.keys().cloned().collect();
            }
        }
        _ => {}
    }
    fill(kind, &mut bare);
    (kind, bare)
}

fn tile(tile: &Value) -> Value {
    only(tile, &[FIGURE, &["name", "title"]].concat())
}

fn child(child: &Value) -> Value {
    let kind = child["type"].as_str().or(child["kind"].as_str()).unwrap_or("markdown");
    let (kind, data) = stripped(kind, child.get("data").or(child.get("payload")).unwrap_or(child));
    json!({"type": kind, "title": child["title"].as_str().unwrap_or_default(), "data": data})
}

fn only(data: &Value, keys: &[&str]) -> Value {
    let kept = data.as_object().into_iter().flatten().filter(|(key, _)| keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect::<Map<_, _>>().into()
}
