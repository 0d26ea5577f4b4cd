//! Markers and scene entities.

use canvas_model::{
    Bounds,
    LayerKind::{Boxes, Mesh},
};
use serde_json::{Value, json};

use crate::{
    Read, assert_near, row,
    write::{Log, header, pose, stamp, xyz},
};

const ARRAY: &str = "visualization_msgs/msg/MarkerArray";

/// A red cube of one metre at this x, with the `changes`.
fn marker(id: u32, x: f64, changes: Value) -> Value {
    let mut marker = json!({
        "header": header("map"), "ns": "a", "id": id, "type": 1, "action": 0, "pose": pose([x, 0.0, 0.0], 0.0),
        "scale": xyz([1.0; 3]), "color": {"r": 1, "g": 0, "b": 0, "a": 1},
    });
    marker.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap_or_default());
    marker
}

/// For each row, where its small cubes are.
fn places(read: &Read) -> Vec<Vec<i32>> {
    let places = |mesh: canvas_model::Mesh| {
        let corners = mesh.parts.iter().flat_map(|part| part.positions.iter());
        let mut places: Vec<_> =
            corners.map(|corner| ((mesh.origin.x + f64::from(corner.x)) / 10.0).round() as i32).collect();
        places.dedup();
        places
    };
    read.rows("m", Mesh).into_iter().map(|row| places(row!(Mesh, row))).collect()
}

#[test]
fn markers_last_until_they_are_replaced_deleted_or_outlived() {
    let mut log = Log::new();
    let turns = [
        vec![marker(1, 10.0, json!({})), marker(2, 20.0, json!({}))],
        vec![marker(1, 30.0, json!({"ns": "b", "lifetime": stamp(1_500_000_000)}))],
        vec![marker(1, 40.0, json!({}))],
        vec![marker(2, 0.0, json!({"action": 2}))],
        vec![marker(0, 0.0, json!({"action": 3, "ns": ""})), marker(5, 50.0, json!({}))],
        vec![marker(5, 60.0, json!({"color": {"a": 0}}))],
    ];
    turns
        .into_iter()
        .zip(0..)
        .for_each(|(markers, turn)| _ = log.json("/m", ARRAY, turn * 1000, json!({"markers": markers})));
    let read = log.read();
    assert_eq!(read.times("m", Mesh), [0, 1000, 2000, 2500, 3000, 4000, 5000]);
    assert_eq!(places(&read), [vec![1, 2], vec![1, 2, 3], vec![2, 3, 4], vec![2, 4], vec![4], vec![5], vec![]]);
}

#[test]
fn each_shape_has_its_size_and_faces_outwards() {
    let (scale, ends) = (xyz([2.0, 4.0, 6.0]), [xyz([0.0; 3]), xyz([0.0, 0.0, 10.0])]);
    let cases = [
        (json!({"type": 0, "scale": xyz([3.0, 0.5, 0.5])}), [3.0, 1.0, 1.0]),
        (json!({"type": 0, "points": ends, "scale": xyz([1.0, 2.0, 0.0])}), [2.0, 2.0, 10.0]),
        (json!({"type": 1, "scale": scale, "pose": pose([0.0; 3], 90.0)}), [4.0, 2.0, 6.0]),
        (json!({"type": 2, "scale": scale}), [2.0, 4.0, 6.0]),
        (json!({"type": 3, "scale": scale}), [2.0, 4.0, 6.0]),
        (json!({"type": 4, "points": ends}), [1.0, 1.0, 10.0]),
        (json!({"type": 5, "points": [ends[0], ends[1], xyz([50.0; 3])]}), [1.0, 1.0, 10.0]),
        (json!({"type": 6, "points": ends}), [1.0, 1.0, 11.0]),
        (json!({"type": 7, "points": ends, "scale": xyz([2.0, 0.0, 0.0])}), [2.0, 2.0, 12.0]),
        (
            json!({"type": 11, "scale": scale, "points": [xyz([1.0, 0.0, 0.0]), xyz([0.0, 1.0, 0.0]), xyz([0.0, 0.0, 1.0])]}),
            [2.0, 4.0, 6.0],
        ),
    ];
    for (changes, size) in cases {
        let read = Log::new().json("/m", "visualization_msgs/msg/Marker", 0, marker(0, 0.0, changes.clone())).read();
        let mesh = row!(Mesh, read.last("m", Mesh));
        assert_near(mesh.bounds().unwrap().size(), size);
        let volume: f32 = mesh
            .triangles()
            .map(|corners| corners.map(|corner| corner + mesh.origin.as_vec3()))
            .map(|[a, b, c]| a.dot(b.cross(c)))
            .sum();
        assert!(volume > 0.0 && mesh.parts[0].colors[0] == [255, 0, 0], "{changes}");
    }
}

#[test]
fn texts_and_models_are_labels() {
    let text = marker(1, 3.0, json!({"type": 9, "text": "dock"}));
    let model = marker(2, 0.0, json!({"type": 10, "mesh_resource": "package://robot/base.dae"}));
    let mut log = Log::new();
    log.json("/m", ARRAY, 0, json!({"markers": [text, model]}));
    let read = log.json("/m", ARRAY, 1, json!({"markers": [marker(2, 0.0, json!({"action": 2}))]})).read();
    let labels = |row| row!(Boxes, row).into_iter().map(|one| (one.label, one.center.position.x)).collect::<Vec<_>>();
    let rows: Vec<_> = read.rows("m", Boxes).into_iter().map(labels).collect();
    assert_eq!(rows, [vec![("base.dae".into(), 0.0), ("dock".into(), 3.0)], vec![("dock".into(), 3.0)]]);
    read.warns_once("models are not loaded");
}

#[test]
fn scene_entities_come_and_go_by_id() {
    let entity = |id: &str, x| json!({"id": id, "frame_id": "map", "cubes": [{"pose": pose([x, 0.0, 0.0], 0.0), "size": xyz([1.0; 3])}]});
    let mut log = Log::new();
    log.json("m", "foxglove.SceneUpdate", 0, json!({"entities": [entity("a", 10.0), entity("b", 20.0)]}));
    log.json("m", "foxglove.SceneUpdate", 1, json!({"deletions": [{"type": 0, "id": "a"}]}));
    log.json("m", "foxglove.SceneUpdate", 2, json!({"deletions": [{"type": 1}], "entities": [entity("c", 30.0)]}));
    assert_eq!(places(&log.read()), [vec![1, 2], vec![2], vec![3]]);
}

#[test]
fn an_array_of_poses_is_arrows() {
    let poses = json!({"header": header("map"), "poses": [pose([5.0, 0.0, 0.0], 90.0)]});
    let read = Log::new().json("/m", "geometry_msgs/msg/PoseArray", 0, poses).read();
    let Bounds { min, max } = row!(Mesh, read.last("m", Mesh)).bounds().unwrap();
    assert_near([min.x.midpoint(max.x), min.y, max.y], [5.0, 0.0, 0.3]);
}

#[test]
fn only_markers_that_are_locked_ride_on_with_their_frame() {
    let markers = [marker(1, 0.0, json!({})), marker(2, 0.0, json!({"frame_locked": true}))];
    let read = Log::new().json("/m", ARRAY, 0, json!({"markers": markers})).read();
    assert!(read.spec("m", Mesh).stays && !read.spec("m/map (locked)", Mesh).stays);
}
