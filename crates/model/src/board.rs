use std::{collections::BTreeMap, sync::Arc};

use glam::{DAffine3, DVec3, Vec2};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Bounds, DEFAULT_BOARD, Form, Guest, Keeping, Placement, RefreshState, Seating, WorldId};

pub const METRES_PER_POINT: f64 = 0.004;
/// The width of a board that an agent makes.
pub const STANDARD_COLUMNS: u32 = 12;

/// A dashboard: a titled grid of components.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Board {
    /// An agent's board has the id `agent/name`.
    pub id: String,
    pub title: String,
    pub columns: u32,
    pub components: Vec<Component>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<Template>,
}

/// One card on a board.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Component {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub data: Arc<Value>,
    /// Paths of layers in the board's world. If there are any, the card shows them at the playhead.
    #[serde(default)]
    pub layers: Vec<String>,
    /// Columns and rows covered. Without it, the card is sized by its kind and content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<[u32; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor: Option<Anchor>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub media: Media,
}

/// For each file or address that a component's data names: the image as a `data:` address, or why it was refused.
/// Images are fetched when they are written, so a viewer reads no file and reaches no network.
pub type Media = BTreeMap<String, Result<Arc<str>, String>>;

/// A place in a grid of 12 columns, whose rows are as tall as a metric. Both count from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    pub col: Option<u32>,
    pub row: Option<u32>,
    pub width: Option<u32>,
    pub height: Option<u32>,
}

/// What a card's leader line points at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    /// A world's name. Of several, the newest is meant.
    pub world: String,
    /// The path of a pose, which the anchor moves with.
    pub pose: Option<String>,
    /// In the pose's frame if there is one, and else in the world's.
    pub point: DVec3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Template {
    Dashboard,
    Report,
    Brief,
    StatusBoard,
}

impl Template {
    pub const ALL: [Self; 4] = [Self::Dashboard, Self::Report, Self::Brief, Self::StatusBoard];

    pub fn name(self) -> &'static str {
        ["dashboard", "report", "brief", "status-board"][self as usize]
    }

    /// From the top, the slots that stand side by side, each with its share of 12 columns.
    pub fn rows(self) -> &'static [&'static [(&'static str, u32)]] {
        match self {
            Self::Dashboard => &[&[("header", 12)], &[("kpis", 12)], &[("main", 8), ("side", 4)], &[("footer", 12)]],
            Self::Report => {
                &[&[("header", 12)], &[("summary", 12)], &[("body", 12)], &[("figures", 12)], &[("appendix", 12)]]
            }
            Self::Brief => &[&[("header", 12)], &[("key-points", 4), ("body", 8)]],
            Self::StatusBoard => &[&[("header", 12)], &[("status", 12)], &[("issues", 6), ("next", 6)], &[("log", 12)]],
        }
    }
}

/// Whom an agent means a board for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    #[default]
    Operator,
    Roster,
}

/// A question that stands at the top of a board until it is answered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: PromptKind,
    pub question: String,
    pub options: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PromptKind {
    #[default]
    Radio,
    Checkbox,
    Text,
}

/// A board as it stands on the canvas.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlacedBoard {
    pub board: Board,
    /// Places the middle of the bottom edge. The board faces +Z.
    pub placement: Placement,
    /// The world whose layers and clock its cards follow.
    pub world: Option<WorldId>,
    /// The agent that writes it, and that hears what a person does on it.
    #[serde(default)]
    pub agent: Option<String>,
    #[serde(default)]
    pub audience: Audience,
    #[serde(default)]
    pub prompts: Vec<Prompt>,
    /// When its agent last changed it, in milliseconds since 1970.
    #[serde(default)]
    pub updated: i64,
    /// What `updated` was when a person last had it in front of them.
    #[serde(default)]
    pub seen: i64,
    /// A person put it here, so no agent may move it.
    #[serde(default)]
    pub placed_by_person: bool,
    /// The same for its width.
    #[serde(default)]
    pub sized_by_person: bool,
    /// When it was made. It tells a board from a deleted one that had its id.
    #[serde(default)]
    pub created: i64,
    #[serde(default)]
    pub keeping: Keeping,
    #[serde(default)]
    pub refreshed: RefreshState,
    #[serde(default)]
    pub form: Form,
    #[serde(default)]
    pub seating: Seating,
    #[serde(default)]
    pub guests: Vec<Guest>,
    /// The ids of its components that are guests on other boards, and are not shown here.
    #[serde(default)]
    pub lent: Vec<String>,
}

impl Board {
    pub fn id_of(agent: &str, name: &str) -> String {
        format!("{agent}/{name}")
    }

    pub fn component(&self, id: &str) -> Option<&Component> {
        self.components.iter().find(|component| component.id == id)
    }
}

impl PlacedBoard {
    /// What its agent calls it: the `canvas_id`.
    pub fn name(&self) -> &str {
        let id = self.board.id.as_str();
        self.agent.as_ref().and_then(|agent| id.strip_prefix(agent)?.strip_prefix('/')).unwrap_or(id)
    }

    pub fn title(&self) -> &str {
        if let Some(saved) = self.keeping.saved.as_ref().filter(|saved| !saved.name.is_empty()) {
            return &saved.name;
        }
        match &self.agent {
            _ if !self.board.title.is_empty() => &self.board.title,
            Some(agent) if self.name() == DEFAULT_BOARD => agent,
            _ => self.name(),
        }
    }

    /// From points on a board of this `size` (X right, Y down) to the canvas.
    pub fn to_canvas(&self, size: Vec2) -> DAffine3 {
        self.placement.affine()
            * DAffine3::from_scale(DVec3::new(1.0, -1.0, 1.0) * METRES_PER_POINT)
            * DAffine3::from_translation(DVec3::new(-f64::from(size.x) / 2.0, -f64::from(size.y), 0.0))
    }

    pub fn canvas_bounds(&self, size: Vec2) -> Bounds {
        Bounds { min: DVec3::ZERO, max: size.as_dvec2().extend(0.0) }.transformed(&self.to_canvas(size))
    }
}
