//! A large run in the real window under Xvfb: opening it, panning it, and replaying an episode.

use std::time::Instant;

use crate::{
    boards::{drag, frame_time},
    desktop::{Desktop, Sandbox, Window},
    log::{peak_megabytes, seconds_until},
    made_up::write_run,
};

/// With no engine running, and a home that is new.
pub fn run() {
    measure(10_000);
}

pub fn run_ten_times_that() {
    measure(100_000);
}

/// Some rows through the middle of the window cross tiles of failures.
fn shows_tiles(window: &Window) -> bool {
    let pixels = (400..408).flat_map(|y| window.desktop.pixels([window.corner[0] + 100, window.corner[1] + y], 800));
    pixels.filter(|[red, _, blue]| *red > 200 && *blue < 220).count() > 50
}

fn measure(count: usize) {
    let Ok(desktop) = Desktop::start().map_err(|cause| println!("skipped: {cause}")) else { return };
    let sandbox = Sandbox::new(crate::program());
    write_run(&sandbox, "run", count);
    let start = Instant::now();
    let window = desktop.open(&sandbox, &["open", "run"]);
    println!("{count} episodes of 200 steps: in sight after {:.2} s", seconds_until(start, || shows_tiles(&window)));
    window.settle();

    // The second episode has 192 steps of RGB-D.
    desktop.xdotool("key Right Right");
    for time in ["first", "second"] {
        window.fall_asleep();
        let replays = || window.log().matches("replay shown").count();
        let (before, start) = (replays(), Instant::now());
        desktop.xdotool("key Return");
        println!("a replay, the {time} time: {:.2} s", seconds_until(start, || replays() > before));
        window.fall_asleep();
        desktop.xdotool("key Escape");
    }
    for (sight, zooming) in
        [("all in sight", ""), ("small maps", " plus plus plus"), ("labelled maps", " plus plus plus plus")]
    {
        window.fall_asleep();
        desktop.xdotool(&format!("key F12{zooming}"));
        window.fall_asleep();
        let time = frame_time(&window, "500 400 mousedown 1 mousemove_relative 9 0", &drag());
        println!("panned, {sight}: {time:.1} ms a frame");
    }
    println!("window and engine at their peaks: {:.0} MB", peak_megabytes(&window));
}
