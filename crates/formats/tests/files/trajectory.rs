mod named;
mod routes;

use canvas_formats::{
    Contents,
    write::{self},
};
use canvas_model::Align;
use canvas_model::{Entry, LayerData, Pose, Time, UpAxis, lineage};
use canvas_spatial::alignment::{MAX_GAP_NANOS, Route, Statistics, compare};
use glam::{DQuat, DVec3};
use serde_json::json;

use crate::{assert_refused, read};

const HEADER: &str = "timestamp tx ty tz qx qy qz qw\n";
pub const PLAIN: &str = "1700000000.000000001 1 2 3 0 0 0 1\n1700000000.500000001 1 5 7 0 0.6 0 0.8\n";
const EUROC_HEADER: &str =
    "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z []";
const KITTI: &str = "1 0 0 0 0 1 0 0 0 0 1 0\n0.28 0 0.96 3 0 1 0 0 -0.96 0 0.28 4\n";
const SECOND: u64 = 1_000_000_000;

pub fn layer<'a>(contents: &'a Contents, path: &str) -> Vec<(Time, &'a LayerData)> {
    let row = |entry: &'a Entry| match entry {
        Entry::Row(row) if row.path == path => Some((row.time, &row.data)),
        _ => None,
    };
    contents.entries.iter().filter_map(row).collect()
}

pub fn poses_at(contents: &Contents, path: &str) -> Vec<(Time, Pose)> {
    let pose =
        |(time, data): (Time, &LayerData)| if let LayerData::Pose(pose) = data { Some((time, *pose)) } else { None };
    layer(contents, path).into_iter().filter_map(pose).collect()
}

fn poses(contents: &Contents) -> Vec<(Time, Pose)> {
    poses_at(contents, "pose")
}

fn times(file: &str) -> Vec<u64> {
    route(&read("a.csv", file)).unwrap().times
}

/// Where the marker points at the last pose, and where its top does.
#[track_caller]
fn assert_faces(contents: &Contents, ahead: DVec3, top: DVec3) {
    let frames = lineage(contents.info.agent.as_deref().unwrap());
    let turn =
        frames.fold(DQuat::IDENTITY, |below, frame| poses_at(contents, frame).last().unwrap().1.rotation * below);
    let found = [turn * DVec3::NEG_Z, turn * DVec3::Y];
    assert!(found[0].abs_diff_eq(ahead, 1e-4) && found[1].abs_diff_eq(top, 1e-4), "{found:?}");
}

#[track_caller]
pub fn assert_warns(contents: &Contents, words: &str) {
    assert!(contents.warnings.iter().any(|warning| warning.contains(words)), "{:?}", contents.warnings);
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
        headed.replace(' ', ";").replace("0.6", "0,6"),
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
fn faults_name_their_line() {
    assert_refused("a.txt", PLAIN.replace("1 5 7", "1 5"), "line 2: found 7 columns, but need 8");
    assert_refused("a.txt", PLAIN.replace("1 2 3", "1 2 x"), "line 1: \"x\" is not a number");
    assert_refused("a.txt", PLAIN.replace("1700000000.000000001", "#REF!"), "line 1: \"#REF!\" is not a time stamp");
    assert_refused("a.txt", PLAIN.replace("0.6", "6"), "line 2: qx qy qz qw is not a rotation");
    assert_refused("a.txt", HEADER, "no line holds a TUM pose");
    assert_refused("a.csv", "t,x,y,speed\n0,1,2,3\n1,1,3\n", "line 3: found 3 columns, but need 4");
    assert_refused("a.csv", "t,x,y\n0,1,234.5,2\n", "line 2: found 4 columns, but need 3");
    assert_refused("a.csv", "t;x;y\n0;1.234,5;2,5\n", "line 2: \"1.234,5\" has a point");
    assert_refused("a.csv", "t,x,y,z,qx,qy,qz\n0,1,2,3,0,0,0\n", "a quaternion without qw");
    assert_refused("a.csv", "t,x,y\n0,1,2\nt,y,x\n1,2,1\n", "line 3: \"t\" is not a time stamp");
    assert_refused("a.txt", format!("{PLAIN}{}", "1".repeat(1 << 20)), "line 3: the line is longer than the limit");
}

#[test]
fn a_tum_file_that_lacks_any_column_is_not_a_cloud() {
    for (start, lost) in [0, 1_700_000_000].into_iter().flat_map(|start| (0..8).map(move |lost| (start, lost))) {
        let row = |step: u32| {
            let line = format!("{}.5 {} 2.5 3.5 0.1 0.5 0.7 0.5", start + step, step % 3);
            let mut cells: Vec<_> = line.split(' ').collect();
            cells.remove(lost);
            cells.join(" ") + "\n"
        };
        let rows: String = (0..6).map(row).collect();
        assert_refused("a.txt", &rows, "line 1: found 7 columns, but need 8");
        assert_refused("a.txt", format!("# {HEADER}{rows}"), "line 2: found 7 columns, but need 8");
    }
}

#[test]
fn a_last_line_that_is_cut_short_is_announced() {
    let contents = read("a.txt", format!("{PLAIN}1700000001 1 5"));
    assert_eq!(contents.summary["poses"], 2);
    assert_warns(&contents, "line 3 is cut short");
}

#[test]
fn euroc_has_nanoseconds_and_qw_first() {
    let rows = "1700000000000000001,1,2,3,1,0,0,0\n1700000000500000001,1,5,7,0.8,0,0.6,0\n";
    let forms = [
        rows.into(),
        rows.replace('\n', ",0.5,0,0,\n"),
        rows.replace('\n', &format!("{}\n", ",0".repeat(9))).replace(',', " "),
        format!("{EUROC_HEADER}\n{rows}"),
        format!("{EUROC_HEADER}\n{rows}").replace(',', " "),
        format!("# timestamp[ns],tx,ty,tz,qw,qx,qy,qz\n{rows}"),
        format!("# columns: t x y z qw qx qy qz\n{}", rows.replace(',', " ")),
    ];
    for form in forms {
        let contents = read("data.csv", &form);
        assert_eq!((poses(&contents), contents.info.up), (poses(&read("a.txt", PLAIN)), UpAxis::Z), "{form}");
        assert_warns(&contents, "nanoseconds");
    }
    // Its IMU has X up and Z forwards.
    let level = read("data.csv", format!("{EUROC_HEADER}\n1700000000000000000,1,2,3,0,0.70711,0,0.70711\n"));
    assert_faces(&level, DVec3::X, DVec3::Z);
}

#[test]
fn kitti_is_a_camera_at_ten_hertz() {
    let contents = read("00.txt", KITTI);
    assert_eq!((contents.info.up, &contents.summary["stamped"]), (UpAxis::NegativeY, &json!(false)));
    assert_eq!((poses(&contents)[1].0.nanos, poses(&contents)[1].1.position), (SECOND / 10, DVec3::new(3.0, 0.0, 4.0)));
    assert_faces(&contents, DVec3::new(0.96, 0.0, 0.28), DVec3::NEG_Y);
    assert!(route(&contents).unwrap().times.is_empty() && contents.warnings.is_empty());

    let led_by = |first: &str, second: &str| format!("{first} {}", KITTI.replacen('\n', &format!("\n{second} "), 1));
    for form in [KITTI.replace('\n', " 0 0 0 1\n"), led_by("0", "1"), led_by("0", "1").replace('\n', " 0 0 0 1\n")] {
        assert_eq!(read("00.txt", &form).entries, contents.entries, "{form}");
    }
    assert_eq!(times(&led_by("0.5", "0.75")), [SECOND / 2, 3 * SECOND / 4]);
}

#[test]
fn kitti_takes_the_times_beside_it_if_they_match() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("poses.txt"), KITTI).unwrap();
    let with_times = |times: &str| {
        std::fs::write(folder.path().join("times.txt"), times).unwrap();
        canvas_formats::read(&folder.path().join("poses.txt"), &mut |_| {}).unwrap()
    };
    assert_eq!(route(&with_times("0.000000e+00\n1.037359e-01\n")).unwrap().times, [0, 103_735_900]);
    assert_warns(&with_times("0\n1\n2\n"), "times.txt does not have one line for each of the 2 poses");
}

#[test]
fn kitti_drift_is_corrected_and_reflections_are_refused() {
    let drifted = read("00.txt", KITTI.replace("0.28", "0.2828").replace("0.96", "0.9696"));
    assert_warns(&drifted, "re-orthonormalised");
    assert_faces(&drifted, DVec3::new(0.96, 0.0, 0.28), DVec3::NEG_Y);
    assert_refused("00.txt", KITTI.replace("3 0 1", "3 0 -1"), "line 2: the matrix is a reflection");
    assert_refused("00.txt", "2 0 0 4 0 2 0 5 0 0 2 6", "line 1: the matrix is not a rotation");
    assert_refused("00.txt", "1 0 0 0 0 1 0 0 0 0 1 0 4 5 6 1", "row by row");
    assert_refused("00.txt", KITTI.replace("0 0 1 0\n", "0 0 1\n").replace(" 4\n", "\n"), "line 1: found 11 columns");
    assert_refused("00.txt", KITTI.replace(" 4\n", "\n"), "line 2: found 11 columns, but need 12");
}

#[test]
fn a_walk_that_is_level_in_y_stands_on_it() {
    let circling = |forwards: DVec3| {
        let row = |step: u32| {
            let turn = DQuat::from_rotation_y(f64::from(step) / 5.0);
            let [x, _, z] = (turn * forwards.cross(DVec3::Y)).to_array();
            format!("{step} {x} 1 {z} 0 {} 0 {}\n", turn.y, turn.w)
        };
        read("a.txt", (0..40).map(row).collect::<String>()).info.up
    };
    assert_eq!([circling(DVec3::NEG_Z), circling(DVec3::Z)], [UpAxis::Y, UpAxis::NegativeY]);
}

#[test]
fn damaged_tables_never_panic() {
    let rounds = std::env::var("MUTATION_ROUNDS").map_or(100, |rounds| rounds.parse().unwrap());
    let tables = [
        KITTI.into(),
        format!("{EUROC_HEADER},v [m s^-1]\n1700000000000000001,1,2,3,1,0,0,0,4\n"),
        "Run 2\nsec;nsec;x [mm];y;roll;yaw;\"a b\"\n1;2;3,5;4;5;60;7\n2;2;3;4;5;6;7\n".into(),
        "date\ttime\tx\ty\n3/4/2024\t1:00:00.5 PM\t1\t2\n3/4/2024\t13:00:01+01:00\t1\t3\n".into(),
        "# a x y z\n2\n1.5 2 3 -7 255 0 0 0 0 1\n4 5 6 8 1 2 3 0.6 0 0.8\n".into(),
    ];
    let pieces = [
        "",
        "\n",
        "\r",
        ",",
        ";",
        "\t",
        " ",
        "\"",
        "#",
        "[",
        ":",
        "-",
        "é",
        "x",
        "0",
        "nan",
        "1e308",
        "99999999999999999999",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for table in tables {
        let survives = |_: &usize| {
            let mut bytes = table.clone().into_bytes();
            for _ in 0..random.u8(1..5) {
                let at = random.usize(..bytes.len().max(1));
                let end = (at + random.usize(..4)).min(bytes.len());
                bytes.splice(at..end, pieces[random.usize(..pieces.len())].bytes());
            }
            crate::try_read("a.txt", bytes).is_ok()
        };
        assert!((1..rounds).contains(&(0..rounds).filter(survives).count()), "{table}");
    }
}

/// The poses of a trajectory file, without the times or rotations that the reader had to make up.
fn route(contents: &Contents) -> Option<Route> {
    let mut route = Route::default();
    for entry in &contents.entries {
        if let canvas_model::Entry::Row(canvas_model::Row { path, time, data: canvas_model::LayerData::Pose(pose) }) =
            entry
            && path == "pose"
        {
            route.times.push(time.nanos);
            route.positions.push(pose.position);
            route.rotations.push(pose.rotation);
        }
    }
    if contents.info.is_unstamped {
        route.times.clear();
    }
    if contents.info.is_unoriented {
        route.rotations.clear();
    }
    (!route.positions.is_empty()).then_some(route)
}
