//! Reading and comparing runs of ten thousand episodes.

use std::time::Instant;

use bevy::math::{Quat, Vec3};
use canvas_runs::{Choice, Claim, Comparison, Episode, Follower, RunWriter, Summary};

const EPISODES: usize = 10_000;

fn wander(index: usize, chance: &mut fastrand::Rng) -> Episode {
    let (mut place, mut way) = (Vec3::new(chance.f32() * 10.0, 0.1, chance.f32() * 10.0), Vec3::X * 0.25);
    let mut episode = Episode { episode_id: index.to_string(), index: Some(index), ..Episode::default() };
    episode.positions.push(place.into());
    for action in (0..chance.u32(100..=500)).map(|_| chance.i64(1..=2)) {
        if action == 1 {
            place += way
        } else {
            way = Quat::from_rotation_y(0.17) * way
        }
        episode.actions.push(Choice::Number(action));
        episode.positions.push(place.into());
    }
    let metrics = [("success", f64::from(index.is_multiple_of(3))), ("distance_to_goal", place.length().into())];
    Episode { metrics: metrics.map(|(name, value)| (name.into(), Some(value))).into(), ..episode }
}

fn timed<T>(label: &str, work: impl FnOnce() -> T) -> T {
    let (began, result) = (Instant::now(), work());
    println!("{label:<28} {:>8.1} ms", began.elapsed().as_secs_f64() * 1e3);
    result
}

pub fn run() {
    let (folder, mut chance) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let (noted, merged) = (folder.path().join("run"), folder.path());
    let writer = RunWriter::claim(&noted, &Claim::default()).unwrap();
    timed("note", || (0..EPISODES).for_each(|index| writer.note(&wander(index, &mut chance)).unwrap()));
    let mut follower = timed("read the notes", || Follower::open(&noted).unwrap());
    assert!(timed("look for more", || follower.poll().unwrap()).is_empty());
    timed("write the summary", || follower.summary().write(merged).unwrap());
    let summary = timed("read the summary alone", || Summary::read(merged).unwrap());
    timed("find the kinds of failure", || summary.outcomes());
    assert_eq!(timed("compare", || Comparison::new(follower.summary(), &summary)).pairs.len(), EPISODES);
    println!("the summary has {} MB", merged.join("summary.json").metadata().unwrap().len() >> 20);
}
