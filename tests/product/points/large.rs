//! Clouds that are drawn from trees on disk: in flight, refined, captured and in the window.

use std::{os::unix::fs::FileExt, path::Path};

use canvas_clouds::{DiskCache, Grove, Nodes, Tree};
use canvas_model::{Entry, LayerData, Style, WorldInfo};
use canvas_recording::{Recording, Writer};

use super::*;
use crate::{
    desktop::{Desktop, Process, wait_for},
    sandbox,
};

const FAR: DVec3 = DVec3::new(512_345.678, 1234.5, -4_876_543.21);

fn tree_of(points: &Points, folder: &Path) -> Arc<Tree> {
    let (path, info) = (folder.join("scan.mcap"), WorldInfo { name: "scan".into(), ..Default::default() });
    let mut writer = Writer::create(&path, &info, &Default::default()).unwrap();
    writer.append(&Entry::fixed("points", LayerData::Points(points.clone()), Style::default())).unwrap();
    writer.finish().unwrap();
    let track = Recording::open(&path).unwrap().tracks.into_values().next().unwrap();
    let mut grove = Grove::new(DiskCache::new(folder.into(), 0).into(), None, Arc::new(|| {}));
    wait_for("the tree", || {
        grove.update(track.samples(), false).unwrap();
        grove.trees().next().map(|(_, tree)| tree.clone())
    })
}

/// The same scene with the tree in its cloud's place.
fn with_tree(scene: &Scene, tree: &Arc<Tree>) -> Scene {
    let whole = CloudDraw { cloud: tree.overview.clone(), ..scene.clouds[0].draw.clone() };
    Scene { clouds: Vec::new(), trees: vec![drawn(TreeDraw::new(tree, 0, whole))], ..scene.clone() }
}

fn choose_nodes(scene: &mut Scene, pointer: Option<Vec2>) {
    let mut nodes = Nodes::new(Arc::new(|| {}));
    wait_for("the nodes", || {
        nodes.collect();
        scene.choose_nodes(&mut nodes, pointer);
        (!nodes.is_busy()).then_some(())
    });
}

#[test]
fn a_refined_tree_is_the_picture_of_all_its_points() {
    let (folder, points) = (tempfile::tempdir().unwrap(), ball(FAR, 1_400_000));
    let (tree, held) = (tree_of(&points, folder.path()), scene(points, PERSPECTIVE, Some(1.0)));
    let leaves = tree.leaves(|_| true).into_iter().map(|leaf| tree.read(leaf, false).unwrap());
    let mut all = held.clone();
    all.clouds[0].draw.cloud = Cloud { batches: leaves.collect(), ..Default::default() }.into();
    let mut cut_open = Scene { lens: all.lens.tile(UVec2::new(150, 60), UVec2::new(100, 90)), ..all.clone() };
    let kept = Bounds { min: DVec3::NEG_INFINITY, max: DVec3::INFINITY.with_z(FAR.z + 0.2) };
    let CloudDraw { clip, color, size, .. } = &mut cut_open.clouds[0].draw;
    (*clip, *size) = (Clip::inside(&kept, &DAffine3::IDENTITY), None);
    *color = PointColor::Height(DVec4::new(0.0, 0.3, 0.0, 0.5 - 0.3 * FAR.y));

    for gpu in [PointPath::Compute64, PointPath::Fallback].map(Gpu::open) {
        let Ok(mut renderer) = gpu.map(Renderer::new) else {
            skip("this adapter has no 64-bit atomics");
            continue;
        };
        let expected = picture(&mut renderer, &all);
        assert_alike(&expected, &picture(&mut renderer, &held), 0.01);

        // As a window does it, a step in each frame.
        let mut large = with_tree(&all, &tree);
        choose_nodes(&mut large, None);
        assert!(picture(&mut renderer, &large) != expected, "nothing is left to refine");
        let refinement = large.refinement.insert(Refinement::start(&large.clone(), true, Arc::new(|| {}))).clone();
        wait_for("every point", || {
            renderer.refine(&large).then(|| renderer.draw(&large));
            refinement.progress().is_none().then_some(())
        });
        assert_alike(&expected, &renderer.read().unwrap(), 0.0);

        renderer.limit_point_strips(40_000);
        let expected = picture(&mut renderer, &cut_open);
        renderer.draw_whole(&with_tree(&cut_open, &tree));
        assert_alike(&expected, &renderer.read().unwrap(), 0.0);
    }
}

#[test]
fn in_flight_a_few_points_close_the_surface_and_every_point_can_be_picked() {
    let (mut random, mut points) = (fastrand::Rng::with_seed(5), Points { origin: FAR, ..Default::default() });
    points.positions.extend((0..1_000_000).map(|_| (Vec2::new(random.f32(), random.f32()) * 2.0 - 1.0).extend(0.0)));
    let (folder, wanted) = (tempfile::tempdir().unwrap(), FAR + points.positions[4321].as_dvec3());
    let mut large = with_tree(&scene(sheet(), PERSPECTIVE, None), &tree_of(&points, folder.path()));
    large.lens.pose.position += FAR;
    let pointer = large.lens.project(wanted).unwrap();
    choose_nodes(&mut large, Some(pointer));
    assert!(large.trees[0].draw.points() < 200_000);
    let picture = picture(&mut renderer(), &large);
    let holes = picture.view(105, 65, 110, 110).pixels().filter(|(.., pixel)| pixel[0] == 0).count();
    assert!(holes < 60, "{holes} holes");
    assert!(large.pick(pointer).unwrap().point.distance(wanted) < 1e-6);
}

#[test]
fn batches_that_are_placed_in_runs_lie_where_they_would_alone() {
    let mut scene = scene(ball(FAR, 60_000), PERSPECTIVE, Some(2.0));
    let mut renderer = renderer();
    let (expected, cloud) = (picture(&mut renderer, &scene), &mut scene.clouds[0].draw.cloud);
    let split = |batch: &canvas_spatial::cloud::Batch| {
        Vec::from_iter(
            batch.points.chunks(20).map(|part| canvas_spatial::cloud::Batch { points: part.into(), ..batch.clone() }),
        )
    };
    *cloud = Cloud { batches: cloud.batches.iter().flat_map(split).collect(), ..Default::default() }.into();
    assert_alike(&expected, &picture(&mut renderer, &scene), 0.005);
}

/// A noisy green floor.
fn floor_ply(count: usize) -> Vec<u8> {
    let properties = ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"];
    let properties = properties.map(|one| format!("property {one}\n")).concat();
    let mut file =
        format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{properties}end_header\n").into_bytes();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..count {
        file.extend_from_slice(bytemuck::bytes_of(&[random.f32() * 40.0, random.f32() * 40.0, random.f32() * 0.1]));
        file.extend([0, random.u8(128..), 0]);
    }
    file
}

#[test]
fn a_capture_waits_for_every_point_and_mends_its_cache() {
    let sandbox = sandbox();
    std::fs::write(sandbox.path("floor.ply"), floor_ply(400_000)).unwrap();
    let render = |megabytes: &str| {
        let mut command = sandbox.command(&["render", "floor.ply", "-o", "out.png", "--size", "320x240"]);
        let output = command.env("AGENT_CANVAS_CLOUD_MEMORY_MB", megabytes).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        image::open(sandbox.path("out.png")).unwrap().to_rgba8()
    };
    let (held, cache) = (render("100"), sandbox.path("home/cloud-cache"));
    assert!(!cache.exists());
    let large = render("1");
    assert_alike(&held, &large, 0.03);

    let tree = cache.read_dir().unwrap().next().unwrap().unwrap().path();
    let whole = std::fs::read(&tree).unwrap();
    std::fs::File::options().write(true).open(&tree).unwrap().write_all_at(&[7; 100], 1000).unwrap();
    assert!(render("1") == large && std::fs::read(&tree).unwrap() == whole);
}

#[test]
fn a_window_goes_from_a_sketch_to_every_point_and_then_sleeps() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = sandbox();
    let (path, log) = (sandbox.path("floor.ply"), sandbox.path("window.log"));
    std::fs::write(&path, floor_ply(700_000)).unwrap();
    // Padding, which takes no room, makes it a large file.
    std::fs::File::options().write(true).open(&path).unwrap().set_len(256 << 20).unwrap();
    let (mut client, mut command) = (sandbox.client(), sandbox.command(&["open", "floor.ply"]));
    desktop.show(&mut command).env("AGENT_CANVAS_CLOUD_MEMORY_MB", "1").stderr(std::fs::File::create(&log).unwrap());
    let window = desktop.window_of(Process(command.spawn().unwrap()), log);
    let mut next_world = || loop {
        if let canvas_model::Event::World(world) = client.event().unwrap() {
            break world;
        }
    };
    let (sketch, whole) = (next_world(), next_world());
    assert!(sketch.is_sketch && sketch.warnings.len() == 1 && !whole.is_sketch && whole.warnings.is_empty());
    assert!(sketch.id == whole.id && sketch.recorded_bytes < whole.recorded_bytes);
    wait_for("every point", || window.log().contains("refined to every point").then_some(()));
    window.settle();
    window.fall_asleep();
    let row = desktop.pixels([window.corner[0] + 650, window.corner[1] + 400], 100);
    assert!(row.iter().filter(|[red, green, _]| *red == 0 && *green > 60).count() > 80, "{row:?}");

    let mut open =
        || client.call(canvas_model::Command::OpenFile { path: path.clone(), up: None, reading: None }).unwrap();
    assert!(matches!(open(), canvas_model::Reply::World(id) if id == whole.id), "an unchanged file is read again");
    std::fs::File::options().write(true).open(&path).unwrap().write_all_at(&[0; 4], 1000).unwrap();
    assert!(matches!(open(), canvas_model::Reply::World(id) if id != whole.id), "a changed file is not read again");
}
