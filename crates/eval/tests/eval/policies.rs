//! A person's own class as the agent.

use anyhow::Result;
use canvas_eval::Site;
use canvas_runs::Summary;
use serde_json::{Value, json};

use crate::{
    Lab, assert_says,
    python::{play_in_worker, python},
    repository, results,
};

fn lab_with(code: &str) -> Option<Lab> {
    let (python, lab) = (python()?, Lab::new());
    lab.write("mine.py", format!("#!{python}\n{code}"));
    std::fs::create_dir(lab.path("home")).unwrap();
    Some(lab)
}

/// As a person asks, at a terminal.
fn play(lab: &Lab, policy: &str, out: &str, changes: Value) -> Result<Summary> {
    let mut request = lab.request(out, changes);
    (request.graph, request.out) = (lab.path(policy), lab.path(out));
    request.episodes = request.episodes.map(|_| lab.path("episodes.json"));
    request.set.extend(
        request.episodes.iter().flat_map(|_| ["environment.width=32", "environment.height=24"]).map(String::from),
    );
    lab.attempt(&request, &Site { workspace: None, ..lab.site() })?;
    Ok(lab.read(out))
}

#[test]
fn the_example_reaches_its_goals_with_any_number_of_workers() {
    let Some(lab) = lab_with(&std::fs::read_to_string(repository().join("examples/policy.py")).unwrap()) else {
        return;
    };
    let [one, two] = [1, 2].map(|workers| {
        play(&lab, "mine.py:Seeker", &workers.to_string(), json!({"workers": workers, "keep": "none"})).unwrap()
    });
    assert_eq!((one.mean("success").unwrap().mean, &one.ground_truth), (1.0, &vec![]));
    assert_eq!(results(&one), results(&two));
}

#[test]
fn a_policy_is_made_once_reset_for_each_episode_and_sees_what_habitats_would() {
    let code = r#"
import numpy as np
from beside import TURN

class Agent:
    made = 0
    def __init__(self):
        Agent.made += 1
    def reset(self):
        self.actions = [np.array([1]), {"action": TURN}, 0]
    def predict_action(self, seen):
        assert Agent.made == 1 and "instruction" not in seen
        assert (seen["rgb"].shape, seen["rgb"].dtype, seen["rgb"].flags.writeable) == ((24, 32, 3), np.uint8, True)
        assert (seen["depth"].shape, seen["depth"].dtype) == ((24, 32, 1), np.float32)
        assert abs(seen["depth"][11, 16, 0] - 0.4) < 0.04, "the wall is 4 m ahead"
        if len(self.actions) == 1:
            found = [*seen["gps"], *seen["compass"], *seen["pointgoal"], *seen["pointgoal_with_gps_compass"]]
            left = seen["pointgoal"][0] * np.sin(seen["pointgoal"][1])
            expected = [0.25, 0, np.radians(10), np.hypot(left, 1.5), np.arctan2(left, 1.5)]
            expected += [np.hypot(left, 1.25), np.arctan2(left, 1.25) - np.radians(10)]
            assert np.allclose(found, expected, atol=1e-4), found
            if abs(left - 0.6) < 1e-4:
                raise ValueError("the first goal is to the left")
        return self.actions.pop(0)
"#;
    let Some(lab) = lab_with(code) else { return };
    lab.write("beside.py", "TURN = 'TURN_LEFT'");
    let run = play(&lab, "mine.py", "run", json!({})).unwrap();
    assert_says(run.episodes[0].error.as_ref().unwrap(), "the first goal is to the left (mine.py, line");
    assert!(run.episodes[1..].iter().all(|one| json!(one.actions) == json!([1, 2, 0])), "{:?}", run.episodes);
}

#[test]
fn a_policy_plays_gymnasium() {
    let code = "class Lean:\n    def act(self, seen): return int(seen[2] + seen[3] > 0)\ndef make(): return Lean()";
    let Some(lab) = lab_with(code) else { return };
    let changes = json!({"graph": "mine.py:make", "seeds": 1, "set": ["environment.env=CartPole-v1", "environment.step_limit=60"]});
    let run = play_in_worker(&lab, "['-m', 'agent_canvas.gymnasium', '--frames=false']", "run", changes);
    assert_eq!(run.episodes[0].metric("return"), Some(60.0), "{:?}", run.episodes[0].error);
}

#[test]
fn what_is_no_policy_is_refused_before_any_folder_is_made() {
    let code = "class Idle: pass\nclass One:\n    def act(self, seen): return 0\nclass Needy(One):\n    def __init__(self, path): pass";
    let Some(lab) = lab_with(code) else { return };
    for (policy, cause) in [
        ("mine.py", "name one of One, Needy"),
        ("mine.py:Won", "there is no Won"),
        ("mine.py:Idle", "Idle has no method act"),
        ("mine.py:Needy", "'path'"),
        ("gone.py:One", "gone.py"),
    ] {
        assert_says(&format!("{:#}", play(&lab, policy, "run", json!({})).unwrap_err()), cause);
    }
    assert_says(&lab.refusal("run", json!({"graph": "mine.py:One"})), "only a person runs");
    assert!(!lab.path("run").exists());
}
