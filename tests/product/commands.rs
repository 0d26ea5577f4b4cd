use std::process::Command;

use canvas_model::{LayerData, LayerKey, LayerKind};
use canvas_recording::Recording;
use serde_json::{Value, json};

use crate::{CLOUD, reference_data, repository, run, run_json, sandbox, skip};

/// Returns the one line that the program failed with.
fn failure(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(status), 0), "{command:?}: {said}");
    assert!(status == 2 || said.lines().count() == 1, "{command:?}: {said}");
    said
}

#[test]
fn a_bad_file_gets_one_line_that_names_it() {
    let sandbox = sandbox();
    let claims_too_much = CLOUD.replace("ascii", "binary_little_endian").replace("vertex 4", "vertex 4000000000");
    let files: [(&str, &[u8]); 6] = [
        ("empty.pcd", b""),
        ("empty.mcap", b""),
        ("cut.mcap", b"\x89MCAP0\r\n\x01\xff\xff\xff\xff\xff\xff\xff\x7f"),
        ("unknown.bin", &[0, 159, 146, 150]),
        ("huge.ply", claims_too_much.as_bytes()),
        ("short.txt", b"1.0 0 0 0 0 0 0 1\n2.0 0 0 0 0 0 1\n"),
    ];
    files.iter().for_each(|(name, bytes)| std::fs::write(sandbox.path(name), bytes).unwrap());
    for name in files.map(|(name, _)| name).into_iter().chain(["missing.glb"]) {
        assert!(failure(&mut sandbox.command(&["info", name, "--json"]), 1).contains(name));
        assert!(failure(&mut sandbox.command(&["render", name, "-o", "out.png"]), 1).contains(name));
    }
    assert!(!sandbox.path("out.png").exists() && !sandbox.home().path().exists());
}

#[test]
fn wrong_usage_is_status_two() {
    let sandbox = sandbox();
    for arguments in
        [&["info"][..], &["render", "a.pcd", "-o", "a.png", "--size", "0x9"], &["render", "a.pcd", "-o", "a.pcd"]]
    {
        failure(&mut sandbox.command(arguments), 2);
    }
}

#[test]
fn nan_points_are_skipped_and_counted() {
    let sandbox = sandbox();
    std::fs::write(sandbox.path("cloud.ply"), CLOUD).unwrap();
    let info = run_json(&sandbox, &["info", "cloud.ply"]);
    assert_eq!(
        [&info["points"], &info["skipped_points"], &info["max"]],
        [&json!(3), &json!(1), &json!([1.0, 2.0, 3.0])]
    );
}

/// A span's ids and times are its run's own, as is whether it was slow enough to be logged under way.
fn repeatable(mut row: canvas_model::Row) -> Option<canvas_model::Row> {
    if let LayerData::Span(span) = &mut row.data {
        span.end?;
        let (name, mut attributes) = (span.name.clone(), span.attributes.clone());
        attributes.remove(canvas_model::attribute::EXECUTION);
        **span = canvas_model::Span { name, attributes, ..Default::default() };
    }
    Some(row)
}

#[test]
fn one_seed_gives_one_recording_that_python_reads_in_metres() {
    let sandbox = sandbox();
    let [first, _] = ["a.mcap", "b.mcap"].map(|name| run_json(&sandbox, &["demo", "--seed", "0", "--record", name]));
    assert_eq!(first["metrics"]["success"], 1.0);
    assert_eq!(image::image_dimensions(first["picture"].as_str().unwrap()).unwrap(), (1920, 1080));
    let [a, b] = ["a.mcap", "b.mcap"].map(|name| Recording::open(&sandbox.path(name)).unwrap());
    let rows = |recording: &Recording| {
        let layers = recording.tracks.values().filter(|track| track.spec.key.kind != LayerKind::Board);
        layers.flat_map(|track| track.rows(0, u64::MAX)).map(Result::unwrap).filter_map(repeatable).collect::<Vec<_>>()
    };
    assert!(rows(&a) == rows(&b));
    assert!(failure(&mut sandbox.command(&["demo", "--record", "a.mcap"]), 1).contains("exists"));

    let depths = &a.tracks[&LayerKey::new("agent/camera/depth", LayerKind::Depth)];
    let info = run_json(&sandbox, &["info", "a.mcap"]);
    assert_eq!(info["messages"], a.messages());
    assert_eq!(info["duration_s"], (depths.samples().len() - 1) as f64 / 8.0);

    let Some(python) = std::env::var_os("AGENT_CANVAS_TEST_PYTHON") else {
        return skip("its Python half needs the environment that scripts/test makes");
    };
    let output = Command::new(python)
        .arg(repository().join("examples/read_recording.py"))
        .arg(sandbox.path("a.mcap"))
        .output()
        .unwrap();
    let expected = depths.rows(0, u64::MAX).map(Result::unwrap).map(|row| {
        let LayerData::Depth(depth) = row.data else { unreachable!() };
        let hits = || depth.metres.iter().copied().filter(|metres| *metres > 0.0);
        format!(
            "step {}: {:.4} to {:.4} m\n",
            row.time.step,
            hits().fold(f32::MAX, f32::min),
            hits().fold(0.0, f32::max)
        )
    });
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        expected.collect::<String>(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn doctor_names_the_point_path_or_what_to_install() {
    let sandbox = sandbox();
    let report = run_json(&sandbox, &["doctor"]);
    assert!(
        report["adapter"].is_string() && ["compute64", "fallback"].contains(&report["point_path"].as_str().unwrap())
    );
    let declined = sandbox.command(&["doctor", "--json"]).env("AGENT_CANVAS_POINT_PATH", "fallback").output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&declined.stdout).unwrap()["point_path"], "fallback");

    std::fs::write(sandbox.path("cloud.ply"), CLOUD.replace("nan", "1")).unwrap();
    // No machine that this runs on has DirectX.
    let said = failure(sandbox.command(&["render", "cloud.ply", "-o", "out.png"]).env("WGPU_BACKEND", "dx12"), 1);
    assert!(said.contains(canvas_render::NO_ADAPTER), "{said}");
}

#[test]
fn a_rollout_writes_a_run_that_holds_its_scene_once() {
    let sandbox = sandbox();
    let room = "version = 1\nname = \"room\"\npaints = { grey = \"#999999\" }\n\
        [[rooms]]\nname = \"room\"\nfrom = [0, 0]\nto = [4, 4]\nwalls = \"grey\"\nfloor = \"grey\"\n";
    let episode = |id| json!({"episode_id": id, "scene_id": "room.toml", "start_position": [2, 0, 3], "start_rotation": [0, 0, 0, 1], "goals": [{"position": [2, 0, 2]}]});
    let into_the_wall = [1; 16];
    std::fs::write(sandbox.path("room.toml"), room).unwrap();
    std::fs::write(sandbox.path("episodes.json"), json!({"episodes": [episode("a"), episode("b")]}).to_string())
        .unwrap();
    std::fs::write(sandbox.path("actions.json"), json!({"a": [1, 1, 1, 1, 0], "b": into_the_wall}).to_string())
        .unwrap();
    let arguments = ["rollout", "--episodes", "episodes.json", "--actions", "actions.json", "--out", "run"];
    let played = run_json(&sandbox, &arguments);
    assert_eq!([0, 1].map(|index| played["episodes"][index]["metrics"]["success"].as_f64()), [Some(1.0), Some(0.0)]);
    assert_eq!(played["episodes"][0]["positions"].as_array().unwrap().len(), 6);

    assert_eq!(sandbox.path("run").read_dir().unwrap().count(), 4, "a scene, two episodes and a summary");
    let topics = &run_json(&sandbox, &["info", "run/episode-0001-b.mcap"])["topics"];
    assert_eq!(
        [&topics["scene:mesh"], &topics["collisions:text"]],
        [&json!(1), &played["episodes"][1]["metrics"]["collisions"]]
    );
    assert!(failure(&mut sandbox.command(&arguments), 1).contains("not empty"));
    assert!(!sandbox.home().path().exists(), "it needs no engine");
}

#[test]
fn real_files_are_drawn() {
    let Some(data) = reference_data() else { return };
    let sandbox = sandbox();
    for (file, least_share) in
        [("pcd/office1.pcd", 0.15), ("traj/fr2_desk_ORB.txt", 0.005), ("traj/fr2_desk_groundtruth.txt", 0.005)]
    {
        run(&sandbox, &["render", data.join(file).to_str().unwrap(), "-o", "out.png", "--size", "640x480", "--clean"]);
        let picture = image::open(sandbox.path("out.png")).unwrap().into_rgb8();
        let share = picture.pixels().filter(|pixel| **pixel != picture[(0, 0)]).count() as f64 / (640.0 * 480.0);
        assert!((least_share..0.8).contains(&share), "{file} covers {share}");
    }
}

#[test]
fn bash_completes_commands_and_their_options() {
    let script = run(&sandbox(), &["completions", "bash"]);
    let complete = |line: &str| {
        let ask = format!(
            "{script}\nCOMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            $(complete -p agent-canvas | sed 's/.*-F \\([^ ]*\\).*/\\1/') agent-canvas \"${{COMP_WORDS[@]: -1}}\" \"${{COMP_WORDS[@]: -2:1}}\"
            echo \"${{COMPREPLY[@]}}\""
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, ask).unwrap();
        String::from_utf8(Command::new("bash").arg(file.path()).output().unwrap().stdout).unwrap()
    };
    let lines = ["agent-canvas ren", "agent-canvas render --vi", "agent-canvas render --view f", "agent-canvas pho"];
    assert_eq!(lines.map(complete), ["render\n", "--view\n", "fit front follow\n", "\n"]);
}
