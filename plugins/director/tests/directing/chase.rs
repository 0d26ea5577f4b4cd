//! The chase camera, behind the navigator in the built-in apartment.

use std::sync::Arc;

use canvas_director::chase::{AIM_HEIGHT, Chase, Obstacles};
use canvas_graph::{Executor, Graph, Options};
use canvas_model::{Entry, LayerData, Orbit, Pose, Row};
use canvas_nodes::{Host, Place};
use canvas_sim::{Scene, Sensors, Simulator};
use canvas_space::{SPREAD, orbit_pose};
use canvas_spatial::{ray::Ray, section::CUT_ABOVE_FLOOR, surface::Surface};
use glam::DVec3;

const DISTANCE: f64 = 9.0;
const FRAMES_PER_STEP: usize = 4;
const FRAME: f64 = 1.0 / 32.0;

struct House {
    surface: Surface,
    cut: f64,
}

impl Obstacles for House {
    fn free(&self, from: DVec3, to: DVec3) -> f64 {
        let ray = Ray { origin: from, direction: to - from, width: (0.0, 0.0) };
        self.surface.pick(&ray, |point, _| point.y <= self.cut).map_or(1.0, |(share, _)| share.min(1.0))
    }
}

/// The house, and the agent's pose in each frame.
fn episode(seed: u64) -> (House, Vec<Pose>) {
    let scene = Arc::new(Scene::apartment(seed).unwrap());
    let sensors = Sensors { width: 128, height: 96, ..Default::default() };
    let simulator = Simulator::new(scene.clone(), scene.sample_episode(seed).unwrap(), sensors).unwrap();
    let (host, mut options) = (Host::new(Place::default()).playing(simulator), Options::default());
    options.services.insert(host.clone());
    let navigator = Graph::parse(canvas_nodes::POINTNAV).unwrap();
    Executor::new(&navigator, &canvas_nodes::registry(), options).unwrap().play(&mut ());
    let (mut steps, mut poses) = (Vec::new(), Vec::new());
    for entry in host.take_news().rows {
        match entry {
            Entry::Row(Row { path, data: LayerData::Pose(pose), .. }) if path == "agent" => steps.push(pose),
            _ => {}
        }
    }
    for pair in steps.windows(2) {
        let between = |frame| pair[0].position.lerp(pair[1].position, frame as f64 / FRAMES_PER_STEP as f64);
        poses.extend((0..FRAMES_PER_STEP).map(|frame| Pose { position: between(frame), ..pair[0] }));
    }
    (House { surface: Surface::new(scene.mesh()), cut: poses[0].position.y + CUT_ABOVE_FLOOR }, poses)
}

#[derive(Debug, Default)]
struct Tally {
    frames: usize,
    seen: usize,
    in_wall: usize,
    /// In radians a second.
    fastest_turn: f64,
    /// How often a turn of the camera changed its direction.
    reversals: usize,
    pitches: f64,
}

impl Tally {
    fn add(&mut self, house: &House, poses: &[Pose], orbits: &[Orbit]) {
        for (pose, orbit) in poses.iter().zip(orbits) {
            let (camera, agent) = (orbit_pose(orbit), pose.position + DVec3::Y * AIM_HEIGHT * DISTANCE);
            let seen = camera.rotation.inverse() * (agent - camera.position);
            let is_framed = seen.truncate().length() < -seen.z * SPREAD / 2.0;
            self.seen += usize::from(is_framed && house.free(camera.position, agent) == 1.0);
            let touches = |way: DVec3| house.free(camera.position, camera.position + way * 0.03) < 1.0;
            self.in_wall += usize::from(DVec3::AXES.into_iter().any(|axis| touches(axis) || touches(-axis)));
            (self.frames, self.pitches) = (self.frames + 1, self.pitches + orbit.pitch);
        }
        let turns = || orbits.windows(2).map(|pair| (pair[1].yaw - pair[0].yaw) / FRAME);
        self.fastest_turn = turns().map(f64::abs).fold(self.fastest_turn, f64::max);
        let ways: Vec<_> = turns().filter(|turn| turn.abs() > 0.15).map(f64::signum).collect();
        self.reversals += ways.windows(2).filter(|pair| pair[0] != pair[1]).count();
    }

    fn share_seen(&self) -> f64 {
        self.seen as f64 / self.frames as f64
    }
}

fn chased(house: &House, poses: &[Pose]) -> Vec<Orbit> {
    let mut chase = Chase::new(poses[0].position, poses[0].rotation * DVec3::NEG_Z, DISTANCE, house);
    poses.iter().map(|pose| chase.advance(FRAME, pose.position, house)).collect()
}

/// Straight behind the agent, from as far and as high as the chase camera likes best.
fn trailed(poses: &[Pose]) -> Vec<Orbit> {
    let orbit = |pose: &Pose| {
        let back = pose.rotation * DVec3::Z;
        Orbit { focus: pose.position, yaw: back.x.atan2(back.z), pitch: 0.7, radius: DISTANCE }
    };
    poses.iter().map(orbit).collect()
}

#[test]
fn the_agent_stays_in_sight_where_a_plain_chase_camera_loses_it() {
    let [mut open, mut roofed, mut plain, mut plain_roofed] = <[Tally; 4]>::default();
    for seed in 1..=6 {
        let (mut house, poses) = episode(seed);
        open.add(&house, &poses, &chased(&house, &poses));
        plain.add(&house, &poses, &trailed(&poses));
        house.cut = f64::INFINITY;
        roofed.add(&house, &poses, &chased(&house, &poses));
        plain_roofed.add(&house, &poses, &trailed(&poses));
    }
    let all = format!("{open:?}\n{roofed:?}\n{plain:?}\n{plain_roofed:?}");
    println!("{all}");
    assert!(open.share_seen() > 0.98 && open.in_wall == 0, "{all}");
    assert!(roofed.share_seen() > 0.98 && roofed.in_wall * 100 < roofed.frames, "{all}");
    assert!(plain.share_seen() < 0.92 && plain_roofed.share_seen() < 0.1, "{all}");
    // Looking straight down would see all, and show little.
    assert!(open.pitches / (open.frames as f64) < 1.25, "{all}");
    assert!(open.fastest_turn < 1.5 && (open.reversals as f64) < open.frames as f64 * FRAME / 4.0, "{all}");
}

#[test]
fn the_camera_comes_to_rest_with_the_agent() {
    let (house, mut poses) = episode(2);
    poses.extend([poses[poses.len() - 1]; 800]);
    let orbits = chased(&house, &poses);
    let eye = |back: usize| orbit_pose(&orbits[orbits.len() - back]).position;
    assert!(eye(1).distance(eye(100)) < 1e-3);
}
