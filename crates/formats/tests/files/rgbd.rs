use std::{fs, path::Path};

use canvas_formats::Contents;
use canvas_model::{Entry, LayerData, Mode, Pinhole, UpAxis};
use glam::DVec3;
use image::{ImageBuffer, Luma, RgbImage};
use serde_json::json;

use crate::trajectory::{assert_warns, layer, poses_at};

const DEPTH: &str = "pose/camera/depth";

/// A camera that slides along X under a ceiling 2 m above it. The last frame is after the ground truth.
fn sequence(name: &str) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("data").suffix(name).tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    for index in 0..3 {
        RgbImage::new(8, 6).save(folder.path().join(format!("rgb{index}.png"))).unwrap();
        let depth = ImageBuffer::from_fn(8, 6, |x, _| Luma([if x == 0 { 0 } else { 10_000_u16 }]));
        depth.save(folder.path().join(format!("depth{index}.png"))).unwrap();
    }
    write("rgb.txt", "# color images\n10.04 rgb0.png\n10.16 rgb1.png\n10.5 rgb2.png\n");
    write("depth.txt", "10.05 depth0.png\r\n10.15 depth1.png\r\n10.51 depth2.png\r\n");
    write("groundtruth.txt", "10.0 0 0 1 0 0 0 1\n10.2 2 0 1 0 0 0 1\n");
    folder
}

fn try_open(path: &Path) -> Result<Contents, String> {
    crate::seed::save_files(path);
    let mut contents = canvas_formats::read(path, &mut |_| {}).map_err(|error| error.to_string())?;
    let frames = contents.frames.take().unwrap();
    contents.entries.extend((0..frames.count).flat_map(|index| (frames.read)(index).unwrap()));
    contents.entries.iter().for_each(|entry| entry.check().unwrap());
    Ok(contents)
}

fn open(path: &Path) -> Contents {
    try_open(path).unwrap()
}

fn milliseconds(contents: &Contents, path: &str) -> Vec<u64> {
    layer(contents, path).iter().map(|(time, _)| time.nanos / 1_000_000).collect()
}

fn depth_mode(contents: &Contents) -> Option<Mode> {
    contents.entries.iter().find_map(|entry| match entry {
        Entry::Declare(spec) if spec.key.path == DEPTH => Some(spec.mode),
        _ => None,
    })
}

#[test]
fn frames_take_the_depths_time_and_a_blended_pose() {
    let folder = sequence("_freiburg1_room");
    let contents = open(folder.path());
    assert_eq!(milliseconds(&contents, "pose/camera/rgb"), [10_050, 10_150, 10_510]);
    assert_eq!((milliseconds(&contents, DEPTH), depth_mode(&contents)), (vec![10_050, 10_150], Some(Mode::Accumulate)));
    assert_eq!(contents.warnings, ["1 depth images lie outside the ground truth or in its gaps, and are not fused"]);
    assert_eq!((&contents.summary["depth_images"], &contents.summary["fused_frames"]), (&json!(3), &json!(2)));

    let pose = poses_at(&contents, "pose")[1].1;
    assert!(pose.position.abs_diff_eq(DVec3::new(1.5, 0.0, 1.0), 1e-9) && pose.rotation * DVec3::NEG_Z == DVec3::Z);
    assert!(matches!(layer(&contents, DEPTH)[0].1, LayerData::Depth(depth) if depth.metres[..2] == [0.0, 2.0]));
    let optics = layer(&contents, "pose/camera")[0].1;
    assert!(matches!(optics, LayerData::Camera(camera) if (camera.fx * 80.0 - 517.3).abs() < 1e-3));
    let bounds = contents.info.bounds.unwrap();
    assert_eq!((bounds.min.z, bounds.max.z, contents.info.up), (1.0, 3.0, UpAxis::Z));
}

#[test]
fn any_of_its_lists_opens_the_folder() {
    let folder = sequence("_freiburg2");
    let expected = open(folder.path()).entries;
    let pairs = "10.05 depth0.png 10.04 rgb0.png\n10.15 depth1.png 10.16 rgb1.png\n10.51 depth2.png 10.5 rgb2.png\n";
    fs::write(folder.path().join("associations.txt"), pairs).unwrap();
    for name in ["rgb.txt", "depth.txt", "associations.txt"] {
        assert_eq!(open(&folder.path().join(name)).entries, expected, "{name}");
    }
    fs::remove_file(folder.path().join("rgb.txt")).unwrap();
    assert_eq!(open(folder.path()).entries, expected);
}

#[test]
fn the_camera_is_calibrated_or_said_to_be_assumed() {
    let folder = sequence("_kitchen");
    assert_warns(&open(folder.path()), "a Kinect's is assumed");
    fs::write(folder.path().join("calibration.txt"), "7 6 3.5 2.5\n").unwrap();
    let camera = LayerData::Camera(Pinhole { width: 8, height: 6, fx: 7.0, fy: 6.0, cx: 4.0, cy: 3.0 });
    assert_eq!(layer(&open(folder.path()), "pose/camera")[0].1, &camera);
    fs::write(folder.path().join("calibration.txt"), "7 0 3.5 2.5\n").unwrap();
    assert!(try_open(folder.path()).unwrap_err().contains("calibration.txt: the focal lengths must be positive"));
}

#[test]
fn without_true_poses_nothing_is_fused() {
    let folder = sequence("_fr3");
    fs::write(folder.path().join("groundtruth.txt"), "99 0 0 1 0 0 0 1\n").unwrap();
    assert_warns(&open(folder.path()), "has no poses at the times of the images");
    fs::remove_file(folder.path().join("groundtruth.txt")).unwrap();
    let contents = open(folder.path());
    assert_warns(&contents, "not fused");
    assert_eq!((milliseconds(&contents, DEPTH).len(), depth_mode(&contents)), (3, Some(Mode::Latest)));
    assert_eq!(contents.info.up, UpAxis::NegativeY);
}

#[test]
fn missing_and_damaged_files_are_named() {
    let folder = sequence("_fr1");
    let path = |name: &str| folder.path().join(name);
    fs::remove_file(path("rgb1.png")).unwrap();
    fs::copy(path("rgb0.png"), path("depth0.png")).unwrap();
    let contents = open(folder.path());
    assert_warns(&contents, "1 of the 6 listed images are missing, starting with \"rgb1.png\"");
    assert_warns(&contents, "depth0.png: a depth image must be a 16-bit grey PNG");
    assert_eq!((milliseconds(&contents, "faults"), milliseconds(&contents, DEPTH)), (vec![10_050], vec![10_150]));
    fs::write(path("groundtruth.txt"), "10 0 0 1 0 0 0 1\n11 0 0 0 0 0 1\n").unwrap();
    assert!(try_open(folder.path()).unwrap_err().contains("groundtruth.txt: line 2: found 7 columns"));
    fs::write(path("depth.txt"), "10.05 depth0.png\n10.15 dep").unwrap();
    assert!(try_open(folder.path()).unwrap_err().contains("depth.txt: line 2: \"10.15 dep\" is not"));
}
