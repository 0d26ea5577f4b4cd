//! The benchmarks of `docs/performance.md`. Run them with `scripts/bench [NAME...]`.

mod boards;
mod branching;
mod clouds;
mod comparing;
mod crowd;
#[path = "../../tests/product/desktop.rs"]
mod desktop;
mod editor;
#[path = "../../crates/eval/tests/eval/estates.rs"]
mod estates;
mod evaluating;
mod executor;
mod field;
mod gpu;
#[path = "../../crates/sim/tests/sim/houses.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod houses;
mod inspector;
mod log;
#[path = "../../tests/product/made_up.rs"]
mod made_up;
mod points;
mod runs;
mod scale;
mod simulator;
mod steady;
mod traces;
mod window;

const BENCHMARKS: [(&str, fn()); 23] = [
    ("scale", scale::run),
    ("points", points::run),
    ("clouds", clouds::run),
    ("simulator", simulator::run),
    ("runs", runs::run),
    ("branching", branching::run),
    ("steady", steady::run),
    ("window", window::run),
    ("writes", boards::writes),
    ("boards", boards::frames),
    ("crowd", crowd::run),
    ("traces", traces::run),
    ("log", log::run),
    ("editor", editor::run),
    ("workers", evaluating::workers),
    ("houses", evaluating::houses),
    ("comparing", comparing::run),
    ("field", field::run),
    ("field100k", field::run_ten_times_that),
    ("firing", executor::firing),
    ("nodeset", executor::node_set),
    ("inspector", inspector::run),
    ("gpu", gpu::run),
];

fn program() -> std::path::PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().with_file_name("agent-canvas")
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let names = BENCHMARKS.map(|(name, _)| name);
    assert!(wanted.iter().all(|name| names.contains(&name.as_str())), "the benchmarks are {names:?}");
    for (name, run) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|one| one == name) {
            println!("## {name}");
            run();
        }
    }
}
