//! A home with 2,000 boards: how soon its window answers, beside an empty home's, and how soon a search does.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::{
    boards::{Agent, ten_cards},
    desktop::{Desktop, Sandbox, Window},
    median,
};

const BOARDS: u32 = 2000;
const LAUNCHES: usize = 5;
const QUERIES: [&str; 4] = ["1742", "run", "finished", "nowhere"];

fn wait_for_line(window: &Window, from: usize, words: &str) -> String {
    let start = Instant::now();
    loop {
        if let Some(line) = window.log()[from..].lines().find(|line| line.contains(words)) {
            return line.into();
        }
        assert!(start.elapsed() < Duration::from_secs(120), "the window never logged {words:?}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Seconds from starting the program, with no engine running, until its palette has opened at a key and listed all.
fn launch(desktop: &Desktop, sandbox: &Sandbox) -> f64 {
    canvas_gateway::stop(&sandbox.home()).unwrap();
    let start = Instant::now();
    let window = desktop.open(sandbox, &[]);
    wait_for_line(&window, 0, "frame 3");
    desktop.xdotool("key ctrl+k");
    wait_for_line(&window, 0, "for \"\"");
    start.elapsed().as_secs_f64()
}

pub fn run() {
    let Ok(desktop) = Desktop::start().map_err(|cause| println!("skipped: {cause}")) else { return };
    let [empty, crowded] = [(); 2].map(|()| Sandbox::new(crate::program()));
    let mut agent = Agent::new(&crowded);
    for number in 0..BOARDS {
        let board =
            json!({"canvas_id": format!("run-{number}"), "title": format!("Run {number}"), "blocks": ten_cards()});
        agent.call("set_canvas", board);
    }
    drop(agent);
    // A home that has never had a window would start the demo.
    for sandbox in [&empty, &crowded] {
        sandbox.client().call(canvas_model::Command::SaveView(Default::default())).unwrap();
    }
    let (without, with): (Vec<_>, Vec<_>) =
        (0..LAUNCHES).map(|_| (launch(&desktop, &empty), launch(&desktop, &crowded))).unzip();
    let (without, with) = (median(without), median(with));
    println!(
        "an empty home answers a key after {without:.2} s; {BOARDS} boards after {with:.2} s, {:.2} times that",
        with / without
    );

    let start = Instant::now();
    let window = desktop.open(&crowded, &[]);
    wait_for_line(&window, 0, "at rest");
    println!("every board is laid out after {:.1} s", start.elapsed().as_secs_f64());
    for query in QUERIES {
        let from = window.log().len();
        desktop.xdotool(&format!("key ctrl+k sleep 0.5 type --delay 200 {query}"));
        let line = wait_for_line(&window, from, &format!("for {query:?}"));
        let micros = |line: &str| line.strip_suffix(" us")?.rsplit(' ').next()?.parse::<f64>().ok();
        let slowest = window.log()[from..].lines().filter_map(micros).fold(0.0, f64::max);
        let found = line.split("found ").nth(1).and_then(|rest| rest.split(' ').next()).unwrap_or_default();
        println!("searching for {query:?}: {found} listed; the slowest letter took {:.1} ms", slowest / 1e3);
        desktop.xdotool("key Escape sleep 0.5");
    }
}
