use canvas_model::UpAxis;

use crate::{assert_refused, attribute, clouds, floats, positions, read};

const POINTS: [[f64; 3]; 2] = [[1.0, 2.0, 3.0], [4.0, -5.0, 6.0]];
const BY_POINT: [f32; 6] = [1.0, 2.0, 3.0, 4.0, -5.0, 6.0];
const BY_AXIS: [f32; 6] = [1.0, 4.0, 2.0, -5.0, 3.0, 6.0];

fn file(version: u8, kind: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': {kind}, 'fortran_order': {order}, 'shape': ({shape}), }}  \n");
    let length = (header.len() as u32).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &length[..if version == 1 { 2 } else { 4 }], header.as_bytes(), data].concat()
}

pub fn plain(shape: &str, values: &[f32]) -> Vec<u8> {
    file(1, "'<f4'", false, shape, &floats(values))
}

pub fn structured() -> Vec<u8> {
    let kind = "[('name', '<U2'), (('Title', 'X'), '>f8'), ('', '|V1'), ('rest', [('y', '<i2'), ('z', '|u1')]), \
        ('rgb', '|u1', (3,)), ('größe', '<f4')]";
    let item = [&[0; 8][..], &1.5f64.to_be_bytes(), &[0, 0xfe, 0xff, 3, 10, 20, 30], &floats(&[0.5])].concat();
    file(3, kind, false, "2,", &item.repeat(2))
}

#[test]
fn every_order_of_axes_and_of_memory_gives_the_same_points() {
    let cases = [
        (1, false, "2, 3", BY_POINT),
        (2, true, "2L, 3L", BY_AXIS),
        (3, false, "3, 2", BY_AXIS),
        (1, true, "3, 2", BY_POINT),
        (1, false, "1, 3, 2", BY_AXIS),
        (1, false, "2, 1, 3", BY_POINT),
    ];
    for (version, is_fortran, shape, values) in cases {
        assert_eq!(
            positions(&read("a", file(version, "'<f4'", is_fortran, shape, &floats(&values)))),
            POINTS,
            "{shape}"
        );
    }
}

#[test]
fn every_type_of_number_is_read() {
    let halves = [0x3c00u16, 0x4000, 0x4200, 0x4400, 0xc500, 0x4600];
    let cases = [
        ("'<f2'", halves.map(u16::to_le_bytes).concat()),
        ("'>f8'", BY_POINT.map(|value| f64::from(value).to_be_bytes()).concat()),
        ("'>i2'", BY_POINT.map(|value| (value as i16).to_be_bytes()).concat()),
        ("'<i8'", BY_POINT.map(|value| (value as i64).to_le_bytes()).concat()),
    ];
    for (kind, data) in cases {
        assert_eq!(positions(&read("a.npy", file(1, kind, false, "2, 3", &data))), POINTS, "{kind}");
    }
}

#[test]
fn later_columns_are_told_by_their_values() {
    let point = |later: &[f32]| read("a.npy", plain(&format!("1, {}", 3 + later.len()), &[&[0.0; 3], later].concat()));
    assert_eq!(*clouds(&point(&[0.5]))[0].intensities, [0.5]);
    for later in
        [&[1.0, 0.2, 0.4][..], &[255.0, 51.0, 102.0], &[255.0, 51.0, 102.0, 900.0], &[-9.0, 255.0, 51.0, 102.0]]
    {
        let contents = point(later);
        assert_eq!(*clouds(&contents)[0].colors, [[255, 51, 102]]);
        assert_eq!(contents.warnings.len(), later.len() - 3);
    }
    let with_normal = point(&[0.0, -1.0, 0.0]);
    assert!(attribute(&with_normal, "ny") == [-1.0] && with_normal.summary["has_color"] == false);
}

#[test]
fn an_image_of_points_before_a_camera_is_optical() {
    let contents = read("a.npy", plain("2, 2, 3", &[[0.0, 0.5, 2.0], [f32::NAN; 3]].concat().repeat(2)));
    assert_eq!((contents.info.up, positions(&contents).len()), (UpAxis::NegativeY, 2));
}

#[test]
fn structured_fields_are_found_by_name() {
    let contents = read("a.npy", structured());
    assert_eq!(positions(&contents), [[1.5, -2.0, 3.0]; 2]);
    assert_eq!((clouds(&contents)[0].colors[1], attribute(&contents, "größe")), ([10, 20, 30], vec![0.5; 2]));
}

#[test]
fn other_arrays_are_refused_with_the_cause() {
    assert_refused("a.npy", plain("6,", &BY_POINT), "shape (6) is not points");
    assert_refused("a.npy", plain("20, 20", &[0.0; 400]), "a depth image needs a camera");
    assert_refused("a.npy", plain("0, 3", &[]), "the array is empty");
    assert_refused("a.npy", plain("99999999999999999, 999, 3", &BY_POINT), "but the file holds 24");
    assert_refused("a.npy", file(1, "'|u1'", false, "2, 2, 3", &[0; 12]), "is an image");
    assert_refused("a.npy", file(1, "'|O'", false, "2, 3", &[0; 48]), "pickled");
    assert_refused("a.npy", file(1, "'<c8'", false, "2, 3", &[0; 48]), "real numbers");
    assert_refused("a.npy", file(1, &"[".repeat(9999), false, "2, 3", &[]), "nested more than");
    assert!(read("a.npy", plain("1, 3", &BY_POINT)).warnings[0].contains("12 bytes follow"));
}
