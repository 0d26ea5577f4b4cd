use anyhow::{Result, bail, ensure};
use canvas_graph::{Firing, NodeType, Port, Registry, Wire};
use canvas_model::{BUILT_IN_WORKER, UpAxis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CATEGORY, Episode, Stand, builtin, patiently, process};
use crate::{Host, script::Line, settings::Typed};

pub const ID: &str = "envReset";
/// Real scans take minutes to load from a cluster's disks.
const SECONDS_TO_LOAD: f64 = 600.0;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Settings {
    /// builtin, habitat, gymnasium, or the name of a worker manifest.
    #[schemars(extend("examples" = ["builtin", "habitat", "gymnasium"]))]
    pub simulator: String,
    /// Chooses the apartment, the start and the goal; in Gymnasium, the reset.
    pub seed: Option<u64>,
    /// A file of Habitat's episodes, in place of the apartment.
    pub episodes: String,
    /// The id of the one to play. Without it, the first.
    pub episode: Typed,
    /// The folder of the episodes' scenes, if they are not beside them.
    pub scenes: String,
    /// A GLB or a scene description in which to draw an episode, in place of the apartment.
    pub scene: String,
    /// Gymnasium's id, such as CartPole-v1.
    pub env: String,
    /// Of the camera, in pixels.
    #[schemars(range(min = 1, max = 4096))]
    pub width: Option<u32>,
    #[schemars(range(min = 1, max = 4096))]
    pub height: Option<u32>,
    /// The most actions. For navigation it is 500 by default.
    #[schemars(range(min = 1))]
    pub step_limit: Option<u32>,
    /// Off for exploration: the agent gets no goal, and is not scored against one.
    pub goal: bool,
    /// Of `scene`, as the demo is told it.
    #[schemars(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up: Option<UpAxis>,
}

impl Default for Settings {
    fn default() -> Self {
        let (seed, episodes, episode, scenes, scene, env, width, height, step_limit) = Default::default();
        let simulator = BUILT_IN_WORKER.into();
        Self { simulator, seed, episodes, episode, scenes, scene, env, width, height, step_limit, goal: true, up: None }
    }
}

impl Settings {
    pub fn episode_id(&self) -> Option<String> {
        Some(self.episode.text()).filter(|id| !id.is_empty())
    }

    /// A side that is left out is as long as the other.
    pub fn size(&self) -> Option<[u32; 2]> {
        Some([self.width.or(self.height)?, self.height.or(self.width)?])
    }
}

pub fn add(registry: &mut Registry) {
    let about = "Starts an episode in the built-in simulator, Habitat or Gymnasium. Wire it to a loop's start.";
    let node_type = NodeType::new(ID, "Environment", CATEGORY, about)
        .output(Port::new("episode", Wire::TEXT).about("Its id, once it has started."))
        .settings::<Settings>()
        .time_limit(SECONDS_TO_LOAD);
    registry.add(node_type, |_| Ok(fire));
}

fn fire(firing: &mut Firing) -> Result<()> {
    let host = Host::of(firing)?;
    let mut given = firing.settings().clone();
    // One source of episodes takes the place of another.
    if ["episodes", "scene"].iter().any(|source| host.place().episode.contains_key(*source)) {
        given.retain(|name, _| !["episodes", "episode", "scene"].contains(&name.as_str()));
    }
    given.extend(host.place().episode.clone());
    let mut settings: Settings = serde_path_to_error::deserialize(&given)?;
    ensure!(settings.episodes.is_empty() || settings.scene.is_empty(), "give either `episodes` or `scene`");

    let mut stand = host.stand();
    let opening = match std::mem::take(&mut *stand) {
        Stand::Playing(episode) => {
            *stand = Stand::Playing(episode);
            bail!("a run plays one episode, and this one has started already");
        }
        Stand::Given(simulator) => {
            // It has been read, and this only notes it.
            (!settings.scene.is_empty()).then(|| host.file(&settings.scene));
            builtin::open(*simulator)
        }
        Stand::Empty if settings.simulator == BUILT_IN_WORKER => builtin::open(builtin::load(&settings, host)?),
        Stand::Empty => patiently(firing, |patience| process::open(&mut settings, host, patience))?,
    };
    host.note(0, &Line::Environment(serde_json::from_value(serde_json::to_value(&settings)?)?));
    firing.output("episode", opening.id.as_str());
    *stand = Stand::Playing(Box::new(Episode::open(opening, settings.goal, host)));
    firing.signal(canvas_graph::signal::EPISODE_RESET);
    Ok(())
}
