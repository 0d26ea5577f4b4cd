//! How long a branch takes to reach a late step, and what the layer that makes it possible weighs.

use std::time::Instant;

use canvas_model::LayerData;
use canvas_recording::Recording;

use crate::{desktop::Sandbox, median, program};

const EXPLORE: &str = include_str!("../graphs/explore.json");

pub fn run() {
    let sandbox = Sandbox::new(program());
    let seconds = |words: &str| {
        let (start, words) = (Instant::now(), Vec::from_iter(words.split(' ')));
        let output = sandbox.command(&words).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        start.elapsed().as_secs_f64()
    };
    std::fs::write(sandbox.path("explore.json"), EXPLORE).unwrap();
    seconds("run explore.json --record start.mcap --set environment.step_limit=501");
    // It walks in circles at first, so that the episode lasts.
    let circles = ["move_forward,turn_left"; 250].join(",");
    let whole = seconds(&format!("branch start.mcap --step 0 --actions {circles} --record long.mcap"));
    println!("Recording 501 steps of explore.json at 256×192: {whole:.2} s");
    for step in [0, 100, 500] {
        let restore = |_| seconds(&format!("branch long.mcap --step {step} --actions stop"));
        println!("Restoring step {step}: {:.2} s", median((0..3).map(restore)));
    }
    let tracks = Recording::open(&sandbox.path("long.mcap")).unwrap().tracks.into_values();
    let rows = tracks
        .filter(|track| track.spec.key.path == canvas_nodes::script::PATH)
        .flat_map(|track| track.samples().to_vec());
    let bytes: usize =
        rows.map(|row| if let Some(LayerData::Text(line)) = row.loaded() { line.text.len() } else { 0 }).sum();
    println!("The layer replay, before compression: {} kB", bytes / 1000);
}
