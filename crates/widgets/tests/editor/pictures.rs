//! What is drawn, and what it costs.

use canvas_graph::{Edit, Graph};
use canvas_widgets::cards::{Intent, print};
use egui::{Event, Key, Modifiers, PointerButton, Shape, pos2, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use serde_json::json;

use crate::{Person, camera_and_mapper, catalogue, graph};

fn chain(count: usize) -> Graph {
    let nodes = (0..count).map(|index| json!([format!("n{index}"), "mapper", index % 40 * 300, index / 40 * 140]));
    let wires: Vec<_> =
        (1..count).filter(|index| index % 40 > 0).map(|index| format!("n{}.depth n{index}.depth", index - 1)).collect();
    graph(nodes.collect(), &Vec::from_iter(wires.iter().map(String::as_str)))
}

/// Each with its size.
fn texts(person: &Person) -> Vec<(String, f32)> {
    let text = |shape: &Shape| match shape {
        Shape::Text(text) => Some((text.galley.text().into(), text.galley.job.sections.first()?.format.font_id.size)),
        _ => None,
    };
    person.0.output().shapes.iter().filter_map(|clipped| text(&clipped.shape)).collect()
}

#[test]
fn text_is_laid_out_at_its_zoomed_size_and_left_out_from_afar() {
    let mut person = camera_and_mapper(&[]);
    let mut size_after = |factor, words: &str| {
        person.sends([Event::PointerMoved(pos2(500.0, 450.0)), Event::Zoom(factor)]);
        texts(&person).into_iter().find(|(text, _)| text == words).map(|(_, size)| size)
    };
    assert_eq!([size_after(1.0, "Camera"), size_after(3.0, "Camera")], [Some(13.0), Some(39.0)]);
    assert!(size_after(0.1, "rgb").is_none() && size_after(1.0, "Camera").is_some_and(|size| size > 8.0));
    assert_eq!(size_after(0.3, "Camera"), None);
}

#[test]
fn what_is_out_of_sight_is_not_drawn() {
    let [few, many] = [480, 2000].map(|count| {
        let mut person = Person::at(chain(count));
        person.strikes(Modifiers::NONE, Key::Num1);
        assert!(person.sees("Input depth of Mapper"));
        person.0.output().shapes.len()
    });
    assert!(many < few * 3 / 2, "{few} shapes, and then {many}");
}

#[test]
fn a_board_that_is_not_faced_shows_the_whole_graph_and_a_file_has_no_controls() {
    let mut person = Person::at(chain(3));
    person.joins("Node Mapper", "Catalogue");
    person.hears(|engine| engine.is_closed = true);
    assert!(!person.sees("Catalogue"));
    person.clicks("Edit");
    assert_eq!(person.engine().asked, [Intent::Face]);

    print::begin(&person.0.ctx, 5000);
    person.hears(|engine| engine.board.graph = chain(200));
    let words: Vec<_> = texts(&person).into_iter().map(|(text, _)| text).collect();
    assert_eq!(
        [words.iter().filter(|word| *word == "Mapper").count(), words.iter().filter(|word| *word == "done").count()],
        [200; 2]
    );
    assert!(!person.sees("Edit") && !words.contains(&"Run".into()));
}

#[test]
fn markdown_has_every_level() {
    let mut graph = graph(
        json!([["camera", "camera", 0, 0], ["mapper", "mapper", 400, 0], ["a|b", "gone", 0, 200]]),
        &["camera.depth mapper.depth"],
    );
    graph.edit(&Edit::list(&json!({"op": "group", "ids": ["mapper"], "id": "inner"})).unwrap(), &catalogue()).unwrap();
    let markdown = Person::at(graph).engine().card.as_ref().unwrap().markdown();
    for line in [
        "| camera | Camera | camera |",
        "| camera.depth | inner.depth |",
        "### Inside inner",
        "| mapper | Mapper |",
        "- a\\|b: ",
    ] {
        assert!(markdown.contains(line), "{line} is not in\n{markdown}");
    }
}

#[test]
fn any_clicks_drags_and_keys_make_only_edits_that_the_engine_takes() {
    let mut random = fastrand::Rng::with_seed(9);
    let nodes = json!([
        ["camera", "camera", 0, 0],
        ["mapper", "mapper", 300, 0],
        ["x", "gone", 0, 200],
        ["start", "iterIn", 300, 200],
        ["end", "iterOut", 600, 0]
    ]);
    let mut person =
        Person::at(graph(nodes, &["camera.depth mapper.lost", "x.y start.init_y", "nowhere.a mapper.depth"]));
    let keys = [
        Key::A,
        Key::Enter,
        Key::Escape,
        Key::G,
        Key::D,
        Key::Z,
        Key::L,
        Key::Delete,
        Key::ArrowDown,
        Key::F2,
        Key::Minus,
    ];
    for _ in 0..600 {
        let places: Vec<_> = person
            .0
            .query_all_by_label_contains(if random.bool() { " of " } else { "" })
            .map(|node| node.accesskit_node().bounding_box())
            .collect();
        let spot = random
            .choice(places)
            .flatten()
            .map_or(pos2(600.0, 600.0), |rect| pos2((rect.x0 + rect.x1) as f32, (rect.y0 + rect.y1) as f32) / 2.0);
        match random.u8(..8) {
            0 => {
                let (key, modifiers) =
                    (*random.choice(&keys).unwrap(), if random.bool() { Modifiers::COMMAND } else { Modifiers::NONE });
                person.sends([Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }]);
            }
            1 => person.types(random.choice(["{a}", "7", "主", "[", ""]).unwrap()),
            2 => person.presses(spot + vec2(40.0, 90.0), PointerButton::Secondary, random.bool()),
            3 => [true, false].into_iter().for_each(|pressed| person.presses(spot, PointerButton::Primary, pressed)),
            turn => person.presses(spot, PointerButton::Primary, turn % 2 == 0),
        }
    }
    assert!(person.engine().undo.len() > 10);
}
