//! Scenes made of boxes, and what the tests do in them.

use std::{path::Path, sync::Arc};

use canvas_model::{Mesh, MeshPart, Pose};
use canvas_sim::{Action, Episode, Scene, Sensors, Simulator};
use glam::{DQuat, DVec3, Vec3};
use serde_json::json;

/// The lowest and the highest corner.
pub type Block = [[f32; 3]; 2];

pub const UPSTAIRS: f32 = 2.8;

pub fn mesh(blocks: &[Block]) -> Mesh {
    const FACES: [[u32; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let mut part = MeshPart::default();
    for block in blocks {
        let first = part.positions.len() as u32;
        part.positions.extend((0..8).map(|corner| Vec3::from([0, 1, 2].map(|axis| block[corner >> axis & 1][axis]))));
        let faces = FACES.map(|face| face.map(|corner| first + corner));
        part.triangles.extend(faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]));
    }
    Mesh { parts: vec![part], ..Mesh::default() }
}

pub fn scene(blocks: &[Block]) -> Arc<Scene> {
    Arc::new(Scene::from_mesh("house", mesh(blocks)).unwrap())
}

/// A floor of 8 × 6 m, and four walls.
pub fn room(height: f32) -> Vec<Block> {
    vec![
        [[-0.1, -0.1, -0.1], [8.1, 0.0, 6.1]],
        [[-0.1, 0.0, -0.1], [0.0, height, 6.1]],
        [[8.0, 0.0, -0.1], [8.1, height, 6.1]],
        [[0.0, 0.0, -0.1], [8.0, height, 0.0]],
        [[0.0, 0.0, 6.0], [8.0, height, 6.1]],
    ]
}

/// The room twice, under a flat roof. An open stair rises along z = 0.6, from x = 1.5 to x = 6.
pub fn two_storeys() -> Vec<Block> {
    let steps = (0..16).map(|step| step as f32).map(|step| {
        [[1.5 + step * 4.5 / 16.0, 0.0, 0.0], [1.5 + (step + 1.0) * 4.5 / 16.0, (step + 1.0) * UPSTAIRS / 16.0, 1.2]]
    });
    let upper_floor = [[[0.0, 2.6, 1.2], [8.0, UPSTAIRS, 6.0]], [[6.0, 2.6, 0.0], [8.0, UPSTAIRS, 1.2]]];
    let roof = [[-0.1, 5.4, -0.1], [8.1, 5.5, 6.1]];
    room(5.4).into_iter().chain(steps).chain(upper_floor).chain([roof]).collect()
}

/// Writes a GLB with each position passed through `to_file`.
pub fn write_glb(path: &Path, blocks: &[Block], to_file: impl Fn(Vec3) -> Vec3) {
    let corners: Vec<Vec3> = mesh(blocks).triangles().flatten().map(to_file).collect();
    let binary: Vec<u8> = corners.iter().flat_map(|corner| corner.to_array()).flat_map(f32::to_le_bytes).collect();
    let document = json!({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": corners.len(), "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": binary.len()}], "buffers": [{"byteLength": binary.len()}],
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + text.len() + binary.len()), word(text.len()), *b"JSON"].concat();
    std::fs::write(path, [header, text, [word(binary.len()), *b"BIN\0"].concat(), binary].concat()).unwrap();
}

/// `heading` is in degrees to the left of −Z.
pub fn start(scene: &Arc<Scene>, from: [f64; 3], heading: f64, goal: [f64; 3]) -> Simulator {
    let [position, goal] = [from, goal].map(|place| scene.snap(DVec3::from(place)).unwrap());
    let pose = Pose { position, rotation: DQuat::from_rotation_y(heading.to_radians()) };
    Simulator::new(scene.clone(), Episode::new("test", pose, goal), Sensors::default()).unwrap()
}

pub fn repeat(simulator: &mut Simulator, action: Action, times: usize) {
    (0..times).for_each(|_| simulator.step(action));
}
