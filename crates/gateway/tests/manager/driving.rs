use serde_json::{Value, json};

use super::*;

const FORWARD: Control = Control::Act(Action::MoveForward);

fn drive(window: &mut Client, world: WorldId, control: Control) -> Result<Reply, String> {
    window.call(Command::Drive { world, control }).map_err(|error| error.to_string())
}

#[test]
fn a_person_keeps_the_controls_into_the_next_episode_until_the_window_closes() {
    let bench = Bench::new();
    bench.add_simulator("sim", "");
    let (first, mut window) = (bench.start("sim"), bench.window());
    assert_eq!(bench.world(first, |_| true).driver, Some(Driver::Agent));
    drive(&mut window, first, FORWARD).unwrap();
    assert_eq!(drive(&mut window, first, Control::Step("fly".into())), Err("it cannot fly".into()));
    drive(&mut window, first, Control::Step(Value::Null)).unwrap();
    drive(&mut window, first, Control::Reset(json!({"seed": 2}))).unwrap();
    let sent = [
        "pause null",
        r#"step {"key":"move_forward"}"#,
        r#"step {"action":"fly"}"#,
        "step null",
        r#"reset {"seed":2}"#,
    ];
    assert_eq!(bench.texts(first, "commands"), sent);
    let second = bench.worker("sim", |_| true).worlds[0];
    assert_eq!([first, second].map(|id| bench.world(id, |_| true).driver), [None, Some(Driver::Person)]);
    drop(window);
    until(|| (bench.texts(second, "commands") == ["resume null"]).then_some(()));
    assert_eq!(bench.world(second, |_| true).driver, Some(Driver::Agent));
}

#[test]
fn a_pause_from_the_command_line_outlasts_windows() {
    let bench = Bench::new();
    bench.add_simulator("sim", "");
    let world = bench.start("sim");
    bench.steer("sim", Control::TakeOver).unwrap();
    drive(&mut bench.window(), world, FORWARD).unwrap();
    bench.steer("sim", Control::SetState(json!({}))).unwrap();
    assert_eq!(bench.world(world, |_| true).driver, Some(Driver::Person));
    bench.steer("sim", Control::HandBack).unwrap();
    assert_eq!(
        bench.texts(world, "commands"),
        ["pause null", r#"step {"key":"move_forward"}"#, "set_state {}", "resume null"]
    );
}

#[test]
fn keys_that_come_faster_than_steps_are_dropped() {
    let bench = Bench::new();
    bench.add_simulator("sim", "settings.controls = ['step']");
    let (world, gate) = (bench.start("sim"), bench.home.workers().join("gate"));
    std::fs::write(&gate, "").unwrap();
    let window = canvas_gateway::attach(&bench.home, Path::new("false")).unwrap();
    for (id, control) in (0..).zip(std::iter::repeat_n(FORWARD, 10).chain([Control::Act(Action::Stop)])) {
        window.requests.send(Request { id, command: Command::Drive { world, control } }).unwrap();
    }
    let mut outcomes = window.messages.iter().filter(|message| matches!(message, Message::Outcome { .. }));
    outcomes.nth(7).unwrap();
    std::fs::remove_file(gate).unwrap();
    outcomes.nth(2).unwrap();
    let steps = ["move_forward", "move_forward", "stop"].map(|key| format!(r#"step {{"key":"{key}"}}"#));
    assert_eq!(bench.texts(world, "commands"), steps);
}

#[test]
fn a_worker_without_controls_has_no_driver() {
    let bench = Bench::new();
    bench.add_simulator("robot", "settings.controls = []");
    mentions(bench.steer("robot", Control::TakeOver), &["not running"]);
    let world = bench.start("robot");
    mentions(drive(&mut bench.window(), world, FORWARD), &["does not take the command step"]);
    mentions(bench.steer("robot", Control::TakeOver), &["does not take the command pause"]);
    assert_eq!(bench.world(world, |_| true).driver, None);
}

#[test]
fn the_built_in_simulator_takes_the_same_orders() {
    let bench = Bench::new();
    let steer = |control| bench.steer(BUILT_IN_WORKER, control);
    let first = bench.start(BUILT_IN_WORKER);
    steer(Control::TakeOver).unwrap();
    mentions(steer(Control::Reset(json!({"sed": 1}))), &["unknown field `sed`"]);
    let Ok(Reply::World(world)) = steer(Control::Reset(json!({"seed": 5}))) else { panic!("no episode") };
    bench.world(first, |world| world.status == WorldStatus::Finished);
    let second = bench.world(world, |_| true);
    assert!(second.info.name.ends_with("seed 5") && second.driver == Some(Driver::Person));
    ["turn_left".into(), 1.into()].into_iter().for_each(|action| _ = steer(Control::Step(action)).unwrap());
    mentions(steer(Control::Step("fly".into())), &["move_forward"]);
    assert_eq!(bench.texts(world, "action"), ["turn_left", "move_forward"]);

    let poses = || bench.rows(world, "agent", LayerKind::Pose);
    let LayerData::Pose(start) = poses()[0] else { panic!("no pose") };
    mentions(steer(Control::SetState(json!({"position": [900, 0, 0]}))), &["not near any floor"]);
    steer(Control::SetState(json!({"position": start.position, "rotation": [0, 1, 0, 0]}))).unwrap();
    let [_, _, _, LayerData::Pose(placed)] = poses()[..] else { panic!("no pose") };
    assert!(placed.position.distance(start.position) < 1e-3 && placed.rotation.y.abs() > 0.999, "{placed:?}");
    bench.order(BUILT_IN_WORKER, WorkerOrder::Stop).unwrap();
    bench.world(world, |world| world.status == WorldStatus::Finished);
    assert_eq!(bench.texts(world, "log").last().unwrap(), "Called off");
    assert_eq!(bench.worker(BUILT_IN_WORKER, |_| true).health, Health::Stopped);
}
