//! The scene format. Plan coordinates are X and Z in metres, and angles are degrees to the left.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use serde::Deserialize;

use super::palette::Color;

const VERSION: i64 = 1;
pub const WALL: f32 = 0.14;
pub const CEILING: f32 = 2.6;
/// The top of every door and window.
pub const LINTEL: f32 = 2.15;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    #[serde(rename = "version")]
    _version: i64,
    pub name: String,
    pub rooms: Vec<Room>,
    #[serde(default)]
    pub doors: Vec<Opening>,
    #[serde(default)]
    pub windows: Vec<Opening>,
    #[serde(default)]
    pub paints: BTreeMap<String, Color>,
    /// The seed lays one of these over `paints`.
    #[serde(default)]
    pub palettes: Vec<BTreeMap<String, Color>>,
    #[serde(default)]
    pub kinds: BTreeMap<String, Kind>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Room {
    pub name: String,
    /// Corners, on the centre lines of the walls.
    pub from: Vec2,
    pub to: Vec2,
    pub walls: String,
    pub floor: String,
    /// The side of a floor tile. Without it, the floor is planks.
    pub tiles: Option<f32>,
    #[serde(default)]
    pub furniture: Vec<Placement>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opening {
    /// The middle, on the centre line of a wall.
    pub at: Vec2,
    pub width: f32,
    #[serde(default)]
    pub sill: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Placement {
    pub kind: Choice,
    #[serde(default)]
    pub at: Vec2,
    #[serde(default)]
    pub lift: f32,
    #[serde(default)]
    pub turn: f32,
    /// Up to this many degrees are added to `turn`, either way.
    #[serde(default)]
    pub askew: f32,
    #[serde(default = "one")]
    pub chance: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kind {
    /// With a label, it is listed among the scene's objects.
    pub label: Option<String>,
    /// It lies against a wall or the floor, and casts no shadow.
    #[serde(default)]
    pub flat: bool,
    #[serde(default)]
    pub parts: Vec<Part>,
    /// Other kinds that come with it, placed in its frame.
    #[serde(default)]
    pub with: Vec<Placement>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    #[serde(default)]
    pub shape: Shape,
    pub size: Vec3,
    /// The middle of its underside.
    #[serde(default)]
    pub at: Vec3,
    pub paint: Choice,
    /// The radius of a box's edges.
    #[serde(default)]
    pub round: f32,
    /// A cylinder's top, as a share of its base.
    #[serde(default = "one")]
    pub taper: f32,
    /// Degrees about X, Y and Z.
    #[serde(default)]
    pub rotate: Vec3,
    pub mirror: Option<Mirror>,
    /// Copies, each `step` from the last.
    #[serde(default = "one")]
    pub count: u8,
    #[serde(default)]
    pub step: Vec3,
    #[serde(default)]
    pub glows: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    #[default]
    Box,
    Cylinder,
    Ball,
    /// A row of books along X.
    Books,
    /// Leaves that spread from the middle of the underside.
    Leaves,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mirror {
    X,
    Z,
    Xz,
}

/// A name, or several for the seed to choose from.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a list of names")]
pub enum Choice {
    One(String),
    Any(Vec<String>),
}

fn one<T: From<u8>>() -> T {
    T::from(1)
}

impl Choice {
    pub fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Any(names) => names,
        }
    }

    pub fn pick(&self, rng: &mut fastrand::Rng) -> &str {
        &self.names()[rng.u32(..self.names().len() as u32) as usize]
    }
}

/// A rectangle of the plan.
#[derive(Clone, Copy)]
pub struct Area {
    pub min: Vec2,
    pub max: Vec2,
}

impl Area {
    pub fn grown(self, by: f32) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    pub fn contains(self, point: Vec2) -> bool {
        self.min.cmple(point).all() && self.max.cmpge(point).all()
    }

    pub fn size(self) -> Vec2 {
        self.max - self.min
    }
}

impl Room {
    pub fn outline(&self) -> Area {
        Area { min: self.from.min(self.to), max: self.from.max(self.to) }
    }

    pub fn inside(&self) -> Area {
        self.outline().grown(-WALL / 2.0)
    }

    /// The direction of this room's wall that holds the whole opening, if one does.
    pub fn wall_with(&self, opening: &Opening) -> Option<Vec2> {
        let (outline, inside) = (self.outline(), self.inside());
        (0..2).find_map(|along| {
            let (middle, across) = (opening.at[along], opening.at[1 - along]);
            let on_line = [outline.min, outline.max].iter().any(|corner| (corner[1 - along] - across).abs() < 1e-4);
            let fits =
                inside.min[along] <= middle - opening.width / 2.0 && middle + opening.width / 2.0 <= inside.max[along];
            (on_line && fits).then_some(Vec2::AXES[along])
        })
    }
}

impl Description {
    pub fn parse(text: &str) -> Result<Self, String> {
        let placed = |error: toml::de::Error| {
            let before = error.span().map_or(0, |span| span.start);
            format!("line {}: {}", text.bytes().take(before).filter(|&byte| byte == b'\n').count() + 1, error.message())
        };
        // The version comes first, since a newer file may fail in any other way.
        match text.parse::<toml::Table>().map_err(placed)?.get("version") {
            Some(version) if version.as_integer() == Some(VERSION) => {}
            Some(version) => return Err(format!("the version is {version}; this program reads version {VERSION}")),
            None => return Err(format!("a scene description starts with `version = {VERSION}`")),
        }
        let plan: Self = toml::from_str(text).map_err(placed)?;
        plan.check().map(|()| plan)
    }

    pub fn openings(&self) -> impl Iterator<Item = &Opening> {
        self.doors.iter().chain(&self.windows)
    }

    /// The direction of the wall that an opening is in.
    pub fn along(&self, opening: &Opening) -> Option<Vec2> {
        self.rooms.iter().find_map(|room| room.wall_with(opening))
    }

    /// The hole that an opening makes in the plan.
    pub fn hole(&self, opening: &Opening) -> Area {
        let along = self.along(opening).unwrap_or(Vec2::X);
        let half = (along * opening.width + (1.0 - along) * WALL) / 2.0;
        Area { min: opening.at - half, max: opening.at + half }
    }
}
