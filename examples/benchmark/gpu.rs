//! 500 million points on a real GPU, all of them in view and all drawn in every frame.

use std::{sync::Arc, time::Instant};

use bevy::math::{DAffine3, DQuat, DVec3, UVec2};
use canvas_render::{Clip, CloudDraw, Drawn, Gpu, Lens, PointColor, PointPath, Renderer, Scene};
use canvas_spatial::cloud::Cloud;

use crate::points::{orbit, terrain_of, wanted_count};

const POINTS: usize = 500_000_000;
const TARGET_MILLISECONDS: f64 = 16.0;
const POINTS_PER_TILE: usize = 20_000_000;
const SIZE: UVec2 = UVec2::new(1920, 1080);
const FRAMES: u32 = 31;

pub fn run() {
    let (adapter, count) = (Gpu::adapter().unwrap(), wanted_count().unwrap_or(POINTS));
    let (name, is_software) = (adapter.get_info().name, Gpu::is_software(&adapter.get_info()));
    if is_software && wanted_count().is_none() {
        eprintln!("{name} draws in software, so nothing is measured. Install the GPU's Vulkan driver.");
        std::process::exit(2);
    }
    println!("{name}{}, 1920×1080", if is_software { ", which is software and NOT a GPU" } else { "" });
    let mut scene = Scene { clouds: tiles(count), refined: true, ..Default::default() };
    let mut paths = vec![PointPath::choose(adapter.features()), PointPath::Fallback];
    paths.dedup();
    let frames = Vec::from_iter(paths.into_iter().map(|path| time(&mut scene, path)));
    if count != POINTS || is_software {
        return println!("this was a rehearsal, and says nothing of the target");
    }
    let is_met = frames[0] <= TARGET_MILLISECONDS;
    println!("the target of {TARGET_MILLISECONDS} ms is {}", if is_met { "met" } else { "missed" });
    if !is_met {
        std::process::exit(1);
    }
}

/// Clouds of different points, side by side in a square of 100 m. Together they take 16 bytes a point.
fn tiles(count: usize) -> Vec<Drawn<CloudDraw>> {
    let firsts = Vec::from_iter((0..count).step_by(POINTS_PER_TILE));
    let side = (firsts.len() as f64).sqrt().ceil();
    let tile = |first: usize| {
        let cloud = Arc::new(Cloud::new(&[terrain_of(POINTS_PER_TILE.min(count - first), first as u64)]));
        let index = (first / POINTS_PER_TILE) as f64;
        let [x, z] = [index % side, (index / side).floor()].map(|place| (place + 0.5) * 100.0 / side - 50.0);
        let to_canvas =
            DAffine3::from_scale_rotation_translation(DVec3::splat(1.0 / side), DQuat::IDENTITY, DVec3::new(x, 0.0, z));
        Drawn {
            owner: None,
            to_canvas,
            draw: CloudDraw { cloud, clip: Clip::NONE, color: PointColor::Own, size: None },
        }
    };
    let in_parallel = |firsts: &[usize]| {
        std::thread::scope(|scope| {
            let threads = Vec::from_iter(firsts.iter().map(|first| scope.spawn(move || tile(*first))));
            Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()))
        })
    };
    firsts.chunks(4).flat_map(in_parallel).collect()
}

/// The median milliseconds from a frame's start until the adapter has finished it. The first frame uploads.
fn time(scene: &mut Scene, path: PointPath) -> f64 {
    let gpu = Gpu::open(path).unwrap();
    let (device, mut renderer) = (gpu.device.clone(), Renderer::new(gpu));
    let frames = (0..=FRAMES).map(|step| {
        let lens = orbit(f64::from(step) * 0.2, SIZE);
        scene.lens = Lens { span: lens.span * 0.8, ..lens };
        let is_in_view = |Drawn { to_canvas, draw, .. }: &Drawn<CloudDraw>| {
            let corners =
                draw.cloud.bounds.unwrap().transformed(to_canvas).corners().map(|one| scene.lens.project(one));
            corners
                .iter()
                .all(|pixel| pixel.is_some_and(|at| at.min_element() >= 0.0 && at.cmplt(SIZE.as_vec2()).all()))
        };
        assert!(scene.clouds.iter().all(is_in_view), "some points are out of view");
        let start = Instant::now();
        renderer.draw(scene);
        let submitted = start.elapsed();
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        [submitted, start.elapsed()].map(|time| time.as_secs_f64() * 1e3)
    });
    let frames = Vec::from_iter(frames.skip(1));
    let [submitted, finished] = [0, 1].map(|part| crate::median(frames.iter().map(|frame| frame[part])));
    let lit = renderer.read().unwrap().pixels().filter(|pixel| pixel[1] > 0).count();
    assert!(lit > SIZE.element_product() as usize / 10, "only {lit} pixels have points");
    let count: usize = scene.clouds.iter().map(|drawn| drawn.draw.cloud.len()).sum();
    println!(
        "{count} points on {}: {finished:.1} ms a frame, of which {submitted:.1} ms before it is submitted",
        path.name()
    );
    finished
}
