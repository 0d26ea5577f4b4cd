//! The navigator in other houses. The benchmark `houses` plays many more episodes.

use serde_json::json;

use crate::{Lab, estates::ESTATES};

#[test]
fn the_navigator_finds_its_way_in_unlike_houses() {
    let lab = Lab::new();
    let episodes = ESTATES.iter().flat_map(|estate| estate.build(0, 1, lab.0.path()));
    lab.write("episodes.json", json!({"episodes": Vec::from_iter(episodes)}));
    let run = lab.play("run", json!({"keep": "none", "workers": 2, "set": ["environment.width=96"]}));
    let lost =
        Vec::from_iter(run.episodes.iter().filter(|episode| !episode.is_success()).map(|episode| &episode.scene));
    assert!(run.episodes.len() == ESTATES.len() && lost.is_empty(), "{lost:?}");
}
