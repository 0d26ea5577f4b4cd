//! The real window under Xvfb, through the whole of the first launch's demo and then at rest.

use std::time::{Duration, Instant};

use canvas_model::{Event, WorldStatus};

use crate::desktop::{Desktop, Sandbox, wait_for};

pub fn run() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return println!("skipped: {cause}"),
    };
    let sandbox = Sandbox::new(crate::program());
    let mut client = sandbox.client();
    let window = desktop.open(&sandbox, &[]);
    // The first frames compile the shaders.
    wait_for("the first frames", || (window.frames() > 10).then_some(()));
    let ended = std::thread::spawn(move || {
        while !matches!(client.event().unwrap(), Event::World(world) if world.status != WorldStatus::Live) {}
    });
    let mut rates = Vec::new();
    loop {
        let (start, before) = (Instant::now(), window.frames());
        std::thread::sleep(Duration::from_secs(2));
        if ended.is_finished() {
            break;
        }
        rates.push((window.frames() - before) as f64 / start.elapsed().as_secs_f64());
    }
    let (mean, worst) =
        (rates.iter().sum::<f64>() / rates.len() as f64, rates.iter().copied().fold(f64::NAN, f64::min));
    println!("live demo at 1280×720: {mean:.1} frames a second; {worst:.1} in the slowest two seconds");

    window.fall_asleep();
    let (start, before) = (Instant::now(), window.frames());
    desktop.xdotool(&format!("key Home space mousemove --window {} 600 110 mousedown 1", window.id));
    while start.elapsed() < Duration::from_secs(13) {
        desktop.xdotool(
            "mousemove_relative 1 0 sleep 0.02 mousemove_relative 1 0 sleep 0.02 mousemove_relative 1 0 sleep 0.02",
        );
    }
    println!(
        "replay while orbiting: {:.1} frames a second",
        (window.frames() - before) as f64 / start.elapsed().as_secs_f64()
    );
    desktop.xdotool("mouseup 1");

    // Five seconds after a drag, the window wakes once to say that agents may have the camera.
    std::thread::sleep(Duration::from_secs(6));
    window.fall_asleep();
    let before = window.frames();
    std::thread::sleep(Duration::from_secs(70));
    println!("at rest for 70 s: {} frames", window.frames() - before);
}
