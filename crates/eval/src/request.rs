//! What is asked for.

use std::{fmt::Display, ops::Range, path::PathBuf, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limits;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// A graph's JSON file.
    pub graph: PathBuf,
    /// The run's folder. The same request resumes it.
    pub out: PathBuf,
    /// A file of Habitat's episodes. Without it or `seeds`, the one that the graph names.
    pub episodes: Option<PathBuf>,
    /// In place of a file, an episode for each seed: a count such as 100, or a range such as "100..200".
    #[schemars(with = "Option<String>")]
    pub seeds: Option<Seeds>,
    /// The folder of the episodes' scenes, if they are not beside them.
    pub scenes: Option<PathBuf>,
    /// builtin, habitat, gymnasium or a worker manifest's name. By default, the graph's.
    pub simulator: Option<String>,
    /// Changes to nodes' settings, each as NODE.KEY=VALUE.
    pub set: Vec<String>,
    /// With an episode's own seed, it seeds the random numbers of Python nodes.
    pub seed: u32,
    /// The seconds that an episode may take.
    pub time_limit: Option<f64>,
    /// What the recordings hold.
    pub keep: Keep,
    /// Plays only these episodes, each as ID or SCENE:ID. A later request may add others to the run.
    pub only: Vec<String>,
    /// Plays only so many, spread evenly over the scenes. A later request may raise it.
    pub limit: Option<usize>,
    /// Plays one share of the episodes, as I/N, where I is 0 to N − 1, or 1 to N.
    #[schemars(with = "Option<String>")]
    pub shard: Option<Shard>,
    /// How many episodes are played at once.
    pub workers: Option<usize>,
    /// Plays the episodes that crashed or timed out again.
    pub retry: bool,
}

/// Where a request is carried out, and for whom. No agent chooses any of it.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// It holds the node sets, the worker manifests and the models' settings.
    pub home: PathBuf,
    /// An agent's. Relative paths then start there, and no file outside it is read or written.
    pub workspace: Option<PathBuf>,
    /// The hooks' commands that a person has allowed.
    pub allowed: Vec<String>,
    /// The most model calls that one episode may make.
    pub model_calls: Option<u32>,
    /// The run stops when the disk has fewer bytes than this free.
    pub disk_reserve: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    /// `full` until the recordings come to 1 GB, `small` until 3 GB, and then `poses`.
    #[default]
    Auto,
    /// Every frame, exactly.
    Full,
    /// Colour as JPEG, and depth at a quarter of its width.
    Small,
    /// `poses` for an episode that succeeds, and `full` for any other.
    Failures,
    /// Poses, actions, metrics and what each node did, but no frames.
    Poses,
    /// Only the summary.
    None,
}

impl FromStr for Keep {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(text.to_lowercase().into()).or(Err("write auto, full, small, failures, poses or none"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value", into = "String")]
pub struct Seeds(pub Range<u64>);

impl FromStr for Seeds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (first, end) = text.split_once("..").unwrap_or(("0", text));
        let number = |text: &str| text.trim().parse::<u32>().ok().map(u64::from);
        let range = number(first).zip(number(end)).map(|(first, end)| first..end).filter(|range| !range.is_empty());
        let range = range.ok_or("write a count, such as 100, or a range without its end, such as 100..200")?;
        if range.end - range.start > limits::SEEDS {
            return Err(format!("a run has at most {} seeds", limits::SEEDS));
        }
        Ok(Self(range))
    }
}

impl TryFrom<serde_json::Value> for Seeds {
    type Error = String;

    fn try_from(given: serde_json::Value) -> Result<Self, String> {
        given.as_str().map_or_else(|| given.to_string().parse(), str::parse)
    }
}

impl From<Seeds> for String {
    fn from(seeds: Seeds) -> Self {
        format!("{:?}", seeds.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Its part of a list of this length. It is one stretch, so that it has few scenes to load.
    pub(crate) fn of(self, length: usize) -> Range<usize> {
        let index = self.index % self.count;
        length * index / self.count..length * (index + 1) / self.count
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse::<u32>().ok().map(|number| number as usize);
        let parts = text.split_once('/').and_then(|(index, count)| number(index).zip(number(count)));
        let shard =
            parts.filter(|(index, count)| index <= count && *count > 0).map(|(index, count)| Self { index, count });
        shard.ok_or_else(|| "write it as I/N, where I is 0 to N − 1, or 1 to N".into())
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
