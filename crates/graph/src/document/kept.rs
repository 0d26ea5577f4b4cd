//! Reading an object's fields so that it can be written back as it was.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::locate::Step;
use crate::{Json, Settings, catalogue::schema::as_whole};

/// An object's keys in their order, with the values that we do not know. Only those count in a comparison.
#[derive(Clone, Debug, Default)]
pub struct Kept(Option<Arc<[Field]>>);

#[derive(Debug)]
struct Field {
    key: String,
    value: Json,
    is_known: bool,
}

impl Kept {
    fn fields(&self) -> impl Iterator<Item = &Field> {
        self.0.iter().flat_map(|fields| fields.iter())
    }

    pub fn unknown(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.fields().filter(|field| !field.is_known).map(|field| (field.key.as_str(), &field.value))
    }

    pub(super) fn writer(&self) -> Writer {
        let object = self.fields().map(|field| (field.key.clone(), field.value.clone())).collect();
        Writer { object, is_new: self.0.is_none() }
    }
}

impl PartialEq for Kept {
    fn eq(&self, other: &Self) -> bool {
        self.unknown().eq(other.unknown())
    }
}

pub(super) struct Fault {
    /// From the inside out.
    pub path: Vec<Step>,
    pub cause: String,
}

impl Fault {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { path: Vec::new(), cause: cause.into() }
    }

    pub fn under(mut self, key: &str) -> Self {
        self.path.push(Step::Key(key.into()));
        self
    }
}

pub(super) struct Reader<'a> {
    object: &'a Settings,
    /// With whether its value is small enough to keep a second time.
    known: Vec<(&'static str, bool)>,
}

impl<'a> Reader<'a> {
    pub fn new(json: &'a Json, what: &str) -> Result<Self, Fault> {
        let object = json.as_object().ok_or_else(|| Fault::new(format!("{what} must be an object")))?;
        Ok(Self { object, known: Vec::new() })
    }

    /// Null counts as absent.
    pub fn get<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<Option<T>, Fault> {
        self.known.push((key, true));
        let present = self.object.get(key).filter(|value| !value.is_null());
        present
            .map(|value| T::deserialize(as_whole(value).as_ref().unwrap_or(value)))
            .transpose()
            .map_err(|error| Fault::new(format!("{:.200}", error.to_string())).under(key))
    }

    pub fn or_default<T: DeserializeOwned + Default>(&mut self, key: &'static str) -> Result<T, Fault> {
        Ok(self.get(key)?.unwrap_or_default())
    }

    pub fn need<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<T, Fault> {
        self.get(key)?.ok_or_else(|| Fault::new(format!("\"{key}\" is missing")))
    }

    /// For a field that may be large, and that keeps its own order.
    pub fn part<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'a Json) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        self.known.push((key, false));
        self.object.get(key).filter(|value| !value.is_null()).map(read).transpose().map_err(|fault| fault.under(key))
    }

    pub fn list<T>(
        &mut self,
        key: &'static str,
        mut read: impl FnMut(&'a Json) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let items = self.part(key, |json| {
            let items = json.as_array().ok_or_else(|| Fault::new("this must be a list"))?;
            let placed = |(index, item)| {
                read(item).map_err(|mut fault| {
                    fault.path.push(Step::Index(index));
                    fault
                })
            };
            items.iter().enumerate().map(placed).collect()
        })?;
        Ok(items.unwrap_or_default())
    }

    pub fn settings(&mut self, key: &'static str) -> Result<Settings, Fault> {
        let read = |json: &Json| json.as_object().cloned().ok_or_else(|| Fault::new("this must be an object"));
        Ok(self.part(key, read)?.unwrap_or_default())
    }

    pub fn kept(self) -> Kept {
        let field = |(key, value): (&String, &Json)| {
            let known = self.known.iter().find(|(known, _)| known == key);
            let is_dropped = known.is_some_and(|(_, is_small)| !is_small) && !value.is_null();
            let value = if is_dropped { Json::Bool(true) } else { value.clone() };
            Field { key: key.clone(), value, is_known: known.is_some() }
        };
        Kept(Some(self.object.iter().map(field).collect()))
    }
}

pub(super) struct Writer {
    pub object: Settings,
    is_new: bool,
}

impl Writer {
    pub fn always(&mut self, key: &str, value: impl Into<Json>) {
        self.object.insert(key.into(), value.into());
    }

    /// Left as the file had it, absent or null, while it has its default.
    pub fn unless(&mut self, is_default: bool, key: &str, value: impl Into<Json>) {
        if !is_default || self.object.get(key).is_some_and(|old| !old.is_null()) {
            self.always(key, value);
        }
    }

    /// As `unless`, but an object that came from no file has it in any case.
    pub fn usually(&mut self, is_default: bool, key: &str, value: impl Into<Json>) {
        self.unless(is_default && !self.is_new, key, value);
    }

    pub fn optional(&mut self, key: &str, value: Option<impl Into<Json>>) {
        match value {
            Some(value) => self.always(key, value),
            None if self.object.get(key).is_some_and(|old| !old.is_null()) => drop(self.object.shift_remove(key)),
            None => {}
        }
    }
}
