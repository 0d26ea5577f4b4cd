//! Files as released versions wrote them. They never change, and must always open whole.

use canvas_model::*;
use canvas_recording::Recording;
use glam::{DVec3, Vec3};

/// What `released/version-1.mcap` holds, each at step 1 and 125 ms, under the path `layer`.
fn version_1_rows() -> Vec<LayerData> {
    let (pose, origin) = (Pose::at(DVec3::new(1.0, 2.0, 3.0)), DVec3::splat(5e6));
    let image = Image { width: 1, height: 1, encoding: ImageEncoding::Rgb8, data: vec![1, 2, 3].into() };
    let corners = || Array::from(Vec3::AXES.to_vec());
    let part =
        MeshPart { positions: corners(), triangles: vec![[0, 1, 2]].into(), texture: Some(0), ..Default::default() };
    let card = serde_json::from_str(r#"{"id": "c", "type": "metric", "data": {"value": 1}, "span": [1, 2]}"#).unwrap();
    vec![
        LayerData::Mesh(Mesh { origin, parts: vec![part], textures: vec![image.clone()] }),
        LayerData::Points(Points {
            attributes: Vec::new(),
            origin,
            positions: corners(),
            colors: vec![[9; 3]; 3].into(),
            ..Default::default()
        }),
        LayerData::Trajectory(Trajectory {
            positions: vec![origin].into(),
            times: vec![7].into(),
            ..Default::default()
        }),
        LayerData::Pose(pose),
        LayerData::Camera(Pinhole { width: 4, height: 2, fx: 2.0, fy: 3.0, cx: 2.0, cy: 1.0 }),
        LayerData::Image(image),
        LayerData::Depth(Depth { width: 2, height: 1, metres: vec![0.0, 2.5].into() }),
        LayerData::Occupancy(Occupancy {
            corner: pose,
            resolution: 0.05,
            columns: 3,
            rows: 1,
            cells: vec![0, 1, 2].into(),
        }),
        LayerData::Boxes(vec![OrientedBox { center: pose, size: Vec3::ONE, label: "sofa".into() }]),
        LayerData::Scalar(0.5),
        LayerData::Text(Text { text: "Collision".into(), level: Level::Warning, position: Some(origin) }),
        LayerData::Board(
            Board { id: "b".into(), title: "Board".into(), columns: 2, components: vec![card], template: None }.into(),
        ),
    ]
}

#[test]
fn version_1_opens_whole() {
    let folder = std::path::PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap());
    let recording = Recording::open(&folder.join("tests/released/version-1.mcap")).unwrap();
    assert_eq!((recording.info.up, recording.info.agent.as_deref()), (UpAxis::Z, Some("layer")));
    let rows = recording.tracks.values().flat_map(|track| track.rows(0, u64::MAX)).map(Result::unwrap);
    let time = Time { step: 1, nanos: 125_000_000 };
    assert!(rows.eq(version_1_rows().into_iter().map(|data| Row { path: "layer".into(), time, data })));
}
