use canvas_field::{Field, Heat, Packer};
use canvas_model::{Bounds, UpAxis};
use canvas_runs::{Episode, FloorPlan, News, Outcome, UNFINISHED};
use glam::{DVec2, DVec3};
use serde_json::json;

use crate::{episode, field_of, summary};

#[test]
fn a_trail_keeps_near_its_path_however_far_and_whichever_way_up() {
    let mut random = fastrand::Rng::with_seed(1);
    for (origin, up, steps) in [(0.0, UpAxis::Y, 150), (5e6, UpAxis::Z, 150), (0.0, UpAxis::Y, 0)] {
        let mut step = |at: &DVec3| Some(*at + DVec3::new(random.f64(), random.f64(), random.f64()) - 0.4);
        let positions = std::iter::successors(Some(DVec3::splat(origin)), &mut step).take(steps + 1).collect();
        let walked = Episode { positions, up, ..episode(1, "house", 1.0) };
        let walked = Episode { goals: vec![walked.positions[0] + 1.0], ..walked };
        let tile = field_of(&summary([walked.clone()])).tiles.remove(0);
        let (path, trail) = (Vec::from_iter(walked.upright_positions()), Vec::from_iter(tile.trail()));
        let reach = Bounds::around(path.iter().copied()).unwrap().size().max_element() / 300.0 + 1e-4;
        let stray = |at: DVec3, from: DVec3, to: DVec3| {
            at.distance(from.lerp(to, ((at - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0)))
        };
        let is_near = |at: &DVec3| {
            at.distance(trail[0]) < reach || trail.windows(2).any(|line| stray(*at, line[0], line[1]) < reach)
        };
        assert!(path.iter().all(is_near));
        assert!(tile.spot().unwrap().distance(path[steps]) < reach);
        assert!(tile.goals().next().unwrap().distance(walked.upright_goals().next().unwrap()) < reach);
    }
}

#[test]
fn news_makes_the_field_that_a_fresh_reading_would() {
    let playing = Episode { error: Some(UNFINISHED.into()), ..episode(2, "flat", 0.0) };
    let mut run = summary([episode(1, "house", 0.5), playing]);
    let (mut packer, sheet) = Packer::start("run".into(), "/runs/run".into(), &run, Vec::new());
    let mut card = sheet.component();
    assert_eq!(Field::read(&card.data).unwrap().tiles[1].outcome, Outcome::Unfinished);

    run.episodes[1] = episode(2, "flat", 1.0);
    run.episodes.push(Episode { error: Some("out of memory".into()), ..episode(3, "barn", 0.0) });
    let outlines = vec![vec![DVec2::ZERO, DVec2::X, DVec2::ONE]];
    run.scenes.insert("house".into(), vec![FloorPlan { height: 0.0, outlines }]);
    let news = News { episodes: vec![1, 2], scenes: vec!["house".into()], is_fresh: false };
    packer.follow(&run, &news).into_iter().for_each(|change| card.apply(change));
    let (live, fresh) = (Field::read(&card.data).unwrap(), field_of(&run));
    let told = |field: &Field| {
        let tiles = field.tiles.iter().map(|tile| (field.key(tile), tile.outcome, field.cause(tile), tile.spot()));
        format!("{:?} {:?} {:?}", field.head, field.scenes, Vec::from_iter(tiles))
    };
    assert_eq!(told(&live), told(&fresh));
    assert_eq!((live.cause(&live.tiles[2]), live.scenes[0].storeys.len()), (Some("out of memory"), 1));
    assert_eq!((live.head.means[0].name.as_str(), live.head.means[0].value), ("success", 2.0 / 3.0));
}

#[test]
fn a_run_that_is_read_again_keeps_its_tiles_in_their_places() {
    let run = summary((0..4).map(|id| Episode { index: Some(3 - id), ..episode(id, "house", 1.0) }));
    let earlier = [1, 0].map(|place| run.episodes[place].key()).into();
    let (_, sheet) = Packer::start(String::new(), String::new(), &run, earlier);
    let field = Field::read(&sheet.component().data).unwrap();
    assert_eq!(Vec::from_iter(field.tiles.iter().map(|tile| &tile.id)), ["1", "0", "3", "2"]);
}

#[test]
fn data_that_is_newer_or_damaged_is_refused() {
    let crashed = Episode { error: Some("lost".into()), ..episode(7, "house", 0.0) };
    let (_, sheet) = Packer::start(String::new(), String::new(), &summary([crashed]), Vec::new());
    for (patch, cause) in [
        (json!({"version": 2}), "newer"),
        (json!({"scenes": []}), "\"7\" is damaged"),
        (json!({"causes": []}), "\"7\" is damaged"),
        (json!({"pages": ["3f////8="]}), ""),
    ] {
        let mut data = json!(sheet);
        canvas_model::merge(&mut data, &patch);
        assert!(Field::read(&data).err().is_some_and(|said| said.contains(cause)), "{patch}");
    }
}

#[test]
fn heat_counts_the_endings_at_a_place_and_none_beyond_its_reach() {
    let (room, there) = (Bounds { min: DVec3::ZERO, max: DVec3::new(16.0, 0.0, 8.0) }, DVec3::new(12.0, 0.0, 2.0));
    let heat = Heat::new(room, [DVec3::ZERO, there, there, there]);
    assert_eq!((heat.reach, heat.peak, heat.at(there), heat.at(DVec3::ZERO)), (1.0, 3.0, 3.0, 1.0));
    assert_eq!([0.5, 1.0].map(|apart| heat.at(there + DVec3::Z * apart)), [3.0 * 0.75 * 0.75, 0.0]);
}
