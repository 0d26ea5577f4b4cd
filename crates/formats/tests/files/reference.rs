//! Compares summaries with what independent readers found in public files, which are kept outside the repository.

use std::path::Path;

use serde_json::Value;

/// The reference rounds these; every other figure is exact.
fn tolerance(file: &str, key: &str) -> f64 {
    if key == "mean_rgb" {
        5.1e-4
    } else if file.starts_with("traj/") {
        5.1e-5
    } else {
        0.0
    }
}

fn agrees(found: &Value, expected: &Value, tolerance: f64) -> bool {
    match (found, expected) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agrees(a, b, tolerance))
        }
        (Value::Number(a), Value::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= tolerance,
        _ => found == expected,
    }
}

#[test]
fn summaries_agree_with_the_reference() {
    let data = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../shared/data");
    if !data.is_dir() {
        return println!("skipped: there is no reference data in {}", data.display());
    }
    let reference: Value = serde_json::from_slice(&std::fs::read(data.join("expected.json")).unwrap()).unwrap();
    let mut compared = 0;
    for entry in reference["files"].as_array().unwrap() {
        let (file, expected) = (entry["file"].as_str().unwrap(), entry["expect"].as_object().unwrap());
        // Recordings and traces have readers of their own.
        if ["mcap/", "otlp/"].iter().any(|folder| file.starts_with(folder)) {
            continue;
        }
        let contents = canvas_formats::read(&data.join(file), &mut |_| {}).unwrap();
        contents.entries.iter().for_each(|entry| entry.check().unwrap());
        let found = contents.summary;
        let keys: Vec<_> = found.keys().filter(|key| *key != "skipped_points").skip(1).take(expected.len()).collect();
        assert_eq!(keys, expected.keys().collect::<Vec<_>>(), "{file}");
        for (key, value) in expected {
            assert!(agrees(&found[key], value, tolerance(file, key)), "{file}: {key} is {}, not {value}", found[key]);
        }
        compared += 1;
    }
    assert!(compared > 0, "the reference lists no file that we read");
}
