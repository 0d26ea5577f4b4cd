//! The types of wires, and which may be joined.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum WireKind {
    Image,
    Depth,
    Pose,
    DiscreteAction,
    Control,
    Text,
    Bool,
    Metrics,
    #[default]
    Any,
}

impl WireKind {
    pub const ALL: [Self; 9] = [
        Self::Image,
        Self::Depth,
        Self::Pose,
        Self::DiscreteAction,
        Self::Control,
        Self::Text,
        Self::Bool,
        Self::Metrics,
        Self::Any,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Image => "IMAGE",
            Self::Depth => "DEPTH",
            Self::Pose => "POSE",
            Self::DiscreteAction => "DISCRETE_ACTION",
            Self::Control => "CONTROL",
            Self::Text => "TEXT",
            Self::Bool => "BOOL",
            Self::Metrics => "METRICS",
            Self::Any => "ANY",
        }
    }
}

/// Written as `IMAGE` or `LIST[IMAGE]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Wire {
    pub kind: WireKind,
    pub is_list: bool,
}

impl Wire {
    pub const IMAGE: Self = Self::of(WireKind::Image);
    pub const DEPTH: Self = Self::of(WireKind::Depth);
    pub const POSE: Self = Self::of(WireKind::Pose);
    pub const DISCRETE_ACTION: Self = Self::of(WireKind::DiscreteAction);
    pub const CONTROL: Self = Self::of(WireKind::Control);
    pub const TEXT: Self = Self::of(WireKind::Text);
    pub const BOOL: Self = Self::of(WireKind::Bool);
    pub const METRICS: Self = Self::of(WireKind::Metrics);
    pub const ANY: Self = Self::of(WireKind::Any);

    pub const fn of(kind: WireKind) -> Self {
        Self { kind, is_list: false }
    }

    pub const fn list(self) -> Self {
        Self { is_list: true, ..self }
    }

    /// Whether an output of this type may be wired to `input`, or else why not.
    pub fn feeds(self, input: Self) -> Result<(), String> {
        if self == Self::ANY || input == Self::ANY {
            return Ok(());
        }
        if self.kind != input.kind && self.kind != WireKind::Any && input.kind != WireKind::Any {
            return Err(format!("the output gives {self}, but the input takes {input}"));
        }
        if self.is_list && !input.is_list {
            return Err(format!("the output gives {self}, but the input takes a single {input}"));
        }
        Ok(())
    }
}

impl fmt::Display for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_list { write!(f, "LIST[{}]", self.kind.name()) } else { f.write_str(self.kind.name()) }
    }
}

impl FromStr for Wire {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let upper = text.trim().to_ascii_uppercase();
        let inner = upper.strip_prefix("LIST[").and_then(|rest| rest.strip_suffix(']'));
        let kind = match inner.unwrap_or(&upper).trim() {
            "ACTION" => Some(WireKind::DiscreteAction),
            // AgentCanvas has retired these bundles, and its files still name them.
            "OBSERVATION" | "STEP_RESULT" | "STATE" => Some(WireKind::Any),
            name => WireKind::ALL.into_iter().find(|kind| kind.name() == name),
        };
        let names = || WireKind::ALL.map(WireKind::name).join(", ");
        let kind = kind.ok_or_else(|| format!("{text:.40} is no wire type: use {}, or LIST[…] of one", names()))?;
        Ok(Self { kind, is_list: inner.is_some() })
    }
}

impl From<Wire> for String {
    fn from(wire: Wire) -> Self {
        wire.to_string()
    }
}

impl TryFrom<String> for Wire {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl JsonSchema for Wire {
    fn schema_name() -> Cow<'static, str> {
        "Wire".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let singles = WireKind::ALL.map(Self::of);
        let names: Vec<_> = singles.into_iter().chain(singles.map(Self::list)).map(String::from).collect();
        json_schema!({"type": "string", "format": "wire", "enum": names})
    }
}
