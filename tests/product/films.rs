//! Videos through a real ffmpeg, and what is left when one fails.

mod stills;

use std::{
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    process::{Command as Program, Stdio},
};

use bevy::math::{DVec3, Vec3};
use canvas_model::*;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::{
    call,
    desktop::{Process, Sandbox, wait_for},
    log_world, run, run_json, sandbox, skip,
};

const COLORS: [[u8; 3]; 3] = [[220, 30, 30], [30, 200, 60], [40, 60, 230]];

/// A floor of points that takes the next colour each second, for two seconds.
fn floor(sandbox: &Sandbox, name: &str, colors: [[u8; 3]; 3]) -> WorldId {
    let positions: Vec<_> = (0..10_000)
        .map(|i| Vec3::new((i % 100) as f32, 0.0, (i / 100) as f32) / 10.0 - Vec3::new(5.0, 0.0, 5.0))
        .collect();
    let rows = (0..).zip(colors).map(|(step, color)| {
        let points = Points {
            colors: vec![color; positions.len()].into(),
            positions: positions.clone().into(),
            ..Default::default()
        };
        Entry::row("floor", Time { step, nanos: u64::from(step) * 1_000_000_000 }, LayerData::Points(points))
    });
    let declared = Entry::declare("floor", LayerKind::Points, Mode::Latest, Style::default());
    let bounds = Some(Bounds { min: DVec3::new(-5.0, 0.0, -5.0), max: DVec3::new(5.0, 0.1, 5.0) });
    let info = WorldInfo { name: name.into(), bounds, ..Default::default() };
    log_world(&mut sandbox.client(), info, [declared].into_iter().chain(rows).collect())
}

/// A second at the floor's first moment, half a second's flight, and a second through the rest. One stop is broken.
fn tour(sandbox: &Sandbox) {
    let world = WorldName { id: Some(floor(sandbox, "floor", COLORS)), name: "floor".into() };
    let stop = |view, time, caption: &str| Stop {
        clocks: vec![(world.clone(), time)],
        caption: caption.into(),
        flight: 0.5,
        stay: 1.0,
        ..Stop::new(view)
    };
    let stops = vec![
        stop(StopView::World(world.clone()), StopTime::At(0.0), "At first"),
        stop(StopView::Board { id: "gone".into(), component: None }, StopTime::At(0.0), ""),
        stop(
            StopView::Look(world.clone(), [DVec3::new(3.0, 14.0, 3.0), DVec3::ZERO]),
            StopTime::Range(1.0, 2.0),
            "Later",
        ),
    ];
    let tour = Tour { name: "Talk".into(), stops, author: None };
    sandbox.client().call(Step::Tour("talk".into(), Some(tour)).into()).unwrap();
}

fn with_ffmpeg() -> Option<Sandbox> {
    let is_there = ["ffmpeg", "ffprobe"].iter().all(|name| which::which(name).is_ok());
    is_there.then(sandbox).or_else(|| {
        skip("ffmpeg is not installed");
        None
    })
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn output_of(sandbox: &Sandbox, program: &str, line: &str) -> Vec<u8> {
    let output = Program::new(program).args(words(line)).current_dir(sandbox.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn probe(sandbox: &Sandbox, file: &str) -> (Value, f64) {
    let said = output_of(sandbox, "ffprobe", &format!("-count_frames -show_streams -show_format -of json {file}"));
    let said: Value = serde_json::from_slice(&said).unwrap();
    (said["streams"][0].clone(), said["format"]["duration"].as_str().unwrap().parse().unwrap())
}

/// Which of `COLORS` the middle of each frame has.
fn middles(sandbox: &Sandbox, file: &str) -> Vec<usize> {
    let line = format!("-i {file} -vsync passthrough -vf format=rgb24,crop=16:16,scale=1:1 -f rawvideo -");
    let which = |pixel: &[u8]| {
        let is_like = |color: &[u8; 3]| color.iter().zip(pixel).all(|(a, b)| a.abs_diff(*b) < 10);
        COLORS.iter().position(is_like).unwrap_or_else(|| panic!("{file} has {pixel:?}"))
    };
    output_of(sandbox, "ffmpeg", &line).chunks(3).map(which).collect()
}

fn complaint(command: &mut Program, status: i32) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn each_format_has_its_size_rate_length_and_colours() {
    let Some(sandbox) = with_ffmpeg() else { return };
    floor(&sandbox, "floor", COLORS);
    for (file, codec, width) in [("a.mp4", "h264", 322), ("a.webm", "vp9", 322), ("a.gif", "gif", 321)] {
        run(&sandbox, &words(&format!("render -o {file} --size 321x180 --fps 5 --view top")));
        let (stream, seconds) = probe(&sandbox, file);
        let found = ["codec_name", "width", "height", "r_frame_rate", "nb_read_frames"].map(|key| stream[key].clone());
        assert_eq!(json!(found), json!([codec, width, 180, "5/1", "10"]));
        assert!((seconds - 2.0).abs() < 0.01, "{file} lasts {seconds} s");
        assert_eq!(middles(&sandbox, file), [0, 0, 0, 0, 0, 1, 1, 1, 1, 2], "{file}");
    }
    let (stream, bytes) = (probe(&sandbox, "a.mp4").0, std::fs::read(sandbox.path("a.mp4")).unwrap());
    assert_eq!([&stream["pix_fmt"], &stream["color_space"], &stream["color_range"]], ["yuv420p", "bt709", "tv"]);
    let place = |name: &[u8]| bytes.windows(4).position(|four| four == name).unwrap();
    assert!(place(b"moov") < place(b"mdat"), "it cannot play until it has loaded");

    let line = "render -o b.mp4 --size 320x180 --fps 4 --from 0.75 --to 1.5 --speed 0.5 --report-progress";
    let shares: Vec<f64> = run(&sandbox, &words(line)).lines().map(|line| line.parse().unwrap()).collect();
    assert!(shares.len() == 7 && shares.is_sorted() && shares[6] == 1.0, "{shares:?}");
    assert_eq!(middles(&sandbox, "b.mp4"), [0, 0, 1, 1, 1, 1]);
}

#[test]
fn a_recording_gives_the_same_frames_twice() {
    let Some(sandbox) = with_ffmpeg() else { return };
    run_json(&sandbox, &words("demo --record x.mcap"));
    let [first, second] = ["a.mp4", "b.mp4"].map(|file| {
        run(&sandbox, &words(&format!("render x.mcap -o {file} --size 480x270 --view follow --speed 8 --fps 4")));
        output_of(&sandbox, "ffmpeg", &format!("-i {file} -f rawvideo -"))
    });
    let frames: Vec<_> = first.chunks(480 * 270 * 3 / 2).collect();
    assert!(frames.len() > 4 && frames.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(first == second);
}

#[test]
fn a_tour_is_filmed_at_its_length_from_the_home_or_a_file() {
    let Some(sandbox) = with_ffmpeg() else { return };
    tour(&sandbox);
    run(&sandbox, &words("export -o talk.canvas"));
    for source in ["", " talk.canvas"] {
        let line = format!("render{source} --tour talk -o a.mp4 --size 480x270 --fps 4");
        // A canvas file drops the broken stop.
        assert_eq!(complaint(&mut sandbox.command(&words(&line)), 0).contains("stop 2 is skipped"), source.is_empty());
        assert_eq!(probe(&sandbox, "a.mp4").1, 2.5);
        assert_eq!(middles(&sandbox, "a.mp4"), [0, 0, 0, 0, 1, 1, 1, 1, 1, 2]);
    }
    assert!(complaint(&mut sandbox.command(&words("render --tour other -o a.mp4")), 1).contains("\"Talk\""));
}

#[test]
fn without_ffmpeg_or_its_encoder_the_message_says_how_to_get_it() {
    let sandbox = sandbox();
    let lone = |line: &str| {
        let mut command = sandbox.command(&words(line));
        command.env("PATH", sandbox.path("bin"));
        command
    };
    assert!(complaint(&mut lone("render absent.mcap -o a.mp4"), 1).contains("install ffmpeg"));
    stand_in(&sandbox, "echo ' V..... gif  GIF'");
    let said = complaint(&mut lone("render absent.mcap -o a.mp4"), 1);
    assert!(said.contains("libx264") && said.contains("install ffmpeg"), "{said}");
    let report: Value = serde_json::from_slice(&lone("doctor --json").output().unwrap().stdout).unwrap();
    let ffmpeg = report["programs"].as_array().unwrap().iter().find(|program| program["name"] == "ffmpeg").unwrap();
    assert_eq!(json!([ffmpeg["found"], ffmpeg["writes"]]), json!([false, ["gif"]]));

    for wrong in
        ["a.png --fps 5", "a.mp4 --at 1", "a.gif --fps 60", "a.mp4 --from 2 --to 1", "a.mp4 --size 9000x900", "a.avi"]
    {
        complaint(&mut lone(&format!("render -o {wrong}")), 2);
    }
}

/// Puts this script in `bin`, as `ffmpeg`.
fn stand_in(sandbox: &Sandbox, script: &str) {
    std::fs::create_dir_all(sandbox.path("bin")).unwrap();
    std::fs::write(sandbox.path("bin/ffmpeg"), format!("#!/bin/sh\n{script}\n")).unwrap();
    std::fs::set_permissions(sandbox.path("bin/ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn an_interrupted_export_leaves_nothing_and_spoils_nothing() {
    let Some(sandbox) = with_ffmpeg() else { return };
    floor(&sandbox, "floor", COLORS);
    let files = ["a.gif", "a.mp4", "a.png"];
    ["out", "tmp"].iter().for_each(|folder| std::fs::create_dir(sandbox.path(folder)).unwrap());
    files.iter().for_each(|file| std::fs::write(sandbox.path("out").join(file), "earlier").unwrap());
    let check = || {
        let count = |folder| sandbox.path(folder).read_dir().unwrap().count();
        wait_for("the drafts to go", || (count("out") == files.len() && count("tmp") == 0).then_some(()));
        assert!(files.iter().all(|file| std::fs::read(sandbox.path("out").join(file)).unwrap() == b"earlier"));
    };
    // Not SIGINT, which a shell has its background jobs ignore.
    let (long, large) = ("--size 320x180 --speed 0.002", "--size 4000x4000 --tile 100x100");
    for (signal, file, more) in
        [(Signal::TERM, "a.gif", long), (Signal::KILL, "a.mp4", long), (Signal::TERM, "a.png", large)]
    {
        let mut command = sandbox.command(&words(&format!("render -o out/{file} {more} --report-progress")));
        let mut process = Process(command.env("TMPDIR", sandbox.path("tmp")).stdout(Stdio::piped()).spawn().unwrap());
        assert!(BufReader::new(process.0.stdout.take().unwrap()).lines().nth(2).is_some());
        kill_process(Pid::from_child(&process.0), signal).unwrap();
        assert!(!process.0.wait().unwrap().success());
        check();
    }

    // The first has no room to write, and the second dies.
    let real = which::which("ffmpeg").unwrap();
    let listing = format!("[ $2 = -encoders ] && exec {real:?} \"$@\"");
    for script in [format!("trap '' XFSZ; ulimit -f 1; exec {real:?} \"$@\""), format!("{listing}; kill -s KILL $$")] {
        stand_in(&sandbox, &script);
        let mut command = sandbox.command(&words("render -o out/a.mp4 --size 320x180 --fps 5"));
        let said = complaint(command.env("PATH", sandbox.path("bin")), 1);
        assert!(said.contains("out/a.mp4: ffmpeg failed"), "{said}");
        check();
    }
}
