use canvas_model::UpAxis;
use serde_json::json;

use crate::{assert_refused, clouds, positions, read, trajectory::assert_warns, try_read};

const PLAIN: &str = "1.5 2 -3\n0.25 5 6.5\n";
const POSITIONS: [[f64; 3]; 2] = [[1.5, 2.0, -3.0], [0.25, 5.0, 6.5]];

/// The plain points, with more columns.
fn with(first: &str, second: &str) -> String {
    PLAIN.lines().zip([first, second]).map(|(position, more)| format!("{position} {more}\n")).collect()
}

#[test]
fn the_ways_that_people_save_points_read_alike() {
    let headed = format!("X Y Z\n{PLAIN}");
    let forms = [
        PLAIN.into(),
        format!("2\r\n{}", PLAIN.replace('\n', "\r\n")),
        format!("//{}", headed.replace(' ', ",").replacen('\n', "\n2\n", 1)),
        format!("# the x y z of a wall, in metres\n\n{}", PLAIN.replace(' ', " \t ")),
        format!("Site 4;;\n;;\n{};;\n", headed.replace(' ', ";").replace('.', ",")),
        headed.replace(' ', "\t").replace('.', ",").replace('\n', "\r"),
        format!("```\n{}```", headed.replace(' ', ", ").replace('-', "−")),
        format!("0,1,2\n{}", PLAIN.replace(' ', ",")),
        "\"Points:0\",\"Points:1\",\"Points:2\"\n\"1,5\",\"2\",\"-3\"\n\"0,25\",\"5\",\"6,5\"".into(),
        "Name,Northing,Easting,Elevation (m)\nA,2,1.5,-3\nB,5,0.25,6.5".into(),
        "x [mm],y [mm],z [mm]\n1500,2000,-3000\n250,5000,6500".into(),
    ];
    for (name, form) in
        ["a.xyz", "a.csv", "a.txt", "a"].into_iter().flat_map(|name| forms.iter().map(move |form| (name, form)))
    {
        let contents = read(name, form);
        assert_eq!((positions(&contents), contents.info.up), (POSITIONS.into(), UpAxis::Z), "{name}: {form}");
        assert_eq!(contents.warnings.len(), usize::from(form.contains("[mm]")), "{:?}", contents.warnings);
    }
}

#[test]
fn unnamed_columns_are_told_by_their_values() {
    let (colors, lit) = ([[255, 51, 0], [0, 102, 51]], [-700.0, 12.0]);
    let cases: [(&str, String, &[[u8; 3]], &[f32]); 11] = [
        ("a.txt", with("-700", "12"), &[], &lit),
        ("a.txt", with("255 51 0", "0 102 51"), &colors, &[]),
        ("a.txt", with("1 0.2 0", "0 0.4 0.2"), &colors, &[]),
        ("a.txt", with("65535 13107 0", "0 26214 13107"), &colors, &[]),
        ("a.txt", with("0.6 0 0.8", "0 0 1"), &[], &[]),
        ("a.xyzrgb", with("0.6 0 0.8", "0 0 1"), &[[153, 0, 204], [0, 0, 255]], &[]),
        ("a.pts", with("-700 255 51 0", "12 0 102 51"), &colors, &lit),
        ("a.txt", with("255 51 0 0.5", "0 102 51 0.25"), &colors, &[0.5, 0.25]),
        ("a.txt", with("900 255 51 0", "12 0 102 51"), &colors, &[900.0, 12.0]),
        ("a.asc", with("255 51 0 0 -0.6 0.8", "0 102 51 0 0 1"), &colors, &[]),
        ("a.txt", with("255 51 0 -700 2", "0 102 51 12 6"), &colors, &lit),
    ];
    for (name, file, colors, intensities) in cases {
        let contents = read(name, &file);
        let cloud = clouds(&contents)[0];
        assert_eq!((&cloud.colors[..], &cloud.intensities[..]), (colors, intensities), "{file}");
    }
}

#[test]
fn named_columns_are_kept_as_attributes() {
    let rows = with("255 51 0 7 1700000000.125 0 0 1 oak", "0 102 51 9 1700000000.25 0 0 1 elm").replace(' ', ",");
    let contents = read("a.csv", format!("//X,Y,Z,R,G,B,Intensity,GpsTime,Nx,Ny,Nz,Tree\n{rows}"));
    let cloud = clouds(&contents)[0];
    assert_eq!((cloud.colors[1], cloud.intensities[1]), ([0, 102, 51], 9.0));
    let kept: Vec<_> = cloud.attributes.iter().map(|one| (one.name.as_str(), one.values.get(0))).collect();
    assert_eq!(kept, [("GpsTime", Some(1_700_000_000.125))]);
    assert_eq!(clouds(&read("a.csv", "x,y,z,rgb\n1,2,3,16724736"))[0].colors[0], [255, 51, 0]);
}

#[test]
fn a_survey_keeps_its_millimetres_and_its_numbering() {
    let place = |step: u32| [636_001.761 + 0.001 * f64::from(step), 5_848_935.203 - f64::from(step), 406.267];
    let rows = (0..30_000).map(|step| format!("{step},{:.3},{:.3},406.267,KERB\r\n", place(step)[0], place(step)[1]));
    let contents = read("site.csv", rows.collect::<String>());
    let mut found = positions(&contents);
    found.sort_by(|a, b| b[1].total_cmp(&a[1]));
    assert_eq!(found.len(), 30_000);
    assert!(
        found.iter().zip(0..).all(|(found, step)| found.iter().zip(place(step)).all(|(a, b)| (a - b).abs() < 5e-4))
    );
    assert_warns(&contents, "the points' numbers");
}

#[test]
fn content_and_then_the_name_tell_a_cloud_from_a_trajectory() {
    let cases = [
        ("a.csv", "x,y,z\n1,2,3\n4,5,6", "points"),
        ("robot_path.csv", "x,y,z\n1,2,3\n4,5,6", "trajectory"),
        ("waypoints.txt", PLAIN, "trajectory"),
        ("a.csv", "pos_x,pos_y,pos_z\n1,2,3\n4,5,6", "trajectory"),
        ("a.csv", "t,x,y,z\n0,1,2,3\n1,4,5,6", "trajectory"),
        ("a.csv", "t,x,y,z\n7,1,2,3\n7,4,5,6", "points"),
        ("a.csv", "t,x,y,z,intensity\n0,1,2,3,9\n1,4,5,6,9", "points"),
        ("path_points.txt", PLAIN, "points"),
        (
            "a.csv",
            &format!("t,x,y,z\n{}", (0..60).map(|t| format!("{t},{},0,0\n", t % 2)).collect::<String>()),
            "points",
        ),
        ("a.txt", "4 2 3 9 0 0.6 0 0.8\n1 5 6 7 0 0 0 1", "points"),
        ("a.xyz", crate::trajectory::PLAIN, "trajectory"),
        ("a.txt", "1 2 3 200 100 50 7 2\n4 5 6 10 20 30 8 2", "points"),
    ];
    for (name, file, kind) in cases {
        assert_eq!(read(name, file).summary["kind"], kind, "{name}: {file}");
    }
}

#[test]
fn numbers_in_other_formats_are_not_claimed() {
    for file in
        ["[\n1.0, 2.0, 3.0,\n4.0, 5.0, 6.0\n]", "data:\n- 1 2 3\n- 4 5 6\n", "1 2 3\n4 5 6\n\0\0", "C 0 0 0\nH 1 0 0\n"]
    {
        assert!(try_read("a.dat", file).is_err(), "{file}");
    }
    assert_refused("a.asc", "ncols 3\nnrows 2\ncellsize 1\n1 2 3\n4 5 6\n", "Esri ASCII grid");
    assert_refused("a.csv", "price,weight,count\n1,2,3\n", "no columns are named x and y");
    assert_refused("a.csv", "time,lat,lon,alt\n1700000000,48.1,11.5,520\n", "project them to metres");
}

#[test]
fn what_is_missing_or_doubtful_is_said() {
    assert_eq!(read("a.csv", "x,y,z\n1,2,3\n1,,3\nNaN,2,n/a\n").summary["skipped_points"], 2);
    assert_warns(&read("a.pts", format!("5\n{PLAIN}")), "is cut short: it declares 5 rows, but holds 2");
    let scans = read("a.pts", format!("2\n{PLAIN}2\n{PLAIN}"));
    assert_eq!((&scans.summary["points"], scans.warnings.len()), (&json!(4), 0));
    let whole = "1.125 2.125 3.125\n".repeat(6);
    for lost in 2..whole.len() / 6 {
        assert_warns(&read("a.xyz", &whole[..whole.len() - lost]), "cut short");
    }
    assert!(read("a.xyz", whole.trim_end()).warnings.is_empty());
    assert_warns(&read("a.xyz", "1,250\t2\t3\n"), "decimal comma");
    let summed = read("a.csv", "name,x,y,z\nA,1,2,3\nTotal,1,2,3\n");
    assert_warns(&summed, "totals are left out, as on line 3");
    assert_eq!(summed.summary["points"], 1);
    assert_refused("a.xyz", format!("1 x 3\n{PLAIN}"), "line 1: \"x\" is not a number");
    assert_refused("a.xyz", format!("{PLAIN}1 2\n{PLAIN}"), "line 3: found 2 columns, but need 3");
    assert_refused("a.xyz", PLAIN.replace('5', "S"), "line 1: \"1.S\" is not a number");
}
