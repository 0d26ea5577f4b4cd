//! Other programs' files through the command line, against what independent readers found in them.

use serde_json::{Value, json};

use crate::{call, reference_data, run, run_json, sandbox};

/// Keys that are found and not expected do not count.
fn agrees(found: &Value, expected: &Value, tolerance: f64) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().all(|(key, value)| found.get(key).is_some_and(|own| agrees(own, value, tolerance)))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agrees(a, b, tolerance))
        }
        (Value::Number(a), Value::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= tolerance,
        _ => found == expected,
    }
}

fn reference(data: &std::path::Path) -> Value {
    serde_json::from_slice(&std::fs::read(data.join("expected.json")).unwrap()).unwrap()
}

#[test]
fn each_sample_is_told_as_other_readers_found_it_and_is_drawn() {
    let (Some(data), sandbox) = (reference_data(), sandbox()) else { return };
    let reference = reference(&data);
    let entries = reference["files"].as_array().unwrap().iter();
    for entry in entries.filter(|entry| !entry["file"].as_str().unwrap().starts_with("otlp/")) {
        let file = data.join(entry["file"].as_str().unwrap()).display().to_string();
        let found = run_json(&sandbox, &["info", &file]);
        // The reference rounds colours and lengths.
        assert!(agrees(&found, &entry["expect"], 5.1e-4), "{file}: {found}");
        run(&sandbox, &["render", &file, "-o", "out.png", "--size", "240x180", "--clean"]);
        let picture = image::open(sandbox.path("out.png")).unwrap().into_rgb8();
        assert!(picture.pixels().filter(|pixel| **pixel != picture[(0, 0)]).count() > 20, "{file} is blank");
    }
}

#[test]
fn trajectory_errors_are_evos() {
    let (Some(data), sandbox) = (reference_data(), sandbox()) else { return };
    for case in reference(&data)["trajectory_errors"].as_array().unwrap() {
        let [truth, estimate] =
            ["reference", "estimate"].map(|key| data.join("traj").join(case[key].as_str().unwrap()));
        let arguments =
            ["ape", truth.to_str().unwrap(), estimate.to_str().unwrap(), "--align", case["align"].as_str().unwrap()];
        let expected = json!({"pairs": case["pairs"], "ape_rmse": case["ape_rmse"], "rpe_rmse": case["rpe_rmse"]});
        let found = run_json(&sandbox, &arguments);
        assert!(agrees(&found, &expected, 1e-5), "{found}");
    }
}

#[test]
fn a_logs_odometry_and_fields_are_saved_whole() {
    let (Some(data), sandbox) = (reference_data(), sandbox()) else { return };
    let log = data.join("mcap/nav2_turtlebot.mcap").display().to_string();
    run(&sandbox, &["convert", &log, "--layer", "/odom", "-o", "odom.txt"]);
    let errors = run_json(&sandbox, &["ape", &log, "odom.txt", "--reference-layer", "/odom", "--align", "none"]);
    assert!(agrees(&errors, &json!({"pairs": 2639, "ape_max": 0, "rpe_max": 0}), 1e-9), "{errors}");

    let fields = ["odom/twist.twist.linear.x", "odom/twist.twist.angular.z"];
    run(&sandbox, &["convert", &log, "--layer", fields[0], "--layer", fields[1], "-o", "twist.csv"]);
    let table = std::fs::read_to_string(sandbox.path("twist.csv")).unwrap();
    assert_eq!(
        (table.lines().next().unwrap(), table.lines().count()),
        (&*format!("time_s,{}", fields.join(",")), 2640)
    );
}

#[test]
fn saving_never_replaces_the_file_that_is_read() {
    let sandbox = sandbox();
    std::fs::write(sandbox.path("cloud.ply"), crate::CLOUD).unwrap();
    assert_eq!(
        sandbox.command(&["convert", "cloud.ply", "-o", "./cloud.ply"]).output().unwrap().status.code(),
        Some(1)
    );
    assert_eq!(std::fs::read_to_string(sandbox.path("cloud.ply")).unwrap(), crate::CLOUD);
}

#[test]
fn an_agents_chart_is_saved_as_inert_csv() {
    let sandbox = sandbox();
    let data = json!({"type": "bar", "labels": ["=1+1", "a, b"], "series": [{"name": "Runs", "values": [3, -4.5]}]});
    call(&sandbox, "canvas_push", json!({"type": "chart", "data": data}));
    run(&sandbox, &["export", "main", "--agent", "tester", "-o", "chart.csv"]);
    assert_eq!(std::fs::read_to_string(sandbox.path("chart.csv")).unwrap(), "Label,Runs\n'=1+1,3\n\"a, b\",-4.5\n");
}
