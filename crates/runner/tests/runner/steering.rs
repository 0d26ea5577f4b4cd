use super::*;

#[test]
fn steps_go_by_a_firing_or_an_iteration_and_play_goes_to_the_end() {
    let bench = Bench::new();
    let trial = bench.start(&looping("times", json!({"by": 3}), 5));
    let mut stops = Vec::new();
    for transport in [Transport::StepFiring, Transport::StepFiring, Transport::StepIteration, Transport::StepIteration]
    {
        let status = trial.steer(transport);
        stops.push((status.next.unwrap(), status.step, status.takes_edits));
    }
    let expected = [("start", 0, false), ("work", 0, false), ("start", 1, true), ("start", 2, true)];
    assert_eq!(stops, expected.map(|(next, step, takes_edits)| (next.to_owned(), step, takes_edits)));
    assert_eq!(trial.firings_of("work").len(), 2, "what has fired is in the recording at each pause");
    let end = trial.steer(Transport::Play);
    assert_eq!((end.verdict, end.step, &end.metrics["last"]), (Some(Verdict::OutOfSteps), 5, &json!(12.0)));
}

#[test]
fn a_breakpoint_pauses_before_its_node_each_time_until_it_is_lifted() {
    let (bench, mut graph) = (Bench::new(), looping("times", json!({}), 9));
    let plain = Graph::from_json(&graph).unwrap();
    graph["nodes"][2]["breakpoint"] = true.into();
    let trial = bench.start(&graph);
    for step in 0..2 {
        let status = trial.steer(Transport::Play);
        assert_eq!((status.next.as_deref(), status.step, status.at_breakpoint), (Some("work"), step, true));
        assert_eq!(trial.firings_of("work").len(), step as usize);
    }
    trial.run.edit(plain, bench.stock.registry.clone(), true);
    assert_eq!(trial.steer(Transport::Play).step, 9);
}

#[test]
fn an_edit_counts_from_the_next_iteration() {
    let bench = Bench::new();
    let trial = bench.start(&looping("times", json!({"by": 1}), 4));
    let edit = |by| {
        let graph = Graph::from_json(&looping("times", json!({ "by": by }), 4)).unwrap();
        trial.run.edit(graph, bench.stock.registry.clone(), false);
    };
    (0..2).for_each(|_| _ = trial.steer(Transport::StepIteration));
    edit(10);
    assert_eq!(trial.steer(Transport::StepFiring).next.as_deref(), Some("work"));
    edit(100);
    trial.steer(Transport::Play);
    let given = |(_, span): &(u32, Span)| FiringSpan::of(span).unwrap().outputs.unwrap()["value"].clone();
    assert_eq!(trial.firings_of("work").iter().map(given).collect::<Json>(), json!([0, 1, 20, 300]));
}

#[test]
fn a_run_is_paused_and_stopped_while_another_goes_on() {
    let bench = Bench::new();
    let endless = bench.start_with(&looping("times", json!({}), 1 << 30), |launch| launch.is_paced = Box::new(|| true));
    endless.run.steer(Transport::Play);
    until(|| (endless.firings_of("work").len() > 1).then_some(()));
    let paused = endless.steer(Transport::Pause);

    let other = bench.start(&looping("times", json!({}), 3));
    assert_ne!(other.steer(Transport::Play).execution, paused.execution);
    assert!(
        other.spans().iter().flat_map(|(_, span)| FiringSpan::of(span)).all(|of| of.execution == other.run.execution())
    );

    let stopped = endless.steer(Transport::Stop);
    assert_eq!((paused.phase, stopped.verdict, stopped.step), (Phase::Paused, Some(Verdict::Stopped), paused.step));
    assert_eq!(stopped.metrics["last"], f64::from(paused.step - 1));
    assert!(endless.recording().finished);
}

#[test]
fn a_graph_with_problems_does_not_start() {
    let graph = Graph::from_json(&looping("absent", json!({}), 1)).unwrap();
    let refusal = Run::start(Launch::new(graph, Bench::new().stock, Place::default())).err().unwrap().to_string();
    assert!(refusal.contains("work") && refusal.contains("absent"), "{refusal}");
}
