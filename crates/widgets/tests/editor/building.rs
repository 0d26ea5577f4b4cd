//! Adding, wiring, moving and grouping.

use canvas_graph::{Graph, NodeType};
use canvas_model::GraphOrder;
use canvas_widgets::cards::Intent;
use egui::{Event, Key, Modifiers, OutputCommand, PointerButton::*, pos2, vec2};
use serde_json::json;

use crate::{EMPTY, Person, camera_and_mapper, graph};

fn types(person: &Person) -> Vec<&str> {
    person.graph().nodes.iter().map(|node| node.node_type.as_str()).collect()
}

#[test]
fn nodes_come_from_the_catalogue_a_double_click_and_a_key() {
    let mut person = Person::at(Graph::default());
    assert!(person.sees("Draw an agent"));
    person.drags(person.finds("Camera"), pos2(500.0, 200.0));
    assert!(person.finds("Node Camera").distance(pos2(576.0, 202.0)) < 12.0 && !person.sees("Draw an agent"));

    person.clicks_at(pos2(900.0, 200.0), Primary, 2);
    person.types("fuses");
    person.strikes(Modifiers::NONE, Key::Enter);
    // All in one slow frame.
    let key = |key| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE };
    person.sends([
        Event::PointerMoved(EMPTY),
        Event::Text("a".into()),
        key(Key::A),
        Event::Text("model".into()),
        key(Key::Enter),
    ]);
    person.waits();
    person.fills("Search the catalogue", "camera");
    assert!(!person.sees("Language nodes"));
    person.clicks("Camera");
    assert_eq!(types(&person), ["camera", "mapper", "model", "camera"]);
}

#[test]
fn a_wrong_wire_is_refused_with_the_reason() {
    let mut person = camera_and_mapper(&[]);
    assert!(person.sees("Output path of Camera, privileged"));
    let input = person.finds("Input depth of Mapper");
    person.holds(person.finds("Output rgb of Camera"), input);
    assert!(person.sees("The output gives IMAGE, but the input takes DEPTH"));
    person.presses(input, Primary, false);
    person.joins("Output rgb of Camera", "Node Mapper");
    assert!(person.sees("Mapper takes no IMAGE") && person.wires().is_empty());

    person.joins("Input depth of Mapper", "Node Camera");
    assert_eq!(person.wires(), ["camera.depth mapper.depth"]);
    person.drags(input, EMPTY);
    assert!(person.wires().is_empty() && !person.sees("Find a node"), "a wire that is pulled off is gone");
}

#[test]
fn a_wire_into_nothing_offers_what_fits_and_is_one_step_of_undo() {
    let mut person = camera_and_mapper(&[]);
    person.drags(person.finds("Output rgb of Camera"), pos2(700.0, 600.0));
    assert!(person.sees("Answers a prompt") && person.sees("Loop") && !person.sees("Navigation"));
    person.strikes(Modifiers::NONE, Key::Enter);
    assert_eq!(person.wires(), ["camera.rgb model.image"]);
    person.strikes(Modifiers::COMMAND, Key::Z);
    assert_eq!((types(&person), person.sees("Node Model")), (vec!["camera", "mapper"], false));
}

#[test]
fn a_loop_is_built_without_touching_a_port_list() {
    let mut person = Person::at(graph(json!([["camera", "camera", 0, 0], ["mapper", "mapper", 700, 0]]), &[]));
    person.clicks_at(pos2(450.0, 600.0), Primary, 2);
    person.types("loop");
    person.strikes(Modifiers::NONE, Key::Enter);
    let persists =
        |person: &Person| person.graph().node("loop_start").unwrap().config["initPorts"][0]["persist"].clone();
    person.joins("Output depth of Camera", "Node Loop start");
    person.joins("Output depth of Loop start", "Node Mapper");
    assert_eq!(persists(&person), true, "what only starts a loop is a constant");

    person.joins("Output depth of Mapper", "New input of Loop end");
    person.joins("Output done of Mapper", "Node Loop end");
    let mut wires = vec![
        "camera.depth loop_start.init_depth",
        "loop_start.init_depth mapper.depth",
        "loop_start.iterout_depth mapper.depth",
        "mapper.depth loop_end.depth",
        "mapper.done loop_end.stop",
    ];
    assert_eq!((person.wires(), persists(&person)), (wires.iter().map(ToString::to_string).collect(), json!(false)));
    assert_eq!(person.engine().board.problems, []);

    person.drags(person.finds("Input depth of Loop end"), pos2(700.0, 820.0));
    wires.drain(2..4);
    assert_eq!(person.wires(), wires);
    assert_eq!((persists(&person), person.sees("Input depth of Loop end")), (json!(true), false));
    person.clicks("Node Loop start");
    person.strikes(Modifiers::NONE, Key::Delete);
    assert_eq!(types(&person), ["camera", "mapper"]);
}

#[test]
fn a_box_chooses_what_is_then_moved_copied_and_deleted() {
    let mut person = camera_and_mapper(&["camera.depth mapper.depth"]);
    assert!(!person.claims(Key::Escape) && !person.claims(Key::ArrowLeft) && person.claims(Key::Delete));
    person.drags(pos2(200.0, 200.0), pos2(1200.0, 700.0));
    assert!(person.claims(Key::Escape) && person.claims(Key::ArrowLeft));
    let held = person.finds("Node Camera");
    person.drags(held, held + vec2(2.0, -161.0));
    let places: Vec<_> = person.graph().nodes.iter().map(|node| [node.position.x, node.position.y]).collect();
    assert_eq!(places, [[0.0, -160.0], [400.0, -160.0]]);

    person.sends([Event::Key {
        key: Key::C,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers: Modifiers::COMMAND,
    }]);
    let Some(OutputCommand::CopyText(copied)) = person.0.output().platform_output.commands.first().cloned() else {
        panic!()
    };
    person.sends([Event::PointerMoved(pos2(300.0, 500.0)), Event::Paste("not a graph".into())]);
    assert!(person.sees("The clipboard holds no nodes"));
    person.sends([Event::Paste(copied)]);
    person.strikes(Modifiers::COMMAND, Key::D);
    assert_eq!((types(&person).len(), person.wires().len()), (6, 3));
    person.strikes(Modifiers::NONE, Key::Delete);
    assert_eq!((types(&person).len(), person.wires().len()), (4, 2));

    let (from, to) = (person.finds("Output depth of Camera"), person.finds("Input depth of Mapper"));
    person.clicks_at(from.lerp(to, 0.5), Secondary, 1);
    person.clicks("Delete");
    assert_eq!((types(&person).len(), person.wires().len()), (4, 1));
}

#[test]
fn a_group_is_entered_left_saved_and_undone() {
    let mut person = camera_and_mapper(&["camera.depth mapper.depth"]);
    person.clicks_at(person.finds("Node Mapper"), Secondary, 1);
    person.clicks("Group into a composite");
    person.clicks("Settings");
    person.clicks("Save as a reusable node");
    person.types("Mapping");
    person.strikes(Modifiers::NONE, Key::Enter);
    person.clicks("Save as a reusable node");
    let id = person.graph().nodes.iter().find(|node| node.subgraph.is_some()).unwrap().id.clone();
    let saving = GraphOrder::SaveNode { node: vec![id.clone()], name: "Mapping".into() };
    assert_eq!(person.engine().asked, [Intent::Graph(saving)]);

    person.clicks_at(person.finds("Node Mapping"), Primary, 2);
    assert!(person.sees("Node Mapper") && !person.sees("Node Camera"));
    person.clicks("Node Mapper");
    person.strikes(Modifiers::NONE, Key::B);
    assert!(person.graph().at(std::slice::from_ref(&id)).unwrap().node("mapper").unwrap().breakpoint);
    person.clicks("Untitled graph");
    let saved = NodeType::saved("saved", person.graph().extract(&[id]).unwrap());
    person.strikes(Modifiers::COMMAND | Modifiers::SHIFT, Key::G);
    assert_eq!(person.wires(), ["camera.depth mapper.depth"]);

    person.hears(|engine| engine.board.catalogue.add(NodeType { title: "My mapper".into(), ..saved }));
    person.clicks("Catalogue");
    person.clicks("My mapper");
    assert!(person.graph().nodes[2].subgraph.as_ref().unwrap().node("mapper").is_some());
}

#[test]
fn an_edit_shows_at_once_and_goes_if_the_engine_does_not_take_it() {
    let mut person = camera_and_mapper(&[]);
    person.engine().is_slow = true;
    person.clicks("Node Mapper");
    person.strikes(Modifiers::NONE, Key::Delete);
    person.hears(|engine| engine.board.saved = true);
    assert!(!person.sees("Node Mapper") && types(&person).len() == 2);
    person.hears(|engine| engine.state.intents.clear());
    assert!(person.sees("Node Mapper"));
}

#[test]
fn the_view_zooms_about_the_pointer_pans_and_fits_an_arranged_graph() {
    let mut person = Person::at(graph(
        json!([["camera", "camera", 500, 300], ["mapper", "mapper", 0, 0]]),
        &["camera.depth mapper.depth"],
    ));
    let (held, other) = (person.finds("Node Camera"), person.finds("Node Mapper"));
    let turn = Event::MouseWheel {
        unit: egui::MouseWheelUnit::Line,
        delta: vec2(0.0, -2.0),
        phase: egui::TouchPhase::Move,
        modifiers: Modifiers::NONE,
    };
    person.sends([Event::PointerMoved(held), turn]);
    assert!(person.finds("Node Camera").distance(held) < 1.0 && person.finds("Node Mapper").x > other.x + 100.0);
    person.presses(EMPTY, Middle, true);
    person.presses(EMPTY + vec2(-30.0, 20.0), Middle, false);
    assert!(person.finds("Node Camera").distance(held + vec2(-30.0, 20.0)) < 1.0);
    person.strikes(Modifiers::NONE, Key::L);
    assert!(person.finds("Node Camera").x < 700.0 && person.finds("Node Mapper").x > 700.0);
}

#[test]
fn a_grant_is_drawn_from_its_container() {
    let mut person = camera_and_mapper(&[]);
    person.clicks_at(EMPTY, Primary, 2);
    person.types("state");
    person.strikes(Modifiers::NONE, Key::Enter);
    person.joins("Grant graph_state", "Node Mapper");
    let grant = &person.graph().grants[0];
    assert_eq!([&grant.node, &grant.container], ["mapper", "graph_state"]);
    person.clicks("Node Mapper");
    person.clicks("graph_state");
    assert_eq!(person.graph().grants, []);
}

#[test]
fn ground_truth_that_reaches_the_action_is_shown_with_its_way() {
    let nodes = json!([["camera", "camera", 0, 0], ["wheels", "wheels", 400, 0]]);
    assert!(!Person::at(graph(nodes.clone(), &["camera.rgb wheels.action"])).sees("Show how"));
    let mut person = Person::at(graph(nodes, &["camera.path wheels.action"]));
    person.clicks("Show how");
    assert!(person.sees("Go to camera.path"));
}
