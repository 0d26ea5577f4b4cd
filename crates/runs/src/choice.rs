//! One action of an episode.

use std::{fmt, sync::Arc};

use canvas_model::Action;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// Continuous actions this close are the same, so that one which went through an f32 still is.
const TOLERANCE: f64 = 1e-6;

/// Any JSON value, in a third of the room: a run holds millions.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    Number(i64),
    /// One of Habitat's, by its name.
    Named(Action),
    Text(Arc<str>),
    Vector(Box<[f64]>),
    Other(Box<Value>),
}

impl Choice {
    /// As a recording's `action` layer has it.
    pub fn from_text(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_else(|_| Value::from(text).into())
    }

    /// What it means to Habitat, whether it is a number, a name or `{"action": …}`.
    pub fn habitat(&self) -> Option<Action> {
        match self {
            Self::Number(number) => Action::ALL.get(usize::try_from(*number).ok()?).copied(),
            Self::Named(action) => Some(*action),
            Self::Text(name) => Action::ALL.into_iter().find(|action| action.name().eq_ignore_ascii_case(name)),
            Self::Vector(_) => None,
            Self::Other(value) => {
                let has_arguments = value["action_args"].as_object().is_some_and(|arguments| !arguments.is_empty());
                Self::from(value.get("action").filter(|_| !has_arguments)?.clone()).habitat()
            }
        }
    }

    /// Whether the two do the same, however each is written.
    pub fn is_like(&self, other: &Self) -> bool {
        self == other
            || match (self.habitat(), other.habitat()) {
                (Some(own), Some(others)) => own == others,
                _ => are_alike(&self.to_value(), &other.to_value()),
            }
    }

    pub fn to_value(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

fn are_alike(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(x), Value::Number(y)) if x.is_f64() || y.is_f64() => {
            let (x, y) = (x.as_f64().unwrap_or_default(), y.as_f64().unwrap_or_default());
            (x - y).abs() <= TOLERANCE * x.abs().max(1.0)
        }
        (Value::Array(x), Value::Array(y)) => x.len() == y.len() && x.iter().zip(y).all(|(x, y)| are_alike(x, y)),
        (Value::Object(x), Value::Object(y)) => {
            x.len() == y.len() && x.iter().all(|(key, x)| y.get(key).is_some_and(|y| are_alike(x, y)))
        }
        (Value::Array(list), one) | (one, Value::Array(list)) if list.len() == 1 => are_alike(&list[0], one),
        _ => a == b,
    }
}

/// By its number, which is the shortest to store.
impl From<Action> for Choice {
    fn from(action: Action) -> Self {
        Self::Number(action as i64)
    }
}

impl From<Value> for Choice {
    fn from(value: Value) -> Self {
        let compact = match &value {
            Value::Number(number) => number.as_i64().map(Self::Number),
            Value::String(text) => {
                let named = Action::ALL.into_iter().find(|action| action.name() == text);
                Some(named.map_or_else(|| Self::Text(text.as_str().into()), Self::Named))
            }
            Value::Array(items) => items.iter().map(Value::as_f64).collect::<Option<_>>().map(Self::Vector),
            _ => None,
        };
        compact.unwrap_or_else(|| Self::Other(value.into()))
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(action) => f.write_str(action.name()),
            Self::Text(text) => f.write_str(text),
            Self::Vector(values) => write!(f, "{values:.3?}"),
            _ => write!(f, "{}", self.to_value()),
        }
    }
}

impl Serialize for Choice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => number.serialize(serializer),
            Self::Named(action) => action.name().serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::Vector(values) => values.serialize(serializer),
            Self::Other(value) => value.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Choice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }
}
