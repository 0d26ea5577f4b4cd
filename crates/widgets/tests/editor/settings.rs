//! The forms.

use canvas_graph::{Graph, Reducer};
use egui::{Key, Modifiers, PointerButton::Primary};
use serde_json::json;

use crate::{EMPTY, Person, graph};

fn model() -> Person {
    let mut person = Person::at(graph(json!([["camera", "camera", 0, 0], ["model", "model", 300, 0]]), &[]));
    person.clicks("Node Model");
    person
}

fn config(person: &Person) -> serde_json::Value {
    person.graph().node("model").unwrap().config.clone().into()
}

#[test]
fn a_form_follows_its_schema_and_each_field_is_one_edit() {
    let mut person = model();
    person.clicks("Mode");
    person.clicks("chat");
    person.clicks("Stream");
    person.fills("Template", "Look.");
    person.strikes(Modifiers::NONE, Key::Enter);
    person.types("Act.");
    person.strikes(Modifiers::NONE, Key::Delete);
    person.fills("Max tokens", "64");
    // Leaving for another node keeps what was typed.
    person.clicks("Node Camera");
    assert_eq!(config(&person), json!({"mode": "chat", "stream": true, "template": "Look.\nAct.", "maxTokens": 64}));
    assert_eq!(person.engine().undo.len(), 4);
}

#[test]
fn a_wrong_or_abandoned_entry_changes_nothing() {
    let mut person = model();
    for (typed, reason) in
        [("many", "must be a whole number"), ("1.5", "must be a whole number"), ("0", "must be at least 1")]
    {
        person.fills("Max tokens", typed);
        person.strikes(Modifiers::NONE, Key::Enter);
        assert!(person.sees(&format!("Max tokens {reason}")), "{typed}");
    }
    person.fills("Max tokens", "7");
    person.strikes(Modifiers::NONE, Key::Escape);
    assert_eq!(config(&person), json!({}));

    person.fills("Max tokens", "9");
    person.hears(|engine| engine.is_closed = true);
    assert_eq!(config(&person), json!({"maxTokens": 9}), "flying away keeps it");
}

#[test]
fn wires_follow_a_port_that_a_setting_renames() {
    let mut person = model();
    let retype = |person: &mut Person, template| {
        person.fills("Template", template);
        person.clicks("Node Model");
    };
    retype(&mut person, "Follow {route}");
    person.joins("Output path of Camera, privileged", "Input route of Model");
    retype(&mut person, "Follow {way}");
    assert_eq!(person.wires(), ["camera.path model.way"]);
    retype(&mut person, "Wander");
    assert_eq!((person.wires().len(), person.engine().board.problems.len()), (0, 0));
}

#[test]
fn a_container_has_its_states_edited() {
    let mut person = Person::at(Graph::default());
    person.clicks("State container");
    person.clicks("Node graph_state");
    person.fills("Name", "history");
    person.clicks("Reducer");
    person.clicks("accumulator");
    person.fills("Keeps", "20");
    person.clicks("Add to States");
    let states = &person.graph().containers[0].states;
    assert_eq!(
        (&*states[0].0, states[0].1.reducer, &states[0].1.config["max_size"]),
        ("history", Reducer::Accumulator, &json!(20))
    );
    person.clicks("Remove history");
    assert_eq!(Vec::from_iter(person.graph().containers[0].states.iter().map(|(name, _)| name)), ["item_1"]);
}

#[test]
fn a_placeholder_keeps_its_wires_and_its_settings_can_be_changed() {
    let mut unknown =
        graph(json!([["camera", "camera", 0, 0], ["model", "slam__track", 300, 0]]), &["camera.rgb model.frame"]);
    unknown.nodes[1].config.insert("levels".into(), json!([1, 2]));
    let mut person = Person::at(unknown);
    assert!(person.sees("Input frame of slam__track"));
    person.clicks("Problems");
    person.clicks("Go to slam__track");
    person.clicks("Settings");
    assert!(person.sees("This type is not installed"));
    person.fills("Levels", "[3]");
    person.clicks_at(EMPTY, Primary, 1);
    assert_eq!((config(&person), person.wires().len()), (json!({"levels": [3]}), 1));
}
