use crate::{assert_refused, attribute, clouds, floats, positions, read};

pub fn kitti() -> Vec<u8> {
    floats(&[[10.5, -2.0, -1.5, 0.25]; 5].concat())
}

#[test]
fn a_kitti_scan_has_four_floats_for_each_point() {
    let contents = read("000000.bin", kitti());
    assert_eq!(positions(&contents), [[10.5, -2.0, -1.5]; 5]);
    assert_eq!(*clouds(&contents)[0].intensities, [0.25; 5]);
}

#[test]
fn a_scan_may_start_as_marked_text_does() {
    let x = f32::from_le_bytes([0xff, 0xfe, 0x20, 0x41]);
    assert_eq!(positions(&read("a.bin", floats(&[x, 1.0, 2.0, 0.0]))), [[x.into(), 1.0, 2.0]]);
}

#[test]
fn five_floats_are_told_by_their_name_or_their_values() {
    for (name, y, count) in [("a.pcd.bin", 2.0, 4), ("a.bin", -2.0, 4), ("a.bin", 2.0, 40)] {
        let contents = read(name, floats(&[10.5, y, 1.5, 80.0, 31.0].repeat(count)));
        assert_eq!(positions(&contents), vec![[10.5, y.into(), 1.5]; count]);
        assert_eq!(attribute(&contents, "ring"), vec![31.0; count]);
    }
}

#[test]
fn the_width_of_points_in_no_order_is_told_even_if_no_value_is_negative() {
    let mut random = fastrand::Rng::with_seed(1);
    for spans in [&[9.0, 9.0, 9.0, 1.0][..], &[9.0, 9.0, 9.0, 255.0, 31.0], &[9.0, 9.0, 3.0, 255.0, 255.0, 255.0]] {
        let file = floats(&spans.repeat(120).iter().map(|span| span * random.f32()).collect::<Vec<_>>());
        let summary = read("a.bin", &file).summary;
        assert_eq!((&summary["points"], &summary["has_color"]), (&120.into(), &(spans.len() == 6).into()));
        assert_refused("a.bin", &file[..file.len() - 4], "cut short");
    }
}

#[test]
fn other_binary_files_and_cut_scans_are_refused() {
    let indices: Vec<u8> = (0..64u32).flat_map(u32::to_le_bytes).collect();
    for bytes in [indices, floats(&[1.0, 2.0, 3.0].repeat(60)), vec![0; 80], b"Sixteen letters.".repeat(5)] {
        assert_refused("a.bin", bytes, "this is not a lidar scan");
    }
    assert_refused("a.bin", &kitti()[..60], "byte 48: the file is cut short");
}
