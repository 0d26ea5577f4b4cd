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
    Replay { board: String, episode: EpisodeKey },
    /// Puts the comparison of two runs on a board.
    Compare { a: PathBuf, b: PathBuf },
    /// Shows both agents of this comparison's episode in one world, where they parted.
    Contrast { board: String, episode: EpisodeKey },
    /// Says what a branch of this recording at this step would be made of, or why there can be none.
    Branchable { recording: PathBuf, step: u32 },
    /// Gives `Reply::World`, as soon as the branch has one.
    Branch(Branching),
    /// Opens a variant's run, of the search that this board shows. `run` is a folder in the search's.
    Variant { board: String, run: String },
}

/// Goes on live from a step of a recording, which need not be on the canvas.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Branching {
    pub recording: PathBuf,
    /// How many of its actions are kept.
    pub step: u32,
    pub onward: Onward,
    /// Edits of the recorded graph, as `GraphOrder::Edit` takes them.
    pub edits: Option<Value>,
    /// This file's graph, in place of the recorded one.
    pub graph: Option<PathBuf>,
    /// A model is asked even what the recording has its reply to.
    pub asks_again: bool,
    /// A worker that it may start, besides our own simulators.
    pub worker: Option<String>,
}

/// How a branch goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Onward {
    #[default]
    ByKeyboard,
    ByGraph,
    /// It pauses, with its graph in the editor.
    InEditor,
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
