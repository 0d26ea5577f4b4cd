//! The point rasteriser, on a real adapter.

mod large;
mod lines;
mod steady;

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DQuat, DVec3, DVec4, UVec2, Vec2, Vec3},
    prelude::Entity,
};
use canvas_model::{Bounds, Mesh, MeshPart, Points, Pose};
use canvas_render::*;
use canvas_spatial::{cloud::Cloud, colormap::Colormap};
use egui::Color32;
use image::{GenericImageView, RgbaImage};

use crate::skip;

const SIZE: UVec2 = UVec2::new(320, 240);
const PERSPECTIVE: Projection = Projection::Perspective { spread: 1.0, near: 0.05 };
const PARALLEL: Projection = Projection::Parallel { height: 4.0, depth: 10.0 };
const RED: [u8; 3] = [255, 0, 0];

fn renderer() -> Renderer {
    Renderer::new(Gpu::open(PointPath::choose(Gpu::adapter().unwrap().features())).unwrap())
}

fn picture(renderer: &mut Renderer, scene: &Scene) -> RgbaImage {
    renderer.draw(scene);
    renderer.read().unwrap()
}

fn drawn<T>(draw: T) -> Drawn<T> {
    Drawn { owner: Some(Entity::PLACEHOLDER), to_canvas: DAffine3::IDENTITY, draw }
}

/// Seen from four metres along +Z.
fn scene(points: Points, projection: Projection, size: Option<f32>) -> Scene {
    let lens = Lens::new(Pose::at(points.origin + DVec3::Z * 4.0), projection, SIZE);
    let draw = CloudDraw { cloud: Arc::new(Cloud::new(&[points])), clip: Clip::NONE, color: PointColor::Own, size };
    Scene { lens, background: Color32::BLACK, clouds: vec![drawn(draw)], ..Default::default() }
}

/// A ball of points in random colours, many deep behind each pixel.
fn ball(origin: DVec3, count: usize) -> Points {
    let mut random = fastrand::Rng::with_seed(7);
    let mut points = Points { origin, ..Default::default() };
    for _ in 0..count {
        points.positions.push((Vec3::from_array([(); 3].map(|()| random.f32())) * 3.0 - 1.5).clamp_length_max(1.5));
        points.colors.push([(); 3].map(|()| random.u8(64..)));
    }
    points
}

/// A red sheet in the plane z = 0, two metres square.
fn sheet() -> Points {
    let positions: Vec<_> =
        (0..201 * 201).map(|i| Vec3::new((i % 201) as f32, (i / 201) as f32, 100.0) * 0.01 - 1.0).collect();
    Points { colors: vec![RED; positions.len()].into(), positions: positions.into(), ..Default::default() }
}

/// Rounding may move a point to the next pixel, so a few may differ.
fn assert_alike(a: &RgbaImage, b: &RgbaImage, most_share: f64) {
    let lit = a.pixels().filter(|pixel| pixel.0[..3] != [0; 3]).count();
    let differing =
        a.pixels().zip(b.pixels()).filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 2)).count();
    assert!(lit > a.len() / 4 / 10, "only {lit} pixels have points");
    assert!(differing as f64 <= lit as f64 * most_share, "{differing} of {lit} pixels differ");
}

fn color_at(picture: &RgbaImage, lens: &Lens, point: [f64; 3]) -> [u8; 3] {
    let pixel = lens.project(point.into()).unwrap().as_uvec2();
    let [red, green, blue, _] = picture[(pixel.x, pixel.y)].0;
    [red, green, blue]
}

#[test]
fn both_paths_draw_the_same_picture() {
    let Ok(fast) = Gpu::open(PointPath::Compute64) else { return skip("this adapter has no 64-bit atomics") };
    let (mut fast, mut fallback) = (Renderer::new(fast), Renderer::new(Gpu::open(PointPath::Fallback).unwrap()));
    // The first takes more than one page.
    for (count, projection, size) in [(2_200_000, PERSPECTIVE, None), (20_000, PARALLEL, Some(3.0))] {
        let scene = scene(ball(DVec3::ZERO, count), projection, size);
        assert_alike(&picture(&mut fast, &scene), &picture(&mut fallback, &scene), 0.001);
    }
}

#[test]
fn strips_tiles_and_far_origins_change_nothing() {
    let near = scene(ball(DVec3::ZERO, 30_000), PERSPECTIVE, Some(3.0));
    let mut renderer = renderer();
    let whole = picture(&mut renderer, &near);

    let far = scene(ball(DVec3::new(512_345.678, 1234.5, -4_876_543.21), 30_000), PERSPECTIVE, Some(3.0));
    assert_alike(&whole, &picture(&mut renderer, &far), 0.005);
    let tile = Scene { lens: near.lens.tile(UVec2::new(150, 100), UVec2::new(100, 90)), ..near.clone() };
    assert_alike(&whole.view(150, 100, 100, 90).to_image(), &picture(&mut renderer, &tile), 0.005);
    renderer.limit_point_strips(40_000);
    assert_alike(&whole, &picture(&mut renderer, &near), 0.005);
}

#[test]
fn points_share_depth_with_meshes_and_cards() {
    let mut scene = scene(sheet(), PERSPECTIVE, None);
    // Each leans through the sheet: behind it on the left, and in front on the right.
    let leaning = |y: f64| DAffine3::from_rotation_translation(DQuat::from_rotation_y(-0.6), DVec3::Y * y);
    let corners = [(-1.0, -0.2), (1.0, -0.2), (1.0, 0.2), (-1.0, 0.2)].map(|(x, y)| Vec3::new(x, y, 0.0));
    let part = MeshPart {
        positions: corners.to_vec().into(),
        triangles: vec![[0, 1, 2], [0, 2, 3]].into(),
        tint: [0.0, 1.0, 0.0],
        unlit: true,
        ..Default::default()
    };
    let model = Arc::new(Model::new(&Mesh { parts: vec![part], ..Default::default() }));
    let mesh = MeshDraw { model, clip: Clip::NONE, solid: None, strength: 1.0, hides_backs: false };
    scene.meshes.push(Drawn { to_canvas: leaning(0.5), ..drawn(mesh) });
    let card = Quad { fill: Color32::BLUE, solid: true, ..Quad::new(Vec2::new(-1.0, -0.2), Vec2::new(2.0, 0.4)) };
    scene.quads.push(Drawn { to_canvas: leaning(-0.5), ..drawn(card) });
    let mut renderer = renderer();
    // The second and third frames use the kept backdrop.
    for refined in [false, false, false, true] {
        let picture = picture(&mut renderer, &Scene { refined, ..scene.clone() });
        let seen = [[-0.5, 0.5, 0.0], [0.5, 0.5, 0.0], [-0.5, -0.5, 0.0], [0.5, -0.5, 0.0]]
            .map(|at| color_at(&picture, &scene.lens, at));
        assert_eq!(seen, [RED, [0, 255, 0], RED, [0, 0, 255]]);
    }
}

#[test]
fn planes_clip_both_the_picture_and_the_pick() {
    let mut renderer = renderer();
    for projection in [PERSPECTIVE, PARALLEL] {
        let mut scene = scene(sheet(), projection, None);
        scene.clouds[0].draw.clip = Clip::inside(
            &Bounds { min: DVec3::NEG_INFINITY.with_x(-0.3), max: DVec3::INFINITY.with_y(0.3) },
            &DAffine3::IDENTITY,
        );
        let picture = picture(&mut renderer, &scene);
        for (at, kept) in [([0.5, 0.1, 0.0], true), ([0.5, 0.6, 0.0], false), ([-0.6, 0.1, 0.0], false)] {
            assert_eq!(color_at(&picture, &scene.lens, at), if kept { RED } else { [0; 3] });
            let hit = scene.pick(scene.lens.project(at.into()).unwrap());
            assert_eq!(hit.is_some_and(|hit| hit.point.distance(at.into()) < 0.1), kept);
        }
    }
}

#[test]
fn points_take_their_size_their_colour_map_and_their_shading() {
    let mut renderer = renderer();
    let pair = Points {
        positions: vec![Vec3::NEG_Y, Vec3::Y].into(),
        intensities: vec![900.0, 100.0].into(),
        ..Default::default()
    };
    let mut scene = scene(pair, PARALLEL, Some(5.0));
    let [low, high] = [0.0, 1.0].map(|share| Colormap::Field.color(share));
    for (color, expected) in
        [(PointColor::Height(DVec4::new(0.0, 0.5, 0.0, 0.5)), [low, high]), (PointColor::Intensity, [high, low])]
    {
        scene.clouds[0].draw.color = color;
        let picture = picture(&mut renderer, &scene);
        assert_eq!([-1.0, 1.0].map(|y| color_at(&picture, &scene.lens, [0.0, y, 0.0])), expected);
        assert_eq!(picture.pixels().filter(|pixel| pixel.0[..3] != [0; 3]).count(), 2 * 5 * 5);
    }

    let mut points = sheet();
    points.positions.iter_mut().filter(|point| point.x > 0.0).for_each(|point| point.z = 1.0);
    let step = self::scene(points, PARALLEL, Some(1.0));
    let picture = picture(&mut renderer, &step);
    let row: Vec<_> = (150..170).map(|x| picture[(x, 120)][0]).collect();
    assert!(
        row.iter().filter(|red| **red < 220).count() == 1 && row[0] == 255,
        "only the far side of a step is shaded: {row:?}"
    );
}
