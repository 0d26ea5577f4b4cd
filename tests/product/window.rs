//! The real window under Xvfb, driven by real pointer and key events, and judged by what the engine then holds.

use bevy::math::Vec2;
use canvas_model::{Item, LayerData, LayerKey, LayerKind, Snapshot, Theme, View, WorldStatus};
use canvas_recording::Recording;

use crate::{
    CLOUD,
    desktop::{Desktop, wait_for},
    sandbox, skip,
    user::User,
};

#[test]
fn orbit_select_drag_scrub_quit_and_reopen() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = sandbox();
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &[]) };
    let world = wait_for("the first launch's demo", || {
        sandbox.snapshot().worlds.pop().filter(|world| world.status == WorldStatus::Finished)
    });
    user.window.settle();
    // The offer of a tour, which would lie over the board's header.
    user.declines_the_tour();
    let playhead = |snapshot: &Snapshot| {
        snapshot.view.as_ref().unwrap().playheads.get(&world.id.0).map(|nanos| *nanos as f64 / 1e9)
    };
    let camera = |snapshot: &Snapshot| snapshot.view.as_ref().unwrap().camera.unwrap();

    // A click on the trail goes to that moment.
    let recording = Recording::open(&world.recording).unwrap();
    let poses = recording.tracks[&LayerKey::new("agent", LayerKind::Pose)].samples();
    let position = |index: usize| {
        if let Some(LayerData::Pose(pose)) = poses[index].loaded() { pose.position } else { unreachable!() }
    };
    let walking =
        (poses.len() / 2..).find(|&i| position(i - 1) != position(i) && position(i) != position(i + 1)).unwrap();
    let clicked =
        user.does(&format!("{} click 1", user.sees(world.to_canvas().transform_point3(position(walking)), Vec2::ZERO)));
    assert!((playhead(&clicked).unwrap() - walking as f64 / 8.0).abs() < 0.13, "{:?}", playhead(&clicked));
    assert_eq!(clicked.view.unwrap().selected, Some(Item::World(world.id)));

    // Scrub to about the middle, then step back.
    let scrubbed =
        playhead(&user.does("key Escape @900 693 mousedown 1 @800 693 sleep 0.3 @671 693 sleep 0.3 mouseup 1"))
            .unwrap();
    assert!((scrubbed / (recording.duration_nanos() as f64 / 1e9) - 0.5).abs() < 0.03, "{scrubbed}");
    assert_eq!(playhead(&user.does("key Left")), Some((scrubbed * 8.0).ceil() / 8.0 - 0.125));

    // A card takes a click where it stands: the log's first line is at the start.
    let before = sandbox.snapshot();
    let board = &before.boards[0].board;
    let log = user.layout().cards[board.components.iter().position(|card| card.kind == "log").unwrap()];
    let line = user.sees_on_board(log.min + Vec2::new(90.0, 37.0), Vec2::ZERO);
    assert_eq!(playhead(&user.does(&format!("{line} sleep 0.3 click 1"))), Some(0.0));

    // Orbit, then zoom to the cursor: the point under it stays there.
    let orbited = user.does("@500 90 mousedown 1 @520 90 @550 70 mouseup 1");
    assert!((camera(&orbited).yaw - camera(&before).yaw + 0.3).abs() < 0.02, "{:?}", camera(&orbited));
    assert!(camera(&orbited).pitch < camera(&before).pitch);
    let header = |offset| user.sees_on_board(Vec2::new(150.0, 30.0), offset);
    let anchor = header(Vec2::ZERO);
    let zoomed = user.does(&format!("{anchor} sleep 0.3 click 5"));
    let numbers =
        |place: &str| Vec2::from_slice(&place[1..].split(' ').map(|n| n.parse().unwrap()).collect::<Vec<_>>());
    assert!(numbers(&header(Vec2::ZERO)).distance(numbers(&anchor)) <= 2.0);
    assert!(
        canvas_space::orbit_pose(&camera(&zoomed)).position.y
            > canvas_space::orbit_pose(&camera(&orbited)).position.y * 1.1
    );

    // Select the board, drag it, undo and redo.
    let selected = user.does(&format!("{} click 1", header(Vec2::ZERO))).view.unwrap().selected;
    assert_eq!(selected, Some(Item::Board(board.id.clone())));
    user.does("key Escape");
    let goal = header(Vec2::new(-60.0, 40.0));
    let dragged =
        user.does(&format!("{} mousedown 1 {} {goal} mouseup 1", header(Vec2::ZERO), header(Vec2::new(-20.0, 10.0))));
    assert!(numbers(&header(Vec2::ZERO)).distance(numbers(&goal)) <= 2.0, "the board stays under the pointer");
    assert_eq!(user.does("key ctrl+z").boards, before.boards);
    assert_eq!(user.does("key ctrl+shift+z").boards, dragged.boards);

    let left = user.does("key ctrl+j key Right key Right");
    assert_eq!((left.view.as_ref().unwrap().theme, playhead(&left)), (Theme::Light, Some(0.25)));
    user.window.fall_asleep();
    assert!(!user.window.log().contains("ERROR"), "{}", user.window.log());
    assert_eq!(user.quits(), Some(0));
    canvas_gateway::stop(&sandbox.home()).unwrap();

    // The window stores what it shows, so one more step proves that it came back to the same moment and view.
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &[]) };
    user.window.settle();
    let reopened = user.does("key Right");
    assert_eq!((&reopened.worlds, &reopened.boards, playhead(&reopened)), (&left.worlds, &left.boards, Some(0.375)));
    assert_eq!(
        View { playheads: Default::default(), ..reopened.view.unwrap() },
        View { playheads: Default::default(), ..left.view.unwrap() }
    );
}

#[test]
fn a_bad_file_does_not_keep_a_good_one_from_opening() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = sandbox();
    std::fs::write(sandbox.path("good.ply"), CLOUD).unwrap();
    std::fs::write(sandbox.path("bad.ply"), "ply\n").unwrap();
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &["open", "bad.ply", "good.ply"]) };
    user.window.settle();
    let names: Vec<_> = sandbox.snapshot().worlds.into_iter().map(|world| world.info.name).collect();
    assert!(names == ["good.ply"] && user.window.log().contains("bad.ply"));
    assert_eq!(user.quits(), Some(1));
}
