//! Bad input is answered, and harms nothing else.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[track_caller]
fn says(errors: &[String], expected: &[&str]) {
    let is_said = |(error, part): (&String, &&str)| error.contains(part);
    assert!(errors.len() == expected.len() && errors.iter().zip(expected).all(is_said), "{errors:#?}");
}

#[test]
fn a_port_needs_the_token_and_keeps_the_engine() {
    let at_once = Options { idle_exit: Some(Duration::ZERO), ..Default::default() };
    let (bench, address, token) = Bench::listening(at_once, Workers::default());
    assert!(address.starts_with("tcp://127.0.0.1:") && token.len() == 64);
    assert_eq!(bench.home.path().join("token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let (mut worker, mut greeting) = (Dealer::connect(&address), hello(1));
    for (offered, viewer) in [(Value::Null, false), (json!(""), true), (json!(token[1..]), false), (json!(7), false)] {
        (greeting["token"], greeting["viewer"]) = (offered, viewer.into());
        worker.send(&greeting, &[]);
        assert_eq!(worker.expect("error")["fatal"], true);
        worker.send(&json!({"type": "open", "seq": 1, "world": 1, "info": {"name": "w"}}), &[vec![0; 1 << 20]]);
        assert_eq!(worker.expect("error")["hello"], true);
    }
    assert_eq!(bench.snapshot().worlds, []);
    greeting["token"] = token.into();
    worker.send(&greeting, &[]);
    worker.expect("welcome");
    assert!(worker.open(1, "w").exists());
}

#[test]
fn a_bad_entry_is_named_and_the_rest_recorded() {
    let bench = Bench::new();
    let mut worker = bench.worker(1);
    let recording = worker.open(1, "w");
    let deep = (0..200).fold(json!(0), |inner, _| json!([inner]));
    let card = json!({"id": "c", "type": "metric", "data": deep});
    let entries = json!([
        scalar(0),
        image("short", 2, json!({"bin": [1, 2, 3]})),
        image("absent", 1, frame(3)),
        row("odd", 0, json!({"hologram": 1})),
        7,
        {"declare": {"key": {"path": "x", "kind": "scalar"}, "mode": "static", "style": {}}},
        {"path": "uneven", "steps": {"bin": [0, 0, 0, 0]}, "times": {"bin": []}, "values": {"bin": []}},
        row("deep", 0, json!({"board": {"id": "b", "title": "", "columns": 6, "components": [card]}})),
        scalar(1),
    ]);
    worker.log(1, entries);
    let expected = [
        r#""short": 2×2 needs 12 values"#,
        r#""absent": `data`: it names frame 3 of 0"#,
        r#""odd": `data`: unknown variant `hologram`"#,
        "entry 4: it is not a MessagePack map",
        "x:scalar already has another mode",
        r#""uneven": there are 1 steps and 0 times"#,
        r#""deep": `data`: it nests more than"#,
    ];
    says(&worker.settle(), &expected);
    worker.log(1, json!(vec![0; 1000]));
    assert_eq!(worker.settle()[8..], ["992 more entries were refused"]);
    assert_eq!(steps(&recording), [0, 1]);
}

#[test]
fn a_bad_message_is_answered_and_the_stream_goes_on() {
    let bench = Bench::new();
    let mut worker = bench.worker(1);
    let recording = worker.open(1, "w");
    let answer = |header: Vec<u8>| {
        worker.socket.send(header, 0).unwrap();
        worker.expect("error")
    };
    assert_eq!(answer(pack(&json!({"v": 2, "type": "ping"})))["fatal"], true);
    let unending = [&b"\x81\xa1v"[..], &[0x91; 100_000]].concat();
    let headers = [
        (Vec::new(), "not MessagePack"),
        (b"\x80\x04\x95 a pickle".to_vec(), "malformed"),
        (unending, "cut short"),
        (pack(&json!({"type": "ping"})), "`v` is missing"),
        (pack(&json!({"v": 1, "type": "dance"})), "no message of type \"dance\""),
        (pack(&json!({"v": 1, "type": "log"})), "`seq` is missing"),
        (pack(&json!({"v": 1, "type": "hello", "stream": "../x", "name": "n"})), "32 hex digits"),
    ];
    for (header, cause) in headers {
        says(&[answer(header)["error"].as_str().unwrap().into()], &[cause]);
    }

    worker.log(9, json!([]));
    worker.log(1, json!("rows"));
    worker.numbered(json!({"type": "open", "world": 2, "info": {"name": ""}}), &[]);
    worker.log(2, json!([scalar(0)]));
    let oversized = json!({"type": "log", "world": 1, "entries": [scalar(0)]});
    worker.numbered(oversized, &[vec![0; canvas_workers::wire::MESSAGE_BYTES]]);
    worker.log(1, json!([scalar(1)]));
    says(&worker.settle(), &["world 9 is not open", "not a list", "a world's name must", "larger than 256 MB"]);
    assert_eq!(steps(&recording), [1]);
}

#[test]
fn a_full_disk_is_told() {
    let bench = Bench::with(Options { disk_reserve: u64::MAX, ..Default::default() }, Workers::default());
    let mut worker = bench.worker(1);
    worker.numbered(json!({"type": "open", "world": 1, "info": {"name": "w"}}), &[]);
    worker.log(1, json!([scalar(0)]));
    says(&worker.settle(), &["nearly full"]);
}

#[test]
fn mutated_headers_leave_the_stream_and_its_neighbour_whole() {
    let bench = Bench::new();
    let (mut neighbour, mut worker) = (bench.worker(1), bench.worker(2));
    let (whole, fuzzed) = (neighbour.open(1, "neighbour"), worker.open(1, "fuzzed"));
    let pose = json!({"position": [0, 0, 0], "rotation": [0, 0, 0, 1]});
    let entries = pack(&json!([
        scalar(0),
        image("rgb", 2, frame(0)),
        row("pose", 1, json!({"pose": pose})),
        row("said", 1, json!({"text": {"text": "hello", "level": "info", "position": null}})),
        {"declare": {"key": {"path": "y", "kind": "scalar"}, "mode": "latest", "style": {"size": 2}}},
        {"path": "y", "steps": {"bin": [0, 0, 0, 0]}, "times": frame(1), "values": frame(1)},
    ]));
    let mut random = fastrand::Rng::with_seed(4);
    let mut mutate = |mut bytes: Vec<u8>| {
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            match random.u8(..8) {
                0 => bytes.truncate(at + 1),
                1 => bytes.insert(at, random.u8(0xc0..0xe0)),
                _ => bytes[at] = random.u8(..),
            }
        }
        bytes
    };
    let stranger = Dealer::connect(&ipc(&bench.home));
    let mut refusals = 0;
    for round in 0..30 {
        for _ in 0..50 {
            worker.seq += 1;
            let mut header = pack(&json!({"v": 1, "type": "log", "seq": worker.seq, "world": 1, "entries": null}));
            header.pop();
            header.extend(mutate(entries.clone()));
            worker.socket.send_multipart([header.clone(), vec![0; 12], vec![0; 8]], 0).unwrap();
            stranger.socket.send(mutate(header), 0).unwrap();
            stranger.expect("error");
        }
        refusals += worker.settle().len();
        neighbour.log(1, json!([scalar(round)]));
    }
    worker.close(1);
    neighbour.close(1);
    assert!(refusals > 1000, "only {refusals} were refused");
    Recording::open(&fuzzed).unwrap().verify().unwrap();
    assert!(steps(&fuzzed).len() > 100 && steps(&whole).into_iter().eq(0..30));
}
