//! What a comparison's board holds. It is all that a viewer needs, and names no folder.

use std::collections::BTreeMap;

use canvas_field::{Marks, Storey, packed, unpacked};
use canvas_model::{Board, Component, EpisodeKey};
use canvas_runs::{Change, Outcome};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The type of the component, and its id.
pub const COMPARISON_KIND: &str = "comparison";
const VERSION: u32 = 1;
const SPAN: [u32; 2] = [16, 18];

/// In the order in which they are shown and counted.
pub const CHANGES: [Change; 4] =
    [Change::Regression, Change::Improvement, Change::NeitherSucceeds, Change::BothSucceed];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Head {
    /// Of A and B.
    pub names: [String; 2],
    /// Of the pairs, by [`CHANGES`].
    pub counts: [usize; 4],
    /// Some episode says whether it succeeded.
    pub is_scored: bool,
    /// How many episodes only A has, and only B.
    pub unpaired: [usize; 2],
    /// The ids of the first of those.
    pub unpaired_ids: [Vec<String>; 2],
    pub metrics: Vec<MetricRow>,
    /// The metric by which episodes are ordered, where their success is the same.
    pub lead: Option<String>,
    /// For each way of failing: the regressions in which B failed so, and the improvements in which A did.
    pub failures: Vec<(Outcome, [usize; 2])>,
    /// The worst first.
    pub scenes: Vec<SceneRow>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricRow {
    pub name: String,
    pub a: f64,
    pub b: f64,
    /// Of b − a.
    pub ci95: Option<[f64; 2]>,
    pub is_lower_better: bool,
}

impl MetricRow {
    /// Whether B is better, if the interval leaves out zero.
    pub fn is_better(&self) -> Option<bool> {
        let [low, _] = self.ci95.filter(|[low, high]| *low > 0.0 || *high < 0.0)?;
        Some((low > 0.0) != self.is_lower_better)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SceneRow {
    /// As A has it.
    pub name: String,
    /// By [`CHANGES`].
    pub counts: [usize; 4],
}

/// One episode as both played it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Couple {
    pub id: String,
    /// In the head's scenes.
    pub scene: usize,
    /// In [`CHANGES`].
    pub change: usize,
    pub outcomes: [Outcome; 2],
    pub marks: [Marks; 2],
    /// The index of the first action that differs, and what each did then.
    pub parting: Option<(u32, [String; 2])>,
    /// Where that was, with Y up.
    pub spot: Option<DVec3>,
    /// Of the head's lead metric.
    pub values: Option<[f64; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    pub head: Head,
    /// By a scene's name.
    pub plans: BTreeMap<String, Vec<Storey>>,
    /// By [`CHANGES`], and the worst of each first. A very large comparison lacks some.
    pub couples: Vec<Couple>,
}

impl Head {
    /// For one and for several pairs that changed in this way.
    pub fn change_names(&self, change: usize) -> [&'static str; 2] {
        match CHANGES.get(change) {
            Some(Change::Regression) => ["Regression", "Regressions"],
            Some(Change::Improvement) => ["Improvement", "Improvements"],
            Some(Change::BothSucceed) => ["Both succeed", "Both succeed"],
            _ if self.is_scored => ["Both fail", "Both fail"],
            _ => ["Pair", "Pairs"],
        }
    }

    pub fn pairs(&self) -> usize {
        self.counts.iter().fold(0, |sum, count| count.saturating_add(sum))
    }

    pub fn title(&self) -> String {
        format!("{} against {}", self.names[1], self.names[0])
    }
}

impl Sheet {
    pub fn board(&self, id: String) -> Board {
        let data = json!({"version": VERSION, "head": self.head, "plans": packed(&self.plans), "couples": packed(&self.couples)});
        let (own, kind) = (COMPARISON_KIND.into(), COMPARISON_KIND.into());
        let component = Component { id: own, kind, data: data.into(), span: Some(SPAN), ..Default::default() };
        Board { id, title: self.head.title(), columns: SPAN[0], components: vec![component], template: None }
    }

    pub fn read(data: &Value) -> Result<Self, String> {
        if data["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err("it was made by a newer Agent Canvas".into());
        }
        let sheet = Self {
            head: Head::deserialize(&data["head"]).map_err(|error| format!("head: {error}"))?,
            plans: data["plans"].as_str().map(unpacked).transpose()?.unwrap_or_default(),
            couples: data["couples"].as_str().map(unpacked).transpose()?.unwrap_or_default(),
        };
        let is_whole = |couple: &&Couple| {
            let is_placed = couple.marks.iter().all(Marks::is_valid) && couple.spot.is_none_or(DVec3::is_finite);
            is_placed && couple.scene < sheet.head.scenes.len() && couple.change < CHANGES.len()
        };
        match sheet.couples.iter().find(|couple| !is_whole(couple)) {
            Some(couple) => Err(format!("episode {:?} is damaged", couple.id)),
            None => Ok(sheet),
        }
    }

    pub fn key(&self, couple: &Couple) -> EpisodeKey {
        EpisodeKey { scene: self.head.scenes[couple.scene].name.clone(), id: couple.id.clone() }
    }
}
