use canvas_model::{Entry, WorldInfo};
use canvas_runner::Output;

use super::*;

#[test]
fn a_failed_node_ends_the_run_with_its_cause() {
    let bench = Bench::new();
    let trial = bench.start(&looping("fail", json!({}), 9));
    let end = trial.steer(Transport::Play);
    let failure = &end.failures[0];
    assert_eq!((end.verdict, failure.node.as_deref(), failure.step), (Some(Verdict::Error), Some("work"), 2));
    assert_eq!(failure.cause, "the lens is cracked");
    let (step, last) = trial.firings_of("work").pop().unwrap();
    assert_eq!((step, last.error.as_ref()), (2, Some(&failure.cause)));
    assert_eq!(trial.spans().pop().unwrap().1.error.as_ref(), Some(&failure.cause));
    assert!(trial.recording().finished);
}

#[test]
fn a_slow_firing_is_in_the_recording_before_it_is_over() {
    let bench = Bench::new();
    let trial = bench.start(&looping("wait", json!({}), 3));
    trial.run.steer(Transport::Play);
    let (_, begun) = until(|| trial.firings_of("work").into_iter().find(|(step, _)| *step == 1));
    assert_eq!((begun.end, &FiringSpan::of(&begun).unwrap().inputs.unwrap()["step"]), (None, &json!(1)));
    bench.release.send(()).unwrap();
    trial.rest();
    assert!(trial.firings_of("work").iter().any(|(_, span)| span.id == begun.id && span.end.is_some()));
}

#[test]
fn a_node_that_hangs_is_given_up_and_its_return_changes_nothing() {
    let (bench, mut graph) = (Bench::new(), looping("wait", json!({}), 3));
    graph["nodes"][2]["time_limit"] = 1.into();
    let trial = bench.start(&graph);
    let end = trial.steer(Transport::Play);
    assert_eq!((end.verdict, end.failures[0].node.as_deref()), (Some(Verdict::Error), Some("work")));
    assert!(end.failures[0].cause.contains("time limit of 1 s"), "{end:?}");
    assert!(trial.recording().finished && trial.firings_of("work").pop().unwrap().1.error.is_some());
    let recorded = std::fs::read(&trial.path).unwrap();
    bench.release.send(()).unwrap();
    assert!(trial.statuses.recv().is_err(), "its thread ends, and says no more");
    assert_eq!(std::fs::read(&trial.path).unwrap(), recorded);
}

#[test]
fn stop_does_not_wait_for_a_node_that_does_not_listen() {
    let (bench, mut graph) = (Bench::new(), looping("wait", json!({}), 3));
    graph["nodes"][2]["time_limit"] = 100_000.into();
    let trial = bench.start(&graph);
    trial.run.steer(Transport::Play);
    bench.firing.recv_timeout(PATIENCE).unwrap();
    assert_eq!(trial.steer(Transport::Stop).verdict, Some(Verdict::Stopped));
    assert!(trial.recording().finished);
}

#[test]
fn a_run_that_cannot_be_recorded_ends_as_an_error() {
    struct Filling(u32);
    impl Output for Filling {
        fn open(&mut self, _: WorldInfo) -> anyhow::Result<()> {
            Ok(())
        }

        fn log(&mut self, _: Vec<Entry>) -> anyhow::Result<()> {
            self.0 += 1;
            anyhow::ensure!(self.0 < 4, "the disk is full");
            Ok(())
        }

        fn finish(&mut self) -> anyhow::Result<()> {
            Ok(())
        }
    }
    let endless = looping("times", json!({}), 1 << 30);
    let end =
        Bench::new().start_with(&endless, |launch| launch.output = Some(Box::new(Filling(0)))).steer(Transport::Play);
    assert_eq!((end.verdict, &end.failures[0].node), (Some(Verdict::Error), &None));
    assert!(end.failures[0].cause.contains("the disk is full"));
}

#[test]
fn a_node_that_loses_its_worker_ends_the_run() {
    let Some(python) = std::env::var_os("AGENT_CANVAS_TEST_PYTHON") else {
        return eprintln!("skipped: AGENT_CANVAS_TEST_PYTHON names no interpreter");
    };
    let mut bench = Bench::new();
    let sets = canvas_nodesets::folder(bench.folder.path());
    std::fs::create_dir(&sets).unwrap();
    let source = "import os\n\ndef quit(step: int) -> int:\n    return step if step < 2 else os._exit(3)\n";
    std::fs::write(sets.join("frail.py"), format!("#!{}\n{source}", python.display())).unwrap();
    let mut graph = looping("frail__quit", json!({}), 9);
    graph["edges"][2]["sourceHandle"] = "result".into();
    bench.stock =
        canvas_runner::Shelf::for_graph(bench.folder.path(), &Graph::from_json(&graph).unwrap()).stock().clone();
    assert_eq!(bench.stock.faults, []);
    let trial = bench.start(&graph);
    let end = trial.steer(Transport::Play);
    assert_eq!((end.verdict, end.step, end.failures[0].node.as_deref()), (Some(Verdict::Error), 2, Some("work")));
    assert!(trial.recording().finished);
}

#[test]
fn a_value_that_a_loop_feeds_on_fails_its_node_before_memory_runs_out() {
    let bench = Bench::new();
    let cases = [
        ("promptTemplate", json!({"template": "{value}{value}{value}{value}"}), "text", "over 16 MB"),
        ("recent", json!({"count": 1}), "values", "nested too deeply"),
    ];
    for (work, config, output, cause) in cases {
        let mut graph = looping(work, config, 60);
        graph["nodes"][0]["config"]["value"] = "x".into();
        graph["edges"][2]["sourceHandle"] = output.into();
        let edges = graph["edges"].as_array_mut().unwrap();
        edges.remove(1);
        let from = |port| json!({"source": "start", "sourceHandle": port, "target": "work", "targetHandle": "value"});
        edges.extend(["init_seed", "iterout_value"].map(from));
        let end = bench.start_with(&graph, |launch| launch.output = None).steer(Transport::Play);
        assert!(end.failures[0].cause.contains(cause), "{end:?}");
    }
}
