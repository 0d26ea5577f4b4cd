//! Kinds of setting that several node types have.

use std::borrow::Cow;

use canvas_graph::{Json, Value};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de::Error};

/// A number that may be left empty. AgentCanvas's forms also save it as text.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Number(pub Option<f64>);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let number = match Json::deserialize(from)? {
            Json::Null => return Ok(Self(None)),
            Json::String(text) if text.trim().is_empty() => return Ok(Self(None)),
            Json::String(text) => text.trim().parse().ok(),
            other => other.as_f64(),
        };
        let number = number.filter(|number: &f64| number.is_finite() && *number >= 0.0);
        number.map(|number| Self(Some(number))).ok_or_else(|| Error::custom("it must be a number from 0"))
    }
}

impl JsonSchema for Number {
    fn schema_name() -> Cow<'static, str> {
        "Number".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["number", "string", "null"], "minimum": 0})
    }
}

/// Any value, as a person types it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Typed(pub Json);

impl Default for Typed {
    fn default() -> Self {
        Self("".into())
    }
}

impl Typed {
    /// Text that is JSON counts as that JSON.
    pub fn value(&self) -> Value {
        let parsed = self.0.as_str().and_then(|text| serde_json::from_str::<Json>(text).ok());
        parsed.as_ref().unwrap_or(&self.0).into()
    }

    pub fn text(&self) -> String {
        self.0.as_str().map_or_else(|| self.0.to_string(), Into::into)
    }
}

impl JsonSchema for Typed {
    fn schema_name() -> Cow<'static, str> {
        "Typed".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean", "array", "object"]})
    }
}
