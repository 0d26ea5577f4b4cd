use serde_json::{Value, json};

use super::table;

fn appended(mut data: Value, additions: Value) -> Result<String, String> {
    let append = canvas_widgets::kinds::find("chart").unwrap().append.unwrap();
    for addition in additions.as_array().unwrap() {
        append(&data, addition.clone())?.iter().for_each(|addition| addition.apply(&mut data));
    }
    Ok(table(&data))
}

fn labelled() -> Value {
    json!({"labels": ["Mon"], "series": [{"name": "a", "values": [1]}, {"name": "b", "data": [2]}]})
}

#[test]
fn values_stay_under_their_labels() {
    let check = |additions, wanted: &str| assert_eq!(appended(labelled(), additions).unwrap(), wanted);
    let both = "Label,a,b; Mon,1,2; Tue,3,4";
    check(json!([{"label": "Tue", "values": [3, 4]}]), both);
    check(json!([{"label": "Tue", "values": {"b": 4, "a": 3}}]), both);
    check(json!([{"series": "b", "label": "Tue", "value": 4}, {"series": "a", "points": [["Tue", 3]]}]), both);
    check(json!([{"labels": ["Tue"], "series": [{"name": "a", "values": [3]}, {"name": "b", "values": [4]}]}]), both);
    check(json!([{"label": "Mon", "values": [3, 4]}]), "Label,a,b; Mon,1,2; Mon,3,4");
    check(
        json!([{"series": "a", "label": "Tue", "value": 3}, {"label": "Wed", "values": {"b": 5, "c": 6}}]),
        "Label,a,b,c; Mon,1,2,; Tue,3,,; Wed,,5,6",
    );
    check(json!([{"name": "c", "unit": "m", "values": [7]}]), "Label,a,b,c (m); Mon,1,2,7");
    check(
        json!([{"label": "Tue", "values": [3, 4]}, {"series": "a", "label": "Wed", "value": 5, "keep": 2}]),
        "Label,a,b; Tue,3,4; Wed,5,",
    );
}

#[test]
fn every_shape_of_data_grows() {
    let check = |data, additions, wanted: &str| assert_eq!(appended(data, additions).unwrap(), wanted);
    check(json!({"values": [1]}), json!([2, [3], {"values": [4], "keep": 3}]), "Index,Value; 0,2; 1,3; 2,4");
    check(
        json!({"series": []}),
        json!([{"label": "x", "values": {"a": 1}}, {"label": "y", "value": 2}]),
        "Label,a; x,1; y,2",
    );
    check(json!({"series": {"a": [1]}}), json!([{"values": {"a": 2, "c": 3}}]), "Index,a,c; 0,1,; 1,2,3");
    check(
        json!({"series": [{"label": "a", "points": [{"ts": "2026-03-01", "value": 1}]}]}),
        json!([{"ts": "2026-03-02", "value": 2}, {"series": "b", "points": [{"ts": "2026-03-02", "value": 3}]}]),
        "Date,a,b; 2026-03-01,1,; 2026-03-02,2,3",
    );
    check(
        json!({"points": []}),
        json!([{"ts": 1772323200, "value": 1, "keep": 9}]),
        "Date,Value; 2026-03-01T00:00:00Z,1",
    );
    check(json!({"type": "scatter", "points": []}), json!([[[1, 2]], {"x": 3, "y": 4}]), "x,Value; 1,2; 3,4");
    check(
        json!({"type": "pie", "series": []}),
        json!([{"label": "a", "value": 9}, [{"label": "b", "value": 3}], {"label": "a", "value": 1}]),
        "Label,Value,Share; a,1,25%; b,3,75%",
    );
    check(
        json!({"type": "heatmap", "y_labels": ["p"], "values": [[1, 2]]}),
        json!([[3, 4], {"label": "r", "values": [5, 6], "keep": 2}]),
        "Value,0,1; 1,3,4; r,5,6",
    );
}

#[test]
fn what_would_be_misplaced_is_refused_with_an_example() {
    for (data, addition, reason) in [
        (labelled(), json!(3), "several series"),
        (labelled(), json!({"label": "Tue", "values": [3]}), "1 for 2 series"),
        (labelled(), json!({"values": [3, 4]}), "has labels"),
        (labelled(), json!({"label": "Tue", "values": [3, "slow"]}), "\"slow\""),
        (json!({"points": [[1, 2]]}), json!([3, 4]), "needs an x"),
        (json!({"values": [1]}), json!({"series": "b", "value": 2}), "no list of series"),
    ] {
        let refusal = appended(data, json!([addition])).unwrap_err();
        assert!(refusal.contains(reason) && refusal.contains("Valid: {"), "{refusal}");
    }
}
