use glam::Vec3;
use meshopt::{EncodeExpMode, encode_vertex_buffer};
use serde_json::{Value, json};

use super::glb;
use crate::{areas, assert_refused, episodes::survives_damage, mesh, read};

const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 2.0, 0.0], [2.0, 2.0, 0.0]];
const INDICES: [u32; 6] = [0, 1, 2, 2, 1, 3];

/// A square whose positions, normals, colours and indices are all compressed. `change` alters the first view.
fn model(extension: &str, index_mode: &str, change: Value) -> Vec<u8> {
    let positions = meshopt::encode_filter_exp(&CORNERS, 16, EncodeExpMode::Separate);
    let normals = meshopt::encode_filter_oct::<i8>(&[[0.0, 0.0, -1.0, 0.0]; 4], 8);
    let colors = meshopt::encode_filter_color::<u16>(&[[1.0, 0.0, 0.0, 1.0]; 4], 16);
    let indices = if index_mode == "INDICES" { meshopt::encode_index_sequence } else { meshopt::encode_index_buffer };
    let streams = [
        (encode_vertex_buffer(&positions), "ATTRIBUTES", "EXPONENTIAL", 12, 4),
        (encode_vertex_buffer(&normals), "ATTRIBUTES", "OCTAHEDRAL", 4, 4),
        (encode_vertex_buffer(&colors), "ATTRIBUTES", "COLOR", 8, 4),
        (indices(&INDICES, 4), index_mode, "NONE", 2, 6),
    ];
    let (mut views, mut bytes) = (Vec::new(), Vec::new());
    for (stream, mode, filter, stride, count) in streams {
        let stream = stream.unwrap();
        let compressed = json!({"buffer": 0, "byteOffset": 48 + bytes.len(), "byteLength": stream.len(),
            "byteStride": stride, "count": count, "mode": mode, "filter": filter});
        views.push(json!({"buffer": 1, "byteLength": stride * count, "byteStride": stride,
            "extensions": {extension: compressed}}));
        bytes.extend(stream);
    }
    views[0]["extensions"][extension].as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
    let changes = json!({
        "extensionsRequired": [extension],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "COLOR_0": 2}, "indices": 3}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5120, "count": 4, "type": "VEC3", "normalized": true},
            {"bufferView": 2, "componentType": 5123, "count": 4, "type": "VEC4", "normalized": true},
            {"bufferView": 3, "componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
        "bufferViews": views,
        "buffers": [{}, {"uri": "absent.fallback.bin", "extensions": {extension: {"fallback": true}}}],
    });
    glb(changes, &bytes)
}

#[test]
fn each_mode_and_filter_gives_the_square_back() {
    for (extension, mode) in [("EXT_meshopt_compression", "TRIANGLES"), ("KHR_meshopt_compression", "INDICES")] {
        let contents = read("a.glb", model(extension, mode, json!({})));
        let part = &mesh(&contents).parts[0];
        assert_eq!(areas(mesh(&contents)), [[0.0, 0.0, 2.0]; 2]);
        assert_eq!((part.normals[3], part.colors[3], contents.warnings.len()), (Vec3::NEG_Z, [255, 0, 0], 0));
    }
}

#[test]
fn what_the_decoder_only_asserts_is_refused_first() {
    let cases = [
        (json!({"byteStride": 0}), "stride of 0"),
        (json!({"byteStride": 6}), "stride of 6"),
        (json!({"byteStride": 260}), "stride of 260"),
        (json!({"filter": "OCTAHEDRAL"}), "no filter \"OCTAHEDRAL\" with a stride of 12"),
        (json!({"mode": "TRIANGLES", "byteStride": 4}), "not whole triangles"),
        (json!({"mode": "INDICES", "byteStride": 4}), "indices are damaged"),
        (json!({"count": u64::MAX}), "cannot hold"),
        (json!({"count": 1_000_000}), "cannot hold"),
        (json!({"byteLength": 20}), "bufferViews[0]: its meshopt attributes are damaged"),
    ];
    for (change, cause) in cases {
        assert_refused("a.glb", model("EXT_meshopt_compression", "TRIANGLES", change), cause);
    }
    survives_damage("a.glb", &model("EXT_meshopt_compression", "TRIANGLES", json!({})));
}
