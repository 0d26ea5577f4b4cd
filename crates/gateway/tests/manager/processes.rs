use serde_json::json;

use super::*;

/// It prints its own id and four descendants': one plain, one that ignores SIGTERM, and two in groups of their own,
/// of which one has lost its parent and one its environment.
const FAMILY: &str = r#"sleep 300 & plain=$!
(trap "" TERM; exec sleep 300) & stubborn=$!
orphan=$(bash -c 'set -m; sleep 300 >&2 & echo $!')
exec bash -c 'set -m; env -i sleep 300 & echo $$ $@ $!; wait' - $plain $stubborn $orphan
"#;

fn start_family(bench: &Bench) -> Vec<String> {
    bench.add_script("family", FAMILY);
    bench.order("family", WorkerOrder::Start).unwrap();
    let line = until(|| Some(bench.log("family")).filter(|log| log.ends_with('\n')));
    let ids: Vec<_> = line.split_whitespace().map(String::from).collect();
    assert!(ids.len() == 5 && ids.iter().all(|id| is_alive(id)), "{line}");
    ids
}

fn is_alive(id: &str) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

fn await_death(ids: &[String]) {
    until(|| (!ids.iter().any(|id| is_alive(id))).then_some(()));
}

#[test]
#[ignore = "a process that other tests start"]
fn engine() {
    if let Some(home) = std::env::var_os("HOME_UNDER_TEST") {
        let options = Options { idle_exit: Some(Duration::from_secs(3)), ..Default::default() };
        canvas_gateway::serve(&Home::at(home.as_ref()), options).unwrap();
    }
}

#[test]
fn stopping_a_worker_or_the_engine_ends_every_descendant() {
    let bench = Bench::new();
    let ids = start_family(&bench);
    assert_eq!(bench.worker("family", |_| true).health, Health::Starting);
    bench.order("family", WorkerOrder::Stop).unwrap();
    bench.worker("family", |worker| worker.health == Health::Stopped && worker.process.is_none());
    await_death(&ids);
    let ids = start_family(&bench);
    assert!(bench.snapshot().boards.is_empty(), "a stop is no crash");
    canvas_gateway::stop(&bench.home).unwrap();
    await_death(&ids);
}

#[test]
fn a_worker_keeps_the_engine_and_ends_when_that_is_killed() {
    let bench = Bench::without_engine();
    let mut engine = again("processes::engine").env("HOME_UNDER_TEST", bench.home.path()).spawn().unwrap();
    until(|| canvas_gateway::is_running(&bench.home).then_some(()));
    let ids = start_family(&bench);
    std::thread::sleep(Duration::from_secs(4));
    assert!(engine.try_wait().unwrap().is_none() && is_alive(&ids[0]));
    engine.kill().and_then(|()| engine.wait()).unwrap();
    await_death(&ids);
    bench
        .home
        .socket()
        .iter()
        .flat_map(|socket| socket.parent())
        .for_each(|folder| _ = std::fs::remove_dir_all(folder));
}

#[test]
fn a_worker_gets_its_settings_and_a_moment_to_leave() {
    let bench = Bench::new();
    std::fs::create_dir(bench.home.workers().join("there")).unwrap();
    let script = "trap 'sleep 0.3; echo left; exit 1' TERM; echo $AGENT_CANVAS_WORKER $AGENT_CANVAS_SETTINGS $A $PWD; sleep 300 & wait";
    bench.write("w", &format!("command = ['sh', '-c', {script:?}]\ndirectory = 'there'\nsettings.n = 1\nenv.A = 'b'"));
    bench.order("w", WorkerOrder::Start).unwrap();
    let greeting = format!("w {{\"n\":1}} b {}/there\n", bench.home.workers().display());
    until(|| (bench.log("w") == greeting).then_some(()));
    bench.order("w", WorkerOrder::Stop).unwrap();
    bench.worker("w", |worker| worker.health == Health::Stopped);
    assert_eq!(bench.log("w"), greeting + "left\n");
}

#[test]
fn a_changed_manifest_is_noticed_and_a_wrong_one_explained() {
    let bench = Bench::new();
    let mut window = bench.window();
    window.event().unwrap();
    bench.write("w", "comand = ['true']");
    let is_told = |worker: &Worker| format!("{:?}", worker.health).contains("w.toml: line 2: unknown field `comand`");
    while !matches!(window.event().unwrap(), Event::Workers(workers) if workers.iter().any(is_told)) {}
    mentions(bench.order("w", WorkerOrder::Start), &["Err", "line 2"]);
    mentions(bench.order("x", WorkerOrder::Start), &["there is no worker", "builtin"]);
    bench.write("w", "command = ['./absent']");
    mentions(bench.order("w", WorkerOrder::Start), &["could not start", "absent"]);
    mentions(bench.worker("w", |_| true).health, &["Failed", "could not start"]);
    bench.add_script("w", "exit 0");
    bench.order("w", WorkerOrder::Start).unwrap();
    bench.worker("w", |worker| worker.health == Health::Stopped);
}

#[test]
fn a_crash_shows_its_traceback_keeps_the_recording_and_spares_the_others() {
    let bench = Bench::new();
    bench.add_simulator("sim", "instances = 2");
    bench.order("sim", WorkerOrder::Start).unwrap();
    let [doomed, spared] = ["sim.1", "sim.2"].map(|name| bench.start(name));
    let mut window = bench.window();
    bench.steer("sim", Control::Step(json!(1))).unwrap();
    mentions(bench.steer("sim.1", Control::SetState("crash".into())), &["Err"]);
    let cause = "ValueError: no such scene (exit status 3)";
    while !matches!(window.event().unwrap(), Event::Notice(notice) if notice.text == format!("sim.1 crashed: {cause}"))
    {
    }
    assert_eq!(bench.worker("sim.1", |_| true).health, Health::Failed(cause.into()));
    let world = bench.world(doomed, |world| world.status != WorldStatus::Live);
    mentions(world.status, &["Stopped", cause]);
    assert!(canvas_recording::Recording::open(&world.recording).unwrap().finished);
    assert_eq!(bench.texts(doomed, "commands")[1], r#"step {"action":1}"#);
    let board = || bench.snapshot().boards.into_iter().find(|placed| placed.board.id == Worker::board_id("sim.1"));
    mentions(board(), &["Failed", "Traceback", "line 7"]);
    assert_eq!(bench.world(spared, |_| true).status, WorldStatus::Live);

    assert_ne!(bench.start("sim.1"), doomed);
    until(|| {
        board().filter(|board| format!("{board:?}").contains("Running") && !format!("{board:?}").contains("Traceback"))
    });
    let before = bench.worker("sim.2", |_| true).process;
    bench.order("sim.2", WorkerOrder::Restart).unwrap();
    assert_ne!(bench.worker("sim.2", |worker| worker.health == Health::Running).process, before);
    mentions(bench.world(spared, |world| world.status != WorldStatus::Live).status, &["sim.2 was stopped"]);
}

#[test]
fn a_program_that_connected_by_itself_is_listed_but_not_stopped() {
    let bench = Bench::new();
    let mut program = again("simulator::program");
    program.envs([("AGENT_CANVAS_WORKER", "mine"), ("AGENT_CANVAS_SETTINGS", "{}")]);
    let mut program = program.env("AGENT_CANVAS_HOME", bench.home.path()).spawn().unwrap();
    let worker = bench.worker("mine", |worker| !worker.worlds.is_empty());
    assert_eq!((worker.health, worker.managed, worker.process), (Health::Running, false, None));
    mentions(bench.order("mine", WorkerOrder::Stop), &["not started by the engine"]);
    bench.steer("mine", Control::TakeOver).unwrap();
    program.kill().and_then(|()| program.wait()).unwrap();
    until(|| (bench.snapshot().workers.len() == 1).then_some(()));
}
