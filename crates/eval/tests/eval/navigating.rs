//! The navigator in other houses. The benchmark `houses` plays many more episodes.

use serde_json::{Value, json};

use crate::{Lab, estates::ESTATES};

#[test]
fn the_navigator_finds_its_way_in_unlike_houses() {
    let lab = Lab::new();
    let height = |place: &Value| (place[1].as_f64().unwrap() * 10.0).round() as i64;
    let drop = |episode: &Value| height(&episode["start_position"]) - height(&episode["goals"][0]["position"]);
    // On a split level, the hard way is up.
    let episodes = ESTATES.iter().filter_map(|estate| estate.build(0, 10, lab.0.path()).into_iter().min_by_key(drop));
    lab.write("episodes.json", json!({"episodes": Vec::from_iter(episodes)}));
    let run = lab.play("run", json!({"keep": "none", "workers": 2, "set": ["environment.width=96"]}));
    let lost =
        Vec::from_iter(run.episodes.iter().filter(|episode| !episode.is_success()).map(|episode| &episode.scene));
    assert!(run.episodes.len() == ESTATES.len() && lost.is_empty(), "{lost:?}");
}
