mod appending;
mod drawing;

use serde_json::{Value, json};

use crate::read;

/// The chart's Markdown table on one line: cells parted by commas, and rows by semicolons.
fn table(data: &Value) -> String {
    let card = read("chart", data.clone());
    assert_eq!(card.problems, [""; 0], "{data}");
    let cells = |row: &str| row[1..row.len() - 1].split('|').map(str::trim).collect::<Vec<_>>().join(",");
    card.markdown().lines().filter(|row| !row.starts_with("| ---")).map(cells).collect::<Vec<_>>().join("; ")
}

#[test]
fn every_shape_of_data_is_read() {
    let check = |data: Value, wanted: &str| assert_eq!(table(&data), wanted, "{data}");
    let example = serde_json::from_str(canvas_widgets::kinds::find("chart").unwrap().example).unwrap();
    check(example, "Label,Build (min),Tests (min); Mon,6.2,11; Tue,5.8,12.5; Wed,4.9,9");
    check(json!({"values": [1, "2.5", null]}), "Index,Value; 0,1; 1,2.5; 2,");
    check(json!({"series": {"a": [1], "b": [2]}}), "Index,a,b; 0,1,2");
    check(json!({"points": [[2, 5], {"x": "1", "y": 4}]}), "x,Value; 1,4; 2,5");
    check(
        json!({"chart_type": "Stacked-Bar", "labels": ["x", "y", "x"], "series": [{"label": "a", "color": "#f80", "data": [1, -2, 3]}]}),
        "Label,a; x,1; y,-2; x,3",
    );
    check(
        json!({"type": "bar", "series": [{"label": "a", "value": 1}, {"label": "b", "value": 2}]}),
        "Label,Value; a,1; b,2",
    );
    check(json!({"type": "scatter", "points": [{"x": 1, "y": 2, "label": "ppo"}]}), "x,Value; 1,2 (ppo)");
    check(
        json!({"type": "heat map", "unit": "m", "x_labels": ["p", "q"], "values": [[1, null]]}),
        "Value (m),p,q; 0,1,",
    );
    let halves = "Label,Value,Share; a,1,25%; b,3,75%";
    check(json!({"type": "pie", "series": [{"label": "a", "value": 1}, {"label": "b", "value": "3"}]}), halves);
    check(json!({"type": "PIE", "labels": ["a", "b"], "values": [1, 3]}), halves);
    let points = |last: u32| json!([{"ts": "x", "value": 9}, {"ts": "y", "value": last}, {"ts": "z", "value": null}]);
    check(
        json!({"type": "donut", "series": [{"label": "a", "points": points(1)}, {"label": "b", "points": points(3)}]}),
        halves,
    );
}

#[test]
fn places_are_sorted_only_when_all_are_dates() {
    let check = |form: &str, places: Value, wanted: &str| {
        let points: Vec<_> =
            (places.as_array().unwrap().iter().zip(1..)).map(|(ts, n)| json!({"ts": ts, "value": n})).collect();
        assert_eq!(table(&json!({"type": form, "points": points})).split_once("; ").unwrap().1, wanted);
    };
    check("line", json!(["2026-03-02", "2026-03-01"]), "2026-03-01,2; 2026-03-02,1");
    check("line", json!(["2026-03-02", "2026-03-01", "later"]), "2026-03-02,1; 2026-03-01,2; later,3");
    check("bar", json!(["2026-02", "2025-12"]), "2025-12,2; 2026-02,1");
    check("bar", json!(["2026-03-02", "2026-03-01", "2026-03-02"]), "Mar 1, 2026,2; Mar 2, 2026,1; Mar 2, 2026,3");
    check("line", json!(["2026-03-01T09:00Z", "2026-03-01 10:30+02:00"]), "2026-03-01T08:30Z,2; 2026-03-01T09:00Z,1");
    check("line", json!([1772323200000_u64]), "2026-03-01T00:00:00Z,1");
}

#[test]
fn a_histogram_counts_each_value_once() {
    let counted = |bins: Value| table(&json!({"type": "histogram", "bins": bins, "values": [0, 0.1, 0.3, 0.3, 0.4]}));
    assert_eq!(counted(json!(4)), "Range,Count; 0 to 0.1,1; 0.1 to 0.2,1; 0.2 to 0.3,0; 0.3 to 0.4,3");
    assert_eq!(counted(json!([0, 0.3, 1])), "Range,Count; 0 to 0.3,2; 0.3 to 1,3");
    assert_eq!(table(&json!({"type": "histogram", "values": [1, 2, 2]})), "Range,Count; 1 to 2,1; 2 to 3,2");
}

#[test]
fn the_agent_is_told_of_what_is_not_drawn_as_sent() {
    for (data, told) in [
        (json!({"kept": 42}), "list of series"),
        (json!({"type": "radar", "values": [1]}), "not \"radar\""),
        (json!({"series": [{"name": "a"}]}), "series/0 needs"),
        (json!({"values": ["fast"]}), "must be numbers"),
        (json!({"values": [1, "fast", 1e308]}), "gaps (2): values[1]"),
        (json!({"values": [1], "y_scale": "log"}), "y_scale"),
        (json!({"values": [1], "color": "red"}), "hex"),
        (json!({"values": [1, 2], "labels": ["a"]}), "no label"),
        (json!({"points": [[1, 1], [3, 1], [2, 1]]}), "order of x"),
        (json!({"type": "pie", "values": [1, -1]}), "negative"),
        (json!({"type": "histogram", "values": [1], "bins": 0}), "bins is"),
        (json!({"type": "histogram", "values": [5], "bins": [0, 1]}), "outside"),
        (json!({"type": "heatmap", "values": [1, 2]}), "list of rows"),
    ] {
        let problems = read("chart", data).problems;
        assert!(problems.iter().any(|problem| problem.contains(told)), "{told}: {problems:?}");
    }
}
