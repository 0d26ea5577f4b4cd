use super::*;

#[test]
fn a_node_set_is_listed_reloaded_and_unloaded_as_a_worker() {
    let Ok(python) = std::env::var("AGENT_CANVAS_TEST_PYTHON") else {
        return eprintln!("SKIPPED node_sets: it needs the Python that scripts/test makes");
    };
    let bench = Bench::new();
    let folder = bench.home.path().join("node-sets");
    std::fs::create_dir(&folder).unwrap();
    let save = |code: &str| {
        std::fs::write(folder.join(".new"), format!("#!{python}\ndef one() -> int: return 1\n{code}")).unwrap();
        std::fs::rename(folder.join(".new"), folder.join("mine.py")).unwrap();
    };
    let running =
        |other_than| bench.worker("mine.py", |set| set.health == Health::Running && set.process != other_than);
    save("");
    let first = running(None);
    bench.order("mine", WorkerOrder::Restart).unwrap();
    let second = running(first.process);

    save("raise ValueError('not yet')");
    assert_eq!(bench.worker("mine.py", |set| matches!(set.health, Health::Failed(_))).process, second.process);
    let shows_traceback = |placed: &PlacedBoard| format!("{:?}", placed.board.components).contains("raise ValueError");
    until(|| bench.snapshot().boards.iter().any(shows_traceback).then_some(()));

    bench.order("mine.py", WorkerOrder::Stop).unwrap();
    bench.worker("mine.py", |set| set.health == Health::Stopped && set.process.is_none());
    save("");
    bench.order("mine", WorkerOrder::Start).unwrap();
    running(second.process);
}
