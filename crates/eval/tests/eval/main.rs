//! Evaluations in the real simulator, with real Python.

mod estates;
// The simulator's own tests use more of it.
#[allow(dead_code)]
#[path = "../../../sim/tests/sim/houses.rs"]
mod houses;
mod keeping;
mod navigating;
mod playing;
mod policies;
mod python;
mod refusing;
mod sets;

use std::{
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
};

use canvas_eval::{Evaluation, Progress, Request, Site};
use canvas_runs::{Episode, Summary};
use glam::Vec3;
use serde_json::{Value, json};

/// A home, and a folder with two rooms, six short episodes in them, and the navigator with a small camera.
struct Lab(tempfile::TempDir);

fn listed(scene: &str, id: usize, goal: [f64; 2]) -> Value {
    json!({
        "episode_id": id,
        "scene_id": format!("data/scene_datasets/{scene}.glb"),
        "start_position": [4, 0.1, 4],
        "start_rotation": [0, 0, 0, 1],
        "goals": [{"position": [goal[0], 0.1, goal[1]]}],
    })
}

impl Lab {
    fn new() -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        for (name, block) in [("hall", [[6.0, 0.0, 1.0], [7.0, 1.0, 2.0]]), ("den", [[1.0, 0.0, 1.0], [2.0, 1.0, 2.0]])]
        {
            let blocks = [houses::room(2.6), vec![block]].concat();
            houses::write_glb(&lab.path(&format!("{name}.glb")), &blocks, |at| Vec3::new(at.x, -at.z, at.y));
        }
        let goal = |index: usize| [3.4 + 0.25 * index as f64, 2.5];
        let episodes = (0..6).map(|index| listed(["hall", "den"][index % 2], index / 2, goal(index)));
        lab.write("episodes.json", json!({"episodes": Vec::from_iter(episodes)}));
        lab.write("graph.json", navigator());
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl ToString) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content.to_string()).unwrap();
    }

    /// An agent's, so that the request's paths start in the folder.
    fn site(&self) -> Site {
        Site { home: self.path("home"), workspace: Some(self.0.path().into()), ..Site::default() }
    }

    fn request(&self, out: &str, changes: Value) -> Request {
        let mut request = json!({"graph": "graph.json", "episodes": "episodes.json", "out": out, "workers": 1});
        changes.as_object().unwrap().iter().for_each(|(key, value)| request[key] = value.clone());
        serde_json::from_value(request).unwrap()
    }

    fn attempt(&self, request: &Request, site: &Site) -> anyhow::Result<Progress> {
        Evaluation::check(request, site)?.play(&AtomicBool::new(false), &mut |_| {})
    }

    #[track_caller]
    fn play(&self, out: &str, changes: Value) -> Summary {
        self.attempt(&self.request(out, changes), &self.site()).unwrap();
        self.read(out)
    }

    fn read(&self, out: &str) -> Summary {
        Summary::read(&self.path(out)).unwrap()
    }

    #[track_caller]
    fn refusal(&self, out: &str, changes: Value) -> String {
        format!("{:#}", self.attempt(&self.request(out, changes), &self.site()).unwrap_err())
    }

    fn files(&self, out: &str, start: &str) -> Vec<PathBuf> {
        let paths = self.path(out).read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with(start)).collect()
    }
}

fn navigator() -> Value {
    let mut graph: Value = serde_json::from_str(canvas_nodes::POINTNAV).unwrap();
    graph["nodes"][0]["config"]["width"] = 24.into();
    graph
}

/// Without what differs from one attempt to the next.
fn results(run: &Summary) -> Vec<Episode> {
    run.episodes.iter().map(|episode| Episode { started: None, seconds: None, ..episode.clone() }).collect()
}

fn repository() -> PathBuf {
    Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap()).join("../..")
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{text}");
}
