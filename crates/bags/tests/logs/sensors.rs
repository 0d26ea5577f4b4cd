//! Clouds, scans, images and maps.

use canvas_model::{
    LayerData,
    LayerKind::{self, Camera, Depth, Image, Occupancy, Points, Pose, ValueMap},
};
use glam::DVec3;
use serde_json::{Value, json};

use crate::{
    assert_near, row,
    write::{Log, header, pose},
};

fn shown(topic: &str, schema: &str, message: Value, kind: LayerKind) -> Result<LayerData, String> {
    Log::new().json(topic, schema, 0, message).read().attempts(topic, kind).remove(0)
}

#[test]
fn a_cloud_may_be_big_endian_padded_and_far_away() {
    let fields = [("rgb", 0, 7), ("x", 8, 8), ("y", 16, 7), ("z", 20, 3), ("intensity", 22, 2), ("ring", 24, 4)];
    let fields = fields.map(|(name, offset, datatype)| json!({"name": name, "offset": offset, "datatype": datatype}));
    let point = |x: f64| {
        [&[0, 1, 2, 3, 0, 0, 0, 0][..], &x.to_be_bytes(), &2_f32.to_be_bytes(), &[255, 253, 9, 0, 1, 0, 0, 0]].concat()
    };
    let data = [point(500_000.001), vec![7; 4], point(f64::NAN), vec![7; 4], point(500_001.0)].concat();
    let mut cloud = json!({"height": 3, "width": 1, "fields": fields, "is_bigendian": true, "point_step": 28, "row_step": 32, "data": data});
    let points = row!(Points, shown("c", "sensor_msgs/msg/PointCloud2", cloud.clone(), Points).unwrap());
    assert_near(points.origin + points.positions[0].as_dvec3(), [500_000.001, 2.0, -3.0]);
    assert_eq!((&points.colors[..], &points.intensities[..]), (&[[1, 2, 3]; 2][..], &[9.0; 2][..]));
    assert_eq!(
        points.attributes.iter().map(|one| (&*one.name, one.values.get(1))).collect::<Vec<_>>(),
        [("ring", Some(256.0))]
    );

    cloud["width"] = u32::MAX.into();
    assert!(shown("c", "sensor_msgs/msg/PointCloud2", cloud, Points).unwrap_err().contains("do not hold"));
}

#[test]
fn foxgloves_cloud_has_its_own_type_codes_and_a_pose() {
    let fields = ["x", "y", "red", "green", "blue"]
        .into_iter()
        .zip(0..)
        .map(|(name, offset)| json!({"name": name, "offset": offset, "type": 1}));
    let cloud = json!({"pose": pose([0.0, 0.0, 1.0], 90.0), "point_stride": 5, "fields": fields.collect::<Vec<_>>(), "data": "yAABAgM="});
    let points = row!(Points, shown("c", "foxglove.PointCloud", cloud, Points).unwrap());
    assert_near(points.positions[0], [0.0, 200.0, 1.0]);
    assert_eq!(points.colors[..], [[1, 2, 3]]);
}

#[test]
fn a_scan_leaves_out_what_is_beyond_its_range() {
    let mut scan = json!({"angle_min": 0, "angle_increment": 90_f64.to_radians(), "range_min": 0.5, "range_max": 5});
    (scan["ranges"], scan["intensities"]) = (json!([0.1, 2, null, 6]), json!([1, 2, 3, 4]));
    let points = row!(Points, shown("s", "sensor_msgs/msg/LaserScan", scan.clone(), Points).unwrap());
    assert_near(points.positions[0], [0.0, 2.0, 0.0]);
    assert_eq!(points.intensities[..], [2.0]);

    (scan["ranges"], scan["intensities"]) = (json!([{"echoes": []}, {"echoes": [1, 3]}]), json!([]));
    let points = row!(Points, shown("s", "sensor_msgs/msg/MultiEchoLaserScan", scan, Points).unwrap());
    assert_near(points.positions[1], [0.0, 3.0, 0.0]);
}

/// Of two equal rows of two pixels, with a byte of padding after each.
fn raw(encoding: &str, rows: [&[u8]; 2], more: &[u8]) -> Value {
    let data = [rows[0], &[99], rows[1], &[99], more].concat();
    json!({"header": header("eye"), "width": 2, "height": 2, "encoding": encoding, "step": rows[0].len() + 1, "data": data})
}

#[test]
fn each_encoding_gives_the_right_colours() {
    let (orange, red) = ([200, 100, 10], [255, 0, 0]);
    let cases: [(&str, [&[u8]; 2], &[u8], [u8; 3]); 12] = [
        ("rgb8", [&[0, 0, 0, 200, 100, 10]; 2], &[], orange),
        ("bgr8", [&[0, 0, 0, 10, 100, 200]; 2], &[], orange),
        ("rgba8", [&[0, 0, 0, 0, 200, 100, 10, 0]; 2], &[], orange),
        ("bgra8", [&[0, 0, 0, 0, 10, 100, 200, 0]; 2], &[], orange),
        ("rgb16", [&[0, 0, 0, 0, 0, 0, 1, 200, 1, 100, 1, 10]; 2], &[], orange),
        ("mono8", [&[0, 7]; 2], &[], [7; 3]),
        ("mono16", [&[0, 1, 9, 1]; 2], &[], [255; 3]),
        ("yuv422", [&[90, 0, 240, 81]; 2], &[], red),
        ("yuv422_yuy2", [&[0, 90, 81, 240]; 2], &[], red),
        ("nv21", [&[0, 81]; 2], &[240, 90], red),
        ("bayer_rggb8", [&[200, 100], &[100, 10]], &[], orange),
        ("bayer_gbrg8", [&[100, 10], &[200, 100]], &[], orange),
    ];
    for (encoding, rows, more, expected) in cases {
        let image = row!(Image, shown("i", "sensor_msgs/msg/Image", raw(encoding, rows, more), Image).unwrap());
        assert_eq!(image.data[9..], expected, "{encoding}");
    }
}

fn png(values: [u16; 2]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let image = image::ImageBuffer::<image::Luma<u16>, _>::from_raw(2, 1, values.to_vec()).unwrap();
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn depth_is_in_metres_however_it_is_stored() {
    let mut millimetres = raw("16UC1", [&[0, 0, 0x05, 0xdc]; 2], &[]);
    millimetres["is_bigendian"] = 1.into();
    let floats = [f32::INFINITY, 1.5].map(f32::to_le_bytes).concat();
    let header = [0.0_f32, 150.0, -40.0].map(f32::to_le_bytes).concat();
    let compressed =
        |format: &str, head: &[u8], value| json!({"format": format, "data": ([head, &png([0, value])].concat())});
    for (schema, message) in [
        ("sensor_msgs/Image", millimetres),
        ("sensor_msgs/Image", raw("32FC1", [&floats; 2], &[])),
        ("sensor_msgs/CompressedImage", compressed("16UC1; compressedDepth png", &header, 1500)),
        ("sensor_msgs/CompressedImage", compressed("32FC1; compressedDepth", &header, 60)),
        ("sensor_msgs/CompressedImage", compressed("16UC1; png compressed", &[], 1500)),
    ] {
        assert_eq!(row!(Depth, shown("d", schema, message, Depth).unwrap()).metres[..2], [0.0, 1.5]);
    }
}

#[test]
fn a_depth_image_cannot_claim_more_pixels_than_its_bytes_hold() {
    let mut png = png([0, 1]);
    png[16..24].copy_from_slice([12_000_u32; 2].map(u32::to_be_bytes).as_flattened());
    let checksum = crc32fast::hash(&png[12..29]);
    png[29..33].copy_from_slice(&checksum.to_be_bytes());
    let refusal = shown("depth", "sensor_msgs/CompressedImage", json!({"data": png}), Depth).unwrap_err();
    assert!(refusal.contains("limit"), "{refusal}");
}

#[test]
fn a_format_that_is_not_decoded_is_named() {
    let mut log = Log::new();
    log.json("/video", "foxglove.CompressedVideo", 0, json!({"format": "h264", "data": "AAAAAWdC"}));
    let read = log.json("/odd", "sensor_msgs/msg/Image", 0, raw("nv24", [&[0; 2]; 2], &[])).read();
    read.warns_once("/video: images in the format \"h264\" are not decoded");
    read.warns_once("\"nv24\"");
    assert!(read.layers.keys().all(|key| key.kind != Image));
}

#[test]
fn images_lie_below_their_camera_which_looks_along_the_optical_axis() {
    let mut log = Log::new();
    for topic in ["/cam/image_raw", "/overlay"] {
        log.json(topic, "sensor_msgs/msg/Image", 0, raw("mono8", [&[0; 2]; 2], &[]));
    }
    let info = json!({"header": header("eye"), "width": 2, "height": 2, "K": [5, 0, 0.5, 0, 6, 0.5, 0, 0, 1]});
    (1..3).for_each(|millis| _ = log.json("/cam/camera_info", "sensor_msgs/CameraInfo", millis, info.clone()));
    let read = log.read();
    let cameras: Vec<_> =
        read.rows("cam", Camera).into_iter().map(|row| row!(Camera, row)).map(|one| (one.fy, one.cx)).collect();
    assert_eq!(cameras, [(6.0, 1.0)]);
    assert_eq!([&read.spec("cam/image_raw", Image).frame, &read.spec("cam/overlay", Image).frame], [&None; 2]);
    assert_eq!(read.spec("cam", Pose).frame.as_deref(), Some("tf/eye"));
    assert_near(row!(Pose, read.last("cam", Pose)).rotation * DVec3::new(1.0, 2.0, -3.0), [1.0, -2.0, 3.0]);
}

/// The middle of a cell, in the map's frame.
fn middle(corner: canvas_model::Pose, resolution: f32, columns: u32, cell: usize) -> DVec3 {
    let (column, row) = (cell as u32 % columns, cell as u32 / columns);
    assert_near(corner.rotation * DVec3::Y, [0.0, 0.0, 1.0]);
    corner
        .affine()
        .transform_point3(DVec3::new(f64::from(column) + 0.5, 0.0, f64::from(row) + 0.5) * f64::from(resolution))
}

#[test]
fn a_maps_cells_are_where_ros_has_them() {
    let info = json!({"resolution": 2, "width": 3, "height": 2, "origin": pose([10.0, 0.0, 0.0], 90.0)});
    let grid = json!({"header": header("map"), "info": info, "data": [0, 0, 100, -1, -1, -1]});
    let map = row!(Occupancy, shown("map", "nav_msgs/msg/OccupancyGrid", grid.clone(), Occupancy).unwrap());
    assert_eq!(map.cells[..], [0, 0, 0, 1, 1, 2]);
    assert_near(middle(map.corner, map.resolution, map.columns, 5), [9.0, 5.0, 0.0]);
    let costs = row!(ValueMap, shown("local_costmap/costmap", "nav_msgs/msg/OccupancyGrid", grid, ValueMap).unwrap());
    assert_eq!(costs.values.iter().filter(|cost| !cost.is_nan()).collect::<Vec<_>>(), [&100.0]);

    let mut grid = json!({"pose": pose([10.0, 0.0, 0.0], 90.0), "column_count": 3, "cell_size": {"x": 2, "y": 2}, "row_stride": 4});
    (grid["cell_stride"], grid["fields"], grid["data"]) =
        (1.into(), json!([{"name": "height", "type": 1}]), json!([0, 0, 7, 9, 0, 0, 0, 9]));
    let heights = row!(ValueMap, shown("grid", "foxglove.Grid", grid, ValueMap).unwrap());
    let cell = heights.values.iter().position(|height| *height == 7.0).unwrap();
    assert_near(middle(heights.corner, heights.resolution, heights.columns, cell), [9.0, 5.0, 0.0]);
}
