use std::{f64::consts::FRAC_PI_2, io::Cursor};

use canvas_formats::{Contents, write};
use canvas_model::{LayerData, Occupancy, Pose, UpAxis};
use glam::{DAffine3, DQuat, DVec3};
use serde_json::json;

use crate::{rows, try_read_among};

pub const YAML: &str =
    "image: a.pgm\nresolution: 0.5\norigin: [10, 20, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n";
/// Three wide and two high, with its only wall at the top left.
const SHADES: [u8; 6] = [0, 254, 254, 205, 205, 254];
const CELLS: [u8; 6] = [2, 1, 1, 0, 0, 1];

pub fn pgm(shades: &[u8]) -> Vec<u8> {
    [b"P5\n# by a saver\n3 2\n255\n", shades].concat()
}

/// With a palette of greys, bottom row first.
pub fn bmp() -> Vec<u8> {
    let fields = [0, 0, 54 + 1024, 40, 3, 2, 1 | 8 << 16, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes);
    let palette: Vec<u8> = (0..=255).flat_map(|shade| [shade, shade, shade, 0]).collect();
    [b"BM", fields.as_flattened(), &palette, &SHADES[3..], &[0], &SHADES[..3], &[0]].concat()
}

fn png(pixels: [[u8; 4]; 6]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::RgbaImage::from_raw(3, 2, pixels.concat()).unwrap().write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

fn open(yaml: &str, image: &[u8]) -> Result<Contents, String> {
    try_read_among(&[("a.yaml", yaml.as_bytes()), ("a.pgm", image)], None)
}

fn grid(contents: &Contents) -> &Occupancy {
    rows(contents).find_map(|data| if let LayerData::Occupancy(map) = data { Some(map) } else { None }).unwrap()
}

#[track_caller]
fn cells(yaml: &str, image: &[u8]) -> Vec<u8> {
    grid(&open(yaml, image).unwrap()).cells.to_vec()
}

/// The centre of each cell with its state, in order of place.
fn placed(map: &Occupancy, to_world: DAffine3) -> Vec<([i64; 2], u8)> {
    let place = |(index, cell): (u32, &u8)| {
        let centre = DVec3::new(f64::from(index % map.columns) + 0.5, 0.0, f64::from(index / map.columns) + 0.5);
        let at = (to_world * map.corner.affine()).transform_point3(centre * f64::from(map.resolution));
        ([at.x, at.y].map(|metres| (metres * 1e4).round() as i64), *cell)
    };
    let mut cells: Vec<_> = (0..).zip(map.cells.iter()).map(place).collect();
    cells.sort();
    cells
}

#[test]
fn the_origin_is_the_bottom_left_corner_and_the_yaw_turns_about_it() {
    let contents = open(YAML, &pgm(&SHADES)).unwrap();
    let expected = json!({"kind": "map", "width": 3, "height": 2, "resolution": 0.5, "origin": [10.0, 20.0, 0.0],
        "occupied": 1, "free": 3, "unknown": 2});
    assert_eq!((json!(contents.summary), contents.info.up, contents.warnings.len()), (expected, UpAxis::Z, 0));
    assert!(placed(grid(&contents), DAffine3::IDENTITY).contains(&([102_500, 207_500], Occupancy::OCCUPIED)));
    assert!((grid(&contents).corner.rotation * DVec3::Y).abs_diff_eq(DVec3::Z, 1e-9));

    let turned = open(&YAML.replace("20, 0", &format!("20, {FRAC_PI_2}")), &pgm(&SHADES)).unwrap();
    assert!(placed(grid(&turned), DAffine3::IDENTITY).contains(&([92_500, 202_500], Occupancy::OCCUPIED)));
    assert!(turned.info.bounds.unwrap().min.abs_diff_eq(DVec3::new(9.0, 20.0, 0.0), 1e-9));
}

#[test]
fn every_kind_of_image_gives_the_same_cells() {
    let images = [
        b"P2 3 # wide\r\n2\r\n255\r\n0 254 254 # a row\r\n205 205 254".to_vec(),
        [&b"P5\r\n3 2\r\n255\r\n"[..], &SHADES].concat(),
        [&b"P5 3 2 65535\n"[..], &SHADES.map(|shade| (u16::from(shade) * 257 / 2 * 2).to_be_bytes()).concat()].concat(),
        [&b"P6 3 2 255\n"[..], &SHADES.map(|shade| [shade; 3]).concat()].concat(),
        png([[200, 0, 0, 255], [255; 4], [255; 4], [255, 255, 105, 255], [255, 255, 255, 0], [255; 4]]),
        bmp(),
    ];
    images.iter().for_each(|image| assert_eq!(cells(YAML, image), CELLS));
    assert_eq!(cells(YAML, &pgm(b"\n\r \t\n\xff")), [2, 2, 2, 2, 2, 1]);
}

#[test]
fn negate_may_be_a_number_or_a_truth() {
    for (word, first) in [("0", 2), ("false", 2), ("1", 1), ("true", 1), ("True", 1), ("'1'", 1)] {
        assert_eq!(cells(&YAML.replace("negate: 0", &format!("negate: {word}")), &pgm(&SHADES))[0], first, "{word}");
    }
}

#[test]
fn what_a_saver_left_unset_takes_its_usual_value_with_a_warning() {
    let contents = open("image: a.pgm\nresolution: 0.5\norigin: [10, 20, -nan]", &pgm(&SHADES)).unwrap();
    assert_eq!((contents.entries, contents.warnings.len()), (open(YAML, &pgm(&SHADES)).unwrap().entries, 3));
}

#[test]
fn scale_and_raw_maps_keep_the_values_in_between() {
    for (mode, shades) in [("scale", [0, 255, 147, 147, 147, 147]), ("Raw", [100, 0, 50, 50, 50, 50])] {
        let contents = open(&format!("{YAML}mode: {mode}"), &pgm(&shades)).unwrap();
        let Some(LayerData::ValueMap(map)) = rows(&contents).last() else { panic!("no value map") };
        assert!(map.values[0].is_nan() && map.values[2..] == [50.0; 4] && map.corner == grid(&contents).corner);
        assert_eq!(["occupied", "free", "unknown", "partly_occupied"].map(|key| &contents.summary[key]), [1, 1, 0, 4]);
    }
    assert_eq!(cells(&format!("{YAML}mode: raw"), &pgm(&[101, 255, 0, 0, 0, 100])), [0, 0, 1, 1, 1, 2]);
}

#[test]
fn a_threshold_that_frees_unknown_grey_is_honoured_with_a_warning_and_a_correction() {
    let (yaml, image) = (YAML.replace("0.196", "0.25"), pgm(&SHADES));
    let honoured = open(&yaml, &image).unwrap();
    assert_eq!(*grid(&honoured).cells, [2, 1, 1, 1, 1, 1]);
    assert!(honoured.warnings[0].contains("2 cells of grey 205") && honoured.warnings[0].contains("to 0.196"));
    let corrected = try_read_among(&[("a.yaml", yaml.as_bytes()), ("a.pgm", &image)], Some("unknown-grey")).unwrap();
    assert!(*grid(&corrected).cells == CELLS && corrected.warnings.is_empty());
}

#[test]
fn an_image_and_its_yaml_find_each_other() {
    let image = pgm(&SHADES);
    for named in ["/home/robot/maps/a.pgm", "C:\\maps\\a.pgm", "./a.pgm"] {
        assert_eq!(cells(&YAML.replace("a.pgm", named), &image), CELLS);
    }
    let beside = |name, yaml: &str| try_read_among(&[("a.pgm", &image), (name, yaml.as_bytes())], None);
    assert_eq!(*grid(&beside("office.yml", YAML).unwrap()).cells, CELLS);
    assert!(beside("notes.txt", YAML).unwrap_err().contains("needs a YAML file beside it"));
    assert!(beside("a.yaml", &YAML.replace("0.5", "0")).unwrap_err().contains("\"a.yaml\" beside it: line 2"));
}

#[test]
fn faults_name_their_place() {
    let cases = [
        (YAML.replace("0.5", "0,5"), pgm(&SHADES), "line 2: resolution: \"0,5\" is not a number"),
        (YAML.replace(", 0]", "]"), pgm(&SHADES), "line 3: origin: it needs x, y and yaw"),
        (YAML.replace("0]", "0"), pgm(&SHADES), "line "),
        (format!("{YAML}mode: fuzzy"), pgm(&SHADES), "line 7: mode: \"fuzzy\""),
        (YAML.replace("image", "picture"), pgm(&SHADES), "there is no \"image\""),
        (YAML.replace("a.pgm", "b.pgm"), pgm(&SHADES), "its image \"b.pgm\": no such file"),
        (YAML.replace("a.pgm", "."), pgm(&SHADES), "not a file"),
        (YAML.into(), pgm(&SHADES[..5]), "byte 24: a 3×2 image needs 6 bytes, but the file holds 5"),
        (YAML.into(), pgm(&[0; 9]), "needs only 6 bytes"),
        (YAML.into(), b"P5 99999 2 255\n".into(), "each side must be 1 to 16384"),
        (YAML.into(), b"P2 16384 16384 255\n1 2".into(), "the image is cut short"),
        (YAML.into(), b"P2 1 1 15 16".into(), "brighter than 15"),
        (YAML.into(), bmp()[..1080].into(), "the image is cut short"),
    ];
    for (yaml, image, cause) in cases {
        let message = open(&yaml, &image).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_written_map_reads_back_cell_for_cell() {
    let first = open(&YAML.replace("0.5", "0.05").replace("20, 0", "-20.35, 0.7"), &pgm(&SHADES)).unwrap();
    let (yaml, image) = write::map::ros(grid(&first), DAffine3::IDENTITY, UpAxis::Z, "a: b.pgm").unwrap();
    let second = try_read_among(&[("a.yaml", yaml.as_bytes()), ("a: b.pgm", &image)], None).unwrap();
    assert_eq!((second.entries, second.summary, second.warnings.len()), (first.entries, first.summary, 0));
}

#[test]
fn a_map_is_written_z_up_and_unmirrored_whichever_way_it_lies() {
    let corner = Pose { position: DVec3::new(1.0, 0.3, 2.0), rotation: DQuat::from_rotation_y(0.4) };
    let map = Occupancy { corner, resolution: 0.25, columns: 3, rows: 2, cells: CELLS.to_vec().into() };
    let shift = DAffine3::from_translation(DVec3::new(5.0, 0.0, -3.0));
    for (to_world, up, turn) in [
        (shift, UpAxis::Y, FRAC_PI_2),
        (shift, UpAxis::NegativeY, -FRAC_PI_2),
        (shift * DAffine3::from_rotation_x(-FRAC_PI_2), UpAxis::Z, 0.0),
    ] {
        let (yaml, image) = write::map::ros(&map, to_world, up, "a.pgm").unwrap();
        let expected = placed(&map, DAffine3::from_rotation_x(turn) * to_world);
        assert_eq!(placed(grid(&open(&yaml, &image).unwrap()), DAffine3::IDENTITY), expected, "{up:?}");
    }
    assert!(write::map::ros(&map, shift, UpAxis::Z, "a.pgm").unwrap_err().contains("not level"));
}
