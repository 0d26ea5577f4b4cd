use base64::prelude::{BASE64_STANDARD, Engine};
use canvas_graph::board::{GraphBoard, Shown};

use super::*;

fn output(span: &Span, port: &str) -> Shown {
    Shown::read(&FiringSpan::of(span).unwrap().outputs.unwrap()[port])
}

fn layers(recording: &Recording, kind: LayerKind) -> Vec<(&str, usize)> {
    let tracks = recording.tracks.iter().filter(|(key, _)| key.kind == kind);
    tracks.map(|(key, track)| (key.path.as_str(), track.samples().len())).collect()
}

#[test]
fn an_episode_has_its_firings_its_graph_and_each_frame_once() {
    let (bench, mut graph) = (Bench::new(), serde_json::from_str::<Json>(canvas_nodes::POINTNAV).unwrap());
    graph["step_budget"] = 4.into();
    let trial = bench.start(&graph);
    let end = trial.steer(Transport::Play);
    assert_eq!((end.verdict, end.metrics.contains_key("spl")), (Some(Verdict::OutOfSteps), true), "{end:?}");

    let recording = trial.recording();
    assert!(recording.info.bounds.is_some());
    assert_eq!(layers(&recording, LayerKind::Depth), [("agent/camera/depth", 5)]);
    assert_eq!(layers(&recording, LayerKind::Image), [("agent/camera/rgb", 5)]);
    for (at, (step, span)) in (0..).zip(trial.firings_of("observe").iter().filter(|(_, span)| span.end.is_some())) {
        let Shown::Depth { layer, step: held, near, far, .. } = output(span, "depth") else { panic!("{span:?}") };
        assert_eq!((layer.as_str(), *step, held), ("agent/camera/depth", at, at));
        assert!(0.1 < near && near < far && far < 20.0, "{near} to {far}");
    }

    let ended: Vec<_> = trial.spans().into_iter().filter(|(_, span)| span.end.is_some()).collect();
    let parent = |span: &Span| ended.iter().find(|(_, other)| Some(other.id) == span.parent).cloned().unwrap();
    for (step, span) in trial.firings_of("act") {
        let (its_step, iteration) = parent(&span);
        assert_eq!((its_step, iteration.name.clone()), (step, format!("Iteration {step}")));
        assert_eq!(parent(&iteration).1.parent, None);
    }

    let track = &recording.tracks[&LayerKey::new("boards/graph", LayerKind::Board)];
    let Some(LayerData::Board(board)) = track.samples().last().unwrap().loaded() else { panic!() };
    let replayed = GraphBoard::read(&board.components[0].data).unwrap();
    assert_eq!((replayed.read_only, &replayed.run), (true, &end));
    assert_eq!(replayed.graph, Graph::from_json(&graph).unwrap());
    assert_eq!(canvas_graph::check(&replayed.graph, &replayed.catalogue), []);
}

#[test]
fn a_nodes_own_image_is_recorded_once_however_far_it_travels() {
    let bench = Bench::new();
    let trial = bench.start(&looping("paint", json!({}), 3));
    trial.steer(Transport::Play);
    assert_eq!(layers(&trial.recording(), LayerKind::Image), [("values/work/value", 3)]);
    let painted = output(&trial.firings_of("work").pop().unwrap().1, "value");
    let (_, result) = trial.firings_of("out").pop().unwrap();
    assert_eq!(Shown::read(&FiringSpan::of(&result).unwrap().inputs.unwrap()["value"]), painted);
    let Shown::Image { width: 320, step: 2, thumbnail, .. } = painted else { panic!("{painted:?}") };
    let pixels = image::load_from_memory(&BASE64_STANDARD.decode(thumbnail).unwrap()).unwrap().into_rgb8();
    assert!(pixels.dimensions() == (96, 72) && pixels[(9, 9)][0].abs_diff(80) < 3);
}

#[test]
fn growing_state_and_text_cost_each_step_the_same() {
    let (bench, mut graph) = (Bench::new(), looping("hoard", json!({}), 200));
    graph["containers"] = json!([{"id": "memory", "states": {"notes": {"type": "accumulator"}}}]);
    graph["access_grants"] = json!([{"node_id": "work", "container_id": "memory"}]);
    let trial = bench.start(&graph);
    assert_eq!(trial.steer(Transport::Play).failures, []);
    let firings: Vec<_> =
        trial.firings_of("work").into_iter().map(|(_, span)| span).filter(|span| span.end.is_some()).collect();
    assert_eq!(firings[110].bytes(), firings[199].bytes());
    let notes = Shown::read(&FiringSpan::of(&firings[199]).unwrap().state.unwrap()["memory"]["notes"]);
    assert!(matches!(notes, Shown::List { length: 200, last } if last.last().unwrap() == "note 0199"));
    assert_eq!(output(&firings[1], "value"), Shown::Plain("long ".repeat(100).into()));
    assert!(matches!(output(&firings[199], "value"), Shown::Text { length: 99_500, .. }));

    let (step, inner) = trial.spans().into_iter().rfind(|(_, span)| span.name == "inner").unwrap();
    assert_eq!((step, inner.trace, inner.parent), (199, firings[199].trace, Some(firings[199].id)));
}

#[test]
fn long_text_is_whole_where_it_is_made_and_a_list_of_replies_too() {
    let bench = Bench::new();
    let replies: Vec<_> = (0..30).map(|reply| format!("reply {reply} ").repeat(200)).collect();
    for value in [json!("é prompt ".repeat(20_000)), json!(replies)] {
        let mut graph = looping("times", json!({}), 1);
        graph["nodes"][0]["config"]["value"] = value.clone();
        let trial = bench.start(&graph);
        trial.steer(Transport::Play);
        assert!(output(&trial.firings_of("seed").pop().unwrap().1, "value") == Shown::Plain(value));
        assert!(trial.firings_of("start").pop().unwrap().1.bytes() < 60_000, "it has only travelled on");
    }
}
