use std::{io::Write, net::TcpStream};

use serde_json::json;

use crate::*;

fn request(span: &Span) -> String {
    let attributes = json!([
        {"key": "gen_ai.request.model", "value": {"stringValue": "gpt-4o"}},
        {"key": "gen_ai.usage.input_tokens", "value": {"intValue": "1000000"}},
    ]);
    let span = json!({
        "traceId": span.trace, "spanId": span.id, "name": span.name, "attributes": attributes,
        "startTimeUnixNano": span.start, "endTimeUnixNano": span.start + 1,
    });
    json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).to_string()
}

#[test]
fn late_repeated_and_orphaned_spans_make_one_trace_across_restarts() {
    let mut bench = Bench::new();
    let running = Span::agent_turn(None, "scout", "7");
    let (first, second) = (call(Some(&running), "gpt-4o", 1), call(Some(&running), "gpt-4o", 3));
    let mut ended = running.clone();
    ended.set_tokens(Tokens { input: 4_000_000, ..Tokens::default() }).fail("no way through");

    bench.add(&[&first, &first]);
    assert_eq!((&*bench.list()[0].name, bench.list()[0].revision), ("chat gpt-4o", 1));
    bench.add(&[&running]);
    assert!(bench.list()[0].is_running);
    bench.add(&[&ended]);
    bench.restart();
    bench.add(&[&running, &second, &first]);

    let [trace] = &bench.list()[..] else { panic!() };
    assert_eq!((&*trace.name, trace.spans, trace.errors, trace.is_running), ("invoke_agent scout", 3, 1, false));
    assert_eq!((trace.spending.calls, trace.spending.dollars, trace.conversation.as_deref()), (2, 10.0, Some("7")));
    assert_eq!(bench.read(trace.id, 0), (vec![first, ended, second.clone()], trace.revision));
    assert_eq!(bench.read(trace.id, trace.revision - 1).0, [second]);
    assert_eq!(bench.read(trace.id, u64::MAX), (vec![], trace.revision));
}

#[test]
fn a_large_trace_is_read_in_pieces() {
    let (bench, root) = (Bench::new(), Span::begin(None, "root"));
    let child = |_| Span::begin(Some(&root), "child").set("text", "words ".repeat(50_000)).finish().clone();
    let spans: Vec<_> = (0..30).map(child).collect();
    bench.add(&Vec::from_iter(&spans));
    let (mut read, mut revision) = bench.read(root.trace, 0);
    assert!(read.len() < spans.len());
    while revision < bench.list()[0].revision {
        let (more, reached) = bench.read(root.trace, revision);
        read.extend(more);
        revision = reached;
    }
    assert!(read == spans);
}

#[test]
fn traces_are_found_by_name_service_id_and_time() {
    let bench = Bench::new();
    let old = Span { start: 5, service: "Kitchen_Bot".into(), ..Span::begin(None, "100% sure") };
    let new = Span { start: 9, ..Span::begin(None, "it's new") };
    bench.add(&[&new, &old]);
    let found = |search: &str, before| Vec::from_iter(bench.find(search, before).into_iter().map(|trace| trace.id));
    assert_eq!(found("", None), [new.trace, old.trace]);
    for (search, before) in [("%", None), ("kitchen_", None), (&old.trace.to_string()[3..20], None), ("", Some(9))] {
        assert_eq!(found(search, before), [old.trace], "{search}");
    }
    assert_eq!(found("IT'S", None), [new.trace]);
}

#[test]
fn viewers_hear_of_traces_and_of_their_going() {
    let (bench, span) = (Bench::new(), call(None, "gpt-4o", 1));
    let viewer = bench.handle().connect();
    assert!(!hear_activity(&viewer, |_| true).prices.models.is_empty());
    bench.add(&[&span]);
    assert_eq!(hear_activity(&viewer, |activity| !activity.traces.is_empty()).traces, bench.list());

    bench.call(Command::Traces(TraceOrder::Forget(span.trace))).unwrap();
    hear_activity(&viewer, |activity| activity.traces.is_empty());
    let read = bench.call(Command::Traces(TraceOrder::Read { trace: span.trace, after: 0 }));
    assert!(read.unwrap_err().contains("there is no trace"));
    assert_eq!(bench.spent(), [(1_000_000, "$2.50".into())]);
    bench.add(&[&span]);
    assert_eq!((bench.list().len(), bench.spent()), (1, vec![(1_000_000, "$2.50".into())]));
}

#[test]
fn the_stalest_spans_make_room_and_their_usage_stays() {
    let (bench, mut random) =
        (Bench::with(&[("settings.toml", "[limits]\ntraces_mb = 1")]), fastrand::Rng::with_seed(1));
    let mut bulky =
        || call(None, "gpt-4o", 1).set("noise", String::from_iter((0..500_000).map(|_| random.alphanumeric()))).clone();
    let spans = [(); 4].map(|()| bulky());
    spans.iter().for_each(|span| bench.add(&[span]));
    assert_eq!(Vec::from_iter(bench.list().iter().map(|trace| trace.id)), [spans[3].trace, spans[2].trace]);
    assert_eq!(bench.spent(), [(4_000_000, "$10.00".into())]);
}

#[test]
fn a_worlds_spans_are_listed_with_their_moment_and_count_once() {
    let bench = Bench::new();
    let info = WorldInfo { name: "kitchen".into(), ..WorldInfo::default() };
    let Ok(Reply::World(world)) = bench.call(Command::OpenWorld { info, record_to: None }) else { panic!() };
    let mut firing = Span::begin(None, "planner");
    firing.set(attribute::NODE, "planner").finish();
    let asked = call(Some(&firing), "gpt-4o", 1);
    let mut idle = Span::begin(Some(&firing), "idle");
    idle.set(attribute::NODE, "idle").finish();
    bench.add(&[&asked]);
    let row = |span: &Span| {
        Entry::row(SPANS_PATH, Time { step: 3, nanos: 1_500_000_000 }, LayerData::Span(span.clone().into()))
    };
    bench.call(Command::Log { world, entries: vec![row(&firing), row(&idle), row(&asked)] }).unwrap();

    let [trace] = &bench.list()[..] else { panic!() };
    assert_eq!(
        (trace.world.as_deref(), trace.spans, bench.spent()),
        (Some("kitchen"), 2, vec![(1_000_000, "$2.50".into())])
    );
    let moment = canvas_traces::Facts::of(&bench.read(trace.id, 0).0[0]).moment;
    assert_eq!((moment.step, moment.seconds), (Some(3), Some(1.5)));
}

#[test]
fn a_files_traces_have_a_cost_and_are_no_part_of_usage() {
    let (bench, span) = (Bench::new(), Span::begin(None, "theirs"));
    let open =
        |name, text: &str| bench.call(Command::OpenFile { path: bench.write(name, text), up: None, reading: None });
    for _ in 0..2 {
        assert_eq!(open("run.json", &request(&span)), Ok(Reply::Traces(TraceReply::Opened(vec![span.trace]))));
    }
    let [trace] = &bench.list()[..] else { panic!() };
    assert_eq!((trace.file.as_deref(), trace.revision, trace.spending.dollars), (Some("run.json"), 1, 2.5));
    assert_eq!(bench.spent(), []);

    let error = open("bad.json", &request(&Span::begin(None, "bad")).replace("]}]}]}", "]}]}}")).unwrap_err();
    assert!(error.contains("bad.json: line 1, column"), "{error}");
    assert_eq!(bench.list().len(), 1);
}

#[test]
fn a_port_lasts_as_long_as_the_connection_that_asked() {
    let (bench, span) = (Bench::new(), Span::begin(None, "posted"));
    let (viewer, session) = (bench.handle().connect(), bench.handle().session());
    let listen = |address| session.call(Command::Traces(TraceOrder::Listen(address)));
    let Ok(Reply::Traces(TraceReply::Listening(address))) = listen(([127, 0, 0, 1], 0).into()) else { panic!() };
    assert!(listen(address).unwrap_err().contains("cannot take OTLP on"));

    let (mut sender, body) = (TcpStream::connect(address).unwrap(), request(&span));
    let head = "POST /v1/traces HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nConnection: close";
    write!(sender, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    assert!(std::io::read_to_string(sender).unwrap().starts_with("HTTP/1.1 200"));
    assert_eq!(bench.spent(), [(1_000_000, "$2.50".into())]);

    hear_activity(&viewer, |activity| activity.listening == [address]);
    drop(session);
    hear_activity(&viewer, |activity| activity.listening.is_empty());
}

#[test]
fn a_newer_store_is_left_untouched_and_the_rest_goes_on() {
    let mut bench = Bench::new();
    bench.add(&[&call(None, "gpt-4o", 1)]);
    bench.stop();
    let path = bench.folder.path().join("traces.sqlite");
    let mut bytes = std::fs::read(&path).unwrap();
    // SQLite keeps `user_version` here.
    bytes[63] = 99;
    std::fs::write(&path, &bytes).unwrap();
    bench.restart();
    assert!(bench.call(Command::Traces(TraceOrder::Usage)).unwrap_err().contains("newer Agent Canvas"));
    bench.call(Command::SaveView(View::default())).unwrap();
    bench.stop();
    assert!(std::fs::read(path).unwrap() == bytes);
}
