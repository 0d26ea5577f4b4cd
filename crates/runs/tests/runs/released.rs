//! Folders as each released version wrote them.

use std::path::PathBuf;

use canvas_runs::{Change, Comparison, Outcome, Summary};
use glam::DVec3;

use crate::{ids, plans::areas};

fn folder(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap()).join("tests/released").join(name)
}

fn read(name: &str) -> Summary {
    Summary::read(&folder(name)).unwrap()
}

#[test]
fn each_opens_whole() {
    for (name, floor, outcomes) in [
        ("version-1-rollout", 13.0, [Outcome::Success, Outcome::StoppedEarly]),
        ("version-1-record", 16.0, [Outcome::StoppedEarly, Outcome::Success]),
        ("version-2-evaluation", 16.0, [Outcome::StoppedEarly, Outcome::Success]),
    ] {
        let summary = read(name);
        assert_eq!((ids(&summary), &summary.warnings), (vec!["a", "b"], &vec![]), "{name}");
        for (episode, outcome) in summary.episodes.iter().zip(outcomes) {
            assert_eq!((episode.outcome(), &episode.goals[..]), (outcome, &[DVec3::new(2.0, 0.0, 2.5)][..]), "{name}");
            assert_eq!(episode.actions.len() + 1, episode.positions.len(), "{name}");
            assert!(episode.recording_in(&folder(name)).unwrap().is_file(), "{name}");
            assert!((areas(summary.plan_of(episode).unwrap())[0] - floor).abs() <= 1.0, "{name}: {:?}", summary.scenes);
        }
    }
}

#[test]
fn they_compare_with_each_other() {
    let rollout = read("version-1-rollout");
    for name in ["version-1-record", "version-2-evaluation"] {
        let pairs = Comparison::new(&rollout, &read(name)).pairs;
        let found: Vec<_> = pairs.iter().map(|pair| (pair.change, pair.first_divergent_step)).collect();
        assert_eq!(found, [(Change::Regression, Some(1)), (Change::Improvement, Some(1))], "{name}");
    }
}

#[test]
fn an_old_summary_without_its_recordings_says_what_it_lacks() {
    let alone = tempfile::tempdir().unwrap();
    std::fs::copy(folder("version-1-rollout").join("summary.json"), alone.path().join("summary.json")).unwrap();
    let summary = Summary::read(alone.path()).unwrap();
    assert!(summary.warnings[0].contains("the actions of episode \"a\" are not known"), "{:?}", summary.warnings);
    assert_eq!(Comparison::new(&summary, &read("version-1-record")).pairs.len(), 2);
}
