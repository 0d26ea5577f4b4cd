//! Plays a graph over a set of episodes, and writes a run. It needs no engine.
//!
//! THE API AS IT WILL LAND (bodies follow). Request, Site, Keep, Seeds and Shard are in request.rs.
//! `graph`, `set`, `episodes`' content, `seeds`, `simulator`, `time_limit` are the run's settings, which a resumed run must match.
//! They hold no machine's paths, so a Ray task that plays `only: [...]` into a scratch `out` writes files that fit the real run.
//! `only`, `limit`, `shard`, `workers`, `retry` and `keep` may differ each time, so a run can be extended rung by rung.
//! For results, read the folder with `canvas_runs`.

pub struct Evaluation;

impl Evaluation {
    /// Refuses a bad graph, episode file or scene, or a folder with other settings. It writes nothing.
    pub fn check(request: &Request, site: &Site) -> anyhow::Result<Self>;
    /// With this graph in place of the file's, whose folder is still where its relative paths start.
    pub fn check_graph(graph: canvas_graph::Graph, request: &Request, site: &Site) -> anyhow::Result<Self>;
    /// Absolute.
    pub fn folder(&self) -> &Path;
    pub fn ground_truth(&self) -> &[String];
    /// The episodes that `only` and `limit` have chosen, of every shard, scene by scene.
    pub fn chosen(&self) -> Vec<EpisodeKey>;
    /// Those of this shard that the folder lacks (with `retry`, also the crashed), scene by scene.
    pub fn waiting(&self) -> anyhow::Result<Vec<EpisodeKey>>;
    /// Makes the folder a run with these settings, and plays nothing. `play` does it too.
    pub fn begin(&self) -> anyhow::Result<()>;
    /// Blocks until all is played or `stop` is set. `hear` is called on this thread: at the start, after each episode,
    /// and about four times a second. An error is the run's own (a full disk), and never an episode's.
    pub fn play(&self, stop: &AtomicBool, hear: &mut dyn FnMut(&Progress)) -> anyhow::Result<Progress>;
}

/// How `only` names an episode.
pub fn name_of(key: &EpisodeKey) -> String;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Progress {
    /// Of this request's episodes (its shard's), with those that the folder had.
    pub total: usize,
    pub done: usize,
    /// Crashed or timed out.
    pub failed: usize,
    pub succeeded: usize,
    pub seconds_left: Option<f64>,
    /// The episode that has just ended.
    #[serde(skip)]
    pub latest: Option<canvas_runs::Episode>,
}
