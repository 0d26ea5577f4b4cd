//! A comparison of 10,000 pairs, and two recorded episodes of it in one world.

use std::time::Instant;

use bevy::math::DVec3;
use canvas_model::{Command, EpisodeKey, Reply, RunOrder};
use canvas_runs::{Choice, Episode, Summary};

use crate::{
    boards::frame_time,
    desktop::{Desktop, Sandbox, wait_for},
    median,
};

const PAIRS: usize = 10_000;
const STEPS: usize = 120;
const RECORDING: &str = "demo.mcap";

/// In the second run, every fifth episode takes another turn halfway, and fails.
fn episode(id: usize, is_second: bool) -> Episode {
    let (mut random, fails) = (fastrand::Rng::with_seed(id as u64), is_second && id.is_multiple_of(5));
    let mut actions: Vec<_> = (0..STEPS).map(|_| [1, 1, 1, 2, 3][random.usize(..5)]).collect();
    actions[STEPS / 2..][..9].fill(if fails { 2 } else { 1 });
    let walk = actions.iter().scan((DVec3::ZERO, 0.0_f64), |(at, heading), action| {
        match action {
            1 => *at += 0.25 * DVec3::new(heading.sin(), 0.0, heading.cos()),
            turn => *heading += if *turn == 2 { 0.35 } else { -0.35 },
        }
        Some(*at)
    });
    Episode {
        episode_id: id.to_string(),
        scene: format!("house-{}.glb", id % 20),
        recording: Some(RECORDING.into()),
        positions: [DVec3::ZERO].into_iter().chain(walk).collect(),
        actions: actions.into_iter().map(Choice::Number).collect(),
        metrics: [("success".into(), Some(f64::from(!fails))), ("spl".into(), Some(f64::from(!fails) * random.f64()))]
            .into(),
        ..Episode::default()
    }
}

pub fn run() {
    let sandbox = Sandbox::new(crate::program());
    let [a, b] = ["old", "new"].map(|name| {
        let (folder, episodes) = (sandbox.path(name), (0..PAIRS).map(|id| episode(id, name == "new")).collect());
        std::fs::create_dir(&folder).unwrap();
        Summary { episodes, ..Summary::default() }.write(&folder).unwrap();
        folder
    });
    let recorded = sandbox.command(&["demo", "--headless", "--record", &format!("old/{RECORDING}")]).output().unwrap();
    assert!(recorded.status.success());
    std::fs::copy(a.join(RECORDING), b.join(RECORDING)).unwrap();
    let megabytes = a.join(RECORDING).metadata().unwrap().len() as f64 / 1e6;

    let (mut client, began) = (sandbox.client(), Instant::now());
    let Ok(Reply::Run(reply)) = client.call(Command::Run(RunOrder::Compare { a, b })) else { panic!("no board") };
    println!("{PAIRS} pairs of {STEPS} steps, read, paired and on a board: {:.2} s", began.elapsed().as_secs_f64());
    let board = reply["board"].as_str().unwrap();
    let times = [0, 5, 10, 15, 20].map(|id: usize| {
        let (episode, began) =
            (EpisodeKey { scene: format!("house-{}.glb", id % 20), id: id.to_string() }, Instant::now());
        client.call(Command::Run(RunOrder::Contrast { board: board.into(), episode })).unwrap();
        let shown = began.elapsed();
        wait_for("the frames", || sandbox.snapshot().tasks.is_empty().then_some(()));
        [shown, began.elapsed()].map(|time| time.as_secs_f64() * 1e3)
    });
    let [shown, whole] = [0, 1].map(|which| median(times.map(|pair| pair[which])));
    println!(
        "two recordings of {megabytes:.0} MB in one world: {shown:.0} ms to the parting, {whole:.0} ms to the last frame"
    );

    let Ok(desktop) = Desktop::start().map_err(|cause| println!("the window is skipped: {cause}")) else { return };
    let window = desktop.open(&sandbox, &["open", "--canvas", board]);
    window.settle();
    window.fall_asleep();
    let row = || desktop.pixels([window.corner[0], window.corner[1] + 220], 1270);
    let before = row();
    let scrolled = frame_time(&window, "800 400", "click --repeat 40 --delay 12 5 click --repeat 39 --delay 12 4");
    window.settle();
    assert!(row() != before, "the maps did not scroll");
    println!("its maps, scrolled: {scrolled:.1} ms a frame");
}
