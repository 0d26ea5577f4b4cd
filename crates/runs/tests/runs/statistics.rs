use canvas_runs::Summary;
use serde_json::json;

use crate::{episode, run};

fn mixed() -> Summary {
    run([
        episode("good", json!({"metrics": {"success": 1, "spl": 0.8, "distance_to_goal": 0.1, "reward": 2}})),
        episode("no way", json!({"metrics": {"success": 0, "spl": null, "distance_to_goal": null, "reward": -3}})),
        episode("late", json!({"error": "boom", "metrics": {"success": 1, "spl": 1, "distance_to_goal": 4}})),
        episode("=1+1", json!({"error": "-boom,\n\"early\"", "metrics": {}})),
    ])
}

#[test]
fn a_crash_counts_as_a_failure_in_every_mean() {
    let summary = mixed();
    assert_eq!(summary.counted("success"), [1.0, 0.0, 0.0, 0.0].map(Some));
    assert_eq!(summary.counted("spl"), [0.8, 0.0, 0.0, 0.0].map(Some));
    assert_eq!(summary.counted("reward"), [2.0, -3.0, -3.0, -3.0].map(Some));
    assert_eq!(summary.counted("distance_to_goal"), [Some(0.1), None, Some(4.0), Some(4.0)]);
    assert_eq!(summary.describe()["failed"], 2);
    let nothing_worked = run([episode("a", json!({"error": "boom", "metrics": {}}))]);
    assert_eq!(nothing_worked.describe()["metrics"], json!({"success": 0.0}));
}

#[test]
fn a_few_successes_claim_no_certainty() {
    let summary = run((0..10).map(|id| episode(&id.to_string(), json!({}))));
    let [low, high] = summary.mean("success").unwrap().ci95.unwrap();
    assert!((low - 0.7225).abs() < 1e-4 && high > 0.9999, "{low} {high}");
    assert_eq!(run([episode("a", json!({"metrics": {"spl": 0.5}}))]).mean("spl").unwrap().ci95, None);
}

#[test]
fn a_table_keeps_text_as_text_and_numbers_as_numbers() {
    let mut text = Vec::new();
    mixed().write_csv(&mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(text.starts_with("scene,episode_id,outcome,success,spl,distance_to_goal,reward,seconds,"), "{text}");
    assert!(text.ends_with("house.glb,'=1+1,crashed,0,0,4,-3,,,,,\"'-boom,\n\"\"early\"\"\"\n"), "{text}");
}
