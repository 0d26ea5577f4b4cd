//! The flame graph of 100,000 spans in the real window under Xvfb, beside an inspector with nothing in it.

use canvas_model::{Command, Span, SpanId, Tokens, TraceId, TraceOrder, View};
use canvas_traces::Writing;

use crate::{
    boards::frame_time,
    desktop::{Desktop, Sandbox, Window},
};

const SPANS: usize = 100_000;
/// In the window: on the flame graph in the panel, the button that enlarges it, and on it once it is enlarged.
const IN_PANEL: &str = "1080 378";
const ENLARGE: &str = "1255 277";
const ENLARGED: &str = "450 555";

/// Four agents side by side, each in rounds of a model call and tools, of which a few fail.
fn trace() -> Vec<Span> {
    let (mut random, mut spans) = (fastrand::Rng::with_seed(1), Vec::<Span>::new());
    let root = Span { trace: TraceId(1), id: SpanId(1), start: 0, ..Span::agent_turn(None, "lead", "") };
    for name in ["reader", "planner", "critic", "writer"] {
        let (mut agent, mut now) = (Span { start: 0, ..Span::agent_turn(Some(&root), name, "") }, 0);
        for place in 1..SPANS / 4 - usize::from(name == "writer") {
            let mut span =
                Span::tool_call(Some(&agent), ["search", "read_file", "plot"][place % 3], "", r#"{"page": 4}"#);
            if place % 4 == 0 {
                span = Span::model_call(Some(&agent), "openai", "gpt-4o");
                span.set_tokens(Tokens { input: random.u64(1000..9000), output: 80, ..Tokens::default() });
            }
            let end = now + random.u64(1..400) * 1_000_000;
            spans.push(Span {
                start: now,
                end: Some(end),
                error: (random.u32(..500) == 0).then(|| "Timed out".into()),
                ..span
            });
            now = end + 1_000_000;
        }
        agent.end = Some(now);
        spans.push(agent);
    }
    spans.push(Span { end: spans.iter().filter_map(|span| span.end).max(), ..root });
    spans
}

fn with_inspector<T>(desktop: &Desktop, spans: &[Span], measure: impl FnOnce(&Window) -> T) -> T {
    let sandbox = Sandbox::new(crate::program());
    let mut client = sandbox.client();
    client.call(Command::SaveView(View { traces_shown: true, ..View::default() })).unwrap();
    for batch in spans.chunks(2000) {
        client.call(Command::Traces(TraceOrder::Add(batch.into()))).unwrap();
    }
    let window = desktop.open(&sandbox, &[]);
    window.settle();
    window.fall_asleep();
    measure(&window)
}

/// Fails unless the gesture changes what is drawn there, so that a miss cannot pass for speed.
fn zoomed_and_panned(window: &Window, place: &str) -> [f64; 2] {
    let y: u32 = place.split(' ').nth(1).unwrap().parse().unwrap();
    let row = || window.desktop.pixels([window.corner[0], window.corner[1] + y], 1270);
    let wheel = |notches: u32, button: u32| format!("click --repeat {notches} --delay 12 {button}");
    window.desktop.xdotool(&format!("mousemove --window {} {place}", window.id));
    window.settle();
    let whole = row();
    let zoom = frame_time(window, place, &format!("keydown ctrl {} {} keyup ctrl", wheel(40, 4), wheel(40, 5)));
    window.desktop.xdotool(&format!("keydown ctrl {} sleep 0.5 keyup ctrl", wheel(24, 4)));
    window.settle();
    assert!(row() != whole, "the flame graph is not where it was looked for");
    [zoom, frame_time(window, &format!("{place} mousedown 1 mousemove_relative 9 0"), &crate::boards::drag())]
}

pub fn run() {
    let Ok(desktop) = Desktop::start().map_err(|cause| println!("skipped: {cause}")) else { return };
    let empty = with_inspector(&desktop, &[], |window| frame_time(window, "1080 600", &crate::boards::drag()));
    println!("an empty inspector, with the pointer moving: {empty:.1} ms a frame");
    let spans = trace();
    assert_eq!(spans.len(), SPANS);
    with_inspector(&desktop, &spans, |window| {
        let report = |place: &str, times: [f64; 2]| {
            for (gesture, time) in ["zoomed", "panned"].into_iter().zip(times) {
                println!("100,000 spans {place}, {gesture}: {time:.1} ms, {:.2} times that", time / empty);
            }
        };
        report("in the panel", zoomed_and_panned(window, IN_PANEL));
        desktop.xdotool(&format!("mousemove --window {} {ENLARGE} sleep 0.5 click 1", window.id));
        window.settle();
        report("enlarged", zoomed_and_panned(window, ENLARGED));
    });
}
