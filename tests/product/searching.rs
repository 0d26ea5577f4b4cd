//! `search`, and the Slurm example.

use std::process::Stdio;

use canvas_search::Record;
use serde_json::Value;

use crate::{
    desktop::{Process, Sandbox, wait_for},
    repository, run, run_json, sandbox,
};

fn fixture(name: &str) -> String {
    repository().join("tests/walker").join(name).to_str().unwrap().into()
}

/// Without times and folders.
fn outcome(mut told: Value) -> Value {
    for variant in told["variants"].as_array_mut().unwrap() {
        (variant["cost"]["seconds"], variant["run"]) = Default::default();
    }
    (told["winner"]["graph"], told["winner"]["held_out"]["runs"]) = Default::default();
    told
}

#[test]
fn a_search_that_is_killed_three_times_ends_as_one_that_is_not() {
    let (sandbox, space, episodes) = (sandbox(), fixture("space.toml"), fixture("episodes.json"));
    let search = |out| ["search", &space, "--episodes", &episodes, "--workers", "1", "--out", out];
    let played = || Record::read(&sandbox.path("killed")).map_or(0, |record| record.effort(&record.contest())[0]);
    for at_least in [1, 10, 20] {
        let _killed_when_dropped =
            Process(sandbox.command(&search("killed")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        wait_for("some episodes", || (played() >= at_least).then_some(()));
    }
    let whole = outcome(run_json(&sandbox, &search("whole")));
    assert_eq!(whole["winner"]["name"], "walks.to = 4");
    assert_eq!(outcome(run_json(&sandbox, &search("killed"))), whole);
    assert!(run(&sandbox, &search("killed")).contains("The winner is variant 3: walks.to = 4."));
    let best =
        run_json(&sandbox, &["eval", "killed/winner.json", "--episodes", &episodes, "--limit", "2", "--out", "best"]);
    assert_eq!(best["metrics"]["success"], 1.0);
}

fn array_task(sandbox: &Sandbox, [id, min, max, count]: [u32; 4]) -> std::process::Child {
    let program = sandbox.command(&[]);
    let mut task = std::process::Command::new("bash");
    task.arg(repository().join("examples/cluster/eval.sbatch")).current_dir(sandbox.path(""));
    task.args([&fixture("walker.json"), "--episodes", &fixture("episodes.json"), "--out", "a run"]);
    task.env("AGENT_CANVAS_PROGRAM", program.get_program()).env("AGENT_CANVAS_HOME", sandbox.home().path());
    for (name, value) in [("ID", id), ("MIN", min), ("MAX", max), ("COUNT", count)] {
        task.env(format!("SLURM_ARRAY_TASK_{name}"), value.to_string());
    }
    task.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn the_tasks_of_the_job_array_write_one_whole_run() {
    let sandbox = sandbox();
    assert_eq!(array_task(&sandbox, [0, 0, 4, 3]).wait().unwrap().code(), Some(2), "an array with gaps is refused");
    for mut task in [1, 2, 3].map(|id| array_task(&sandbox, [id, 1, 3, 3])) {
        assert!(task.wait().unwrap().success());
    }
    let run = canvas_runs::Summary::read(&sandbox.path("a run")).unwrap();
    assert_eq!((run.finished().count(), run.superseded.len()), (12, 0));
}
