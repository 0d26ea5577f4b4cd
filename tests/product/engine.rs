use std::{
    io::{BufRead, BufReader, Write},
    os::unix::{fs::PermissionsExt, net::UnixStream},
    process::Stdio,
    time::Duration,
};

use bevy::math::DVec3;
use canvas_engine::{Engine, Options};
use canvas_model::*;
use canvas_recording::Recording;

use crate::{
    CLOUD,
    desktop::{Process, Sandbox, wait_for},
    log_world, run, run_json, sandbox,
};

fn named(name: &str) -> WorldInfo {
    WorldInfo { name: name.into(), ..Default::default() }
}

fn reward(step: u32) -> Entry {
    Entry::row("reward", Time { step, nanos: step.into() }, LayerData::Scalar(step.into()))
}

fn serve(sandbox: &Sandbox, environment: &[(&str, String)]) -> Process {
    let process =
        sandbox.command(&["serve"]).envs(environment.to_vec()).stderr(Stdio::null()).spawn().map(Process).unwrap();
    wait_for("the engine", || canvas_gateway::is_running(&sandbox.home()).then_some(()));
    process
}

#[test]
fn one_engine_serves_a_home_on_a_private_socket() {
    let sandbox = sandbox();
    let ids: Vec<_> = std::thread::scope(|scope| {
        let racers = [(); 4].map(|()| scope.spawn(|| log_world(&mut sandbox.client(), named("racer"), vec![])));
        racers.map(|racer| racer.join().unwrap()).into()
    });
    assert_eq!(sandbox.snapshot().worlds.len(), ids.len());
    let second = sandbox.command(&["serve"]).output().unwrap();
    assert!(second.status.code() == Some(1) && String::from_utf8_lossy(&second.stderr).contains("already serves"));

    let socket = sandbox.home().socket().unwrap();
    for path in [&socket, socket.parent().unwrap(), sandbox.home().path()] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    let mut stranger = UnixStream::connect(&socket).unwrap();
    stranger.write_all(b"agent-canvas 9999 talk\n").unwrap();
    let answer: Vec<_> = BufReader::new(stranger).lines().map(Result::unwrap).collect();
    assert_eq!(answer, [format!("agent-canvas {PROTOCOL_VERSION} talk")], "another version is told ours, and no more");

    let recording = sandbox.snapshot().worlds.remove(0).recording;
    run(&sandbox, &["stop"]);
    assert!(!socket.exists() && Recording::open(&recording).unwrap().finished);
}

#[test]
fn what_was_acknowledged_survives_a_kill() {
    let sandbox = sandbox();
    let engine = serve(&sandbox, &[]);
    let mut client = sandbox.client();
    let world = log_world(&mut client, named("doomed"), vec![]);
    (0..50).for_each(|step| drop(client.call(Command::Log { world, entries: vec![reward(step)] }).unwrap()));
    let placement = Placement { position: DVec3::new(1e6 + 0.001, 0.0, -3.0), ..Default::default() };
    client.call(Step::place(Item::World(world), placement).into()).unwrap();
    drop(engine);

    let survivor = sandbox.snapshot().worlds.remove(0);
    assert!(survivor.placement == placement && matches!(survivor.status, WorldStatus::Stopped(_)));
    let info = run_json(&sandbox, &["info", survivor.recording.to_str().unwrap()]);
    assert_eq!((info["messages"].as_u64(), info["finished"].as_bool()), (Some(50), Some(false)));
    let query = Command::Query { world, layer: LayerKey::new("reward", LayerKind::Scalar), from: 48, to: 1000 };
    let Reply::Rows(rows) = sandbox.client().call(query).unwrap() else { panic!("no rows") };
    assert_eq!(rows.into_iter().map(Entry::Row).collect::<Vec<_>>(), [reward(48), reward(49)]);
}

#[test]
fn a_refused_command_changes_nothing() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let world = log_world(&mut client, named("steady"), vec![reward(0)]);
    std::fs::write(sandbox.path("broken.ply"), &CLOUD[..CLOUD.len() - 12]).unwrap();
    let before = sandbox.snapshot();
    let lost = Entry::row("agent", Time::default(), LayerData::Pose(Pose::at(DVec3::NAN)));
    let redeclared = Entry::declare("reward", LayerKind::Scalar, Mode::Static, Style::default());
    for (command, cause) in [
        (Command::Log { world, entries: vec![reward(1), lost] }, "agent"),
        (Command::Log { world, entries: vec![reward(1), redeclared] }, "another mode"),
        (Step::Delete(Item::Board("nobody".into())).into(), "nobody"),
        (Command::Drive { world, control: Control::TakeOver }, "no running episode"),
        (Command::OpenFile { path: sandbox.path("broken.ply"), up: None, reading: None }, "broken.ply"),
    ] {
        let refusal = client.call(command).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn closing_keeps_recordings_and_sources_and_drops_only_our_copy() {
    let sandbox = sandbox();
    let (mut client, path) = (sandbox.client(), sandbox.path("cloud.ply"));
    std::fs::write(&path, CLOUD).unwrap();
    log_world(&mut client, named("live"), vec![reward(0)]);
    (0..2).for_each(|_| drop(client.call(Command::OpenFile { path: path.clone(), up: None, reading: None }).unwrap()));
    let worlds = sandbox.snapshot().worlds;
    assert_eq!(worlds.len(), 2, "a file that is opened again is refreshed");
    worlds.iter().for_each(|world| drop(client.call(Step::Delete(Item::World(world.id)).into()).unwrap()));
    client.call(Step::ReopenWorld(worlds[1].id).into()).unwrap();
    assert!(sandbox.snapshot().worlds == worlds[1..] && worlds[1].recording.exists());
    client.call(Step::Delete(Item::World(worlds[1].id)).into()).unwrap();
    let theirs = worlds[1].recording.with_file_name("1.mcap");
    std::fs::write(&theirs, "not ours").unwrap();
    run(&sandbox, &["stop"]);
    assert!(sandbox.snapshot().worlds.is_empty());
    assert!(path.exists() && theirs.exists() && !worlds[1].recording.exists());
    assert!(Recording::open(&worlds[0].recording).unwrap().finished);
}

#[test]
fn recording_stops_with_a_notice_before_the_disk_is_full() {
    let sandbox = sandbox();
    // Other programs share the disk, so the margin is wide, and a file of our own then takes it away.
    let Some(reserve) =
        (fs4::available_space(sandbox.path("")).unwrap() >> 20).checked_sub(1024).filter(|mb| *mb > 4096)
    else {
        return eprintln!("SKIPPED: filling the disk's margin needs 5 GB free");
    };
    let _engine = serve(&sandbox, &[("AGENT_CANVAS_DISK_RESERVE_MB", reserve.to_string())]);
    let mut client = sandbox.client();
    let world = log_world(&mut client, named("greedy"), vec![]);
    let mut noise = vec![0; 3 << 22];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let frame =
        LayerData::Image(Image { width: 2048, height: 2048, encoding: ImageEncoding::Rgb8, data: noise.into() });
    let mut log =
        || client.call(Command::Log { world, entries: vec![Entry::row("noise", Time::default(), frame.clone())] });
    log().unwrap();
    fs4::FileExt::allocate(&std::fs::File::create(sandbox.path("ballast")).unwrap(), 1024 << 20).unwrap();
    let accepted = 1 + (0..400).take_while(|_| log().is_ok()).count();
    assert!(log().unwrap_err().to_string().contains("nearly full"));
    while !matches!(client.event().unwrap(), Event::Notice(notice) if notice.text.contains("nearly full")) {}
    let recording = Recording::open(&sandbox.snapshot().worlds[0].recording).unwrap();
    assert_eq!((recording.finished, recording.messages()), (true, accepted));
}

#[test]
fn a_person_can_drive_and_the_navigator_resumes_when_they_leave() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let Reply::World(world) = client.call(Command::StartDemo(DemoOptions::default())).unwrap() else {
        panic!("no world")
    };
    client.call(Command::Drive { world, control: Control::TakeOver }).unwrap();
    let actions = |client: &mut canvas_gateway::Client| {
        let query = Command::Query { world, layer: LayerKey::new("action", LayerKind::Text), from: 0, to: u64::MAX };
        let Ok(Reply::Rows(rows)) = client.call(query) else { return Vec::new() };
        rows.into_iter()
            .map(|row| if let LayerData::Text(text) = row.data { text.text } else { unreachable!() })
            .collect()
    };
    wait_for("the person's action", || {
        client.call(Command::Drive { world, control: Control::Act(Action::LookUp) }).unwrap();
        actions(&mut client).last().filter(|action| *action == "look_up").map(drop)
    });
    drop(client);
    wait_for("the end of the episode", || (sandbox.snapshot().worlds[0].status == WorldStatus::Finished).then_some(()));
    assert_eq!(actions(&mut sandbox.client()).last().unwrap(), "stop");
}

#[test]
fn an_engine_that_was_started_on_demand_leaves_only_when_idle() {
    let sandbox = sandbox();
    let engine =
        Engine::start(&sandbox.home(), Options { idle_exit: Some(Duration::from_millis(600)), ..Default::default() })
            .unwrap();
    let Ok(Reply::World(world)) = engine.handle.call(Command::OpenWorld { info: named("busy"), record_to: None })
    else {
        panic!()
    };
    std::thread::sleep(Duration::from_millis(1500));
    assert_eq!(engine.handle.call(Command::FinishWorld(world)), Ok(Reply::Done));
    engine.wait().unwrap();
}

#[test]
fn a_copied_home_has_its_own_engine_and_recordings() {
    let (original, copy) = (sandbox(), sandbox());
    log_world(&mut original.client(), named("first"), vec![reward(0)]);
    let copied = std::process::Command::new("cp").arg("-R").args([original.home().path(), copy.home().path()]).status();
    assert!(copied.unwrap().success());
    run(&copy, &["stop"]);
    assert_eq!(original.snapshot().worlds[0].status, WorldStatus::Live);
    let recording = copy.snapshot().worlds.remove(0).recording;
    assert!(recording.starts_with(copy.home().path().canonicalize().unwrap()) && recording.exists());
}

#[test]
fn a_socket_that_was_cleared_away_comes_back() {
    let sandbox = sandbox();
    log_world(&mut sandbox.client(), named("first"), vec![]);
    std::fs::remove_dir_all(sandbox.home().socket().unwrap().parent().unwrap()).unwrap();
    assert_eq!(sandbox.snapshot().worlds[0].status, WorldStatus::Live);
}

#[test]
fn an_episode_that_is_cut_short_says_so_and_its_path_can_be_used_again() {
    let sandbox = sandbox();
    let options = DemoOptions { record_to: Some(sandbox.path("episode.mcap")), ..Default::default() };
    let mut client = sandbox.client();
    let Reply::World(world) = client.call(Command::StartDemo(options.clone())).unwrap() else { panic!("no world") };
    client.call(Command::Drive { world, control: Control::TakeOver }).unwrap();
    run(&sandbox, &["stop"]);
    assert!(matches!(sandbox.snapshot().worlds[0].status, WorldStatus::Stopped(_)));

    std::fs::remove_file(sandbox.path("episode.mcap")).unwrap();
    sandbox.client().call(Command::StartDemo(options)).unwrap();
    assert!(sandbox.snapshot().worlds.iter().map(|known| known.id != world).eq([true]));
    assert!(sandbox.client().call(Step::ReopenWorld(world).into()).is_err(), "it would show the new episode");
}

#[test]
fn a_closed_terminal_stops_an_engine_unless_it_runs_under_nohup() {
    use rustix::process::{Pid, Signal, kill_process};
    let sandbox = sandbox();
    let hung_up = |wrapper: &[&str]| {
        // These tests may run under nohup themselves.
        let afresh = "import os, signal, sys; signal.signal(signal.SIGHUP, signal.SIG_DFL); os.execvp(sys.argv[1], sys.argv[1:])";
        let mut command = std::process::Command::new("python3");
        command.args(["-c", afresh]).args(wrapper).args([env!("CARGO_BIN_EXE_agent-canvas"), "serve"]);
        command.env("AGENT_CANVAS_HOME", sandbox.home().path()).stdout(Stdio::null()).stderr(Stdio::null());
        let engine = Process(command.spawn().unwrap());
        wait_for("the engine", || canvas_gateway::is_running(&sandbox.home()).then_some(()));
        kill_process(Pid::from_child(&engine.0), Signal::HUP).unwrap();
        engine
    };
    let mut plain = hung_up(&[]);
    assert!(wait_for("the engine to stop", || plain.0.try_wait().unwrap()).success());

    let mut kept = hung_up(&["nohup"]);
    std::thread::sleep(Duration::from_secs(1));
    assert!(canvas_gateway::is_running(&sandbox.home()) && kept.0.try_wait().unwrap().is_none());
}

#[test]
fn a_folder_of_a_few_recordings_opens_as_its_worlds_in_order_despite_a_damaged_one() {
    let sandbox = sandbox();
    let (mut client, folder) = (sandbox.client(), sandbox.path("few"));
    std::fs::create_dir(&folder).unwrap();
    for name in ["c", "a"] {
        let world = log_world(&mut client, named(name), vec![reward(0)]);
        client.call(Command::FinishWorld(world)).unwrap();
    }
    for world in sandbox.snapshot().worlds {
        std::fs::copy(world.recording, folder.join(format!("episode-{}.mcap", world.info.name))).unwrap();
    }
    std::fs::write(folder.join("episode-b.mcap"), "no recording").unwrap();
    let refusal = client.call(Command::OpenFile { path: folder, up: None, reading: None }).unwrap_err();
    assert!(refusal.to_string().contains("episode-b.mcap"), "{refusal}");
    let names: Vec<_> = sandbox.snapshot().worlds.into_iter().map(|world| world.info.name).collect();
    assert_eq!(names, ["c", "a", "a", "c"]);
}
