//! Workers that are kept going, and the mark on one that is lost.

use std::{
    process::{Command, Stdio},
    time::Duration,
};

use canvas_model::{WorldId, WorldStatus};
use serde_json::json;

use crate::{
    call,
    desktop::{Desktop, Process, Sandbox, wait_for},
    repository, run, sandbox, skip,
};

const SCREEN_PIXELS: usize = 1400 * 900;

fn signal(name: &str, process: u32) {
    assert!(Command::new("kill").args([name, &process.to_string()]).status().unwrap().success());
}

fn process_of(sandbox: &Sandbox, name: &str) -> Option<u32> {
    sandbox.snapshot().workers.iter().find(|worker| worker.name == name)?.process
}

/// The canvas's only world, once it is live and newer than `after`.
fn next_episode(sandbox: &Sandbox, after: WorldId) -> canvas_model::World {
    wait_for("the next episode", || {
        let mut worlds = sandbox.snapshot().worlds;
        let world = worlds.pop().filter(|world| world.id > after && world.status == WorldStatus::Live)?;
        assert!(worlds.is_empty(), "{worlds:?}");
        Some(world)
    })
}

/// Starts a Python worker that is kept going. Without Python, it says that the test was skipped.
fn start_kept(sandbox: &Sandbox, arguments: &[&str]) -> Option<()> {
    let Ok(python) = std::env::var("AGENT_CANVAS_TEST_PYTHON") else {
        skip("it needs the Python environment that scripts/test makes");
        return None;
    };
    let package = format!("PYTHONPATH={}", repository().join("python").display());
    let add = ["worker", "add", "sim", "--restart", "--keep", "1", "--", "env", &package, &python];
    run(sandbox, &[&add, arguments].concat());
    run(sandbox, &["worker", "start", "sim"]);
    Some(())
}

#[test]
fn a_kept_worker_comes_back_after_a_kill_and_with_the_engine() {
    let (sandbox, script) = (sandbox(), repository().join("examples/benchmark/wanderer.py"));
    let Some(()) = start_kept(&sandbox, &[script.to_str().unwrap()]) else { return };
    let mut episodes = vec![next_episode(&sandbox, WorldId(0))];
    for _ in 0..2 {
        signal("-KILL", process_of(&sandbox, "sim").unwrap());
        episodes.push(next_episode(&sandbox, episodes[episodes.len() - 1].id));
    }
    assert_eq!(Vec::from_iter(episodes.iter().map(|world| world.recording.exists())), [false, true, true]);
    assert!(sandbox.snapshot().boards.iter().all(|board| board.world.is_some()));

    run(&sandbox, &["stop"]);
    next_episode(&sandbox, episodes[2].id);
    run(&sandbox, &["worker", "stop", "sim"]);
    assert_eq!(process_of(&sandbox, "sim"), None);
}

#[test]
fn the_simulators_loop_plays_each_episode_in_the_place_of_the_last() {
    let sandbox = sandbox();
    run(&sandbox, &["worker", "start", "builtin", "--loop"]);
    let (first, board) = (next_episode(&sandbox, WorldId(0)), sandbox.snapshot().boards.remove(0));
    run(&sandbox, &["worker", "send", "builtin", "step", "stop"]);
    let second = next_episode(&sandbox, first.id);
    assert_eq!((second.info.name, second.placement), (first.info.name, first.placement));
    let boards = sandbox.snapshot().boards;
    assert_eq!((boards.len(), boards[0].placement), (1, board.placement));
    assert_ne!(boards[0].board.title, board.board.title);
}

#[test]
fn a_silent_worker_leaves_its_picture_with_a_small_mark_until_it_is_back() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let script = "import agent_canvas as ac, time\n\
        world = ac.connect().world('room', bounds=[(-2, 0, -2), (2, 1, 2)])\n\
        world.pose('agent', (0, 0, 0))\n\
        time.sleep(3600)";
    let sandbox = sandbox();
    let Some(()) = start_kept(&sandbox, &["-c", script]) else { return };
    next_episode(&sandbox, WorldId(0));
    call(&sandbox, "tour_set", json!({"name": "Lobby", "stops": [{"world": "room", "stay": 600}]}));
    let mut show = sandbox.command(&["present", "--unattended", "--tour", "Lobby", "--windowed", "480x270"]);
    let _show = Process(desktop.show(&mut show).stderr(Stdio::null()).spawn().unwrap());
    let picture = || desktop.pixels([0, 0], SCREEN_PIXELS);
    let is_agent = |[red, _, blue]: &[u8; 3]| *blue > 200 && *red < 80;
    wait_for("the agent", || picture().iter().any(is_agent).then_some(()));
    let before = wait_for("the picture to rest", || {
        let before = picture();
        std::thread::sleep(Duration::from_secs(2));
        (picture() == before).then_some(before)
    });
    let worker = process_of(&sandbox, "sim").unwrap();
    let changed = || picture().iter().zip(&before).filter(|(now, before)| now != before).count();

    signal("-STOP", worker);
    let marked = wait_for("the mark", || Some(changed()).filter(|count| *count > 200));
    signal("-CONT", worker);
    assert!(marked < 480 * 270 / 10, "{marked} pixels changed");
    wait_for("the mark to go", || (changed() == 0).then_some(()));
}
