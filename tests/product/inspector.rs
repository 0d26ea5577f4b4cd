//! The inspector and a world on one clock, in the real window; and its cards in files.

use bevy::math::{DVec3, Vec2};
use canvas_model::*;
use canvas_traces::Writing;

use crate::{
    desktop::{Desktop, Sandbox, wait_for},
    log_world, run, sandbox, skip,
    user::User,
};

const SECOND: u64 = 1_000_000_000;
const COLORS: [[u8; 3]; 4] = [[200, 20, 20], [20, 200, 20], [200, 20, 200], [200, 200, 20]];

fn position(step: u32) -> DVec3 {
    DVec3::new(f64::from(step), 0.0, f64::from(step % 2))
}

fn call(step: u32) -> Span {
    let (mut span, start) = (Span::model_call(None, "local", "small"), (10 + u64::from(step)) * SECOND);
    span.set(attribute::THINKING, format!("Thought at step {step}"));
    Span { trace: TraceId(7), start, end: Some(start + SECOND), ..span }
}

/// The first two calls are rows. The others are stored in a trace of their own, and only name the world and a step.
fn episode(sandbox: &Sandbox) -> WorldId {
    let mut entries = vec![Entry::declare("trail", LayerKind::Trajectory, Mode::Accumulate, Style::default())];
    for step in 0..4 {
        let pixels = COLORS[step as usize].repeat(4).into();
        let rows = [
            ("agent", LayerData::Pose(Pose { position: position(step), ..Pose::default() })),
            (
                "trail",
                LayerData::Trajectory(Trajectory { positions: vec![position(step)].into(), ..Default::default() }),
            ),
            ("agent/rgb", LayerData::Image(Image { width: 2, height: 2, encoding: ImageEncoding::Rgb8, data: pixels })),
            (SPANS_PATH, LayerData::Span(call(step).into())),
        ];
        let time = Time { step, nanos: u64::from(step) * SECOND };
        entries.extend(
            rows.into_iter().take(if step < 2 { 4 } else { 3 }).map(|(path, data)| Entry::row(path, time, data)),
        );
    }
    let hidden = Style { hidden: true, ..Style::default() };
    entries.insert(0, Entry::declare("agent/rgb", LayerKind::Image, Mode::Latest, hidden));
    let bounds = Bounds::around([DVec3::new(-3.0, 0.0, -3.0), DVec3::new(12.0, 1.0, 4.0)]);
    let info = WorldInfo { name: "room".into(), agent: Some("agent".into()), bounds, ..WorldInfo::default() };
    let mut client = sandbox.client();
    let world = log_world(&mut client, info, entries);
    let stored = [2, 3].map(|step| {
        let mut span = Span { trace: TraceId(8), ..call(step) };
        span.set(attribute::WORLD, "room").set(attribute::STEP, step);
        span
    });
    client.call(Command::Traces(TraceOrder::Add(stored.into()))).unwrap();
    client.call(Command::FinishWorld(world)).unwrap();
    world
}

#[test]
fn a_trail_leads_to_its_call_a_span_to_its_moment_and_a_section_becomes_a_card() {
    let desktop = match Desktop::start() {
        Ok(desktop) => desktop,
        Err(cause) => return skip(cause),
    };
    let sandbox = sandbox();
    let id = episode(&sandbox);
    let user = User { sandbox: &sandbox, window: desktop.open(&sandbox, &[]) };
    user.window.settle();
    let playhead = |snapshot: Snapshot| snapshot.view.unwrap().playheads.get(&id.0).map(|nanos| nanos / SECOND);
    let shows_image_of = |step: usize| {
        let is_shown = || (380..660).step_by(20).any(|y| user.window.color_at([950.0, y as f32]) == COLORS[step]);
        wait_for("the image that the model saw", || is_shown().then_some(()));
    };

    let point = sandbox.snapshot().worlds[0].to_canvas().transform_point3(position(2));
    assert_eq!(playhead(user.does(&format!("{} click 1", user.sees(point, Vec2::ZERO)))), Some(2));
    assert!(user.view().traces_shown);
    shows_image_of(2);

    // The four calls share the flame graph's one row evenly.
    assert_eq!(playhead(user.does("@1046 314 sleep 0.3 click 1")), Some(1));
    shows_image_of(1);

    let cards =
        |snapshot: Snapshot| Vec::from_iter(snapshot.boards.into_iter().filter(|board| board.form == Form::Card));
    let made =
        cards(user.does("@1000 249 sleep 0.3 mousedown 1 sleep 0.3 @960 240 sleep 0.5 @520 150 sleep 0.5 mouseup 1"));
    let Guest { component, world, .. } = &made[0].guests[0];
    assert_eq!((component.data["section"].as_str(), *world), (Some("flame"), Some(id)));
    assert_eq!(cards(user.does("key ctrl+z")), []);
    assert_eq!(cards(user.does("key ctrl+shift+z"))[0].guests, made[0].guests);

    user.does("@900 150 sleep 0.3 mousedown 1 sleep 0.3 @860 150 sleep 0.3 @800 150 sleep 0.3 mouseup 1");
    assert!(user.view().traces_width.is_some_and(|width| (width - 480.0).abs() < 3.0), "{:?}", user.view());
    assert!(!user.does("key ctrl+shift+i").view.unwrap().traces_shown);
    user.window.fall_asleep();
}

#[test]
fn cards_and_thoughts_reach_files_after_a_restart() {
    let sandbox = sandbox();
    let id = episode(&sandbox);
    let add = |trace, world| {
        let component =
            canvas_widgets::inspector::Inspection { section: canvas_widgets::inspector::Section::Thinking, trace };
        Step::AddCard { component: component.component("room"), world, to: Spot::end_of("mine") }
    };
    let placement = Placement { position: DVec3::Z * -6.0, ..Placement::default() };
    let board = Step::NewBoard { id: "mine".into(), name: "Mine".into(), form: Form::Board, columns: 12, placement };
    let steps = vec![board, add(None, Some(id)), add(Some(TraceId(8)), None)];
    sandbox.client().call(Command::Arrange { steps, by: Actor::Owner }).unwrap();
    canvas_gateway::stop(&sandbox.home()).unwrap();

    for name in ["out.md", "out.svg"] {
        run(&sandbox, &["export", "mine", "-o", name]);
        let file = std::fs::read_to_string(sandbox.path(name)).unwrap();
        assert_eq!(
            [0, 1, 2, 3].map(|step| file.matches(&format!("Thought at step {step}")).count()),
            [1, 1, 2, 2],
            "{name}"
        );
    }
    let picture = |more: &[&str]| {
        run(&sandbox, &[&["render", "--world", "room", "--size", "640x400", "-o", "out.png"], more].concat());
        image::open(sandbox.path("out.png")).unwrap().into_rgb8()
    };
    let (plain, thoughtful) = (picture(&[]), picture(&["--thoughts"]));
    assert!(plain.pixels().zip(thoughtful.pixels()).filter(|(a, b)| a != b).count() > 3000);
}
