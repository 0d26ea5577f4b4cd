//! A cloud that is larger than memory, from its file to every point: in the real window, and in the renderer alone.

use std::{
    io::{BufWriter, Write},
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use bevy::math::{DAffine3, UVec2};
use canvas_clouds::{DiskCache, Grove, Nodes, Tree};
use canvas_recording::Recording;
use canvas_render::{Clip, CloudDraw, Drawn, Gpu, PointColor, PointPath, Renderer, Scene, TreeDraw};
use canvas_spatial::cloud::Cloud;

use crate::{
    desktop::{Desktop, Process, Sandbox, Window},
    points::{orbit, terrain_of, wanted_count},
};

const POINTS_PER_WRITE: usize = 1 << 20;
const SIZES: [UVec2; 2] = [UVec2::new(960, 540), UVec2::new(1920, 1080)];
/// All of these fit in memory, to compare with.
const MOST_COMPARED: usize = 20_000_000;

pub fn run() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return println!("skipped: {cause}"),
    };
    println!("{}", Gpu::adapter().unwrap().get_info().name);
    for count in wanted_count().map_or(vec![20_000_000, 200_000_000], |count| vec![count]) {
        let sandbox = Sandbox::new(crate::program());
        write_ply(&sandbox.path("cloud.ply"), count).unwrap();
        println!("{count} points");
        let recording = in_the_window(&desktop, &sandbox);
        in_the_renderer(&cached_tree(&recording, &sandbox));
    }
}

/// In no order, which is the hardest for the build.
fn write_ply(path: &Path, count: usize) -> std::io::Result<()> {
    let mut file = BufWriter::new(std::fs::File::create(path)?);
    let properties = ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"];
    let properties = properties.map(|one| format!("property {one}\n")).concat();
    write!(file, "ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{properties}end_header\n")?;
    for first in (0..count).step_by(POINTS_PER_WRITE) {
        let points = terrain_of(POINTS_PER_WRITE.min(count - first), first as u64);
        for (position, color) in points.positions.iter().zip(points.colors.iter()) {
            file.write_all(bytemuck::bytes_of(position))?;
            file.write_all(color)?;
        }
    }
    file.flush()
}

/// The seconds from `start` until something holds.
fn seconds_until(start: Instant, mut holds: impl FnMut() -> bool) -> f64 {
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(3600), "gave up waiting");
        std::thread::sleep(Duration::from_millis(50));
    }
    start.elapsed().as_secs_f64()
}

fn peak_megabytes(process: &Process) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.0.id())).unwrap();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok());
    peak.unwrap() >> 10
}

fn shows_ground(window: &Window) -> bool {
    (0..40)
        .map(|step| window.color_at([680.0 + step as f32, 400.0]))
        .any(|[_, green, blue]| green > blue.saturating_add(30))
}

/// Returns the cloud's recording.
fn in_the_window(desktop: &Desktop, sandbox: &Sandbox) -> std::path::PathBuf {
    let engine = Process(sandbox.command(&["serve"]).stderr(std::process::Stdio::null()).spawn().unwrap());
    seconds_until(Instant::now(), || sandbox.home().socket().is_some());
    let (mut client, arguments) = (sandbox.client(), ["open", "cloud.ply", "--up", "y"]);
    let refinements = |window: &Window| window.log().matches("refined to every point").count();

    let (start, window) = (Instant::now(), desktop.open(sandbox, &arguments));
    let first = seconds_until(start, || shows_ground(&window));
    let world = loop {
        match client.event().unwrap() {
            canvas_model::Event::World(world) if !world.is_sketch => break world,
            _ => {}
        }
    };
    let imported = start.elapsed().as_secs_f64();
    let trees = || sandbox.path("home/cloud-cache").read_dir().into_iter().flatten().flatten();
    let built =
        seconds_until(start, || trees().any(|file| file.path().extension().is_some_and(|kind| kind == "cloud")));
    let refined = seconds_until(start, || refinements(&window) > 0);
    println!(
        "  first points at {first:.1} s, imported at {imported:.1} s, built at {built:.1} s, every point at {refined:.1} s"
    );

    let swing = |step: i32| vec![format!("mousemove_relative -- {step} 0 sleep 0.008"); 100].join(" ");
    let zoom = |button: u8| format!("click --repeat 12 --delay 100 {button}");
    desktop.xdotool(&format!("mousemove --window {} 700 400", window.id));
    let (start, before) = (Instant::now(), window.frames());
    for button in [4, 4, 5, 5] {
        desktop.xdotool(&format!("{} mousedown 1 {} {} mouseup 1", zoom(button), swing(2), swing(-2)));
    }
    let (rate, before) = ((window.frames() - before) as f64 / start.elapsed().as_secs_f64(), refinements(&window));
    let refined = seconds_until(Instant::now(), || refinements(&window) > before);
    window.fall_asleep();
    println!("  the window at 1280×720 flies at {rate:.1} frames a second, and has every point {refined:.1} s later");
    let peaks = [&window.process, &engine].map(peak_megabytes);
    println!("  peak memory: {} MB, of which the window {} and the engine {}", peaks[0] + peaks[1], peaks[0], peaks[1]);

    drop(window);
    let (start, window) = (Instant::now(), desktop.open(sandbox, &arguments));
    println!("  opened again, first points at {:.1} s", seconds_until(start, || shows_ground(&window)));
    world.recording
}

fn cached_tree(recording: &Path, sandbox: &Sandbox) -> Arc<Tree> {
    let track = Recording::open(recording).unwrap().tracks.into_values().next().unwrap();
    let mut grove = Grove::new(DiskCache::new(sandbox.path("home/cloud-cache"), 0).into(), None, Arc::new(|| {}));
    seconds_until(Instant::now(), || {
        grove.update(track.samples(), false).unwrap();
        grove.progress().is_none()
    });
    grove.trees().next().unwrap().1.clone()
}

fn placed<T>(draw: T) -> Vec<Drawn<T>> {
    vec![Drawn { owner: None, to_canvas: DAffine3::IDENTITY, draw }]
}

fn in_the_renderer(tree: &Arc<Tree>) {
    let gpu = Gpu::open(PointPath::choose(Gpu::adapter().unwrap().features())).unwrap();
    let (device, mut renderer, mut nodes) = (gpu.device.clone(), Renderer::new(gpu), Nodes::new(Arc::new(|| {})));
    let whole = CloudDraw { cloud: tree.overview.clone(), clip: Clip::NONE, color: PointColor::Own, size: None };
    let mut scene = Scene { trees: placed(TreeDraw::new(tree, 0, whole.clone())), ..Default::default() };
    for size in SIZES {
        let frames = (0..10).map(|step| {
            scene.lens = orbit(f64::from(step) * 0.02, size);
            // A frame never waits for nodes, but one that lacked them would be too quick to count.
            seconds_until(Instant::now(), || {
                nodes.collect();
                scene.choose_nodes(&mut nodes, None);
                !nodes.is_busy()
            });
            let start = Instant::now();
            scene.choose_nodes(&mut nodes, None);
            renderer.draw(&scene);
            device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
            start.elapsed().as_secs_f64() * 1e3
        });
        let (frame, points) = (crate::median(frames.skip(1)), scene.trees[0].draw.points());
        let start = Instant::now();
        renderer.draw_whole(&scene);
        let (picture, refined) = (renderer.read().unwrap(), start.elapsed().as_secs_f64());
        println!(
            "  {}×{}: {frame:.0} ms a frame in flight, with {points} points; every point in {refined:.1} s",
            size.x, size.y
        );

        if tree.points() <= MOST_COMPARED {
            let leaves = Vec::from_iter(tree.leaves(|_| true).into_iter().map(|leaf| tree.read(leaf, false).unwrap()));
            // In clouds of a parcel's size, since a larger one's batches are placed in runs, which round differently.
            let cloud = |batches: &[_]| Cloud { batches: batches.into(), ..Default::default() }.into();
            let clouds = leaves.chunks(1000).flat_map(|part| placed(CloudDraw { cloud: cloud(part), ..whole.clone() }));
            renderer.draw(&Scene { lens: scene.lens, clouds: clouds.collect(), ..Default::default() });
            let differing = renderer.read().unwrap().pixels().zip(picture.pixels()).filter(|(a, b)| a != b).count();
            println!("    {differing} pixels differ from drawing all points at once");
            assert!(differing < 10);
        }
    }
}
