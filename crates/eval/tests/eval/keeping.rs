//! What the recordings hold.

use canvas_model::{ImageEncoding, LayerData, LayerKey, LayerKind};
use canvas_recording::Recording;
use serde_json::json;

use crate::Lab;

#[test]
fn each_choice_keeps_what_it_says() {
    let lab = Lab::new();
    // The first goal is too far for the steps.
    let episodes = [crate::listed("hall", 0, [4.0, 0.5]), crate::listed("hall", 1, [4.0, 3.5])];
    lab.write("episodes.json", json!({"episodes": episodes}));
    let kept = |keep: &str| {
        let run = lab.play(keep, json!({"keep": keep, "set": ["environment.width=64", "environment.step_limit=4"]}));
        assert_eq!([0, 1].map(|index| run.episodes[index].is_success()), [false, true]);
        let describe = |episode: &canvas_runs::Episode| {
            let recording = Recording::open(&episode.recording_in(&lab.path(keep))?).unwrap();
            let rows = |path: &str, kind| {
                let track = recording.tracks.get(&LayerKey::new(path, kind)).into_iter();
                Vec::from_iter(track.flat_map(|track| track.samples()).map(|sample| sample.read().unwrap().1))
            };
            assert!(
                recording.finished && recording.warnings.is_empty() && !rows("map", LayerKind::Occupancy).is_empty()
            );
            assert_eq!(
                [rows("agent", LayerKind::Pose).len(), rows("scene", LayerKind::Mesh).len()],
                [episode.positions.len(), 1]
            );
            let (colour, depth) =
                (rows("agent/camera/rgb", LayerKind::Image), rows("agent/camera/depth", LayerKind::Depth));
            Some(match (colour.last(), depth.last()) {
                (Some(LayerData::Image(image)), Some(LayerData::Depth(depth))) => Some((image.encoding, depth.width)),
                _ => None,
            })
        };
        Vec::from_iter(run.episodes.iter().map(describe))
    };
    let (full, small, poses) =
        (Some(Some((ImageEncoding::Rgb8, 64))), Some(Some((ImageEncoding::Jpeg, 32))), Some(None));
    assert_eq!(["auto", "small", "failures", "poses"].map(kept), [[full; 2], [small; 2], [full, poses], [poses; 2]]);
    assert_eq!((kept("none"), lab.files("none", "scene-").len()), (vec![None; 2], 0));
}
