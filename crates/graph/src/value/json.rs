//! Values from JSON, as JSON and in words.

use serde_json::json;

use super::*;
use crate::Json;

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => number.as_i64().map_or(Self::Float(number.as_f64().unwrap_or(f64::NAN)), Self::Int),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(Self::from).collect(),
            Json::Object(fields) => Self::record(fields.iter().map(|(name, field)| (name.as_str(), field.into()))),
        }
    }
}

impl From<Json> for Value {
    fn from(json: Json) -> Self {
        Self::from(&json)
    }
}

/// How much more may be written.
struct Room {
    items: usize,
    letters: usize,
    list_items: usize,
}

impl Room {
    const ALL: Self = Self { items: limits::VALUE_ITEMS, letters: usize::MAX, list_items: usize::MAX };
    const SUMMARY: Self = Self { items: 512, letters: 32_000, list_items: 50 };

    fn write(&mut self, value: &Value, depth: usize) -> Json {
        self.items = self.items.saturating_sub(1);
        let bulky = |kind: &str| json!({"__type": kind, "summary": value.describe()});
        match value {
            Value::Null => Json::Null,
            Value::Bool(value) => json!(value),
            Value::Int(value) => json!(value),
            Value::Float(value) => json!(value),
            Value::Text(text) => {
                let kept = &text[..text.floor_char_boundary(self.letters.max(80))];
                self.letters = self.letters.saturating_sub(kept.len());
                if kept.len() < text.len() { format!("{kept}…").into() } else { kept.into() }
            }
            Value::Pose(pose) => json!({"position": pose.position, "orientation": pose.rotation}),
            Value::Control(control) => json!(control),
            Value::Metrics(metrics) => json!(metrics),
            Value::Image(_) => bulky("image"),
            Value::Depth(_) => bulky("depth"),
            Value::Tensor(_) => bulky("tensor"),
            Value::Opaque(_) => bulky("opaque"),
            Value::List(_) | Value::Record(_) if self.items == 0 || depth > limits::VALUE_DEPTH => bulky("more"),
            Value::List(items) => {
                let left_out = items.len().saturating_sub(self.list_items.min(self.items));
                let note = (left_out > 0).then(|| json!({"__type": "more", "summary": format!("{left_out} earlier")}));
                note.into_iter().chain(items[left_out..].iter().map(|item| self.write(item, depth + 1))).collect()
            }
            Value::Record(fields) => {
                let shown = fields.iter().take(self.items);
                Json::Object(shown.map(|(name, field)| (name.into(), self.write(field, depth + 1))).collect())
            }
        }
    }
}

impl Value {
    /// All that JSON holds well. An image, depth, tensor or opaque value is `{"__type", "summary"}`.
    pub fn to_json(&self) -> Json {
        { Room::ALL }.write(self, 0)
    }

    /// As `to_json`, but of bounded size: a long text is cut, and a long list keeps its last items.
    pub fn summary(&self) -> Json {
        { Room::SUMMARY }.write(self, 0)
    }

    /// What kind of thing it is, in a few words.
    pub fn describe(&self) -> String {
        match self {
            Self::Null => "nothing".into(),
            Self::Bool(value) => value.to_string(),
            Self::Int(value) => format!("the number {value}"),
            Self::Float(value) => format!("the number {value:?}"),
            Self::Text(_) => "text".into(),
            Self::Image(image) => format!("image {}×{}", image.width, image.height),
            Self::Depth(depth) => format!("depth {}×{}", depth.width, depth.height),
            Self::Pose(_) => "a pose".into(),
            Self::Control(_) => "a control".into(),
            Self::Metrics(_) => "metrics".into(),
            Self::List(items) => format!("a list of {}", items.len()),
            Self::Record(_) => "a record".into(),
            Self::Tensor(tensor) => format!("array {:?} of {}", tensor.shape, tensor.dtype),
            Self::Opaque(shared) => shared.0.summary(),
        }
    }
}

impl Values {
    /// An object with the summary of each.
    pub fn summary(&self) -> Json {
        Json::Object(self.iter().map(|(name, value)| (name.into(), value.summary())).collect())
    }
}
