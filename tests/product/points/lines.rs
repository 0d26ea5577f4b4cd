//! A crowd of lines that the processor paints, against the same as the adapter's triangles.

use super::*;

fn renderer_that_paints(is_in_software: bool) -> Renderer {
    let mut gpu = Gpu::open(PointPath::Fallback).unwrap();
    gpu.is_in_software = is_in_software;
    Renderer::new(gpu)
}

fn through(vertices: &[(DVec3, [u8; 3])]) -> LinesDraw {
    LinesDraw::new(Arc::new(Lines::new(vertices.windows(2).map(|pair| [pair[0], pair[1]]))), 4.0)
}

/// Waves that do not cross and run through the sheet, a line from behind the camera, and a dot.
fn waves(projection: Projection) -> Scene {
    let mut scene = scene(sheet(), projection, None);
    for (row, shows_through) in (0..9).zip([0.0, 0.6, 1.0].into_iter().cycle()) {
        let vertex = |index: u32| {
            let x = f64::from(index) / 300.0 - 1.7;
            let place = DVec3::new(x, f64::from(row) * 0.3 - 1.2 + (9.0 * x).sin() * 0.05, x * 0.6);
            (place, [0, 255 - (index / 5) as u8, 255])
        };
        let draw = LinesDraw { shows_through, ..through(&Vec::from_iter((0..1000).map(vertex))) };
        scene.lines.push(drawn(draw));
    }
    let white = |place: [f64; 3]| (DVec3::from(place), [255; 3]);
    scene.lines.push(drawn(through(&[white([-2.3, 0.0, -1.0]), white([-2.3, 0.5, 9.0])])));
    scene.lines.push(drawn(LinesDraw { width: 12.0, strength: 0.5, ..through(&[white([0.0, 1.8, 0.0]); 2]) }));
    scene
}

#[test]
fn painted_lines_look_as_the_adapters_do() {
    let (mut painter, mut adapter) = (renderer_that_paints(true), renderer_that_paints(false));
    for projection in [PERSPECTIVE, PARALLEL] {
        let scene = waves(projection);
        let (painted, drawn) = (picture(&mut painter, &scene), picture(&mut adapter, &scene));
        assert_ne!(painted, drawn, "one way drew both");
        // Each of the adapter's short segments adds to the edge that it shares with the last, so edges differ.
        let is_inside = |x, y| {
            let around = drawn.view(x - 1, y - 1, 3, 3);
            around.pixels().all(|(.., near)| (0..3).all(|channel| near[channel].abs_diff(drawn[(x, y)][channel]) < 9))
        };
        let inner =
            drawn.enumerate_pixels().filter(|(x, y, _)| (1..SIZE.x - 1).contains(x) && (1..SIZE.y - 1).contains(y));
        let inner: Vec<_> = inner.filter(|(x, y, _)| is_inside(*x, *y)).collect();
        let on_lines = inner.iter().filter(|(.., pixel)| pixel[2] > 100).count();
        let is_off = |x, y| drawn[(x, y)][2].abs_diff(painted[(x, y)][2]) > 110;
        let off = inner.iter().filter(|(x, y, _)| is_off(*x, *y)).count();
        assert!(on_lines > 1500 && off < on_lines / 100, "{off} of {on_lines} differ, {projection:?}");

        let tile = Scene { lens: scene.lens.tile(UVec2::new(150, 70), UVec2::new(100, 90)), ..scene.clone() };
        assert_alike(&painted.view(150, 70, 100, 90).to_image(), &picture(&mut painter, &tile), 0.02);
    }
}

#[test]
fn one_odd_vertex_among_many_in_a_pixel_still_shows() {
    let mut vertices: Vec<_> =
        (0..20_000).map(|index| (DVec3::X * (f64::from(index) / 1e4 - 1.0), [0, 0, 255])).collect();
    vertices[5000].0.y = 1.0;
    vertices[19_999].1 = [0, 255, 0];
    let mut scene = scene(Points::default(), PERSPECTIVE, None);
    scene.lines.push(drawn(through(&vertices)));
    let picture = picture(&mut renderer_that_paints(true), &scene);
    let colors = [[-0.5, 0.95, 0.0], [0.0, 0.0, 0.0], [0.0, 0.5, 0.0], [1.01, 0.0, 0.0]];
    let colors = colors.map(|point| color_at(&picture, &scene.lens, point));
    assert_eq!(colors, [[0, 0, 255], [0, 0, 255], [0; 3], [0, 255, 0]]);
}
