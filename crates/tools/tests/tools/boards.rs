use base64::prelude::{BASE64_STANDARD, Engine};
use canvas_model::{Media, Reply, WorldInfo};

use super::*;

#[test]
fn components_are_pushed_patched_appended_to_and_removed() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    has(&agent.ok("get_canvas", Value::Null), json!({"canvas_id": "main", "title": "", "blocks": []}));
    let table =
        json!({"type": "table", "title": "CI", "columns": ["Name"], "rows": [["build"]], "canvas_title": "Ours"});
    let pushed = agent.ok("canvas_push", table);
    has(&pushed, json!({"canvas_id": "main", "visible_to_requester": false, "warnings": null}));
    mentions(&pushed["visibility_note"], &["`agent-canvas`", "view_screenshot"]);
    let id = pushed["component_id"].as_str().unwrap();
    assert!(id.starts_with("cc-"));

    agent.ok("canvas_update", json!({"component_id": id, "columns": ["Job"], "position": {"width": 4}}));
    agent.ok("canvas_update", json!({"id": id, "append": r#"[["test"]]"#}));
    let data = json!({"columns": ["Job"], "rows": [["build"], ["test"]]});
    has(&agent.blocks("main")[0], json!({"title": "CI", "data": data, "position": {"width": 4}}));
    agent.ok("canvas_update", json!({"component_id": id, "title": null, "position": null, "data": null}));
    has(&agent.blocks("main")[0], json!({"title": "", "data": data, "position": null}));

    agent.ok("canvas_remove", json!({"component_id": id}));
    has(&agent.ok("get_canvas", json!({})), json!({"title": "Ours", "blocks": []}));
}

#[test]
fn a_board_round_trips_and_can_be_restored() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    let info = WorldInfo { name: "kitchen".into(), ..Default::default() };
    bench.client().call(Command::OpenWorld { info, record_to: None }).unwrap();
    let mut block = metric("m", 1);
    (block["slot"], block["anchor"]) = ("body".into(), json!({"world": "kitchen", "point": [1.0, 2.0, 3.0]}));
    let board = json!({"canvas_id": "c", "title": "T", "template": "report", "audience": "roster", "blocks": [block]});
    agent.ok("set_canvas", board.clone());
    agent.ok("set_canvas", agent.ok("get_canvas", json!({"canvas_id": "c"})));
    has(&agent.ok("get_canvas", json!({"canvas_id": "c"})), board.clone());

    agent.ok("set_canvas", json!({"canvas_id": "c", "blocks": []}));
    agent.ok("restore_canvas", json!({"canvas_id": "c"}));
    for existed in [true, false] {
        has(&agent.ok("clear_canvas", json!({"canvas_id": "c"})), json!({"existed": existed}));
    }
    has(&agent.ok("list_canvases", json!({})), json!({"canvas_id": null, "canvases": [], "worlds": ["kitchen"]}));
    agent.ok("restore_canvas", json!({"canvas_id": "c"}));
    has(&agent.ok("get_canvas", json!({"canvas_id": "c"})), board);
    has(&agent.ok("list_canvases", json!({}))["canvases"][0], json!({"canvas_id": "c", "title": "T", "pinned": false}));

    let place = json!({"canvas_id": "c", "position": [5.0, 0.0, 1.0], "yaw": -15.0, "lean": 0.0, "columns": 6});
    has(&agent.ok("canvas_place", place.clone()), place);
}

#[test]
fn agents_write_at_once_and_only_to_their_own_boards() {
    let bench = Bench::new();
    std::thread::scope(|scope| {
        for (name, agent) in ["a", "ab", "b"].map(|name| (name, bench.agent(name))) {
            scope.spawn(move || (0..=20).for_each(|value| drop(agent.ok("canvas_push", metric(name, value)))));
        }
    });
    let agent = bench.agent("a");
    assert_eq!(agent.blocks("main"), json!([metric("a", 20)]));
    assert_eq!(agent.ok("list_canvases", json!({}))["canvases"].as_array().unwrap().len(), 1);
    agent.refusal("get_canvas", json!({"canvas_id": "b/main"}));
    agent.refusal("canvas_remove", json!({"component_id": "b"}));
    has(&agent.ok("clear_canvas", json!({"canvas_id": "b/main"})), json!({"existed": false}));
}

#[test]
fn limits_come_from_the_settings_and_refuse_whole_writes() {
    let bench = Bench::with_settings("[limits]\ncomponents_per_board = 2\nboards_per_agent = 1\ncomponent_mb = 1");
    let agent = bench.agent("a");
    let blocks = json!([metric("m", 1), {"id": "l", "type": "log", "title": "", "data": {"entries": []}}]);
    agent.ok("set_canvas", json!({"blocks": blocks}));
    let large = "x".repeat(1 << 20);
    let cases = [
        ("canvas_push", metric("third", 1), "components_per_board"),
        ("set_canvas", json!({"blocks": [metric("a", 1), metric("b", 1), metric("c", 1)]}), "components_per_board"),
        ("set_canvas", json!({"canvas_id": "second", "blocks": []}), "boards_per_agent"),
        ("patch_canvas", json!({"blocks": [metric("m", 2), {"id": "l", "type": "json", "x": large}]}), "component_mb"),
        ("canvas_update", json!({"component_id": "l", "title": "New", "append": [large]}), "component_mb"),
    ];
    for (tool, arguments, setting) in cases {
        mentions(agent.refusal(tool, arguments), &[setting]);
        assert_eq!(agent.blocks("main"), blocks);
    }
}

#[test]
fn nesting_goes_32_deep() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    let lists = |depth| json!({"type": "json", "data": (0..depth).fold(json!(1), |inner, _| json!([inner]))});
    let layouts =
        |depth| (1..depth).fold(metric("m", 1), |inner, _| json!({"type": "layout", "data": {"children": [inner]}}));
    for (deepest, deeper) in [(lists(32), lists(33)), (layouts(32), layouts(33))] {
        has(&agent.ok("canvas_push", deepest), json!({"warnings": null}));
        mentions(agent.refusal("canvas_push", deeper), &["data", "32"]);
    }
}

#[test]
fn images_are_fetched_from_the_workspace_when_written() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    let gif = BASE64_STANDARD.decode("R0lGODlhAQABAIAAAHSn/wAAACwAAAAAAQABAAACAkQBADs=").unwrap();
    let outside = bench.folder.path().join("outside.gif");
    for path in [bench.home.workspace("a").join("one.gif"), bench.home.workspace("a").join("two.gif"), outside.clone()]
    {
        std::fs::write(path, &gif).unwrap();
    }
    let media = |index: usize| -> Media {
        let reply = bench.client().call(Command::FindBoard { name: "main".into(), agent: "a".into() });
        let Reply::Board(placed) = reply.unwrap() else { panic!() };
        placed.board.components[index].media.clone()
    };
    has(&agent.ok("canvas_push", json!({"id": "i", "type": "image", "src": "one.gif"})), json!({"warnings": null}));
    agent.ok("canvas_update", json!({"component_id": "i", "caption": "Kept"}));
    assert!(media(0)["one.gif"].as_ref().unwrap().starts_with("data:image/gif"));
    assert!(!agent.blocks("main").to_string().contains("base64"));

    mentions(&agent.ok("canvas_update", json!({"component_id": "i", "src": outside}))["warnings"], &["workspace"]);
    assert!(media(0).len() == 1 && media(0).values().all(Result::is_err));

    agent.ok("canvas_push", json!({"id": "t", "type": "markdown", "text": "None yet"}));
    let text = "![](one.gif)\n\n<IMG src=\"two.gif\">";
    has(&agent.ok("canvas_update", json!({"component_id": "t", "text": text})), json!({"warnings": null}));
    assert!(media(1).len() == 2 && media(1).values().all(Result::is_ok));
}
