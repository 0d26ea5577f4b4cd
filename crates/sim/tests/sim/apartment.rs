use canvas_model::{LayerData, Pinhole, Pose};
use canvas_sim::Scene;
use glam::{DQuat, DVec3};

#[test]
fn each_seed_has_its_own_furniture_and_a_long_episode() {
    let scenes: Vec<_> = (0..20).map(|seed| Scene::apartment(seed).unwrap()).collect();
    let episodes: Vec<_> = (0..).zip(&scenes).map(|(seed, scene)| scene.sample_episode(seed).unwrap()).collect();
    for (scene, episode) in scenes.iter().zip(&episodes) {
        let geodesic =
            canvas_spatial::navigation::path_length(&scene.path(episode.start.position, episode.goal).unwrap());
        assert!(scene.mesh().triangles().count() < 26_000 && geodesic > 8.0);
    }
    assert!(scenes[7].objects() != scenes[10].objects() && episodes[7].goal != episodes[10].goal);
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
