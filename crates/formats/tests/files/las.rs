use std::io::Cursor;

use canvas_model::UpAxis;
use glam::DVec3;
use laz::{LasZipCompressor, LazItemRecordBuilder, LazVlr, LazVlrBuilder};
use serde_json::json;

use crate::{assert_refused, attribute, clouds, positions, read, try_read_among};

const RECORD_BYTES: [usize; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];
const OFFSET: [f64; 3] = [600_000.0, 5_000_000.0, 0.0];

/// Coordinates are in millimetres from `OFFSET`.
#[derive(Clone)]
pub struct Survey {
    format: u8,
    points: Vec<([i32; 3], [u16; 3])>,
    extra: Vec<u8>,
    records: Vec<(&'static str, u16, Vec<u8>)>,
}

fn put(bytes: &mut [u8], at: usize, value: &[u8]) {
    bytes[at..at + value.len()].copy_from_slice(value);
}

pub fn survey(format: u8) -> Survey {
    let points = (0..5).map(|index| ([1000 * index, -500, 250], [257 * 10, 257 * 20, 65_535])).collect();
    Survey { format, points, extra: Vec::new(), records: Vec::new() }
}

/// Points a millimetre apart.
pub fn line_of(count: usize) -> Survey {
    Survey { points: (0..count as i32).map(|x| ([x, 0, 0], [0; 3])).collect(), ..survey(0) }
}

impl Survey {
    fn record(&self, (position, color): &([i32; 3], [u16; 3])) -> Vec<u8> {
        let mut bytes = vec![0; RECORD_BYTES[usize::from(self.format)]];
        put(&mut bytes, 0, position.map(i32::to_le_bytes).as_flattened());
        put(&mut bytes, 12, &700u16.to_le_bytes());
        // The second of three returns, of class 6, with flags set beside them.
        let mut at = if self.format < 6 { 20 } else { 22 };
        put(&mut bytes, 14, if self.format < 6 { &[0b01_011_010, 0b010_00110] } else { &[0x32, 0x02, 6] });
        if ![0, 2].contains(&self.format) {
            put(&mut bytes, at, &400_000_000.000_001f64.to_le_bytes());
            at += 8;
        }
        if self.has_color() {
            put(&mut bytes, at, color.map(u16::to_le_bytes).as_flattened());
        }
        [bytes, self.extra.clone()].concat()
    }

    fn has_color(&self) -> bool {
        [2, 3, 5, 7, 8, 10].contains(&self.format)
    }

    fn header(&self) -> Vec<u8> {
        let (size, minor) = if self.format < 6 { (227u16, 2) } else { (375, 4) };
        let mut bytes = vec![0; size.into()];
        put(&mut bytes, 0, b"LASF");
        put(&mut bytes, 24, &[1, minor]);
        put(&mut bytes, 94, &size.to_le_bytes());
        put(&mut bytes, 100, &[self.records.len() as u8, 0, 0, 0, self.format]);
        put(&mut bytes, 105, &(self.record(&self.points[0]).len() as u16).to_le_bytes());
        put(&mut bytes, if minor == 4 { 247 } else { 107 }, &(self.points.len() as u32).to_le_bytes());
        put(
            &mut bytes,
            131,
            &[[0.001; 3], OFFSET].as_flattened().iter().flat_map(|one| one.to_le_bytes()).collect::<Vec<_>>(),
        );
        for (user, id, data) in &self.records {
            let mut head = [0; 54];
            put(&mut head, 2, user.as_bytes());
            put(&mut head, 18, [*id, data.len() as u16].map(u16::to_le_bytes).as_flattened());
            bytes.extend(head.iter().chain(data));
        }
        let first_point = bytes.len() as u32;
        put(&mut bytes, 96, &first_point.to_le_bytes());
        bytes
    }

    pub fn las(&self) -> Vec<u8> {
        self.header().into_iter().chain(self.points.iter().flat_map(|point| self.record(point))).collect()
    }

    /// In chunks of two points or, as COPC has them, of sizes that the table lists.
    pub fn laz(&self, is_variable: bool) -> Vec<u8> {
        self.laz_in_chunks_of((!is_variable).then_some(2))
    }

    pub fn laz_in_chunks_of(&self, size: Option<u32>) -> Vec<u8> {
        let items = LazItemRecordBuilder::default_for_point_format_id(self.format, self.extra.len() as u16).unwrap();
        let builder = LazVlrBuilder::new(items);
        let description = match size {
            Some(size) => builder.with_fixed_chunk_size(size).build(),
            None => builder.with_variable_chunk_size().build(),
        };
        let (mut packed, mut record) = (self.clone(), Vec::new());
        description.write_to(&mut record).unwrap();
        packed.records.push((LazVlr::USER_ID, LazVlr::RECORD_ID, record));
        let mut file = Cursor::new(packed.header());
        file.get_mut()[104] |= 0x80;
        file.set_position(file.get_ref().len() as u64);
        let mut compressor = LasZipCompressor::new(file, description).unwrap();
        for (index, point) in self.points.iter().enumerate() {
            compressor.compress_one(&self.record(point)).unwrap();
            if size.is_none() && index % 3 == 0 {
                compressor.finish_current_chunk().unwrap();
            }
        }
        compressor.done().unwrap();
        compressor.into_inner().into_inner()
    }
}

#[test]
fn every_point_format_reads_alike_plain_and_compressed() {
    for survey in (0..=10).map(survey) {
        let contents = read("a", survey.las());
        let expected: Vec<_> = (0..5).map(|x| [600_000.0 + f64::from(x), 4_999_999.5, 0.25]).collect();
        assert_eq!((positions(&contents), contents.info.up), (expected, UpAxis::Z));
        assert_eq!(*clouds(&contents)[0].intensities, [700.0; 5]);
        assert_eq!(clouds(&contents)[0].colors.first(), survey.has_color().then_some(&[10, 20, 255]));
        let first = |name| attribute(&contents, name).first().copied();
        assert_eq!(["classification", "return_number", "number_of_returns"].map(first), [6.0, 2.0, 3.0].map(Some));
        assert_eq!(first("gps_time"), (![0, 2].contains(&survey.format)).then_some(400_000_000.000_001));
        assert_eq!((first("user_data"), first("withheld"), contents.warnings.len()), (None, None, 0));
        for is_variable in [false, true] {
            assert_eq!(read("a", survey.laz(is_variable)).entries, contents.entries, "format {}", survey.format);
        }
    }
}

#[test]
fn the_extended_count_serves_where_the_legacy_one_is_zero() {
    let file = survey(6).las();
    assert_eq!(file[107..111], [0; 4]);
    let expected = json!({"kind": "points", "points": 5, "stored_points": 5, "min": [600_000.0, 4_999_999.5, 0.25],
        "max": [600_004.0, 4_999_999.5, 0.25], "has_color": false, "version": "1.4", "point_format": 6});
    assert_eq!(json!(read("a.las", file).summary), expected);
}

#[test]
fn the_depth_of_colours_is_told_for_the_whole_file_unless_it_is_given() {
    let colors = |brightest: u16, part| {
        let points = vec![([0; 3], [200, 0, 0]), ([1; 3], [0, brightest, 0])];
        let contents = try_read_among(&[("a.las", &Survey { points, ..survey(2) }.las())], part);
        contents.map(|contents| clouds(&contents)[0].colors.to_vec())
    };
    assert_eq!(colors(255, None).unwrap(), [[200, 0, 0], [0, 255, 0]]);
    assert_eq!(colors(65_535, None).unwrap(), [[1, 0, 0], [0, 255, 0]]);
    assert_eq!(colors(255, Some("16-bit")).unwrap(), [[1, 0, 0], [0, 1, 0]]);
    assert_eq!(colors(256, Some("8-bit")).unwrap(), [[200, 0, 0], [0, 255, 0]]);
    assert!(colors(255, Some("9-bit")).unwrap_err().contains("\"8-bit\" or \"16-bit\""));
    let black = Survey { points: vec![([0; 3], [0; 3])], ..survey(2) };
    assert_eq!(read("a.las", black.las()).summary["has_color"], false);
}

#[test]
fn a_survey_hundreds_of_kilometres_wide_keeps_its_millimetres_and_each_points_colour() {
    let mut random = fastrand::Rng::with_seed(3);
    let points: Vec<_> = (0..256).map(|index| ([(); 3].map(|()| random.i32(..) / 8), [index, 0, 0])).collect();
    let contents = read("a.las", Survey { points: points.clone(), ..survey(2) }.las());
    let indices: Vec<_> = clouds(&contents).iter().flat_map(|row| row.colors.iter().map(|color| color[0])).collect();
    assert_eq!(indices.len(), points.len());
    for (found, index) in positions(&contents).into_iter().zip(indices) {
        let error = |axis: usize| found[axis] - OFFSET[axis] - f64::from(points[usize::from(index)].0[axis]) / 1000.0;
        assert!((0..3).all(|axis| error(axis).abs() < 0.000_25), "{found:?}");
    }
}

#[test]
fn extra_bytes_are_named_scaled_and_never_taken_for_a_coordinate() {
    let descriptor = |name: &str, kind: u8, options: u8| {
        let mut bytes = vec![0; 192];
        put(&mut bytes, 2, &[&[kind, options], name.as_bytes()].concat());
        put(&mut bytes, 112, &0.5f64.to_le_bytes());
        put(&mut bytes, 136, &100f64.to_le_bytes());
        bytes
    };
    let descriptors =
        [descriptor("", 0, 1), descriptor("z", 4, 24), descriptor("pair", 11, 0), descriptor("lost", 10, 0)];
    let records = vec![("LASF_Spec", 4, descriptors.concat())];
    for survey in
        [1, 6].map(|format| Survey { extra: vec![9, 0xfe, 0xff, 7, 8], records: records.clone(), ..survey(format) })
    {
        let contents = read("a.laz", survey.laz(false));
        assert_eq!(["z", "pair_0", "pair_1"].map(|name| attribute(&contents, name)[4]), [99.0, 7.0, 8.0]);
        assert!(positions(&contents)[0][2] == 0.25 && contents.warnings[0].contains("extra bytes"));
    }
}

#[test]
fn feet_are_stated_from_keys_or_from_text() {
    let unit = |id: u16, data: &[u8]| {
        let contents = read("a.las", Survey { records: vec![("LASF_Projection", id, data.into())], ..survey(0) }.las());
        contents.summary.get("unit").cloned().zip(contents.info.unit)
    };
    let keys = |code: u16| [1, 1, 0, 1, 3076, 0, 1, code].map(u16::to_le_bytes);
    assert_eq!(unit(34735, keys(9002).as_flattened()).unwrap(), ("foot".into(), DVec3::splat(0.3048)));
    assert_eq!(unit(34735, keys(9001).as_flattened()), None);
    let text = br#"COMPD_CS["a",PROJCS["b",GEOGCS["c",UNIT["degree",0.0174532925199433]],UNIT["ftUS",0.304800609601219]],VERT_CS["d",UNIT["m",1]]]"#;
    assert_eq!(unit(2112, text).unwrap(), ("US survey foot".into(), DVec3::splat(1200.0 / 3937.0).with_z(1.0)));
}

#[test]
fn a_survey_that_is_cut_short_or_miscounted_is_never_shown_as_whole() {
    for whole in [survey(3).las(), survey(3).laz(false), survey(7).laz(true)] {
        (4..whole.len() - 4).step_by(7).for_each(|length| assert_refused("a.las", &whole[..length], "byte "));
    }
    let counted = |mut file: Vec<u8>, count: u32| {
        put(&mut file, 107, &count.to_le_bytes());
        file
    };
    assert_refused("a.las", counted(survey(0).las(), u32::MAX), "but the file holds 5");
    assert!(read("a.las", counted(survey(0).las(), 3)).warnings[0].contains("room for 5 points"));
    assert_refused("a.laz", counted(survey(0).laz(false), u32::MAX), "too many for");
    assert_refused("a.laz", counted(survey(0).laz(false), 7), "but the chunks hold 6");
    assert_refused("a.laz", counted(survey(0).laz(false), 4), "the chunks hold more than the 4");
}
