use canvas_field::{Arrangement, Choice, Field, Key};
use canvas_runs::{Episode, Outcome, Summary};
use glam::Vec2;

use crate::{episode, field_of, summary};

fn few() -> Field {
    let crashed =
        Episode { error: Some("CUDA ran out".into()), metrics: Default::default(), ..episode(3, "barn", 0.0) };
    field_of(&summary([episode(10, "house", 0.6), episode(9, "barn", 0.0), crashed, episode(1, "house", 1.0)]))
}

/// Each group's title and ids.
fn shown(field: &Field, choice: Choice) -> String {
    let arrangement = Arrangement::new(field, &choice, None);
    let ids = |members: &[usize]| Vec::from_iter(members.iter().map(|index| field.tiles[*index].id.as_str())).join(" ");
    let groups = arrangement
        .groups
        .iter()
        .map(|group| format!("{}[{}]", group.title, ids(&arrangement.order[group.members.clone()])));
    arrangement.fault.clone().unwrap_or(groups.collect())
}

#[test]
fn a_query_finds_words_and_tests_metrics() {
    for (query, wanted) in [
        ("1", "[10 1]"),
        ("BARN", "[9 3]"),
        ("cuda", "[3]"),
        ("crashed barn", "[3]"),
        ("spl<0.6", "[9]"),
        ("SPL <= 0.6 house", "[10]"),
        ("spl != 1", "[10 9]"),
        ("success=1 spl> 0.7", "[1]"),
        ("nowhere", ""),
        ("sple < 1", "This run has no metric “sple”."),
        ("spl <", "Compare it with a number, as in spl < 0.5."),
    ] {
        assert_eq!(shown(&few(), Choice { query: query.into(), ..Default::default() }), wanted, "{query}");
    }
    let (outcomes, scene) = ([Outcome::Crashed, Outcome::Success].into(), Some("barn".into()));
    assert_eq!(shown(&few(), Choice { outcomes, scene, ..Default::default() }), "[3]");
}

#[test]
fn tiles_are_sorted_within_their_groups() {
    let spl = || Some(Key::Metric("spl".into()));
    for (sort, is_reversed, group, wanted) in [
        (Some(Key::Id), false, None, "[1 3 9 10]"),
        (spl(), false, None, "[9 10 1 3]"),
        (spl(), true, None, "[1 10 9 3]"),
        (Some(Key::Id), false, Some(Key::Scene), "barn[3 9]house[1 10]"),
        (None, true, Some(Key::Outcome), "Failed[9]Crashed[3]Success[1 10]"),
        (None, false, Some(Key::Metric("success".into())), "success = 0[9]success = 1[10 1]No success[3]"),
        (None, false, spl(), "0 ≤ spl < 0.2[9]0.6 ≤ spl < 0.8[10]1 ≤ spl < 1.2[1]No spl[3]"),
    ] {
        assert_eq!(shown(&few(), Choice { sort, is_reversed, group, ..Default::default() }), wanted);
    }
}

fn crowd(count: usize, scenes: usize) -> Summary {
    let mut random = fastrand::Rng::with_seed(2);
    summary((0..count).map(|id| episode(id, &format!("scene {}", random.usize(..scenes)), random.f64())))
}

#[test]
fn each_tile_has_a_place_of_its_own_and_a_look_costs_what_it_finds() {
    for (count, scenes, group) in
        [(1, 1, None), (500, 3, None), (500, 3, Some(Key::Scene)), (500, 60, Some(Key::Scene))]
    {
        let arrangement =
            Arrangement::new(&field_of(&crowd(count, scenes)), &Choice { group, ..Default::default() }, None);
        for index in 0..count {
            let place = arrangement.place_of(index).unwrap();
            assert!(place.min_element() >= 0.0 && (place + 0.99).cmplt(arrangement.size).all());
            assert_eq!(Vec::from_iter(arrangement.within(place + 0.01, place + 0.99)), [(place, Some(index))]);
        }
        assert_eq!(arrangement.within(Vec2::splat(-9.0), arrangement.size + 9.0).count(), count);
        assert_eq!(arrangement.tile_at(Vec2::splat(-0.5)), None);
        assert!(count == 1 || (1.2..3.0).contains(&(arrangement.size.x / arrangement.size.y)), "{}", arrangement.size);
    }
}

#[test]
fn no_tile_moves_while_a_run_fills_in() {
    let whole = Summary { planned: Some(300), ..crowd(300, 4) };
    let sorted = Choice { sort: Some(Key::Metric("spl".into())), ..Default::default() };
    for choice in [Choice::default(), sorted] {
        let until = |count: usize| field_of(&Summary { episodes: whole.episodes[..count].into(), ..whole.clone() });
        let mut before = Arrangement::new(&until(20), &choice, None);
        for count in [21, 100, 300] {
            let after = Arrangement::new(&until(count), &choice, Some(&before));
            assert!(before.order.iter().all(|index| before.place_of(*index) == after.place_of(*index)));
            assert_eq!((after.size, after.awaited), (before.size, 300 - count));
            assert_eq!(after.unsorted, if choice.is_sorting() { count - 20 } else { 0 });
            before = after;
        }
    }
}
