//! A viewer that attaches over TCP.

mod guards;
mod harness;

use canvas_gateway::HISTORY_TASK;
use canvas_model::*;
use canvas_recording::{Recording, Writer, WriterOptions};
use harness::*;

fn write(path: &std::path::Path, steps: u32, shared: Option<&str>) {
    let options = WriterOptions { shared: shared.map(Into::into), ..Default::default() };
    let mut writer = Writer::create(path, &WorldInfo { name: "file".into(), ..Default::default() }, &options).unwrap();
    writer.append(&Vec::from_iter((0..steps).flat_map(step))).unwrap();
    writer.finish().unwrap();
}

#[test]
fn a_late_window_gets_the_history_newest_first_then_follows_and_leaves_nothing() {
    let server = Server::new();
    let ((old, old_path), (new, new_path)) = (server.world("old", 80), server.world("new", 80));
    let mut window = Window::on(&server);
    assert_eq!((window.worlds.len(), window.tasks[0].id), (2, HISTORY_TASK));
    window.copy_of(new, &new_path);
    assert_eq!(window.worlds[&old].recorded_bytes, 0);
    window.until(|window| window.tasks.is_empty());
    assert_eq!(window.worlds[&old].recorded_bytes, old_path.metadata().unwrap().len());

    server.call(Command::Log { world: old, entries: step(80) });
    window.copy_of(old, &old_path);
    server.call(Command::FinishWorld(old));
    let copy = window.copy_of(old, &old_path);
    assert!(Recording::open(&copy).is_ok_and(|recording| recording.finished && recording.messages() == 162));

    window.call(Step::Delete(Item::World(old)).into()).unwrap();
    assert!(!copy.exists() && old_path.exists() && !window.worlds.contains_key(&old));
    assert_eq!(window.notices(""), 0);
    let Window { connection, copies, .. } = window;
    drop(connection);
    wait_until(|| copies.path().read_dir().unwrap().count() == 0);
}

#[test]
fn episodes_share_one_copy_of_their_scene_and_paths_are_the_engines() {
    let server = Server::new();
    let [scene, first, second] = ["scene.mcap", "1.mcap", "2.mcap"].map(|name| server.folder.path().join(name));
    write(&scene, 30, None);
    let mut window = Window::on(&server);
    let scenes = [first, second].map(|path| {
        write(&path, 1, Some("scene.mcap"));
        let Ok(Reply::World(id)) = window.call(Command::OpenFile { path: path.clone(), up: None, reading: None })
        else {
            panic!()
        };
        let copy = window.copy_of(id, &path);
        assert_eq!(Recording::open(&copy).unwrap().messages(), 62);
        copy.with_file_name("scene.mcap").canonicalize().unwrap()
    });
    assert_eq!(scenes[0], scenes[1]);
    let refusal =
        window.call(Command::OpenFile { path: server.folder.path().join("absent.ply"), up: None, reading: None });
    assert!(refusal.unwrap_err().contains("paths are those of the engine's machine"));
    assert_eq!(window.notices("paths are those of the engine's machine"), 2);
}

#[test]
fn a_window_comes_back_after_its_tunnel_breaks_and_keeps_its_copy() {
    let server = Server::new();
    let ((world, path), tunnel) = (server.world("live", 5), Tunnel::to(server.address()));
    let mut window = Window::attach(&tunnel.address, &server.token(), 0);
    let copy = window.copy_of(world, &path);
    tunnel.cut();
    server.call(Command::Log { world, entries: step(5) });
    assert_eq!(window.copy_of(world, &path), copy);
    assert_eq!((window.notices("Lost the engine"), window.notices("Attached to")), (1, 1));
}

#[test]
fn a_window_comes_back_to_a_restarted_engine_and_copies_anew_what_was_rewritten() {
    let mut server = Server::new();
    let worlds = ["kept", "longer", "shorter", "gone"].map(|name| server.world(name, 10));
    let mut window = Window::on(&server);
    let before = worlds.clone().map(|(id, path)| window.copy_of(id, &path));
    server.stop();
    window.until(|window| window.notices("Lost the engine") == 1);
    assert!(window.call(Step::Delete(Item::World(worlds[0].0)).into()).unwrap_err().contains("out of reach"));
    worlds[1..].iter().for_each(|(_, path)| std::fs::remove_file(path).unwrap());
    write(&worlds[1].1, 20, None);
    write(&worlds[2].1, 3, None);
    server.start();
    window.until(|window| window.notices("gone.mcap") == 1);
    let is_kept = [0, 1, 2].map(|index| window.copy_of(worlds[index].0, &worlds[index].1) == before[index]);
    assert_eq!(is_kept, [true, false, false]);
}

#[test]
fn a_window_that_does_not_read_skips_to_a_snapshot_and_a_large_message_arrives_whole() {
    let server = Server::new();
    let (world, path) = server.world("live", 1);
    let mut window = Window::on(&server);
    let card = serde_json::json!({"id": "c", "type": "markdown", "data": {"text": "word ".repeat(1 << 20)}});
    let components = vec![serde_json::from_value(card).unwrap()];
    let board = Board { id: "b".into(), title: "Large".into(), columns: 2, components, template: None };
    let place = |metres| Placement { position: [f64::from(metres), 0.0, 0.0].into(), ..Default::default() };
    let mut client = server.client();
    for metres in 0..2000 {
        if metres == 600 {
            client.call(Command::PutBoard { board: board.clone(), world: None }).unwrap();
        }
        client.call(Step::place(Item::World(world), place(metres)).into()).unwrap();
    }
    window.until(|window| window.worlds[&world].placement == place(1999));
    let is_whole = |event: &Event| matches!(event, Event::Snapshot(all) if all.boards.iter().any(|b| b.board == board));
    assert!(window.events.iter().any(is_whole));
    window.copy_of(world, &path);
}
