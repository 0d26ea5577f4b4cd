use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

#[test]
fn pages_give_each_event_once_with_its_pictures_until_the_end() {
    let (bench, mut graph) = (Bench::new(), serde_json::from_str::<Json>(canvas_nodes::POINTNAV).unwrap());
    graph["step_budget"] = 3.into();
    let trial = bench.start(&graph);
    trial.run.steer(Transport::Play);
    let (mut asked, mut events) =
        (Following { most: 7, wait_ms: 1000, with_pictures: true, ..Default::default() }, Vec::new());
    until(|| {
        let page = trial.run.events().follow(&asked);
        asked.after = page.after;
        events.extend(page.events);
        (page.phase == Phase::Ended).then_some(())
    });
    assert!(events.iter().zip(1..).all(|(event, number)| event["number"] == number));
    assert_eq!(events.last().unwrap()["data"], json!({"status": "done", "step": 3}));
    let types: BTreeSet<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    assert!(["exec_log", "nav_complete", "eval_progress", "eval_episode_done"].iter().all(|kind| types.contains(kind)));

    let steps: Vec<_> = events.iter().filter(|event| event["type"] == "nav_step").map(|event| &event["data"]).collect();
    assert_eq!(steps.iter().map(|step| step["step"].clone()).collect::<Json>(), json!([1, 2, 3]));
    let sent = image::load_from_memory(&BASE64_STANDARD.decode(steps[0]["depth_base64"].as_str().unwrap()).unwrap());
    let track = &trial.recording().tracks[&LayerKey::new("agent/camera/depth", LayerKind::Depth)];
    let LayerData::Depth(seen) = track.rows(0, 0).next().unwrap().unwrap().data else { panic!() };
    let millimetres = sent.unwrap().into_luma16().into_raw();
    assert_eq!(millimetres.len(), seen.metres.len());
    assert!(
        millimetres.iter().zip(seen.metres.iter()).all(|(sent, seen)| (f32::from(*sent) - seen * 1e3).abs() <= 0.5)
    );
}

#[test]
fn a_late_follower_is_told_how_much_it_missed() {
    let (bench, mut graph) = (Bench::new(), looping("times", json!({}), 700));
    let bulk = json!({"type": "lastWrite", "config": {"initial_value": "x".repeat(30_000)}});
    graph["containers"] = json!([{"id": "memory", "states": {"bulk": bulk}}]);
    let trial = bench.start_with(&graph, |launch| launch.output = None);
    trial.steer(Transport::Play);
    let page = trial.run.events().follow(&Following { most: 1, ..Default::default() });
    assert!(page.skipped > 0 && page.events[0]["number"] == page.skipped + 1 && page.phase != Phase::Ended);
    assert_eq!(trial.run.events().follow(&Following { after: u64::MAX, ..Default::default() }).events, [""; 0]);
}
