use canvas_model::{Item, Lifecycle, Placement};
use canvas_tools::Launch;

use super::*;

fn has_tab(bench: &Bench, board: &str) -> bool {
    bench.snapshot().tabs.open.iter().any(|tab| tab.is_kept && tab.item == Item::Board(board.into()))
}

#[test]
fn saving_main_makes_a_dashboard_that_later_scratch_does_not_spoil() {
    let mut bench = Bench::new();
    let agent = bench.agent("a");
    mentions(agent.refusal("canvas_save", json!({"name": "CI Dashboard"})), &["nothing to save"]);
    agent.ok("canvas_push", metric("m", 1));
    let refresh = json!({"agent_id": "default", "interval": "30m", "prompt": "Refresh CI metrics"});
    let saved = agent.ok(
        "canvas_save",
        json!({"name": "CI Dashboard", "icon": "rocket_launch", "pinned": true, "refresh": refresh}),
    );
    let dashboard = json!({
        "canvas_id": "ci-dashboard", "name": "CI Dashboard", "icon": "rocket_launch", "lifecycle": "live",
        "pinned": false, "pin_suggested": true, "refresh": {"interval": "30m", "prompt": "Refresh CI metrics"},
        "link": "agent-canvas://dashboard/a/ci-dashboard", "warnings": null,
    });
    has(&saved, dashboard.clone());
    mentions(&saved["note"], &["not pinned", "canvas_id"]);
    has(&agent.ok("set_canvas", json!({"blocks": [metric("scratch", 2)]})), json!({"canvas_id": "main"}));

    bench.stop();
    bench.start();
    assert_eq!(agent.blocks("ci-dashboard"), json!([metric("m", 1)]));
    let listed = agent.ok("canvas_list_dashboards", json!({}))["dashboards"].take();
    has(&listed[0], dashboard);
    assert!(listed[1].is_null() && has_tab(&bench, "a/ci-dashboard"));
    has(&bench.agent("b").ok("canvas_list_dashboards", json!({})), json!({"dashboards": []}));
}

#[test]
fn saving_again_changes_only_what_is_given() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    agent.ok("canvas_push", metric("m", 1));
    agent.ok("canvas_save", json!({"name": "CI", "icon": "bolt", "refresh": {"interval": "1h", "prompt": "Go"}}));
    bench.step(Step::Pin { board: "a/ci".into(), pinned: true });
    let_the_clock_tick();
    agent.ok("canvas_update", json!({"canvas_id": "ci", "component_id": "m", "value": 2}));

    let settings = agent.ok("canvas_save", json!({"name": "ci", "pinned": false, "refresh": {"interval": "manual"}}));
    has(&settings, json!({"canvas_id": "ci", "replaced": false, "icon": "bolt", "refresh": {"prompt": "Go"}}));
    assert_eq!((agent.blocks("ci"), &settings["lifecycle"]), (json!([metric("m", 2)]), &json!("pinned")));

    agent.ok("set_canvas", json!({"blocks": [metric("n", 3)]}));
    has(&agent.ok("canvas_save", json!({"name": "CI"})), json!({"canvas_id": "ci", "replaced": true, "pinned": true}));
    assert_eq!(agent.blocks("ci"), json!([metric("n", 3)]));
    agent.ok("restore_canvas", json!({"canvas_id": "ci"}));
    assert_eq!(agent.blocks("ci"), json!([metric("m", 2)]));

    agent.ok("set_canvas", json!({"canvas_id": "other", "title": "Other", "blocks": []}));
    mentions(agent.refusal("canvas_save", json!({"canvas_id": "other", "name": "ci"})), &["has it already"]);
    mentions(agent.refusal("canvas_save", json!({"canvas_id": "other", "name": " "})), &["name:"]);
    let in_place = agent.ok("canvas_save", json!({"canvas_id": "other", "refresh": {"agent_id": "b"}}));
    has(&in_place, json!({"canvas_id": "other", "name": "Other", "lifecycle": "saved", "refresh": null}));
    mentions(&in_place["warnings"], &["own agent"]);
    has(&agent.ok("list_canvases", json!({}))["canvases"][0], json!({"canvas_id": "ci", "pinned": true}));
}

#[test]
fn a_loaded_dashboard_is_what_calls_mean() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    agent.ok("canvas_push", metric("m", 1));
    agent.ok("canvas_save", json!({"name": "My Trades"}));
    let (_window, default) =
        (bench.window(Some("a/main"), true), || agent.ok("get_canvas", json!({}))["canvas_id"].take());
    let link = "agent-canvas://dashboard/a/my-trades";
    for name in [json!({"name": "my trades"}), json!({"id": "my-trades"}), json!({"dashboard_id": link})] {
        assert_eq!(default(), "main");
        has(&agent.ok("canvas_load", name), json!({"canvas_id": "my-trades", "flight": "offered", "link": link}));
        assert_eq!(default(), "my-trades");
        agent.ok("canvas_load", json!({"name": "main"}));
    }
    mentions(agent.refusal("canvas_load", json!({"name": "Stocks"})), &["\"Stocks\"", "My Trades"]);
    for tool in ["canvas_load", "canvas_delete_dashboard"] {
        mentions(bench.agent("b").refusal(tool, json!({"name": link})), &["no dashboard"]);
    }
    has(&bench.agent("b").ok("canvas_load", json!({"name": "main"})), json!({"canvas_id": "main"}));
}

#[test]
fn an_agents_writes_keep_what_a_person_did() {
    let bench = Bench::new();
    let (agent, id) = (bench.agent("a"), || "a/ci".to_owned());
    agent.ok("set_canvas", json!({"canvas_id": "ci", "blocks": [metric("m", 1), metric("n", 2)]}));
    agent.ok("set_canvas", json!({"canvas_id": "ci", "blocks": [metric("m", 3), metric("n", 4)]}));
    agent.ok("canvas_save", json!({"canvas_id": "ci", "name": "CI", "refresh": {"interval": "1d"}}));
    let seating = canvas_model::Seating { order: vec!["n".into(), "m".into()], ..Default::default() };
    let note = canvas_model::Component { id: "note".into(), kind: "markdown".into(), ..Default::default() };
    bench.step(Step::Seat { board: id(), seating, guests: None });
    bench.step(Step::AddCard { component: note, world: None, to: canvas_model::Spot::end_of("a/ci") });
    bench.step(Step::place(Item::Board(id()), Placement { position: [40.0, 0.0, 7.0].into(), ..Default::default() }));
    bench.step(Step::Columns { board: id(), columns: 9, by_person: true });
    bench.step(Step::Pin { board: id(), pinned: true });
    let theirs = || {
        let PlacedBoard { board, placement, keeping, seating, guests, created, sized_by_person, .. } =
            bench.board("a/ci");
        (board.columns, placement, keeping, seating, guests, created, sized_by_person)
    };
    let (before, board) = (theirs(), json!({"canvas_id": "ci"}));

    mentions(agent.refusal("canvas_place", json!({"canvas_id": "ci", "columns": 12})), &["a person has set the width"]);
    agent.ok("restore_canvas", board.clone());
    assert_eq!(theirs(), before);
    agent.ok("set_canvas", json!({"canvas_id": "ci", "blocks": [metric("m", 5)]}));
    assert_eq!(theirs(), before);
    for (tool, arguments) in [("clear_canvas", board.clone()), ("canvas_delete_dashboard", json!({"name": "CI"}))] {
        agent.ok(tool, arguments);
        has(&agent.ok("canvas_list_dashboards", json!({})), json!({"dashboards": []}));
        agent.ok("restore_canvas", board.clone());
        assert_eq!((theirs(), agent.blocks("ci")), (before.clone(), json!([metric("m", 5)])));
    }

    bench.step(Step::Delete(Item::Board(id())));
    agent.ok("restore_canvas", board);
    assert_eq!((bench.board("a/ci").lifecycle(), agent.blocks("ci")), (Lifecycle::Ephemeral, json!([metric("m", 5)])));
}

#[test]
fn each_agent_has_its_own_cards_on_today() {
    let bench = Bench::new();
    let (one, other) = (bench.agent("a"), bench.agent("b"));
    let output =
        |value: i64| json!({"skill_id": "mail", "widget_type": "metric", "title": "Unread", "data": {"value": value}});
    let first = one.ok("skill_output", output(1));
    has(&first, json!({"existed": false, "link": "agent-canvas://dashboard/today", "warnings": null}));
    other.ok("skill_output", output(2));
    has(&one.ok("skill_output", output(3)), json!({"existed": true, "skill_ids": ["mail"]}));
    has(
        &one.ok("skill_output", json!({"type": "kv", "title": "Disk use", "data": {"a": 1}})),
        json!({"skill_id": "disk-use"}),
    );
    let cards = || {
        let cards = bench.board("today").board.components.into_iter();
        cards.map(|card| format!("{} {}", card.title, card.data["value"])).collect::<Vec<_>>()
    };
    assert_eq!(cards(), ["Unread · a 3", "Unread · b 2", "Disk use · a null"]);
    let today = bench.board("today");
    assert!(today.agent.is_none() && today.lifecycle() == Lifecycle::Saved && has_tab(&bench, "today"));
    assert_eq!(
        other.blocks("today"),
        json!([{"id": "mail", "type": "metric", "title": "Unread", "data": {"value": 2}}])
    );

    for skill in ["disk-use", "a/disk-use"] {
        has(&other.ok("delete_skill_output", json!({"skill_id": skill})), json!({"existed": false}));
    }
    has(&other.ok("clear_canvas", json!({"canvas_id": "today"})), json!({"existed": false}));
    has(&one.ok("delete_skill_output", json!({"skill_id": "mail"})), json!({"existed": true}));
    assert_eq!(cards(), ["Unread · b 2", "Disk use · a null"]);

    (1..50).for_each(|skill| drop(other.ok("skill_output", json!({"skill_id": skill, "type": "metric", "value": 1}))));
    mentions(other.refusal("skill_output", json!({"type": "metric", "value": 1})), &["50 cards"]);
    other.ok("skill_output", output(4));
}

#[test]
fn a_session_is_a_run_and_single_calls_are_not() {
    let mut bench = Bench::new();
    for canvas in ["old", "main"] {
        bench.agent("a").ok("set_canvas", json!({"canvas_id": canvas, "blocks": []}));
    }
    let last_run =
        |bench: &Bench| bench.agent("a").ok("list_canvases", json!({}))["canvases"][0]["agent_last_run_at"].take();
    let_the_clock_tick();
    let mut pipe = pipe::open(&bench, None);
    pipe.ask(json!({"action": "set", "content": [metric("m", 1)]}));
    assert_eq!(last_run(&bench), Value::Null);
    pipe.finish();
    until(|| last_run(&bench).is_string());

    bench.stop();
    bench.start();
    let runs = bench.snapshot().runs;
    assert_eq!(["a/old", "a/main"].map(|id| bench.board(id).is_stale(runs.get("a"))), [true, false]);
}

#[test]
fn a_refresh_writes_to_its_board_and_opens_no_window() {
    let bench = Bench::new();
    bench.set_program("exit 1");
    let options = Options { has_display: true, ..bench.options("a") };
    let agent = Caller(Agent::new(Launch { options, refreshes: Some("ci".into()) }).unwrap());
    has(&agent.ok("canvas_push", metric("m", 1)), json!({"canvas_id": "ci", "warnings": null}));
    has(&agent.ok("set_canvas", json!({"canvas_id": "other", "blocks": []})), json!({"canvas_id": "other"}));
    agent.ok("canvas_load", json!({"name": "other"}));
    has(&agent.ok("get_canvas", json!({})), json!({"canvas_id": "other"}));
}

#[test]
fn an_agent_sets_off_refreshes_of_its_own_boards_and_hears_of_them() {
    let bench = Bench::new();
    let (agent, other) = (bench.agent("a"), bench.agent("b"));
    for (agent, canvas, event) in [(&agent, "ci", "deployed"), (&agent, "mail", ""), (&other, "ci", "deployed")] {
        agent.ok("set_canvas", json!({"canvas_id": canvas, "blocks": [metric("m", 1)]}));
        agent.ok("canvas_save", json!({"canvas_id": canvas, "refresh": {"event": event, "prompt": "Look again"}}));
    }
    let bad = json!({"canvas_id": "ci", "refresh": {"interval": "now and then"}});
    mentions(agent.refusal("canvas_save", bad), &["refresh: ", "now and then"]);

    has(&agent.ok("canvas_refresh", json!({"event": "deployed"})), json!({"refreshing": ["ci"], "canvas_id": null}));
    let heard = agent.ok("canvas_events", json!({"wait_seconds": 100}))["events"].take();
    has(&heard[0], json!({"action": "refresh", "canvas_id": "ci", "prompt": "Look again"}));
    assert!(heard[1].is_null() && other.events() == json!([]));

    let mut pipe = pipe::open(&bench, Some("mail"));
    has(&agent.ok("canvas_refresh", json!({"canvas_id": "mail"})), json!({"refreshing": ["mail"]}));
    has(&pipe.receive(), json!({"action": "refresh", "canvas_id": "mail", "prompt": "Look again"}));
    mentions(other.refusal("canvas_refresh", json!({"canvas_id": "mail"})), &["no board"]);
}

#[test]
fn a_person_who_turns_to_another_board_ends_the_loading() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    for canvas in ["ci", "mail"] {
        agent.ok("set_canvas", json!({"canvas_id": canvas, "blocks": []}));
    }
    agent.ok("canvas_load", json!({"name": "ci"}));
    let _window = bench.window(Some("a/mail"), false);
    has(&agent.ok("get_canvas", json!({})), json!({"canvas_id": "mail"}));
}
