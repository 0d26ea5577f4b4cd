//! A mesh as a GLB, with a colour for each vertex and no textures.

use canvas_model::{Mesh, UpAxis};
use glam::Vec3;
use serde_json::json;

const FLOAT: u32 = 5126;

/// `mesh` is Y-up, and the file has `up`. Colours are written as they are shown, without light: Habitat takes them so.
pub fn glb(mesh: &Mesh, up: UpAxis) -> Vec<u8> {
    let (turn, mut positions, mut colors) = (up.to_y_up().inverse(), Vec::<Vec3>::new(), Vec::<Vec3>::new());
    for part in &mesh.parts {
        for &corner in part.triangles.iter().flatten() {
            positions.push((turn * (mesh.origin + part.positions[corner as usize].as_dvec3())).as_vec3());
            let color = part.colors.get(corner as usize).unwrap_or(&[255; 3]);
            colors.push(Vec3::from(color.map(f32::from)) / 255.0 * Vec3::from(part.tint));
        }
    }
    let indices: Vec<u32> = (0..positions.len() as u32).collect();
    let views: [&[u8]; 3] =
        [bytemuck::cast_slice(&positions), bytemuck::cast_slice(&colors), bytemuck::cast_slice(&indices)];
    let (binary, count) = (views.concat(), positions.len());
    let [min, max] = [Vec3::min, Vec3::max].map(|extreme| positions.iter().copied().reduce(extreme));
    let view =
        |index: usize| json!({"buffer": 0, "byteOffset": index * views[0].len(), "byteLength": views[index].len()});
    let primitive = json!({"attributes": {"POSITION": 0, "COLOR_0": 1}, "indices": 2, "material": 0});
    let document = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_materials_unlit"],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"doubleSided": true, "extensions": {"KHR_materials_unlit": {}}}],
        "accessors": [
            {"bufferView": 0, "componentType": FLOAT, "count": count, "type": "VEC3", "min": min, "max": max},
            {"bufferView": 1, "componentType": FLOAT, "count": count, "type": "VEC3"},
            {"bufferView": 2, "componentType": 5125, "count": count, "type": "SCALAR"},
        ],
        "bufferViews": [view(0), view(1), view(2)],
        "buffers": [{"byteLength": binary.len()}],
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + text.len() + binary.len()), word(text.len()), *b"JSON"].concat();
    [header, text, [word(binary.len()), *b"BIN\0"].concat(), binary].concat()
}
