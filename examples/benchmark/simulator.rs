//! Steps a second, on one thread, with a frame rendered and the navigator's graph run at each.

use std::{sync::Arc, time::Instant};

use canvas_graph::{Executor, Graph, Options, Progress};
use canvas_nodes::{Host, Place};
use canvas_sim::{Scene, Sensors, Simulator};

pub fn run() {
    let (navigator, registry) = (Graph::parse(canvas_nodes::POINTNAV).unwrap(), canvas_nodes::registry());
    let (mut steps, mut seconds) = (0, 0.0);
    for seed in 0..10 {
        let scene = Arc::new(Scene::apartment(seed).unwrap());
        let simulator = Simulator::new(scene.clone(), scene.sample_episode(seed).unwrap(), Sensors::default()).unwrap();
        let (host, mut options) = (Host::new(Place::default()).playing(simulator), Options::default());
        options.services.insert(host.clone());
        let mut executor = Executor::new(&navigator, &registry, options).unwrap();
        let start = Instant::now();
        while executor.iterate(&mut ()) == Progress::Iterated {
            host.take_news();
        }
        seconds += start.elapsed().as_secs_f64();
        steps += executor.outcome().step;
    }
    println!("128×128 RGB-D, {steps} steps: {:.0} steps a second", steps as f64 / seconds);
}
