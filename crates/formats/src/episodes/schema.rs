//! What we show of an episode file. The rest, such as tokens and vocabularies, is passed over unparsed.

use std::collections::HashMap;

use canvas_model::{Pose, limits};
use glam::{DQuat, DVec3, DVec4};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use crate::origin::is_placeable;

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of episodes")]
pub struct Dataset {
    pub episodes: Vec<Episode>,
    /// ObjectNav keeps goals here, by `{scene file}_{category}`, since episodes share them.
    pub goals_by_category: Option<HashMap<String, Vec<Goal>>>,
    /// InstanceImageNav keeps one goal for each `{scene}_{object id}`. Other tasks use this key otherwise.
    pub goals: Option<Lenient<HashMap<String, Goal>>>,
}

/// A value whose shape differs from task to task.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Lenient<T> {
    Known(T),
    Other(IgnoredAny),
}

impl<T> Lenient<T> {
    pub fn known(self) -> Option<T> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}

/// A position that can be shown.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "[f64; 3]")]
pub(crate) struct Position(pub DVec3);

impl TryFrom<[f64; 3]> for Position {
    type Error = String;

    fn try_from(xyz: [f64; 3]) -> Result<Self, String> {
        let near = is_placeable(xyz.into()).then_some(Self(xyz.into()));
        near.ok_or_else(|| format!("a position is beyond {:e} m", limits::DISTANCE))
    }
}

/// Given as x, y, z, w.
pub(crate) fn pose(position: Position, rotation: [f64; 4]) -> Pose {
    let rotation = DVec4::from(rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
    Pose { position: position.0, rotation }
}

#[derive(Deserialize)]
#[serde(expecting = "an episode")]
pub struct Episode {
    /// A number or a string.
    #[serde(default)]
    pub episode_id: Value,
    pub scene_id: String,
    pub scene_dataset_config: Option<String>,
    pub start_position: Position,
    pub start_rotation: [f64; 4],
    pub goals: Option<Vec<Goal>>,
    pub reference_path: Option<Vec<Position>>,
    pub goal_object_id: Option<Lenient<String>>,
    object_category: Option<String>,
    info: Option<Info>,
    /// Some sets list places along each path, and others only the actions.
    shortest_paths: Option<Vec<Option<Vec<Lenient<Box<State>>>>>>,
    instruction: Option<Instruction>,
}

#[derive(Deserialize)]
#[serde(expecting = "a goal")]
pub struct Goal {
    pub position: Position,
    pub radius: Option<f64>,
    pub object_category: Option<String>,
    view_points: Option<Vec<ViewPoint>>,
}

#[derive(Deserialize)]
struct ViewPoint {
    agent_state: Option<State>,
}

#[derive(Deserialize)]
struct State {
    position: Position,
}

#[derive(Deserialize)]
struct Info {
    geodesic_distance: Option<f64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an instruction needs instruction_text")]
enum Instruction {
    Plain(String),
    Annotated { instruction_text: String, language: Option<String> },
}

impl Episode {
    pub fn category(&self) -> Option<&str> {
        self.object_category.as_deref().or_else(|| self.goals.as_ref()?.first()?.object_category.as_deref())
    }

    pub fn geodesic_distance(&self) -> Option<f64> {
        self.info.as_ref()?.geodesic_distance
    }

    pub fn instruction(&self) -> Option<&str> {
        let (Instruction::Plain(text) | Instruction::Annotated { instruction_text: text, .. }) =
            self.instruction.as_ref()?;
        Some(text.trim())
    }

    /// Rearrangement tasks have instructions too, but as plain strings.
    pub fn is_vln(&self) -> bool {
        self.reference_path.is_some() || matches!(self.instruction, Some(Instruction::Annotated { .. }))
    }

    pub fn language(&self) -> Option<&str> {
        if let Some(Instruction::Annotated { language, .. }) = &self.instruction { language.as_deref() } else { None }
    }

    pub fn shortest_path(&self) -> Vec<DVec3> {
        let steps = self.shortest_paths.iter().flatten().flatten().next().into_iter().flatten();
        steps.filter_map(|step| if let Lenient::Known(state) = step { Some(state.position.0) } else { None }).collect()
    }
}

impl Goal {
    pub fn view_points(&self) -> impl Iterator<Item = DVec3> {
        self.view_points.iter().flatten().filter_map(|view| Some(view.agent_state.as_ref()?.position.0))
    }
}
