//! A change to a board. The same value goes to the store, to the engine's memory and to each viewer, so its cost
//! is that of the change and not of the board. Stores hold these, so what one means must never change.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Audience, Component, Guest, Keeping, Media, PlacedBoard, Placement, Prompt, RefreshState, Seating};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// Replaces the component with this id, or else adds it at the end.
    Put(Component),
    /// As `Put`, but the data and the media stay as they are.
    Relabel(Component),
    Remove(String),
    /// A JSON merge patch on a component's data.
    Merge {
        id: String,
        patch: Arc<Value>,
    },
    Append {
        id: String,
        addition: Arc<Addition>,
    },
    Media {
        id: String,
        media: Media,
    },
    /// Replaces the prompt with this id, or else adds it.
    Ask(Prompt),
    Withdraw(String),
    Title(String),
    Columns(u32),
    Place {
        placement: Placement,
        by_person: bool,
    },
    Updated(i64),
    Seen(i64),
    SizedByPerson(bool),
    Audience(Audience),
    Keep(Keeping),
    Refreshed(RefreshState),
    Seat(Seating),
    Guests(Vec<Guest>),
    /// A change to the component of a guest. `Remove` leaves it absent, and `Put` brings it back.
    Guest(Box<Change>),
    Lent(Vec<String>),
}

/// Items for the end of a list in a component's data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Addition {
    /// A JSON pointer. If the object that it leads to lacks the list, the list is made.
    pub list: String,
    pub items: Vec<Value>,
    /// Then drop all but this many of the newest.
    pub keep: Option<usize>,
}

impl Addition {
    pub fn apply(&self, data: &mut Value) {
        if let Some((parent, key)) = self.list.rsplit_once('/')
            && let Some(Value::Object(parent)) = data.pointer_mut(parent)
        {
            let list = parent.entry(key.replace("~1", "/").replace("~0", "~")).or_insert(Value::Null);
            if list.is_null() {
                *list = Value::Array(Vec::new());
            }
        }
        if let Some(Value::Array(list)) = data.pointer_mut(&self.list) {
            list.extend_from_slice(&self.items);
            list.drain(..list.len().saturating_sub(self.keep.unwrap_or(usize::MAX)));
        }
    }
}

/// Applies a JSON merge patch (RFC 7396). The keys that stay keep their order, which is the order of a card's rows.
pub fn merge(data: &mut Value, patch: &Value) {
    match (data, patch) {
        (Value::Object(fields), Value::Object(changes)) => changes.iter().for_each(|(key, change)| match change {
            Value::Null => _ = fields.shift_remove(key),
            _ => merge(fields.entry(key).or_insert(Value::Null), change),
        }),
        (data, Value::Object(_)) => {
            *data = Value::Object(Default::default());
            merge(data, patch);
        }
        (data, _) => *data = patch.clone(),
    }
}

impl Change {
    /// The component that this changes.
    pub fn component(&self) -> Option<&str> {
        match self {
            Self::Put(component) | Self::Relabel(component) => Some(&component.id),
            Self::Remove(id) | Self::Merge { id, .. } => Some(id),
            Self::Append { id, .. } | Self::Media { id, .. } => Some(id),
            Self::Guest(change) => change.component(),
            _ => None,
        }
    }

    /// The same change, to the component that has this id.
    pub fn redirected(&self, to: &str) -> Self {
        let mut change = self.clone();
        if let Self::Put(Component { id, .. })
        | Self::Relabel(Component { id, .. })
        | Self::Remove(id)
        | Self::Merge { id, .. }
        | Self::Append { id, .. }
        | Self::Media { id, .. } = &mut change
        {
            *id = to.into();
        }
        change
    }
}

impl PlacedBoard {
    /// The engine has checked that what `change` names is there.
    pub fn apply(&mut self, change: Change) {
        let components = &mut self.board.components;
        let known = change.component().and_then(|id| components.iter().position(|component| component.id == id));
        match change {
            Change::Put(component) if known.is_none() => components.push(component),
            Change::Remove(id) => components.retain(|component| component.id != id),
            Change::Put(_)
            | Change::Relabel(_)
            | Change::Merge { .. }
            | Change::Append { .. }
            | Change::Media { .. } => {
                if let Some(index) = known {
                    components[index].apply(change);
                }
            }
            Change::Ask(prompt) => match self.prompts.iter_mut().find(|known| known.id == prompt.id) {
                Some(known) => *known = prompt,
                None => self.prompts.push(prompt),
            },
            Change::Withdraw(id) => self.prompts.retain(|prompt| prompt.id != id),
            Change::Title(title) => self.board.title = title,
            Change::Columns(columns) => self.board.columns = columns,
            Change::Place { placement, by_person } => (self.placement, self.placed_by_person) = (placement, by_person),
            Change::Updated(time) => self.updated = time,
            Change::Seen(time) => self.seen = time,
            Change::SizedByPerson(by_person) => self.sized_by_person = by_person,
            Change::Audience(audience) => self.audience = audience,
            Change::Keep(keeping) => self.keeping = keeping,
            Change::Refreshed(state) => self.refreshed = state,
            Change::Seat(seating) => self.seating = seating,
            Change::Guests(guests) => self.guests = guests,
            Change::Guest(change) => {
                let id = change.component();
                if let Some(guest) = self.guests.iter_mut().find(|guest| Some(guest.component.id.as_str()) == id) {
                    guest.is_absent = matches!(*change, Change::Remove(_));
                    guest.component.apply(*change);
                }
            }
            Change::Lent(ids) => self.lent = ids,
        }
    }
}

impl Component {
    /// For a change that names it.
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Put(new) => *self = new,
            Change::Relabel(new) => {
                *self = Self { data: std::mem::take(&mut self.data), media: std::mem::take(&mut self.media), ..new };
            }
            Change::Merge { patch, .. } => merge(Arc::make_mut(&mut self.data), &patch),
            Change::Append { addition, .. } => addition.apply(Arc::make_mut(&mut self.data)),
            Change::Media { media, .. } => self.media = media,
            _ => {}
        }
    }

    /// A copy that shares no data, so that the original can still be changed in place.
    pub fn without_content(&self) -> Self {
        Self { data: Arc::default(), media: Media::new(), ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn merging_follows_the_rfc_and_keeps_the_order() {
        let cases = [
            (r#"{"a":1,"b":2,"c":3}"#, r#"{"a":null,"d":[null]}"#, r#"{"b":2,"c":3,"d":[null]}"#),
            (r#"{"a":{"b":1,"c":2}}"#, r#"{"a":{"b":[3]}}"#, r#"{"a":{"b":[3],"c":2}}"#),
            ("[1]", r#"{"a":{"b":null}}"#, r#"{"a":{}}"#),
            (r#"{"a":1}"#, "[2]", "[2]"),
        ];
        for (data, patch, wanted) in cases {
            let mut data = serde_json::from_str(data).unwrap();
            super::merge(&mut data, &serde_json::from_str(patch).unwrap());
            assert_eq!(data.to_string(), wanted);
        }
    }
}
