//! The graph editor with 500 nodes in the real window under Xvfb, against an empty board in the same run.

use canvas_model::{Command, GraphOrder};
use serde_json::{Value, json};

use crate::{
    boards::{Agent, drag, frame_time},
    desktop::{Desktop, Sandbox},
};

const ACROSS: usize = 25;
const DOWN: usize = 20;
/// As when a graph is arranged.
const PITCH: [usize; 2] = [296, 168];
/// Of the editor's room in a window of 1280×720, where the middle of the graph is.
const MIDDLE: [u32; 2] = [640, 380];

/// Each node has two wires from the column before it. One lies over the very middle.
fn graph() -> Value {
    let id = |x: usize, y: usize| format!("n{x}_{y}");
    let places = || (0..ACROSS).flat_map(|x| (0..DOWN).map(move |y| (x, y)));
    let nodes = places().map(|(x, y)| {
        let top = if (x, y) == (ACROSS / 2, DOWN / 2) { y * PITCH[1] - PITCH[1] / 2 } else { y * PITCH[1] };
        let config = json!({"template": "{task} {history}"});
        json!({"id": id(x, y), "type": "promptTemplate", "label": format!("Prompt {x}.{y}"), "config": config, "position": {"x": x * PITCH[0], "y": top}})
    });
    let edges = places().filter(|(x, _)| *x > 0).flat_map(|(x, y)| {
        [("task", y), ("history", (y + 1).min(DOWN - 1))].map(|(port, row)| {
            json!({"id": format!("{}_{port}", id(x, y)), "source": id(x - 1, row), "sourceHandle": "text", "target": id(x, y), "targetHandle": port})
        })
    });
    json!({"name": "Five hundred", "nodes": Value::from_iter(nodes), "edges": Value::from_iter(edges)})
}

pub fn run() {
    let Ok(desktop) = Desktop::start().map_err(|cause| println!("skipped: {cause}")) else { return };
    let sandbox = Sandbox::new(crate::program());
    Agent::new(&sandbox).call("set_canvas", json!({"blocks": []}));
    let window = desktop.open(&sandbox, &["open", "--canvas", "main"]);
    window.settle();
    window.fall_asleep();
    let empty = frame_time(&window, "700 90 mousedown 1 mousemove_relative 9 0", &drag());
    println!("an empty board, panned: {empty:.1} ms a frame");

    let mut client = sandbox.client();
    client.call(Command::Graph { board: None, order: GraphOrder::New(Some(graph())) }).unwrap();
    let revision = || {
        sandbox.snapshot().boards.iter().find_map(|placed| placed.board.components.first()?.data["revision"].as_u64())
    };
    let [x, y] = MIDDLE;
    // A click of xdotool's is two notches.
    let wheel = |notches| format!("mousemove --window {} {x} {y} click --repeat {notches} 5", window.id);
    for (sight, zooming) in [
        ("all in sight", "key f".into()),
        ("titles", format!("key 1 sleep 2 {}", wheel(4))),
        ("every port", format!("key 1 sleep 2 {}", wheel(2))),
        ("full size", "key 1".into()),
    ] {
        window.fall_asleep();
        desktop.xdotool(&format!("key f sleep 2 {zooming}"));
        window.fall_asleep();
        // One way and then back, so that each frame has something new to draw.
        let there_and_back = format!(
            "{} {}",
            "mousemove_relative 1 1 sleep 0.008 ".repeat(40).trim(),
            "mousemove_relative -- -1 -1 sleep 0.008 ".repeat(40).trim()
        );
        let before = revision();
        let dragged = frame_time(&window, &format!("{x} {y} mousedown 1 mousemove_relative 9 0"), &there_and_back);
        window.fall_asleep();
        assert_ne!(revision(), before, "no node was dragged");
        desktop.xdotool("key ctrl+z");
        let panned = frame_time(&window, &format!("{x} {y} mousedown 2 mousemove_relative 9 0"), &there_and_back);
        desktop.xdotool("mouseup 2");
        println!(
            "500 nodes, {sight}: a node dragged {dragged:.1} ms, {:.2} times that; panned {panned:.1} ms, {:.2} times",
            dragged / empty,
            panned / empty
        );
    }
}
