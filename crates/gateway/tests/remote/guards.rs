//! What a remote viewer is refused, and how it is told.

use canvas_gateway::attach_remote;
use canvas_model::*;
use canvas_recording::{Writer, WriterOptions};
use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn a_wrong_token_or_address_is_an_error_that_says_so() {
    let server = Server::new();
    let refusal = |address: &str| format!("{:#}", attach_remote(address, "not the token").err().unwrap());
    let wrong_token = refusal(&server.address());
    assert!(wrong_token.contains("token") && wrong_token.contains(&server.address()), "{wrong_token}");
    assert!(refusal("127.0.0.1").contains("HOST:PORT"));
}

#[test]
fn copying_stops_before_the_disk_fills_and_commands_go_on() {
    let server = Server::new();
    let (world, _) = server.world("live", 10);
    let mut window = Window::attach(&server.address(), &server.token(), u64::MAX);
    window.until(|window| window.notices("Copying recordings has stopped") == 1 && window.tasks.is_empty());
    assert_eq!(window.call(Command::FinishWorld(world)), Ok(Reply::Done));
    assert_eq!(window.worlds[&world].recording.metadata().unwrap().len(), 0);
}

#[test]
fn a_window_chooses_no_file_to_write() {
    let server = Server::new();
    let record_to = server.folder.path().join("demo.mcap");
    let demo = Command::StartDemo(DemoOptions { record_to: Some(record_to.clone()), ..Default::default() });
    assert!(Window::on(&server).call(demo).unwrap_err().contains("own machine") && !record_to.exists());
    for order in [canvas_model::GraphOrder::Save(Some(record_to)), canvas_model::GraphOrder::AllowHooks(Vec::new())] {
        assert!(Window::on(&server).call(Command::Graph { board: None, order }).unwrap_err().contains("own machine"));
    }
}

#[test]
fn the_wire_refuses_another_version_and_reads_only_recordings() {
    let server = Server::new();
    let [episode, notes] = ["episode.mcap", "notes.txt"].map(|name| server.folder.path().join(name));
    std::fs::write(notes, "not a recording").unwrap();
    let options = WriterOptions { shared: Some("notes.txt".into()), ..Default::default() };
    Writer::create(&episode, &WorldInfo { name: "e".into(), ..Default::default() }, &options)
        .unwrap()
        .finish()
        .unwrap();
    let world = server.open(Command::OpenFile { path: episode.clone(), up: None, reading: None }).0;

    let connect = || {
        let socket = zmq::Context::new().socket(zmq::DEALER).unwrap();
        socket.set_rcvtimeo(90_000).and(socket.set_linger(0)).unwrap();
        socket.connect(&format!("tcp://{}", server.address())).unwrap();
        move |header: Value, answer: &str| {
            socket.send(rmp_serde::to_vec_named(&header).unwrap(), 0).unwrap();
            let messages = std::iter::repeat_with(|| socket.recv_multipart(0).unwrap());
            let mut messages = messages.map(|frames| (rmp_serde::from_slice::<Value>(&frames[0]).unwrap(), frames));
            messages.find(|(header, _)| header["type"] == answer).unwrap()
        }
    };
    let hello =
        |protocol| json!({"v": 1, "type": "hello", "viewer": true, "protocol": protocol, "token": server.token()});
    assert!(connect()(hello(0), "error").0["error"].as_str().unwrap().contains("one release on both machines"));

    let ask = connect();
    ask(hello(PROTOCOL_VERSION), "events");
    let read = |world, shared, offset: u64| {
        ask(
            json!({"v": 1, "type": "read", "world": world, "shared": shared, "offset": offset, "length": u32::MAX}),
            "bytes",
        )
    };
    assert_eq!(read(world, false, 0).1[1], std::fs::read(episode).unwrap());
    assert!(read(world, false, u64::MAX).1[1].is_empty());
    for (header, frames) in [read(world, true, 0), read(world + 1, false, 0)] {
        assert!(header["error"].is_string() && frames.len() == 1);
    }
    assert_eq!(ask(json!({"v": 1, "type": "request"}), "error").0["error"], "a request has no frame");
}

#[test]
fn a_window_has_a_say_over_links_but_not_keys_or_ports() {
    let server = Server::new();
    let mut window = Window::on(&server);
    assert!(window.call(Command::Sharing(SharingOrder::Shares(None))).is_ok());
    for order in [
        SharingOrder::AddKey { name: "a".into(), holder: KeyHolder::Agent("a".into()) },
        SharingOrder::Keys,
        SharingOrder::RevokeKey("a".into()),
        SharingOrder::Audit(1),
        SharingOrder::Serve(WebPort { address: ([127, 0, 0, 1], 0).into(), public_url: None }),
    ] {
        assert!(window.call(Command::Sharing(order)).unwrap_err().contains("own machine"));
    }
}
