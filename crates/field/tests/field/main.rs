//! From a summary to tiles, and from tiles to their places.

mod arranging;
mod packing;

use canvas_field::{Field, Packer};
use canvas_runs::{Episode, Summary};
use glam::DVec3;

/// It walks along X, towards a goal that it reaches if it succeeds.
fn episode(id: usize, scene: &str, spl: f64) -> Episode {
    let positions = (0..=if spl > 0.0 { 8 } else { 3 }).map(|step| DVec3::new(f64::from(step) / 4.0, 0.0, 1.0));
    Episode {
        episode_id: id.to_string(),
        scene: scene.into(),
        positions: positions.collect(),
        goals: vec![DVec3::new(2.0, 0.0, 1.0)],
        metrics: [("success".into(), Some(spl.ceil())), ("spl".into(), Some(spl))].into(),
        ..Default::default()
    }
}

fn field_of(summary: &Summary) -> Field {
    let (_, sheet) = Packer::start("run".into(), "/runs/run".into(), summary, Vec::new());
    Field::read(&sheet.component().data).unwrap()
}

fn summary(episodes: impl IntoIterator<Item = Episode>) -> Summary {
    Summary { episodes: episodes.into_iter().collect(), ..Default::default() }
}
