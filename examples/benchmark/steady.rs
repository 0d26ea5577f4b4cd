//! The real window orbiting ten million points, with steady frames and without.

use std::time::{Duration, Instant};

use crate::{
    desktop::{Desktop, Process, Sandbox},
    points::terrain_ply,
};

const POINTS: usize = 10_000_000;
/// The detail has found its level by then.
const LEAD_IN: Duration = Duration::from_secs(6);
const TIMED: Duration = Duration::from_secs(10);

pub fn run() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return println!("skipped: {cause}"),
    };
    for setting in ["off", "on"] {
        let sandbox = Sandbox::new(crate::program());
        std::fs::write(sandbox.path("cloud.ply"), terrain_ply(POINTS)).unwrap();
        let (log, mut command) = (sandbox.path("window.log"), sandbox.command(&["open", "cloud.ply", "--up", "y"]));
        desktop.show(&mut command).env("AGENT_CANVAS_STEADY", setting).stderr(std::fs::File::create(&log).unwrap());
        let window = desktop.window_of(Process(command.spawn().unwrap()), log);
        window.settle();
        window.fall_asleep();

        desktop.xdotool(&format!("mousemove --window {} 400 110 mousedown 1", window.id));
        // Quicker than any frame, so that each has a new camera.
        let swing = |step: i32| vec![format!("mousemove_relative -- {step} 0 sleep 0.008"); 100].join(" ");
        let orbit = |time: Duration| {
            let (start, before) = (Instant::now(), window.frames());
            while start.elapsed() < time {
                desktop.xdotool(&format!("{} {}", swing(1), swing(-1)));
            }
            (window.frames() - before) as f64 / start.elapsed().as_secs_f64()
        };
        orbit(LEAD_IN);
        let rate = orbit(TIMED);
        let log = window.log();
        let detail = log.lines().rev().find_map(|line| line.split_once("drawn in ")).map_or("", |(_, said)| said);
        println!("{POINTS} points at 1280×720, steady frames {setting}: {rate:.1} frames a second. {detail}");
        desktop.xdotool("mouseup 1");
    }
}
