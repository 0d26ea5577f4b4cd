use canvas_model::{Component, Text, Theme};
use canvas_widgets::{
    cards::{Card, CardState, Feed, FeedData},
    theme,
};
use egui_kittest::{Harness, kittest::Queryable};
use serde_json::{Value, json};

/// With `log`, the card is fed those lines, a second apart.
fn card(kind: &str, data: Value, log: Vec<Text>) -> Harness<'static, CardState> {
    let layers = if log.is_empty() { vec![] } else { vec!["log".into()] };
    let component = Component { id: "c".into(), kind: kind.into(), title: "Title".into(), data, layers, span: [1, 1] };
    let show = move |ui: &mut egui::Ui, state: &mut CardState| {
        let lines = FeedData::Lines((0..).map(f64::from).zip(&log).collect());
        let feeds = if log.is_empty() { vec![] } else { vec![Feed { path: "log", unit: "", data: lines }] };
        if theme::apply(ui.ctx(), Theme::Dark) {
            Card { component: &component, feeds }.show(ui, state);
        }
    };
    let mut harness = Harness::builder().with_size([400.0, 200.0]).build_ui_state(show, CardState::default());
    harness.run();
    harness
}

#[test]
fn each_kind_shows_its_data() {
    card("metric", json!({"value": 0.91234, "unit": "m"}), vec![]).get_by_label("0.912 m");
    card("log", json!({"entries": [{"text": "<b>as typed</b>", "level": "WARN"}]}), vec![])
        .get_by_label("<b>as typed</b>");
    card("markdown", json!({"text": "some **bold** words"}), vec![]).get_by_label("bold");
}

#[test]
fn what_cannot_be_drawn_shows_the_reason_and_the_data() {
    for (kind, reason) in [("hologram", "no component type"), ("chart", "list of series"), ("image", "needs a src")] {
        let harness = card(kind, json!({"kept": 42}), vec![]);
        harness.get_by_label_contains(reason);
        harness.get_by_label_contains("\"kept\": 42");
    }
}

#[test]
fn a_click_on_the_legend_hides_a_series() {
    let series = json!([{"name": "a", "values": [1, "2", null]}, {"name": "b", "values": [1e308, -1e308]}]);
    let mut harness = card("chart", json!({ "series": series }), vec![]);
    harness.get_by_label("b").click();
    harness.run();
    assert_eq!(harness.state().hidden_series, ["b".to_owned()].into());
}

#[test]
fn a_log_follows_its_tail_until_scrolled_and_a_click_seeks() {
    let mut harness =
        card("log", Value::Null, (0..500).map(|n| Text { text: format!("line {n}"), ..Default::default() }).collect());
    assert!(harness.state().overflows && harness.state().scroll.is_none());
    harness.get_by_label("line 498").click();
    harness.run();
    assert_eq!(harness.state().seek, Some(498.0));

    let (unit, phase) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
    harness.event(egui::Event::MouseWheel {
        unit,
        delta: egui::vec2(0.0, 900.0),
        phase,
        modifiers: Default::default(),
    });
    (0..8).for_each(|_| harness.step());
    assert!(harness.state().scroll.is_some() && harness.query_by_label("line 498").is_none());
}
