use canvas_model::{Image, ImageEncoding, Mesh, Pinhole, Pose};
use canvas_sim::{Action, Episode, Scene, Sensors, Simulator};
use glam::{DVec3, Vec3Swizzles};

use crate::houses::{UPSTAIRS, mesh, repeat, room, scene, start, two_storeys};

#[test]
fn the_agent_slides_along_a_wall_and_counts_collisions() {
    let mut simulator = start(&scene(&room(2.6)), [2.0, 0.0, 1.0], -45.0, [7.0, 0.0, 5.0]);
    repeat(&mut simulator, Action::MoveForward, 4);
    assert!(!simulator.collided());
    repeat(&mut simulator, Action::MoveForward, 6);
    let position = simulator.pose().position;
    assert!((position.x - (2.0 + 2.5 / 2_f64.sqrt())).abs() < 0.01 && (0.1..0.21).contains(&position.z), "{position}");
    assert!(simulator.collided() && simulator.metrics().collisions == 6);
    simulator.step(Action::TurnLeft);
    assert!(!simulator.collided());
}

#[test]
fn success_needs_a_stop_near_the_goal() {
    let scene = scene(&room(2.6));
    let mut simulator = start(&scene, [4.0, 0.0, 5.0], 0.0, [4.0, 0.0, 3.0]);
    repeat(&mut simulator, Action::MoveForward, 8);
    assert!(simulator.metrics().success == 0.0 && simulator.metrics().soft_spl > 0.99);
    simulator.step(Action::Stop);
    let metrics = simulator.metrics();
    assert!(simulator.is_over() && metrics.success == 1.0 && metrics.spl > 0.999);
    simulator.step(Action::MoveForward);
    assert_eq!(simulator.metrics(), metrics, "nothing happens after the end");

    let mut spinner = start(&scene, [4.0, 0.0, 3.0], 0.0, [4.0, 0.0, 3.0]);
    repeat(&mut spinner, Action::TurnLeft, 600);
    assert_eq!((spinner.is_over(), spinner.metrics().steps, spinner.metrics().success), (true, 500, 0.0));
}

#[test]
fn sensors_read_in_the_frame_of_the_start() {
    let mut simulator = start(&scene(&room(2.6)), [4.0, 0.0, 3.0], 90.0, [1.0, 0.0, 2.0]);
    repeat(&mut simulator, Action::MoveForward, 4);
    assert!((simulator.observe().depth.metres[64 * 128] - 3.0).abs() < 1e-3, "depth is planar");
    repeat(&mut simulator, Action::TurnLeft, 3);
    repeat(&mut simulator, Action::LookDown, 9);
    let seen = simulator.observe();
    assert!(seen.gps.abs_diff_eq(DVec3::NEG_Z, 1e-4) && seen.point_goal.abs_diff_eq(DVec3::new(1.0, 0.0, -3.0), 1e-4));
    assert!((seen.compass.to_degrees() - 30.0).abs() < 1e-6);
    assert!(seen.depth.metres.iter().all(|metres| (metres - 1.35).abs() < 1e-3), "the tilt stops at the floor");
}

#[test]
fn stairs_join_storeys_and_are_no_collision() {
    let scene = scene(&two_storeys());
    let mut simulator = start(&scene, [0.7, 0.0, 0.6], -90.0, [0.7, UPSTAIRS.into(), 2.0]);
    let distance = simulator.metrics().distance_to_goal;
    assert!((10.5..12.5).contains(&distance), "the way up is by the stair, not {distance} m");
    repeat(&mut simulator, Action::MoveForward, 25);
    let position = simulator.pose().position;
    assert!(
        (position.x - 6.95).abs() < 0.01 && (0.0..=0.21).contains(&(position.y - f64::from(UPSTAIRS))),
        "{position}"
    );
    assert_eq!(simulator.metrics().collisions, 0);
    assert!(simulator.metrics().path_length > 6.8, "the climb counts");
}

#[test]
fn the_edge_of_a_stairwell_holds_the_agent() {
    let mut simulator = start(&scene(&two_storeys()), [2.0, UPSTAIRS.into(), 3.0], 0.0, [1.0, 0.0, 3.0]);
    repeat(&mut simulator, Action::MoveForward, 12);
    let position = simulator.pose().position;
    assert!(simulator.collided() && position.y >= UPSTAIRS.into() && position.z > 1.2, "{position}");
}

/// The places are where Habitat's agent ends. It needs nine whole cells of 0.2 m overhead, not eight.
#[test]
fn a_low_beam_stops_the_agent_as_in_habitat() {
    for (underside, end) in [(1.8, 3.15), (2.0, 0.15)] {
        let scene = scene(&[room(2.6), vec![[[0.0, underside, 2.0], [8.0, 2.6, 3.0]]]].concat());
        let mut simulator = start(&scene, [4.0, 0.0, 5.5], 0.0, [4.0, 0.0, 5.0]);
        repeat(&mut simulator, Action::MoveForward, 24);
        let position = simulator.pose().position;
        assert!((position.z - end).abs() < 1e-4, "{position} with the beam at {underside} m");
    }
}

#[test]
fn sampled_episodes_stay_indoors_on_one_storey() {
    let scene = scene(&two_storeys());
    for episode in (0..8).map(|seed| scene.sample_episode(seed).unwrap()) {
        let (from, to) = (episode.start.position, episode.goal);
        assert!(from.y < 5.0 && (from.y - to.y).abs() < 0.3 && from.distance(to) > 4.0, "{episode:?}");
    }
}

/// Thin posts leave holes inside Recast's regions, which must not become floor.
#[test]
fn geodesics_go_round_every_post_of_a_cluttered_room() {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let posts: Vec<_> = (0..=2 * seed).map(|_| [0.6 + 6.8 * rng.f32(), 0.3 + 5.4 * rng.f32()]).collect();
        let blocks = posts.iter().map(|&[x, z]| [[x - 0.02, 0.0, z - 0.02], [x + 0.02, 1.0, z + 0.02]]);
        let scene = scene(&room(2.6).into_iter().chain(blocks).collect::<Vec<_>>());
        for [x, z] in posts {
            let post = DVec3::new(x.into(), 0.1, z.into());
            assert!(scene.snap(post).unwrap().distance(post) > 0.03, "seed {seed}: the agent can stand in {post}");
            let path = scene.path(post.with_x(0.3), post.with_x(7.7)).unwrap();
            for point in
                path.windows(2).flat_map(|leg| (0..=20).map(|step| leg[0].lerp(leg[1], f64::from(step) / 20.0)))
            {
                assert!(
                    scene.snap(point).unwrap().xz().distance(point.xz()) < 1e-3,
                    "seed {seed}: {point} is off the mesh"
                );
            }
        }
    }
}

#[test]
fn a_goal_behind_a_wall_is_infinitely_far() {
    let scene = scene(&[room(2.6), vec![[[4.0, 0.0, 0.0], [4.1, 2.6, 6.0]]]].concat());
    let mut simulator = start(&scene, [2.0, 0.0, 3.0], 0.0, [6.0, 0.0, 3.0]);
    simulator.step(Action::Stop);
    let metrics = simulator.metrics();
    assert_eq!((metrics.distance_to_goal, metrics.spl, metrics.soft_spl), (f64::INFINITY, 0.0, 0.0));
    assert!(simulator.shortest_path().is_empty());
}

#[test]
fn colour_is_tint_times_vertex_colour_times_texture() {
    let mut floor = mesh(&[[[-2.0, -0.1, -2.0], [2.0, 0.0, 2.0]]]);
    floor.textures.push(Image {
        width: 2,
        height: 1,
        encoding: ImageEncoding::Rgb8,
        data: vec![255, 255, 255, 0, 255, 255].into(),
    });
    let part = &mut floor.parts[0];
    part.uvs = part.positions.iter().map(|position| [position.x / 4.0 + 0.5, 0.5]).collect();
    (part.colors, part.texture, part.tint, part.unlit) =
        (vec![[200, 100, 255]; 8].into(), Some(0), [1.0, 1.0, 0.0], true);
    let above = Pose { position: DVec3::Y, rotation: glam::DQuat::from_rotation_x(-std::f64::consts::FRAC_PI_2) };
    let (image, _) = Scene::from_mesh("floor", floor).unwrap().render(&Pinhole::from_hfov(90.0, 2, 1), &above);
    assert_eq!(*image.data, [200, 100, 0, 0, 100, 0]);
}

#[test]
fn unusable_scenes_are_refused_with_the_cause() {
    let cases = [
        (Mesh::default(), "no triangles"),
        (mesh(&[[[0.0; 3], [1000.0, 0.1, 1000.0]]]), "1000 m across; the limit is 150 m"),
        (mesh(&[[[0.0; 3], [149.0, 0.1, 149.0]]]), "the limit is 40000 m²"),
        (mesh(&[[[9000.0; 3], [9005.0; 3]]]), "limit of 5000 m"),
        (mesh(&[[[0.0; 3], [0.3; 3]]]), "no level square metre"),
        (mesh(&[[[0.0; 3], [0.0, 3.0, 3.0]]]), "no level square metre"),
        (mesh(&[[[0.0; 3], [f32::NAN; 3]]]), "not finite"),
    ];
    for (mesh, cause) in cases {
        let error = Scene::from_mesh("odd", mesh).err().unwrap().to_string();
        assert!(error.starts_with("odd: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn unusable_starts_and_cameras_are_refused() {
    let scene = scene(&room(2.6));
    let cases = [
        (DVec3::splat(50.0), Sensors::default(), "not near any floor"),
        (DVec3::NAN, Sensors::default(), "must be finite"),
        (DVec3::ONE, Sensors { width: 0, ..Sensors::default() }, "1 to 4096"),
        (DVec3::ONE, Sensors { hfov: f32::NAN, ..Sensors::default() }, "field of view"),
    ];
    for (position, sensors, cause) in cases {
        let error = Simulator::new(scene.clone(), Episode::new("e", Pose::at(position), DVec3::ONE), sensors).err();
        assert!(error.as_ref().is_some_and(|error| error.to_string().contains(cause)), "{error:?}");
    }
}
