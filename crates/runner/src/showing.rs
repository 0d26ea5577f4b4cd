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

/// What one value may take of a span: bytes of text that is new, bytes of text that is not, and items.
const NEW_TEXT_BYTES: usize = 1 << 20;
const TEXT_BYTES: usize = 8000;
const ITEMS: usize = 2000;
/// What each text keeps when those bytes are spent.
const SHORTEST_TEXT: usize = 200;
/// A longer list keeps only its last items, as does one of pictures.
const WHOLE_LIST: usize = 100;
const LIST_ITEMS: usize = 20;
/// An array of no more numbers than this is whole.
const NUMBERS: usize = 64;
const LONGEST_PATH: usize = 400;

#[derive(Default)]
pub(crate) struct Showing {
    /// By address, which the weak pointer keeps from being used again.
    pictures: HashMap<usize, (Weak<dyn Any + Send + Sync>, Json)>,
    /// Those that have been written once, by address as well.
    texts: HashMap<usize, Weak<str>>,
    /// The last long text at each path.
    long_texts: HashMap<String, Arc<str>>,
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
    new_text_bytes: usize,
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
        self.texts.retain(|_, text| text.strong_count() > 0);
    }

    /// An object by name. Pictures that the recording lacks are added to `rows`, under `owner`.
    pub fn show(&mut self, owner: &str, values: &Values, time: Time, rows: &mut Vec<Entry>) -> Json {
        let show = |(name, value): (&str, &Value)| {
            let mut path = format!("values/{owner}/{name}");
            path.truncate(path.floor_char_boundary(LONGEST_PATH));
            let mut pen = Pen {
                showing: self,
                rows,
                time,
                path,
                pictures: 0,
                new_text_bytes: NEW_TEXT_BYTES,
                text_bytes: TEXT_BYTES,
                items: ITEMS,
            };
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
                let is_picture = |item: &Value| matches!(item, Value::Image(_) | Value::Depth(_));
                let is_whole = items.len() <= WHOLE_LIST && !items.iter().any(is_picture);
                let most = if is_whole { WHOLE_LIST } else { LIST_ITEMS }.min(self.items);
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

    fn text(&mut self, text: &Arc<str>) -> Json {
        let most = self.text_bytes.max(SHORTEST_TEXT);
        self.text_bytes = self.text_bytes.saturating_sub(text.len());
        let new = self.unrecorded(text).min(self.new_text_bytes);
        self.new_text_bytes -= new;
        let (head, tail) = (most / 2, new.max(most / 2));
        if text.len() <= head + tail {
            return (**text).into();
        }
        let head = text[..text.floor_char_boundary(head)].into();
        let tail = text[text.floor_char_boundary(text.len() - tail)..].into();
        json!(Shown::Text { length: text.chars().count(), head, tail })
    }

    /// How many bytes at its end the recording lacks: none if it has only travelled on, and few if it has only grown.
    fn unrecorded(&mut self, text: &Arc<str>) -> usize {
        let Showing { texts, long_texts, .. } = &mut *self.showing;
        if text.len() <= SHORTEST_TEXT || texts.insert(text.as_ptr() as usize, Arc::downgrade(text)).is_some() {
            return 0;
        }
        let before = (text.len() > TEXT_BYTES).then(|| long_texts.insert(self.path.clone(), text.clone())).flatten();
        before.and_then(|before| text.strip_prefix(&*before)).map_or(text.len(), str::len)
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
