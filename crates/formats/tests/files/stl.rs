use canvas_model::UpAxis;
use serde_json::json;

use crate::{areas, assert_refused, episodes::survives_damage, floats, mesh, read};

const FACET: &str =
    "facet normal 0 0 1\n outer loop\n  vertex 0 0 0\n  vertex 2 0 0\n  vertex 0 1.5e0 0\n endloop\nendfacet\n";

fn ascii() -> String {
    format!("solid a vertex of mine\n{FACET}endsolid a vertex of mine\nsolid\n{FACET}endsolid\n")
}

fn binary(title: &[u8], count: u32, attributes: &[u16]) -> Vec<u8> {
    let mut bytes = title.to_vec();
    bytes.resize(80, b' ');
    bytes.extend(count.to_le_bytes());
    for attribute in attributes {
        bytes.extend(floats(&[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.5, 0.0]));
        bytes.extend(attribute.to_le_bytes());
    }
    bytes
}

#[test]
fn every_spelling_gives_the_same_triangles_whatever_the_name() {
    let utf16: Vec<u8> = format!("\u{feff}{}", ascii()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let one_line = format!("solid x {FACET}{FACET}endsolid x").replace('\n', " ");
    let texts = [ascii(), ascii().to_uppercase().replace('\n', "\r\n"), ascii().replace('.', ","), one_line];
    let spaced = format!("solid\n{FACET}{FACET}end solid\n").into();
    let others = [utf16, spaced, binary(b"", 2, &[0; 2]), binary(b"solid with a facet and a vertex", 2, &[0; 2])];
    for bytes in texts.map(String::into_bytes).into_iter().chain(others) {
        let contents = read("part", bytes);
        let expected = json!({"kind": "mesh", "vertices": 6, "faces": 2, "triangles": 2, "min": [0.0, 0.0, 0.0],
            "max": [2.0, 1.5, 0.0], "has_color": false});
        assert_eq!((json!(contents.summary), contents.info.up), (expected, UpAxis::Z));
        assert_eq!((areas(mesh(&contents)), contents.warnings.len()), (vec![[0.0, 0.0, 1.5]; 2], 0));
    }
    assert_eq!(read("large", binary(b"", 6000, &[0; 6000])).summary["triangles"], 6000);
}

#[test]
fn colours_follow_their_writers_convention() {
    let colors = |title: &[u8], attributes: [u16; 2]| {
        let contents = read("a.stl", binary(title, 2, &attributes));
        [0, 3].map(|vertex| mesh(&contents).parts[0].colors[vertex])
    };
    assert_eq!(colors(b"VisCAM", [0x801F, 0xFC00]), [[0, 0, 255], [255, 0, 0]]);
    assert_eq!(colors(b"COLOR=\x01\x02\x03\xFF", [0x001F, 0x8000]), [[255, 0, 0], [1, 2, 3]]);
}

#[test]
fn a_file_that_is_cut_short_or_miscounted_says_so() {
    assert_refused("a.stl", binary(b"solid", 3, &[0; 2]), "byte 184: the file is cut short: the header declares 3");
    assert_refused("a.stl", binary(b"", u32::MAX, &[0]), "but it holds 1");
    assert_refused("a.stl", [0; 20], "byte 20: the file ends inside the header");
    assert_refused("a.stl", format!("solid\n{FACET}"), "line 8: the file is cut short");
    assert_refused("a.stl", ascii().replace("vertex 2 0 0", "vertex 2 0"), "line 6: the vertex before this has 2 of 3");
    assert_refused("a.stl", ascii().replace("vertex 2 0 0", ""), "line 7: a facet needs 3 vertices");
    assert_refused("a.stl", ascii().replace("1.5e0", "x"), "line 6: \"x\" is not a number");
    assert_refused("a.stl", "solid\nendsolid", "no triangles");
    for (count, shown, note) in [(0, 2, "all are shown"), (1, 1, "the rest is not shown")] {
        let contents = read("a.stl", binary(b"", count, &[0; 2]));
        assert!(contents.summary["triangles"] == shown && contents.warnings[0].contains(note));
    }
    let contents = read("a.stl", ascii().replacen("1.5e0", "nan", 1));
    assert!(contents.summary["triangles"] == 1 && contents.warnings[0].contains("not finite"));
    survives_damage("a.stl", ascii().as_bytes());
    survives_damage("a.stl", &binary(b"", 2, &[0x801F; 2]));
}
