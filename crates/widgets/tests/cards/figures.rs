//! Metrics, KPI rows, statuses, progress bars, gauges and countdowns.

use std::time::Duration;

use canvas_model::{Component, Level, Theme};
use canvas_widgets::{
    cards::{Blind, Card, CardState, Feed, FeedData, Ruler, Stage},
    kinds, theme,
};
use egui_kittest::{Harness, kittest::Queryable};
use serde_json::{Value, json};

use crate::{component, read, shown};

fn figure(kind: &str, data: Value) -> String {
    read(kind, data).headline(&[]).unwrap().figure
}

fn staged(card: Card, size: [f32; 2], now: &str, feeds: Vec<Feed<'static>>) -> Harness<'static, CardState> {
    let now = now.parse().unwrap();
    let show = move |ui: &mut egui::Ui, state: &mut CardState| {
        if theme::apply(ui.ctx(), Theme::Light) {
            let mut host = Blind;
            let mut stage = Stage::new(state, &mut host, &feeds);
            stage.now = now;
            card.show(&mut ui.new_child(egui::UiBuilder::new().max_rect(ui.ctx().content_rect())), &mut stage);
        }
    };
    let mut harness = Harness::builder().with_size(size).build_ui_state(show, CardState::default());
    harness.run();
    harness
}

const NOW: &str = "2030-01-01T00:00:00.25Z";

#[test]
fn a_number_keeps_its_digits_but_not_its_noise() {
    for (value, wanted) in [
        (json!(0.91234), "0.91234"),
        (json!(0.1 + 0.2), "0.3"),
        (json!(f64::from(0.91f32)), "0.91"),
        (json!(-1234567.5), "−1,234,567.5"),
        (json!(u64::MAX), "18,446,744,073,709,551,615"),
        (json!(2026), "2026"),
        (json!(-0.0), "0"),
        (json!(2.5e-9), "2.5e−9"),
        (json!("0.50"), "0.50"),
        (json!("TypeScript compilation"), "TypeScript compilation"),
    ] {
        shown(read("metric", json!({ "value": value }))).get_by_label(wanted);
    }
    assert_eq!(figure("metric", json!({"value": "0.91234", "decimals": 2, "unit": "m"})), "0.91 m");
}

#[test]
fn a_number_that_does_not_fit_says_that_it_is_rounded() {
    let card = || read("metric", json!({"value": 1234567.891234}));
    staged(card(), [120.0, 100.0], NOW, vec![]).get_by_label_contains("≈1.23");
    assert_eq!(card().markdown(), "**1,234,567.891234**");
}

#[test]
fn a_direction_is_coloured_only_when_the_agent_says_which_is_good() {
    let palette = theme::Palette::of(Theme::Dark);
    for (good, color) in [(json!(null), palette.muted), (json!("down"), palette.good), (json!("up"), palette.bad)] {
        let harness =
            shown(read("metric", json!({"value": "142,380", "trend": "down", "change": "-12%", "good": good})));
        harness.get_by_label("down -12%");
        let painted = harness.output().shapes.iter().find_map(|clipped| match &clipped.shape {
            egui::Shape::Text(text) if text.galley.text() == "-12%" => Some(text.fallback_color),
            _ => None,
        });
        assert_eq!(painted, Some(color));
    }
}

#[test]
fn a_fed_metric_shows_its_layer_at_the_playhead() {
    let card = || Card::read(&Component { layers: vec!["d".into()], ..component("metric", json!({"decimals": 1})) });
    let feed = |data| vec![Feed { path: "d", unit: "m", data }];
    let series = || feed(FeedData::Series { points: vec![[0.0, 9.0], [1.0, 3.24]], until: 2.0 });
    let harness = staged(card(), [152.0, 64.0], NOW, series());
    assert!(harness.get_by_label("3.2 m").rect().bottom() <= 64.0 && harness.state().takes_wheel.is_empty());
    let headline = card().headline(&series()).unwrap();
    assert_eq!((&*headline.name, &*headline.figure), ("Title", "3.2 m"));
    assert_eq!(card().headline(&[]).unwrap().figure, "–");
    staged(card(), [300.0, 100.0], NOW, feed(FeedData::Lines(vec![]))).get_by_label_contains("needs a scalar layer");
    assert_eq!(Ruler::default().height(&card(), 232.0), 100.0);
}

#[test]
fn append_extends_the_sparkline() {
    let (append, mut data) = (kinds::find("metric").unwrap().append.unwrap(), json!({"unit": "s"}));
    for more in [json!(1), json!([5, null]), json!({"sparkline": ["3"]})] {
        append(&data, more).unwrap().iter().for_each(|addition| addition.apply(&mut data));
    }
    assert!(append(&data, json!("soon")).unwrap_err().contains("such as"));
    assert_eq!(read("metric", data).markdown(), "**3 s** · 3 values from 1 to 5");
}

#[test]
fn tiles_wrap_and_only_those_in_sight_are_drawn() {
    let tiles = |count| json!({"tiles": (0..count).map(|n| json!({"label": format!("Tile {n}"), "value": n})).collect::<Vec<_>>()});
    let harness = shown(read("kpi", tiles(4)));
    let top = |label| harness.get_by_label(label).rect().top();
    assert!(top("Tile 0") == top("Tile 1") && top("Tile 2") > top("Tile 1"));
    assert!(shown(read("kpi", tiles(10_000))).query_all_by_label_contains("Tile").count() < 20);
    shown(read("kpi", tiles(0))).get_by_label("No figures yet");
}

#[test]
fn a_status_reads_both_shapes() {
    let working = json!({"state": "working", "label": "Processing files...", "elapsed": "2m 30s", "detail": "Reading src/main.ts"});
    let harness = shown(read("status", working));
    for label in ["Working", "Processing files...", "2m 30s", "Reading src/main.ts"] {
        harness.get_by_label(label);
    }
    assert_eq!(figure("status", json!({"state": "blocked"})), "Blocked");
    let card = read("status", json!({"icon": "cloud_done", "text": "Synced", "badge": "v2"}));
    assert_eq!((card.problems.len(), card.headline(&[]).unwrap().level), (0, Some(Level::Success)));
    assert!(read("status", json!({"icon": "no_such", "text": "x"})).problems[0].contains("no_such"));
}

#[test]
fn progress_and_gauges_show_their_true_figure() {
    assert_eq!(figure("progress", json!({"percentage": "62%"})), "62%");
    assert_eq!(figure("progress", json!({"value": 9999, "total": 10000})), "99.9%");
    assert_eq!(figure("progress", json!({"value": 29, "total": 100})), "29%");
    let harness = shown(read("gauge", json!({"value": 130, "unit": "°C"})));
    harness.get_by_label("130 °C");
    harness.get_by_label("above the range");
}

#[test]
fn a_countdown_wakes_only_when_its_figures_change() {
    for (target, format, words, millis) in [
        ("2030-01-03T02:03:04Z", "dhms", "2 days 2 hrs 3 min 4 sec", Some(750)),
        ("2030-01-03T04:03:04+02:00", "hms", "50 hrs 3 min 4 sec", Some(750)),
        ("2030-01-03T00:00:10Z", "d", "2 days", Some(10_750)),
        ("2030-01-01T00:00:10Z", "d", "<1 day", Some(9750)),
        ("2029-06-01", "dhms", "Time is up", None),
        ("2029-06-01 12:30", "d", "Time is up", None),
    ] {
        let harness =
            staged(read("countdown", json!({"target": target, "format": format})), [232.0, 140.0], NOW, vec![]);
        harness.get_by_label(words);
        assert_eq!(harness.state().again, millis.map(Duration::from_millis), "{target}");
    }
}

#[test]
fn bad_data_names_its_field() {
    for (kind, data, field) in [
        ("metric", json!({"unit": "m"}), "`value`"),
        ("metric", json!({"value": 1, "sparkline": [1, "x"]}), "`sparkline`"),
        ("kpi", json!({"tiles": [{"value": 1}, {"label": "a"}]}), "`tiles[1]`"),
        ("status", json!({}), "`text`"),
        ("progress", json!({"value": 1, "total": 0}), "`total`"),
        ("gauge", json!({"value": 1, "min": 100}), "`max`"),
        ("countdown", json!({"target": "soon"}), "`target`"),
    ] {
        assert!(read(kind, data).problems[0].contains(field), "{kind}");
    }
}

#[test]
fn examples_read_cleanly_and_odd_changes_to_them_draw_finitely_at_any_size() {
    let odd =
        json!([null, 0, -1, 1e308, -1e308, 5e-324, "", "a\nb", "界".repeat(9000), true, [], [7], [1e308, -1e308], {}]);
    let keys = [
        "value",
        "unit",
        "label",
        "detail",
        "change",
        "sparkline",
        "decimals",
        "min",
        "max",
        "total",
        "target",
        "badge",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for kind in ["metric", "kpi", "status", "progress", "gauge", "countdown"] {
        let example: Value = serde_json::from_str(kinds::find(kind).unwrap().example).unwrap();
        assert_eq!(read(kind, example.clone()).problems, [""; 0]);
        let mut harness = shown(read(kind, example.clone()));
        for _ in 0..12 {
            let mut data = example.clone();
            let changed = if kind == "kpi" { &mut data["tiles"][0] } else { &mut data };
            for _ in 0..3 {
                changed[random.choice(keys).unwrap()] = random.choice(odd.as_array().unwrap()).unwrap().clone();
            }
            let card = read(kind, data.clone());
            assert!(
                !card.problems.concat().contains("could not be read") && !card.markdown().contains("NaN"),
                "{data}"
            );
            harness.state_mut().card = card;
            harness.set_size(egui::vec2(
                random.choice([72.0, 232.0, 952.0]).unwrap(),
                random.choice([64.0, 400.0]).unwrap(),
            ));
            harness.run();
            let shapes = harness.ctx.tessellate(harness.output().shapes.clone(), 1.0);
            assert!(shapes.iter().all(|shape| match &shape.primitive {
                egui::epaint::Primitive::Mesh(mesh) => mesh.vertices.iter().all(|vertex| vertex.pos.is_finite()),
                _ => false,
            }));
        }
    }
}

#[test]
fn a_currency_sign_goes_before_the_figure() {
    for (value, unit, wanted) in [
        (json!(47350.5), "$", "$47,350.50"),
        (json!(-12), "€", "−€12"),
        (json!(0.0042), "US$", "US$0.0042"),
        (json!(3.456), "£/h", "£3.46 /h"),
        (json!(2.5), "USD", "2.5 USD"),
    ] {
        let data = json!({"key": "Cost", "value": value, "unit": unit});
        for (kind, data) in [("metric", &data), ("gauge", &data), ("kpi", &json!([data])), ("kv", &json!([data]))] {
            assert!(read(kind, data.clone()).markdown().contains(wanted), "{kind} {wanted}");
        }
    }
    shown(read("metric", json!({"value": 1247350.5, "unit": "$"}))).get_by_label("$1,247,350.50");
    assert_eq!(figure("metric", json!({"value": -1247350123.5, "unit": "$"})), "≈−$1.247B");
    assert_eq!(figure("metric", json!({"value": "1.2M", "unit": "$"})), "$1.2M");
}
