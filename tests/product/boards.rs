//! An agent and a person at the real window.

use std::process::Stdio;

use bevy::math::Vec2;
use serde_json::{Value, json};

use crate::{
    call,
    desktop::{Desktop, Process, Sandbox, wait_for},
    repository, sandbox, skip,
    user::User,
};

/// The buttons of a confirmation of four lines.
const CANCEL: [f32; 2] = [732.0, 425.0];
const CONFIRM: [f32; 2] = [818.0, 425.0];

/// Waits until there is one.
fn events(sandbox: &Sandbox) -> Vec<Value> {
    let events = call(sandbox, "canvas_events", json!({"wait_seconds": 60}))["events"].as_array().unwrap().clone();
    assert!(!events.is_empty(), "the agent heard nothing");
    events
}

fn with_board(blocks: Value, test: impl FnOnce(User)) {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = sandbox();
    call(&sandbox, "set_canvas", json!({"canvas_id": "a", "blocks": blocks}));
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &["open", "--canvas", "a"]) };
    user.window.settle();
    test(user);
}

#[test]
fn the_official_mcp_client_builds_a_dashboard_and_is_answered_by_a_click() {
    let (desktop, python) = match (Desktop::start(), std::env::var_os("AGENT_CANVAS_TEST_PYTHON")) {
        (Ok(desktop), Some(python)) => (desktop, python),
        (Err(cause), _) => return skip(cause),
        _ => return skip("AGENT_CANVAS_TEST_PYTHON names no Python with the mcp package"),
    };
    let agent = |sandbox: &Sandbox| {
        let mut command = std::process::Command::new(&python);
        command
            .arg(repository().join("examples/ci_dashboard.py"))
            .args(["--program", env!("CARGO_BIN_EXE_agent-canvas")]);
        command.current_dir(sandbox.path("")).env("AGENT_CANVAS_HOME", sandbox.home().path()).stdout(Stdio::piped());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    };
    let unwatched = sandbox();
    let said = String::from_utf8(agent(&unwatched).arg("--legacy").output().unwrap().stdout).unwrap();
    assert!(said.contains("protocol: 2025-") && said.contains("answer: None"), "{said}");

    // Here the agent's first write opens the window, which logs where the engine does.
    let sandbox = sandbox();
    let process = Process(desktop.show(&mut agent(&sandbox)).spawn().unwrap());
    let mut user = User { sandbox: &sandbox, window: desktop.window_of(process, sandbox.home().log_file()) };
    wait_for("the question", || sandbox.snapshot().boards.first()?.prompts.first().cloned());
    user.window.settle();
    user.clicks(0, "The browser tests");
    let said = std::io::read_to_string(user.window.process.0.stdout.take().unwrap()).unwrap();
    assert!(said.contains("protocol: 2026-07-28") && said.contains("answer: The browser tests"), "{said}");
    assert!(image::open(sandbox.path("ci.png")).unwrap().width() > 1000);
    let placed = sandbox.snapshot().boards.remove(0);
    let components = &placed.board.components;
    assert!(placed.prompts.is_empty() && components[0].data["rows"][4][0] == "Deploy");
    assert_eq!((components.len(), &components[2].data["value"]), (4, &json!("TypeScript compilation")));
}

#[test]
fn a_person_types_ticks_and_confirms_and_the_agent_hears_of_it() {
    let action = json!({"label": "Deploy", "tool": "deploy", "args": {"to": "staging"}});
    let blocks = json!([
        {"id": "form", "type": "form", "title": "Draft", "data": {"fields": [{"name": "branch", "label": "Branch"}]}},
        {"id": "card", "type": "card", "data": {"body": "Ready.", "actions": [action]}},
    ]);
    with_board(blocks, |user| {
        let (sandbox, before) = (user.sandbox, user.view());
        // These letters are also shortcuts, and the pointer has left the card.
        let field = user.sees_on_board(user.finds(0, "Branch"), Vec2::ZERO);
        user.does(&format!("{field} click 1 @700 600 key w a s d f t"));
        let written = call(sandbox, "canvas_update", json!({"component_id": "form", "title": "Release"}));
        assert_eq!((&written["canvas_id"], &written["visible_to_requester"]), (&json!("a"), &json!(true)));
        assert_eq!(user.does("key 2 Return").view.unwrap().camera, before.camera);
        assert_eq!(events(sandbox)[0]["values"], json!({"branch": "wasdft2"}));

        user.clicks(1, "Deploy");
        user.waits_for_button(CONFIRM);
        user.clicks_after_a_rest(CANCEL);
        user.clicks(1, "Deploy");
        user.waits_for_button(CONFIRM);
        let early = call(sandbox, "canvas_events", json!({}));
        assert_eq!(early["events"], json!([]), "nothing goes out before it is confirmed");
        user.clicks_after_a_rest(CONFIRM);
        let heard = events(sandbox);
        assert_eq!((heard.len(), &heard[0]["tool"], &heard[0]["args"]), (1, &action["tool"], &action["args"]));

        call(
            sandbox,
            "canvas_prompt",
            json!({"type": "checkbox", "question": "Which?", "options": ["One", "Two", "Three"]}),
        );
        user.window.settle();
        for label in ["Three", "One", "Submit"] {
            user.clicks(0, label);
        }
        assert_eq!(events(sandbox)[0]["value"], json!(["One", "Three"]));

        assert_eq!(user.quits(), Some(0));
        assert_eq!(events(sandbox)[0]["wmClose"], true);
    });
}

#[test]
fn the_camera_is_the_persons_and_a_board_holds_still_as_it_grows() {
    let chart = json!({"type": "chart", "data": {"series": [{"values": [1, 3, 2]}]}, "position": {"width": 12}});
    with_board(json!([chart]), |user| {
        let (sandbox, header) = (user.sandbox, || user.pixel_on_board(Vec2::new(40.0, 30.0)));
        let top = header();
        (0..5).for_each(|_| _ = call(sandbox, "canvas_push", chart.clone()));
        call(sandbox, "canvas_push", json!({"canvas_id": "b", "type": "metric", "data": {"value": 1}}));
        user.window.settle();
        assert!(header().distance(top) < 1.0, "{top} became {}", header());
        let unseen = || sandbox.snapshot().boards.iter().map(|placed| placed.updated > placed.seen).collect::<Vec<_>>();
        wait_for("only the board in sight to count as seen", || (unseen() == [false, true]).then_some(()));

        user.does("@600 400 click 5 click 5");
        assert!(header().y < top.y - 100.0 && (header().x - top.x).abs() < 1.0, "the wheel scrolls a long board");

        let last_card = || user.pixel_on_board(user.layout().cards.last().unwrap().min);
        let scrolled = last_card();
        call(sandbox, "canvas_prompt", json!({"question": "Above all else?"}));
        user.window.settle();
        assert!(last_card().distance(scrolled) < 1.0, "a question at the top moves nothing below it");

        user.does("mousedown 1 @600 380");
        let held = user.view().camera;
        assert_eq!(call(sandbox, "view_fly_to", json!({"canvas_id": "b"}))["flight"], "offered");
        assert_eq!(user.does("mouseup 1").view.unwrap().camera, held);
        wait_for("the person to leave the camera alone", || {
            (call(sandbox, "view_fly_to", json!({"canvas_id": "b"}))["flight"] == "flown").then_some(())
        });
        wait_for("the other board to be seen", || (unseen() == [false, false]).then_some(()));
        assert_eq!(call(sandbox, "get_canvas", json!({}))["canvas_id"], "b");
    });
}

#[test]
fn an_embed_runs_once_a_person_says_so_and_takes_their_click() {
    if canvas_browser::find().is_none() {
        return skip("there is no Chromium");
    }
    let js = "const paint = color => document.documentElement.style.background = color; paint('#f00'); onclick = () => paint('#0f0')";
    with_board(
        json!([{"type": "embed", "title": "Page", "data": {"js": js, "css": "body {background: none}"}}]),
        |user| {
            let middle = Vec2::new(400.0, 250.0);
            let color = || user.window.color_at(user.pixel_on_board(middle - 60.0).to_array());
            let becomes = |wanted: [u8; 3]| {
                wait_for("the page's colour", || {
                    color().iter().zip(wanted).all(|(is, wanted)| is.abs_diff(wanted) < 16).then_some(())
                });
            };
            assert!(color()[0] < 100);
            user.clicks(0, "Run");
            becomes([255, 0, 0]);
            user.does(&format!("{} sleep 0.3 click 1", user.sees_on_board(middle, Vec2::ZERO)));
            becomes([0, 255, 0]);
        },
    );
}
