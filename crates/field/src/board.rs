//! What a field's board holds. It is all that a viewer needs, so a remote one, an export and a canvas file need no folder.

use std::collections::{BTreeMap, HashMap};

use base64::{Engine, engine::general_purpose::STANDARD};
use canvas_model::{Board, Component, EpisodeKey};
use canvas_runs::Outcome;
use glam::DVec2;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::Tile;

/// The type of the component, and its id.
pub const FIELD_KIND: &str = "field";
pub(crate) const VERSION: u32 = 1;
const SPAN: [u32; 2] = [16, 20];
/// A search of the cards' words passes over text that starts so.
const PACKED: &str = "data:application/msgpack;base64,";

/// What is said of the whole run. It is replaced as the run goes on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Head {
    pub name: String,
    /// Only to be shown.
    pub folder: Option<String>,
    pub planned: Option<usize>,
    /// How many episodes have ended. There may be fewer tiles.
    pub ended: usize,
    pub ground_truth: Vec<String>,
    pub means: Vec<Mean>,
    /// What was wrong without stopping the reading.
    pub warnings: Vec<String>,
    /// Why the folder cannot be read just now.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mean {
    pub name: String,
    pub value: f64,
    pub ci95: Option<[f64; 2]>,
}

/// The component's data. Its lists only grow, so news of an episode costs that episode.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sheet {
    pub version: u32,
    pub head: Head,
    pub scenes: Vec<String>,
    pub metrics: Vec<String>,
    /// Of crashes.
    pub causes: Vec<String>,
    /// Each is a scene's name and its storeys, packed.
    pub plans: Vec<String>,
    /// Each is a packed list of tiles with their indices. A tile takes the place of an earlier one with its index.
    pub pages: Vec<String>,
}

/// A storey's height, and its outlines.
pub type Storey = (f64, Vec<Vec<DVec2>>);

pub fn packed(value: &impl Serialize) -> String {
    let mut text = PACKED.to_owned();
    STANDARD.encode_string(rmp_serde::to_vec(value).unwrap_or_default(), &mut text);
    text
}

pub fn unpacked<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let bytes = STANDARD.decode(text.strip_prefix(PACKED).unwrap_or(text)).map_err(|error| error.to_string())?;
    rmp_serde::from_slice(&bytes).map_err(|error| error.to_string())
}

impl Sheet {
    pub fn component(&self) -> Component {
        let (id, kind, data) = (FIELD_KIND.into(), FIELD_KIND.into(), serde_json::json!(self).into());
        Component { id, kind, data, span: Some(SPAN), ..Default::default() }
    }

    pub fn board(&self, id: String) -> Board {
        Board {
            id,
            title: self.head.name.clone(),
            columns: SPAN[0],
            components: vec![self.component()],
            template: None,
        }
    }
}

/// For whatever leaves this machine: these can name this machine's files.
pub fn redact(card: &mut Component) {
    if card.kind == FIELD_KIND && card.data.is_object() {
        let data = std::sync::Arc::make_mut(&mut card.data);
        canvas_model::merge(data, &serde_json::json!({"head": {"folder": null, "problem": null, "warnings": null}}));
        let causes = data.get_mut("causes").and_then(Value::as_array_mut).into_iter().flatten();
        let naming_files =
            causes.filter(|cause| cause.as_str().is_some_and(|cause| cause.contains(std::path::is_separator)));
        naming_files.for_each(|cause| *cause = "Its cause named a file, and was left out.".into());
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub name: String,
    /// From the lowest.
    pub storeys: Vec<Storey>,
    pub episodes: usize,
}

#[derive(Clone, Debug)]
pub struct Metric {
    pub name: String,
    /// The least and the greatest value, if there is any.
    pub range: Option<[f32; 2]>,
}

/// A [`Sheet`] that has been read.
#[derive(Default)]
pub struct Field {
    pub head: Head,
    pub scenes: Vec<Scene>,
    pub metrics: Vec<Metric>,
    pub causes: Vec<String>,
    /// In the order in which they came.
    pub tiles: Vec<Tile>,
    pub counts: BTreeMap<Outcome, usize>,
}

impl Field {
    pub fn read(data: &Value) -> Result<Self, String> {
        if data["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err("it was made by a newer Agent Canvas".into());
        }
        let Sheet { head, scenes, metrics, causes, plans, pages, .. } =
            Sheet::deserialize(data).map_err(|error| error.to_string())?;
        let mut plans: HashMap<String, Vec<Storey>> =
            plans.iter().map(|plan| unpacked(plan)).collect::<Result<_, _>>()?;
        plans.values_mut().for_each(|storeys| storeys.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let scene = |name| Scene { storeys: plans.remove(&name).unwrap_or_default(), name, episodes: 0 };
        let mut field = Self {
            head,
            scenes: scenes.into_iter().map(scene).collect(),
            metrics: metrics.into_iter().map(|name| Metric { name, range: None }).collect(),
            causes,
            ..Self::default()
        };
        for page in pages {
            for (index, tile) in unpacked::<Vec<(usize, Tile)>>(&page)? {
                let has_cause = tile.cause.is_none_or(|cause| cause < field.causes.len());
                if !(has_cause && tile.marks.is_valid() && tile.scene < field.scenes.len()) {
                    return Err(format!("episode {:?} is damaged", tile.id));
                }
                match field.tiles.get_mut(index) {
                    Some(earlier) => *earlier = tile,
                    None => field.tiles.push(tile),
                }
            }
        }
        for tile in &field.tiles {
            field.scenes[tile.scene].episodes += 1;
            *field.counts.entry(tile.outcome).or_default() += 1;
            for (metric, &value) in field.metrics.iter_mut().zip(&tile.metrics).filter(|(_, value)| value.is_finite()) {
                metric.range = Some(metric.range.map_or([value; 2], |[low, high]| [low.min(value), high.max(value)]));
            }
        }
        Ok(field)
    }

    pub fn key(&self, tile: &Tile) -> EpisodeKey {
        EpisodeKey { scene: self.scenes[tile.scene].name.clone(), id: tile.id.clone() }
    }

    pub fn cause(&self, tile: &Tile) -> Option<&str> {
        Some(&self.causes[tile.cause?])
    }

    /// In any letter case.
    pub fn metric(&self, name: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric.name.eq_ignore_ascii_case(name))
    }

    /// The metric that says most about an episode, beside its outcome.
    pub fn lead_metric(&self) -> Option<usize> {
        let usual = ["spl", "reward", "return", "accuracy", "score"].into_iter().find_map(|name| self.metric(name));
        let own = self.head.means.iter().filter(|mean| mean.name != "success").find_map(|mean| self.metric(&mean.name));
        usual.or(own).or(self.metric("steps"))
    }

    /// Some episode says whether it succeeded.
    pub fn is_scored(&self) -> bool {
        self.counts.keys().any(|outcome| !matches!(outcome, Outcome::Unscored | Outcome::Unfinished | Outcome::Crashed))
    }
}

impl Scene {
    pub fn title(&self) -> &str {
        if self.name.is_empty() { "No scene" } else { canvas_runs::scene_title(&self.name) }
    }

    /// The one whose floor is nearest to this height. With no plans, all is on the first.
    pub fn storey_at(&self, height: f64) -> usize {
        let apart = |index: &usize| (self.storeys[*index].0 - height).abs();
        (0..self.storeys.len()).min_by(|a, b| apart(a).total_cmp(&apart(b))).unwrap_or(0)
    }
}
