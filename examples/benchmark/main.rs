//! The benchmarks of `docs/performance.md`. Run them with `scripts/bench [NAME...]`.

#[path = "../../tests/product/desktop.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod desktop;
mod points;
mod simulator;
mod window;

const BENCHMARKS: [(&str, fn()); 3] = [("points", points::run), ("simulator", simulator::run), ("window", window::run)];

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
