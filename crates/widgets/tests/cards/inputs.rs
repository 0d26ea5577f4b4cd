//! Action cards, forms and prompts.

use canvas_model::{Dispatch, Prompt, PromptKind};
use canvas_widgets::{
    cards::{Card, Intent},
    kinds,
};
use egui::{Key, accesskit::Role};
use egui_kittest::{Harness, kittest::Queryable};
use serde_json::{Value, json};

use crate::{Bench, read, shown};

/// With room for a whole form.
fn tall(card: Card) -> Harness<'static, Bench> {
    let mut harness = shown(card);
    harness.set_size(egui::vec2(480.0, 900.0));
    harness.run();
    harness
}

fn press(harness: &mut Harness<Bench>, label: &str) -> Vec<Intent> {
    harness.get_by_label(label).click();
    harness.run();
    std::mem::take(&mut harness.state_mut().state.intents)
}

fn write(harness: &mut Harness<Bench>, label: &str, text: &str) {
    harness.get_by_role_and_label(Role::TextInput, label).click();
    harness.run();
    harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
    harness.get_by_role_and_label(Role::TextInput, label).type_text(text);
    harness.run();
}

fn enter(harness: &mut Harness<Bench>) -> Vec<Intent> {
    harness.key_press(Key::Enter);
    harness.run();
    std::mem::take(&mut harness.state_mut().state.intents)
}

fn submitted(values: Value, dispatch: Option<Dispatch>) -> [Intent; 1] {
    [Intent::Submit { values: values.as_object().unwrap().clone(), dispatch }]
}

fn tool(tool: &str, args: Value, request_id: Option<&str>) -> Dispatch {
    Dispatch::Tool { tool: tool.into(), args, request_id: request_id.map(Into::into) }
}

fn prompt(kind: PromptKind, options: &[&str]) -> Card {
    let options = options.iter().map(|option| option.to_string()).collect();
    Card::of_prompt(&Prompt { id: "p".into(), kind, question: "Which?".into(), options })
}

#[test]
fn an_action_is_read_in_every_spelling() {
    let named = |action: &str, args| Dispatch::Named { action: action.into(), args };
    let review =
        Dispatch::Orchestrator { scope: "Review".into(), tools: Some(vec!["read".into()]), context: json!({"d": 1}) };
    let agent = Dispatch::Agent { assignment: "Refactor".into(), context: json!({}) };
    for (mut action, dispatch) in [
        (json!({}), named("Go", json!({}))),
        (json!({"action": "retry", "args": {"n": 2}}), named("retry", json!({"n": 2}))),
        (json!({"action": "buy", "payload": {"tier": "gold"}}), named("buy", json!({"tier": "gold"}))),
        (
            json!({"tool": "issue", "args": {"title": "t"}, "style": "danger"}),
            tool("issue", json!({"title": "t"}), None),
        ),
        (json!({"_tool": "read", "_rid": "r1", "path": "f"}), tool("read", json!({"path": "f"}), Some("r1"))),
        (
            json!({"_tool": "run", "tool": "ls", "args": ["-l"]}),
            tool("run", json!({"tool": "ls", "args": ["-l"]}), None),
        ),
        (json!({"payload": {"_tool": "tag", "label": "bug"}}), tool("tag", json!({"label": "bug"}), None)),
        (json!({"_tier": "orchestrator", "_scope": "Review", "_tools": ["read"], "context": {"d": 1}}), review.clone()),
        (
            json!({"action": {"tier": "orchestrator", "scope": "Review", "tools": ["read"], "context": {"d": 1}}}),
            review,
        ),
        (json!({"_tier": "agent", "_assignment": "Refactor"}), agent.clone()),
        (json!({"tier": "agent", "assignment": "Refactor"}), agent),
    ] {
        action["label"] = "Go".into();
        let mut harness = shown(read("card", json!({"body": "Ready", "actions": [action]})));
        assert_eq!(press(&mut harness, "Go"), [Intent::Click { label: "Go".into(), dispatch }]);
    }
}

#[test]
fn bad_data_names_its_field() {
    for (kind, data, field) in [
        ("card", json!({}), "`body`"),
        ("card", json!({"actions": [{"label": "a", "_tier": "boss"}]}), "`_tier`"),
        ("card", json!({"actions": [{"label": "a", "_tier": "orchestrator"}]}), "`_scope`"),
        ("card", json!({"actions": [7]}), "`actions[0]`"),
        ("form", json!({"fields": ["a", "a"]}), "`fields[1]`"),
        ("form", json!({"fields": [{"name": "a", "type": "select"}]}), "`options`"),
        ("form", json!({"fields": [{"name": "a", "type": "colour"}]}), "colour"),
    ] {
        assert!(read(kind, data).problems[0].contains(field), "{field}");
    }
}

#[test]
fn a_form_checks_its_fields_then_submits_typed_values() {
    let card = read("form", serde_json::from_str(kinds::find("form").unwrap().example).unwrap());
    assert!(card.problems.is_empty());
    let mut harness = tall(card);
    write(&mut harness, "Episodes", "0");
    assert_eq!(press(&mut harness, "Start"), []);
    harness.get_by_label("Fill this in");
    harness.get_by_label("Enter at least 1");
    assert_eq!(harness.state().state.takes_drag.len(), 2);
    press(&mut harness, "test");
    write(&mut harness, "Episodes", "25");
    write(&mut harness, "Branch", "主线");
    assert_eq!(enter(&mut harness), submitted(json!({"branch": "主线", "episodes": 25, "split": "test"}), None));
    harness.get_by_label("Sent");
}

#[test]
fn each_type_of_field_has_its_check() {
    for (kind, wrong, right, value) in [
        ("email", "nobody", " a@example.com", json!("a@example.com")),
        ("url", "example", "https://example.com", json!("https://example.com")),
        ("date", "2030-02-30", "2030-02-28", json!("2030-02-28")),
        ("number", "inf", "-2.5", json!(-2.5)),
        ("integer", "2.5", "9007199254740993", json!(9007199254740993_u64)),
    ] {
        let mut harness = tall(read("form", json!({"fields": [{"name": "f", "type": kind}]})));
        write(&mut harness, "f", wrong);
        assert_eq!(enter(&mut harness), [], "{kind}");
        write(&mut harness, "f", right);
        assert_eq!(enter(&mut harness), submitted(json!({ "f": value }), None));
    }
}

#[test]
fn a_form_merges_its_values_into_its_dispatch() {
    let agent = Dispatch::Agent { assignment: "Go".into(), context: json!({"context": "why", "ok": true}) };
    for (mut data, dispatch) in [
        (json!({"tool": "run", "args": {"a": 1, "ok": false}}), tool("run", json!({"a": 1, "ok": true}), None)),
        (json!({"submit": {"_tool": "run", "a": 1}}), tool("run", json!({"a": 1, "ok": true}), None)),
        (json!({"action": {"_tier": "agent", "_assignment": "Go", "context": "why"}}), agent),
        (json!({"action": "save"}), Dispatch::Named { action: "save".into(), args: json!({"ok": true}) }),
    ] {
        data["fields"] = json!([{"name": "ok", "type": "checkbox"}]);
        let mut harness = tall(read("form", data));
        press(&mut harness, "ok");
        assert_eq!(press(&mut harness, "Submit"), submitted(json!({"ok": true}), Some(dispatch)));
    }
}

#[test]
fn what_was_typed_outlasts_an_update_and_the_rest_follows_it() {
    let before = json!([{"name": "a"}, {"name": "b", "default": "old"}, {"name": "c", "options": ["gone", "kept"]}]);
    let mut harness = tall(read("form", json!({ "fields": before })));
    press(&mut harness, "gone");
    write(&mut harness, "a", "mine");
    let after = json!([{"name": "b", "default": "new"}, {"name": "c", "options": ["kept"]}, {"name": "a", "default": "theirs"}]);
    harness.state_mut().card = read("form", json!({ "fields": after }));
    harness.run();
    assert_eq!(enter(&mut harness), submitted(json!({"a": "mine", "b": "new"}), None));
}

#[test]
fn a_password_is_not_exported() {
    let card = read("form", json!({"fields": [{"name": "key", "type": "password", "default": "hunter2"}]}));
    assert_eq!(card.markdown(), "- **key** · password\n\nButton: **Submit**");
}

#[test]
fn a_radio_prompt_answers_on_one_click() {
    let card = prompt(PromptKind::Radio, &["React", "Vue"]);
    assert_eq!(card.markdown(), "**Which?**\n\n1. React\n2. Vue\n\nReply with the number.");
    let mut harness = shown(card);
    assert!(harness.output().shapes.iter().any(|clipped| {
        matches!(&clipped.shape, egui::Shape::Text(text) if text.galley.text() == "Which?" && text.pos.is_finite())
    }));
    assert_eq!(press(&mut harness, "Vue"), [Intent::Answer(json!("Vue"))]);
}

#[test]
fn ticks_are_answered_in_order_and_go_with_their_options() {
    let mut harness = shown(prompt(PromptKind::Checkbox, &["a", "b", "c", "d"]));
    for option in ["c", "d", "b", "a", "d"] {
        assert_eq!(press(&mut harness, option), []);
    }
    for options in [["a", "c", "d"], ["a", "b", "c"]] {
        harness.state_mut().card = prompt(PromptKind::Checkbox, &options);
        harness.run();
        assert_eq!(press(&mut harness, "Submit"), [Intent::Answer(json!(["a", "c"]))]);
    }
}

#[test]
fn a_text_prompt_answers_on_enter_but_not_with_nothing() {
    let mut harness = shown(prompt(PromptKind::Text, &[]));
    assert_eq!(press(&mut harness, "Submit"), []);
    write(&mut harness, "Answer", "Svelte");
    assert_eq!(enter(&mut harness), [Intent::Answer(json!("Svelte"))]);
}

#[test]
fn the_last_of_many_long_options_can_be_reached() {
    let options: Vec<_> = (0..200).map(|number| format!("{number} {}", "long words ".repeat(12))).collect();
    let mut harness = tall(prompt(PromptKind::Checkbox, &options.iter().map(String::as_str).collect::<Vec<_>>()));
    assert!(harness.query_all_by_role(Role::CheckBox).count() < 12);
    harness.hover_at(harness.get_by_label(&options[1]).rect().center());
    for _ in 0..6 {
        let (unit, phase, modifiers) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move, Default::default());
        harness.event(egui::Event::MouseWheel { unit, delta: egui::vec2(0.0, -4000.0), phase, modifiers });
        harness.run_steps(4);
    }
    press(&mut harness, &options[199]);
    assert_eq!(press(&mut harness, "Submit"), [Intent::Answer(json!([options[199]]))]);
}

#[test]
fn the_first_mistake_gets_the_keyboard() {
    let fields = json!([
        {"name": "a", "type": "integer"},
        {"name": "b", "required": true},
        {"name": "c", "options": ["left", "right"], "required": true},
    ]);
    let mut harness = tall(read("form", json!({ "fields": fields })));
    for (typed, focused) in [("x", "a"), ("1", "b")] {
        write(&mut harness, "a", typed);
        assert_eq!(enter(&mut harness), []);
        assert!(harness.get_by_role_and_label(Role::TextInput, focused).is_focused(), "{focused}");
    }
    harness.event(egui::Event::Text("main".into()));
    harness.run();
    assert_eq!(enter(&mut harness), []);
    assert!(harness.get_by_label("left").is_focused());
}
