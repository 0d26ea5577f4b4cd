//! Houses that are unlike each other, each from a seed, with episodes drawn as Habitat draws them.

use std::path::Path;

use canvas_model::UpAxis;
use canvas_sim::Scene;
use fastrand::Rng;
use glam::{DVec3, Quat, Vec3};
use serde_json::{Value, json};

use crate::houses::{Block, write_glb};

const STOREY: f32 = 2.8;
const WALL: f32 = 0.05;
const STAIR: [f32; 2] = [4.5, 1.2];

#[derive(Clone, Copy)]
pub struct Estate {
    pub name: &'static str,
    size: [f32; 2],
    door: f32,
    /// Pieces to a square metre.
    clutter: f32,
    storeys: u8,
    /// Metres by which two steps lead down to one half of it.
    sunken: f32,
    degrees: f32,
}

const PLAIN: Estate =
    Estate { name: "plain", size: [12.0, 9.0], door: 0.9, clutter: 0.1, storeys: 1, sunken: 0.0, degrees: 0.0 };
pub const ESTATES: [Estate; 7] = [
    PLAIN,
    Estate { name: "narrow doors", door: 0.45, ..PLAIN },
    Estate { name: "cluttered", clutter: 0.6, ..PLAIN },
    Estate { name: "large", size: [26.0, 18.0], ..PLAIN },
    Estate { name: "turned walls", door: 0.6, degrees: 27.0, ..PLAIN },
    Estate { name: "two storeys", storeys: 2, ..PLAIN },
    Estate { name: "split level", sunken: 0.3, ..PLAIN },
];

struct Builder {
    estate: Estate,
    rng: Rng,
    blocks: Vec<Block>,
    floor: f32,
    doors: Vec<[f32; 2]>,
}

impl Builder {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + self.rng.f32() * (high - low)
    }

    fn add(&mut self, low: [f32; 2], high: [f32; 2], [bottom, top]: [f32; 2]) {
        let bottom = if bottom <= 0.0 { bottom - self.estate.sunken } else { bottom };
        self.blocks.push([[low[0], self.floor + bottom, low[1]], [high[0], self.floor + top, high[1]]]);
    }

    /// Across `axis`, with a door for every five metres.
    fn wall(&mut self, axis: usize, at: f32, [from, to]: [f32; 2]) {
        let place = |across, along| if axis == 0 { [across, along] } else { [along, across] };
        let (count, width) = (((to - from) / 5.0).ceil(), self.estate.door);
        for part in 0..count as u32 {
            let [start, end] = [part, part + 1].map(|part| from + (to - from) * part as f32 / count);
            let door = self.between(start + 0.3, end - 0.3 - width);
            for (start, end, bottom) in [(start, door, 0.0), (door, door + width, 2.1), (door + width, end, 0.0)] {
                self.add(place(at - WALL, start), place(at + WALL, end), [bottom, 2.6]);
            }
            self.doors.push(place(at, door + width / 2.0));
        }
    }

    fn divide(&mut self, low: [f32; 2], high: [f32; 2]) {
        let axis = usize::from(high[1] - low[1] > high[0] - low[0]);
        if high[axis] - low[axis] < 5.5 {
            return;
        }
        let places = Vec::from_iter((0..20).map(|_| self.between(low[axis] + 2.4, high[axis] - 2.4)));
        let is_clear = |at: &f32| self.doors.iter().all(|door| (door[axis] - at).abs() > 0.7);
        let Some(at) = places.into_iter().find(is_clear) else { return };
        self.wall(axis, at, [low[1 - axis], high[1 - axis]]);
        let (mut before, mut after) = (high, low);
        (before[axis], after[axis]) = (at, at);
        self.divide(low, before);
        self.divide(after, high);
    }

    /// Cupboards, things too low to see from near by, pillars, and tables on thin legs.
    fn furnish(&mut self) {
        let [width, depth] = self.estate.size;
        for _ in 0..(width * depth * self.estate.clutter) as u32 {
            let (kind, side) = (self.rng.usize(..4), [self.between(0.3, 1.2), self.between(0.3, 0.9)]);
            let side = if kind == 2 { [0.08; 2] } else { side };
            let low = [self.between(0.0, width - side[0]), self.between(0.0, depth - side[1])];
            let high = [low[0] + side[0], low[1] + side[1]];
            if self
                .doors
                .iter()
                .any(|door| (0..2).all(|axis| (low[axis] - 0.7..high[axis] + 0.7).contains(&door[axis])))
            {
                continue;
            }
            self.add(low, high, [[0.0, 1.1], [0.0, 0.45], [0.0, 2.6], [0.7, 0.75]][kind]);
            for [x, z] in [low, [low[0], high[1] - WALL], [high[0] - WALL, low[1]], high.map(|end| end - WALL)] {
                (kind == 3).then(|| self.add([x, z], [x + WALL, z + WALL], [0.0, 0.7]));
            }
        }
    }

    /// With two storeys, a hall with the stair runs along one side.
    fn storey(&mut self, number: u8) {
        let ([width, depth], has_hall) = (self.estate.size, self.estate.storeys > 1);
        let near = if has_hall { -2.6 } else { 0.0 };
        (self.floor, self.doors) = (f32::from(number) * STOREY, Vec::new());
        let (foot, head, edge) = (3.0, 3.0 + STAIR[0], near + STAIR[1]);
        let holed = [([0.0, edge], [width, depth]), ([0.0, near], [foot, edge]), ([head, near], [width, edge])];
        if number == 0 {
            for (from, steps) in [(0.0, 2.0), (width / 2.0 - 0.35, 1.0), (width / 2.0, 0.0)] {
                self.add([from, near], [width, depth], [-0.2, -steps * self.estate.sunken / 2.0]);
            }
        } else {
            holed.into_iter().for_each(|(low, high)| self.add(low, high, [-0.2, 0.0]));
        }
        for step in (0..16).map(|step| step as f32).filter(|_| has_hall && number == 0) {
            let [from, to] = [step, step + 1.0].map(|step| foot + step * STAIR[0] / 16.0);
            self.add([from, near], [to, edge], [0.0, (step + 1.0) * STOREY / 16.0]);
        }
        for (x, z) in [(-0.1, near - 0.1), (width, depth)] {
            self.add([x, near], [x + 0.1, depth], [0.0, STOREY]);
            self.add([0.0, z], [width, z + 0.1], [0.0, STOREY]);
        }
        if number + 1 == self.estate.storeys {
            self.add([0.0, near], [width, depth], [2.6, STOREY]);
        }
        has_hall.then(|| self.wall(1, 0.0, [0.0, width]));
        self.divide([0.0; 2], self.estate.size);
        self.furnish();
    }
}

impl Estate {
    /// Writes its scene as Habitat stores one, and returns episodes of 2 to 20 m in it.
    pub fn build(self, seed: u64, count: usize, folder: &Path) -> Vec<Value> {
        let mut builder =
            Builder { estate: self, rng: Rng::with_seed(seed), blocks: vec![], floor: 0.0, doors: vec![] };
        (0..self.storeys).for_each(|number| builder.storey(number));
        let (turn, file) = (Quat::from_rotation_y(self.degrees.to_radians()), format!("{} {seed}.glb", self.name));
        write_glb(&folder.join(&file), &builder.blocks, |at| Quat::from_rotation_x(90_f32.to_radians()) * turn * at);
        let scene = Scene::load(&folder.join(&file), UpAxis::Z).unwrap();
        let mut place = |storey: u8| {
            let [x, z] = self.size.map(|side| builder.between(0.0, side));
            let wanted = (turn * Vec3::new(x, f32::from(storey) * STOREY + 0.1, z)).as_dvec3();
            let is_near = |found: &DVec3| found.with_y(wanted.y).distance(wanted) < 0.1 && found.distance(wanted) < 0.5;
            scene.snap(wanted).filter(is_near).zip(Some(builder.between(0.0, std::f32::consts::TAU)))
        };
        let episode = |attempt: usize| {
            let storey = (attempt % usize::from(self.storeys)) as u8;
            let ((start, yaw), (goal, _)) = (place(storey)?, place(storey)?);
            let length = canvas_spatial::navigation::path_length(&scene.path(start, goal)?);
            (2.0..=20.0).contains(&length).then_some((start, yaw, goal))
        };
        let describe = |(id, (start, yaw, goal)): (usize, (DVec3, f32, DVec3))| {
            let (rotation, goals) = (Quat::from_rotation_y(yaw), json!([{"position": goal}]));
            json!({"episode_id": id, "scene_id": file, "start_position": start, "start_rotation": rotation, "goals": goals})
        };
        (0..100_000).filter_map(episode).take(count).enumerate().map(describe).collect()
    }
}
