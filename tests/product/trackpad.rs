//! Xvfb has no trackpad, so its events go to the camera's plugins directly, on a display of twice the density.

use bevy::{
    app::TerminalCtrlCHandlerPlugin,
    input::{
        gestures::PinchGesture,
        mouse::{MouseScrollUnit, MouseWheel},
        touch::TouchPhase,
    },
    log::LogPlugin,
    math::DVec3,
    prelude::*,
    render::pipelined_rendering::PipelinedRenderingPlugin,
    window::{WindowEvent, WindowResolution},
    winit::WinitPlugin,
};
use canvas_link::{Link, LinkPlugin, Pace, Waker};
use canvas_render::Scene;
use canvas_space::{Rig, SpacePlugin, Viewport};

const CURSOR: Vec2 = Vec2::new(600.0, 400.0);

fn settle(app: &mut App) {
    let moving = std::iter::repeat_with(|| {
        app.update();
        std::thread::sleep(std::time::Duration::from_millis(5));
        app.world().resource::<Pace>().moving
    });
    assert!(moving.take(2000).any(|moving| !moving), "the camera never came to rest");
}

#[test]
fn a_pinch_zooms_to_the_cursor_and_two_fingers_pan() {
    let size = UVec2::new(1600, 1200);
    let window = Window { resolution: WindowResolution::from(size).with_scale_factor_override(2.0), ..default() };
    let bevy = DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() });
    let bevy = bevy.disable::<WinitPlugin>().disable::<PipelinedRenderingPlugin>().disable::<LogPlugin>();
    let mut app = App::new();
    app.insert_resource(Link::new(crossbeam_channel::unbounded().0, std::iter::empty(), 0, Waker::default(), true))
        .init_resource::<Waker>()
        .insert_resource(Viewport {
            free: Rect::from_corners(Vec2::ZERO, size.as_vec2()),
            ..Viewport::new(size, 2.0, false)
        })
        .add_plugins((
            bevy.disable::<TerminalCtrlCHandlerPlugin>(),
            canvas_render::RenderPlugin,
            LinkPlugin,
            SpacePlugin,
        ));
    app.finish();
    app.cleanup();
    app.world_mut().spawn((canvas_space::orbit_controls(), canvas_render::canvas_camera()));
    let window = app.world_mut().query_filtered::<Entity, With<Window>>().single(app.world()).unwrap();
    app.world_mut().write_message(WindowEvent::CursorMoved(CursorMoved { window, position: CURSOR, delta: None }));
    settle(&mut app);
    let lens = |app: &App| app.world().resource::<Scene>().lens;
    let ray = lens(&app).ray(CURSOR * 2.0);
    let ground = ray.at(ray.hit_plane(DVec3::ZERO, DVec3::Y).unwrap());

    app.world_mut().write_message(PinchGesture(0.2));
    settle(&mut app);
    assert!(lens(&app).pose.position.distance(ground) < 0.9 * ray.origin.distance(ground));
    assert!(lens(&app).project(ground).unwrap().distance(CURSOR * 2.0) < 0.5);

    let before = app.world().resource::<Rig>().orbit;
    app.world_mut().write_message(MouseWheel {
        unit: MouseScrollUnit::Pixel,
        x: 120.0,
        y: -60.0,
        window,
        phase: TouchPhase::Moved,
    });
    settle(&mut app);
    let after = app.world().resource::<Rig>().orbit;
    let moved = lens(&app).project(ground).unwrap() - CURSOR * 2.0;
    assert!(moved.distance(Vec2::new(120.0, -60.0)) < 3.0, "the ground follows the fingers, in pixels: {moved}");
    assert!(after.yaw == before.yaw && (after.radius - before.radius).abs() < 1e-9);
}
