//! What outlasts an agent's run: saved dashboards, the Today board, earlier versions, and templates.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Component, PlacedBoard, Position, Refresh, Template};

/// The id of the board that all agents share.
pub const TODAY: &str = "today";
pub const MANIFEST_VERSION: u32 = 1;

/// An agent's. A dashboard is named by its saved name, its `canvas_id` or its link.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LibraryAct {
    /// Of the call's board. Gives `Saved`.
    Save(Saving),
    /// Gives `Dashboard`.
    Find(String),
    /// Gives it a tab, and makes it the board that calls mean by default. Gives `Dashboard`.
    Load(String),
    /// Of the call's board, or of each of the agent's that waits for the event. Gives `Refreshing`.
    Refresh { event: Option<String> },
    /// Gives `Templates`.
    Templates,
    /// Makes a saved board and loads it. Gives `Template`.
    FromTemplate { template: String, name: Option<String>, canvas: Option<String> },
    /// One with no components takes those of the call's board, without their data. Gives `Template`.
    CreateTemplate(Blueprint),
    /// Puts a card on Today, in place of the agent's last for the skill that is its id. Gives `Skills`.
    Publish(Component),
    /// Gives `Skills`.
    Unpublish(String),
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Saving {
    pub name: Option<String>,
    pub icon: Option<String>,
    pub suggests_pin: Option<bool>,
    pub prompt: Option<String>,
    /// An empty one ends the schedule, and likewise for `event`.
    pub schedule: Option<String>,
    pub event: Option<String>,
}

impl Saving {
    pub fn refresh_over(&self, old: Option<Refresh>) -> Option<Refresh> {
        let old = old.unwrap_or_default();
        let over = |new: &Option<String>, old| new.clone().or(old).filter(|text| !text.is_empty());
        let refresh = Refresh {
            prompt: self.prompt.clone().unwrap_or(old.prompt),
            schedule: over(&self.schedule, old.schedule),
            event: over(&self.event, old.event),
        };
        (refresh != Refresh::default()).then_some(refresh)
    }
}

/// A person's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LibraryOrder {
    /// Gives `Versions`, newest first.
    Versions(String),
    /// Gives `Version`.
    Version {
        board: String,
        number: u64,
    },
    /// Gives `Versions`: the last of each board that has been deleted, newest first.
    Deleted,
    /// Gives `Templates`.
    Templates,
    /// Makes a saved board for this agent, and hands it the setup prompt unless the template was imported. Gives `Made`.
    FromTemplate {
        template: String,
        agent: String,
    },
    /// Keeps a board's structure, without its data, as a template. Gives `Templates` with that one.
    ToTemplate {
        board: String,
        name: String,
    },
    /// Gives `Templates` with the one that this manifest holds.
    Import(String),
    /// Gives `Manifest`.
    Export(String),
    DeleteTemplate(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LibraryReply {
    Versions(Vec<VersionSummary>),
    Version(Box<PlacedBoard>),
    Templates(Vec<TemplateSummary>),
    /// The new board's id.
    Made(String),
    Manifest(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionSummary {
    pub board: String,
    pub number: u64,
    pub title: String,
    /// When it was written, in milliseconds since 1970.
    pub updated: i64,
    pub components: usize,
    /// When the board was replaced, patched or deleted.
    pub kept: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TemplateSummary {
    pub id: String,
    pub name: String,
    pub description: String,
    pub icon: String,
    pub tags: Vec<String>,
    pub is_built_in: bool,
    /// It came from a file, so its setup prompt goes to an agent only once a person has read it.
    pub is_imported: bool,
    pub setup_prompt: String,
}

impl TemplateSummary {
    pub fn source(&self) -> &'static str {
        match (self.is_built_in, self.is_imported) {
            (true, _) => "builtin",
            (_, true) => "imported",
            _ => "user",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TemplateSource {
    BuiltIn,
    Person,
    Agent(String),
    Imported,
}

/// A template, as its manifest has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blueprint {
    #[serde(default)]
    pub version: Option<u32>,
    /// If empty, it is made from the name.
    #[serde(default)]
    pub id: String,
    pub name: String,
    #[serde(default, deserialize_with = "or_empty")]
    pub description: String,
    #[serde(default, deserialize_with = "or_empty")]
    pub icon: String,
    #[serde(default, deserialize_with = "or_empty")]
    pub tags: Vec<String>,
    #[serde(default, deserialize_with = "or_empty")]
    pub setup_prompt: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layout: Option<Template>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<u32>,
    pub components: Vec<Skeleton>,
}

fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(field: D) -> Result<T, D::Error> {
    Option::deserialize(field).map(Option::unwrap_or_default)
}

/// A card that waits for its data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Skeleton {
    /// If empty, it is made from the title.
    #[serde(default)]
    pub id: String,
    #[serde(rename = "type", alias = "kind")]
    pub kind: String,
    #[serde(default)]
    pub title: String,
    /// For the agent: what belongs in it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub data_hint: String,
    #[serde(default, alias = "payload")]
    pub data: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// This and `chart_type` are short for the same fields of `data`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart_type: Option<Value>,
}

impl Skeleton {
    pub fn component(&self) -> Component {
        let Self { id, kind, title, data, slot, position, .. } = self.clone();
        Component { id, kind, title, data: data.into(), slot, position, ..Default::default() }
    }
}

/// A short id made of a name's letters and digits, or `fallback` if it has none.
pub fn slug(name: &str, fallback: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let whole = if words.is_empty() { fallback.into() } else { words.join("-") };
    whole[..whole.floor_char_boundary(60)].trim_end_matches('-').into()
}
