//! Kinds read a field under several names, so a merge patch must remove the names that it does not use.

use std::sync::Arc;

use serde_json::Value;

use super::kv;

type Keys = &'static [&'static str];

const SPARKLINE: Keys = &["sparkline", "history"];
const SHARE: Keys = &["percentage", "percent", "progress"];
const COUNT: Keys = &["value", "current", "done"];
const CHART_VALUES: Keys = &["series", "datasets", "points", "values", "data", "matrix", "z"];
const READING: [Keys; 4] =
    [&["change", "delta"], &["label", "name"], &["detail", "description", "subtitle"], SPARKLINE];

/// `patch`, with a null for each key of `data` that is another spelling of a key that the patch brings in.
pub fn completed_patch(kind: &str, data: &Value, patch: Arc<Value>) -> Arc<Value> {
    let Some(fields) = patch.as_object().filter(|fields| fields.keys().any(|key| data.get(key).is_none())) else {
        return patch;
    };
    let new = fields.iter().filter(|(key, _)| data.get(key).is_none()).map(|(key, value)| (key.clone(), value.clone()));
    let stale =
        outdated(kind, &new.collect()).into_iter().filter(|key| data.get(key).is_some() && patch.get(key).is_none());
    Arc::new(fields.clone().into_iter().chain(stale.map(|key| (key.into(), Value::Null))).collect())
}

/// The top-level keys that are other spellings of what `patch` sets, and that it does not name.
fn outdated(kind: &str, patch: &Value) -> Vec<&'static str> {
    let Some(kind) = super::find(kind) else { return Vec::new() };
    let same = synonyms(kind.name).into_iter().filter(|keys| sets(patch, keys));
    let mut keys: Vec<_> = same.chain(superseded(kind.name, patch)).flatten().copied().collect();
    keys.retain(|key| patch.get(key).is_none());
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn sets(patch: &Value, keys: Keys) -> bool {
    keys.iter().any(|key| !patch[key].is_null())
}

/// Each group is one field.
fn synonyms(kind: &str) -> Vec<Keys> {
    match kind {
        "metric" => READING.into(),
        "kpi" => READING.into_iter().chain([&["tiles", "items", "metrics", "kpis"][..]]).collect(),
        "table" => vec![&["rows", "data", "items", "records"], &["columns", "headers"]],
        "chart" => vec![
            &["chart_type", "chartType", "type"],
            CHART_VALUES,
            &["labels", "categories", "x"],
            &["y_labels", "y"],
            &["color", "colors"],
        ],
        "log" => {
            vec![&["entries", "lines", "items", "logs"], &["maxLines", "max_lines"], &["autoFollow", "auto_follow"]]
        }
        "card" => vec![&["body", "text", "markdown", "content"], &["actions", "buttons"]],
        "status" => vec![&["state", "status"], &["label", "text", "message"], &["detail", "description"]],
        "progress" => vec![SHARE, COUNT, &["total", "max"], &["label", "text"]],
        "form" => vec![&["submit_label", "submitLabel"]],
        "markdown" => vec![&["markdown", "text", "body", "content"]],
        "timeline" => vec![&["events", "items", "entries", "steps", "milestones"]],
        "checklist" => vec![&["items", "tasks", "steps", "todos"]],
        "countdown" => vec![&["target", "date", "deadline"]],
        "image" => vec![&["src", "url", "path"]],
        "diff" => vec![&["hunks", "diff", "patch", "text"], &["filename", "file", "path"]],
        "tree" => vec![&["nodes", "items", "children", "tree", "root"], &["label", "name"]],
        "layout" => vec![&["children", "blocks", "components", "items"], &["spacing", "gap"]],
        "diagram" => vec![&["mermaid", "source", "code"]],
        "html" => vec![&["html", "body", "content", "text"]],
        _ => Vec::new(),
    }
}

/// What gives way in one direction only, or only to a value of a certain shape.
fn superseded(kind: &str, patch: &Value) -> Vec<Keys> {
    let sets = |keys| sets(patch, keys);
    let rules: &[(bool, Keys)] = match kind {
        "metric" | "kpi" => &[(patch["trend"].is_array(), SPARKLINE)],
        // A level alone recolours a state. With text it is the other way to write a status.
        "status" => &[
            (sets(&["state", "status"]), &["level"]),
            (sets(&["level"]) && sets(&["text", "message"]), &["state", "status"]),
        ],
        // The total stays, for a later `value` to be a share of.
        "progress" => &[(sets(COUNT), SHARE), (sets(SHARE), COUNT)],
        "kv" => &[(kv::is_listed(patch), kv::PAIRS.names)],
        // `submit` may hold the action, so a new label never removes it.
        "form" => {
            &[(patch["submit"].is_string() || patch["submit"]["label"].is_string(), &["submit_label", "submitLabel"])]
        }
        "tree" => &[(sets(&["nodes", "items", "tree", "root"]), &["label", "name"])],
        // A heatmap's `rows` are its values or their names.
        "chart" => &[
            (patch["rows"][0].is_array(), CHART_VALUES),
            (patch["rows"][0].is_string(), &["y_labels", "y"]),
            (sets(&["x_labels", "columns", "labels", "categories", "x"]), &["x_labels", "columns"]),
            (sets(&["columns"]), &["x"]),
        ],
        _ => &[],
    };
    rules.iter().filter(|(applies, _)| *applies).map(|(_, keys)| *keys).collect()
}
