//! The chat panel in the real window, with a scripted model, microphone and loudspeaker.

use canvas_model::{ChatState, Theme};
use canvas_widgets::theme::{Palette, opaque};
use serde_json::json;

use crate::{
    asking::{
        script::{Piece, call, text},
        with_model,
    },
    desktop::{Desktop, Sandbox, wait_for},
    skip,
    user::User,
};

fn open<'a>(desktop: &'a Desktop, sandbox: &'a Sandbox) -> User<'a> {
    let user = User { sandbox, window: desktop.open(sandbox, &[]) };
    user.window.settle();
    user
}

/// So that no demo plays.
fn with_a_board(sandbox: &Sandbox) {
    crate::call(sandbox, "canvas_push", json!({"type": "metric", "title": "SPL", "data": {"value": 0.91}}));
}

fn wait_until(sandbox: &Sandbox, state: ChatState) {
    wait_for("the conversation", || {
        sandbox.snapshot().chat.conversations.first().filter(|one| one.state == state && one.trace.is_some()).map(drop)
    });
}

#[test]
fn typing_is_a_message_and_never_a_shortcut_and_a_draft_is_kept() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let (sandbox, script) = with_model(&[]);
    with_a_board(&sandbox);
    script.then([call("canvas_push", json!({"type": "metric", "data": {"value": 87}})), text("It is **87**.")]);
    let user = open(&desktop, &sandbox);
    assert!(user.does("key ctrl+l").view.unwrap().chat_shown);
    // N would add a note and K a stop, and the letters after Enter begin the next message.
    desktop.xdotool("key --delay 0 n k shift+Return w Return n o w").unwrap();
    wait_until(&sandbox, ChatState::Idle);
    let said = script.heard()[0].body["messages"][1]["content"].as_str().unwrap().to_owned();
    assert!(said.ends_with("nk\nw"), "{said}");
    let after = user.does("key --delay 0 ctrl+l");
    assert!(!after.view.unwrap().chat_shown);
    assert!(after.boards.len() == 2 && after.marks.tours.is_empty());
    assert_eq!(user.quits(), Some(0));
    assert_eq!(sandbox.snapshot().view.unwrap().chat_draft, "now");

    // An agent's question is answered with the only button in the accent's colour.
    let interrupt =
        json!({"type": "interrupt", "interrupts": [{"id": "i", "reason": "confirmation", "message": "Go?"}]});
    let run = |outcome| {
        let events = ["RUN_STARTED", "RUN_FINISHED"]
            .map(|name| json!({"type": name, "threadId": "t", "runId": "r", "outcome": outcome}));
        events.map(|event| Piece::Text(format!("data: {event}\n\n"))).to_vec()
    };
    script.then([run(&interrupt), run(&json!(null))]);
    let user = open(&desktop, &sandbox);
    for keys in [
        "key ctrl+k",
        "type AG-UI",
        "key Return",
        &format!("type {}/agent", script.address),
        "key Return",
        "key Return",
    ] {
        user.does(keys);
    }
    wait_until(&sandbox, ChatState::Blocked);
    let accent = opaque(Palette::of(Theme::Dark).accent);
    let is_button = |y: &u32| (0..4).all(|below| user.window.color_at([34.0, (y + below) as f32]) == accent);
    let y = wait_for("the question", || (100..500).find(is_button));
    user.does(&format!("@40 {} click 1", y + 8));
    wait_until(&sandbox, ChatState::Idle);
    let resumed = &script.heard()[3].body;
    assert_eq!(
        (&resumed["messages"][0]["content"], &resumed["resume"][0]["payload"]),
        (&json!("now"), &json!({"approved": true}))
    );
}

#[test]
fn a_held_key_is_heard_and_answered_aloud() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let (sandbox, script) = with_model(&[]);
    with_a_board(&sandbox);
    let burst = |at: i32| if at / 1600 % 2 == 0 { (at % 40 - 20) as i16 * 400 } else { 0 };
    std::fs::write(sandbox.path("sound"), Vec::from_iter((0..160_000).flat_map(|at| burst(at).to_le_bytes()))).unwrap();
    let (file, url) = (
        sandbox.home().path().join("assistant.toml"),
        format!("model = 'm'\nbase_url = 'http://{}/v1'", script.address),
    );
    let programs =
        "recorder = ['sh', '-c', 'cat sound; echo $$ > pid; sleep 1000']\nplayer = ['sh', '-c', 'cat >> played']";
    let settings =
        format!("{programs}\n{}\n[transcription]\n{url}\n[speech]\n{url}", std::fs::read_to_string(&file).unwrap());
    std::fs::write(file, settings).unwrap();
    script.then([text(r#"{"text": "How did it go?"}"#), text("It went **well**."), text("RIFF well")]);
    let user = open(&desktop, &sandbox);
    for keys in ["key ctrl+l", "key Escape", "key ctrl+k", "type aloud", "key Return"] {
        user.does(keys);
    }
    assert!(user.view().speaks_replies);
    let hold = || {
        std::fs::remove_file(sandbox.path("pid")).ok();
        desktop.xdotool("keydown F8").unwrap();
        let pid = wait_for("the recorder", || std::fs::read_to_string(sandbox.path("pid")).ok()?.trim().parse().ok());
        move || rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid).unwrap()).err()
    };

    let is_closed = hold();
    desktop.xdotool(&format!("windowminimize {}", user.window.id)).unwrap();
    wait_for("the microphone to close with the focus", is_closed);
    desktop.xdotool(&format!("keyup F8 windowactivate --sync {}", user.window.id)).unwrap();
    user.window.settle();
    assert!(script.heard().is_empty());

    let is_closed = hold();
    desktop.xdotool("keyup F8").unwrap();
    wait_for("the microphone to close", is_closed);
    wait_for("the reply", || std::fs::read(sandbox.path("played")).ok().filter(|sound| sound == b"RIFF well"));
    let [_, asked, spoken] = &script.heard()[..] else { panic!("not three requests") };
    assert!(asked.text.contains("How did it go?") && asked.text.contains("The person is speaking"));
    assert_eq!(spoken.body["input"], "It went well.");
}
