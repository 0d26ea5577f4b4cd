//! Steps a second, on one thread, with a frame rendered and the navigator run at each.

use std::{sync::Arc, time::Instant};

use canvas_sim::{Navigator, Scene, Sensors, Simulator};

pub fn run() {
    let (mut steps, mut seconds) = (0, 0.0);
    for seed in 0..10 {
        let scene = Arc::new(Scene::apartment(seed).unwrap());
        let mut simulator =
            Simulator::new(scene.clone(), scene.sample_episode(seed).unwrap(), Sensors::default()).unwrap();
        let mut navigator = Navigator::new(simulator.pinhole());
        let start = Instant::now();
        while !simulator.is_over() {
            simulator.step(navigator.act(&simulator.observe()));
        }
        seconds += start.elapsed().as_secs_f64();
        steps += simulator.metrics().steps;
    }
    println!("128×128 RGB-D, {steps} steps: {:.0} steps a second", f64::from(steps) / seconds);
}
