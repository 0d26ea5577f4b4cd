//! Each row is recorded once.

use std::process::{Child, Stdio};

use super::*;

#[test]
fn repeats_are_dropped_and_gaps_refused_across_connections() {
    let bench = Bench::new();
    let mut first = bench.worker(1);
    let recording = first.open(1, "w");
    first.log(1, json!([scalar(0)]));
    first.settle();
    let id = bench.world().id;

    let mut second = bench.worker(1);
    assert_eq!((second.seq, second.opened()), (2, recording.clone()));
    second.seq = 3;
    second.log(1, json!([scalar(2)]));
    let gap = second.expect("error");
    assert_eq!((&gap["seq"], &gap["expected"]), (&json!(4), &json!(3)));
    second.seq = 1;
    (0..3).for_each(|step| second.log(1, json!([scalar(step)])));
    second.settle();
    assert_eq!((steps(&recording), bench.world().id), (vec![0, 1, 2], id));
}

#[test]
fn a_stream_that_was_cut_short_goes_on_in_its_recording() {
    let mut bench = Bench::new();
    let mut worker = bench.worker(1);
    let recording = worker.open(1, "w");
    worker.log(1, json!([scalar(0)]));
    worker.settle();
    drop(worker);
    until(|| bench.world().status == WorldStatus::Stopped("its worker went away".into()));
    assert!(Recording::open(&recording).unwrap().finished);

    let mut worker = bench.worker(1);
    assert_eq!((worker.opened(), bench.world().status), (recording.clone(), WorldStatus::Live));
    worker.log(1, json!([scalar(1)]));
    worker.settle();
    bench.stop();
    assert!(Recording::open(&recording).unwrap().finished);

    bench.start(Options::default(), Workers::default());
    let mut worker = bench.worker(1);
    assert_eq!((worker.seq, worker.opened()), (3, recording.clone()));
    worker.log(1, json!([scalar(2)]));
    worker.close(1);
    assert_eq!((steps(&recording), bench.world().status), (vec![0, 1, 2], WorldStatus::Finished));
    assert_eq!(bench.snapshot().boards.len(), 1);

    // A spool may hold all of it still.
    worker.send(&json!({"type": "bye"}), &[]);
    worker.send(&hello(1), &[]);
    assert_eq!(worker.expect("welcome")["seq"], 5);
}

#[test]
fn a_recording_that_was_deleted_is_begun_again() {
    let mut bench = Bench::new();
    let recording = bench.worker(1).open(1, "w");
    bench.stop();
    std::fs::remove_file(recording).unwrap();
    bench.start(Options::default(), Workers::default());
    let mut worker = bench.worker(1);
    assert!(worker.expect("error")["error"].as_str().unwrap().contains("goes on in a new recording"));
    let recording = worker.opened();
    worker.log(1, json!([scalar(5)]));
    worker.close(1);
    assert_eq!(steps(&recording), [5]);
}

struct Killable(Child);

impl Drop for Killable {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn killing_the_engine_in_mid_stream_loses_and_repeats_nothing() {
    const SERVED: &str = "AGENT_CANVAS_TEST_SERVES";
    if let Some(home) = std::env::var_os(SERVED) {
        return canvas_gateway::serve(&Home::at(home.as_ref()), Options::default()).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    let start = || {
        let mut program = std::process::Command::new(std::env::current_exe().unwrap());
        program.arg("killing_the_engine").env(SERVED, home.path()).stdout(Stdio::null());
        let engine = Killable(program.spawn().unwrap());
        until(|| canvas_gateway::is_running(&home));
        (engine, Dealer::greeting(&home, 1))
    };
    // Message n holds step n, for one of two worlds in turn.
    let send_until = |worker: &mut Dealer, last: u64| {
        for step in worker.seq as u32 + 1..=last as u32 {
            let entries = json!([scalar(step), image("rgb", 64, frame(0))]);
            worker.numbered(json!({"type": "log", "world": step % 2, "entries": entries}), &[vec![7; 64 * 64 * 3]]);
        }
    };
    let (mut engine, mut worker) = start();
    let recordings = [worker.open(0, "even"), worker.open(1, "odd")];
    for _ in 0..4 {
        let (before, length) = (worker.seq, || recordings[0].metadata().unwrap().len());
        send_until(&mut worker, before + 10);
        worker.settle();
        let acknowledged = length();
        send_until(&mut worker, before + 300);
        until(|| length() > acknowledged);
        drop(engine);
        (engine, worker) = start();
        assert!((before + 10..=before + 300).contains(&worker.seq));
        assert_eq!([worker.opened(), worker.opened()], recordings);
    }
    let last = worker.seq + 10;
    send_until(&mut worker, last);
    (0..2).for_each(|world| worker.close(world));
    for (world, recording) in (0..).zip(&recordings) {
        let expected: Vec<_> = (3..=last as u32).filter(|step| step % 2 == world).collect();
        assert_eq!(
            (steps(recording), rows(recording, "rgb", LayerKind::Image).len()),
            (expected.clone(), expected.len())
        );
    }
    canvas_gateway::stop(&home).unwrap();
    drop(engine);
}

#[test]
fn a_worker_that_ignores_the_window_is_slowed_and_loses_nothing() {
    let bench = Bench::new();
    let mut greedy = bench.worker(1);
    let recording = greedy.open(1, "greedy");
    let flood = std::thread::spawn(move || {
        (0..5000).for_each(|step| greedy.log(1, json!([scalar(step)])));
        greedy.close(1);
    });
    let mut polite = bench.worker(2);
    let other = polite.open(1, "polite");
    polite.log(1, json!([scalar(9)]));
    polite.close(1);
    flood.join().unwrap();
    assert!(steps(&recording).into_iter().eq(0..5000) && steps(&other) == [9]);
}
