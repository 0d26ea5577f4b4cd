//! A space: a graph, the choices that vary it, and the rules of the contest.

use std::{
    collections::{BTreeMap, HashSet},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use canvas_graph::Json;
use serde::{Deserialize, Serialize};

use crate::{Change, limits};

const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Space {
    version: u64,
    /// From the space's folder, as the subgraphs are.
    pub graph: PathBuf,
    /// The metric that ranks the variants.
    pub score: String,
    lower_is_better: Option<bool>,
    /// The most combinations that are tried, beside the unchanged graph.
    #[serde(default = "usual_variants")]
    pub variants: usize,
    /// For the sample of variants, and for the order of episodes.
    #[serde(default)]
    pub seed: u64,
    /// The share of the episodes that take no part in the choice.
    #[serde(default = "usual_held_out")]
    pub held_out: f64,
    /// No variant is dropped on fewer episodes.
    #[serde(default = "usual_first_round")]
    pub first_round: usize,
    #[serde(default)]
    pub allow_ground_truth: bool,
    #[serde(default, rename = "choice")]
    pub choices: Vec<Choice>,
}

fn usual_variants() -> usize {
    32
}

fn usual_held_out() -> f64 {
    1.0 / 3.0
}

fn usual_first_round() -> usize {
    5
}

/// Either a `setting` with its `values`, or options that are written out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    name: Option<String>,
    setting: Option<String>,
    #[serde(default)]
    values: Vec<Json>,
    #[serde(default, rename = "option")]
    options: Vec<Change>,
}

impl Choice {
    pub fn name(&self) -> &str {
        self.name.as_deref().or(self.setting.as_deref()).unwrap_or_default()
    }

    pub(crate) fn count(&self) -> usize {
        self.values.len() + self.options.len()
    }

    pub(crate) fn option(&self, index: usize) -> Change {
        let Some(setting) = &self.setting else { return self.options[index].clone() };
        let value = &self.values[index];
        let written = value.as_str().map_or_else(|| value.to_string(), Into::into);
        let words = written.split_whitespace().collect::<Vec<_>>().join(" ");
        // Long prompts often start alike.
        let name = if words.chars().count() > 24 { format!("{}: {words:.20}…", index + 1) } else { words };
        Change { name, set: [(setting.clone(), value.clone())].into_iter().collect(), ..Change::default() }
    }

    fn check(&self) -> Result<()> {
        let is_short = self.setting.is_some() && !self.values.is_empty() && self.options.is_empty();
        let is_long = self.setting.is_none() && self.values.is_empty() && !self.options.is_empty();
        ensure!(is_short || is_long, "give it either a `setting` and its `values`, or [[choice.option]] tables");
        check_name(self.name())?;
        ensure!(self.count() <= limits::OPTIONS, "a choice has at most {} options", limits::OPTIONS);
        ensure!(!self.values.contains(&Json::Null), "a value must be finite");
        self.options
            .iter()
            .try_for_each(|option| option.check().with_context(|| format!("option {:.80}", option.name)))?;
        let twice = repeated(self.options.iter().map(|option| option.name.as_str()));
        twice.map_or(Ok(()), |name| bail!("two options are named {name}"))
    }
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_fit = (1..=limits::NAME_LETTERS).contains(&name.chars().count()) && !name.contains(char::is_control);
    ensure!(is_fit, "it needs a `name` of 1 to {} letters, on one line", limits::NAME_LETTERS);
    Ok(())
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = HashSet::new();
    names.find(|name| !seen.insert(*name))
}

/// It is looked at first, since a newer space may have fields that this does not know.
fn check_version(version: Option<u64>) -> Result<()> {
    ensure!(version == Some(VERSION), "this program reads spaces with `version = {VERSION}`");
    Ok(())
}

impl Space {
    pub fn read(path: &Path) -> Result<Self> {
        let attempt = || {
            // Opening a pipe would wait for ever.
            ensure!(path.metadata()?.is_file(), "it is not a file");
            let mut bytes = Vec::new();
            std::fs::File::open(path)?.take(limits::SPACE_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 <= limits::SPACE_BYTES, "a space has at most {} MB", limits::SPACE_BYTES >> 20);
            let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
            ensure!(!is_damaged, "the text is not UTF-8");
            Self::parse(&text.replace("\r\n", "\n"))
        };
        attempt().with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        let locate = |error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|byte| *byte == b'\n').count() + 1;
            anyhow!("line {line}: {:.400}", error.message().trim().replace('\n', "; "))
        };
        let fields: BTreeMap<String, toml::Value> = toml::from_str(text).map_err(locate)?;
        check_version(fields.get("version").and_then(|version| version.as_integer()?.try_into().ok()))?;
        toml::from_str::<Self>(text).map_err(locate)?.checked()
    }

    /// With the fields of the file. Its version may be left out.
    pub fn from_json(mut fields: serde_json::Map<String, Json>) -> Result<Self> {
        check_version(fields.entry("version").or_insert(VERSION.into()).as_u64())?;
        serde_path_to_error::deserialize::<_, Self>(Json::from(fields))?.checked()
    }

    fn checked(self) -> Result<Self> {
        ensure!(
            (1..=limits::COMBINATIONS).contains(&self.variants),
            "`variants` must be 1 to {}",
            limits::COMBINATIONS
        );
        ensure!(self.held_out > 0.0 && self.held_out < 1.0, "`held_out` is a share of the episodes, between 0 and 1");
        ensure!(self.first_round > 0, "`first_round` must be at least 1");
        ensure!(self.choices.len() <= limits::CHOICES, "a space has at most {} choices", limits::CHOICES);
        for (index, choice) in self.choices.iter().enumerate() {
            choice.check().with_context(|| format!("choice {} ({:.80})", index + 1, choice.name()))?;
        }
        let twice = repeated(self.choices.iter().map(Choice::name));
        twice.map_or(Ok(()), |name| Err(anyhow!("two choices are named {name}")))?;
        Ok(self)
    }

    /// Unless the space says, the metric's name does.
    pub fn is_lower_better(&self) -> bool {
        self.lower_is_better.unwrap_or_else(|| canvas_runs::is_lower_better(&self.score))
    }

    pub(crate) fn changes(&self) -> impl Iterator<Item = &Change> {
        self.choices.iter().flat_map(|choice| &choice.options)
    }

    /// How many combinations it has. It may be far more than an integer holds.
    pub fn size(&self) -> f64 {
        self.choices.iter().map(|choice| choice.count() as f64).product::<f64>().min(f64::MAX)
    }

    /// An option's index for each choice: all combinations if there are few enough, or else a sample.
    pub(crate) fn combinations(&self) -> Vec<Vec<usize>> {
        let (counts, wanted) = (self.choices.iter().map(Choice::count), self.variants);
        if self.size() <= wanted as f64 {
            let extend = |starts: Vec<Vec<usize>>, count: usize| {
                starts.iter().flat_map(|start| (0..count).map(|option| [&start[..], &[option]].concat())).collect()
            };
            return counts.fold(vec![Vec::new()], extend);
        }
        let (mut random, mut drawn) = (fastrand::Rng::with_seed(self.seed), std::collections::BTreeSet::new());
        while drawn.len() < wanted {
            drawn.insert(counts.clone().map(|count| random.u32(..count as u32) as usize).collect());
        }
        drawn.into_iter().collect()
    }
}
