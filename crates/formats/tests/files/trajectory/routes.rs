//! Trajectories that are saved and compared.

use super::*;

fn written(write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_saved_trajectory_opens_as_it_was() {
    let whole = route(&read("a.txt", PLAIN)).unwrap();
    assert_eq!(written(|out| write::trajectory::tum(out, &whole)), format!("# {HEADER}{PLAIN}"));
    let rounded = "0.25 -1e-12 0.1 3 0.6132 0.5962 -0.3311 -0.3986\n";
    assert!(written(|out| write::trajectory::tum(out, &route(&read("a.txt", rounded)).unwrap())).ends_with(rounded));
    let unstamped = Route { times: Vec::new(), ..whole.clone() };
    let bare = |route: &Route| Route { rotations: Vec::new(), ..route.clone() };
    for saved in [bare(&whole), bare(&unstamped), whole, unstamped] {
        assert_eq!(route(&read("a.csv", written(|out| write::trajectory::csv(out, &saved)))), Some(saved));
    }
}

#[test]
fn series_merge_by_time_and_their_names_stay_text() {
    let series = [
        ("=1+1;@A1".into(), vec![(SECOND, 1.0), (SECOND, 2.0), (1, 1e-30)]),
        ("a, \"b\"".into(), vec![(SECOND, -0.5), (1_700_000_000_250_000_000, 4.0)]),
    ];
    let expected =
        "time_s,'=1+1;'@A1,\"a, \"\"b\"\"\"\n0.000000001,1e-30,\n1.0,1.0,-0.5\n1.0,2.0,\n1700000000.25,,4.0\n";
    assert_eq!(written(|out| write::series::csv(out, &series)), expected);
}

#[test]
fn errors_agree_with_the_reference() {
    let data = std::path::Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../shared/data");
    let Ok(bytes) = std::fs::read(data.join("expected.json")) else {
        return println!("skipped: there is no reference data in {}", data.display());
    };
    let expected: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    for case in expected["trajectory_errors"].as_array().unwrap() {
        let open = |key: &str| canvas_formats::read(&data.join("traj").join(case[key].as_str().unwrap()), &mut |_| {});
        let [reference, estimate] = ["reference", "estimate"].map(|key| route(&open(key).unwrap()).unwrap());
        let align = if case["align"] == "sim3" { Align::Sim3 } else { Align::Se3 };
        let found = compare(&reference, &estimate, align, MAX_GAP_NANOS).unwrap();
        assert_eq!(case["pairs"], found.pairs.len());
        for (errors, key) in [(&found.ape, "ape_rmse"), (&found.rpe, "rpe_rmse")] {
            assert!((Statistics::of(errors).unwrap().rmse - case[key].as_f64().unwrap()).abs() < 1e-6, "{key}");
        }
    }
}
