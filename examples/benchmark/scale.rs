//! Time and memory from a file to its picture, at a usual size and at ten times that.

use std::{process::Command, time::Instant};

use serde_json::json;

use crate::{desktop::Sandbox, points::terrain};

pub fn run() {
    let sandbox = Sandbox::new(crate::program());
    for count in [1_000_000, 10_000_000] {
        let properties = "property float x\nproperty float y\nproperty float z\n";
        let header = format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{properties}end_header\n");
        let file = [header.as_bytes(), bytemuck::cast_slice(&terrain(count).positions)].concat();
        std::fs::write(sandbox.path("cloud.ply"), file).unwrap();
        render(&sandbox, "cloud.ply", &format!("a PLY of {count} points"));
    }
    std::fs::write(sandbox.path("apartment.toml"), include_str!("../../scenes/apartment.toml")).unwrap();
    let episode = json!({"episode_id": 0, "scene_id": "apartment.toml", "start_position": [3.5, 0, 4], "start_rotation": [0, 0, 0, 1], "goals": [{"position": [4, 0, 4]}]});
    std::fs::write(sandbox.path("episodes.json"), json!({"episodes": [episode]}).to_string()).unwrap();
    for steps in [500, 5000] {
        let mut random = fastrand::Rng::with_seed(1);
        let wander = std::iter::repeat_with(|| {
            [vec![1; random.usize(4..14)], vec![random.u8(2..4); random.usize(2..9)]].concat()
        });
        std::fs::write(
            sandbox.path("actions.json"),
            json!({"0": wander.flatten().take(steps).collect::<Vec<_>>()}).to_string(),
        )
        .unwrap();
        let out = format!("run-{steps}");
        let rollout = ["rollout", "--episodes", "episodes.json", "--actions", "actions.json", "--out", &out];
        assert!(sandbox.command(&rollout).output().unwrap().status.success());
        render(&sandbox, &format!("{out}/episode-0000-0.mcap"), &format!("a recording of {steps} steps"));
    }
}

fn render(sandbox: &Sandbox, file: &str, what: &str) {
    let mut command = Command::new("/usr/bin/time");
    command.arg(if cfg!(target_os = "macos") { "-l" } else { "-v" }).arg(crate::program());
    command.args(["render", file, "-o", "out.png"]).current_dir(sandbox.path(""));
    let start = Instant::now();
    let output = command.output().expect("install `time`");
    let (seconds, report) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr).to_lowercase());
    assert!(output.status.success(), "{report}");
    let peak = report.lines().find(|line| line.contains("maximum resident")).unwrap_or_default();
    let peak: u64 = peak.split_whitespace().find_map(|word| word.parse().ok()).unwrap();
    println!("{what}: {seconds:.1} s, {} MB", peak >> if cfg!(target_os = "macos") { 20 } else { 10 });
}
