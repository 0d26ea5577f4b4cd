use canvas_model::UpAxis;
use glam::Vec3;
use image::ImageFormat;
use serde_json::json;

use crate::{
    areas, assert_refused, clouds,
    episodes::{Folder, survives_damage},
    images, mesh, positions, read,
};

const SQUARE: &str = "# A square\nv 0 0 0\nv 1.5 0 0\nv 1.5 1 0\nv 0 1 0\nvt 0 0\nvt 1 0.25\nvn 0 0 2\n";

#[test]
fn every_way_to_write_a_face_gives_the_same_triangles() {
    let faces =
        ["f 1 2 3 4", "f -4 -3 -2 -1 # last", "f 1/1 2/2 3/1 4/2", "F\t1//1 2//1 \\\n 3//1 4//1", "f 1/0/1 2/1/1 3/ 4"];
    let mut files = Vec::from(faces.map(|face| format!("{SQUARE}{face}\n")));
    files.push(format!("\u{feff}{SQUARE}f 1 2 3 4").replace('\n', "\r\n").replace('.', ","));
    for file in files {
        let contents = read("model", file);
        let expected = json!({"kind": "mesh", "vertices": 4, "faces": 1, "triangles": 2, "min": [0.0, 0.0, 0.0],
            "max": [1.5, 1.0, 0.0], "has_color": false});
        assert_eq!((json!(contents.summary), areas(mesh(&contents))), (expected, vec![[0.0, 0.0, 0.75]; 2]));
    }
    let contents = read("a.obj", format!("f 1//1 2//1 3//1\n{SQUARE}"));
    assert_eq!(*mesh(&contents).parts[0].normals, [Vec3::Z; 3]);
}

#[test]
fn a_floor_that_is_level_in_z_makes_z_up() {
    assert_eq!(read("a.obj", format!("{SQUARE}f 1 2 3 4")).info.up, UpAxis::Z);
    assert_eq!(read("a.obj", "v 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3").info.up, UpAxis::Y);
}

#[test]
fn a_concave_polygon_keeps_its_notch() {
    let contents = read("a.obj", "v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nf 1 2 3 4");
    assert_eq!(areas(mesh(&contents)), [[0.0, 0.0, 2.0]; 2]);
}

#[test]
fn colours_and_far_coordinates_are_kept_in_clouds_and_meshes() {
    let vertices = "v 500000.001 4000000.002 10 1 0.5 0\nv 500001 4000000 10 1\nv 500000 4000001 10 0 0 1\n";
    let colors = [[255, 128, 0], [255; 3], [0, 0, 255]];
    let cloud = read("a.obj", vertices);
    assert!(cloud.summary["kind"] == "points" && (positions(&cloud)[0][1] - 4_000_000.002).abs() < 1e-4);
    assert_eq!(*clouds(&cloud)[0].colors, colors);
    let contents =
        read("a.obj", format!("{}f 1 2 3", vertices.replace("1 0.5 0", "255 128 0").replace("0 0 1\n", "0 0 255\n")));
    assert_eq!(*mesh(&contents).parts[0].colors, colors);
    assert!((mesh(&contents).origin.x + f64::from(mesh(&contents).parts[0].positions[0].x) - 500_000.001).abs() < 1e-4);
}

#[test]
fn materials_give_colours_and_textures_however_they_name_them() {
    let faces = "usemtl red paint\nf 1 2 3\nusemtl wood\nf 1/1 2/2 3/1\nusemtl red paint\nf 1 3 4";
    let places = [
        ("maps\\old oak.png", "model/maps/old oak.png"),
        ("C:\\Users\\me\\old oak.png", "model/textures/old oak.png"),
        ("../shared/oak.png", "shared/oak.png"),
        ("OAK.PNG", "model/oak.png"),
    ];
    for (name, place) in places {
        let folder = Folder::default();
        folder.write("model/a.obj", format!("mtllib my things.mtl\n{SQUARE}{faces}"));
        let wood = format!("newmtl wood\n\tKd 0 0 0\n\tmap_Kd -clamp on -s 2 2 -o 0.5 0 0 -mm 0 1 {name}\n");
        folder.write("model/my things.mtl", format!("newmtl red paint\r\nKd 1 0.5 0\r\n{wood}"));
        folder.write(place, images::encoded(2, ImageFormat::Png));
        let contents = folder.read("model/a.obj", None).unwrap();
        assert_eq!(contents.warnings, [""; 0]);
        let [paint, wood] = &mesh(&contents).parts[..] else { panic!("each material is one part") };
        assert!(paint.triangles.len() == 2 && Vec3::from(paint.tint).abs_diff_eq(Vec3::new(1.0, 0.214, 0.0), 1e-3));
        assert_eq!((wood.texture, wood.tint, wood.uvs[1]), (Some(0), [1.0; 3], [2.5, 0.5]));
    }
}

#[test]
fn what_is_missing_is_a_warning() {
    let warnings = |materials: Option<&str>| {
        let folder = Folder::default();
        folder.write("a.obj", format!("mtllib b.mtl\n{SQUARE}usemtl m\nf 1/1 2/1 3/1"));
        materials.into_iter().for_each(|text| folder.write("b.mtl", text));
        folder.read("a.obj", None).unwrap().warnings.join("; ")
    };
    assert_eq!(warnings(None), "the material file \"b.mtl\" is missing");
    assert_eq!(warnings(Some("newmtl n")), "the material \"m\" is in none of its material files");
    assert_eq!(warnings(Some("newmtl m\nmap_Kd x.png")), "the texture \"x.png\" is missing");
    assert!(warnings(Some("newmtl m\nmap_Kd a.obj")).contains("\"a.obj\" is not shown: it is not PNG"));
    let contents = read("a.obj", format!("# Faces: 3\n{SQUARE}l 1 2\nf 1 2 3\nf 1 2"));
    assert!(read("a.obj", SQUARE).warnings[0].contains("may be cut short"));
    let causes = ["announces 3 faces, but has 2", "line 12: a face with under 3", "lines"];
    assert!(causes.iter().zip(&contents.warnings).filter(|(cause, warning)| warning.contains(**cause)).count() == 3);
}

#[test]
fn a_fault_names_its_line() {
    let cases = [
        ("f 1 2 5\nf 1 2 3", "line 9: a face names vertex 5, but the file has 4"),
        ("f 1/3 2/1 3/1", "line 9: a face names texture coordinate 3"),
        ("f 0 1 2", "count from 1"),
        ("f -5 1 2", "only 4 come before it"),
        ("f 1 2 99999999999", "is not the index"),
        ("v 1 2", "line 9: found 2 numbers, but need 3"),
        ("f 1 2 \\", "cut short"),
    ];
    for (line, cause) in cases {
        assert_refused("a.obj", format!("{SQUARE}{line}"), cause);
    }
    survives_damage("a.obj", format!("{SQUARE}v 1 1 1 1 0 0\nusemtl m\nf 1/1/1 2/2/1 -1/1/1 4/2/1").as_bytes());
}
