//! A comparison of ten thousand pairs.

use canvas_contrast::Compared;
use canvas_model::EpisodeKey;
use canvas_runs::{Choice, Episode, Summary};
use canvas_widgets::cards::{Card, Intent};
use egui_kittest::kittest::Queryable;
use glam::DVec3;

use crate::shown;

/// B fails every tenth episode, and crashes in every thousandth.
fn card() -> Card {
    let runs = [false, true].map(|is_b| {
        let episode = |id: usize| {
            let success = !(is_b && id.is_multiple_of(10));
            Episode {
                episode_id: id.to_string(),
                scene: ["den.glb", "hall.glb"][usize::from(id >= 9000)].into(),
                positions: vec![DVec3::ZERO, DVec3::X, DVec3::new(2.0, 0.0, success.into())],
                actions: vec![Choice::Number(1), Choice::Number(if success { 1 } else { 2 })],
                metrics: [("success".into(), Some(success.into()))].into(),
                error: (is_b && id.is_multiple_of(1000)).then(|| "it fell".into()),
                ..Episode::default()
            }
        };
        Summary { episodes: (0..10_000).map(episode).collect(), ..Summary::default() }
    });
    Card::read(&Compared::new(runs, ["/old".into(), "/new".into()]).sheet().board("c".into()).components[0])
}

#[test]
fn only_the_maps_in_sight_are_drawn_and_a_filtered_one_opens_its_episode() {
    let mut harness = shown(card());
    assert!(harness.state().card.markdown().starts_with("10,000 pairs: 1,000 regressions, 0 improvements."));
    harness.set_size([1200.0, 700.0].into());
    harness.run();
    harness.get_by_label("success: 1.000 → 0.900, −0.100, −0.106 to −0.094");
    assert!((4..30).contains(&harness.query_all_by_label_contains("Episode ").count()));

    for label in ["hall: 100 regressions, 0 improvements", "Crashed: 10 regressions, 0 improvements"] {
        harness.get_by_label(label).click();
        harness.run();
    }
    harness.get_by_label("Regressions: 1");
    harness.get_by_label_contains("Episode ").click();
    harness.run();
    let episode = EpisodeKey { scene: "hall.glb".into(), id: "9000".into() };
    assert_eq!(harness.state().state.intents, [Intent::Contrast(episode)]);
}

#[test]
fn a_difference_that_is_clear_never_shows_as_zero() {
    use canvas_widgets::text::difference;
    assert_eq!(difference(-0.000_21, 3, Some(-0.000_21)), "−0.0002");
    assert_eq!(difference(0.15, 3, Some(0.15)), "+0.150");
    assert_eq!(difference(0.000_21, 3, None), "0.000");
}
