//! However a run is divided or interrupted, it comes out the same.

use std::sync::atomic::{AtomicBool, Ordering};

use canvas_eval::{Evaluation, Site};
use canvas_runs::Choice;
use serde_json::json;

use crate::{Lab, assert_says, results};

#[test]
fn workers_shards_order_and_twins_change_no_result() {
    let lab = Lab::new();
    let whole = lab.play("one", json!({}));
    assert_eq!((whole.episodes.len(), whole.planned, whole.mean("success").unwrap().mean), (6, Some(6), 1.0));
    assert!(whole.ground_truth.is_empty() && whole.scenes["den.glb"][0].outlines.len() == 2);
    for episode in &whole.episodes {
        assert_eq!(episode.positions.len(), episode.actions.len() + 1);
        assert_eq!(episode.metric("steps"), Some(episode.actions.len() as f64));
        assert_eq!((episode.actions.last(), episode.goals.len()), (Some(&Choice::Number(0)), 1));
        assert!(episode.seconds.is_some() && episode.recording_in(&lab.path("one")).unwrap().is_file());
    }
    assert_eq!(lab.files("one", "scene-").len(), 2);
    assert_eq!(std::fs::read_to_string(lab.path("one/results.csv")).unwrap().lines().count(), 7);

    assert_eq!(results(&lab.play("three", json!({"workers": 3}))), results(&whole));
    let at_once = |out: &str, requests: &[serde_json::Value]| {
        std::thread::scope(|scope| {
            requests.iter().for_each(|changes| _ = scope.spawn(|| lab.play(out, changes.clone())))
        });
        assert_eq!(results(&lab.read(out)), results(&whole), "{out}");
        assert_eq!((lab.files(out, "episode-").len(), lab.files(&format!("{out}/playing"), "").len()), (6, 0));
    };
    at_once("shards", &["1/4", "2/4", "3/4", "4/4"].map(|shard| json!({"shard": shard})));
    at_once("twins", &[json!({}), json!({})]);
}

#[test]
fn a_run_is_extended_and_what_it_has_is_not_played_again() {
    let lab = Lab::new();
    let first = lab.play("run", json!({"limit": 2}));
    assert_eq!(Vec::from_iter(first.episodes.iter().map(|one| &*one.scene)), ["hall.glb", "den.glb"]);
    assert_eq!(lab.play("run", json!({"only": ["den:2", "hall.glb:0"]})).episodes.len(), 3);
    let whole = lab.play("run", json!({"workers": 2, "keep": "poses"}));
    assert_eq!((&whole.episodes[..2], whole.planned, whole.superseded.len()), (&first.episodes[..], Some(6), 0));
}

#[test]
fn a_stop_or_a_full_disk_fails_no_episode() {
    let (lab, stop) = (Lab::new(), AtomicBool::new(false));
    let request = lab.request("run", json!({"set": ["follow.stop_within=0", "environment.step_limit=40"]}));
    let full = lab.attempt(&request, &Site { disk_reserve: u64::MAX, ..lab.site() });
    assert_says(&format!("{:#}", full.unwrap_err()), "the disk is nearly full");
    assert!(lab.read("run").episodes.is_empty());

    let evaluation = Evaluation::check(&request, &lab.site()).unwrap();
    let progress = evaluation.play(&stop, &mut |progress| stop.store(progress.done > 0, Ordering::Relaxed)).unwrap();
    assert_eq!((progress.failed, evaluation.waiting().unwrap().len()), (0, 6 - progress.done));
    assert!(progress.done < 6 && lab.files("run/playing", "").is_empty());
    assert_eq!(lab.read("run").episodes.len(), progress.done);
}

#[test]
fn seeds_draw_episodes_in_a_scene_and_an_oracle_is_flagged() {
    let lab = Lab::new();
    std::fs::copy(crate::repository().join("examples/graphs/oracle.json"), lab.path("graph.json")).unwrap();
    let set = ["environment.scene=hall.glb", "environment.width=8"];
    let run = lab.play("run", json!({"episodes": null, "seeds": "3..5", "set": set}));
    assert_eq!(
        Vec::from_iter(run.episodes.iter().map(|one| (&*one.episode_id, one.seed))),
        [("3", Some(3)), ("4", Some(4))]
    );
    assert!(run.episodes[0].goals != run.episodes[1].goals && run.episodes.iter().all(|one| one.is_success()));
    assert_eq!(run.ground_truth, ["truth.shortest_path"]);
}
