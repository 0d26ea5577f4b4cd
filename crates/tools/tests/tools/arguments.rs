use super::*;

#[test]
fn schemas_are_plain_and_every_example_is_valid() {
    let (bench, list) = (Bench::new(), canvas_tools::list());
    let agent = bench.agent("a");
    agent.ok("set_canvas", json!({"blocks": [metric("b1", 1), metric("cc-3f9a01c2d4e5", 1)]}));
    assert_eq!(list["tools"].as_array().unwrap().len(), 53);
    for tool in list["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        assert!(schema["type"] == "object" && schema["properties"].is_object() && schema["anyOf"].is_null(), "{name}");
        assert!(["$ref", "$defs", "oneOf", "allOf", "\"format\""].iter().all(|key| !schema.to_string().contains(key)));
        let example = tool["description"].as_str().unwrap().split_once(" Example: ").unwrap().1.lines().next().unwrap();
        let mut example: Value = serde_json::from_str(example).unwrap();
        example.get_mut("wait_seconds").into_iter().for_each(|wait| *wait = 0.into());
        match name {
            "view_screenshot" => mentions(agent.refusal(name, example), &["no screenshot"]),
            // These need a run, so they are tried beside the tests that make one.
            _ if name.starts_with("eval_") => {}
            _ => has(&agent.ok(name, example), json!({"warnings": null})),
        }
    }
    assert_eq!(list["tools"][0]["inputSchema"]["required"], json!(["type"]));
    assert_eq!(list["tools"][1]["inputSchema"]["required"], json!(["component_id"]));
    for kind in canvas_widgets::kinds::KINDS {
        mentions(list["tools"][0]["description"].as_str().unwrap(), &[kind.about, kind.example]);
    }
}

#[test]
fn every_spelling_gives_the_same_component() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    let position = json!({"col": 0, "width": 6});
    let block = json!({"id": "7", "type": "metric", "title": "T", "position": position, "data": {"value": "1"}});
    let spellings = [
        json!({"id": 7, "kind": "metric", "title": "T", "payload": {"value": "1"}, "position": position, "slot": null}),
        json!({"id": "7", "type": "metric", "title": "T", "value": "1", "position": {"col": "0", "width": 6.0}}),
        json!({"component_id": "7", "type": "metric", "title": "T", "data": r#"{"value":"1"}"#, "position": position.to_string()}),
    ];
    for spelling in spellings {
        agent.ok("set_canvas", json!({"blocks": json!([spelling]).to_string(), "execution_id": "e"}));
        assert_eq!(agent.blocks("main"), json!([block]));
        agent.ok("clear_canvas", json!({"canvas_id": "main"}));
        agent.ok("canvas_push", spelling);
        assert_eq!(agent.blocks("main"), json!([block]));
    }
    agent.ok("canvas_push", json!({"type": "markdown", "data": "[a link](https://example.com)"}));
    assert_eq!(agent.blocks("main")[1]["data"], "[a link](https://example.com)");
}

#[test]
fn an_error_names_the_field_and_shows_an_example() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    agent.ok("set_canvas", json!({"blocks": [metric("m", 1)]}));
    let cases = [
        ("canvas_push", json!({"data": {}}), "missing field `type`"),
        ("canvas_push", json!([1]), "JSON object"),
        ("canvas_push", json!({"type": "metric", "data": "{oops"}), "data: the string is not valid JSON"),
        ("canvas_push", json!({"type": "metric", "data": {}, "colour": 1}), "unknown field `colour`"),
        ("canvas_push", json!({"type": "metric", "value": 1, "titel": "T"}), "titel: is it `title`?"),
        ("canvas_push", json!({"type": "metric", "position": {"width": "wide"}}), "position.width: invalid type"),
        ("canvas_push", json!({"type": "metric", "position": {"width": 13}}), "position.width: it must be 1 to 12"),
        ("canvas_push", json!({"type": "metric", "anchor": {"world": "nowhere"}}), "anchor.world"),
        ("canvas_update", json!({"component_id": "m", "apend": [1]}), "is it `append`?"),
        ("canvas_update", json!({"component_id": "m", "type": "table"}), "type: leave it out"),
        ("canvas_update", json!({"component_id": "m"}), "data: give it"),
        ("canvas_update", json!({"component_id": "gone", "value": 2}), "\"gone\""),
        ("canvas_remove", json!({"component_id": "gone"}), "\"gone\""),
        ("set_canvas", json!({"blocks": [metric("x", 1), {"type": []}]}), "blocks[1].type"),
        ("set_canvas", json!({"blocks": [metric("x", 1), "metric"]}), "blocks[1]: it must be an object"),
        ("set_canvas", json!({"blocks": [metric("x", 1), metric("x", 2)]}), "two blocks"),
        ("set_canvas", json!({"blocks": [], "template": "poster"}), "template: unknown variant"),
        ("set_canvas", json!({"blocks": "x".repeat(100_000)}), "blocks: invalid type"),
        ("patch_canvas", json!({"blocks": [metric("m", 2), metric("gone", 2)]}), "\"gone\""),
        ("get_canvas", json!({"canvas_id": "other"}), "no board \"other\""),
        ("clear_canvas", json!({}), "`canvas_id`"),
        ("canvas_prompt", json!({"question": "?", "type": "radio"}), "options"),
        ("canvas_events", json!({"wait_seconds": -1}), "wait_seconds"),
        ("view_fly_to", json!({"world": "w", "everything": true}), "only one"),
        ("view_screenshot", json!({"width": 5}), "width"),
    ];
    for (tool, arguments, reason) in cases {
        let error = agent.refusal(tool, arguments);
        mentions(&error, &[reason, &format!("A valid {tool}: {{")]);
        assert!(error.len() < 2000);
        assert_eq!(agent.blocks("main"), json!([metric("m", 1)]));
    }
    mentions(agent.refusal("canvas_pin", json!({})), &["canvas_pin", "canvas_push"]);
    assert!(Agent::new(bench.options("a/b")).is_err());
}

#[test]
fn what_will_not_draw_as_meant_is_stored_with_a_warning() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    let warnings = |tool, arguments| agent.ok(tool, arguments)["warnings"].take();
    let blocks = json!([{"type": "hologram"}, {"type": "metric", "value": 1, "slot": "attic"}]);
    let set = warnings("set_canvas", json!({"blocks": blocks, "template": "brief", "pinned": true}));
    mentions(set, &["pins are a person's", "b1: There is no component type", "b2: brief has no slot", "key-points"]);
    assert_eq!(warnings("canvas_update", json!({"component_id": "b2", "slot": "body"})), Value::Null);
    mentions(warnings("canvas_update", json!({"component_id": "b2", "slot": "cellar"})), &["cellar"]);
    mentions(warnings("canvas_update", json!({"component_id": "b2", "value": null})), &["Valid data for a metric"]);
    mentions(
        warnings("canvas_push", json!({"type": "metric", "value": 1, "slot": "x", "canvas_id": "c"})),
        &["template"],
    );
}

#[test]
fn the_default_name_is_the_folder_and_a_hash() {
    let name = canvas_tools::default_agent_name();
    let (folder, hash) = name.rsplit_once('-').unwrap();
    assert_eq!((folder, hash.len(), canvas_tools::default_agent_name()), ("tools", 6, name.clone()));
}
