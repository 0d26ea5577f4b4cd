//! What a recording holds so that its run can be played again: one hidden layer, each row of which is a [`Line`].

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use canvas_graph::{Json, Settings, Value};
use canvas_model::{BUILT_IN_WORKER, Entry, LayerData, LayerKind, Mode, Pose, Style, Text, Time};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// However little else a recording keeps, it needs this layer to be branched.
pub const PATH: &str = "replay";
pub const VERSION: u32 = 1;
/// How much of a file its fingerprint covers.
const PRINTED_BYTES: u64 = 64 << 10;
/// How many numbers of an observation stand for a simulator's state.
const STATE_NUMBERS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    Version(u32),
    /// The settings with which the episode was reset.
    Environment(Settings),
    File(Source),
    /// What the node sets' global generators began with.
    Seed(u64),
    /// As text. A later one is an edit.
    Graph(String),
    Turn(Turn),
    Reply(Reply),
}

/// A file or a folder that the run read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// As the setting had it.
    pub named: String,
    pub path: PathBuf,
    /// A folder has none.
    pub fingerprint: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum By {
    #[default]
    Graph,
    /// In place of what the graph chose.
    Person,
    /// The graph rested meanwhile.
    Alone,
}

/// One action, at the moment that it led to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// Null if the agent waited.
    pub action: Json,
    pub by: By,
    /// Where the agent was put beforehand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placed: Option<Pose>,
    /// Afterwards: the agent's pose, or else the first numbers of its observation.
    pub state: Vec<f64>,
    /// It ended the episode.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ends: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub node: String,
    /// A digest of all that the model was sent.
    pub request: String,
    pub provider: String,
    pub model: String,
    pub text: String,
    pub thinking: String,
}

impl Line {
    pub fn data(&self) -> LayerData {
        // Only a path that is not UTF-8 fails, and its file is then one that the recording does not vouch for.
        LayerData::Text(Text { text: serde_json::to_string(self).unwrap_or_default(), ..Text::default() })
    }
}

/// The line without the folders that its files lay in, if it names any. They can still be found beside the recording.
pub fn without_folders(line: &str) -> Option<LayerData> {
    let bare = |path: &Path| {
        if path.is_absolute() { path.file_name().unwrap_or_default() } else { path.as_os_str() }
            .to_string_lossy()
            .into_owned()
    };
    let known = serde_json::from_str(line).ok()?;
    let hidden = match &known {
        Line::File(source) => {
            Line::File(Source { named: bare(source.named.as_ref()), path: bare(&source.path).into(), ..source.clone() })
        }
        Line::Environment(settings) => {
            let hide = |(key, value): (&String, &Json)| {
                (key.clone(), value.as_str().map_or(value.clone(), |text| bare(text.as_ref()).into()))
            };
            Line::Environment(settings.iter().map(hide).collect())
        }
        Line::Graph(text) => {
            let mut graph = serde_json::from_str(text).ok()?;
            hide_folders(&mut graph).then(|| Line::Graph(graph.to_string()))?
        }
        _ => return None,
    };
    (hidden != known).then(|| hidden.data())
}

/// Leaves only the names of the files that a graph's Environment nodes give by their whole paths. Returns whether there were any.
pub fn hide_folders(graph: &mut Json) -> bool {
    let mut found = false;
    for key in ["/config/episodes", "/config/scenes", "/config/scene"] {
        if graph["type"] == crate::RESET
            && let Some(Json::String(named)) = graph.pointer_mut(key)
            && Path::new(named).is_absolute()
        {
            *named = Path::new(named).file_name().unwrap_or_default().to_string_lossy().into_owned();
            found = true;
        }
    }
    let hide = |any: bool, inner: &mut Json| hide_folders(inner) | any;
    match graph {
        Json::Object(fields) => fields.values_mut().fold(found, hide),
        Json::Array(items) => items.iter_mut().fold(found, hide),
        _ => found,
    }
}

/// The layer's start.
pub fn heading() -> [Entry; 2] {
    let hidden = Style { hidden: true, ..Style::default() };
    [
        Entry::declare(PATH, LayerKind::Text, Mode::Accumulate, hidden),
        Entry::row(PATH, Time::default(), Line::Version(VERSION).data()),
    ]
}

/// For an episode of a file that the built-in simulator plays without a graph. Its `action` and `agent` layers say the rest.
pub fn of_listed(id: &str, episodes: &Path, scenes: Option<&Path>) -> Vec<Entry> {
    let given = [("simulator", BUILT_IN_WORKER.into()), ("episode", id.into()), ("step_limit", u32::MAX.into())];
    let mut settings: Settings = given.into_iter().map(|(key, value)| (key.into(), value)).collect();
    let mut lines = Vec::new();
    for (key, path) in [("episodes", episodes)].into_iter().chain(scenes.map(|scenes| ("scenes", scenes))) {
        let named = path.to_string_lossy();
        lines.push(Line::File(Source::of(&named, &std::path::absolute(path).unwrap_or_default())));
        settings.insert(key.into(), named.into());
    }
    lines.push(Line::Environment(settings));
    heading().into_iter().chain(lines.iter().map(|line| Entry::row(PATH, Time::default(), line.data()))).collect()
}

impl Source {
    pub fn of(named: &str, path: &Path) -> Self {
        Self { named: named.into(), path: path.into(), fingerprint: fingerprint(path) }
    }
}

/// The length of a plain file, and the SHA-256 of its start.
pub fn fingerprint(path: &Path) -> Option<String> {
    let (length, mut start) = (path.metadata().ok().filter(|file| file.is_file())?.len(), Vec::new());
    File::open(path).and_then(|file| file.take(PRINTED_BYTES).read_to_end(&mut start)).ok()?;
    Some(format!("{length}:{}", digest(&start)))
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

/// With arrays as lists of numbers.
pub fn plain_action(action: &Value) -> Json {
    fn nest(numbers: &[f64], shape: &[usize]) -> Json {
        match (shape, numbers) {
            ([], [number, ..]) if number.fract() == 0.0 && number.abs() < 1e15 => (*number as i64).into(),
            ([], [number, ..]) => (*number).into(),
            ([rows, rest @ ..], [_, ..]) => numbers.chunks(numbers.len() / rows).map(|row| nest(row, rest)).collect(),
            _ => Json::Array(Vec::new()),
        }
    }
    match action {
        Value::Tensor(_) => crate::numbers(action).map_or(Json::Null, |(numbers, shape)| nest(&numbers, &shape)),
        Value::List(items) => items.iter().map(plain_action).collect(),
        Value::Record(fields) => fields.iter().map(|(name, field)| (name, plain_action(field))).collect(),
        other => other.to_json(),
    }
}

pub fn state_at(pose: Pose) -> Vec<f64> {
    // The way that it faces, since a rotation has two quaternions.
    [pose.position, pose.rotation.normalize() * glam::DVec3::NEG_Z].iter().flat_map(|part| part.to_array()).collect()
}

/// Pictures are left out, since two machines seldom draw quite the same.
pub(crate) fn add_state_of(observation: &Value, state: &mut Vec<f64>) {
    match observation {
        _ if state.len() >= STATE_NUMBERS => {}
        Value::List(items) => items.iter().for_each(|item| add_state_of(item, state)),
        Value::Record(fields) => fields.iter().for_each(|(_, field)| add_state_of(field, state)),
        Value::Tensor(tensor) if tensor.shape.len() > 2 => {}
        other => {
            let numbers = crate::numbers(other).unwrap_or_default().0.into_iter().filter(|number| number.is_finite());
            state.extend(numbers.take(STATE_NUMBERS - state.len()));
        }
    }
}
