//! What is asked about runs of many episodes. A run is named by its folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Episodes of different runs are the same one if these are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EpisodeKey {
    pub scene: String,
    pub id: String,
}

/// Each gives `Reply::Run`. To open a run's folder as a file lays out its field of episodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RunOrder {
    /// Puts an episode of this board's run on the canvas, in 3D.
    Replay {
        board: String,
        episode: EpisodeKey,
    },
    /// Puts the comparison of two runs on a board.
    Compare {
        a: PathBuf,
        b: PathBuf,
    },
    /// Shows both agents of this comparison's episode in one world, where they parted.
    Contrast {
        board: String,
        episode: EpisodeKey,
    },
    Branch(Branching),
    /// Opens a variant's run, of the search that this board shows. `run` is a folder in the search's.
    Variant {
        board: String,
        run: String,
    },
}

/// Goes on live from a step of a recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branching {
    pub world: crate::WorldId,
    pub step: u32,
    pub driver: crate::Driver,
    /// In place of the recorded graph.
    pub graph: Option<Value>,
    /// A model that is asked what it was asked then gives its recorded reply.
    pub replays_models: bool,
}

/// What an agent asks. Each gives `Body::Eval`; the requests are JSON that `canvas-eval` and `canvas-search` read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum EvalAct {
    Start(Value),
    Search(Value),
    /// How the runs and searches stand that this engine has started in the workspace.
    Status,
    Follow {
        run: PathBuf,
        following: crate::Following,
    },
    Stop(PathBuf),
    Show {
        run: PathBuf,
        episode: Option<EpisodeKey>,
    },
    Compare {
        a: PathBuf,
        b: PathBuf,
        episode: Option<EpisodeKey>,
    },
}
