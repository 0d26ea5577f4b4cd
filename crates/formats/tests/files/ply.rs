use canvas_formats::Contents;
use canvas_model::{Attribute, Points, UpAxis, Values};
use glam::{DAffine3, DVec3, Vec3};
use serde_json::json;

use crate::{areas, assert_refused, attribute, clouds, mesh, positions, read};

const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";

/// An L of area 3, listed from a corner that cannot see all of it.
pub const ASCII_MESH: &str = "ply\nformat ascii 1.0\ncomment an L\nelement vertex 6\n\
    property float x\nproperty float y\nproperty float z\nproperty float nx\nproperty float ny\nproperty float nz\n\
    element face 1\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n\
    2 1 0 0 0 2\n1 1 0 0 0 2\n1 2 0 0 0 2\n0 2 0 0 0 2\n0 0 0 0 0 2\n2 0 0 0 0 2\n6 0 1 2 3 4 5 2 0.5 0.5\n";

/// Big-endian, with its faces first and an element that we do not show.
pub fn binary_mesh() -> Vec<u8> {
    let header = format!(
        "ply\nformat binary_big_endian 1.0\nelement face 1\nproperty list ushort uint vertex_index\n\
         element edge 1\nproperty short crease\nelement vertex 4\n{XYZ}end_header\n"
    );
    let corners = [0u32, 1, 2, 3].map(u32::to_be_bytes);
    let vertices = [0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 2.0, 1.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_be_bytes);
    [header.as_bytes(), &[0, 4], corners.as_flattened(), &[7, 7], vertices.as_flattened()].concat()
}

fn ascii_cloud(properties: &str, lines: &[&str]) -> String {
    format!("ply\nformat ascii 1.0\nelement vertex {}\n{properties}end_header\n{}", lines.len(), lines.join("\n"))
}

#[test]
fn a_concave_polygon_keeps_its_area_and_winding() {
    let contents = read("a.ply", ASCII_MESH);
    let expected = json!({"kind": "mesh", "vertices": 6, "faces": 1, "triangles": 4, "min": [0.0, 0.0, 0.0],
        "max": [2.0, 2.0, 0.0], "has_color": false});
    assert_eq!(json!(contents.summary), expected);
    let areas = areas(mesh(&contents));
    assert!(areas.iter().all(|area| area[2] >= 0.0), "{areas:?}");
    assert_eq!(areas.iter().map(|area| area[2]).sum::<f32>(), 3.0);
    assert_eq!(mesh(&contents).parts[0].normals[0], Vec3::Z);
}

#[test]
fn big_endian_elements_may_come_in_any_order() {
    assert_eq!(areas(mesh(&read("a.ply", binary_mesh()))), [[0.0, 0.0, 1.0]; 2]);
}

#[test]
fn exactly_one_line_ending_precedes_binary_data() {
    let header = "ply\nformat binary_little_endian 1.0\nelement vertex 1\n\
        property uchar x\nproperty uchar y\nproperty uchar z\nend_header\n";
    for ending in ["\n", "\r\n", "\r"] {
        for payload in [*b"\n\r ", *b"\r\n\t"] {
            let contents = read("a.ply", [header.replace('\n', ending).as_bytes(), &payload].concat());
            assert_eq!(positions(&contents), [payload.map(f64::from)], "{ending:?}");
        }
    }
}

#[test]
fn far_coordinates_keep_their_millimetres_even_after_a_stray_zero() {
    let lines = ["0 0 0", "612345.678 5432109.876 12.345", "612845.679 5432609.877 12.346"];
    for properties in [XYZ.into(), XYZ.replace("float", "double")] {
        let found = positions(&read("a.ply", ascii_cloud(&properties, &lines)));
        let expected = [612_345.678, 5_432_109.876, 12.345, 612_845.679, 5_432_609.877, 12.346];
        assert!(found[1..].as_flattened().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?}");
    }
}

#[test]
fn the_scale_of_colours_is_settled_for_the_whole_file() {
    let cases = [
        ("uchar", "1 0 0", "255 51 0"),
        ("ushort", "257 0 0", "65535 13107 0"),
        ("ushort", "1 0 0", "255 51 0"),
        ("float", "0.004 0 0", "1 0.2 0"),
        ("float", "1 0 0", "255 51 0"),
    ];
    for (kind, dark, bright) in cases {
        let properties = format!("{XYZ}property {kind} red\nproperty {kind} green\nproperty {kind} blue\n");
        let contents = read("a.ply", ascii_cloud(&properties, &[&format!("0 0 0 {dark}"), &format!("0 0 0 {bright}")]));
        assert_eq!(*clouds(&contents)[0].colors, [[1, 0, 0], [255, 51, 0]], "{kind} {bright}");
    }
}

#[test]
fn a_nan_vertex_takes_only_its_own_triangles_with_it() {
    let faces = "element face 2\nproperty list uchar int vertex_indices\n";
    let file = ascii_cloud(&format!("{XYZ}{faces}"), &["nan 0 0", "0 0 0", "2 0 0", "0 1 0"]) + "\n3 0 1 2\n3 1 2 3";
    let contents = read("a.ply", file);
    assert_eq!(areas(mesh(&contents)), [[0.0, 0.0, 1.0]]);
    assert_eq!(contents.summary["skipped_points"], 1);
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let binary = format!("ply\nformat binary_little_endian 1.0\nelement vertex {}\n{XYZ}end_header\nabc", u64::MAX);
    assert_refused("a.ply", binary, "but the file holds 0");
    assert_refused("a.ply", ASCII_MESH.replace("face 1", "face 9999999999"), "line 21: the file ends after 1 of");
    let hollow = ASCII_MESH.replace("comment an L", &format!("element nothing {}", u64::MAX));
    assert_eq!(read("a.ply", hollow).summary["vertices"], 6);
}

#[test]
fn faults_name_their_place() {
    assert_refused("a.ply", ASCII_MESH.replace("4 5 2", "4 6 2"), "line 21: a face names vertex 6, but there are 6");
    assert_refused("a.ply", ASCII_MESH.replace("1 2 0 0 0 2", "1 2 0"), "line 17: 3 values are too few");
    assert_refused("a.ply", ASCII_MESH.replace("vertex_indices", "corners"), "no list named vertex_indices");
    let whole = binary_mesh();
    let first_vertex = whole.len() - 4 * 12;
    assert_refused("a.ply", &whole[..whole.len() - 1], &format!("byte {first_vertex}: the header declares 4"));
}

#[test]
fn a_mesh_is_z_up_only_if_it_has_a_floor_there() {
    let header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
        element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n";
    let up = |third: &str| read("a.ply", format!("{header}{third}\n3 0 1 2\n")).info.up;
    assert_eq!(["0 1 0", "0 0 1", "0 1 1"].map(up), [UpAxis::Z, UpAxis::Y, UpAxis::Y]);
}

#[test]
fn other_properties_become_attributes_in_every_encoding() {
    let properties = format!(
        "property uchar diffuse_red\nproperty uchar diffuse_green\nproperty uchar diffuse_blue\nproperty uchar alpha\n\
         {XYZ}property float scalar_Intensity\nproperty double scalar_GPS_time\nproperty int label\n"
    );
    let header = |format: &str, list: &str| {
        format!(
            "ply\nformat {format} 1.0\nelement camera 1\nproperty uchar x\nelement vertex 1\n{properties}{list}end_header\n"
        )
    };
    let floats = [4.0, 5.0, 6.0, 0.5].map(f32::to_be_bytes).concat();
    let body = [&[9, 1, 2, 3, 255][..], &floats, &1e9f64.to_be_bytes(), &16_777_217i32.to_be_bytes()].concat();
    for file in [
        (header("ascii", "") + "9\n1 2 3 255 4 5 6 0.5 1e9 16777217").into_bytes(),
        [header("binary_big_endian", "").as_bytes(), &body].concat(),
        [header("binary_big_endian", "property list uchar uchar views\n").as_bytes(), &body, &[2, 7, 7]].concat(),
    ] {
        let contents = read("a.ply", file);
        let row = clouds(&contents)[0];
        assert_eq!((positions(&contents)[0], row.colors[0], row.intensities[0]), ([4.0, 5.0, 6.0], [1, 2, 3], 0.5));
        assert_eq!(["GPS_time", "label"].map(|name| attribute(&contents, name)[0]), [1e9, 16_777_217.0]);
        assert_eq!((row.attributes.len(), contents.warnings.len()), (2, 0));
    }
}

#[test]
fn attributes_are_bounded_and_a_lone_channel_is_one() {
    let many: String = (0..40).map(|index| format!("property uchar value{index}\n")).collect();
    let contents = read("a.ply", ascii_cloud(&format!("{XYZ}property float r\n{many}"), &[&"1 ".repeat(44)]));
    assert_eq!((clouds(&contents)[0].attributes.len(), attribute(&contents, "r")), (32, vec![1.0]));
    assert!(contents.warnings[0].contains("first 32 of each point's 41") && contents.summary["has_color"] == false);
}

#[test]
fn a_splat_has_the_colour_of_its_first_coefficients() {
    let properties =
        ["f_dc_0", "f_dc_1", "f_dc_2", "f_rest_0", "opacity"].map(|name| format!("property float {name}\n"));
    let file = ascii_cloud(&format!("{XYZ}{}", properties.concat()), &["0 0 0 -9 1 9 0.1 2"]);
    let contents = read("a.ply", &file);
    assert_eq!((clouds(&contents)[0].colors[0], clouds(&contents)[0].attributes.len()), ([0, 199, 255], 1));
    assert_eq!(contents.info.up, UpAxis::NegativeY);
    assert_eq!(read("a.ply", file.replace("element", "comment Vertical Axis: z\nelement")).info.up, UpAxis::Z);
}

#[test]
fn triangle_strips_keep_one_winding() {
    let strips = format!("{XYZ}element tristrips 1\nproperty list int int vertex_indices\n");
    let file = ascii_cloud(&strips, &["0 0 0", "2 0 0", "0 1 0", "2 1 0"]) + "\n8 0 1 2 3 -1 0 1 2";
    assert_eq!(areas(mesh(&read("a.ply", file))), [[0.0, 0.0, 1.0]; 3]);
}

#[test]
fn binary_data_beyond_the_declared_is_announced() {
    let warnings = |tail: &[u8]| read("a.ply", [&binary_mesh(), tail].concat()).warnings;
    assert!(warnings(b"\r\n").is_empty() && warnings(&[1; 12])[0].contains("12 bytes follow"));
}

fn written(clouds: &[(DAffine3, &Points)]) -> (bool, Contents) {
    let mut file = Vec::new();
    canvas_formats::write::cloud::ply(&mut file, clouds).unwrap();
    (String::from_utf8_lossy(&file).contains("property double x"), read("a.ply", file))
}

#[test]
fn a_written_cloud_reads_back_with_doubles_only_if_it_is_far() {
    let far = read("a.ply", ascii_cloud(&format!("{XYZ}property double time\n"), &["612345.678 0 0 1700000000.001"]));
    let near = read("a.pcd", crate::pcd::ASCII);
    for (first, needs_doubles) in [(far, true), (near, false)] {
        let (has_doubles, second) = written(&[(DAffine3::IDENTITY, clouds(&first)[0])]);
        assert_eq!((has_doubles, second.entries), (needs_doubles, first.entries));
    }
}

#[test]
fn unlike_clouds_are_written_as_one_in_the_worlds_frame() {
    let named = |name: &str, value: f32| Attribute { name: name.into(), values: Values::F32(vec![value].into()) };
    let plain = Points { positions: vec![Vec3::X].into(), ..Default::default() };
    let attributes = vec![named("nx", 1.0), named("ny", 0.0), named("nz", 0.0), named("x", 7.0), named("a b", 8.0)];
    let full = Points { colors: vec![[1, 2, 3]].into(), attributes, ..plain.clone() };
    let swap = DAffine3::from_cols(DVec3::Y, DVec3::Z, DVec3::X, DVec3::Z);
    let (_, contents) = written(&[(DAffine3::IDENTITY, &plain), (swap, &full)]);
    assert_eq!(positions(&contents), [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0]]);
    assert_eq!(*clouds(&contents)[0].colors, [[128; 3], [1, 2, 3]]);
    assert_eq!(["ny", "x_", "a_b"].map(|name| attribute(&contents, name)), [[0.0, 1.0], [0.0, 7.0], [0.0, 8.0]]);
}
