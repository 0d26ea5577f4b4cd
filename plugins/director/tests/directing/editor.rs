use std::collections::BTreeSet;

use canvas_director::{
    editor::{Editor, Framing, LONGEST_SHOT, PATIENCE, SHORTEST_SHOT, Shot, Subject},
    news::News,
};

const TICK: f64 = 0.125;

fn agent(key: &str, is_moving: bool) -> Subject {
    let framings = vec![Framing::Chase, Framing::Overview, Framing::Eye, Framing::Board];
    Subject { key: key.into(), is_live: true, is_moving, framings, news: None }
}

/// The shot at each tick.
fn film(seed: u64, seconds: f64, mut subjects: impl FnMut(f64) -> Vec<Subject>) -> Vec<Option<Shot>> {
    let mut editor = Editor::new(seed);
    let times = (0..(seconds / TICK) as usize).map(|tick| tick as f64 * TICK);
    times.map(|now| editor.update(now, &subjects(now)).cloned()).collect()
}

fn shots(film: &[Option<Shot>]) -> Vec<Shot> {
    let mut shots: Vec<_> = film.iter().flatten().cloned().collect();
    shots.dedup_by_key(|shot| shot.began);
    shots
}

#[test]
fn shots_keep_their_lengths_vary_and_give_each_agent_its_turn() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let film = film(seed, 900.0, |now| {
            let mut noisy = agent("noisy", true);
            noisy.news = Some(News::new(0.9, format!("Error {now}")));
            let mut busy = agent("busy", true);
            busy.news = (random.f64() < 0.01).then(|| News::new(0.7, "Collision"));
            vec![noisy, busy, agent("idle", false)]
        });
        let shots = shots(&film);
        for pair in shots.windows(2) {
            assert!((SHORTEST_SHOT..=LONGEST_SHOT + TICK).contains(&(pair[1].began - pair[0].began)), "{pair:?}");
            assert_ne!((&pair[0].key, pair[0].framing), (&pair[1].key, pair[1].framing));
        }
        let is_on = |shot: &Option<Shot>, key| shot.as_ref().unwrap().key == key;
        for key in ["noisy", "busy", "idle"] {
            let longest = film.split(|shot| is_on(shot, key)).map(<[_]>::len).max().unwrap() as f64 * TICK;
            assert!(longest <= PATIENCE + 3.0 * SHORTEST_SHOT, "{key} waited {longest} s with seed {seed}");
        }
        let time = |key| film.iter().filter(|shot| is_on(shot, key)).count();
        assert!(time("noisy") > time("busy") && time("busy") > time("idle"), "seed {seed}");
        assert_eq!(BTreeSet::from_iter(shots.iter().map(|shot| shot.framing)).len(), 4);
    }
}

#[test]
fn news_draws_the_camera_once_the_shot_has_had_its_time_and_is_the_caption() {
    for (happens, cut) in [(1.0, SHORTEST_SHOT), (5.0, 5.0)] {
        let shots = shots(&film(1, 8.0, |now| {
            let news = (now == happens).then(|| News::new(0.7, "Collision"));
            vec![agent("first", true), Subject { news, ..agent("second", true) }]
        }));
        let Shot { key, framing, began, news } = &shots[1];
        assert_eq!((key.as_str(), *framing, *began), ("second", Framing::Chase, cut));
        assert_eq!(news.as_ref().unwrap().0.words, "Collision");
    }
}

#[test]
fn replays_and_boards_take_turns_only_while_no_agent_is_live() {
    let film = film(3, 200.0, |now| {
        let board = Subject { is_live: false, framings: vec![Framing::Board], ..agent("board", false) };
        let stored = [Subject { is_live: false, ..agent("replay", true) }, board];
        stored
            .into_iter()
            .filter(|_| now < 190.0)
            .chain((100.0..150.0).contains(&now).then(|| agent("live", false)))
            .collect()
    });
    let keys = |from: f64, to: f64| {
        Vec::from_iter(shots(&film[(from / TICK) as usize..(to / TICK) as usize]).into_iter().map(|shot| shot.key))
    };
    assert_eq!(keys(0.0, 100.0)[..4], ["replay", "board", "replay", "board"]);
    assert!(keys(100.0 + SHORTEST_SHOT, 150.0).iter().all(|key| key == "live"));
    assert!(keys(151.0, 190.0).iter().all(|key| key != "live"));
    assert!(keys(191.0, 200.0).is_empty());
}

#[test]
fn a_shot_goes_on_into_the_next_episode() {
    let between = |now| (now != 2.0).then(|| agent("first", true));
    assert_eq!(shots(&film(0, 3.5, |now| between(now).into_iter().chain([agent("second", true)]).collect())).len(), 1);
}
