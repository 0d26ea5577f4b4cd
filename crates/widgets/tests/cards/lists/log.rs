use canvas_model::{Component, Text, Theme};
use canvas_widgets::{
    cards::{Blind, CardState, Feed, FeedData, Intent, Stage},
    theme,
};

use super::*;

fn lines(numbers: std::ops::Range<usize>) -> Card {
    read("log", numbers.map(|number| format!("line {number}")).collect())
}

#[test]
fn it_follows_its_tail_until_scrolled_and_holds_still_while_old_lines_go() {
    let mut harness = shown(lines(0..100));
    harness.state_mut().card = lines(0..200);
    harness.step();
    assert!(has(&harness, "line 199") && !has(&harness, "Latest"));

    wheel(&mut harness, vec2(0.0, 900.0));
    let place = harness.get_by_label("line 145").rect();
    harness.state_mut().card = lines(50..250);
    harness.run();
    assert_eq!(harness.get_by_label("line 145").rect(), place);

    click(&mut harness, "Latest");
    harness.state_mut().card = lines(60..300);
    harness.step();
    assert!(has(&harness, "line 299"));
}

#[test]
fn without_auto_follow_it_starts_at_the_top() {
    let harness = drawn("log", json!({"lines": (100..200).collect::<Vec<_>>(), "autoFollow": false}));
    assert!(has(&harness, "100") && !has(&harness, "199"));
}

#[test]
fn entries_keep_all_their_lines_and_fields() {
    let entry = json!({"time": "10:30", "text": "\u{1b}[31mfailed\u{1b}[0m\n  at plan()", "level": "WARN", "step": 4});
    let harness = drawn("log", json!({"title": "Log", "lines": ["dropped", entry, "<b>as typed</b>"], "maxLines": 2}));
    assert!(has(&harness, "failed") && has(&harness, "<b>as typed</b>"));
    assert_eq!(
        harness.state().card.markdown(),
        "```text\n10:30 WARN failed\n  at plan()  step=4\n<b>as typed</b>\n```"
    );
}

#[test]
fn an_append_keeps_the_newest_lines() {
    for added in [json!("c"), json!(["c"]), json!({"entries": ["c"]}), json!({"lines": ["c"], "maxLines": 2})] {
        let data = appended("log", json!({"lines": ["a", "b"], "maxLines": 2}), added);
        assert_eq!(data, Ok(json!({"lines": ["b", "c"], "maxLines": 2})));
    }
    assert_eq!(appended("log", json!({}), json!({"text": "a"})), Ok(json!({"entries": [{"text": "a"}]})));
}

#[test]
fn a_click_on_a_line_of_a_layer_goes_to_its_moment() {
    let card = Card::read(&Component { layers: vec!["log".into()], ..crate::component("log", Value::Null) });
    let texts: Vec<_> = (0..500).map(|number| Text { text: format!("line {number}"), ..Default::default() }).collect();
    let show = |ui: &mut egui::Ui, state: &mut CardState| {
        let every_other = |first| (0..).map(f64::from).zip(&texts).skip(first).step_by(2).collect();
        let feeds = [1, 0].map(|first| Feed { path: "log", unit: "", data: FeedData::Lines(every_other(first)) });
        if theme::apply(ui.ctx(), Theme::Dark) {
            card.show(ui, &mut Stage::new(state, &mut Blind, &feeds));
        }
    };
    let mut harness = Harness::builder().with_size([328.0, 116.0]).build_ui_state(show, CardState::default());
    harness.run();
    assert!(has(&harness, "line 497") && has(&harness, "line 499") && !has(&harness, "line 496"));
    click(&mut harness, "line 498");
    assert_eq!(harness.state().intents, [Intent::Seek(498.0)]);
}
