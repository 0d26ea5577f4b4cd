//! Agents with no display: through `call`, `pipe` and `export`.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use base64::Engine;
use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use crate::{
    call,
    desktop::{Process, Sandbox, wait_for},
    repository, run, sandbox,
};

fn screenshot(sandbox: &Sandbox, arguments: Value) -> RgbImage {
    let encoded = call(sandbox, "view_screenshot", arguments);
    let png = base64::prelude::BASE64_STANDARD.decode(encoded["png_base64"].as_str().unwrap()).unwrap();
    image::load_from_memory(&png).unwrap().into_rgb8()
}

fn count(picture: &RgbImage, color: [u8; 3]) -> usize {
    picture.pixels().filter(|pixel| pixel.0 == color).count()
}

#[test]
fn every_acknowledged_write_survives_a_kill_in_mid_stream() {
    let sandbox = sandbox();
    let mut engine = Process(sandbox.command(&["serve"]).stderr(Stdio::null()).spawn().unwrap());
    wait_for("the engine", || canvas_gateway::is_running(&sandbox.home()).then_some(()));
    call(&sandbox, "canvas_push", json!({"id": "log", "type": "log", "data": {"lines": []}}));
    let mut command = sandbox.command(&["mcp", "--agent", "tester"]);
    let mut server = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let (mut input, output) = (server.0.stdin.take().unwrap(), server.0.stdout.take().unwrap());
    // Long lines, so that the stream crosses several foldings of changes into the board.
    let line = |number: u64| format!("{number} {}", "x".repeat(400));
    std::thread::spawn(move || {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        for id in 0..3000 {
            let params = json!({"name": "canvas_update", "arguments": {"component_id": "log", "append": line(id)}, "_meta": meta});
            writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}))
                .unwrap();
        }
    });
    let mut acknowledged = Vec::new();
    for reply in BufReader::new(output).lines() {
        let reply: Value = serde_json::from_str(&reply.unwrap()).unwrap();
        acknowledged
            .extend(reply["id"].as_u64().filter(|_| reply["result"].is_object() && reply["result"]["isError"] != true));
        if acknowledged.len() == 1500 {
            engine.0.kill().unwrap();
        }
    }
    // The server has started another engine for the rest of the stream.
    assert!(acknowledged.len() > 2900 && engine.0.try_wait().unwrap().is_some(), "{}", acknowledged.len());
    run(&sandbox, &["stop"]);
    let stored = call(&sandbox, "get_canvas", json!({}))["blocks"][0]["data"]["lines"].take();
    let number = |entry: &Value| {
        entry.get("text").unwrap_or(entry).as_str().unwrap().split(' ').next().unwrap().parse().unwrap()
    };
    let stored: Vec<u64> = stored.as_array().unwrap().iter().map(number).collect();
    assert!(stored.is_sorted_by(|a, b| a < b), "writes were repeated or reordered");
    assert_eq!(acknowledged.iter().find(|id| stored.binary_search(id).is_err()), None);
}

#[test]
fn a_screenshot_with_no_window_shows_the_latest_write() {
    let sandbox = sandbox();
    let workspace = sandbox.home().workspace("tester");
    std::fs::create_dir_all(&workspace).unwrap();
    let [red, green] = [[220, 20, 20], [20, 220, 20]];
    RgbImage::from_pixel(300, 200, Rgb(red)).save(workspace.join("plot.png")).unwrap();
    let pushed = call(&sandbox, "canvas_push", json!({"id": "plot", "type": "image", "data": {"src": "plot.png"}}));
    assert_eq!(pushed["visible_to_requester"], false);
    assert!(count(&screenshot(&sandbox, json!({})), red) > 10_000);

    RgbImage::from_pixel(300, 200, Rgb(green)).save(workspace.join("plot.png")).unwrap();
    call(&sandbox, "canvas_update", json!({"component_id": "plot", "data": {"src": "plot.png"}}));
    std::fs::remove_dir_all(&workspace).unwrap();
    let light = screenshot(&sandbox, json!({"theme": "light", "width": 800, "height": 600}));
    assert_eq!((light.dimensions(), count(&light, red)), ((800, 600), 0));
    assert!(count(&light, green) > 10_000 && count(&light, [255; 3]) > 1000);
}

#[test]
fn a_long_board_is_exported_whole_and_a_screenshot_says_that_it_is_cut() {
    let sandbox = sandbox();
    let bar = json!({"type": "chart", "position": {"width": 12}, "data": {"type": "bar", "series": [{"values": [1], "color": "#ff00ff"}]}});
    call(&sandbox, "set_canvas", json!({"blocks": vec![bar; 16]}));
    assert!(call(&sandbox, "view_screenshot", json!({}))["warnings"][0].as_str().unwrap().contains("long board"));
    run(&sandbox, &["export", "main", "-o", "long.png"]);
    let picture = image::open(sandbox.path("long.png")).unwrap().into_rgb8();
    let has_bar: Vec<_> = picture.rows().map(|mut row| row.any(|pixel| pixel.0 == [255, 0, 255])).collect();
    let bars: Vec<_> = has_bar.chunk_by(|a, b| a == b).filter(|rows| rows[0]).map(<[bool]>::len).collect();
    assert!(
        picture.width() > 1300 && bars.len() == 16 && bars.iter().all(|rows| rows.abs_diff(bars[0]) <= 2),
        "{bars:?}"
    );
}

#[test]
fn a_board_falls_to_one_column_in_a_narrow_picture() {
    let sandbox = sandbox();
    let chart = json!({"type": "chart", "data": {"series": [{"values": [1, 3, 2]}]}});
    call(&sandbox, "set_canvas", json!({"blocks": [chart, chart]}));
    let shape = |width: u32| screenshot(&sandbox, json!({ "width": width })).height() as f32 / width as f32;
    assert!(shape(1200) < 0.5 && shape(420) > 0.9 && shape(1200) < 0.5);
}

#[test]
fn the_gallery_has_every_kind_draws_without_a_warning_and_exports() {
    let sandbox = sandbox();
    let mut kinds = std::collections::BTreeSet::new();
    for file in repository().join("examples/gallery").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let board: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let (result, id) = (call(&sandbox, "set_canvas", board.clone()), board["canvas_id"].as_str().unwrap());
        assert_eq!(result["warnings"].is_null(), id != "awkward", "{result}");
        let blocks = board["blocks"].as_array().unwrap();
        kinds.extend(blocks.iter().map(|block| block["type"].as_str().unwrap().to_owned()));

        for name in ["out.json", "out.md", "out.png"] {
            run(&sandbox, &["export", id, "-o", name, "--with-prompts"]);
        }
        let exported: Value = serde_json::from_slice(&std::fs::read(sandbox.path("out.json")).unwrap()).unwrap();
        let data = |blocks: &[Value]| blocks.iter().map(|block| block["data"].clone()).collect::<Vec<_>>();
        assert_eq!(data(exported["blocks"].as_array().unwrap()), data(blocks));
        let markdown = std::fs::read_to_string(sandbox.path("out.md")).unwrap();
        assert!(markdown.matches("\n## ").count() >= blocks.iter().filter(|block| block["title"].is_string()).count());
        assert!(
            count(&image::open(sandbox.path("out.png")).unwrap().into_rgb8(), [0xe9, 0xed, 0xf5]) > 500,
            "{id} has no text"
        );
    }
    assert_eq!(canvas_widgets::kinds::names().into_iter().find(|kind| !kinds.contains(*kind)), None);
}

#[test]
fn agents_in_two_folders_keep_their_boards_apart_and_in_free_places() {
    let sandbox = sandbox();
    let writers = ["one/project", "two/project"].map(|folder| {
        std::fs::create_dir_all(sandbox.path(folder)).unwrap();
        let mut command = sandbox.command(&["pipe"]);
        command.current_dir(sandbox.path(folder)).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut writer = Process(command.spawn().unwrap());
        let line = json!({"action": "set", "content": [{"type": "markdown", "data": {"text": folder}}]});
        writeln!(writer.0.stdin.take().unwrap(), "not JSON\n{line}").unwrap();
        writer
    });
    assert_eq!(writers.map(|mut writer| writer.0.wait().unwrap().code()), [Some(0); 2]);
    let boards = sandbox.snapshot().boards;
    assert!(boards.len() == 2 && boards[0].placement.position.distance(boards[1].placement.position) > 4.0);

    let ambiguous = sandbox.command(&["export", "main", "-o", "out.md"]).output().unwrap();
    assert!(!ambiguous.status.success() && String::from_utf8_lossy(&ambiguous.stderr).contains("several agents"));
    let mut own = sandbox.command(&["export", "main", "-o", "out.md"]);
    assert!(own.current_dir(sandbox.path("two/project")).status().unwrap().success());
    assert!(std::fs::read_to_string(sandbox.path("two/project/out.md")).unwrap().contains("two/project"));
}

#[test]
fn an_anchored_card_points_at_a_pose_as_it_moves() {
    use canvas_model::{Bounds, Command, Entry, LayerData, Pose, Time, WorldInfo};
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let pose = |step: u32, x: f64| {
        let time = Time { step, nanos: u64::from(step) * 10_000_000_000 };
        vec![Entry::row("robot", time, LayerData::Pose(Pose { position: [x, 0.0, 0.0].into(), ..Default::default() }))]
    };
    let bounds = Some(Bounds { min: [-4.0, 0.0, -4.0].into(), max: [4.0, 1.0, 4.0].into() });
    let world =
        crate::log_world(&mut client, WorldInfo { name: "hall".into(), bounds, ..Default::default() }, pose(0, 3.0));
    let leftmost_accent = || {
        let picture = screenshot(&sandbox, json!({"everything": true}));
        picture
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel.0 == [0x74, 0xa7, 0xff])
            .map(|(x, ..)| x)
            .min()
            .unwrap_or(u32::MAX)
    };
    call(&sandbox, "canvas_push", json!({"id": "m", "type": "metric", "data": {"value": 1}}));
    let plain = leftmost_accent();
    call(
        &sandbox,
        "canvas_update",
        json!({"component_id": "m", "anchor": {"world": "hall", "pose": "robot", "point": [-2, 0, 0]}}),
    );
    let near = leftmost_accent();
    client.call(Command::Log { world, entries: pose(1, -1.0) }).unwrap();
    assert!(near + 50 < plain && leftmost_accent() + 100 < near, "{plain} {near}");
}
