//! `eval` as a process: killed, interrupted and resumed.

use std::{path::Path, process::Stdio, time::Duration};

use canvas_runs::{Episode, Summary};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::{reference_data, repository, run, run_json, sandbox};

fn results(folder: &Path) -> Vec<Episode> {
    let episodes = Summary::read(folder).map(|run| run.episodes).unwrap_or_default().into_iter();
    episodes.map(|episode| Episode { started: None, seconds: None, ..episode }).collect()
}

fn names(folder: &Path) -> std::collections::BTreeSet<std::ffi::OsString> {
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| !name.as_encoded_bytes().starts_with(b".")).collect()
}

#[test]
fn a_run_that_is_killed_three_times_and_interrupted_equals_one_that_is_not() {
    let (sandbox, graph) = (sandbox(), repository().join("examples/graphs/pointnav.json"));
    let (whole, broken) = (sandbox.path("whole"), sandbox.path("broken"));
    let asked = ["eval", graph.to_str().unwrap(), "--seeds", "12", "--set", "environment.width=32", "--out"];
    let [to_whole, to_broken] = [&whole, &broken].map(|out| [&asked[..], &[out.to_str().unwrap()]].concat());
    let expected = run_json(&sandbox, &to_whole);
    assert_eq!(["episodes", "failed", "ground_truth"].map(|key| &expected[key]), [&json!(12), &json!(0), &json!([])]);

    for signal in [Signal::KILL, Signal::KILL, Signal::INT, Signal::KILL] {
        let (had, mut command) = (results(&broken).len(), sandbox.command(&to_broken));
        let mut child = command.args(["--workers", "1"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        // Until one more is played, and the next is being written.
        let is_writing = |played| {
            names(&broken.join("playing")).iter().any(|name| name.to_string_lossy().starts_with(&format!("{played}-")))
        };
        while Some(results(&broken).len()).is_none_or(|played| played == had || !is_writing(played)) {
            assert!(child.try_wait().unwrap().is_none(), "it ended by itself");
            std::thread::sleep(Duration::from_millis(2));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        let output = child.wait_with_output().unwrap();
        let has_explained = String::from_utf8_lossy(&output.stderr).contains("the same command resumes it");
        assert_eq!(
            (output.status.code(), has_explained),
            if signal == Signal::INT { (Some(1), true) } else { (None, false) }
        );
    }
    let table = run(&sandbox, &to_broken);
    assert!(table.contains("95% interval") && table.lines().any(|line| line.starts_with("ndtw")), "{table}");
    assert_eq!((results(&broken), names(&broken)), (results(&whole), names(&whole)));
    assert_eq!(run_json(&sandbox, &to_broken)["metrics"], expected["metrics"]);
    assert!(names(&broken.join("playing")).is_empty() && sandbox.home().socket().is_none());
}

#[test]
fn the_navigator_does_well_in_habitats_house_without_ground_truth() {
    let Some(data) = reference_data() else { return };
    let (sandbox, graph) = (sandbox(), repository().join("examples/graphs/pointnav.json"));
    let paths = [graph, data.join("habitat/episodes.json.gz"), sandbox.path("run")];
    let [graph, episodes, out] = paths.each_ref().map(|path| path.to_str().unwrap());
    let flags = ["--keep", "none", "--limit", "10", "--set", "environment.width=96"];
    let result = run_json(&sandbox, &[&["eval", graph, "--episodes", episodes, "--out", out], &flags[..]].concat());
    let [success, spl] = ["success", "spl"].map(|name| result["metrics"][name].as_f64().unwrap());
    assert!(success >= 0.9 && spl >= 0.7 && result["ground_truth"] == json!([]), "{result}");
}

#[test]
fn a_run_goes_on_when_nobody_reads_its_progress() {
    let (sandbox, graph) = (sandbox(), repository().join("examples/graphs/pointnav.json"));
    let asked = ["eval", graph.to_str().unwrap(), "--seeds", "2", "--set", "environment.width=32", "--out", "run"];
    let (_, unread) = std::io::pipe().unwrap();
    assert!(sandbox.command(&asked).stderr(unread).output().unwrap().status.success());
    assert_eq!(results(&sandbox.path("run")).len(), 2);
}
