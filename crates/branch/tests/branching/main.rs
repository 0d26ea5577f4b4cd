//! Branches of real runs. One binary, so that it links once.

mod driving;
// The simulator's own tests use more of it.
#[allow(dead_code)]
#[path = "../../../sim/tests/sim/houses.rs"]
mod houses;
mod models;
mod python;
mod refusing;
mod reproducing;

use std::{
    cell::Cell,
    path::{Path, PathBuf},
};

use anyhow::Result;
use canvas_branch::{Branch, Original, Request};
use canvas_graph::{
    Graph,
    board::{RunStatus, Verdict},
};
use canvas_model::*;
use canvas_nodes::{Place, Tally};
use canvas_nodesets::NodeSets;
use canvas_recording::{Recording, WriterOptions};
use canvas_runner::{FileOutput, Launch, Run, Shelf};
use serde_json::{Value, json};

/// A home, with a room and an episode in it whose way leads round a cupboard.
struct Bench {
    folder: tempfile::TempDir,
    recordings: Cell<u32>,
}

struct Played {
    path: PathBuf,
    status: RunStatus,
    tally: Tally,
}

fn example(name: &str) -> Value {
    serde_json::from_str(canvas_nodes::EXAMPLES.iter().find(|(known, _)| *known == name).unwrap().1).unwrap()
}

fn graph(json: &Value) -> Graph {
    Graph::from_json(json).unwrap()
}

fn at(step: u32) -> Request {
    Request { step, ..Request::default() }
}

fn output(path: &Path) -> Box<FileOutput> {
    Box::new(FileOutput::new(path.into(), WriterOptions { disk_reserve: 0, shared: None }))
}

fn start(launch: Launch) -> Run {
    let run = Run::start(launch).unwrap();
    run.steer(Transport::Play);
    run
}

impl Bench {
    fn new() -> Self {
        let bench = Self { folder: tempfile::tempdir().unwrap(), recordings: Cell::new(0) };
        let blocks = [houses::room(2.6), vec![[[3.6, 0.0, 2.6], [4.4, 2.0, 3.4]]]].concat();
        std::fs::create_dir_all(bench.path("project/data")).unwrap();
        houses::write_glb(&bench.path("project/data/room.glb"), &blocks, |at| glam::vec3(at.x, -at.z, at.y));
        let episode = json!({
            "episode_id": "7", "scene_id": "room.glb", "goals": [{"position": [4.0, 0.1, 1.8]}],
            "start_position": [4.0, 0.1, 4.4], "start_rotation": [0, 0, 0, 1],
        });
        bench.write("project/data/episodes.json", &json!({"episodes": [episode]}).to_string());
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn new_recording(&self) -> PathBuf {
        self.path(&format!("{}.mcap", self.recordings.replace(self.recordings.get() + 1)))
    }

    /// In the room.
    fn launch(&self, graph: Graph) -> Launch {
        self.launch_in(graph, json!({"episodes": "data/episodes.json", "width": 48, "height": 36, "step_limit": 60}))
    }

    fn launch_in(&self, graph: Graph, episode: Value) -> Launch {
        let (home, episode) = (self.path("home"), episode.as_object().unwrap().clone());
        let stock = Shelf::for_graph(&home, &graph).stock().clone();
        Launch::new(graph, stock, Place { home, folder: self.path("project"), episode, ..Place::default() })
    }

    fn record(&self, launch: Launch) -> Played {
        let (path, replies) = (self.new_recording(), launch.place.replies.clone().unwrap_or_default());
        let status = start(Launch { output: Some(output(&path)), ..launch }).wait().unwrap();
        Played { path, status, tally: replies.tally() }
    }

    fn run(&self, json: &Value) -> Played {
        self.record(self.launch(graph(json))).whole()
    }

    fn plan(&self, recording: &Path, request: Request) -> Result<(Branch, PathBuf)> {
        let (original, home, path) = (Original::read(recording)?, self.path("home"), self.new_recording());
        let stock = original.stock(&home, NodeSets::new(&home, None), request.graph.as_ref());
        Ok((Branch::plan(&original, request, stock, &home, output(&path))?, path))
    }

    fn branch(&self, original: &Played, request: Request) -> Played {
        let (Branch { launch, wheel: _wheel, replies, .. }, path) = self.plan(&original.path, request).unwrap();
        Played { path, status: start(launch).wait().unwrap(), tally: replies.tally() }
    }

    /// Why there is no such branch, whether that shows before it starts or after.
    fn refusal(&self, recording: &Path, request: Request) -> String {
        match self.plan(recording, request) {
            Ok((branch, _)) => start(branch.launch).wait().unwrap().failures.remove(0).cause,
            Err(error) => format!("{error:#}"),
        }
    }

    #[track_caller]
    fn assert_reproduces(&self, original: &Played, step: u32, layers: &[&str]) -> Played {
        let branch = self.branch(original, at(step)).whole();
        assert_eq!((&branch.status.metrics, branch.parting(original)), (&original.status.metrics, None), "at {step}");
        for layer in layers {
            let rows = original.rows(layer);
            assert!(!rows.is_empty() && branch.rows(layer) == rows, "{layer} differs in the branch at {step}");
        }
        branch
    }
}

impl Played {
    #[track_caller]
    fn whole(self) -> Self {
        let RunStatus { verdict, failures, warnings, .. } = &self.status;
        assert_eq!((&failures[..], &warnings[..], *verdict), (&[][..], &[][..], Some(Verdict::Completed)));
        self
    }

    fn original(&self) -> Original {
        Original::read(&self.path).unwrap()
    }

    fn steps(&self) -> u32 {
        self.original().steps()
    }

    fn parting(&self, other: &Self) -> Option<u32> {
        self.original().parting(&other.original())
    }

    fn rows(&self, path: &str) -> Vec<(Time, LayerData)> {
        let tracks = Recording::open(&self.path).unwrap().tracks.into_values();
        let rows = tracks.filter(|track| track.spec.key.path == path).flat_map(|track| track.samples().to_vec());
        rows.map(|row| row.read().unwrap()).collect()
    }

    fn texts(&self, path: &str) -> Vec<String> {
        let text = |(_, data)| if let LayerData::Text(text) = data { Some(text.text) } else { None };
        self.rows(path).into_iter().filter_map(text).collect()
    }

    /// A copy with each line of its script passed through `change`.
    fn tampered(&self, bench: &Bench, change: impl Fn(&mut Value)) -> PathBuf {
        let (recording, path) = (Recording::open(&self.path).unwrap(), bench.new_recording());
        let options = WriterOptions { disk_reserve: 0, shared: None };
        let mut writer = canvas_recording::Writer::create(&path, &recording.info, &options).unwrap();
        for (time, mut data) in self.rows("replay") {
            let LayerData::Text(Text { text, .. }) = &mut data else { panic!("a line is text") };
            let mut line = serde_json::from_str(text).unwrap();
            change(&mut line);
            *text = line.to_string();
            writer.append(&[Entry::row("replay", time, data)]).unwrap();
        }
        writer.finish().unwrap();
        path
    }
}

/// The graph with one of its nodes' settings changed.
fn with(mut json: Value, node: &str, key: &str, value: Value) -> Value {
    json["nodes"].as_array_mut().unwrap().iter_mut().find(|one| one["id"] == node).unwrap()["config"][key] = value;
    json
}
