//! A 5 GB ROS 2 log in the real window, beside one a hundredth of its size. Neither is in the page cache.

use std::{
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use crate::desktop::{Desktop, Sandbox, Window, wait_for};

const RUNS: usize = 3;
/// In the window: a row that crosses the camera's card, and the far end of the timeline.
const CARD_ROW: [u32; 2] = [900, 250];
const LATE: &str = "1100 693";

pub fn run() {
    let (desktop, python) = match (Desktop::start(), std::env::var_os("AGENT_CANVAS_BENCH_PYTHON")) {
        (Ok(desktop), Some(python)) => (desktop, python),
        (Err(cause), _) => return println!("skipped: {cause}"),
        (_, None) => return println!("skipped: run it through scripts/bench"),
    };
    let (folder, script) =
        (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/benchmark/big_bag.py"));
    for gigabytes in ["0.05", "5"] {
        let log = folder.path().join("log.mcap");
        assert!(
            Command::new(&python).arg(&script).arg(&log).args(["--gigabytes", gigabytes]).status().unwrap().success()
        );
        let runs: Vec<_> = (0..RUNS).map(|_| open(&desktop, &log)).collect();
        let [first, seek, whole, peak] = [0, 1, 2, 3].map(|figure| crate::median(runs.iter().map(|run| run[figure])));
        println!(
            "{gigabytes} GB: first picture {first:.2} s after launch; a seek near the end {seek:.2} s; \
             all read after {whole:.1} s; {peak:.0} MB at most, window and engine together"
        );
        std::fs::remove_file(log).unwrap();
    }
}

/// The camera's image has colours that nothing else there has.
fn picture(window: &Window) -> Option<Vec<[u8; 3]>> {
    let row = window.desktop.pixels([window.corner[0] + CARD_ROW[0], window.corner[1] + CARD_ROW[1]], 340);
    let is_vivid = |pixel: &&[u8; 3]| pixel.iter().max().unwrap() - pixel.iter().min().unwrap() > 100;
    (row.iter().filter(is_vivid).count() > 100).then_some(row)
}

pub fn seconds_until(start: Instant, mut is_so: impl FnMut() -> bool) -> f64 {
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "the picture never came");
        std::thread::sleep(Duration::from_millis(10));
    }
    start.elapsed().as_secs_f64()
}

fn open(desktop: &Desktop, log: &Path) -> [f64; 4] {
    std::fs::File::open(log).unwrap().sync_all().unwrap();
    let forget = Command::new("dd")
        .arg(format!("if={}", log.display()))
        .args(["iflag=nocache", "count=0", "status=none"])
        .status();
    assert!(forget.unwrap().success());
    let (sandbox, start) = (Sandbox::new(crate::program()), Instant::now());
    let window = desktop.open(&sandbox, &["open", log.to_str().unwrap()]);
    let first = seconds_until(start, || picture(&window).is_some());

    std::thread::sleep(Duration::from_secs(1));
    let (before, clicked) = (picture(&window), Instant::now());
    desktop.xdotool(&format!("mousemove --window {} {LATE} click 1", window.id));
    let seek = seconds_until(clicked, || picture(&window) != before);
    wait_for("the whole log", || window.log().trim_end().ends_with("at rest").then_some(()));
    let whole = start.elapsed().as_secs_f64();
    [first, seek, whole, peak_megabytes(&window)]
}

/// Of a window and of the engine that it started.
pub fn peak_megabytes(window: &Window) -> f64 {
    let engines = Command::new("pgrep").args(["-P", &window.process.0.id().to_string()]).output().unwrap().stdout;
    let processes = format!("{} {}", window.process.0.id(), String::from_utf8(engines).unwrap());
    assert!(processes.split_whitespace().count() > 1, "the engine was not found");
    let peak = |process: &str| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    };
    processes.split_whitespace().map(peak).sum()
}
