//! Simulators in processes of their own.

use std::path::{Path, PathBuf};

use canvas_graph::Graph;
use canvas_nodes::Place;
use serde_json::{Value, json};

use crate::{
    examples::{reference, reference_runs, score},
    playing::{Run, episode, example, place, play, repeating},
};

/// A corridor in which the goal is a metre ahead. Some actions go wrong.
const CORRIDOR: &str = r#"
import os, time
import numpy as np
import agent_canvas as ac

class Corridor(ac.Worker):
    def reset(self, canvas, episode_id="first"):
        self.z, self.world = 5.0, canvas.world("Corridor", episode_id=f"{episode_id} in {os.getpid()}")
        self.step(None)
        return self.world

    def step(self, action):
        if action == "raise":
            raise ValueError("a wheel came off")
        if action == "exit":
            print("out of memory", flush=True)
            os._exit(3)
        if action == "hang":
            time.sleep(600)
        self.z -= 0.25 * (action == "move_forward")
        self.done = action == "stop"
        self.world.set_time(step=round((5 - self.z) * 4))
        self.world.scalar("metrics/success", self.done and self.z == 4)

    def sense(self):
        return {"depth": np.full((24, 32), 4.0), "pose": ([1, 0, self.z], None), "goal": [1, 0, 4]}

ac.serve(Corridor())
"#;

/// A home with one manifest, whose interpreter finds this checkout's package laid out as it is when installed.
struct Home(tempfile::TempDir);

impl Home {
    fn with(variable: &str, name: &str, command: &str, settings: &str) -> Option<Self> {
        let Some(python) = std::env::var(variable).ok().filter(|python| !python.is_empty()) else {
            println!("skipped: {variable} names no interpreter");
            return None;
        };
        let (home, root) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
        let (package, workers) = (home.path().join("agent_canvas"), home.path().join("workers"));
        [&package, &workers].iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        let sources = ["python/agent_canvas", "envs"].map(|folder| std::fs::read_dir(root.join(folder)).unwrap());
        for source in sources.into_iter().flatten().flatten().filter(|source| source.file_name() != "__pycache__") {
            std::os::unix::fs::symlink(source.path(), package.join(source.file_name())).unwrap();
        }
        let env = format!("[env]\nPYTHONPATH = {:?}\nDISPLAY = ''", home.path());
        let manifest =
            format!("version = 1\ninterpreter = {python:?}\ncommand = {command}\n{env}\n[settings]\n{settings}");
        std::fs::write(workers.join(format!("{name}.toml")), manifest).unwrap();
        std::fs::write(workers.join("corridor.py"), CORRIDOR).unwrap();
        Some(Self(home))
    }

    fn corridor() -> Option<Self> {
        Self::with("AGENT_CANVAS_TEST_PYTHON", "corridor", "['corridor.py']", "")
    }

    fn gymnasium(settings: &str) -> Option<Self> {
        Self::with("AGENT_CANVAS_TEST_PYTHON", "gymnasium", "['-m', 'agent_canvas.gymnasium']", settings)
    }

    fn habitat() -> Option<Self> {
        Self::with("AGENT_CANVAS_HABITAT_PYTHON", "habitat", "['-m', 'agent_canvas.habitat']", "")
    }

    fn place(&self, settings: Value) -> Place {
        Place { home: PathBuf::from(self.0.path()), ..place(settings) }
    }

    fn play(&self, graph: &Graph, settings: Value) -> Run {
        play(graph, self.place(settings))
    }
}

#[test]
fn a_users_own_worker_is_an_environment_and_is_kept_for_the_next_episode() {
    let Some(home) = Home::corridor() else { return };
    let simulators = canvas_nodes::Simulators::default();
    let ids = ["a", "b"].map(|id| {
        let place = home.place(json!({"simulator": "corridor", "episode": id}));
        let run = play(&example("pointnav"), Place { simulators: simulators.clone(), ..place });
        assert_eq!((run.metric("success"), run.outcome().step, run.host.now(0).step), (1.0, 5, 4));
        assert_eq!(run.info.as_ref().unwrap().name, "Corridor");
        run.host.outcome().unwrap().0
    });
    assert_eq!(ids[0].replacen('a', "b", 1), ids[1]);
}

#[test]
fn a_simulator_that_raises_dies_or_hangs_fails_its_node_with_the_cause() {
    let Some(home) = Home::corridor() else { return };
    let failure = |action: &str| {
        let mut graph = repeating(json!(action), json!({}), "").to_json();
        for node in graph["nodes"].as_array_mut().unwrap().iter_mut().filter(|node| node["id"] == "act") {
            node["time_limit"] = if action == "hang" { 0.3 } else { 300.0 }.into();
        }
        let run = home.play(&Graph::from_json(&graph).unwrap(), json!({"simulator": "corridor"}));
        assert_eq!(run.texts("log"), ["Called off"]);
        run.failure()
    };
    assert_eq!(failure("raise"), "act: corridor: ValueError: a wheel came off");
    assert_eq!(failure("exit"), "act: corridor: its worker has gone: out of memory (exit status 3)");
    assert!(failure("hang").starts_with("act: it ran past its time limit of 0.3 s"), "{}", failure("hang"));
}

#[test]
fn gymnasium_takes_discrete_actions_and_gives_observations_and_frames() {
    let Some(home) = Home::gymnasium("") else { return };
    let nodes = json!({
        "spin": ["pick", {"field": "3"}], "falls": ["compare", {"test": ">", "to": 0}], "push": ["choose"],
        "left": ["constant", {"value": 0}], "right": ["constant", {"value": 1}], "frame": ["recent"],
    });
    let wires = "observe.observation>spin.from spin.value>falls.a falls.result>push.condition loop.step>left.when \
        loop.step>right.when left.value>push.if_false right.value>push.if_true push.value>act.action observe.rgb>frame.value";
    let settings = json!({"simulator": "gymnasium", "env": "CartPole-v1", "seed": 1, "step_limit": 30});
    let run = home.play(&episode(nodes, wires), settings);
    assert_eq!((run.metric("return"), run.metric("truncated")), (30.0, 1.0));
    assert_eq!(run.gave("act.reward")[0], 1.0.into());
    assert_eq!(run.gave("observe.rgb")[0].describe(), "image 600×400");
    run.assert_board_is_fed();
}

#[test]
fn gymnasium_takes_arrays_and_its_manifests_settings() {
    let Some(home) = Home::gymnasium("env = 'Pendulum-v1'\nframes = false") else { return };
    let push = |torque| repeating(json!([torque]), json!({"act": ["envStep", {"action_type": "ANY"}]}), "");
    let first = |episode| {
        let run = home.play(&push(1.5), json!({"simulator": "gymnasium", "step_limit": 3, "episode": episode}));
        assert_eq!((run.metric("steps"), run.layer("action").len()), (3.0, 3));
        run.gave("observe.observation").remove(0)
    };
    assert!(first(4) == first(4) && first(4) != first(5));
    assert!(home.play(&push(9.0), json!({"simulator": "gymnasium"})).failure().contains("is not in Box"));
    let failure = home.play(&push(0.0), json!({"simulator": "gymnasium", "env": "Nowhere-v0"})).failure();
    assert!(failure.starts_with("environment: gymnasium: ") && failure.contains("Nowhere"), "{failure}");
}

#[test]
fn the_examples_run_on_habitat_with_one_setting_changed() {
    let Some(home) = Home::habitat() else { return };
    for name in ["pointnav", "oracle"] {
        let [habitat, builtin] =
            ["habitat", "builtin"].map(|simulator| home.play(&example(name), json!({"simulator": simulator})));
        println!("{name}.json in the apartment, on Habitat: {:?}", habitat.outcome().metrics());
        assert!(habitat.metric("success") == 1.0 && (habitat.metric("spl") - builtin.metric("spl")).abs() < 0.1);
        assert!(habitat.poses()[0].position.distance(builtin.poses()[0].position) < 0.1);
        habitat.assert_board_is_fed();
    }
    let run = home.play(&example("explore"), json!({"simulator": "habitat", "step_limit": 20}));
    assert!(run.metric("path_length") > 0.0 && run.layer("goal").is_empty());
    run.assert_board_is_fed();
}

#[test]
fn the_navigator_does_as_well_on_habitat() {
    let Some((home, file)) = Home::habitat().zip(reference()) else { return };
    let runs = reference_runs("pointnav", json!({"simulator": "habitat"}), home.0.path(), &file);
    let [success, spl] = score("pointnav.json on Habitat", runs);
    assert!(success >= 0.9 && spl > 0.7);
}
