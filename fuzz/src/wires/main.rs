//! What other processes send us. The first part's name says on which wire, and further parts are raw frames.

#![no_main]

mod invent;
#[path = "../../../crates/tools/src/lines.rs"]
mod lines;
#[path = "../../../crates/gateway/src/remote/messages.rs"]
#[expect(dead_code, reason = "only the decoding is fuzzed")]
mod remote;
mod seeds;

use std::{io::Write, net::Shutdown, os::unix::net::UnixStream};

use canvas_fuzz::{check_message, parts};
use canvas_graph::{Flat, Graph, Registry, Wire, WireKind};
use canvas_model::{Act, Command, Message, Request, WorldInfo};
use canvas_nodesets::{Frames, unpack};
use canvas_recording::{Recording, Writer, WriterOptions};
use canvas_workers::wire::{self, Call, Header, Hello, Link, Logged, Reader, Socket};
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

/// Small, so that inputs reach it.
const MESSAGE_LIMIT: usize = 600;

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { canvas_fuzz::mutate(data, size, most, seed) });
fuzz_target!(init: { canvas_fuzz::set_up(); seeds::save() }, |input: &[u8]| -> Corpus {
    read(input).map_or(Corpus::Reject, |()| Corpus::Keep)
});

fn read(input: &[u8]) -> Option<()> {
    let parts = parts(input)?;
    let ((name, bytes), frames) = (parts[0], parts[1..].iter().map(|part| part.1.to_vec()).collect());
    match name {
        "zmtp" => framing(bytes),
        "worker" => worker(bytes, frames),
        "request" => request(bytes),
        "event" => drop((rmp_serde::from_slice::<Message>(bytes), rmp_serde::from_slice::<remote::ToViewer>(bytes))),
        "reply" => reply(bytes, frames),
        "lines" => json_lines(bytes),
        "graph" => graph(bytes),
        _ => return None,
    }
    Some(())
}

fn framing(bytes: &[u8]) {
    let (ours, mut theirs) = UnixStream::pair().unwrap();
    theirs.write_all(bytes).and_then(|()| theirs.shutdown(Shutdown::Write)).unwrap();
    // Answers to its pings would otherwise fill the socket.
    let drain = std::thread::spawn(move || std::io::copy(&mut theirs, &mut std::io::sink()));
    let link = Link::new(Socket::Ipc(ours)).unwrap();
    if let Ok(mut reader) = Reader::greet(&link) {
        while let Ok(parcel) = reader.receive(MESSAGE_LIMIT) {
            assert!(parcel.oversized || parcel.bytes() <= 2 * MESSAGE_LIMIT);
        }
    }
    link.close();
    drain.join().unwrap().ok();
}

/// Whatever is accepted must give a recording that opens, with every row.
fn worker(bytes: &[u8], frames: Vec<Vec<u8>>) {
    let header = Header::parse(bytes);
    drop((Hello::read(&header), Call::read(&header, true), wire::spans(&header).map(Iterator::count)));
    let info = header.get("info").ok().filter(|info: &WorldInfo| info.check().is_ok());
    let info = info.unwrap_or(WorldInfo { name: "fuzzed".into(), ..Default::default() });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    let mut writer = Writer::create(&path, &info, &WriterOptions { disk_reserve: 0, shared: None }).unwrap();
    let mut rows = 0;
    for logged in wire::entries(&header, &frames).into_iter().flatten().flatten() {
        match logged {
            Logged::Scalars(scalars) => {
                rows += scalars.rows().count();
                writer.append_scalars(&scalars.path, scalars.rows()).unwrap();
            }
            Logged::Entry(entry) if writer.conflict(std::slice::from_ref(&entry)).is_none() => {
                rows += usize::from(matches!(entry, canvas_model::Entry::Row(_)));
                writer.append(&[entry]).unwrap();
            }
            Logged::Entry(_) => {}
        }
    }
    writer.flush().unwrap();
    let recording = Recording::open(&path).unwrap();
    recording.verify().unwrap();
    assert_eq!(recording.messages(), rows);
}

/// The store keeps JSON, and an engine that cannot read that back does not start.
fn request(bytes: &[u8]) {
    rmp_serde::from_slice::<remote::FromViewer>(bytes).ok();
    let Ok(Request { command, .. }) = rmp_serde::from_slice(bytes) else { return };
    if command.check().is_ok() && is_stored(&command) {
        let text = serde_json::to_string(&command).unwrap();
        serde_json::from_str::<Command>(&text).unwrap_or_else(|error| panic!("{error}: {text}"));
    }
}

fn is_stored(command: &Command) -> bool {
    use Command::*;
    match command {
        Agent(call) => !matches!(call.act, Act::World(_)),
        OpenWorld { .. } | PutBoard { .. } | Arrange { .. } | SaveView(_) | Tell { .. } => true,
        Tabs(_) | Library(_) | Refresh(_) | Sharing(_) => true,
        _ => false,
    }
}

fn reply(bytes: &[u8], frames: Vec<Vec<u8>>) {
    let Ok(outputs) = Header::parse(bytes).get::<Vec<(String, rmpv::Value)>>("value") else { return };
    for kind in [WireKind::Any, WireKind::Image, WireKind::Depth, WireKind::Pose, WireKind::Metrics] {
        let mut frames = frames.clone();
        for value in outputs.iter().filter_map(|(_, packed)| unpack(packed.clone(), &mut frames, kind).ok()) {
            drop((value.summary(), value.to_json(), value.describe(), Frames::default().pack(&value)));
            value.conform(Wire { kind, ..Wire::ANY }).ok();
        }
    }
}

fn json_lines(bytes: &[u8]) {
    let mut lines = lines::Lines::new(bytes, "_rid");
    while let Some(line) = lines.read().unwrap() {
        if let Err(lines::BadLine { reason, id }) = line {
            check_message(reason);
            drop(id);
        }
    }
    assert!(lines.number <= bytes.len() as u64);
}

/// A graph that is read can be checked, dissolved and saved, and reads back the same.
fn graph(bytes: &[u8]) {
    let graph = match Graph::parse(bytes) {
        Ok(graph) => graph,
        Err(error) => return check_message(error),
    };
    let registry = Registry::default();
    let catalogue = registry.catalogue();
    drop((canvas_graph::check(&graph, catalogue), Flat::of(&graph, catalogue), graph.all_hooks()));
    canvas_graph::layout::bottom_right(&graph, catalogue);
    let text = graph.to_text();
    assert_eq!(Graph::parse(&text).unwrap().to_text(), text);
}
