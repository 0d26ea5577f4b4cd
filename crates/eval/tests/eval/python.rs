//! Policies in node sets, and simulators in workers.

use canvas_eval::Site;
use canvas_runs::Summary;
use serde_json::{Value, json};

use crate::{Lab, assert_says, navigator, repository, results};

pub fn python() -> Option<String> {
    let python = std::env::var("AGENT_CANVAS_TEST_PYTHON").ok();
    if python.is_none() {
        eprintln!("SKIPPED {}: it needs the Python that scripts/test makes", std::thread::current().name().unwrap());
    }
    python
}

/// The navigator's loop around the node `mine__policy`, which gets this output of Observe.
fn lab_with(code: &str, sense: &str) -> Option<Lab> {
    let (python, lab, mut graph) = (python()?, Lab::new(), navigator());
    let imports = "import os, random, time\nimport numpy as np\nfrom agent_canvas.nodes import *";
    lab.write("home/node-sets/mine.py", format!("#!{python}\n{imports}\n{code}"));
    let is_kept = |id: &Value| !["map", "plan", "follow", "show_map", "show_path"].contains(&id.as_str().unwrap());
    let nodes = graph["nodes"].as_array_mut().unwrap();
    nodes.retain(|node| is_kept(&node["id"]));
    nodes.push(json!({"id": "policy", "type": "mine__policy"}));
    let edges = graph["edges"].as_array_mut().unwrap();
    edges.retain(|edge| is_kept(&edge["source"]) && is_kept(&edge["target"]));
    edges.push(json!({"source": "observe", "sourceHandle": sense, "target": "policy", "targetHandle": sense}));
    edges.push(json!({"source": "policy", "sourceHandle": "result", "target": "act", "targetHandle": "action"}));
    lab.write("graph.json", graph);
    Some(lab)
}

fn errors(run: &Summary) -> Vec<&str> {
    run.episodes.iter().map(|episode| episode.error.as_deref().unwrap_or_default()).collect()
}

fn lines(lab: &Lab, file: &str) -> Vec<String> {
    std::fs::read_to_string(lab.path("home/node-sets").join(file)).unwrap().lines().map(String::from).collect()
}

/// Each of the lab's episodes has its goal another quarter metre to the right.
const NUMBER: &str = "def _number(goal): return round((goal.position[0] + 0.6) * 4)\n";

#[test]
fn crashes_and_hangs_are_listed_and_can_be_played_again() {
    let code = r#"
def policy(goal: Pose) -> Action:
    if not os.path.exists("mended"):
        number = _number(goal)
        if number == 1: raise ValueError("no luck")
        if number == 2: os._exit(3)
        if number == 3: time.sleep(600)
    return "stop"
"#;
    let Some(lab) = lab_with(&format!("{NUMBER}{code}"), "goal") else { return };
    let run = lab.play("run", json!({"time_limit": 3, "workers": 2}));
    let causes = ["", "policy failed at step 0: ValueError: no luck", "exit status 3", "its time limit of 3 s", "", ""];
    errors(&run).into_iter().zip(causes).for_each(|(error, cause)| assert_says(error, cause));
    assert_eq!((run.crashed().count(), lab.files("run", "episode-").len()), (3, 6));

    lab.write("home/node-sets/mended", "");
    assert_eq!(lab.play("run", json!({"time_limit": 3})).crashed().count(), 3);
    let mended = lab.play("run", json!({"time_limit": 3, "retry": true}));
    assert_eq!((mended.crashed().count(), &mended.episodes[0]), (0, &run.episodes[0]));
    lab.write("home/node-sets/mine.py", std::fs::read_to_string(lab.path("home/node-sets/mine.py")).unwrap() + "#");
    assert_says(&lab.refusal("run", json!({"time_limit": 3})), "`node_sets.mine` was");
}

#[test]
fn each_worker_has_an_interpreter_and_no_episode_feels_another() {
    let code = r#"
def initialise():
    print(os.getpid(), file=open("started", "a"))
    # Were this loaded, every later episode would fail.
    open(__file__, "a").write("\npolicy = None")

class policy:
    steps = 0
    def __call__(self, goal: Pose) -> Action:
        self.steps += 1
        return 0 if self.steps > 6 else 1 + random.randrange(2) + int(np.random.randint(2))
"#;
    let play = |changes: Value| {
        let lab = lab_with(code, "goal")?;
        Some((results(&lab.play("run", changes)), lines(&lab, "started").len()))
    };
    let Some((alone, 1)) = play(json!({})) else { return assert!(python().is_none()) };
    assert!(alone.iter().all(|episode| episode.steps() == 7) && alone[0].actions != alone[2].actions);
    assert_eq!(play(json!({"workers": 3})).unwrap(), (alone.clone(), 3));
    assert_ne!(play(json!({"seed": 1, "limit": 1})).unwrap().0[0].actions, alone[0].actions);
}

#[test]
fn a_shared_model_is_called_in_batches_and_a_bad_input_fails_only_its_own_episode() {
    let code = r#"
@node(batch=3)
def policy(goal: list[Pose], *, turn: int = 2) -> list[Action]:
    print(os.getpid(), len(goal), file=open("calls", "a"))
    numbers = [_number(one) for one in goal]
    if 4 in numbers: raise ValueError("no luck")
    if 5 in numbers and os.path.exists("deadly"): os._exit(3)
    # Slow enough for the others to catch up.
    time.sleep(0.03)
    return np.array([1 if number % 2 else turn for number in numbers])
"#;
    let Some(lab) = lab_with(&format!("{NUMBER}{code}"), "goal") else { return };
    let run = lab.play("run", json!({"workers": 6, "set": ["environment.step_limit=12"]}));
    assert_eq!(
        errors(&run).iter().map(|error| error.contains("no luck")).collect::<Vec<_>>(),
        [0, 0, 0, 0, 1, 0].map(|is| is == 1)
    );
    for (number, episode) in (0..4).zip(&run.episodes) {
        assert_eq!(episode.actions, vec![canvas_runs::Choice::Number(2 - number % 2); 12]);
    }
    let calls = lines(&lab, "calls");
    let (processes, sizes): (std::collections::HashSet<_>, Vec<_>) =
        calls.iter().filter_map(|call| call.split_once(' ')).unzip();
    assert_eq!((processes.len(), sizes.into_iter().max()), (1, Some("3")));

    lab.write("home/node-sets/deadly", "");
    let only = ["hall:0", "den:0", "den:2"];
    let run = lab.play("deadly", json!({"workers": 3, "only": only, "set": ["environment.step_limit=4"]}));
    assert_eq!(Vec::from_iter(errors(&run).iter().map(|error| !error.is_empty())), [false, false, true]);
}

#[test]
fn a_node_set_that_cannot_start_is_refused_before_the_folder_is_made() {
    let cases = [
        ("@node(batch=4)\ndef policy(goal: Pose) -> list[Action]: ...", "goal is a list, with an item for each firing"),
        ("@node(batch=4)\nclass policy:\n def __call__(self, goal: list) -> list: ...", "a batched node is a function"),
        ("def initialise(): open('weights')\ndef policy(goal: Pose) -> Action: ...", "FileNotFoundError"),
    ];
    for (code, cause) in cases {
        let Some(lab) = lab_with(code, "goal") else { return };
        assert_says(&lab.refusal("run", json!({})), cause);
        assert!(!lab.path("run").exists());
    }
}

/// With a manifest whose interpreter finds this checkout's package, laid out as it is when installed.
pub fn play_in_worker(lab: &Lab, command: &str, out: &str, changes: Value) -> Summary {
    let package = lab.path("home/agent_canvas");
    if std::fs::create_dir(&package).is_ok() {
        let sources = ["python/agent_canvas", "envs"].map(|folder| repository().join(folder).read_dir().unwrap());
        for source in sources.into_iter().flatten().flatten().filter(|source| source.file_name() != "__pycache__") {
            std::os::unix::fs::symlink(source.path(), package.join(source.file_name())).unwrap();
        }
    }
    let (python, home) = (python().unwrap(), lab.path("home"));
    let manifest = format!("version = 1\ninterpreter = {python:?}\ncommand = {command}\n[env]\nPYTHONPATH = {home:?}");
    lab.write("home/workers/sim.toml", manifest);
    let request = canvas_eval::Request {
        graph: lab.path(changes["graph"].as_str().unwrap_or("graph.json")),
        out: lab.path(out),
        episodes: None,
        simulator: Some("sim".into()),
        ..lab.request(out, changes)
    };
    lab.attempt(&request, &Site { workspace: None, ..lab.site() }).unwrap();
    lab.read(out)
}

#[test]
fn gymnasium_plays_an_episode_for_each_seed() {
    let Some(lab) = lab_with("def policy(observation) -> Action: return int(observation[2] > 0)", "observation") else {
        return;
    };
    let mut graph: Value = serde_json::from_slice(&std::fs::read(lab.path("graph.json")).unwrap()).unwrap();
    graph["nodes"][0]["config"] = json!({"env": "CartPole-v1"});
    lab.write("graph.json", graph);
    let play = |out, workers| {
        let command = "['-m', 'agent_canvas.gymnasium', '--frames=false']";
        play_in_worker(&lab, command, out, json!({"seeds": 3, "workers": workers}))
    };
    let run = play("one", 1);
    assert_eq!((results(&play("two", 2)), &*run.episodes[0].scene), (results(&run), "CartPole-v1"));
    assert!(run.episodes.iter().all(|episode| episode.metric("return") == Some(episode.actions.len() as f64)));
    assert_ne!(run.episodes[0].actions, run.episodes[1].actions);
}

#[test]
fn a_workers_own_metrics_and_model_calls_count_and_its_crash_ends_one_episode() {
    let Some(lab) = lab_with("def policy(instruction: str) -> Action: return str(eval(instruction))", "instruction")
    else {
        return;
    };
    let quiz = r#"
import os
import agent_canvas as ac

class Quiz(ac.Worker):
    def reset(self, canvas, episode_id):
        self.number, self.world = int(episode_id), canvas.world("Quiz")
        return self.world

    def sense(self):
        return {"instruction": f"{self.number} * 2"}

    def step(self, action):
        if self.number == 1:
            os._exit(3)
        self.canvas.span("judge", world=self.world, model="judge", input_tokens=500_000, output_tokens=0).end()
        self.world.scalar("metrics/accuracy", action == str(self.number + 2))
        self.done = True

ac.serve(Quiz())
"#;
    lab.write("home/workers/quiz.py", quiz);
    lab.write("home/prices.toml", "version = 1\n[[price]]\nmodel = 'judge'\ninput = 3\noutput = 9");
    let run = play_in_worker(&lab, "['quiz.py']", "run", json!({"seeds": 4}));
    assert_says(errors(&run)[1], "its worker has gone");
    assert_eq!(run.counted("accuracy"), [0.0, 0.0, 1.0, 0.0].map(Some), "{:?}", errors(&run));
    assert_eq!((run.episodes[3].cost, run.crashed().count()), (Some(1.5), 1));
}
