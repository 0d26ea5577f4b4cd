//! Values as spans hold them, at a cost that does not grow with the run.

use std::{
    any::Any,
    collections::{HashMap, HashSet},
    sync::{Arc, Weak},
};

use canvas_graph::{Json, Value, Values, board::Shown, limits};
use canvas_model::{Entry, LayerData, LayerKey, LayerKind, Mode, Row, Style, Time};
use serde_json::json;

use crate::pictures;

/// What one value may take of a span: bytes of text, and items of lists and records.
const TEXT_BYTES: usize = 8000;
const ITEMS: usize = 400;
/// What each text keeps when those bytes are spent.
const SHORTEST_TEXT: usize = 200;
const LIST_ITEMS: usize = 20;
/// A list or an array of no more numbers than this is whole.
const NUMBERS: usize = 64;
const LONGEST_PATH: usize = 400;

#[derive(Default)]
pub(crate) struct Showing {
    /// By address, which the weak pointer keeps from being used again.
    pictures: HashMap<usize, (Weak<dyn Any + Send + Sync>, Json)>,
    /// The newest image or depth that the nodes have drawn at each path.
    drawn: HashMap<LayerKey, Row>,
    declared: HashSet<LayerKey>,
}

/// One value being written.
struct Pen<'a> {
    showing: &'a mut Showing,
    rows: &'a mut Vec<Entry>,
    time: Time,
    path: String,
    pictures: usize,
    text_bytes: usize,
    items: usize,
}

impl Showing {
    pub fn note_drawn(&mut self, entries: &[Entry]) {
        for entry in entries {
            if let Entry::Row(row @ Row { data: LayerData::Image(_) | LayerData::Depth(_), .. }) = entry {
                self.drawn.insert(LayerKey::new(&row.path, row.data.kind()), row.clone());
            }
        }
    }

    pub fn forget_dropped(&mut self) {
        self.pictures.retain(|_, (value, _)| value.strong_count() > 0);
    }

    /// An object by name. Pictures that the recording lacks are added to `rows`, under `owner`.
    pub fn show(&mut self, owner: &str, values: &Values, time: Time, rows: &mut Vec<Entry>) -> Json {
        let show = |(name, value): (&str, &Value)| {
            let mut path = format!("values/{owner}/{name}");
            path.truncate(path.floor_char_boundary(LONGEST_PATH));
            let mut pen = Pen { showing: self, rows, time, path, pictures: 0, text_bytes: TEXT_BYTES, items: ITEMS };
            (name.to_owned(), pen.write(value, 0))
        };
        Json::Object(values.iter().map(show).collect())
    }
}

impl Pen<'_> {
    fn write(&mut self, value: &Value, depth: usize) -> Json {
        self.items = self.items.saturating_sub(1);
        let bulky = || json!(Shown::Bulky { summary: value.describe() });
        match value {
            Value::Text(text) => self.text(text),
            Value::Image(image) => self.picture(image, || LayerData::Image((**image).clone())).unwrap_or_else(bulky),
            Value::Depth(frame) => self.picture(frame, || LayerData::Depth((**frame).clone())).unwrap_or_else(bulky),
            Value::Tensor(tensor) if tensor.bytes.len() <= NUMBERS * 8 => {
                canvas_nodes::numbers(value).map_or_else(|_| bulky(), |(numbers, _)| json!(numbers))
            }
            Value::Tensor(_) | Value::Opaque(_) => bulky(),
            Value::List(_) | Value::Record(_) if self.items == 0 || depth > limits::VALUE_DEPTH / 2 => bulky(),
            Value::List(items) => {
                let is_vector = items.len() <= NUMBERS && items.iter().all(|item| item.as_number().is_some());
                let most = if is_vector { NUMBERS } else { LIST_ITEMS.min(self.items) };
                // The newest have the first claim on the room.
                let mut last: Vec<_> = items.iter().rev().take(most).map(|item| self.write(item, depth + 1)).collect();
                last.reverse();
                if last.len() == items.len() { last.into() } else { json!(Shown::List { length: items.len(), last }) }
            }
            Value::Record(fields) if fields.0.len() > self.items => bulky(),
            Value::Record(fields) => {
                Json::Object(fields.iter().map(|(name, field)| (name.into(), self.write(field, depth + 1))).collect())
            }
            small => small.to_json(),
        }
    }

    fn text(&mut self, text: &str) -> Json {
        let most = self.text_bytes.max(SHORTEST_TEXT);
        self.text_bytes = self.text_bytes.saturating_sub(text.len());
        if text.len() <= most {
            return text.into();
        }
        let head = text[..text.floor_char_boundary(most / 2)].into();
        let tail = text[text.ceil_char_boundary(text.len() - most / 2)..].into();
        json!(Shown::Text { length: text.chars().count(), head, tail })
    }

    fn picture<T: Any + Send + Sync>(&mut self, value: &Arc<T>, data: impl FnOnce() -> LayerData) -> Option<Json> {
        let address = Arc::as_ptr(value) as usize;
        if let Some((_, known)) = self.showing.pictures.get(&address) {
            return Some(known.clone());
        }
        let data = data();
        data.check().ok()?;
        let drawn = self.showing.drawn.values().find(|row| row.data == data).map(|row| (row.path.clone(), row.time));
        let is_new = drawn.is_none();
        let (layer, Time { step, .. }) = drawn.unwrap_or_else(|| (self.next_path(data.kind()), self.time));
        let shown = json!(match &data {
            LayerData::Image(image) => {
                let thumbnail = pictures::image_thumbnail(image)?;
                Shown::Image { width: image.width, height: image.height, thumbnail, layer: layer.clone(), step }
            }
            LayerData::Depth(depth) => {
                let (thumbnail, [near, far]) = pictures::depth_thumbnail(depth)?;
                let (width, height) = (depth.width, depth.height);
                Shown::Depth { width, height, near, far, thumbnail, layer: layer.clone(), step }
            }
            _ => return None,
        });
        self.rows.extend(is_new.then(|| Entry::row(&layer, self.time, data)));
        let weak: Weak<T> = Arc::downgrade(value);
        self.showing.pictures.insert(address, (weak, shown.clone()));
        Some(shown)
    }

    fn next_path(&mut self, kind: LayerKind) -> String {
        self.pictures += 1;
        let path = if self.pictures == 1 { self.path.clone() } else { format!("{}/{}", self.path, self.pictures) };
        if self.showing.declared.insert(LayerKey::new(&path, kind)) {
            self.rows.push(Entry::declare(&path, kind, Mode::Latest, Style { hidden: true, ..Style::default() }));
        }
        path
    }
}
