//! The embed card, with a real Chromium where one is installed.

use std::time::{Duration, Instant};

use canvas_widgets::{kinds, theme::Palette};
use egui::{Event, Key, PointerButton, Pos2, pos2};
use egui_kittest::{Harness, kittest::Queryable};
use serde_json::{Value, json};

use crate::{Bench, read, shown};

fn lacks_browser() -> bool {
    canvas_browser::find().is_none().then(|| println!("SKIPPED: {}", canvas_browser::INSTALL_HINT)).is_some()
}

#[track_caller]
fn until(harness: &mut Harness<Bench>, holds: impl Fn(&Harness<Bench>) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds(harness) {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
        harness.step();
    }
}

fn color(harness: &Harness<Bench>) -> Option<[u8; 4]> {
    Some(harness.state().pictures.shown.last()?.get_pixel(20, 20).0)
}

fn click(harness: &mut Harness<Bench>, pos: Pos2) {
    harness.event(Event::PointerMoved(pos));
    for pressed in [true, false] {
        harness.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Default::default(),
        });
    }
    harness.run();
}

fn running(data: Value) -> Harness<'static, Bench> {
    let mut harness = shown(read("embed", data));
    harness.get_by_label("Run").click();
    until(&mut harness, |harness| color(harness).is_some());
    harness
}

#[test]
fn all_of_the_source_is_shown_and_exported_and_nothing_runs() {
    let library = "https://cdnjs.cloudflare.com/ajax/libs/three.js/r128/three.min.js";
    let (html, css, js) = ("<div id='scene'></div>", "#scene { width: 100%; }", "const scene = new THREE.Scene(); ...");
    let card = read("embed", json!({"libraries": [library], "html": html, "css": css, "js": js, "height": 400}));
    assert_eq!(card.problems, [""; 0]);
    let wanted = format!(
        "Libraries:\n\n```text\n{library}\n```\n\n```html\n{html}\n```\n\n```css\n{css}\n```\n\n```js\n{js}\n```"
    );
    assert_eq!(card.markdown(), wanted);
    let harness = shown(card);
    for words in ["https://cdnjs.cloudflare.com", html, css, js] {
        harness.get_by_label_contains(words);
    }
    harness.get_by_label("Run");
    assert!(harness.query_by_label("Stop").is_none() && !harness.state().state.takes_keys);
    assert_eq!(read("embed", kinds::find("embed").unwrap().example.parse().unwrap()).problems, [""; 0]);
}

#[test]
fn what_would_be_misread_is_named() {
    for (data, named) in [
        (json!({"js": ["a"]}), "`js` must be a string"),
        (json!([1]), "must be an object"),
        (json!({"url": "https://example.com"}), "no field `url`"),
        (json!({"html": "a", "script": "b"}), "no field `script`"),
        (json!({"libraries": ["https://example.com/a.js", "file:///a.js"]}), "`libraries[1]`"),
        (json!({"libraries": vec!["https://example.com/a.js"; 33]}), "at most 32"),
        (json!({"html": "<script src='https://example.com/a.js'></script>"}), "blocked unless"),
        (json!({"html": "a", "height": "100%"}), "`height`"),
        (json!({"html": "a", "height": 1e30}), "`height`"),
    ] {
        let problems = read("embed", data).problems;
        assert!(problems.len() == 1 && problems[0].contains(named), "{problems:?}");
    }
    let listed = "https://example.com/a.js";
    for data in
        [json!("<p>a"), json!({"html": format!("<script src={listed}>"), "libraries": listed, "height": "90px"})]
    {
        assert_eq!(read("embed", data).problems, [""; 0]);
    }
    shown(read("embed", json!({}))).get_by_label("Nothing to run yet");
}

#[test]
fn long_source_wraps_at_any_size_and_hidden_characters_show() {
    let js = format!("a\u{202e}b\r\n\n{}", "地図\tx".repeat(100_000));
    let mut harness = shown(read("embed", json!({"js": js})));
    harness.get_by_label("a\u{fffd}b");
    assert!((5..20).contains(&harness.query_all_by_label_contains("地図").count()));
    harness.set_size(egui::vec2(72.0, 100.0));
    harness.run();
    harness.get_by_label("Run");
}

#[test]
fn a_page_runs_in_the_theme_and_gets_keys_only_while_focused() {
    if lacks_browser() {
        return;
    }
    let js = "let keys = ''; onkeydown = event => keys += event.key;
              onclick = () => { document.body.style.background = 'lime'; throw new Error(`keys: ${keys}.`) }";
    let mut harness = running(json!({"js": js}));
    assert_eq!(color(&harness), Some(Palette::of(canvas_model::Theme::Dark).card.to_array()));
    harness.get_by_label("Agent's page");
    for (focused, key) in [(false, Key::A), (true, Key::B), (true, Key::Num1), (true, Key::ArrowLeft)] {
        harness.state_mut().focused = focused;
        harness.key_press(key);
        harness.run();
        let state = &harness.state().state;
        assert_eq!((state.takes_keys, state.takes_wheel.len(), state.takes_drag.len()), (focused, focused.into(), 1));
    }
    click(&mut harness, pos2(100.0, 100.0));
    until(&mut harness, |harness| color(harness) == Some([0, 255, 0, 255]));
    until(&mut harness, |harness| harness.query_by_label_contains("Error: keys").is_some());
    harness.get_by_label_contains("Error: keys: b1ArrowLeft.").click();
    harness.run();
    assert!(harness.query_by_label_contains("Error: keys").is_none());
    harness.get_by_label("Stop").click();
    harness.run();
    harness.get_by_label("Run");
    assert_eq!(color(&harness), None);
}

#[test]
fn a_change_of_source_needs_run_again_and_one_of_height_does_not() {
    if lacks_browser() {
        return;
    }
    let mut harness = running(json!({"html": "first"}));
    harness.state_mut().card = read("embed", json!({"html": "first", "height": 200}));
    harness.run();
    harness.get_by_label("The running page");
    for html in ["second", "first"] {
        harness.state_mut().card = read("embed", json!({"html": html}));
        harness.run();
        harness.get_by_label_contains("The agent changed this page");
        assert_eq!(color(&harness), None);
    }
}

#[test]
fn a_press_that_began_on_other_source_runs_nothing() {
    let mut harness = shown(read("embed", json!({"html": "read"})));
    let pos = harness.get_by_label("Run").rect().center();
    for (html, pressed) in [("read", true), ("swapped", false)] {
        harness.state_mut().card = read("embed", json!({"html": html}));
        harness.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Default::default(),
        });
        harness.step();
    }
    harness.run();
    harness.get_by_label("Run");
}

#[test]
fn with_no_browser_it_says_what_to_install() {
    if canvas_browser::find().is_none() {
        shown(read("embed", json!({"html": "a"}))).get_by_label(canvas_browser::INSTALL_HINT);
    } else if std::env::var("PATH").is_ok_and(|path| path != "/nowhere") {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output = again.arg("with_no_browser_it_says").env("PATH", "/nowhere").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"));
    }
}
