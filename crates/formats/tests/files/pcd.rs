use canvas_model::{UpAxis, limits::POINTS_PER_ROW};
use serde_json::json;

use crate::{assert_refused, attribute, clouds, floats, positions, read};

pub const ASCII: &str = "# A cloud\nVERSION .7\nFIELDS x y z intensity\nSIZE 4 4 4 2\nTYPE F F F U\nCOUNT 1 1 1 1\n\
    WIDTH 3\nHEIGHT 1\nPOINTS 3\nDATA ascii\n1 2 3 10\nnan nan nan 0\n-4 5 6.5 700\n";

fn file(fields: &str, points: usize, encoding: &str, body: &[u8]) -> Vec<u8> {
    [format!("{fields}\nPOINTS {points}\nDATA {encoding}\n").as_bytes(), body].concat()
}

/// Two points whose fields are out of order, padded, doubled and repeated.
pub fn binary() -> Vec<u8> {
    let point = |x: f64, rgba: u32| {
        [&rgba.to_le_bytes()[..], &[9; 3], &(-7i16).to_le_bytes(), &floats(&[8.0, 8.0, 2.0]), &x.to_le_bytes()].concat()
    };
    let fields = "FIELDS rgba _ z histogram y x\nSIZE 4 1 2 4 4 8\nTYPE F U I F F F\nCOUNT 1 3 1 2 1 1";
    // The first colour's bits are a signalling NaN.
    file(fields, 2, "binary", &[point(1.0, 0xff80_0102), point(3.0, 0x0004_0506), vec![0; 5]].concat())
}

/// Normals first and no colour, so that no plane is where a fixed layout would put it.
pub fn compressed() -> Vec<u8> {
    let planes = floats(&[0.5, 0.5, 0.5, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    // The first float, a run that repeats it three times, then the rest as it is.
    let stream = [&[3], &planes[..4], &[7 << 5, 3, 3, 23], &planes[16..]].concat();
    let sizes = [stream.len(), planes.len()].map(|size| (size as u32).to_le_bytes());
    file("FIELDS normal x y z\nCOUNT 2 1 1 1", 2, "binary_compressed", &[sizes.as_flattened(), &stream].concat())
}

#[test]
fn nan_points_are_skipped_and_counted() {
    let contents = read("a.pcd", ASCII);
    let expected = json!({"kind": "points", "points": 2, "stored_points": 3, "min": [-4.0, 2.0, 3.0],
        "max": [1.0, 5.0, 6.5], "has_color": false, "skipped_points": 1});
    assert_eq!(json!(contents.summary), expected);
    assert_eq!(*clouds(&contents)[0].intensities, [10.0, 700.0]);
}

#[test]
fn binary_fields_are_found_by_name() {
    let contents = read("a.pcd", binary());
    assert_eq!(positions(&contents), [[1.0, 2.0, -7.0], [3.0, 2.0, -7.0]]);
    assert_eq!(*clouds(&contents)[0].colors, [[0x80, 1, 2], [4, 5, 6]]);
}

#[test]
fn compressed_data_is_one_plane_for_each_field() {
    let contents = read("a.pcd", compressed());
    assert_eq!(positions(&contents), [[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]);
    assert_eq!(contents.summary["has_color"], false);
}

#[test]
fn a_text_colour_may_be_float_bits_or_an_integer() {
    let body = format!("0 0 0 {:e}\n0 0 0 {}\n0 0 0 {}\n", f32::from_bits(0x12_3456), 0x12_3456, 0xff12_3456_u32);
    let contents = read("a.pcd", file("FIELDS x y z rgb", 3, "ascii", body.as_bytes()));
    assert_eq!(*clouds(&contents)[0].colors, [[0x12, 0x34, 0x56]; 3]);
}

#[test]
fn only_an_organised_cloud_before_a_camera_is_optical() {
    let up = |height: u32, body: &str| {
        read("a.pcd", file(&format!("FIELDS x y z\nHEIGHT {height}"), 2, "ascii", body.as_bytes())).info.up
    };
    assert_eq!(up(2, "0 0 1\n1 1 2"), UpAxis::NegativeY);
    assert_eq!(up(1, "0 0 1\n1 1 2"), UpAxis::Z);
    assert_eq!(up(2, "0 0 -1\n1 1 2"), UpAxis::Z);
    assert_eq!(up(2, "0 0 1\n90 1 2"), UpAxis::Z);
}

#[test]
fn a_large_cloud_is_split_into_rows_in_order() {
    let count = POINTS_PER_ROW + 1;
    let mut body = vec![0; 7 * count];
    body[7 * POINTS_PER_ROW..].copy_from_slice(&[1, 2, 3, 6, 5, 4, 0]);
    let contents = read("a.pcd", file("FIELDS x y z rgb\nSIZE 1 1 1 4\nTYPE U U U U", count, "binary", &body));
    let rows = clouds(&contents);
    assert_eq!(rows.iter().map(|row| row.positions.len()).collect::<Vec<_>>(), [POINTS_PER_ROW, 1]);
    assert_eq!((rows[1].positions[0].to_array(), rows[1].colors[0]), ([1.0, 2.0, 3.0], [4, 5, 6]));
}

#[test]
fn lines_are_whole_across_the_blocks_of_a_long_file() {
    let body: String = (0..40_000).map(|x| format!("{} 0.5 -1\r\n", x % 500)).collect();
    let contents = read("a.pcd", file("FIELDS x y z", 40_000, "ascii", body.as_bytes()));
    assert!(positions(&contents).into_iter().eq((0..40_000).map(|x| [f64::from(x % 500), 0.5, -1.0])));
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let vast = 1 << 60;
    assert_refused("a.pcd", file("FIELDS x y z", vast, "binary", &[0; 24]), "but the file holds 2");
    assert_refused("a.pcd", file("FIELDS x y z", vast, "ascii", b"1 2 3\n"), "line 4: the file ends after 1 of");
    let claim = [&2u32.to_le_bytes()[..], &3_600_000_000u32.to_le_bytes(), &[0, 0]].concat();
    assert_refused("a.pcd", file("FIELDS x y z", 300_000_000, "binary_compressed", &claim), "holds 1 of the");
}

#[test]
fn faults_name_their_line() {
    assert_refused("a.pcd", ASCII.replace("1 2 3 10", "1 2 10"), "line 11: a point needs 4 values, but the line has 3");
    assert_refused("a.pcd", ASCII.replace("6.5", "6,5"), "line 13: \"6,5\" is not a number");
    assert_refused("a.pcd", ASCII.replace("x y z", "x y w"), "one z coordinate");
    assert!(read("a.pcd", format!("{ASCII}7 8 9 1\n")).warnings[0].contains("after the 3 points"));
}

#[test]
fn other_fields_become_attributes_that_stay_with_their_points() {
    let fields = "FIELDS x y z _ ring pair descriptor reflectivity\nSIZE 1 1 4 1 2 1 1 1\nTYPE U U F U U U U U\nCOUNT 1 1 1 2 1 2 5 1";
    let point = |z: f32, ring: u8| [&[1, 2][..], &z.to_le_bytes(), &[0, 0, ring, 1, 3, 4], &[9; 5], &[50]].concat();
    let text = "1 2 nan 263 3 4 9 9 9 9 9 50\n1 2 3 0 0 264 3 4 9 9 9 9 9 50";
    for (encoding, body) in [("binary", [point(f32::NAN, 7), point(3.0, 8)].concat()), ("ascii", text.into())] {
        let contents = read("a.pcd", file(fields, 2, encoding, &body));
        assert_eq!(["ring", "pair_0", "pair_1"].map(|name| attribute(&contents, name)), [[264.0], [3.0], [4.0]]);
        assert_eq!((clouds(&contents)[0].attributes.len(), clouds(&contents)[0].intensities[0]), (3, 50.0));
    }
}

#[test]
fn fewer_points_than_the_file_has_room_for_are_announced() {
    let warnings = |fields: &str, body: &[f32]| read("a.pcd", file(fields, 1, "binary", &floats(body))).warnings;
    assert!(warnings("FIELDS x y z", &[1.0; 6])[0].contains("12 bytes follow"));
    assert!(warnings("FIELDS x y z\nWIDTH 2\nHEIGHT 2", &[1.0; 3])[0].contains("WIDTH × HEIGHT is 4"));
    assert!(warnings("FIELDS x y z", &[1.0, 1.0, 1.0, 0.0, 0.0, 0.0]).is_empty());
}
