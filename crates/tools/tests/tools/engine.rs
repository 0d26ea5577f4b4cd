use std::{io::Read, os::unix::net::UnixListener};

use super::*;

#[test]
fn writes_and_waits_go_on_after_a_restart() {
    let mut bench = Bench::new();
    let agent = bench.agent("a");
    agent.ok("canvas_push", metric("m", 1));
    bench.stop();
    bench.start();
    agent.ok("canvas_push", metric("n", 2));
    assert_eq!(agent.blocks("main"), json!([metric("m", 1), metric("n", 2)]));

    let mut pipe = pipe::open(&bench, None);
    pipe.ask(json!({"action": "prompt", "promptId": "q", "question": "Name?"}));
    bench.stop();
    bench.start();
    bench.answer("a/main", "q", "x".into());
    has(&pipe.receive(), json!({"action": "respond", "value": "x"}));
    bench.stop();
    assert!(pipe.finish().is_empty());
}

#[test]
fn a_write_that_was_not_answered_is_not_repeated() {
    let mut bench = Bench::new();
    bench.stop();
    let (_lock, socket) = (bench.home.try_lock().unwrap(), bench.folder.path().join("s"));
    let listener = UnixListener::bind(&socket).unwrap();
    bench.home.publish_socket(&socket).unwrap();
    let dying_engine = std::thread::spawn(move || {
        let (mut stream, mut greeting) = (BufReader::new(listener.accept().unwrap().0), String::new());
        stream.read_line(&mut greeting).unwrap();
        stream.get_mut().write_all(greeting.as_bytes()).unwrap();
        stream.read_exact(&mut [0; 8]).unwrap();
        listener
    });
    let error = bench.agent("a").refusal("canvas_push", metric("m", 1));
    assert!(error.contains("may or may not") && !error.contains("A valid"), "{error}");
    let listener = dying_engine.join().unwrap();
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}
