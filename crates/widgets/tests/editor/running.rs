//! Steering a run, and what is shown of one.

use base64::{Engine, engine::general_purpose::STANDARD};
use canvas_graph::{
    Graph,
    board::{CatalogueFault, Phase},
};
use canvas_model::{GraphOrder, Span, Transport::*, attribute};
use canvas_widgets::cards::Intent;
use egui::{Key, Modifiers, PointerButton::Primary, vec2};
use serde_json::{Value, json};

use crate::{Person, camera_and_mapper};

fn fired(seconds: f64, node: &str, outputs: Value, state: Value) -> (f64, Span) {
    let attributes = [
        (attribute::EXECUTION, json!("run")),
        (attribute::NODE, json!(node)),
        (attribute::OUTPUTS, outputs),
        (attribute::STATE, state),
    ];
    (
        seconds,
        Span {
            end: Some(1),
            attributes: attributes.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            ..Default::default()
        },
    )
}

fn picture() -> Value {
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(96, 72).write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    json!({"__type": "image", "width": 640, "height": 480, "thumbnail": STANDARD.encode(jpeg.into_inner()), "layer": "rgb", "step": 0})
}

#[test]
fn the_transport_steers_unless_there_are_problems() {
    let mut person = camera_and_mapper(&[]);
    person.strikes(Modifiers::NONE, Key::Space);
    assert!(person.sees("Go to Mapper · depth") && person.engine().asked.is_empty());
    person.joins("Output depth of Camera", "Node Mapper");
    person.clicks("Run");
    person.hears(|engine| engine.board.run.phase = Phase::Running);
    ["Pause", "Fire one node", "Run one iteration", "Stop", "Reset"]
        .into_iter()
        .for_each(|button| person.clicks(button));
    let steered =
        [Play, Pause, StepFiring, StepIteration, Stop, Reset].map(|order| Intent::Graph(GraphOrder::Steer(order)));
    assert_eq!(person.engine().asked, steered);
}

#[test]
fn values_states_and_failures_follow_the_playhead_also_inside_a_composite() {
    let nodes = json!([["camera", "camera", 0, 0], ["model", "model", 450, 0], ["out", "graphOut", 800, 0]]);
    let mut graph = crate::graph(nodes, &["camera.rgb model.image", "model.response out.value"]);
    let edits = json!([
        {"op": "group", "ids": ["model"], "id": "brain", "label": "Brain"},
        {"op": "add_container", "states": {"said": {"type": "accumulator"}}, "position": {"x": 0, "y": 300}},
    ]);
    graph.edit(&canvas_graph::Edit::list(&edits).unwrap(), &crate::catalogue()).unwrap();
    let mut person = Person::at(graph);
    person.clicks("State");
    let answer = |seconds, word: &str| {
        fired(
            seconds,
            "brain__model",
            json!({"response": word}),
            json!({"graph_state": {"said": [format!("I said {word}")]}}),
        )
    };
    let mut failed = fired(3.0, "brain__model", json!({}), Value::Null);
    failed.1.error = Some("the model is overloaded".into());
    person.hears(|engine| {
        engine.spans = vec![fired(0.0, "camera", json!({"rgb": picture()}), Value::Null), answer(1.0, "left")]
    });
    assert!(
        person.sees("response of Brain is left")
            && person.sees("I said left")
            && person.sees("Picture of rgb of Camera")
    );
    assert_eq!(person.engine().pictures.0.last(), Some(&[96, 72]));

    person.hears(|engine| engine.spans.extend([answer(2.0, "right"), failed]));
    assert!(
        person.sees("Brain is right")
            && person.sees("I said right")
            && person.sees("Brain failed: the model is overloaded")
    );
    person.hears(|engine| engine.playhead = Some(1.5));
    assert!(
        person.sees("Brain is left") && person.sees("I said left") && person.sees("Replay") && !person.sees("failed")
    );
    person.hears(|engine| engine.playhead = Some(0.5));
    assert!(!person.sees("Brain is") && person.sees("Not written yet"));

    person.hears(|engine| engine.playhead = None);
    person.clicks_at(person.finds("Node Brain"), Primary, 2);
    assert!(person.sees("Model failed") && person.sees("Picture of value of"), "a boundary shows what passes it");
}

#[test]
fn a_recorded_graph_cannot_be_changed_but_can_be_copied() {
    let mut person = camera_and_mapper(&[]);
    person.hears(|engine| engine.board.read_only = true);
    let held = person.finds("Node Camera");
    person.drags(held, held + vec2(0.0, 80.0));
    person.clicks("Node Camera");
    [Key::Delete, Key::L, Key::B, Key::Space, Key::A].into_iter().for_each(|key| person.strikes(Modifiers::NONE, key));
    assert!(person.engine().undo.is_empty() && !person.claims(Key::Space) && !person.sees("Find a node"));
    person.clicks("Edit a copy");
    let copy = Intent::Graph(GraphOrder::New(Some(person.graph().to_json())));
    assert_eq!(person.engine().asked, [copy]);
}

#[test]
fn hooks_are_shown_whole_before_they_are_allowed() {
    let command = format!("echo {} && touch the-end", "word ".repeat(300));
    let hooked = json!({"nodes": [], "edges": [], "hooks": [{"event": "GraphStart", "command": command}]});
    let mut person = Person::at(Graph::from_json(&hooked).unwrap());
    person.hears(|engine| engine.board.hooks_awaiting = vec![command.clone()]);
    person.clicks("Review");
    assert!(person.sees(&command) && person.engine().asked.is_empty());
    person.clicks("Allow the hooks…");
    assert_eq!(person.engine().asked, [Intent::Graph(GraphOrder::AllowHooks(vec![command]))]);
}

#[test]
fn saving_asks_for_a_file_only_if_there_is_none_and_a_conflict_is_put_to_the_person() {
    let mut person = camera_and_mapper(&[]);
    person.strikes(Modifiers::COMMAND, Key::S);
    person.hears(|engine| engine.board.file = Some("agents/scout.json".into()));
    person.strikes(Modifiers::COMMAND, Key::S);
    person.strikes(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    person.hears(|engine| engine.board.conflict = true);
    person.clicks("Load the file");
    person.clicks("Overwrite it");
    let [save, reload, overwrite] =
        [GraphOrder::Save(None), GraphOrder::Reload, GraphOrder::Overwrite].map(Intent::Graph);
    let name = |name: &str| Intent::SaveGraphAs(name.into());
    assert_eq!(person.engine().asked, [name("untitled graph"), save, name("scout"), reload, overwrite]);
}

#[test]
fn a_broken_node_set_shows_its_traceback() {
    let mut person = Person::at(Graph::default());
    let fault = CatalogueFault { name: "tracker".into(), cause: "Traceback:\n  line 3\nNameError: cv2".into() };
    person.hears(|engine| engine.board.faults = vec![fault]);
    person.clicks("tracker");
    assert!(person.sees("NameError: cv2"));
}
