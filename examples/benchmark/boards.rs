//! Agents' boards: the rate of writes, their way to the screen, and the frames of the real window under Xvfb.

use std::{
    io::{BufRead, BufReader, Write},
    process::{ChildStdin, ChildStdout, Stdio},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::desktop::{Desktop, Process, Sandbox, Window};

/// One MCP connection, with one call in flight at a time.
pub struct Agent {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    _server: Process,
}

impl Agent {
    pub fn new(sandbox: &Sandbox) -> Self {
        sandbox.home().create().unwrap();
        std::fs::write(sandbox.home().settings(), "[limits]\nboards_per_agent = 2000").unwrap();
        let mut server = sandbox.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        Self { input, output, _server: Process(server) }
    }

    pub fn call(&mut self, tool: &str, arguments: Value) {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        let mut request = json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": "tools/call", "params": {"name": tool, "_meta": meta}});
        request["params"]["arguments"] = arguments;
        self.input.write_all(format!("{request}\n").as_bytes()).unwrap();
        let mut reply = String::new();
        self.output.read_line(&mut reply).unwrap();
        assert!(reply.contains("\"result\"") && !reply.contains("\"isError\":true"), "{reply}");
    }

    /// Calls a second.
    fn rate(&mut self, tool: &str, arguments: impl Fn(u32) -> Value) -> f64 {
        let (start, mut count) = (Instant::now(), 0);
        while start.elapsed() < Duration::from_secs(3) {
            self.call(tool, arguments(count));
            count += 1;
        }
        f64::from(count) / start.elapsed().as_secs_f64()
    }
}

fn table(rows: u32) -> Value {
    let row = |n: u32| json!([n, format!("scene-{}", n % 97), f64::from(n * 7 % 1000) / 1000.0, n * 13 % 500]);
    let data = json!({"columns": ["Episode", "Scene", "SPL", "Steps"], "rows": (0..rows).map(row).collect::<Vec<_>>()});
    json!({"id": "table", "type": "table", "title": "Episodes", "data": data})
}

fn chart(points: u32) -> Value {
    let mut random = fastrand::Rng::with_seed(1);
    let value =
        |n: u32| ((f64::from(n) / f64::from(points) * 40.0).sin() * 1000.0 + random.f64() * 400.0).round() / 100.0;
    json!({"type": "chart", "title": "Reward", "data": {"series": [{"values": (0..points).map(value).collect::<Vec<_>>()}]}})
}

pub fn ten_cards() -> Vec<Value> {
    let metric = |n| json!({"id": format!("m{n}"), "type": "metric", "title": "Steps", "data": {"value": n}});
    let log = json!({"type": "log", "data": {"lines": ["started", "finished"]}});
    (0..4).map(metric).chain([chart(50), chart(50), table(8), log.clone(), log, chart(50)]).collect()
}

fn with_window<T>(
    desktop: &Desktop,
    arguments: &[&str],
    build: impl FnOnce(&mut Agent),
    measure: impl FnOnce(&Window, &mut Agent) -> T,
) -> T {
    let sandbox = Sandbox::new(crate::program());
    let mut agent = Agent::new(&sandbox);
    build(&mut agent);
    let window = desktop.open(&sandbox, arguments);
    window.settle();
    window.fall_asleep();
    measure(&window, &mut agent)
}

/// Milliseconds a frame, while `gesture` is repeated.
pub fn frame_time(window: &Window, start: &str, gesture: &str) -> f64 {
    window.desktop.xdotool(&format!("mousemove --window {} {start}", window.id));
    window.desktop.xdotool(gesture);
    let (start, before) = (Instant::now(), window.frames());
    while start.elapsed() < Duration::from_secs(6) {
        window.desktop.xdotool(gesture);
    }
    let time = start.elapsed().as_secs_f64() * 1e3 / (window.frames() - before) as f64;
    window.desktop.xdotool("mouseup 1");
    time
}

pub fn drag() -> String {
    ["mousemove_relative 1 0 sleep 0.008 ", "mousemove_relative -- -1 0 sleep 0.008 "]
        .map(|step| step.repeat(40))
        .concat()
        .trim()
        .into()
}

pub fn writes() {
    let sandbox = Sandbox::new(crate::program());
    let mut agent = Agent::new(&sandbox);
    agent.call("set_canvas", json!({ "blocks": ten_cards() }));
    agent.call("set_canvas", json!({"canvas_id": "large", "blocks": [table(100_000)]}));
    let baseline = agent.rate("canvas_events", |_| json!({}));
    println!("a call that writes nothing: {baseline:.0} a second");
    let report = |what: &str, rate: f64| println!("{what}: {rate:.0} a second, {:.2} of that", rate / baseline);
    let update = |n| json!({"canvas_id": "main", "component_id": "m0", "data": {"value": n}});
    report("a metric's update", agent.rate("canvas_update", update));
    let append = |n| json!({"canvas_id": "large", "component_id": "table", "append": [[n, "scene", 0.5, 1]]});
    report("a row added to 100,000", agent.rate("canvas_update", append));
    let Ok(desktop) = Desktop::start().map_err(|cause| println!("with a window: skipped: {cause}")) else { return };
    let window = desktop.open(&sandbox, &["open", "--canvas", "main"]);
    window.settle();
    report("a metric's update, with a window showing it", agent.rate("canvas_update", update));
}

pub fn frames() {
    let Ok(desktop) = Desktop::start().map_err(|cause| println!("skipped: {cause}")) else { return };
    let facing = ["open", "--canvas", "main"];
    let board = |blocks: Vec<Value>| move |agent: &mut Agent| agent.call("set_canvas", json!({ "blocks": blocks }));
    let pan = |window: &Window, _: &mut Agent| frame_time(window, "700 90 mousedown 1 mousemove_relative 9 0", &drag());
    let empty = with_window(&desktop, &facing, board(vec![]), pan);
    println!("an empty board, panned: {empty:.1} ms a frame");
    let report = |what: &str, time: f64| println!("{what}: {time:.1} ms, {:.2} times that", time / empty);
    let wheel = |notches: u32| format!("click --repeat {notches} --delay 12 4 click --repeat {notches} --delay 12 5");
    let turn = |window: &Window, _: &mut Agent| frame_time(window, "700 250 click 1 sleep 0.5", &wheel(30));
    report("a table of 100,000 rows, scrolled", with_window(&desktop, &facing, board(vec![table(100_000)]), turn));
    report("a chart of a million points, zoomed", with_window(&desktop, &facing, board(vec![chart(1_000_000)]), turn));

    let (frame, mut delays) = with_window(&desktop, &facing, board(ten_cards()), |window, agent| {
        let delays: Vec<_> = (0..21).map(|round| delay_to_screen(window, agent, round)).collect();
        (pan(window, agent), delays)
    });
    delays.sort_by(f64::total_cmp);
    let [median, worst] = [delays[10], delays[20]];
    println!("a board of ten cards, panned: {frame:.1} ms a frame");
    println!(
        "from sending an update to its pixels: {median:.1} ms, {:.2} frames; at worst {:.2}",
        median / frame,
        worst / frame
    );

    // Both fields are 200 by 80 metres.
    let field = |scale: u32| {
        move |agent: &mut Agent| {
            for (x, z) in (0..50 / scale).flat_map(|x| (0..20 / scale).map(move |z| (x, z))) {
                let (id, pitch) = (format!("{x}-{z}"), 4.0 * f64::from(scale));
                agent.call("set_canvas", json!({"canvas_id": id, "title": "Run", "blocks": ten_cards()}));
                let position = [(f64::from(x) + 0.5) * pitch, 0.0, -f64::from(z) * pitch];
                agent.call("canvas_place", json!({"canvas_id": id, "position": position, "scale": scale, "lean": 89}));
            }
        }
    };
    let orbit =
        |window: &Window, _: &mut Agent| frame_time(window, "700 60 mousedown 1 mousemove_relative 9 0", &drag());
    let [few, many] = [10, 1].map(|scale| with_window(&desktop, &[], field(scale), orbit));
    println!("10 boards, orbited: {few:.1} ms; 1,000 in the same area: {many:.1} ms, {:.2} times that", many / few);
}

/// In milliseconds, until the first metric's figure has changed in the X server's own pixels.
fn delay_to_screen(window: &Window, agent: &mut Agent, round: u32) -> f64 {
    std::thread::sleep(Duration::from_millis(150));
    let corner = window.corner;
    let ink =
        || window.desktop.pixels([corner[0] + 260, corner[1] + 170], 220).iter().filter(|pixel| pixel[0] > 128).count();
    let (before, start) = (ink(), Instant::now());
    agent.call(
        "canvas_update",
        json!({"component_id": "m0", "data": {"value": if round.is_multiple_of(2) { "888888" } else { "1" }}}),
    );
    while ink().abs_diff(before) < 10 {
        assert!(start.elapsed() < Duration::from_secs(10), "the figure did not change where it was looked for");
        std::thread::sleep(Duration::from_millis(1));
    }
    start.elapsed().as_secs_f64() * 1e3
}
