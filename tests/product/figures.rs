//! `figure`, as a person types it. Poppler's tools read the PDFs.

use std::process::Command;

use bevy::math::{DQuat, DVec3, Vec3};
use canvas_model::*;
use canvas_recording::Writer;
use image::RgbImage;

use crate::{desktop::Sandbox, reference_data, run, sandbox, skip};

const GOLD: [u8; 3] = [0xff, 0xd4, 0x2e];
const RED: [u8; 3] = [230, 0, 0];
/// Off the middle of the room and of the path, so that a mirrored or shifted ground would show.
const GOAL: [f32; 2] = [7.5, 2.5];

/// A room of 10 m by 6 m. Its agent walks an L to a goal, which a red mat and a block on the map surround.
#[derive(Clone, Copy)]
struct Room {
    up: UpAxis,
    length: f32,
    /// Of the agent's floor. There is a bare one at 0 and at 3 m besides.
    height: f32,
}

const ROOM: Room = Room { up: UpAxis::Y, length: 10.0, height: 0.0 };

impl Room {
    fn record(self, sandbox: &Sandbox, name: &str, more: Vec<Entry>) {
        let tilt = self.up.to_y_up().inverse();
        let place = |x: f32, y: f32, z: f32| tilt * Vec3::new(x + 100.0, y, z - 40.0).as_dvec3();
        let mat = |[left, top, right, bottom]: [f32; 4], y: f32, color: [u8; 3]| MeshPart {
            positions: [[left, top], [left, bottom], [right, bottom], [right, top]]
                .iter()
                .map(|[x, z]| place(*x, y, *z).as_vec3())
                .collect(),
            triangles: vec![[0, 1, 2], [0, 2, 3]].into(),
            colors: vec![color; 4].into(),
            unlit: true,
            ..Default::default()
        };
        let (floor, [x, z]) = (|y| mat([0.0, 0.0, self.length, 6.0], y, [220; 3]), GOAL);
        let parts = vec![floor(0.0), floor(3.0), mat([x - 1.0, z - 1.0, x + 1.0, z + 1.0], self.height + 0.05, RED)];
        let mesh = Mesh { parts, ..Default::default() };
        let is_block = |cell: u32| (65..85).contains(&(cell % 100)) && (15..35).contains(&(cell / 100));
        let map = Occupancy {
            corner: Pose { position: place(0.0, self.height, 0.0), rotation: tilt },
            resolution: 0.1,
            columns: 100,
            rows: 60,
            cells: (0..6000).map(|cell| if is_block(cell) { Occupancy::OCCUPIED } else { Occupancy::FREE }).collect(),
        };
        let info = WorldInfo {
            name: name.into(),
            up: self.up,
            bounds: mesh.bounds(),
            agent: Some("agent".into()),
            ..Default::default()
        };
        let goal = Text { text: "Goal".into(), position: Some(place(x, self.height, z)), ..Default::default() };
        let fixed =
            [("scene", LayerData::Mesh(mesh)), ("map", LayerData::Occupancy(map)), ("goal", LayerData::Text(goal))];
        let mut entries: Vec<_> =
            fixed.into_iter().flat_map(|(path, data)| Entry::fixed(path, data, Style::default())).collect();
        for step in 0..=16_u32 {
            let (time, gone) = (Time { step, nanos: u64::from(step) * Time::STEP_NANOS }, step as f32 / 2.0);
            let position = place(1.5 + gone.min(6.0), self.height, 4.5 - (gone - 6.0).max(0.0));
            let image = Image {
                width: 4,
                height: 3,
                encoding: ImageEncoding::Rgb8,
                data: [0, 200, step as u8].repeat(12).into(),
            };
            entries.push(Entry::row("agent", time, LayerData::Pose(Pose { position, rotation: DQuat::IDENTITY })));
            entries.push(Entry::row("agent/rgb", time, LayerData::Image(image)));
        }
        let mut writer = Writer::create(&sandbox.path(name), &info, &Default::default()).unwrap();
        writer.append(&[entries, more].concat()).unwrap();
        writer.finish().unwrap();
    }
}

fn has_poppler() -> bool {
    which::which("pdftoppm").inspect_err(|_| skip("Poppler's tools are not installed")).is_ok()
}

fn poppler(sandbox: &Sandbox, line: &str) -> Vec<u8> {
    let mut words = line.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(sandbox.path("")).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn printed(sandbox: &Sandbox, line: &str) -> String {
    String::from_utf8(poppler(sandbox, line)).unwrap()
}

/// Its exit status, and what it wrote to standard error.
fn figure(sandbox: &Sandbox, line: &str) -> (i32, String) {
    let output = sandbox.command(&Vec::from_iter(["figure"].into_iter().chain(line.split(' ')))).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// Returns the warnings and the markup.
fn svg(sandbox: &Sandbox, line: &str) -> (String, String) {
    let (status, warnings) = figure(sandbox, &format!("{line} -o out.svg"));
    assert_eq!(status, 0, "{line}: {warnings}");
    (warnings, std::fs::read_to_string(sandbox.path("out.svg")).unwrap())
}

fn words(markup: &str) -> String {
    markup.split("</style>").nth(1).unwrap().split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect()
}

/// The values of an attribute in the elements of one kind.
fn numbers(markup: &str, element: &str, attribute: &str) -> Vec<f64> {
    let tags = markup.split('<').filter(|tag| tag.starts_with(element));
    tags.filter_map(|tag| tag.split_once(&format!(" {attribute}=\""))?.1.split('"').next()?.parse().ok()).collect()
}

/// Of the pixels above `bottom` that `is_wanted`.
fn extent(picture: &RgbImage, bottom: u32, is_wanted: impl Fn(u32, u32) -> bool) -> Bounds {
    let found = picture.enumerate_pixels().filter(|(x, y, _)| *y < bottom && is_wanted(*x, *y));
    Bounds::around(found.map(|(x, y, _)| DVec3::new(x.into(), y.into(), 0.0))).expect("the picture lacks a colour")
}

#[test]
fn the_goal_stands_on_its_landmark_whatever_the_ground_the_axis_the_floor_and_the_turn() {
    if !has_poppler() {
        return;
    }
    let sandbox = sandbox();
    ROOM.record(&sandbox, "y.mcap", Vec::new());
    Room { up: UpAxis::Z, height: 3.0, ..ROOM }.record(&sandbox, "z.mcap", Vec::new());
    for line in
        ["y.mcap --over scene", "z.mcap --over scene --turn 30", "y.mcap --over map --turn -90", "z.mcap --over map"]
    {
        let markup = svg(&sandbox, &format!("{line} --frames 0")).1;
        assert_eq!(figure(&sandbox, &format!("{line} --frames 0 -o out.pdf")).0, 0);
        let picture = image::load_from_memory(&poppler(&sandbox, "pdftoppm -r 288 -png out.pdf")).unwrap().into_rgb8();
        let bottom = 4 * numbers(&markup, "svg", "height")[0] as u32;
        let is_mark = |x: u32, y: u32| match picture.get_pixel_checked(x, y).map_or([255; 3], |pixel| pixel.0) {
            [red, green, _] if line.contains("scene") => red > 200 && green < 110,
            color => color == [70; 3],
        };
        // Three in a row, since the edge of a letter can have any grey.
        let landmark =
            extent(&picture, bottom, |x, y| x > 0 && (x - 1..=x + 1).all(|x| is_mark(x, y) && is_mark(x, y + 1)));
        let star = extent(&picture, bottom, |x, y| picture[(x, y)].0 == GOLD);
        assert!(star.center().distance(landmark.center()) < 4.0, "{line}: {star:?} on {landmark:?}");

        // The landmark is 2 m wide, as is the scale bar or a known part of it.
        let bar: f64 = if words(&markup).contains("2 m") { 2.0 } else { 1.0 };
        let ends = markup.split("<path d=\"M").find(|path| path.contains(r#"stroke-width="0.8""#)).unwrap();
        let ends: Vec<f64> = ends.split('"').next().unwrap().split(' ').map(|number| number.parse().unwrap()).collect();
        let across = if line.contains("30") { 0.75_f64.sqrt() + 0.5 } else { 1.0 };
        let expected = 4.0 * (ends[2] - ends[0]) * 2.0 / bar * across;
        assert!((landmark.size().x / expected - 1.0).abs() < 0.05, "{line}: {landmark:?} is not {expected} wide");
    }
}

#[test]
fn the_page_and_its_text_have_the_sizes_asked_for_and_the_text_stays_text() {
    let (sandbox, hostile) = (sandbox(), "Pass <script>&amp;</text> Ünïcode");
    let said = LayerData::Text(Text { text: hostile.into(), ..Default::default() });
    let scores =
        [("metrics/success", 1.0), ("metrics/spl", 0.912)].map(|(path, value)| (path, LayerData::Scalar(value)));
    let more = scores
        .into_iter()
        .chain([("instruction", said)])
        .flat_map(|(path, data)| Entry::fixed(path, data, Style::default()));
    ROOM.record(&sandbox, "a.mcap", more.collect());
    for (inches, points, page) in [(3.3, 8.0, "237.6"), (6.9, 9.5, "496.8")] {
        let line = format!("a.mcap --over map --width {inches} --font-size {points} --label <b>Ours --steps 0,7,16");
        let markup = svg(&sandbox, &line).1;
        assert!(
            markup.contains(&format!(r#" width="{page}pt""#)) && markup.contains(&format!(r#"viewBox="0 0 {page} "#))
        );
        let sizes = numbers(&markup, "t", "font-size");
        assert!(sizes.len() > 10 && sizes.iter().all(|size| *size == points) && !markup.contains("scale("));
        assert!(!markup.contains("<script") && !markup.contains("<b>") && markup.contains("@font-face"));
        assert_eq!(markup, svg(&sandbox, &line).1);
        if !has_poppler() {
            continue;
        }
        assert_eq!(figure(&sandbox, &format!("{line} -o out.pdf")).0, 0);
        let facts = printed(&sandbox, "pdfinfo out.pdf");
        assert!(facts.contains(&format!(" {page} x ")), "{facts}");
        let fonts = printed(&sandbox, "pdffonts out.pdf");
        assert!(
            fonts.lines().count() > 2
                && fonts.lines().skip(2).all(|font| font.contains("yes yes yes") && !font.contains("Type 3")),
            "{fonts}"
        );
        let text = printed(&sandbox, "pdftotext out.pdf -");
        for expected in [hostile, "<b>Ours (success, SPL 0.91)", "step 7", "step 16", "Start", "Goal"] {
            assert!(text.contains(expected), "{expected} is not in {text}");
        }
        let sizes = numbers(&printed(&sandbox, "pdftohtml -xml -i -stdout -zoom 2 out.pdf"), "fontspec", "size");
        assert!(!sizes.is_empty() && sizes.iter().all(|size| *size == 2.0 * points), "{sizes:?}");
        let images = printed(&sandbox, "pdfimages -list out.pdf");
        assert!(images.lines().count() == 2 + 4 && images.contains(" 600 "), "{images}");
    }
}

#[test]
fn the_numbers_of_agents_on_one_path_do_not_touch() {
    let sandbox = sandbox();
    ["a.mcap", "b.mcap"].iter().for_each(|name| ROOM.record(&sandbox, name, Vec::new()));
    let markup = svg(&sandbox, "a.mcap b.mcap --over map --frames 8").1;
    let plan = markup.split("<svg").nth(2).unwrap().split("</svg>").next().unwrap();
    let [xs, ys, radii] = ["cx", "cy", "r"].map(|attribute| numbers(plan, "circle", attribute));
    let badges: Vec<_> = (0..xs.len()).filter(|index| radii[*index] > 5.0).collect();
    assert_eq!(badges.len(), 16);
    for (a, b) in badges.iter().flat_map(|a| (0..xs.len()).map(|b| (*a, b))).filter(|(a, b)| a != b) {
        assert!((xs[a] - xs[b]).hypot(ys[a] - ys[b]) > radii[a] + radii[b], "circles {a} and {b} touch");
    }
    assert!(plan.contains("stroke-dasharray") && words(&markup).contains("b (8.0 m)"));
}

#[test]
fn what_is_absent_is_warned_of_and_what_cannot_be_drawn_spoils_no_file() {
    let sandbox = sandbox();
    ROOM.record(&sandbox, "a.mcap", Vec::new());
    Room { up: UpAxis::Z, ..ROOM }.record(&sandbox, "z.mcap", Vec::new());
    Room { length: 20.0, ..ROOM }.record(&sandbox, "hall.mcap", Vec::new());
    Room { height: 3.0, ..ROOM }.record(&sandbox, "upstairs.mcap", Vec::new());
    let (warnings, before) = svg(&sandbox, "a.mcap upstairs.mcap --over map --steps 3,99");
    for expected in
        ["no reference path", "no instruction", "a.mcap and upstairs.mcap differ in their start", "step 99 is left out"]
    {
        assert!(warnings.contains(expected), "{expected} is not in {warnings}");
    }
    assert!(words(&before).contains("On another level"));

    std::fs::write(sandbox.path("cloud.ply"), crate::CLOUD).unwrap();
    for (line, status, cause) in [
        ("a.mcap z.mcap", 1, "a.mcap has y up, and z.mcap has z up"),
        ("a.mcap hall.mcap", 1, "a.mcap and hall.mcap are of different scenes"),
        ("absent.mcap", 1, "absent.mcap"),
        ("cloud.ply", 1, "cloud.ply: there is no path to draw"),
        ("a.mcap --camera eye", 1, "it has no image layer \"eye\", but agent/rgb"),
        ("a.mcap --label A --label B", 1, "more labels (2) than paths (1)"),
        ("a.mcap --font-size 30", 1, "at least 5.9 inches"),
        ("a.mcap --width nan", 2, "from 1 to 60"),
    ] {
        let (own, message) = figure(&sandbox, &format!("{line} -o out.svg"));
        assert!(own == status && message.contains(cause), "{line}: {own}: {message}");
    }
    assert_eq!(std::fs::read_to_string(sandbox.path("out.svg")).unwrap(), before);
}

#[test]
fn runs_episode_sets_logs_and_trajectories_give_what_they_have() {
    let (sandbox, Some(data)) = (sandbox(), reference_data()) else { return };
    std::os::unix::fs::symlink(data, sandbox.path("data")).unwrap();
    let episode = |id: &str| {
        serde_json::json!({
            "episode_id": id, "scene_id": "data/habitat/house.glb", "start_position": [7.4, 0.1, 3.5], "start_rotation": [0, 0, 0, 1],
            "goals": [{"position": [9.6, 0.1, 0.5], "radius": 3.0}], "instruction": {"instruction_text": format!("Go to {id}.")},
            "reference_path": [[7.4, 0.1, 3.5], [9.6, 0.1, 0.5]],
        })
    };
    std::fs::write(
        sandbox.path("set.json"),
        serde_json::json!({"episodes": [episode("hall"), episode("study")]}).to_string(),
    )
    .unwrap();
    std::fs::write(sandbox.path("actions.json"), r#"{"hall": [0], "study": [1, 2, 1, 0]}"#).unwrap();
    for out in ["ours", "baseline"] {
        run(&sandbox, &["rollout", "--episodes", "set.json", "--actions", "actions.json", "--out", out]);
    }
    assert!(figure(&sandbox, "ours -o out.svg").1.contains("choose one with --episode: hall, study"));
    for (line, expected) in [
        ("ours baseline --episode study --over none", &["ours (", "baseline (", "SPL", "Reference path", "step 4"][..]),
        ("ours set.json --episode study --over none", &["Go to study.", "Reference path", "3 m radius"]),
        ("ours --episode hall --over none", &["step 0", "step 1"]),
        ("set.json --episode hall --over none", &["Go to hall.", "Start", "3 m radius"]),
        (
            "data/mcap/nav2_turtlebot.mcap data/map/depot.yaml --path /odom --path /amcl_pose",
            &["odom (", "amcl_pose ("],
        ),
        ("data/traj/fr2_desk_ORB.txt --up z --reference data/traj/fr2_desk_groundtruth.txt", &["Reference path"]),
    ] {
        let words = words(&svg(&sandbox, line).1);
        assert!(expected.iter().all(|part| words.contains(part)), "{line}: {words}");
    }
}
