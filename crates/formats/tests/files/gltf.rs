mod basis;
mod meshopt;

use base64::{Engine, engine::general_purpose::STANDARD};
use canvas_formats::read_gltf;
use canvas_model::{ImageEncoding, LayerData, UpAxis};
use glam::Vec3;
use serde_json::{Value, json};

use crate::{areas, assert_refused, episodes::Folder, floats, images, mesh, positions, read, rows};

/// The corners of a unit square, in the order of a strip.
fn square() -> Vec<u8> {
    floats(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0])
}

/// A document that shows the square, with some of its top-level keys replaced.
pub fn document(changes: Value) -> Value {
    let mut document = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "buffers": [{"byteLength": 48}],
    });
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    document
}

/// `extra` follows the square in the binary chunk.
pub fn glb(changes: Value, extra: &[u8]) -> Vec<u8> {
    let chunk = |kind: &[u8], mut bytes: Vec<u8>| {
        bytes.resize(bytes.len().next_multiple_of(4), b' ');
        [&(bytes.len() as u32).to_le_bytes(), kind, &bytes].concat()
    };
    let json = chunk(b"JSON", document(changes).to_string().into_bytes());
    let binary = chunk(b"BIN\0", [&square(), extra].concat());
    [b"glTF\x02\0\0\0", &(12 + json.len() as u32 + binary.len() as u32).to_le_bytes()[..], &json, &binary].concat()
}

pub fn textured() -> Vec<u8> {
    let png = images::encoded(2, image::ImageFormat::Png);
    let changes = json!({
        "meshes": [{"primitives": [
            {"attributes": {"POSITION": 0, "TEXCOORD_0": 1, "COLOR_0": 2}, "indices": 3, "material": 0},
        ]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC2"},
            {"bufferView": 1, "componentType": 5121, "count": 4, "type": "VEC4", "normalized": true},
            {"bufferView": 1, "byteOffset": 16, "componentType": 5121, "count": 3, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 48, "byteStride": 12},
            {"buffer": 0, "byteOffset": 48, "byteLength": 19},
            {"buffer": 0, "byteOffset": 67, "byteLength": png.len()},
        ],
        "materials": [{
            "pbrMetallicRoughness": {"baseColorFactor": [0.5, 1, 1, 1], "baseColorTexture": {"index": 0}},
            "extensions": {"KHR_materials_unlit": {}},
        }],
        "textures": [{"source": 0}],
        "images": [{"bufferView": 2, "mimeType": "image/png"}],
    });
    glb(changes, &[[255, 128, 0, 255].repeat(4), vec![0, 1, 3], png].concat())
}

/// The last corner moved to (3, 1, 0).
pub fn sparse() -> Vec<u8> {
    let changes = json!({
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "sparse": {
            "count": 1, "values": {"bufferView": 1}, "indices": {"bufferView": 1, "byteOffset": 12, "componentType": 5121},
        }}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 13}],
    });
    glb(changes, &[floats(&[3.0, 1.0, 0.0]), vec![3]].concat())
}

#[test]
fn a_material_keeps_its_tint_and_its_encoded_texture() {
    let contents = read("a.glb", textured());
    let expected = json!({"kind": "mesh", "vertices": 4, "triangles": 1, "min": [0.0, 0.0, 0.0], "max": [1.0, 1.0, 0.0],
        "images": ["image/png"], "extensions_required": []});
    assert_eq!((json!(contents.summary), contents.info.up), (expected, UpAxis::Y));
    let (part, texture) = (&mesh(&contents).parts[0], &mesh(&contents).textures[0]);
    assert_eq!((part.tint, part.unlit, part.texture), ([0.5, 1.0, 1.0], true, Some(0)));
    assert_eq!((part.uvs[3], part.colors[0]), ([1.0, 1.0], [255, 188, 0]));
    assert_eq!((texture.width, texture.height, texture.encoding), (2, 1, ImageEncoding::Png));
}

#[test]
fn transforms_are_baked_and_a_mirror_keeps_the_front_in_front() {
    let changes = json!({
        "nodes": [{"translation": [6_000_000.001, 0, 0], "children": [1]}, {"scale": [-2, 1, 1], "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 0}, "mode": 5}]}],
    });
    let contents = read("a.glb", glb(changes, &[]));
    assert_eq!(areas(mesh(&contents)), [[0.0, 0.0, 1.0]; 2]);
    assert_eq!(mesh(&contents).parts[0].normals[1], Vec3::NEG_X);
    assert!((contents.info.bounds.unwrap().min.x - 5_999_998.001).abs() < 1e-4);
}

#[test]
fn fans_points_and_sparse_accessors_are_read() {
    let primitives = [6, 0, 1].map(|mode| json!({"attributes": {"POSITION": 0}, "mode": mode}));
    let contents = read("a.glb", glb(json!({"meshes": [{"primitives": primitives}]}), &[]));
    assert_eq!(*mesh(&contents).parts[0].triangles, [[0, 1, 2], [0, 2, 3]]);
    assert_eq!(positions(&contents)[3], [1.0, 1.0, 0.0]);
    assert_eq!(contents.warnings, ["line primitives are not shown"]);
    assert_eq!(read("a.glb", sparse()).summary["max"], json!([3.0, 1.0, 0.0]));
}

#[test]
fn buffers_come_from_data_uris_and_from_files_in_the_models_folder() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("model");
    std::fs::create_dir_all(folder.join("inner")).unwrap();
    std::fs::write(folder.join("a b.bin"), square()).unwrap();
    std::fs::write(root.path().join("outside.bin"), square()).unwrap();
    let triangles = |uri: &str| {
        std::fs::write(folder.join("a.gltf"), document(json!({"buffers": [{"uri": uri}]})).to_string()).unwrap();
        read_gltf(&folder.join("a.gltf")).map(|(mesh, _)| mesh.triangles().count()).map_err(|error| error.to_string())
    };
    assert_eq!(triangles("a%20b.bin"), Ok(2));
    assert_eq!(triangles(&format!("data:application/octet-stream;base64,{}", STANDARD.encode(square()))), Ok(2));
    assert!(triangles("gone.bin").unwrap_err().contains("\"gone.bin\": no such file"));
    assert!(triangles("inner").unwrap_err().contains("folder, not a file"));
    assert!(triangles("../outside.bin").unwrap_err().contains("only files in the model's folder"));
}

#[test]
fn an_extension_that_cannot_be_decoded_is_named() {
    let avif = json!({
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"extensions": {"EXT_texture_avif": {"source": 0}}}],
    });
    let contents = read("a.glb", glb(avif, &[]));
    assert!(contents.summary["triangles"] == 1 && contents.warnings[0].contains("EXT_texture_avif"));

    let draco = |accessor: Value| {
        let primitive = json!({"attributes": {"POSITION": 0}, "extensions": {"KHR_draco_mesh_compression": {}}});
        glb(json!({"meshes": [{"primitives": [primitive]}], "accessors": [accessor]}), &[])
    };
    let contents = read("a.glb", draco(json!({"count": 4, "min": [0, 0, 0], "max": [2, 4, 6]})));
    let Some(LayerData::Boxes(outlines)) = rows(&contents).next() else { panic!("its extent is not shown") };
    assert_eq!((outlines[0].center.position.y, outlines[0].size), (2.0, Vec3::new(2.0, 4.0, 6.0)));
    assert!(contents.warnings[0].contains("KHR_draco_mesh_compression"));
    assert_refused("a.glb", draco(json!({"count": 4})), "KHR_draco_mesh_compression");
}

#[test]
fn a_node_with_instances_is_shown_once_for_each() {
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    let contents =
        read("a.glb", glb(json!({"nodes": [{"mesh": 0, "scale": [2, 2, 2], "extensions": instancing}]}), &[]));
    assert_eq!((&contents.summary["triangles"], &contents.summary["max"]), (&json!(8), &json!([4.0, 4.0, 0.0])));
}

#[test]
fn a_habitat_stage_is_z_up_unless_its_config_differs() {
    let up = |name: &str, neighbour: &str, text: &str| {
        let folder = Folder::default();
        folder.write(name, textured());
        folder.write(neighbour, text);
        let contents = folder.read(name, None).unwrap();
        (contents.info.up, contents.warnings.len())
    };
    assert_eq!(up("a.glb", "b.navmesh", "."), (UpAxis::Y, 0));
    assert_eq!(up("a.basis.glb", "b.navmesh", "."), (UpAxis::Z, 0));
    assert_eq!(up("a.glb", "a.navmesh", "."), (UpAxis::Z, 0));
    assert_eq!(up("a.semantic.glb", "a.basis.navmesh", "."), (UpAxis::Z, 0));
    assert_eq!(up("a.glb", "a.stage_config.json", "{}"), (UpAxis::Z, 0));
    assert_eq!(up("a.basis.glb", "a.basis.stage_config.json", r#"{"up": [0, 1, 0]}"#), (UpAxis::Y, 0));
    assert_eq!(up("a.glb", "a.stage_config.json", r#"{"up": [1, 0, 0]}"#), (UpAxis::Y, 1));
}

#[test]
fn cycles_and_false_claims_are_refused() {
    let accessor = |count: u64| json!([{"bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3"}]);
    let cases = [
        (json!({"nodes": [{"children": [1]}, {"children": [0]}]}), "its own ancestor"),
        (json!({"nodes": [{"mesh": 7}]}), "meshes[7] does not exist"),
        (json!({"accessors": accessor(5)}), "accessors[0]: it claims 5 elements"),
        (json!({"accessors": accessor(u64::MAX)}), "far more data than the file holds"),
        (json!({"accessors": [{"componentType": 5126, "count": 9999, "type": "VEC3"}]}), "has no data"),
        (json!({"bufferViews": [{"buffer": 0, "byteOffset": u64::MAX, "byteLength": 2}]}), "reaches past"),
    ];
    for (changes, cause) in cases {
        assert_refused("a.glb", glb(changes, &[]), cause);
    }
    assert_refused("a.glb", &textured()[..40], "byte 12: a chunk claims");
}

#[test]
fn a_message_stays_short_however_much_it_quotes() {
    let refusal = crate::try_read("a.glb", glb(json!({"nodes": "é".repeat(5000)}), &[])).unwrap_err();
    assert!(refusal.len() < 2000 && refusal.contains("JSON is damaged") && refusal.contains("at line 1"), "{refusal}");
    let names: Vec<_> = (0..1000).map(|number| format!("EXT_{number}")).collect();
    let warning = read("a.glb", glb(json!({"extensionsRequired": names}), &[])).warnings.remove(0);
    assert!(warning.len() < 2000 && warning.ends_with("which cannot be decoded"), "{warning}");
}
