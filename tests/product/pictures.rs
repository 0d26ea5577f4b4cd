//! Layers through the whole product: logged to an engine, recorded, read back and drawn by `render`.

use bevy::math::{DQuat, DVec3, Vec3};
use canvas_model::*;
use image::RgbImage;

use crate::{desktop::Sandbox, log_world, run, sandbox};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

fn at(seconds: u32, path: &str, data: LayerData) -> Entry {
    Entry::row(path, Time { step: seconds, nanos: u64::from(seconds) * 1_000_000_000 }, data)
}

/// Ten metres square, with the agent at `agent`.
fn info(height: f64) -> WorldInfo {
    let bounds = Some(Bounds { min: DVec3::new(-5.0, 0.0, -5.0), max: DVec3::new(5.0, height, 5.0) });
    WorldInfo { name: "test".into(), bounds, agent: Some("agent".into()), ..Default::default() }
}

fn render(sandbox: &Sandbox, seconds: u32, more: &[&str]) -> RgbImage {
    run(sandbox, &[&["render", "-o", "out.png", "--size", "400x400", "--at", &seconds.to_string()], more].concat());
    image::open(sandbox.path("out.png")).unwrap().into_rgb8()
}

fn plan(sandbox: &Sandbox, seconds: u32) -> RgbImage {
    render(sandbox, seconds, &["--view", "top", "--clean"])
}

/// How many pixels are mostly this primary colour.
fn count(picture: &RgbImage, color: [u8; 3]) -> usize {
    let is_like = |pixel: &&image::Rgb<u8>| {
        (0..3).all(|channel| if color[channel] > 0 { pixel[channel] > 150 } else { pixel[channel] < 50 })
    };
    picture.pixels().filter(is_like).count()
}

fn slab(top: f64, color: [u8; 3]) -> MeshPart {
    let corners = Bounds { min: DVec3::new(-5.0, top - 0.2, -5.0), max: DVec3::new(5.0, top, 5.0) }.corners();
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    MeshPart {
        positions: corners.iter().map(|corner| corner.as_vec3()).collect(),
        triangles: faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
        colors: vec![color; 8].into(),
        unlit: true,
        ..Default::default()
    }
}

#[test]
fn the_cut_follows_the_agents_storey() {
    let sandbox = sandbox();
    let wall = MeshPart {
        positions: slab(0.2, BLUE).positions.iter().map(|p| Vec3::new(p.x, p.y * 31.0, 4.9 + p.z * 0.02)).collect(),
        ..slab(0.2, BLUE)
    };
    let house = Mesh { parts: vec![slab(0.2, RED), slab(3.2, GREEN), slab(6.2, BLUE), wall], ..Default::default() };
    let mut entries = Vec::from(Entry::fixed("house", LayerData::Mesh(house), Style::default()));
    entries
        .extend([(0, 0.2), (1, 3.2)].map(|(seconds, y)| at(seconds, "agent", LayerData::Pose(Pose::at(DVec3::Y * y)))));
    let mut client = sandbox.client();
    let world = log_world(&mut client, info(6.2), entries);
    assert_eq!([0, 1].map(|seconds| plan(&sandbox, seconds)[(100, 100)].0), [RED, GREEN]);
    client.call(Step::SetLook { world, look: WorldLook { cut: Cut::Off, ..Default::default() } }.into()).unwrap();
    assert_eq!(plan(&sandbox, 1)[(100, 100)].0, BLUE);
}

#[test]
fn depth_accumulates_where_its_camera_stood_and_rewinds() {
    let sandbox = sandbox();
    let looking_down =
        Pose { position: DVec3::Y * 2.0, rotation: DQuat::from_rotation_x(-std::f64::consts::FRAC_PI_2) };
    let hidden = Style { hidden: true, ..Default::default() };
    let mut entries = vec![
        Entry::declare("rig/camera/depth", LayerKind::Depth, Mode::Accumulate, Style::default()),
        Entry::declare("rig/camera/rgb", LayerKind::Image, Mode::Latest, hidden.clone()),
    ];
    entries.extend(Entry::fixed("rig/camera", LayerData::Pose(looking_down), Style::default()));
    entries.extend(Entry::fixed("rig/camera", LayerData::Camera(Pinhole::from_hfov(53.0, 64, 64)), hidden));
    // Out of order on purpose.
    for (seconds, x, color) in [(1, 3.0, GREEN), (0, -3.0, RED)] {
        let image = Image { width: 2, height: 2, encoding: ImageEncoding::Rgb8, data: color.repeat(4).into() };
        entries.extend([
            at(
                seconds,
                "rig/camera/depth",
                LayerData::Depth(Depth { width: 64, height: 64, metres: vec![2.0; 64 * 64].into() }),
            ),
            at(seconds, "rig/camera/rgb", LayerData::Image(image)),
            at(seconds, "rig", LayerData::Pose(Pose::at(DVec3::X * x))),
        ]);
    }
    log_world(&mut sandbox.client(), info(2.0), entries);
    let (early, late) = (plan(&sandbox, 0), plan(&sandbox, 1));
    // The ten metres span 364 pixels, so each patch of two metres is 73 wide and centred 109 from the middle.
    assert_eq!([late[(70, 220)].0, late[(290, 220)].0], [RED, GREEN]);
    assert_eq!(count(&early, GREEN), 0);
    assert!((68 * 68..77 * 77).contains(&count(&late, RED)), "{}", count(&late, RED));
}

#[test]
fn each_kind_of_layer_varies_with_time_and_can_be_hidden() {
    let red = || Style { color_by: ColorBy::Solid, color: Some(RED), size: Some(6.0), ..Default::default() };
    let line = vec![DVec3::ZERO, DVec3::X * 3.0];
    let tilted = Pose { position: DVec3::Y, rotation: DQuat::from_rotation_x(-1.2) };
    let kinds = [
        LayerData::Mesh(Mesh { parts: vec![slab(1.0, GREEN)], ..Default::default() }),
        LayerData::Points(Points { positions: vec![Vec3::ZERO, Vec3::X].into(), ..Default::default() }),
        LayerData::Depth(Depth { width: 4, height: 4, metres: vec![2.0; 16].into() }),
        LayerData::Trajectory(Trajectory { positions: line.into(), ..Default::default() }),
        LayerData::Camera(Pinhole::from_hfov(90.0, 4, 3)),
        LayerData::Image(Image { width: 1, height: 1, encoding: ImageEncoding::Rgb8, data: RED.to_vec().into() }),
        LayerData::Occupancy(Occupancy {
            corner: Pose::default(),
            resolution: 1.0,
            columns: 2,
            rows: 1,
            cells: vec![2, 0].into(),
        }),
        LayerData::Boxes(vec![OrientedBox { center: Pose::default(), size: Vec3::ONE, label: "box".into() }]),
        LayerData::Text(Text { text: "here".into(), position: Some(DVec3::X * 3.0), ..Default::default() }),
    ];
    let sandbox = sandbox();
    let mut client = sandbox.client();
    for data in kinds {
        let key = LayerKey::new("frame/layer", data.kind());
        let entries = vec![
            Entry::declare(&key.path, key.kind, Mode::Latest, red()),
            at(0, "frame", LayerData::Pose(tilted)),
            at(1, &key.path, data),
        ];
        let world = log_world(&mut client, info(2.0), entries);
        let shown = [0, 1].map(|seconds| count(&plan(&sandbox, seconds), RED));
        let styles = [(key.to_string(), Style { hidden: true, ..red() })].into();
        client.call(Step::SetLook { world, look: WorldLook { styles, ..Default::default() } }.into()).unwrap();
        assert!(shown[0] == 0 && shown[1] > 10 && count(&plan(&sandbox, 1), RED) == 0, "{key}: {shown:?}");
        client.call(Step::Delete(Item::World(world)).into()).unwrap();
    }
}

#[test]
fn value_maps_and_class_maps_lie_on_the_floor_in_their_colours() {
    let sandbox = sandbox();
    let (corner, resolution) = (Pose { position: DVec3::new(-5.0, 0.0, -5.0), ..Default::default() }, 5.0);
    let classes = vec![Class { id: 7, name: "sofa".into(), color: Some(RED) }];
    let rooms = ClassMap { corner, resolution, columns: 2, rows: 2, ids: vec![0, 7, 0, 0].into(), classes };
    let values = vec![f32::NAN, f32::NAN, 0.0, 1.0].into();
    let value = ValueMap { corner, resolution, columns: 2, rows: 2, values, range: None };
    let entries = vec![at(0, "rooms", LayerData::ClassMap(rooms)), at(0, "value", LayerData::ValueMap(value))];
    log_world(&mut sandbox.client(), info(0.1), entries);
    let picture = plan(&sandbox, 0);
    let [clear, sofa, low, high] = [(110, 110), (290, 110), (110, 290), (290, 290)].map(|at| picture[at].0);
    assert!(clear == picture[(2, 2)].0 && sofa[0] > 200 && sofa[1] < 20, "{clear:?} {sofa:?}");
    assert!(low[2] > 2 * low[1] && high[0] > 190 && high[1] > 170 && high[2] < 60, "{low:?} {high:?}");
}

#[test]
fn a_card_rewinds_with_its_world() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let frame = |color: [u8; 3]| {
        LayerData::Image(Image { width: 1, height: 1, encoding: ImageEncoding::Rgb8, data: color.to_vec().into() })
    };
    let hidden = Entry::declare("rgb", LayerKind::Image, Mode::Latest, Style { hidden: true, ..Default::default() });
    let world = log_world(&mut client, info(2.0), vec![hidden, at(0, "rgb", frame(RED)), at(1, "rgb", frame(GREEN))]);
    let card =
        serde_json::from_value(serde_json::json!({"id": "c", "type": "image", "layers": ["rgb"], "span": [2, 4]}))
            .unwrap();
    let board = Board { id: "board".into(), title: "Board".into(), columns: 2, components: vec![card], template: None };
    client.call(Command::PutBoard { board, world: Some(world) }).unwrap();
    let seen = [0, 1].map(|seconds| render(&sandbox, seconds, &["--canvas", "board"])[(200, 230)].0);
    assert_eq!(seen, [RED, GREEN]);
}

#[test]
fn a_texture_is_cut_away_where_it_is_clear_only_if_its_material_says_so() {
    let sandbox = sandbox();
    let half_clear =
        Image { width: 2, height: 1, encoding: ImageEncoding::Rgba8, data: vec![255, 0, 0, 255, 255, 0, 0, 0].into() };
    let [whole, cut] = [None, Some(0.5)].map(|alpha_cutoff| {
        let plain = slab(1.0, [255; 3]);
        let uvs = plain.positions.iter().map(|position| [position.x / 10.0 + 0.5, 0.5]).collect();
        let part = MeshPart { uvs, texture: Some(0), alpha_cutoff, ..plain };
        let mesh = Mesh { parts: vec![part], textures: vec![half_clear.clone()], ..Default::default() };
        let mut client = sandbox.client();
        let world =
            log_world(&mut client, info(1.0), Entry::fixed("leaf", LayerData::Mesh(mesh), Style::default()).into());
        let red = count(&plan(&sandbox, 0), RED);
        client.call(Step::Delete(Item::World(world)).into()).unwrap();
        red as f64
    });
    assert!((cut / whole - 0.5).abs() < 0.02, "{cut} of {whole}");
}

#[test]
fn a_slice_and_a_box_cut_meshes_and_points_alike() {
    let storeys = [(0.2, RED), (3.2, GREEN), (6.2, BLUE)];
    let mesh = Mesh { parts: storeys.map(|(top, color)| slab(top, color)).into(), ..Default::default() };
    let mut points = Points::default();
    for ((top, color), cell) in storeys.into_iter().flat_map(|storey| (0..40_000).map(move |cell| (storey, cell))) {
        points.positions.push(Vec3::new(
            (cell % 200) as f32 / 20.0 - 5.0,
            top as f32,
            (cell / 200) as f32 / 20.0 - 5.0,
        ));
        points.colors.push(color);
    }
    for data in [LayerData::Mesh(mesh), LayerData::Points(points)] {
        let sandbox = sandbox();
        let mut client = sandbox.client();
        let world = log_world(&mut client, info(6.2), Entry::fixed("storeys", data, Style::default()).into());
        let mut seen = |cut, clip_box, view| {
            client
                .call(Step::SetLook { world, look: WorldLook { cut, clip_box, ..Default::default() } }.into())
                .unwrap();
            let picture = render(&sandbox, 0, &["--view", view, "--clean"]);
            [RED, GREEN, BLUE].map(|color| count(&picture, color))
        };
        let slice = Cut::Slice { middle: 3.0, thickness: 2.0 };
        assert!(seen(Cut::Off, None, "front").iter().all(|pixels| *pixels > 200));
        assert!(matches!(seen(slice, None, "side"), [0, (200..), 0]));
        let [0, whole, 0] = seen(slice, None, "top") else { panic!("the slice lets another storey through") };
        // The view fits the box, of which the slab fills a quarter.
        let corner = Bounds { min: DVec3::new(0.0, 2.0, 0.0), max: DVec3::new(10.0, 4.0, 10.0) };
        let [0, part, 0] = seen(Cut::Off, Some(corner), "top") else { panic!("the box lets another storey through") };
        assert!((part as f64 / whole as f64 - 0.25).abs() < 0.02, "{part} of {whole}");
    }
}

#[test]
fn a_crowd_of_trajectories_is_drawn_finer_but_for_those_with_a_size() {
    let line = |path: &str, z: f64, color, size| {
        let positions = vec![DVec3::new(-4.0, 0.0, z), DVec3::new(4.0, 0.0, z)];
        let style = Style { color_by: ColorBy::Solid, color: Some(color), size, ..Default::default() };
        Entry::fixed(
            path,
            LayerData::Trajectory(Trajectory { positions: positions.into(), ..Default::default() }),
            style,
        )
    };
    let [alone, crowded] = [0, 400].map(|others| {
        let sandbox = sandbox();
        let crowd = (0..others).map(|index| line(&format!("other/{index}"), 4.0, BLUE, None));
        let all = crowd.chain([line("usual", -2.0, RED, None), line("sized", 0.0, GREEN, Some(4.0))]);
        log_world(&mut sandbox.client(), info(1.0), all.flatten().collect());
        let picture = plan(&sandbox, 0);
        let ink = |own: usize| -> u32 {
            (0..400).map(|y| u32::from(picture[(200, y)][own].saturating_sub(picture[(200, y)][2]))).sum()
        };
        [ink(0), ink(1)]
    });
    assert!(crowded[0] > alone[0] / 4 && crowded[0] < alone[0] * 2 / 3, "{alone:?} became {crowded:?}");
    assert_eq!(crowded[1], alone[1]);
}
