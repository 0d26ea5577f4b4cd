use canvas_model::{Component, Theme};
use canvas_widgets::{
    cards::{Blind, Card, CardState, Feed, FeedData, Intent, Stage},
    theme::{self, Palette},
};
use egui::{Event, Modifiers, MouseWheelUnit, Pos2, Rect, Shape, TouchPhase, epaint::Primitive, pos2, vec2};
use egui_kittest::{Harness, kittest::Queryable};
use serde_json::{Value, json};

use crate::{Bench, component, read, shown};

const FORMS: [&str; 11] =
    ["line", "area", "bar", "barh", "stacked_bar", "pie", "donut", "scatter", "histogram", "heatmap", "sparkline"];

fn chart(data: Value) -> Harness<'static, Bench> {
    shown(read("chart", data))
}

fn texts<State>(harness: &Harness<State>) -> Vec<(String, Rect)> {
    let text = |shape: &Shape| match shape {
        Shape::Text(text) => Some((text.galley.text().to_owned(), text.galley.rect.translate(text.pos.to_vec2()))),
        _ => None,
    };
    harness.output().shapes.iter().filter_map(|clipped| text(&clipped.shape)).collect()
}

fn says<State>(harness: &Harness<State>, words: &str) -> bool {
    texts(harness).iter().any(|(text, _)| text == words)
}

fn meshes(harness: &Harness<Bench>) -> Vec<egui::Mesh> {
    let primitives = harness.ctx.tessellate(harness.output().shapes.clone(), 1.0).into_iter();
    primitives.filter_map(|one| if let Primitive::Mesh(mesh) = one.primitive { Some(mesh) } else { None }).collect()
}

fn point_at(harness: &mut Harness<Bench>, x: f32, y: f32) -> Pos2 {
    let at = harness.get_by_label("Chart").rect().lerp_inside(vec2(x, y));
    harness.hover_at(at);
    harness.run();
    at
}

fn wheel(harness: &mut Harness<Bench>, points: f32, modifiers: Modifiers) {
    let (unit, delta, phase) = (MouseWheelUnit::Point, vec2(0.0, points), TouchPhase::Move);
    harness.event(Event::MouseWheel { unit, delta, phase, modifiers });
    harness.run_steps(6);
}

#[test]
fn the_pointer_reads_values_from_every_form() {
    let series = json!([{"name": "a", "values": [1, 2, 3]}, {"name": "b", "values": [4, 5, 6]}]);
    let labelled = |form: &str| json!({"type": form, "unit": "s", "labels": ["Mon", "Tue", "Wed"], "series": series});
    for (data, wanted) in [
        (labelled("line"), "Tue: a 2 s, b 5 s"),
        (labelled("area"), "Tue: a 2 s, b 5 s"),
        (labelled("sparkline"), "Tue: a 2 s, b 5 s"),
        (labelled("bar"), "Tue: a 2 s, b 5 s"),
        (labelled("stacked_bar"), "Tue: a 2 s, b 5 s, Total 7 s"),
        (labelled("heatmap"), "a: Tue 2 s"),
        (json!({"type": "pie", "labels": ["a", "b"], "values": [3, 1]}), "a: 75% 3"),
        (json!({"type": "histogram", "bins": 3, "values": [0, 1, 1.5, 3]}), "1 to 2: Count 2"),
        (json!({"type": "scatter", "points": [[0, 0], [5, 5.5], [10, 10]]}), "5: 5.5"),
    ] {
        let mut harness = chart(data);
        point_at(&mut harness, 0.54, 0.45);
        harness.get_by_label(wanted);
    }
}

#[test]
fn the_legend_hides_a_series_and_a_unit_labels_the_axis_only_if_all_share_it() {
    let data = json!({"series": [{"name": "a", "unit": "m", "values": [0, 10]}, {"name": "b", "unit": "s", "values": [0, 1000]}]});
    let mut harness = chart(data.clone());
    assert!(says(&harness, "1000") && !says(&harness, "0 m"));
    harness.get_by_label("b (s)").click();
    harness.run();
    harness.state_mut().card = read("chart", data);
    harness.run();
    assert!(says(&harness, "10 m") && !says(&harness, "1000"));
}

#[test]
fn a_long_legend_has_pages() {
    let series: Vec<_> = (0..20).map(|n| json!({"name": format!("shard {n}"), "values": [n, 1]})).collect();
    let mut harness = chart(json!({ "series": series }));
    assert!(harness.query_by_label("shard 19").is_none());
    harness.get_by_label_contains(" more").click();
    harness.run();
    harness.get_by_label("shard 19");
}

#[test]
fn the_wheel_zooms_a_drag_pans_and_the_height_fits_what_is_in_sight() {
    for form in ["line", "area", "scatter", "bar"] {
        let mut harness = chart(json!({"type": form, "unit": "m", "values": (0..=1000).collect::<Vec<_>>()}));
        harness.state_mut().focused = false;
        point_at(&mut harness, 0.15, 0.5);
        wheel(&mut harness, 400.0, Modifiers::NONE);
        let state = &harness.state().state;
        assert!(state.takes_wheel.is_empty() && state.takes_drag.is_empty() && !state.takes_zoom.is_empty());
        assert!(says(&harness, "1000 m") && harness.query_by_label("Reset").is_none());

        wheel(&mut harness, 400.0, Modifiers::COMMAND);
        assert!(!says(&harness, "1000 m") && !harness.state().state.takes_drag.is_empty());
        assert!(says(&harness, "100") && !says(&harness, "250"), "{form}");
        let start = point_at(&mut harness, 0.95, 0.5);
        harness.drag_at(start);
        harness.run();
        let end = point_at(&mut harness, 0.05, 0.5);
        harness.drop_at(end);
        harness.run();
        assert!(says(&harness, "250") && !says(&harness, "100"), "{form}");
        harness.get_by_label("Reset").click();
        harness.run();
        assert!(says(&harness, "1000 m"));

        harness.state_mut().focused = true;
        point_at(&mut harness, 0.5, 0.5);
        wheel(&mut harness, 400.0, Modifiers::NONE);
        assert!(harness.query_by_label("Reset").is_some() && !harness.state().state.takes_wheel.is_empty());
    }
}

#[test]
fn negative_bars_stack_downwards() {
    let harness = chart(json!({"type": "stacked_bar", "labels": ["x"], "series": [[-2], [4], [-1]]}));
    let [a, b, c] = [0, 1, 2].map(|index| {
        let bar = |shape: &Shape| match shape {
            Shape::Rect(bar) if bar.fill == Palette::of(Theme::Dark).series[index] => Some(bar.rect),
            _ => None,
        };
        harness.output().shapes.iter().find_map(|clipped| bar(&clipped.shape)).unwrap()
    });
    let gaps =
        [b.bottom() - a.top(), a.bottom() - c.top(), b.height() - 2.0 * a.height(), a.height() - 2.0 * c.height()];
    assert!(gaps.iter().all(|gap| gap.abs() < 0.1), "{gaps:?}");
}

#[test]
fn labels_never_touch_and_dates_tick_by_the_calendar() {
    let mut random = fastrand::Rng::with_seed(3);
    for count in [2, 7, 12, 40, 900] {
        let labels: Vec<_> = (0..count).map(|n| format!("{n}{}", " wide".repeat(random.usize(..9)))).collect();
        let texts =
            texts(&chart(json!({"type": "bar", "horizontal": false, "labels": labels, "values": vec![1; count]})));
        assert!(texts.iter().filter(|(text, _)| labels.contains(text)).count() >= 2);
        for (index, (text, rect)) in texts.iter().enumerate() {
            assert!(texts[..index].iter().all(|(_, other)| !other.intersects(*rect)), "{text}");
        }
    }
    for (from, to, tick) in [
        ("2019-05-05", "2026-01-01", "2024"),
        ("2025-11-20", "2026-04-02", "Feb"),
        ("2026-03-01", "2026-03-30", "Mar 16"),
        ("2026-03-01T07:10+02:00", "2026-03-01T12:40+02:00", "09:00"),
    ] {
        assert!(says(&chart(json!({"labels": [from, to], "values": [1, 2]})), tick), "{tick}");
    }
}

#[test]
fn a_great_many_points_make_few_triangles_and_keep_a_spike() {
    let mut random = fastrand::Rng::with_seed(5);
    let values: Vec<_> = (0..100_000).map(|x| if x == 54_321 { 10.0 } else { random.f64() * 4.0 }).collect();
    for form in ["line", "area", "scatter", "bar", "stacked_bar"] {
        let harness = chart(json!({"type": form, "values": values}));
        let (meshes, top) = (meshes(&harness), texts(&harness).iter().find(|(text, _)| text == "10").unwrap().1);
        let triangles: usize = meshes.iter().map(|mesh| mesh.indices.len() / 3).sum();
        assert!(triangles < 4000, "{form}: {triangles}");
        let tip = pos2(
            egui::lerp(top.right() + 8.0..=harness.get_by_label("Chart").rect().right() - 4.0, 0.543),
            top.center().y,
        );
        assert!(meshes.iter().flat_map(|mesh| &mesh.vertices).any(|corner| corner.pos.distance(tip) < 4.0), "{form}");
    }
}

#[test]
fn odd_data_draws_finitely_at_any_size_and_zoom() {
    let mut random = fastrand::Rng::with_seed(11);
    let numbers = json!([0, -0.0, 1, -1, 1e290, -1e290, 5e-324, 1e-289, 1e15, 1.0000000000000002e15, null, "7"]);
    let dates = json!(["0000-01-01", "9999-12-01", "2026-03-01T00:00:00.000001Z", "2026-03-01T00:00Z", "2026-03"]);
    let mut harness = chart(json!({"values": []}));
    harness.get_by_label("No data yet");
    for round in 0..240 {
        let pool = |all: &Value, random: &mut fastrand::Rng| random.choose_multiple(all.as_array().unwrap().clone(), 3);
        let (xs, ys) = (pool([&numbers, &dates][round / 10 % 2], &mut random), pool(&numbers, &mut random));
        let mut list =
            |from: &[Value]| (0..random.usize(..5)).map(|_| random.choice(from).cloned()).collect::<Vec<_>>();
        let mut data = json!({"type": FORMS[round % FORMS.len()], "series": [list(&ys), list(&ys)]});
        if round % 3 > 0 {
            data["labels"] = json!(list(&xs));
        } else if round % 4 == 0 {
            data[["y_min", "y_max"][round / 4 % 2]] = ys[0].clone();
        }
        harness.state_mut().card = read("chart", data.clone());
        assert!(!harness.state().card.problems.concat().contains("could not be read"), "{data}");
        assert!(!harness.state().card.markdown().contains("NaN"), "{data}");
        let size = vec2(random.choice([72.0, 300.0, 952.0]).unwrap(), random.choice([60.0, 100.0, 400.0]).unwrap());
        harness.set_size(size);
        harness.hover_at(pos2(size.x * random.f32(), size.y * 0.7));
        harness.event(Event::Zoom(random.choice([1e-30, 1.0, 3.0, 1e30]).unwrap()));
        harness.run();
        assert!(meshes(&harness).iter().flat_map(|mesh| &mesh.vertices).all(|corner| corner.pos.is_finite()), "{data}");
    }
}

#[test]
fn a_fed_chart_spans_its_worlds_time_and_a_click_seeks() {
    let card = Card::read(&Component { layers: vec!["metrics/path_length".into()], ..component("chart", json!({})) });
    let show = |ui: &mut egui::Ui, state: &mut CardState| {
        let data = || FeedData::Series { points: vec![[0.0, 0.0], [1.0, f64::INFINITY], [4.0, 8.0]], until: 20.0 };
        let feeds = ["metrics/path_length", "metrics/to_goal"].map(|path| Feed { path, unit: "m", data: data() });
        if theme::apply(ui.ctx(), Theme::Dark) {
            card.show(ui, &mut Stage::new(state, &mut Blind, &feeds));
        }
    };
    let mut harness = Harness::builder().with_size([472.0, 136.0]).build_ui_state(show, CardState::default());
    harness.run();
    assert!(["Path length", "20 s", "0 m"].iter().all(|words| says(&harness, words)));
    harness.get_by_label("Chart").click();
    harness.run();
    assert!(matches!(harness.state().intents[..], [Intent::Seek(seconds)] if (8.5..10.5).contains(&seconds)));
}

#[test]
fn whole_places_get_whole_ticks() {
    let harness = chart(json!({"labels": [2021, 2022, 2023], "values": [1, 2, 4]}));
    let years: Vec<_> = texts(&harness).into_iter().map(|(text, _)| text).filter(|text| text.len() > 3).collect();
    assert_eq!(years, ["2021", "2022", "2023", "Title"]);
    assert!(says(&chart(json!({"points": [[0.5, 10], [2, 40]]})), "1.5"));
}

#[test]
fn bars_lie_down_when_asked_or_when_their_names_would_not_fit() {
    let lies_down = |data: Value, names: &[String]| {
        let harness = chart(data);
        assert_eq!(harness.state().card.problems, [""; 0]);
        let tops: Vec<_> = texts(&harness).into_iter().filter(|(text, _)| names.contains(text)).collect();
        tops.len() == names.len() && tops.is_sorted_by(|a, b| a.1.bottom() <= b.1.top())
    };
    let long = Vec::from_iter((0..12).map(|n| format!("Warehouse aisle {n}")));
    let (short, values) = (["a", "b"].map(String::from), Vec::from_iter(0..12));
    assert!(lies_down(json!({"type": "bar", "labels": long, "values": values}), &long));
    assert!(!lies_down(json!({"type": "bar", "horizontal": false, "labels": long, "values": values}), &long));
    assert!(!lies_down(json!({"type": "bar", "labels": short, "values": [1, 2]}), &short));
    for form in ["hbar", "horizontal_bar", "barh", "stacked_horizontal_bar"] {
        assert!(lies_down(json!({"type": form, "labels": short, "values": [1, -2]}), &short), "{form}");
    }
    let series = json!({"p": [1, 2], "q": [3, 4]});
    let mut harness = chart(json!({"type": "stacked_bar", "horizontal": true, "labels": short, "series": series}));
    point_at(&mut harness, 0.2, 0.8);
    harness.get_by_label("b: p 2, q 4, Total 6");
    let many = chart(json!({"type": "barh", "values": Vec::from_iter(0..100_000)}));
    assert!(many.output().shapes.len() < 100 && !many.state().state.takes_wheel.is_empty());
}

#[test]
fn a_slice_s_name_wraps_while_there_is_height_to_spare() {
    let name = "Cash and equivalents held for the robot fleet";
    let is_cut = |count: usize| {
        let harness = chart(json!({"type": "donut", "labels": vec![name; count], "values": vec![1; count]}));
        harness.output().shapes.iter().any(|one| matches!(&one.shape, Shape::Text(text) if text.galley.elided))
    };
    assert!(!is_cut(4) && is_cut(30));
}
