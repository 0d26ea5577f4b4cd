//! `eval`: how its rate grows with workers, and how the navigator does in houses unlike each other.

use std::{path::Path, process::Command, time::Instant};

use serde_json::{Value, json};

use crate::estates::{ESTATES, Estate};

/// With episodes in so many houses of this kind, and the navigator.
fn prepare(estate: Estate, houses: u64, episodes: usize) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let episodes = Vec::from_iter((0..houses).flat_map(|seed| estate.build(seed, episodes, folder.path())));
    std::fs::write(folder.path().join("episodes.json"), json!({"episodes": episodes}).to_string()).unwrap();
    std::fs::write(folder.path().join("graph.json"), canvas_nodes::POINTNAV).unwrap();
    folder
}

/// `command` ends with the program.
fn evaluate(mut command: Command, folder: &Path, flags: &[&str]) -> Value {
    let out = tempfile::tempdir_in(folder).unwrap();
    command.args(["eval", "graph.json", "--episodes", "episodes.json", "--json", "--out"]).arg(out.path());
    let output = command.args(flags).current_dir(folder).env("AGENT_CANVAS_HOME", folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The whole command, with full recordings. Each worker has one core, on which its other threads run too.
pub fn workers() {
    let folder = prepare(ESTATES[0], 2, 20);
    let rate = |cores: &str, workers: &str| {
        let (mut pinned, start) = (Command::new("taskset"), Instant::now());
        pinned.args(["--cpu-list", cores]).arg(crate::program());
        let result = evaluate(pinned, folder.path(), &["--workers", workers]);
        (result["episodes"].as_f64().unwrap() / start.elapsed().as_secs_f64(), result["metrics"].clone())
    };
    for _ in 0..3 {
        let ((one, alone), (two, together)) = (rate("0", "1"), rate("0,1", "2"));
        assert_eq!(alone, together);
        let ratio = two / one;
        println!("40 episodes at 256×192, a second: one worker on one core {one:.2}, two on two {two:.2}, {ratio:.2}×");
    }
}

/// On Habitat too, if `AGENT_CANVAS_HABITAT_PYTHON` is set.
pub fn houses() {
    let habitat = std::env::var_os("AGENT_CANVAS_HABITAT_PYTHON").map(|_| "habitat");
    for estate in ESTATES {
        let folder = prepare(estate, 3, 10);
        for simulator in ["builtin"].into_iter().chain(habitat) {
            let flags = ["--keep", "none", "--simulator", simulator];
            let result = evaluate(Command::new(crate::program()), folder.path(), &flags);
            assert_eq!(result["ground_truth"], json!([]));
            let [success, spl] = ["success", "spl"].map(|name| result["metrics"][name].as_f64().unwrap());
            let (name, outcomes) = (estate.name, &result["outcomes"]);
            println!("{name}, {simulator}, 30 episodes in 3 houses: success {success:.2}, SPL {spl:.2}, {outcomes}");
        }
    }
}
