//! Finds a component's list under any of its names, adds to it, and accounts for fields that have no place.

use std::borrow::Cow;

use canvas_model::{Addition, Level};
use serde_json::Value;

use crate::cards::{Reader, fields};

/// Fields of the component that agents repeat in its data.
const OUTER: &[&str] = &["title", "id", "type", "data_hint"];

pub struct List {
    /// The usual name comes first.
    pub names: &'static [&'static str],
    /// The other fields of the data.
    pub options: &'static [&'static str],
    /// A valid item, as JSON.
    pub item: &'static str,
}

impl List {
    fn name_in(&self, data: &Value) -> &'static str {
        self.names.iter().find(|name| !data[**name].is_null()).unwrap_or(&self.names[0])
    }

    /// Data with nothing but options is a list that has no items yet.
    pub fn read<'a>(&self, data: &'a Value, reader: &mut Reader) -> Result<&'a [Value], String> {
        let name = self.name_in(data);
        let is_known = |key: &str| key == name || self.options.contains(&key) || OUTER.contains(&key);
        let unknown = data.as_object().into_iter().flatten().filter(|(key, value)| !is_known(key) && !value.is_null());
        let unknown: Vec<_> = unknown.map(|(key, _)| &key[..key.floor_char_boundary(40)]).take(8).collect();
        let is_blank = data.is_null() || data.is_object() && data[name].is_null() && unknown.is_empty();
        let items = fields::list(data, &[name]).or(is_blank.then_some(&[]));
        let items = items.ok_or_else(|| format!("`{name}` must be a list"))?;
        if !unknown.is_empty() {
            let known = [&[name], self.options].concat().join(", ");
            reader.warn(format!("Not drawn: `{}`. The fields are: {known}", unknown.join("`, `")));
        }
        Ok(items)
    }

    /// `added` is one item, a list of them, or an object with the list. `is_item` tells a list that is one item.
    pub fn append(&self, data: &Value, mut added: Value, is_item: fn(&[Value]) -> bool) -> Result<Addition, String> {
        let (name, wrapper) = (self.name_in(data), self.name_in(&added));
        let list = match &data[name] {
            _ if data.is_array() => String::new(),
            Value::Array(_) | Value::Null if data.is_object() => format!("/{name}"),
            _ => return Err(format!("`append` needs data with a list, such as {{\"{name}\": [{}]}}", self.item)),
        };
        let is_wrapped = added[wrapper].is_array()
            && added
                .as_object()
                .is_some_and(|all| all.keys().all(|key| key == wrapper || self.options.contains(&&**key)));
        if is_wrapped {
            if let Some((key, _)) =
                added.as_object().into_iter().flatten().find(|(key, value)| *key != wrapper && data[*key] != **value)
            {
                return Err(format!("`append` cannot change `{key}`: send that in `data`, and append [{}]", self.item));
            }
            added = added[wrapper].take();
        }
        let items = match added {
            Value::Null => return Err(format!("`append` must be an item or a list, such as [{}]", self.item)),
            Value::Array(items) if is_wrapped || !is_item(&items) => items,
            item => vec![item],
        };
        Ok(Addition { list, items, keep: None })
    }
}

/// An item's fields. Each is taken once, and what no one takes is still shown.
pub struct Item<'a> {
    value: &'a Value,
    taken: Vec<&'static str>,
}

impl<'a> Item<'a> {
    pub fn new(value: &'a Value) -> Self {
        Self { value, taken: Vec::new() }
    }

    /// The first of `names` whose value `read` understands.
    pub fn take<T>(&mut self, names: &[&'static str], read: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        let object = self.value.as_object()?;
        let (name, found) = (names.iter().filter(|name| !self.taken.contains(name)))
            .find_map(|name| Some((name, read(object.get(*name).filter(|value| !value.is_null())?)?)))?;
        self.taken.push(name);
        Some(found)
    }

    pub fn text(&mut self, names: &[&'static str]) -> Cow<'a, str> {
        self.take(names, |value| Some(text(value))).unwrap_or_default()
    }

    /// An item that is no object is its own label.
    pub fn label(&mut self, names: &[&'static str]) -> Cow<'a, str> {
        if self.value.is_object() { self.text(names) } else { text(self.value) }
    }

    /// `start`, and then the fields that were not taken, as `name=value`.
    pub fn rest(self, mut start: Cow<'a, str>) -> Cow<'a, str> {
        for (key, value) in self.value.as_object().into_iter().flatten() {
            if !value.is_null() && !self.taken.contains(&key.as_str()) {
                let gap = if start.is_empty() { "" } else { "  " };
                start.to_mut().extend([gap, key, "=", &text(value)]);
            }
        }
        start
    }
}

pub fn text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| fields::text(value).into(), Cow::from)
}

pub fn flag(value: &Value) -> Option<bool> {
    match &*text(value).to_lowercase() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// A date as "2026-03-04 14:02:00 UTC", whether it came as ISO 8601 or as seconds or milliseconds since 1970.
/// Any other time stays as it was written.
pub fn moment(value: &Value) -> Cow<'_, str> {
    let millis = value.as_f64().and_then(|count| [count * 1e3, count].into_iter().find(|ms| (1e12..1e13).contains(ms)));
    let stamp = millis.and_then(|millis| jiff::Timestamp::from_millisecond(millis.round() as i64).ok());
    let written = stamp.map_or_else(|| text(value), |stamp| stamp.to_string().into());
    match written.split_once('T').filter(|(date, _)| is_date(date)) {
        Some((date, time)) => format!("{date} {}", time.replace('Z', " UTC")).into(),
        None => written,
    }
}

pub fn is_date(text: &str) -> bool {
    text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok()
}

/// How far a step or a task has come.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Pending,
    Active,
    Done,
    Warning,
    Failed,
}

impl Status {
    pub fn of(word: &str) -> Option<Self> {
        let word = Some(word.trim()).filter(|word| word.len() < 16)?.to_lowercase().replace(['_', '-'], " ");
        Some(match word.as_str() {
            "pending" | "todo" | "upcoming" | "queued" | "waiting" | "planned" | "not started" => Self::Pending,
            "active" | "running" | "in progress" | "current" | "working" | "doing" => Self::Active,
            "done" | "complete" | "completed" | "finished" | "succeeded" | "passing" => Self::Done,
            "blocked" | "flaky" => Self::Warning,
            "failure" | "failing" => Self::Failed,
            _ => match fields::level(&word.into())? {
                Level::Success => Self::Done,
                Level::Warning => Self::Warning,
                Level::Error => Self::Failed,
                Level::Debug | Level::Info => return None,
            },
        })
    }

    pub fn name(self) -> &'static str {
        ["pending", "active", "done", "warning", "failed"][self as usize]
    }

    pub fn color(self, palette: &crate::theme::Palette) -> egui::Color32 {
        [palette.muted, palette.accent, palette.good, palette.warning, palette.bad][self as usize]
    }
}
