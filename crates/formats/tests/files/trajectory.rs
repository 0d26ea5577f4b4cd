use canvas_formats::Contents;
use canvas_model::{Entry, LayerData, Pose, Time, UpAxis};
use glam::DVec3;
use serde_json::json;

use crate::{assert_refused, read};

const HEADER: &str = "timestamp tx ty tz qx qy qz qw\n";
pub const PLAIN: &str = "1700000000.000000001 1 2 3 0 0 0 1\n1700000000.500000001 1 5 7 0 0.6 0 0.8\n";

fn poses(contents: &Contents) -> Vec<(Time, Pose)> {
    let pose = |entry: &Entry| match entry {
        Entry::Row(row) => {
            if let LayerData::Pose(pose) = row.data {
                Some((row.time, pose))
            } else {
                None
            }
        }
        Entry::Declare(_) => None,
    };
    contents.entries.iter().filter_map(pose).collect()
}

#[test]
fn stamps_are_exact_and_poses_look_along_negative_z() {
    let contents = read("a.txt", PLAIN);
    let expected = json!({"kind": "trajectory", "poses": 2, "length_m": 5.0, "min": [1.0, 2.0, 3.0],
        "max": [1.0, 5.0, 7.0], "duration_s": 0.5});
    assert_eq!(json!(contents.summary), expected);
    assert_eq!((contents.info.up, contents.info.agent.as_deref()), (UpAxis::Z, Some("pose")));
    let (time, pose) = poses(&contents)[1];
    assert_eq!(time, Time { step: 1, nanos: 1_700_000_000_500_000_001 });
    assert!((pose.rotation * DVec3::NEG_Z).abs_diff_eq(DVec3::new(0.96, 0.0, 0.28), 1e-9));
    assert!((pose.rotation * DVec3::Y).abs_diff_eq(DVec3::NEG_Y, 1e-9));
}

#[test]
fn a_trajectory_that_starts_at_the_identity_is_optical() {
    assert_eq!(read("a.txt", PLAIN.replace("1 2 3", "0 0 0")).info.up, UpAxis::NegativeY);
    let odometry = PLAIN.replace("1 2 3", "0 0 0").replace("1 5 7", "60 40 0.3");
    assert_eq!(read("a.txt", odometry).info.up, UpAxis::Z, "unless it is level in Z");
}

#[test]
fn the_ways_that_people_save_a_table_read_alike() {
    let headed = format!("{HEADER}{PLAIN}");
    let forms = [
        format!("# made by hand\n# {HEADER}\n{}\n\n", PLAIN.replace('\n', " # a note\n")),
        format!("\u{feff}{}", headed.replace('\n', "\r\n")),
        headed.replace('\n', "\r"),
        headed.replace(' ', "\t"),
        headed.replace(' ', ", "),
        headed.replace(' ', ";").replace('.', ","),
        format!("Run 3 of 2024,,\n,,\n{}", headed.replace(' ', ",").replace('\n', ",,\n")),
        PLAIN.replace("1700000000.5", "17000000005").replace("500000001 ", "500000001e-9 "),
        "id,qw,qx,qy,qz,time,x,y,z\na,1,0,0,0,1700000000.000000001,1,2,3\nb,.8,0,.6,0,1700000000.500000001,1,5,7"
            .into(),
    ];
    let expected = poses(&read("a.txt", PLAIN));
    for form in forms {
        let contents = read("a.csv", &form);
        assert_eq!((poses(&contents), contents.warnings), (expected.clone(), vec![]), "{form}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(poses(&read("a.txt", utf16)), expected);
}

#[test]
fn what_is_corrected_is_announced() {
    let reversed: Vec<_> = PLAIN.lines().rev().collect();
    let in_nanoseconds = PLAIN.replace("1700000000.", "1700000000");
    let cases = [
        (reversed.join("\n"), "sorted"),
        (in_nanoseconds.replace("0000001 ", "0000001.000000 "), "nanoseconds"),
        (format!("{HEADER}{in_nanoseconds}").replace(' ', ","), "nanoseconds"),
        (PLAIN.replace("0.000", "0000.").replace("0.500", "0500."), "milliseconds"),
    ];
    for (file, warning) in cases {
        let contents = read("a.txt", &file);
        assert_eq!(poses(&contents), poses(&read("a.txt", PLAIN)), "{file}");
        assert!(contents.warnings[0].contains(warning), "{:?}", contents.warnings);
    }
}

#[test]
fn a_lost_pose_is_skipped_and_counted() {
    let summary = read("a.txt", format!("{PLAIN}1700000001 nan -nan(ind) nan 0 0 0 1")).summary;
    assert_eq!((&summary["poses"], &summary["skipped_points"]), (&json!(2), &json!(1)));
}

#[test]
fn other_layouts_are_refused_by_name() {
    let row = "1700000000000000000,1,2,3,1,0,0,0";
    let header = "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []";
    assert_refused("a.csv", row, "EuRoC");
    assert_refused("a.csv", format!("{row}{}", ",0".repeat(9)), "EuRoC");
    assert_refused("a.csv", format!("{header}\n{row}"), "EuRoC");
    assert_refused("a.txt", format!("{header}\n{row}").replace(',', " "), "EuRoC");
    assert_refused("a.csv", format!("# timestamp[ns],tx,ty,tz,qw,qx,qy,qz\n{row}"), "EuRoC");
    assert_refused("a.txt", "# columns: t x y z qw qx qy qz\n1.5 1 2 3 1 0 0 0", "qw first");
    assert_refused("a.txt", "1 0 0 4 0 1 0 5 0 0 1 6", "KITTI");
}

#[test]
fn faults_name_their_line() {
    assert_refused("a.txt", PLAIN.replace("1 5 7", "1 5"), "line 2: found 7 columns, but need 8");
    assert_refused("a.txt", PLAIN.replace("1 2 3", "1 2 x"), "line 1: \"x\" is not a number");
    assert_refused("a.txt", PLAIN.replace("1700000000.000000001", "#REF!"), "line 1: \"#REF!\" is not a time stamp");
    assert_refused("a.txt", PLAIN.replace("0.6", "6"), "line 2: qx qy qz qw is not a rotation");
    assert_refused("a.txt", HEADER, "no line holds a TUM pose");
}
