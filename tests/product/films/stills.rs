//! Pictures: tiles, transparency, and what of the canvas they show.

use image::RgbaImage;

use super::*;

fn draw(sandbox: &Sandbox, options: &str) -> RgbaImage {
    run(sandbox, &words(&format!("render -o out.png {options}")));
    image::open(sandbox.path("out.png")).unwrap().into_rgba8()
}

fn count(picture: &RgbaImage, color: [u8; 3]) -> usize {
    picture.pixels().filter(|pixel| (0..3).all(|channel| pixel[channel].abs_diff(color[channel]) < 10)).count()
}

#[test]
fn tiles_match_the_whole_picture() {
    let sandbox = sandbox();
    tour(&sandbox);
    run_json(&sandbox, &words("demo --record x.mcap"));
    let board = format!("--canvas {}", sandbox.snapshot().boards[0].board.id);
    for options in ["x.mcap --at 3", "--tour talk --stop 3", &board] {
        let [whole, tiled] =
            ["", " --tile 333x190"].map(|tile| draw(&sandbox, &format!("{options} --size 960x540{tile}")));
        let differs =
            |(a, b): &(&image::Rgba<u8>, &image::Rgba<u8>)| (0..4).any(|channel| a[channel].abs_diff(b[channel]) > 8);
        // An edge may be rounded otherwise. A seam would be hundreds.
        let differing = whole.pixels().zip(tiled.pixels()).filter(differs).count();
        assert!(differing < 40, "{options}: {differing} pixels differ");
        assert!(count(&whole, [whole[(0, 0)][0], whole[(0, 0)][1], whole[(0, 0)][2]]) < 960 * 540 * 9 / 10);
    }
}

#[test]
fn the_widest_picture_is_drawn_to_its_ends() {
    let sandbox = sandbox();
    floor(&sandbox, "floor", COLORS);
    let picture = draw(&sandbox, "--size 16384x120 --view top --clean");
    assert_eq!(picture.dimensions(), (16_384, 120));
    // The floor lies across the border between two tiles.
    assert!((8160..8224).all(|x| picture[(x, 60)].0[..3] == COLORS[2]) && picture[(16_383, 60)] == picture[(0, 60)]);
}

#[test]
fn a_transparent_picture_has_no_ground_and_no_fringe() {
    let sandbox = sandbox();
    let style = Style { color_by: ColorBy::Solid, color: Some(COLORS[0]), size: Some(6.0), ..Default::default() };
    let line = Trajectory { positions: vec![DVec3::ZERO, DVec3::new(3.0, 0.0, 1.0)].into(), ..Default::default() };
    let info = WorldInfo { name: "line".into(), ..Default::default() };
    log_world(&mut sandbox.client(), info, Entry::fixed("line", LayerData::Trajectory(line), style).into());
    let picture = draw(&sandbox, "--size 400x300 --view top --clean --transparent");
    let soft: Vec<_> = picture.pixels().filter(|pixel| (40..255).contains(&pixel[3])).collect();
    assert!(
        soft.len() > 200 && soft.iter().all(|pixel| (0..3).all(|at| pixel[at].abs_diff(COLORS[0][at]) < 12)),
        "{soft:?}"
    );
    let labelled = draw(&sandbox, "--size 400x300 --transparent");
    assert!(labelled.pixels().filter(|pixel| pixel[3] == 0).count() > 400 * 300 * 9 / 10);
}

#[test]
fn a_picture_shows_one_stop_one_world_or_the_windows_view() {
    let sandbox = sandbox();
    tour(&sandbox);
    let shown = |options: &str| {
        let picture = draw(&sandbox, &format!("--size 400x300 {options}"));
        COLORS.map(|color| count(&picture, color) > 500)
    };
    let refused = |options: &str| complaint(&mut sandbox.command(&words(&format!("render -o out.png {options}"))), 1);
    assert_eq!([shown("--tour talk"), shown("--tour Talk --stop 3")], [[true, false, false], [false, false, true]]);
    assert!(refused("--tour talk --stop 2").contains("has left") && refused("--tour talk --stop 4").contains("has 3"));

    assert!(refused("--view window").contains("needs a window"));
    let first = sandbox.snapshot().worlds.remove(0);
    let camera = Some(Orbit { focus: first.placement.position, yaw: 0.0, pitch: 1.0, radius: 40.0 });
    let playheads = [(first.id.0, 1_000_000_000)].into();
    let view = View { camera, theme: Theme::Light, window_size: Some([800, 600]), playheads, ..Default::default() };
    sandbox.client().call(Command::SaveView(view)).unwrap();
    let picture = draw(&sandbox, "--view window --size 400x300");
    assert!(
        count(&picture, COLORS[1]) > 500 && picture[(2, 2)][0] > 200,
        "{:?}",
        [picture[(200, 150)], picture[(2, 2)]]
    );

    floor(&sandbox, "other", [COLORS[0]; 3]);
    assert_eq!([shown("--view top"), shown("--world other")], [[true, false, true], [true, false, false]]);
    assert_eq!(shown(&format!("--world #{}", first.id.0)), [false, false, true]);
    assert!(refused("--world none").contains("\"other\""));
}

#[test]
fn an_exported_picture_does_not_tell_why_a_refresh_failed() {
    let sandbox = sandbox();
    call(&sandbox, "canvas_push", json!({"type": "metric", "data": {"value": 1}}));
    run(&sandbox, &["refresh", "command", "tester", "--", "sh", "-c", "echo Secret; exit 1"]);
    complaint(&mut sandbox.command(&words("refresh tester/main --wait")), 1);
    let [plain, told] = ["", " --with-prompts"].map(|more| {
        run(&sandbox, &words(&format!("export tester/main -o out.png{more}")));
        let is_red = |pixel: &&image::Rgb<u8>| pixel[0] > pixel[2].saturating_add(60);
        image::open(sandbox.path("out.png")).unwrap().into_rgb8().pixels().filter(is_red).count()
    });
    assert!(plain == 0 && told > 50, "{plain} and {told} red pixels");
}
