use std::sync::Arc;

use canvas_model::{LayerData, Pinhole, Pose};
use canvas_sim::{Action, Navigator, Scene, Sensors, Simulator};
use glam::{DQuat, DVec3};

use crate::houses::drive;

fn play(seed: u64) -> (Simulator, Vec<Action>) {
    let scene = Arc::new(Scene::apartment(seed).unwrap());
    let mut simulator = Simulator::new(scene.clone(), scene.sample_episode(seed).unwrap(), Sensors::default()).unwrap();
    let mut navigator = Navigator::new(simulator.pinhole());
    let actions = drive(&mut simulator, &mut navigator);
    (simulator, actions)
}

#[test]
fn the_navigator_reaches_the_goal_on_at_least_18_of_20_seeds() {
    let mut all = vec![];
    for (seed, (simulator, _)) in (0..20).map(play).enumerate() {
        let (triangles, metrics) = (simulator.scene().mesh().triangles().count(), simulator.metrics());
        let geodesic = canvas_spatial::navigation::path_length(&simulator.shortest_path());
        println!("seed {seed}: {triangles} triangles, geodesic {geodesic:.1} m, {metrics:?}");
        assert!(triangles < 26_000 && geodesic > 8.0);
        all.push(metrics);
    }
    let successes: f64 = all.iter().map(|metrics| metrics.success).sum();
    let spl = all.iter().map(|metrics| metrics.spl).sum::<f64>() / 20.0;
    println!("{successes} successes, mean SPL {spl:.2}");
    assert!(successes >= 18.0 && spl > 0.7);
}

#[test]
fn one_seed_always_gives_the_same_episode() {
    let ((first, actions), (second, again)) = (play(7), play(7));
    assert!(first.scene().mesh() == second.scene().mesh() && first.observe() == second.observe());
    assert_eq!((first.episode(), first.metrics(), actions), (second.episode(), second.metrics(), again));
    let other = Scene::apartment(10).unwrap();
    assert!(
        other.objects() != first.scene().objects() && other.sample_episode(10).unwrap().goal != first.episode().goal
    );
}

#[test]
fn the_apartment_is_closed_and_every_room_can_be_reached() {
    let scene = Scene::apartment(0).unwrap();
    assert_eq!(LayerData::Boxes(scene.objects().to_vec()).check(), Ok(()));
    assert!(["sofa", "bed", "dining table"].iter().all(|label| scene.objects().iter().any(|one| one.label == *label)));

    // The normals of a closed surface, weighted by area, cancel; wound outwards, it holds a positive volume.
    let triangles = || scene.mesh().triangles().map(|corners| corners.map(DVec3::from));
    let leak: DVec3 = triangles().map(|[a, b, c]| (b - a).cross(c - a) / 2.0).sum();
    let volume: f64 = triangles().map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
    assert!(leak.length() < 1e-3 && volume > 0.0, "{leak} {volume}");

    let rooms = [(3.0, 4.5), (1.5, 7.0), (7.3, 2.5), (11.0, 3.0), (9.0, 4.6), (7.5, 7.0), (11.0, 7.3)];
    for (x, z) in rooms {
        let place = DVec3::new(x, 0.0, z);
        let path = scene.path(DVec3::new(3.0, 0.0, 4.5), place).unwrap();
        assert!(path[path.len() - 1].distance(place) < 0.1);
        let pose = Pose { position: place.with_y(1.25), rotation: DQuat::from_rotation_y(x) };
        let (_, depth) = scene.render(&Pinhole::from_hfov(120.0, 100, 75), &pose);
        assert!(depth.metres.iter().all(|&metres| metres > 0.0), "a ray escapes from {place}");
    }
}
