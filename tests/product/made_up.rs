//! A run of any size: two episodes that were really played and recorded, and then made-up walks. A benchmark uses it too.

use std::f64::consts::TAU;

use bevy::math::DVec3;
use canvas_runs::{Choice, Claim, Episode, RunWriter, Summary};
use serde_json::json;

use crate::desktop::Sandbox;

const SCENES: usize = 20;

pub fn write_run(sandbox: &Sandbox, name: &str, count: usize) {
    std::fs::write(sandbox.path("apartment.toml"), include_str!("../../scenes/apartment.toml")).unwrap();
    let listed = [0, 1].map(|id| json!({"episode_id": id, "scene_id": "apartment.toml", "start_position": [3.5, 0, 4], "start_rotation": [0, 0, 0, 1], "goals": [{"position": [3.5, 0, 3]}]}));
    std::fs::write(sandbox.path("episodes.json"), json!({ "episodes": listed }).to_string()).unwrap();
    let round = [[1, 1, 1].as_slice(), &[2; 9]].concat().repeat(if count > 1000 { 16 } else { 1 });
    std::fs::write(sandbox.path("actions.json"), json!({"0": [1, 1, 1, 1, 0], "1": round}).to_string()).unwrap();
    let played = format!("{name}-played");
    let rollout = ["rollout", "--episodes", "episodes.json", "--actions", "actions.json", "--out", &played];
    assert!(sandbox.command(&rollout).output().unwrap().status.success());

    let (played, folder) = (sandbox.path(played), sandbox.path(name));
    let real = Summary::read(&played).unwrap();
    let run = RunWriter::claim(&folder, &Claim { planned: Some(count), ..Default::default() }).unwrap();
    let files = played.read_dir().unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|end| end == "mcap")) {
        std::fs::copy(&file, folder.join(file.file_name().unwrap())).unwrap();
    }
    let (scene, plans) = real.scenes.first_key_value().unwrap();
    let scenes: Vec<_> =
        [scene.clone()].into_iter().chain((1..SCENES).map(|number| format!("copy-{number}"))).collect();
    scenes.iter().for_each(|scene| run.note_scene(scene, || plans.clone()).unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    for index in 0..count {
        let episode =
            real.episodes.get(index).cloned().unwrap_or_else(|| wander(index, &scenes[index % SCENES], &mut random));
        run.note(&Episode { index: Some(index), ..episode }).unwrap();
    }
}

/// Of 200 steps on average.
fn wander(index: usize, scene: &str, random: &mut fastrand::Rng) -> Episode {
    let corner = DVec3::new(9.0, 0.0, 7.0);
    let (mut positions, mut heading) = (vec![corner * DVec3::new(random.f64(), 0.0, random.f64())], random.f64() * TAU);
    let mut actions: Vec<_> = (0..random.usize(50..350)).map(|_| [1, 1, 2, 3][random.usize(..4)]).collect();
    actions.push(0);
    for action in &actions {
        heading += [0.0, 0.0, 0.5, -0.5][*action];
        let step = DVec3::new(heading.cos(), 0.0, heading.sin()) * if *action == 1 { 0.25 } else { 0.0 };
        positions.push((positions[positions.len() - 1] + step).clamp(DVec3::ZERO, corner));
    }
    let success = f64::from(random.f64() < 0.8);
    let goal = if success == 1.0 { positions[positions.len() - 1] } else { corner * random.f64() };
    let metrics = [("success", success), ("spl", success * random.f64()), ("soft_spl", random.f64())];
    Episode {
        episode_id: index.to_string(),
        scene: scene.into(),
        positions,
        actions: actions.into_iter().map(|action| Choice::Number(action as i64)).collect(),
        goals: vec![goal],
        metrics: metrics.map(|(name, value)| (name.into(), Some(value))).into(),
        ..Default::default()
    }
}
