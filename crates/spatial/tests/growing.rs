use std::sync::Arc;

use canvas_model::Points;
use canvas_spatial::{
    cloud::Cloud,
    growing::{Growing, Joiner},
};
use glam::{DVec3, Vec3};

fn row(number: u64) -> Cloud {
    let count = if (300..320).contains(&number) { 5000 } else { number as usize % 4 };
    let place = |index| Vec3::new(index as f32, (number % 7) as f32, 0.0);
    Cloud::new(&[Points {
        origin: DVec3::new(4e6, 0.0, number as f64),
        positions: (0..count).map(place).collect(),
        colors: (0..count).map(|index| [number as u8, index as u8, 7]).collect(),
        intensities: (0..count).map(|index| (index * index) as f32).collect(),
        ..Default::default()
    }])
}

fn points(clouds: &[Arc<Cloud>]) -> Vec<([i64; 3], [u8; 3], u8)> {
    let mut all = Vec::new();
    for batch in clouds.iter().flat_map(|cloud| &cloud.batches) {
        let millimetres =
            |offset: Vec3| ((batch.bounds.center() + offset.as_dvec3()) * 1e3).round().as_i64vec3().into();
        all.extend(batch.points.iter().map(|point| (millimetres(point.offset), point.color, point.intensity)));
    }
    all.sort();
    all
}

#[test]
fn a_trickle_is_drawn_in_few_pieces_that_hold_just_the_points_so_far() {
    let (mut joiner, mut growing) = (Joiner::default(), Growing::default());
    for number in 0..4000 {
        joiner.take(row(number)).into_iter().for_each(|addition| growing.add(number, addition));
    }
    for until in [3999, 0, 169, 170, 171, 500, 2222] {
        let apart = Vec::from_iter((0..=until).map(row).map(Arc::new));
        assert!(points(growing.until(until)) == points(&apart), "at {until}");
        assert!(growing.until(until).len() < 300);
    }
}
